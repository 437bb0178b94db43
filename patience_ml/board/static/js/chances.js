// The chance that each model gives to each score, beside the true one.

import { h } from "./dom.js";
import { capitalised, chance, inWords } from "./widgets.js";

const EXACT = "rules"; // It puts everything on one score, which the table already shows.
const TICK = 10;

function histogram(title, chances, truth) {
  const highest = Math.max(...chances);
  const bar = (share, value) =>
    h("span", {
      flags: { true: value === truth },
      style: `--height: ${share / highest}`,
      title: `${value}: ${chance(share)}`,
    });
  const ofTruth = truth in chances && [" · ", h("span.true", {}, `${chance(chances[truth])} for the true ${truth}`)];
  return [
    h("p.aside", {}, h("b", {}, capitalised(title)), ofTruth),
    h("div.bars", { "aria-hidden": true }, chances.map(bar)),
  ];
}

// It is of the first target that has chances.
export function chancesChart(game, { predictions, truth }) {
  const chancesOf = (kind, target) => kind.name !== EXACT && predictions.value?.chances[kind.name]?.[target.name];
  const target = game.targets.find((one) => game.kinds.some((kind) => chancesOf(kind, one)));
  if (!target) return null;
  const kinds = game.kinds.filter((kind) => chancesOf(kind, target));
  const tick = (_, value) => h("span", {}, value % TICK === 0 && value);
  return h(
    "figure.chances",
    {},
    h("figcaption", {}, `The chance of each ${inWords(target.name)}`),
    kinds.map((kind) => histogram(kind.title, chancesOf(kind, target), truth.value?.values[target.name])),
    h("div.ticks", { "aria-hidden": true }, chancesOf(kinds[0], target).map(tick)),
  );
}
