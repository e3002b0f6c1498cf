// Turns keys, clicks and drags into moves on the board.

import { NEW_BIN, TRASH, UNSORTED } from "./board.js";
import { enableDragging } from "./drag.js";
import { Session } from "./session.js";
import { actionOf, listen } from "./shared/input.js";
import { cardOf, draw, drawCards, placeOf } from "./view.js";

// The Cyrillic letters are the same keys on a Serbian Cyrillic keyboard.
const KEYS = {
  previousCard: ["arrowup"],
  nextCard: ["arrowdown"],
  previousBin: ["arrowleft"],
  nextBin: ["arrowright"],
  move: [..."123456789"],
  newBin: ["n", "н"],
  trash: ["t", "т", "delete"],
  unsort: ["u", "у"],
  copy: ["c", "ц"],
  undo: ["z", "з", "backspace"],
  mergeNothing: ["0"],
  dismiss: ["escape"],
};
const KEYS_WITH_CTRL = { submit: ["enter"], undo: ["z", "з"] };
const MOVES = ["previousCard", "nextCard", "previousBin", "nextBin"];

const session = new Session(() => draw(session));

const actions = {
  previousCard: (board) => board.step(-1),
  nextCard: (board) => board.step(1),
  previousBin: () => focusBin(-1),
  nextBin: () => focusBin(1),
  move: (board, key) => board.move(Number(key)),
  newBin: (board) => board.move(NEW_BIN),
  trash: (board) => board.move(TRASH),
  unsort: (board) => board.move(UNSORTED),
  copy: (board) => board.copy(),
  undo: (board) => board.undo(),
  select() {},
  drop: (board, place) => board.move(place),
  submit: (board) => board.canSubmit && session.submit(),
  mergeNothing: (board) => board.isMerge && !board.canSubmit && session.submit(),
};

/** Runs a change on the board, and shows it. `card` is an element whose card to select first. */
function change(action, card) {
  const { board } = session;
  if (!board || session.isSending) return;
  if (card) board.selected = cardOf.get(card);
  const handled = board.selected;
  const from = handled?.place;
  action(board);
  const hadFocus = document.activeElement.matches(".word");
  session.keepDraft();
  drawCards(board);
  draw(session);
  if (handled?.place !== from) reveal(`[data-place="${handled.place}"]`);
  if (handled !== board.selected) reveal(".selected");
  if (hadFocus) document.querySelector(".selected .word")?.focus();
}

function run(name, argument, card) {
  if (name !== "dismiss") return change((board) => actions[name](board, argument), card);
  session.notice = "";
  draw(session);
}

function reveal(selector) {
  document.querySelector(selector)?.scrollIntoView({ block: "nearest" });
}

function focusBin(direction) {
  const labels = [...document.querySelectorAll("#bins .label, #drops .label")];
  const shown = labels.filter((label) => label.offsetParent);
  const at = shown.indexOf(document.activeElement);
  shown.at(((at < 0 ? Math.min(0, -direction) : at) + direction) % shown.length).focus();
}

listen({
  moves: MOVES,
  forKey({ key, target, ctrlKey, metaKey, altKey }) {
    const name = !altKey && actionOf(ctrlKey || metaKey ? KEYS_WITH_CTRL : KEYS, key);
    return name ? [name, key, target.closest(".card")] : null;
  },
  forClick(target) {
    const [card, place] = [target.closest(".card"), placeOf(target)];
    const action = target.closest("button")?.dataset.action ?? (card ? "select" : place && "drop");
    return action ? [action, place, card] : null;
  },
  run,
});

enableDragging((card, bin, { ctrlKey, altKey }) => {
  change((board) => board.move(placeOf(bin), { asCopy: ctrlKey || altKey }), card);
});

window.addEventListener("beforeunload", (event) => {
  if (session.isSending) event.preventDefault();
});

session.sync();
