// A deck's cluster, and what put it there.

import { link } from "./address.js";
import { GROUPINGS, colour, figures, grouping, named } from "./cluster_words.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { capitalised, inWords, problem, waiting } from "./widgets.js";

function placementPanel(game, cards, on) {
  const { value, error } = answer("placement", { game: game.name, deck: cards.join(" "), on });
  if (!value) return h("section.panel", {}, error ? problem(error) : waiting());
  const { cluster, reasons, outcome, drawn_with: drawnWith } = value;
  const played = `This deck's ${inWords(outcome)} by the ${game.policies[0]} policy: `;
  return h(
    `section.panel.cluster.placement.${colour(cluster)}`,
    {},
    h("p.aside.grouping", {}, `Its cluster among the ${GROUPINGS[on].toLowerCase()}`),
    h("h2", {}, named(cluster)),
    figures(cluster, outcome),
    drawnWith !== null && h("p.drawn-with", {}, played, h("b", {}, drawnWith)),
    h("p.aside", {}, "This deck is nearer to this cluster's centre than to any other:"),
    h("ul.aside", {}, reasons.map((reason) => h("li", {}, capitalised(reason)))),
    h("a", { href: link({ view: "clusters", on, cluster: cluster.cluster }) }, "See the cluster"),
  );
}

// Its kind of deck is always shown, and after it any other grouping that the Clusters view was left on.
export function placementPanels(game, cards) {
  const shown = game.groupings.filter((on, index) => index === 0 || on === grouping(game));
  return h("div.placements", {}, shown.map((on) => placementPanel(game, cards, on)));
}
