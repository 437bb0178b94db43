// A deck's cluster, and what put it there.

import { link, state } from "./address.js";
import { GROUPINGS, colour, definitions, figures, grouping, named } from "./cluster_words.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { capitalised, inWords, problem, waiting } from "./widgets.js";

const SIGNS = ["●", "■", "◆", "★"];

const placed = (game, cards, on) => answer("placement", { game: game.name, deck: cards.join(" "), on });

// A deck that was opened from the Clusters view says which cluster it stands for, and marks what that one counts.
export function example(game, cards) {
  const on = state().example;
  const { value } = game.groupings.includes(on) ? placed(game, cards, on) : {};
  if (!value) return {};
  const counted = value.counted.map((one, index) => ({ ...one, sign: SIGNS[index] }));
  const entry = ({ sign, title, count }) => h("p.counted", {}, `${sign} ${capitalised(title)}: `, h("b", {}, count));
  const name = h("p", {}, `${GROUPINGS[on]}: `, h("b", {}, named(value.cluster)));
  return {
    heading: h("div.example", {}, name, counted.map(entry)),
    meanings: definitions(value.definitions),
    marksOf: (card) => counted.filter((one) => one.cards.includes(card)),
  };
}

function placementPanel(game, cards, on) {
  const { value, error } = placed(game, cards, on);
  if (!value) return h("section.panel", {}, error ? problem(error) : waiting());
  const { cluster, reasons, outcome, drawn_with: drawnWith } = value;
  const played = `This deck's ${inWords(outcome)} by the ${game.policies[0]} policy: `;
  return h(
    `section.panel.cluster.placement.${colour(cluster)}`,
    {},
    h("p.aside.grouping", {}, `Its cluster among the ${GROUPINGS[on].toLowerCase()}`),
    h("h2", {}, named(cluster)),
    figures(cluster, outcome),
    cluster.portrait && h("p.aside", {}, cluster.portrait),
    drawnWith !== null && h("p.drawn-with", {}, played, h("b", {}, drawnWith)),
    h("p.aside", {}, "This deck is nearer to this cluster's centre than to any other:"),
    h("ul.aside", {}, reasons.map((reason) => h("li", {}, capitalised(reason)))),
    h("a", { href: link({ view: "clusters", on, cluster: cluster.cluster }) }, "See the cluster"),
  );
}

// Its kind of deck is always shown, after any other grouping that the Clusters view was left on.
export function placementPanels(game, cards) {
  const shown = game.groupings.length ? [...new Set([grouping(game), game.groupings[0]])] : [];
  return shown.map((on) => placementPanel(game, cards, on));
}
