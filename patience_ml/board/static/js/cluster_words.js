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

export const traits = (cluster) => h("p.aside", {}, capitalised(cluster.traits.join(" · ")));
