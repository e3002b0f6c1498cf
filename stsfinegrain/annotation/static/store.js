// The page's copy of the file, and the queue of marks on their way to it.

import { Refusal, recall, remember, request } from "./shared/common.js";

export const UNSCORED = "";
export const SKIPPED = "?";
export const isScore = (mark) => mark !== UNSCORED && mark !== SKIPPED;

const RETRY_MS = 1000;
const REFRESH_MS = 5000;
const SILENCE = "The server does not answer. Start “stsfinegrain annotate” again.";

const call = (route, options) => request(`api/v1/${route}`, { ...options, silence: SILENCE });

export class Store {
  file = null;
  /** Only what the server has confirmed to be on disk. */
  marks = [];
  queue = [];
  /** The changes that can be undone, and the latest change or undoing. */
  history = [];
  last = null;
  /** Trouble that may pass, so the store keeps trying. */
  failure = "";
  /** What the annotator has to read before going on. */
  alert = "";

  #notice = recall("dismissed-notice") ?? "";
  #busy = false;
  #timer;

  constructor({ onLoad, onChange, onRefusal }) {
    Object.assign(this, { onLoad, onChange, onRefusal });
  }

  get blocked() {
    return Boolean(this.failure || this.alert);
  }

  /** The mark that was given to a pair and is not yet saved, if there is one. */
  pending(index) {
    return this.queue.findLast((change) => change.index === index)?.mark;
  }

  markOf(index) {
    return this.pending(index) ?? this.marks[index];
  }

  /** The server refuses this unless the file still holds `previous`. */
  setMark(index, mark, previous) {
    this.history.push(this.#enqueue({ index, mark, previous }));
  }

  /** Takes back the latest change, and returns its pair's index. */
  undo() {
    const { index, mark, previous } = this.history.pop();
    this.#enqueue({ index, mark: previous, previous: mark, undoes: true });
    return index;
  }

  dismiss() {
    this.alert = "";
    remember("dismissed-notice", this.#notice);
  }

  /** Talk to the server one request at a time, so that no answer overtakes another. */
  async sync() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      if (!this.file) this.#adopt(await call("file"));
      else if (!this.queue.length) await this.#refresh();
      while (this.queue.length) await this.#saveNext();
      this.failure = "";
    } catch (error) {
      this.failure = error.message;
    }
    this.#busy = false;
    this.#timer = setTimeout(() => this.sync(), this.failure ? RETRY_MS : REFRESH_MS);
    this.onChange();
  }

  #enqueue(change) {
    this.last = { ...change, document: this.file.document, guidelines: this.file.guidelines };
    this.queue.push(this.last);
    this.sync();
    return this.last;
  }

  async #refresh() {
    const state = await call("marks");
    const { document, guidelines } = this.file;
    if (state.document === document && state.guidelines === guidelines) this.#accept(state);
    else this.#adopt(await call("file"));
  }

  async #saveNext() {
    const { index, undoes, ...body } = this.queue[0];
    try {
      this.#accept(await call(`marks/${index + 1}`, { method: "PUT", body }));
      this.queue.shift();
      this.onChange();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#dropQueue(error.message, await call("file"));
    }
  }

  #dropQueue(reason, file) {
    const dropped = this.queue.splice(0);
    const numbers = new Set(dropped.map((change) => change.index + 1));
    this.history = this.history.filter((change) => !dropped.includes(change));
    this.last = null;
    this.#tell(`Not saved: pair ${[...numbers].join(", ")}. ${reason}`);
    this.#adopt(file);
    if (dropped[0].document === file.document) this.onRefusal(dropped[0]);
  }

  #adopt(file) {
    const hasOtherPairs = file.document !== this.file?.document;
    if (this.file && (hasOtherPairs || file.guidelines !== this.file.guidelines)) {
      const what = hasOtherPairs ? "other pairs, or another file" : "another scale or other guidelines";
      this.#tell(`The server now has ${what}. The page shows those.`);
      [this.history, this.last] = [[], null];
    }
    this.file = file;
    this.#accept(file);
    this.onLoad(hasOtherPairs);
  }

  #accept({ marks, notice }) {
    this.marks = marks;
    if (notice !== this.#notice) this.#tell(notice);
    this.#notice = notice;
  }

  #tell(message) {
    if (!this.alert.includes(message)) this.alert = `${this.alert} ${message}`.trim();
  }
}
