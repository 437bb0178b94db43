// The models' predictions beside the truth, and the deal's grade.

import { link } from "./address.js";
import { h } from "./dom.js";
import { capitalised, chance, inWords, problem, waiting } from "./widgets.js";

const KINDS = ["network", "features"];

function shown(value) {
  if (value === null) return "undecided";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return Number.isInteger(value) ? String(value) : value.toFixed(1);
}

function was(now, before, format) {
  if (before === undefined || format(before) === format(now)) return null;
  const arrow = typeof now === "number" && before !== null ? (now > before ? "▲ " : "▼ ") : "";
  return h("small.was", {}, `${arrow}was ${format(before)}`);
}

function predictedCell(target, kind, now, before) {
  const estimateIn = (known) => known?.predictions.value?.models[kind]?.[target.name];
  if (!now.predictions.value) return h("td", {}, !now.predictions.error && waiting());
  const estimate = estimateIn(now);
  if (!estimate) return h("td", {}, h("small", {}, "no model"));
  const format = target.is_chance ? chance : (value) => value.toFixed(1);
  return h(
    "td",
    {},
    h("b", {}, format(estimate.predicted)),
    !target.is_chance && h("small", {}, `${estimate.low.toFixed(1)} to ${estimate.high.toFixed(1)}`),
    was(estimate.predicted, estimateIn(before)?.predicted, format),
  );
}

function trueCell(target, now, before) {
  if (!now.truth.value) return h("td.true", {}, !now.truth.error && waiting());
  const value = now.truth.value.values[target.name];
  return h(
    "td.true",
    {},
    h(value === null ? "small" : "b", {}, shown(value)),
    was(value, before?.truth.value?.values[target.name], shown),
  );
}

function targetRows(target, now, before) {
  const name = capitalised(inWords(target.name));
  return h(
    "tbody",
    { "data-target": target.name },
    h("tr", {}, h("th", { colspan: 3, scope: "rowgroup" }, name, " ", h("small", {}, target.meaning))),
    h("tr", {}, KINDS.map((kind) => predictedCell(target, kind, now, before)), trueCell(target, now, before)),
  );
}

function gradePanel({ rating, win_rate }) {
  return h(
    "section.panel.grade",
    {},
    h("h2", {}, `Rating ${rating.toFixed(1)}`),
    h("div.meter", { style: `--at: ${rating}%` }),
    h("p.aside", {}, `Harder than ${rating.toFixed(1)}% of winnable deals. A casual player wins ${chance(win_rate)}.`),
  );
}

export function results(game, now, before) {
  const error = now.predictions.error ?? now.truth.error;
  const headings = [...KINDS, "truth"].map((name) => h("th", { scope: "col" }, capitalised(name)));
  return [
    h(
      "section.panel",
      {},
      h("h2", {}, "How will it end?"),
      h("p.aside", {}, game.direction),
      error && problem(error),
      h(
        "table.results",
        {},
        h("thead", {}, h("tr", {}, headings)),
        game.targets.map((target) => targetRows(target, now, before)),
      ),
      now.predictions.value?.unusual &&
        h("p.note", {}, "This deck is unlike the shuffles that the models learned from, so trust neither."),
      h(
        "p.aside",
        {},
        "Neither model plays the game. The network is told the cards, and the other model a few features of " +
          "their order. Ranges are 80% intervals.",
      ),
      h("a.button.main", { href: link({ view: "game" }) }, "Play this deck"),
    ),
    now.truth.value?.grade && gradePanel(now.truth.value.grade),
  ];
}
