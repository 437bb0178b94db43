// How a cluster is named and summed up, wherever it is shown.

import { state } from "./address.js";
import { h } from "./dom.js";
import { capitalised, inWords, percent } from "./widgets.js";

export const GROUPINGS = { features: "Kinds of deck", walk: "Kinds of game" };

export const colour = ({ cluster }) => `colour-${cluster % 8}`;
export const grouping = (game) => (game.groupings.includes(state().on) ? state().on : game.groupings[0]);

export function named({ cluster, name, standing }) {
  return [`${cluster}. ${name}`, standing && [" ", h(`span.tag.${standing}`, {}, standing)]];
}

export function figures({ share, mean }, outcome) {
  return h("p", {}, `${percent(share)} of decks · mean ${inWords(outcome)} `, h("b", {}, mean.toFixed(1)));
}

// They come in the order of the terminal and the report: each word is defined before it is used.
export function definitions(measures) {
  const definition = ([noun, meaning]) => h("p.measure", {}, h("b", {}, `${capitalised(noun)}: `), meaning);
  return Object.entries(measures).map(definition);
}

export function traits(cluster) {
  return [
    h("p.aside", {}, capitalised(cluster.traits.join(" · "))),
    cluster.portrait && h("p.portrait", {}, cluster.portrait),
  ];
}
