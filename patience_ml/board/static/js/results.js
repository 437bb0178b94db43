// The models' predictions beside the truth, and the deal's grade.

import { link, state } from "./address.js";
import { chancesChart } from "./chances.js";
import { h } from "./dom.js";
import { searchLonger } from "./search_longer.js";
import { capitalised, chance, inWords, problem, waiting } from "./widgets.js";

const FROM_THE_END = "This deck was read from its end: the last card pasted is the first one dealt.";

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
  if (!estimate) return h("td", {}, h("small", {}, "not predicted"));
  const format = target.is_chance ? chance : (value) => value.toFixed(1);
  const hasRange = !target.is_chance && format(estimate.low) !== format(estimate.high);
  return h(
    "td",
    {},
    h("b", {}, format(estimate.predicted)),
    hasRange && h("small", {}, `${format(estimate.low)} to ${format(estimate.high)}`),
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

function targetRows(kinds, target, now, before) {
  const title = capitalised(inWords(target.name));
  return h(
    "tbody",
    { "data-target": target.name },
    h("tr", {}, h("th", { colspan: kinds.length + 1, scope: "rowgroup" }, title, " ", h("small", {}, target.meaning))),
    h("tr", {}, kinds.map(({ name }) => predictedCell(target, name, now, before)), trueCell(target, now, before)),
  );
}

function gradePanel({ level, rating, win_rate: winRate }) {
  const casual = `A casual player ${winRate ? `wins ${chance(winRate)} of tries` : "almost never wins it"}.`;
  return h(
    "section.panel.grade",
    {},
    h("h2", {}, `Level ${level} of 5`),
    h("div.meter", { style: `--at: ${rating}%` }),
    h("p.aside", {}, `Harder than ${rating.toFixed(1)}% of winnable deals. ${casual}`),
  );
}

export function results(catalogue, game, now, before) {
  const watched = game.policies.find((name) => name === state().play);
  const words = watched ? `Watch the ${inWords(watched)} policy play it` : "Play this deck";
  const play = h("a.button.main", { href: link({ view: "game" }) }, words);
  if (!game.targets.length) return h("section.panel", {}, h("p", {}, `${game.title} has no models.`), play);
  const isUndecided = Object.values(now.truth.value?.values ?? {}).includes(null);
  const error = now.predictions.error ?? now.truth.error;
  const models = now.predictions.value?.models;
  const kinds = game.kinds.filter(({ name }) => !models || name in models); // A kind may have no model yet.
  const headings = [...kinds.map(({ title }) => title), "truth"].map((title) =>
    h("th", { scope: "col" }, capitalised(title)),
  );
  return [
    h(
      "section.panel",
      {},
      h("h2", {}, "How will it end?"),
      state().read === "end" && h("p.note.from-the-end", {}, FROM_THE_END),
      h("p.aside", {}, game.direction),
      error && problem(error),
      h(
        "table.results",
        {},
        h("thead", {}, h("tr", {}, headings)),
        game.targets.map((target) => targetRows(kinds, target, now, before)),
      ),
      isUndecided && searchLonger(catalogue, "The search ran out before it could tell."),
      now.predictions.value?.unusual &&
        h("p.note", {}, "This deck is unlike the shuffles that the models learned from, so trust only the truth."),
      play,
      h("p.aside", {}, "Ranges are 80% intervals."),
      chancesChart(game, now),
      kinds.map(({ title, told }) => h("p.aside.kind", {}, "The ", h("b", {}, title), ` ${told}`)),
    ),
    now.truth.value?.grade && gradePanel(now.truth.value.grade),
  ];
}
