// The worker's dealings with the server: getting a task, keeping a draft, and sending the answer.

import { Board } from "./board.js";
import { Refusal, recall, remember, request } from "./shared/common.js";

const RETRY_MS = 1000;
const REFRESH_MS = 3000;
const SILENCE = "The server does not answer.";

const NAME = new URLSearchParams(location.search).get("worker") ?? "";

/** By what the server calls the job and the worker. A name's case makes no second worker. */
const draftKey = (state) => state?.worker && `draft ${state.job} ${state.worker.toLowerCase()}`;

function call(route, query, options) {
  const url = `api/${route}?${new URLSearchParams({ worker: NAME, ...query })}`;
  return request(url, { ...options, silence: SILENCE });
}

export class Session {
  /** The server's latest word: `worker` (null if it needs a name), `job`, `task`, `waiting` and so on. */
  state = null;
  board = null;
  /** The board is handed in, and can no longer change. */
  isSending = false;
  hasSaved = false;
  /** Trouble that may pass, so the session keeps trying. */
  failure = "";
  notice = "";

  #attempts = 0;
  #busy = false;
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
  }

  keepDraft() {
    remember(draftKey(this.state), this.board.draft);
  }

  submit() {
    [this.isSending, this.hasSaved, this.notice, this.#attempts] = [true, false, "", 0];
    this.sync();
  }

  /** Talk to the server one request at a time, so that no answer overtakes another. */
  async sync() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      do {
        if (this.isSending) await this.#send();
        await this.#refresh();
      } while (this.isSending);
      this.failure = "";
    } catch (error) {
      if (error instanceof Refusal) [this.state, this.notice] = [{ worker: null }, error.message];
      else this.failure = error.message;
    }
    this.#busy = false;
    if (this.state?.worker !== null) {
      this.#timer = setTimeout(() => this.sync(), this.failure ? RETRY_MS : REFRESH_MS);
    }
    this.onChange();
  }

  async #send() {
    this.#attempts++;
    try {
      const reply = await call("answer", {}, { method: "POST", body: this.board.answer() });
      this.hasSaved = reply.in_time;
      // After a lost reply, it may have been this very answer that closed the round.
      if (!reply.in_time) {
        this.notice = this.#attempts > 1 ? "That round is over." : "Others finished that round first.";
      }
      remember(draftKey(this.state), null);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.notice = `Not saved: ${error.message}`;
    }
    [this.board, this.isSending] = [null, false];
  }

  async #refresh() {
    let state = await call("task", { begun: this.board?.task.target ?? "" });
    const isSameWork = draftKey(state) === draftKey(this.state);
    const draft = isSameWork && this.board ? this.board.draft : recall(draftKey(state));
    if (draft && draft.task.target !== state.task?.target) {
      state = await call("task", { begun: draft.task.target });
    }
    if (this.isSending) return; // handed in meanwhile, so the board is still needed
    this.state = state;
    if (isSameWork && this.board?.isOf(state.task)) return;
    if (this.board && isSameWork) this.notice = "That round was finished by others, or in another window.";
    this.board = state.task ? new Board(state.task, draft) : null;
    if (draft && !this.board?.isOf(draft.task)) remember(draftKey(state), null);
  }
}
