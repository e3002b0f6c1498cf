// Draws the store. Texts only ever reach the page as textContent, so markup in them stays text.

import { element, fromTemplate, setText } from "./shared/common.js";
import { SKIPPED, UNSCORED, isScore } from "./store.js";

const ROW_HEIGHT = 34; // as in style.css
const SPARE_ROWS = 8;
const TALLEST_SCALE = 0.46; // of the window
const LEAST_TEXT_PX = 180;

const count = (number) => number.toLocaleString("en");
const stateOf = (mark) => ({ [UNSCORED]: "unscored", [SKIPPED]: "skipped" })[mark] ?? "scored";
const described = (mark) => (isScore(mark) ? `scored ${mark}` : stateOf(mark));

function paintChip(chip, mark, { scale }) {
  const [low, high] = [scale[0].score, scale.at(-1).score];
  chip.textContent = mark;
  chip.style.setProperty("--level", isScore(mark) ? (mark - low) / (high - low) : 0);
}

/** Draws what changes only when the file is loaded. */
export function drawFile({ file }) {
  document.title = `${file.name} · Annotate`;
  setText("name", file.name);
  setText("notes", file.notes);
  element("number").max = file.pairs.length;
  element("rows").style.height = `${file.pairs.length * ROW_HEIGHT}px`;
  element("scale").replaceChildren(...file.scale.map((step) => scoreButton(step, file)));
  element("legend").replaceChildren(...file.scale.flatMap((step) => legendRow(step, file)));
  fitScale(file);
}

/** Depends on the window and the guidelines alone, so the buttons stay put from pair to pair. */
export function fitScale(file) {
  element("main").classList.remove("compact");
  const room = element("reading").clientHeight + element("banner").offsetHeight;
  const isTall = element("scale").scrollHeight > TALLEST_SCALE * innerHeight || room < LEAST_TEXT_PX;
  element("main").classList.toggle("compact", isTall);
  element("guidelines").hidden = !file.notes && !(isTall && element("legend").children.length);
}

function legendRow(step, file) {
  const row = document.createElement("div");
  row.append(...scoreButton(step, file).querySelectorAll(".chip, .meaning"));
  return step.meaning.length ? [row] : [];
}

function scoreButton({ score, meaning }, file) {
  const button = fromTemplate("score");
  const [chip, lines] = button.children;
  button.dataset.mark = score;
  button.ariaLabel = [score, ...meaning].join(". ");
  paintChip(chip, String(score), file);
  for (const line of meaning) lines.appendChild(document.createElement("span")).textContent = line;
  return button;
}

export function draw(store, cursor) {
  drawStatus(store);
  element("replace").hidden = Boolean(store.failure) || !cursor.isOnUnseenScore;
  if (!store.file) return;
  const counts = { [UNSCORED]: 0, [SKIPPED]: 0 };
  for (const mark of store.marks) counts[mark] = (counts[mark] ?? 0) + 1;
  for (const id of ["texts", "mark"]) element(id).hidden = cursor.atEnd;
  element("end").hidden = !cursor.atEnd;
  if (cursor.atEnd) drawEnd(store, counts);
  else drawPair(store, cursor.index);
  drawProgress(store, counts);
  drawButtons(store, cursor, counts);
  drawList(store, cursor);
  drawMore();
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

function drawPair(store, index) {
  const [a, b] = store.file.pairs[index];
  const mark = store.markOf(index);
  const isPending = store.pending(index) !== undefined;
  setText("position", `Pair ${count(index + 1)} of ${count(store.marks.length)}`);
  setText("text-a", a);
  setText("text-b", b);
  setText("mark", isPending ? `${described(mark)}, not saved yet` : described(mark));
  element("mark").dataset.state = isPending ? "pending" : stateOf(mark);
}

function drawEnd({ file, queue }, counts) {
  const open = counts[UNSCORED] + counts[SKIPPED];
  let [title, text] = ["All done", `Every pair is scored, and saved in ${file.name}.`];
  if (queue.length) [title, text] = ["Almost done", "Keep this page open until it has saved."];
  else if (open) {
    title = `Done, except for ${count(open)} ${open === 1 ? "pair" : "pairs"}`;
    text = `Your scores are saved in ${file.name}. “Next” goes to a pair that has none.`;
  }
  setText("position", "The end");
  setText("end-title", title);
  setText("end-text", text);
}

function drawProgress(store, counts) {
  const [total, left, skipped] = [store.marks.length, counts[UNSCORED], counts[SKIPPED]];
  const scored = total - left - skipped;
  setText("progress", `${count(scored)} scored · ${count(skipped)} skipped · ${count(left)} left`);
  setText("next-open", skipped && !left ? "skipped" : "unscored");
  element("scored-bar").style.width = `${(100 * scored) / total}%`;
  element("skipped-bar").style.width = `${(100 * skipped) / total}%`;
}

function drawButtons(store, { index, atEnd }, counts) {
  const { last, history } = store;
  const change = last && (last.undoes ? `undid “${described(last.previous)}”` : described(last.mark));
  setText("last", last ? `Pair ${count(last.index + 1)}: ${change}` : "");
  element("undo").disabled = !history.length;
  element("skip").disabled = element("erase").disabled = atEnd;

  const most = Math.max(1, ...store.file.scale.map(({ score }) => counts[score] ?? 0));
  for (const button of element("scale").children) {
    const times = counts[button.dataset.mark] ?? 0;
    button.disabled = atEnd;
    button.ariaPressed = !atEnd && button.dataset.mark === store.markOf(index);
    button.querySelector("i").style.width = `${(100 * times) / most}%`;
    button.querySelector("small").textContent = count(times);
  }
}

/** Says so when the texts go on below the edge, since many systems hide their scroll bars. */
export function drawMore() {
  const bottom = (id) => element(id).getBoundingClientRect().bottom;
  element("more").hidden = bottom("texts") - bottom("reading") < 16; // the texts' padding
}

/** Only the rows in view exist, so a long file draws as fast as a short one. */
export function drawList(store, cursor) {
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
    row.ariaCurrent = index === cursor.index && !cursor.atEnd;
    number.textContent = index + 1;
    text.textContent = store.file.pairs[index][0].slice(0, 160);
    paintChip(chip, store.markOf(index), store.file);
  });
}

/** Goes to the top of the texts, and scrolls the list as little as shows their row and a few more. */
export function reveal(index) {
  element("reading").scrollTop = 0;
  const list = element("list");
  const margin = Math.min(4 * ROW_HEIGHT, list.clientHeight / 3);
  const least = (index + 1) * ROW_HEIGHT + margin - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), index * ROW_HEIGHT - margin);
}
