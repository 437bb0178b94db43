// The frame of a chart: its scales, grid and labels.

import { h } from "./dom.js";
import { drawingWidth } from "./stage.js";
import { capitalised } from "./widgets.js";

const MARGIN = { left: 40, right: 10, top: 8, bottom: 24 };

function scale(values, from, to, ticksWanted) {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / ticksWanted));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => span / size <= ticksWanted);
  const ticks = [];
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) ticks.push(Number((tick * step).toPrecision(6)));
  return { ticks, at: (value) => from + (0.02 + (0.96 * (value - low)) / span) * (to - from) };
}

export function axes(xs, ys, height, labelRoom = 0) {
  const width = drawingWidth();
  const right = width - MARGIN.right - labelRoom;
  const bottom = height - MARGIN.bottom;
  const across = scale(xs, MARGIN.left, right, Math.min(8, width / 55));
  const up = scale(ys, bottom, MARGIN.top, height / 50);
  const grid = h(
    "g.axes",
    {},
    across.ticks.map((tick) => [
      h("line", { x1: across.at(tick), x2: across.at(tick), y1: MARGIN.top, y2: bottom }),
      h("text", { x: across.at(tick), y: bottom + 16, "text-anchor": "middle" }, tick),
    ]),
    up.ticks.map((tick) => [
      h("line", { x1: MARGIN.left, x2: right, y1: up.at(tick), y2: up.at(tick) }),
      h("text", { x: MARGIN.left - 6, y: up.at(tick) + 4, "text-anchor": "end" }, tick),
    ]),
  );
  return { viewBox: `0 0 ${width} ${height}`, grid, x: across.at, y: up.at };
}

export function labelled(drawing, xLabel, yLabel) {
  return h(
    "figure.chart",
    {},
    h("p.aside", {}, `↑ ${capitalised(yLabel)}`),
    drawing,
    h("p.aside.across", {}, `${capitalised(xLabel)} →`),
  );
}
