// Draws the session. Words only ever reach the page as textContent, so markup in them stays text.

import { TRASH, UNSORTED } from "./board.js";
import { element, fromTemplate, setText } from "./shared/common.js";
import { newScreen, unexpectedScreen } from "./shared/input.js";

const PARTS_OF_SPEECH = { n: "noun", v: "verb", a: "adjective", r: "adverb" };

const ROUNDS_LISTED = 8;

const spaced = (word) => word.replaceAll("_", " ");
const listed = (words) => words.map(spaced).join(", ");

/** The card of each element that shows one. */
export const cardOf = new WeakMap();
/** The board on the page: null if there is none, and undefined until the server first answers. */
let drawn;

export function placeOf(node) {
  const place = node?.closest("[data-place]")?.dataset.place;
  return Number(place) || place;
}

export function draw(session) {
  const { state, board } = session;
  drawStatus(session);
  element("welcome").hidden = state?.worker !== null;
  element("idle").hidden = !state?.worker || Boolean(board);
  element("work").hidden = !board;
  if (state?.worker === null) element("name").focus();
  if (!state?.worker) return;
  setText("worker", state.worker);
  setText("progress", `${state.done} of ${state.total} done`);
  if (board && board !== drawn) {
    drawTask(board);
    if (drawn === undefined) newScreen();
    else unexpectedScreen();
  }
  drawn = board;
  if (board) drawButtons(session);
  else drawIdle(state);
}

function drawStatus({ state, failure, notice, isSending, hasSaved }) {
  const unsaved = isSending ? "Your answer is not saved yet. " : "";
  setText("banner-text", failure ? `${unsaved}${failure} This page keeps trying.` : notice);
  element("banner").hidden = !failure && !notice;
  element("dismiss").hidden = Boolean(failure);

  let [kind, text] = hasSaved ? ["saved", "Last answer saved"] : ["ready", state ? "Ready" : "Loading…"];
  if (isSending) [kind, text] = ["saving", "Saving…"];
  if (failure) [kind, text] = ["failed", isSending ? "Not saved" : "Cannot save"];
  element("status").dataset.state = kind;
  setText("status", text);
}

function described(target, round) {
  const [, word = target, tag] = target.match(/^(.+)\.([nvar])$/) ?? [];
  const about = [PARTS_OF_SPEECH[tag], `round ${round}`].filter(Boolean).join(" · ");
  return { word: spaced(word), about };
}

function drawIdle({ done, total, waiting }) {
  const next = "The next round will appear here. If nobody else is due to answer, tell the organizer.";
  setText("idle-title", done === total ? "All done" : "Waiting for the others");
  setText("idle-text", done === total ? "Every word is sorted. Thank you!" : next);
  const lines = waiting.slice(0, ROUNDS_LISTED).map(({ target, round, missing }) => {
    const { word, about } = described(target, round);
    return `${word} (${about}) needs ${missing} more ${missing === 1 ? "answer" : "answers"}`;
  });
  if (waiting.length > lines.length) lines.push(`and ${waiting.length - lines.length} more rounds`);
  setText("waiting", lines.join("\n"));
}

function drawTask(board) {
  const { target, round, phase } = board.task;
  const { word, about } = described(target, round);
  setText("target", word);
  setText("about", about);
  element("work").dataset.phase = phase;
  element("bins").replaceChildren();
  document.activeElement.blur();
  drawCards(board);
}

function drawButtons({ board, isSending }) {
  setText("submit-text", board.left ? `${board.left} left to sort` : "Submit");
  element("work").inert = isSending;
  element("submit").disabled = !board.canSubmit;
  element("merge-nothing").disabled = board.canSubmit;
  element("copy").disabled = !board.canCopy;
  element("undo").disabled = !board.canUndo;
}

/** Keeps the bins' elements, so that one of them can keep the keyboard's focus. */
export function drawCards(board) {
  const bins = element("bins");
  while (bins.children.length > board.bins) bins.lastChild.remove();
  while (bins.children.length < board.bins) bins.append(binElement(board, bins.children.length + 1));
  for (const place of [UNSORTED, ...board.binNumbers, TRASH]) {
    const cards = board.cardsIn(place).map((card) => cardElement(board, card));
    document.querySelector(`[data-place="${place}"] .cards`).replaceChildren(...cards);
  }
}

function binElement(board, number) {
  const bin = fromTemplate("bin");
  const isAgreed = number <= board.agreedBins;
  bin.dataset.place = number;
  bin.querySelector("span").textContent = isAgreed ? "Agreed sense" : "Your bin";
  bin.querySelector("kbd").textContent = number <= 9 ? number : "";
  bin.querySelector(".agreed").textContent = isAgreed ? listed(board.task.clusters[number]) : "";
  return bin;
}

function cardElement(board, card) {
  const node = fromTemplate("card");
  const [word, copy] = node.children;
  word.textContent = listed(board.isMerge ? board.task.clusters[card.item] : [card.item]);
  word.ariaPressed = card === board.selected;
  node.classList.toggle("selected", card === board.selected);
  copy.ariaLabel = `Copy ${word.textContent}`;
  copy.hidden = board.isMerge || typeof card.place !== "number";
  cardOf.set(node, card);
  return node;
}
