// One task as cards in places. A card is a word or, in a merge round, a cluster's number.
// A place is UNSORTED, TRASH or a bin's number from 1. The agreed clusters are the first bins.

export const UNSORTED = "unsorted";
export const TRASH = "trash";
export const NEW_BIN = "new";

export class Board {
  #earlier = [];

  /** Takes up a `draft` if it is of this task. */
  constructor(task, draft) {
    this.task = task;
    this.isMerge = task.phase === "merge";
    this.agreedBins = this.isMerge ? 0 : Object.keys(task.clusters).length;
    const items = this.isMerge ? Object.keys(task.clusters) : task.words;
    this.cards = items.map((item) => ({ item, place: UNSORTED }));
    this.bins = this.agreedBins;
    if (this.isOf(draft?.task)) [this.cards, this.bins] = [draft.cards, draft.bins];
    this.#selectUnsorted();
  }

  isOf(task) {
    return JSON.stringify(task) === JSON.stringify(this.task);
  }

  get draft() {
    return { task: this.task, cards: this.cards, bins: this.bins };
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  get canCopy() {
    return !this.isMerge && this.selected !== null && this.selected.place !== TRASH;
  }

  /** That there is nothing to merge takes a button of its own, so no stray Submit can say it. */
  get canSubmit() {
    return this.isMerge ? this.answer().merge.length > 0 : !this.left;
  }

  /** How many cards have yet to be placed. */
  get left() {
    return this.isMerge ? 0 : this.cardsIn(UNSORTED).length;
  }

  get binNumbers() {
    return Array.from({ length: this.bins }, (_, index) => index + 1);
  }

  cardsIn(place) {
    return this.cards.filter((card) => card.place === place);
  }

  /** Selects the card before or after the selected one, in the order on the page. */
  step(direction) {
    const order = [UNSORTED, ...this.binNumbers, TRASH].flatMap((place) => this.cardsIn(place));
    const from = this.selected ? order.indexOf(this.selected) : Math.min(0, -direction);
    this.selected = order.at((from + direction) % order.length);
  }

  /** Moves the selected card, or a copy of it. A spare copy vanishes in the trash or on its twin. */
  move(place, { asCopy = false } = {}) {
    let card = this.selected;
    if (!card || place === card.place || place > this.bins) return;
    if (place === TRASH && this.isMerge) return;
    this.#remember();
    if (asCopy && this.canCopy && place !== TRASH) card = this.#duplicate();
    if (place === NEW_BIN) place = this.#newBins().find((bin) => !this.cardsIn(bin).length) ?? ++this.bins;
    const others = this.cards.filter((other) => other !== card);
    const twins = others.filter((other) => other.item === card.item);
    if (twins.some((twin) => place === TRASH || twin.place === place)) this.cards = others;
    else card.place = place;
    this.#selectUnsorted();
  }

  /** Adds an unsorted copy of the selected card, and selects that. */
  copy() {
    if (!this.canCopy) return;
    this.#remember();
    this.selected = this.#duplicate();
  }

  undo() {
    if (this.canUndo) Object.assign(this, this.#earlier.pop());
  }

  /** The fields of an answer file's line. The server fills in the worker. */
  answer() {
    const { target, round, clusters } = this.task;
    const itemsIn = (place) => this.cardsIn(place).map((card) => card.item);
    const groups = this.#newBins().map(itemsIn).filter((items) => items.length);
    const common = { worker: "", target, round };
    if (this.isMerge) {
      const merged = groups.filter((items) => items.length > 1);
      return { ...common, merge: merged.map((items) => items.map(Number)) };
    }
    const added = Object.keys(clusters).map((number) => [number, itemsIn(Number(number))]);
    const existing = Object.fromEntries(added.filter(([, items]) => items.length));
    return { ...common, existing, new: groups, trash: itemsIn(TRASH) };
  }

  #newBins() {
    return this.binNumbers.slice(this.agreedBins);
  }

  #duplicate() {
    const twin = { item: this.selected.item, place: UNSORTED };
    this.cards.splice(this.cards.indexOf(this.selected) + 1, 0, twin);
    return twin;
  }

  #remember() {
    const { cards, bins, selected } = this;
    this.#earlier.push(structuredClone({ cards, bins, selected }));
  }

  #selectUnsorted() {
    this.selected = this.cardsIn(UNSORTED)[0] ?? null;
  }
}
