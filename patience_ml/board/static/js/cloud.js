// The cloud of decks. A point opens its deck.

import { isArrow, neighbour } from "./arrows.js";
import { axes, labelled } from "./axes.js";
import { inline } from "./cards.js";
import { h, redraw } from "./dom.js";
import { drawingWidth } from "./stage.js";

const TALLEST = 400;
const REACH = 16; // A pointer further than this from every point is on blank chart.
const CARDS_SHOWN = 6;

let pointedAt; // A deck.

function nearestTo(event, points) {
  const toDrawing = event.currentTarget.getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toDrawing);
  const distance = (point) => Math.hypot(point.x - x, point.y - y);
  const nearest = points.reduce((best, point) => (distance(point) < distance(best) ? point : best), points[0]);
  return nearest && distance(nearest) <= REACH ? nearest : null;
}

function pointAt(point) {
  if (point?.deck === pointedAt) return;
  pointedAt = point?.deck;
  redraw();
}

function caption(view, point, outcome) {
  if (!point) return `${view.caption} Choose one of these ${view.cloud.length.toLocaleString("en")} to open it.`;
  const cards = point.deck.split(" ").slice(0, CARDS_SHOWN);
  const facts = `… · cluster ${point.cluster} · ${outcome} ${Number(point.outcome.toFixed(1))}`;
  return [cards.map((card) => [inline(card), " "]), facts];
}

export function cloud(view, outcome, onlyCluster, open) {
  const height = Math.min(TALLEST, drawingWidth());
  const frame = axes(view.cloud.map(({ x }) => x), view.cloud.map(({ y }) => y), height);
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
  const onclick = (event) => {
    const point = nearestTo(event, shown);
    if (point) open(point.deck);
  };
  const faint = points.filter((point) => !isShown(point));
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
      onfocus: (event) => event.target.matches(":focus-visible") && pointAt(current ?? shown[0]),
      onpointermove: (event) => pointAt(nearestTo(event, shown)),
      onclick,
    },
    frame.grid,
    h("g.points", {}, [...faint, ...shown].map(dot)),
    current && h("circle.ring", { cx: current.x, cy: current.y, r: 7 }),
  );
  const pointed = h("p.pointed", { role: "status" }, caption(view, current, outcome));
  return [labelled(drawing, view.x_label, view.y_label), pointed];
}
