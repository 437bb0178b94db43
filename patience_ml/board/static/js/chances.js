// The chance that each model gives to each score, beside the true one.

import { isArrow } from "./arrows.js";
import { h, redraw } from "./dom.js";
import { capitalised, chance, inWords, percent } from "./widgets.js";

const EXACT = "rules"; // It puts everything on one score, which the table already shows.
const TICK = 10;
const STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

const chosen = {}; // By the target's name. A bar stays chosen from deck to deck, so that they can be compared.

const sum = (shares) => shares.reduce((total, share) => total + share, 0);

function reading(chances, value) {
  const orLess = sum(chances.slice(0, value + 1)) / sum(chances); // Divided, so that the last is exactly 1.
  return `${value}: ${percent(chances[value], 1)}; ${value} or less: ${percent(orLess, 1)}`;
}

function histogram({ title, chances }, truth, current) {
  const highest = Math.max(...chances);
  const bar = (share, value) =>
    h("span", { flags: { true: value === truth, current: value === current }, style: `--height: ${share / highest}` });
  const ofTruth = truth in chances && [" · ", h("span.true", {}, `${chance(chances[truth])} for the true ${truth}`)];
  return [
    h("p.aside", {}, h("b", {}, capitalised(title)), ofTruth),
    h("p.reading", {}, reading(chances, current)),
    h("div.bars", {}, chances.map(bar)),
  ];
}

function chart(target, models, truth) {
  const { chances } = models[0];
  const last = chances.length - 1;
  const current = chosen[target.name] ?? chances.indexOf(Math.max(...chances));
  const choose = (value) => {
    chosen[target.name] = Math.max(0, Math.min(last, value));
    if (chosen[target.name] !== current) redraw();
  };
  const point = (event) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    choose(Math.floor(((event.clientX - left) / width) * chances.length));
  };
  const onkeydown = (event) => {
    if (!isArrow(event)) return;
    event.preventDefault();
    choose(current + STEPS[event.key]);
  };
  const tick = (_, value) => h("span", {}, value % TICK === 0 && value);
  return h(
    "div.histograms",
    {
      tabindex: 0,
      role: "slider",
      "aria-label": capitalised(inWords(target.name)),
      "aria-valuemax": last,
      "aria-valuenow": current,
      "aria-valuetext": models.map((model) => `${model.title}, ${reading(model.chances, current)}`).join(". "),
      onpointerdown: point,
      onpointermove: point,
      onkeydown,
    },
    models.map((model) => histogram(model, truth, current)),
    h("div.ticks", {}, chances.map(tick)),
  );
}

// It is of the first target that has chances.
export function chancesChart(game, { predictions, truth }) {
  const chancesOf = (kind, target) => kind.name !== EXACT && predictions.value?.chances[kind.name]?.[target.name];
  const target = game.targets.find((one) => game.kinds.some((kind) => chancesOf(kind, one)));
  if (!target) return null;
  const models = game.kinds.map((kind) => ({ title: kind.title, chances: chancesOf(kind, target) }));
  return h(
    "figure.chances",
    {},
    h("figcaption", {}, `The chance of each ${inWords(target.name)} `, h("small", {}, "Choose a bar to read it.")),
    chart(target, models.filter(({ chances }) => chances), truth.value?.values[target.name]),
  );
}
