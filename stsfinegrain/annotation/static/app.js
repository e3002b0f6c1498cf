// Turns keys and clicks into moves and marks.

import { Cursor } from "./cursor.js";
import { element } from "./shared/common.js";
import { actionOf, listen, newScreen } from "./shared/input.js";
import { SKIPPED, Store, UNSCORED } from "./store.js";
import { draw, drawFile, drawList, drawMore, fitScale, reveal } from "./view.js";

// The Cyrillic letters are the same keys on a Serbian Cyrillic keyboard.
const KEYS = {
  previous: ["arrowleft", "arrowup"],
  next: ["arrowright", "arrowdown"],
  first: ["home"],
  last: ["end"],
  pageUp: ["pageup"],
  pageDown: ["pagedown"],
  nextOpen: ["n", "н"],
  jump: ["g", "г"],
  skip: ["s", "с", "?"],
  erase: ["delete"],
  undo: ["z", "з"],
  takeBack: ["backspace"],
};
// Not "row": the list scrolls after a click, so a second one would land on another pair.
const MOVES = ["previous", "next", "first", "last", "pageUp", "pageDown", "nextOpen", "jump"];

const redraw = () => draw(store, cursor);

const store = new Store({
  onLoad(hasOtherPairs) {
    drawFile(store);
    if (hasOtherPairs) cursor.start();
  },
  onChange: redraw,
  onRefusal: (change) => cursor.showRefused(change),
});

const cursor = new Cursor(store, () => {
  reveal(cursor.index);
  redraw();
  newScreen();
});

const actions = {
  previous: () => cursor.choose(cursor.index - (cursor.atEnd ? 0 : 1)),
  next: () => cursor.choose(cursor.index + 1),
  first: () => cursor.choose(0),
  last: () => cursor.choose(Infinity),
  row: (index) => cursor.choose(Number(index)),
  pageUp: () => scrollTexts(-1),
  pageDown: () => scrollTexts(1),
  nextOpen: () => cursor.chooseNextOpen(),
  jump: () => element("number").focus(),
  score: (mark) => unlessBlocked(() => cursor.give(mark)),
  skip: () => actions.score(SKIPPED),
  erase: () => actions.score(UNSCORED),
  undo: () => unlessBlocked(() => cursor.undo()),
  takeBack: () => (cursor.isChosen ? actions.erase() : actions.undo()),
  dismiss() {
    store.dismiss();
    cursor.resume();
    redraw();
  },
  replace() {
    store.dismiss();
    cursor.choose(cursor.index);
  },
};

function unlessBlocked(change) {
  if (store.blocked) element("banner").animate({ opacity: [0.3, 1] }, 300);
  else change();
}

function scrollTexts(direction) {
  element("reading").scrollBy(0, direction * 0.8 * element("reading").clientHeight);
}

function actionFor({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const name = actionOf(KEYS, key);
  if (ctrlKey || metaKey || altKey) return name === "undo" && !altKey && !shiftKey ? name : null;
  if (key === "Enter" && store.alert && !store.failure && target.id !== "replace") return "dismiss";
  return store.file.scale.some(({ score }) => String(score) === key) ? "score" : name;
}

listen({
  moves: MOVES,
  forKey(event) {
    const name = store.file && actionFor(event);
    return name ? [name, event.key] : null;
  },
  forClick(target) {
    const { action, mark, index } = target.closest("button")?.dataset ?? {};
    return store.file && action ? [action, mark ?? index] : null;
  },
  run: (name, argument) => actions[name](argument),
});

element("number").addEventListener("keydown", ({ key, target }) => key === "Escape" && target.blur());
element("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  if (store.file) cursor.choose(element("number").valueAsNumber - 1);
  element("number").blur();
});
element("number").addEventListener("blur", () => element("jump").reset());
element("list").addEventListener("scroll", () => drawList(store, cursor));
element("reading").addEventListener("scroll", drawMore);
window.addEventListener("resize", () => {
  if (store.file) fitScale(store.file);
  redraw();
});
window.addEventListener("focus", () => store.sync());
window.addEventListener("beforeunload", (event) => {
  if (store.queue.length) event.preventDefault();
});

store.sync();
