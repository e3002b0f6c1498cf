// Which pair is open. A score is replaced only if the annotator went to its pair and saw it.
//
// So the page itself moves only to pairs without a score, and each change is sent with the mark that
// the pair had on arrival. Marks that come later from the server are shown, but do not count as seen.

import { SKIPPED, UNSCORED, isScore } from "./store.js";

export class Cursor {
  index = 0;
  /** No pair is open, and `index` is the last that was. */
  atEnd = false;
  /** The annotator chose this pair, and was not led to it by a score or an undoing. */
  isChosen = false;

  #seen = UNSCORED;
  #skippedTwice = new Set();

  constructor(store, onMove) {
    Object.assign(this, { store, onMove });
  }

  get isOnUnseenScore() {
    if (!this.store.file || this.atEnd) return false;
    const mark = this.store.markOf(this.index);
    return isScore(mark) && mark !== this.#seen;
  }

  /** Begins a file at its first pair without a score. */
  start() {
    this.#skippedTwice.clear();
    this.index = this.store.marks.length - 1;
    this.#openNext(() => true);
  }

  choose(index) {
    this.#open(Math.max(0, Math.min(index, this.store.marks.length - 1)), { isChosen: true });
  }

  chooseNextOpen() {
    this.#openNext(() => true, { isChosen: true });
  }

  /** A skipped pair comes round once more. If it is skipped again, the work can end without it. */
  advance() {
    this.#openNext((index) => index !== this.index && !this.#skippedTwice.has(index));
  }

  give(mark) {
    if (this.atEnd || (mark === UNSCORED && this.#seen === UNSCORED)) return;
    if (mark === SKIPPED && this.#seen === SKIPPED) this.#skippedTwice.add(this.index);
    else this.#skippedTwice.delete(this.index);
    this.store.setMark(this.index, mark, this.#seen);
    if (mark === UNSCORED) this.choose(this.index);
    else this.advance();
  }

  undo() {
    if (this.store.history.length) this.#open(this.store.undo());
  }

  /** Shows the pair of a refused change, whose present mark the annotator has yet to accept. */
  showRefused({ index, previous }) {
    this.#open(index, { seen: previous });
  }

  /** Goes on after a message, and leaves alone a score that came from elsewhere. */
  resume() {
    if (this.isOnUnseenScore) this.advance();
    else this.#seen = this.store.markOf(this.index);
  }

  #open(index, { isChosen = false, seen = this.store.markOf(index) } = {}) {
    Object.assign(this, { index, isChosen, atEnd: false });
    this.#seen = seen;
    this.onMove();
  }

  /** Opens the next unscored pair, going round the end, or else the next skipped one that is due. */
  #openNext(isDue, options) {
    const total = this.store.marks.length;
    for (const wanted of [UNSCORED, SKIPPED]) {
      for (let step = 1; step <= total; step++) {
        const index = (this.index + step) % total;
        if (this.store.markOf(index) !== wanted) continue;
        if (wanted === UNSCORED || isDue(index)) return this.#open(index, options);
      }
    }
    Object.assign(this, { atEnd: true, isChosen: false });
    this.onMove();
  }
}
