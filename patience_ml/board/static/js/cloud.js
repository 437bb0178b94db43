// The cloud of decks. A point opens its deck.

import { isArrow, neighbour } from "./arrows.js";
import { axes, labelled } from "./axes.js";
import { inline } from "./cards.js";
import { h, redraw } from "./dom.js";

const HEIGHT = 400;
const CARDS_SHOWN = 6;

let pointedAt = null; // A deck.

function nearestTo(event, points) {
  const toDrawing = event.currentTarget.getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toDrawing);
  const distance = (point) => Math.hypot(point.x - x, point.y - y);
  return points.reduce((nearest, point) => (distance(point) < distance(nearest) ? point : nearest));
}

function pointAt(point) {
  if (point.deck === pointedAt) return;
  pointedAt = point.deck;
  redraw();
}

function caption(point, outcome) {
  if (!point) return "Each point is a deck. Choose one to open it, or use the arrow keys and Enter.";
  const cards = point.deck.split(" ").slice(0, CARDS_SHOWN);
  const facts = `… · cluster ${point.cluster} · ${outcome} ${Number(point.outcome.toFixed(1))}`;
  return [cards.map((card) => [inline(card), " "]), facts];
}

export function cloud(view, outcome, onlyCluster, open) {
  const frame = axes(view.cloud.map(({ x }) => x), view.cloud.map(({ y }) => y), HEIGHT);
  const points = view.cloud.map((point) => ({ ...point, x: frame.x(point.x), y: frame.y(point.y) }));
  const isShown = (point) => onlyCluster === null || point.cluster === onlyCluster;
  const shown = points.filter(isShown);
  const index = shown.findIndex(({ deck }) => deck === pointedAt);
  const current = shown[index];
  const onkeydown = (event) => {
    if (event.key === "Enter" && current) open(current.deck);
    if (!isArrow(event)) return;
    event.preventDefault();
    pointAt(current ? shown[neighbour(shown, index, event.key)] : shown[0]);
  };
  const dot = (point) =>
    h(`circle.colour-${point.cluster % 8}`, { flags: { faint: !isShown(point) }, cx: point.x, cy: point.y, r: 3 });
  const drawing = h(
    "svg.cloud",
    {
      viewBox: frame.viewBox,
      tabindex: 0,
      role: "application",
      "aria-label": "The cloud of decks. The arrow keys move among them, and Enter opens one.",
      onkeydown,
      onpointermove: (event) => pointAt(nearestTo(event, shown)),
      onclick: (event) => open(nearestTo(event, shown).deck),
    },
    frame.grid,
    h("g.points", {}, points.map(dot)),
    current && h("circle.ring", { cx: current.x, cy: current.y, r: 7 }),
  );
  return [labelled(drawing, view.x_label, view.y_label), h("p.pointed", { role: "status" }, caption(current, outcome))];
}
