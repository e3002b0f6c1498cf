// Dragging a card with a mouse, a pen or a finger. HTML's own drag and drop leaves out fingers.

import { isForThisScreen } from "./shared/input.js";

const LEAST_DRAG_PX = 6;

/** `onDrop` gets the card's element, the bin under the pointer, and the pointer's event. */
export function enableDragging(onDrop) {
  document.addEventListener("pointerdown", (start) => {
    const card = start.target.closest(".word")?.parentElement;
    if (!card || start.button !== 0 || !start.isPrimary) return;
    const box = card.getBoundingClientRect();
    const listening = new AbortController();
    const on = (type, handler) => addEventListener(type, handler, { signal: listening.signal });
    let ghost, bin;

    on("pointermove", ({ clientX, clientY }) => {
      const [dx, dy] = [clientX - start.clientX, clientY - start.clientY];
      if (!ghost && Math.hypot(dx, dy) < LEAST_DRAG_PX) return;
      ghost ??= document.body.appendChild(card.cloneNode(true));
      ghost.classList.add("ghost");
      ghost.style.width = `${box.width}px`;
      ghost.style.translate = `${box.x + dx}px ${box.y + dy}px`;
      card.classList.add("lifted");
      bin?.classList.remove("over");
      bin = binAt(clientX, clientY);
      bin?.classList.add("over");
    });
    on("pointerup", (event) => {
      stop();
      if (!ghost) return;
      swallowClick();
      if (bin && card.isConnected && isForThisScreen(start)) onDrop(card, bin, event);
    });
    on("pointercancel", stop);

    function stop() {
      listening.abort();
      ghost?.remove();
      card.classList.remove("lifted");
      bin?.classList.remove("over");
    }
  });
}

/** The free space among the bins stands for a new one. */
function binAt(x, y) {
  const node = document.elementFromPoint(x, y);
  return node?.id === "bins" ? document.getElementById("new") : node?.closest(".bin");
}

/** A drag ends with a click on what is under both of its ends. */
function swallowClick() {
  const swallow = (event) => event.stopPropagation();
  addEventListener("click", swallow, true);
  setTimeout(() => removeEventListener("click", swallow, true));
}
