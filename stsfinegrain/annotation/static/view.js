// Draws the store. Texts only ever reach the page as textContent, so markup in them stays text.

import { SKIPPED, UNSCORED } from "./store.js";

const ROW_HEIGHT = 34; // as in style.css
const SPARE_ROWS = 8;

export const element = (id) => document.getElementById(id);
const fromTemplate = (id) => element(id).content.firstElementChild.cloneNode(true);
const count = (number) => number.toLocaleString("en");
const stateOf = (mark) => ({ [UNSCORED]: "unscored", [SKIPPED]: "skipped" })[mark] ?? "scored";

/** Leaves equal text alone, which keeps a selection in it and spares screen readers. */
function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function paintChip(chip, mark, { scale }) {
  const [low, high] = [scale[0].score, scale.at(-1).score];
  chip.textContent = mark;
  chip.style.setProperty("--level", stateOf(mark) === "scored" ? (mark - low) / (high - low) : 0);
}

/** Draws what changes only when the file is loaded. */
export function drawFile({ file }) {
  document.title = `${file.name} · Annotate`;
  setText("name", file.name);
  setText("notes", file.notes);
  element("guidelines").hidden = !file.notes;
  element("number").max = file.pairs.length;
  element("rows").style.height = `${file.pairs.length * ROW_HEIGHT}px`;
  element("scale").replaceChildren(...file.scale.map((step) => scoreButton(step, file)));
}

function scoreButton({ score, meaning }, file) {
  const button = fromTemplate("score");
  const [chip, lines] = button.children;
  button.dataset.mark = score;
  paintChip(chip, String(score), file);
  for (const line of meaning) lines.appendChild(document.createElement("span")).textContent = line;
  return button;
}

export function draw(store, current) {
  drawStatus(store);
  if (!store.file) return;
  drawPair(store, current);
  drawCounts(store, current);
  drawList(store, current);
}

function drawStatus({ file, queue, failure, alert }) {
  const waiting = [...new Set(queue.map((change) => change.index + 1))].join(", ");
  const unsaved = waiting && `Not saved: pair ${waiting}. `;
  setText("banner-text", failure ? `${unsaved}${failure} This page keeps trying.` : alert);
  element("banner").hidden = !failure && !alert;
  element("dismiss").hidden = Boolean(failure);

  let [state, text] = waiting ? ["saving", "Saving…"] : ["saved", "All saved"];
  if (failure) [state, text] = ["failed", waiting ? "Not saved" : "Cannot save"];
  else if (alert) [state, text] = ["failed", "Paused"];
  else if (!file) return;
  element("status").dataset.state = state;
  setText("status", text);
}

function drawPair(store, current) {
  const [a, b] = store.file.pairs[current];
  const mark = store.markOf(current);
  const state = stateOf(mark);
  const isPending = store.pending(current) !== undefined;
  const label = state === "scored" ? `scored ${mark}` : state;
  setText("position", `Pair ${count(current + 1)} of ${count(store.marks.length)}`);
  setText("text-a", a);
  setText("text-b", b);
  setText("mark", isPending ? `${label}, not saved yet` : label);
  element("mark").dataset.state = isPending ? "pending" : state;
}

function drawCounts(store, current) {
  const counts = { [UNSCORED]: 0, [SKIPPED]: 0 };
  for (const mark of store.marks) counts[mark] = (counts[mark] ?? 0) + 1;
  const [total, left, skipped] = [store.marks.length, counts[UNSCORED], counts[SKIPPED]];
  const scored = total - left - skipped;
  setText("progress", `${count(scored)} scored · ${count(skipped)} skipped · ${count(left)} left`);
  setText("next-open", skipped && !left ? "Next skipped" : "Next unscored");
  element("scored-bar").style.width = `${(100 * scored) / total}%`;
  element("skipped-bar").style.width = `${(100 * skipped) / total}%`;

  const most = Math.max(1, ...store.file.scale.map(({ score }) => counts[score] ?? 0));
  for (const button of element("scale").children) {
    const times = counts[button.dataset.mark] ?? 0;
    button.ariaPressed = button.dataset.mark === store.markOf(current);
    button.querySelector("i").style.width = `${(100 * times) / most}%`;
    button.querySelector("small").textContent = count(times);
  }
}

/** Only the rows in view exist, so a long file draws as fast as a short one. */
export function drawList(store, current) {
  const { scrollTop, clientHeight } = element("list");
  const rows = element("rows");
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const room = Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const wanted = Math.max(0, Math.min(room, store.marks.length - first));
  while (rows.children.length < wanted) rows.append(fromTemplate("row"));
  while (rows.children.length > wanted) rows.lastChild.remove();
  [...rows.children].forEach((row, offset) => {
    const index = first + offset;
    const [number, chip, text] = row.children;
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.dataset.index = index;
    row.dataset.state = store.pending(index) === undefined ? stateOf(store.marks[index]) : "pending";
    row.ariaCurrent = index === current;
    number.textContent = index + 1;
    text.textContent = store.file.pairs[index][0].slice(0, 160);
    paintChip(chip, store.markOf(index), store.file);
  });
}

/** Scrolls the list as little as shows this row and a few of its neighbours. */
export function reveal(index) {
  const list = element("list");
  const margin = Math.min(4 * ROW_HEIGHT, list.clientHeight / 3);
  const least = (index + 1) * ROW_HEIGHT + margin - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), index * ROW_HEIGHT - margin);
}
