// Dragging, by mouse or by touch.

import { redraw } from "./dom.js";

const LEAST_DISTANCE = 10; // Pixels. Anything less is a click by an unsteady hand.

let held = null; // { card, element, drop, pointerId, x, y, isDragged }
let wasDragged = false;

export const draggedCard = () => (held?.isDragged ? held.card : null);

// `drop` is called when the drag ends. Only a `card` follows the pointer.
export function pickUp(event, drop, card = null) {
  if (!event.isPrimary || event.button !== 0) return;
  const { currentTarget: element, pointerId, pageX: x, pageY: y } = event;
  held = { card, element, drop, pointerId, x, y, isDragged: false };
}

function sharedArea(one, other) {
  const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const height = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  return Math.max(0, width) * Math.max(0, height);
}

// How much of the dragged card lies over an element, from 0 to 1.
export function shareOver(element) {
  const card = held.element.getBoundingClientRect();
  return sharedArea(card, element.getBoundingClientRect()) / (card.width * card.height);
}

function letGo() {
  const card = draggedCard();
  held = null;
  if (card) redraw();
}

addEventListener("pointermove", (event) => {
  if (event.pointerId !== held?.pointerId) return;
  const x = event.pageX - held.x;
  const y = event.pageY - held.y;
  // It is set outside the page, where no late answer redraws it.
  document.body.style.setProperty("--drag", `${x}px ${y}px`);
  if (held.isDragged || Math.hypot(x, y) < LEAST_DISTANCE) return;
  held.isDragged = true;
  wasDragged = true;
  redraw();
});

addEventListener("pointerup", (event) => {
  if (event.pointerId !== held?.pointerId) return;
  if (held.isDragged) held.drop();
  letGo();
});

addEventListener("pointercancel", letGo);

// The browser ends a drag with a click on the card, which would play it. A click by key has no `detail`.
addEventListener("click", (event) => wasDragged && event.detail > 0 && event.stopPropagation(), { capture: true });
addEventListener("pointerdown", () => (wasDragged = false), { capture: true });
addEventListener("keydown", (event) => event.key === "Escape" && letGo());
