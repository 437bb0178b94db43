// Dragging a card, by mouse or by touch.

import { redraw } from "./dom.js";

const LEAST_DISTANCE = 10; // Pixels. Anything less is a click by an unsteady hand.

let held = null; // { card, drop, pointerId, x, y, isDragged }
let wasDragged = false;

export const draggedCard = () => (held?.isDragged ? held.card : null);

// `drop` is given the event with which the card is let go.
export function pickUp(event, card, drop) {
  if (!event.isPrimary || event.button !== 0) return;
  held = { card, drop, pointerId: event.pointerId, x: event.pageX, y: event.pageY, isDragged: false };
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
  if (held.isDragged) held.drop(event);
  letGo();
});

addEventListener("pointercancel", letGo);

// The browser ends a drag with a click on the card, which would play it.
addEventListener("click", (event) => wasDragged && event.stopPropagation(), { capture: true });
addEventListener("pointerdown", () => (wasDragged = false), { capture: true });
addEventListener("keydown", (event) => (event.key === "Escape" ? letGo() : (wasDragged = false)));
