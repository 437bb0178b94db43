// A deck's cluster, and what put it there.

import { link } from "./address.js";
import { GROUPINGS, colour, figures, grouping, named } from "./cluster_words.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { capitalised, inWords, problem, waiting } from "./widgets.js";

export function placementPanel(game, cards) {
  if (!game.groupings.length) return null;
  const { value, error } = answer("placement", { game: game.name, deck: cards.join(" "), on: grouping(game) });
  if (!value) return h("section.panel", {}, error ? problem(error) : waiting());
  const { cluster, reasons, outcome, drawn_with: drawnWith } = value;
  const played = `This deck's ${inWords(outcome)} by the ${game.policies[0]} policy: `;
  return h(
    `section.panel.cluster.placement.${colour(cluster)}`,
    {},
    h("p.aside.grouping", {}, `Its cluster among the ${GROUPINGS[grouping(game)].toLowerCase()}`),
    h("h2", {}, named(cluster)),
    figures(cluster, outcome),
    drawnWith !== null && h("p.drawn-with", {}, played, h("b", {}, drawnWith)),
    h("p.aside", {}, "This deck is nearer to this cluster's centre than to any other:"),
    h("ul.aside", {}, reasons.map((reason) => h("li", {}, capitalised(reason)))),
    h("a", { href: link({ view: "clusters", cluster: cluster.cluster }) }, "See the cluster"),
  );
}
