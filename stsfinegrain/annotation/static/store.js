// The page's copy of the file, and the queue of marks on their way to it.

export const UNSCORED = "";
export const SKIPPED = "?";

const RETRY_MS = 1000;
const REFRESH_MS = 5000;
const PATIENCE_MS = 20000;

/** The server will not take this request, however often it is sent. */
class Refusal extends Error {}

async function call(route, options = {}) {
  let response, body;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    response = await fetch(`api/v1/${route}`, { ...options, signal });
    body = await response.json();
  } catch {
    throw new Error("The server does not answer. Start “stsfinegrain annotate” again.");
  }
  if (response.ok) return body;
  throw [400, 409].includes(response.status) ? new Refusal(body.error) : new Error(body.error);
}

export class Store {
  file = null;
  /** Only what the server has confirmed to be on disk. */
  marks = [];
  queue = [];
  /** Trouble that may pass, so the store keeps trying. */
  failure = "";
  /** What the annotator has to read before going on. */
  alert = "";

  #notice = "";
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

  setMark(index, mark) {
    this.queue.push({ index, mark, previous: this.markOf(index), document: this.file.document });
    this.sync();
  }

  /** Talk to the server one request at a time, so that no answer overtakes another. */
  async sync() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      if (!this.file) await this.#load();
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

  async #load() {
    this.file = await call("file");
    this.#accept(this.file);
    this.onLoad();
  }

  async #refresh() {
    const state = await call("marks");
    if (state.document === this.file.document) return this.#accept(state);
    this.alert ||= "The server now has other pairs, or another file. The page shows those.";
    await this.#load();
  }

  async #saveNext() {
    const { index, ...change } = this.queue[0];
    const headers = { "Content-Type": "application/json" };
    const request = { method: "PUT", headers, body: JSON.stringify(change) };
    try {
      this.#accept(await call(`marks/${index + 1}`, request));
      this.queue.shift();
      this.onChange();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const dropped = new Set(this.queue.splice(0).map((change) => change.index + 1));
      this.alert = `Not saved: pair ${[...dropped].join(", ")}. ${error.message}`;
      await this.#load();
      this.onRefusal(index);
    }
  }

  #accept({ marks, notice }) {
    this.marks = marks;
    if (notice !== this.#notice && !this.alert.includes(notice)) {
      this.alert = `${this.alert} ${notice}`.trim();
    }
    this.#notice = notice;
  }
}
