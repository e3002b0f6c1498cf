// Keys and clicks, for both pages. A screen (a pair, a round) takes no input that was meant for the
// one before: none that began before it was shown, and no second half of a double click or press.

const DOUBLE_MS = 300; // two presses or taps this close are one
const DOUBLE_TAP_PX = 24;
const NOTICE_MS = 600; // to see that the screen has changed, and to stop a finger on its way

/** Nothing that began before `shownAt` is recorded. Before `openAt`, not even a move counts. */
let [shownAt, openAt] = [-Infinity, -Infinity];
let lastKey = {};
let lastPointer = null;
let lastClicked = null;
let timer;

/** Tells of a screen that the person's own key or click has brought up. */
export function newScreen() {
  shownAt = performance.now();
}

/** Tells of a screen that came from the server, at a moment that nobody could foresee. */
export function unexpectedScreen() {
  shownAt = openAt = performance.now() + NOTICE_MS;
  lastKey = {};
  document.body.ariaBusy = true;
  clearTimeout(timer);
  timer = setTimeout(() => (document.body.ariaBusy = false), NOTICE_MS + 1);
}

/** Tells whether an input that began with this event was meant for the present screen. */
export const isForThisScreen = ({ timeStamp }) => timeStamp >= shownAt;

/** Finds a key's action in a table of action names and their keys, in lower case. */
export const actionOf = (keys, key) =>
  Object.keys(keys).find((name) => keys[name].includes(key.toLowerCase()));

/**
 * `forKey(event)` and `forClick(element)` return `[action, ...arguments]` or null, and `run` gets
 * those that count. `moves` names the actions that record nothing, and so may be held or repeated.
 */
export function listen({ forKey, forClick, moves, run }) {
  // A browser would click again and again for a held Enter, and for Space only on its release.
  const forButton = ({ key, target }) =>
    ["Enter", " "].includes(key) && target.matches("button") ? forClick(target) : null;

  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input")) return;
    const command = forKey(event) ?? forButton(event);
    if (!command) return;
    event.preventDefault();
    const { key, code, repeat, timeStamp } = event;
    const isMove = moves.includes(command[0]);
    if (repeat && !(isMove && code === lastKey.code)) return;
    if (isMove ? timeStamp < openAt : isEcho(event) || !isForThisScreen(event)) return blink();
    lastKey = { key, code, timeStamp, isDown: true };
    run(...command);
  });

  document.addEventListener("keyup", (event) => {
    if (event.code === lastKey.code) lastKey.isDown = false;
    if (forButton(event)) event.preventDefault();
  });

  document.addEventListener("pointerdown", (event) => {
    const { x, y, timeStamp } = event;
    lastPointer = { x, y, timeStamp, isDouble: isDoubleTap(event) };
  });

  document.addEventListener("click", (event) => {
    const { target, detail } = event;
    const start = (detail && lastPointer) || event; // a screen reader's click has no pointer
    if (detail) target.closest("button")?.blur(); // or a later Space would click it again
    const command = forClick(target);
    const isRepeatedMove = command?.[0] === lastClicked && moves.includes(lastClicked);
    if ((detail > 1 || start.isDouble) && !isRepeatedMove) return;
    lastClicked = command?.[0];
    if (command && (isRepeatedMove || isForThisScreen(start))) run(...command);
  });
}

/** The key that brought up this screen again, or its neighbour under the same finger. */
function isEcho({ key, timeStamp }) {
  const isSameStroke = key === lastKey.key || lastKey.isDown;
  return isSameStroke && lastKey.timeStamp <= shownAt && timeStamp < shownAt + DOUBLE_MS;
}

/** Not every browser counts taps in a click's `detail`. */
function isDoubleTap({ pointerType, x, y, timeStamp }) {
  if (pointerType === "mouse" || !lastPointer) return false;
  const isNear = Math.hypot(x - lastPointer.x, y - lastPointer.y) < DOUBLE_TAP_PX;
  return isNear && timeStamp < lastPointer.timeStamp + DOUBLE_MS;
}

/** Shows that a key was not taken. */
function blink() {
  document.querySelector("main").animate({ opacity: [0.4, 1] }, 250);
}
