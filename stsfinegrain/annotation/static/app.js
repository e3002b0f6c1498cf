// Turns keys and clicks into moves and marks.

import { SKIPPED, Store, UNSCORED } from "./store.js";
import { draw, drawFile, drawList, element, reveal } from "./view.js";

// The Cyrillic letters are the same keys on a Serbian Cyrillic keyboard.
const KEYS = {
  previous: ["arrowleft", "arrowup"],
  next: ["arrowright", "arrowdown"],
  first: ["home"],
  last: ["end"],
  nextOpen: ["n", "н"],
  jump: ["g", "г"],
  skip: ["s", "с", "?"],
  erase: ["backspace", "delete"],
};

let current = null;

const store = new Store({
  onLoad() {
    drawFile(store);
    goTo(current ?? nextOpen(-1) ?? 0);
  },
  onChange: () => draw(store, current),
  onRefusal: goTo,
});

const actions = {
  previous: () => goTo(current - 1),
  next: () => goTo(current + 1),
  first: () => goTo(0),
  last: () => goTo(Infinity),
  nextOpen: () => goTo(nextOpen(current) ?? current),
  jump: () => element("number").focus(),
  skip: () => give(SKIPPED),
  erase: () => give(UNSCORED),
};

function goTo(index) {
  current = Math.max(0, Math.min(index, store.marks.length - 1));
  reveal(current);
  draw(store, current);
}

/** Finds the next unscored pair, going round the end, or else the next skipped one. */
function nextOpen(after) {
  const total = store.marks.length;
  for (const wanted of [UNSCORED, SKIPPED]) {
    for (let step = 1; step <= total; step++) {
      const index = (after + step) % total;
      if (store.markOf(index) === wanted) return index;
    }
  }
}

function give(mark) {
  if (store.blocked) {
    element("banner").animate({ opacity: [0.3, 1] }, 300);
    return;
  }
  store.setMark(current, mark);
  goTo(mark === UNSCORED ? current : current + 1);
}

function dismiss() {
  store.alert = "";
  draw(store, current);
}

function actionFor({ key, repeat }) {
  const name = Object.keys(KEYS).find((name) => KEYS[name].includes(key.toLowerCase()));
  if (repeat && !["previous", "next"].includes(name)) return; // a held key would mark unread pairs
  if (store.alert && !store.failure && key === "Enter") return dismiss;
  if (store.file.scale.some(({ score }) => String(score) === key)) return () => give(key);
  return actions[name];
}

document.addEventListener("keydown", (event) => {
  if (!store.file || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === element("number")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || !store.file) return;
  const { action, mark, index } = button.dataset;
  if (event.detail) button.blur(); // or a later Space would click it again
  if (event.detail > 1 && (mark || action === "skip")) return; // it would mark an unread pair
  if (action) actions[action]();
  else if (mark) give(mark);
  else if (index) goTo(Number(index));
  else dismiss();
});

element("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  if (store.file) goTo(element("number").valueAsNumber - 1);
  element("number").blur();
});
element("number").addEventListener("blur", () => element("jump").reset());
element("list").addEventListener("scroll", () => drawList(store, current));
window.addEventListener("resize", () => drawList(store, current));
window.addEventListener("focus", () => store.sync());
window.addEventListener("beforeunload", (event) => {
  if (store.queue.length) event.preventDefault();
});

store.sync();
