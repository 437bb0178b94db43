// The Clusters view: the kinds of deck or of game, and a cloud of decks to open.

import { amend, go, link, state, withDeck } from "./address.js";
import { cloud } from "./cloud.js";
import { GROUPINGS, colour, definitions, figures, grouping, named, traits } from "./cluster_words.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { walksChart } from "./walks_chart.js";
import { inWords, problem, switcher, waiting } from "./widgets.js";

const INVITATION = "Choose a cluster to single it out, and to see what is in it.";

const singleOut = (cluster) => amend({ cluster: cluster?.cluster ?? null });
const typicalDeck = (cluster, opening) => h("a", { href: link(opening(cluster.typical_deck)) }, "A typical deck");

// It lies beside the charts on any screen, so that a choice is seen at once.
function key(clusters, chosen, outcome, opening) {
  const chip = (cluster) =>
    h(
      `button.chip.${colour(cluster)}`,
      {
        "aria-label": `Cluster ${cluster.cluster}${cluster.standing ? `, the ${cluster.standing}` : ""}`,
        "aria-pressed": cluster === chosen,
        onclick: () => singleOut(cluster),
      },
      cluster.cluster,
      cluster.standing && ` ${cluster.standing}`,
    );
  const all = h("button.chip", { "aria-pressed": !chosen, onclick: () => singleOut(null) }, "All");
  const about = (one) => [h("b", {}, named(one)), figures(one, outcome), traits(one), typicalDeck(one, opening)];
  return [
    h("div.chips", { role: "group", "aria-label": "Which cluster is shown" }, all, clusters.map(chip)),
    h("div.chosen", { role: "status" }, chosen ? about(chosen) : INVITATION),
  ];
}

function clusterPanel(cluster, chosen, outcome, opening) {
  const onclick = () => singleOut(cluster === chosen ? null : cluster);
  return h(
    `section.panel.cluster.${colour(cluster)}`,
    {},
    h("button.name", { "aria-pressed": cluster === chosen, title: "Show only these", onclick }, named(cluster)),
    figures(cluster, outcome),
    traits(cluster),
    typicalDeck(cluster, opening),
  );
}

function introduction(game, view) {
  const { meaning } = game.targets.find(({ name }) => name === view.outcome);
  return h(
    "div.panel",
    {},
    h("p.direction", {}, `The ${inWords(view.outcome)} is the ${meaning}. `, view.direction),
    definitions(view.measures),
    h("p.aside.about", {}, view.about),
    h("p.aside", {}, view.verdict),
  );
}

export function clustersView({ catalogue, game }) {
  if (!game.groupings.length) return h("p.panel", {}, `${game.title} has no features, and so no clusters.`);
  const on = grouping(game);
  const { value: found, error } = answer("clusters", { game: game.name, on });
  const regroup = (name) => go({ on: name, cluster: null });
  const choice = game.groupings.length > 1 && switcher("What is clustered", GROUPINGS, on, regroup);
  if (!found) return h("section.stage", {}, choice, h("div.panel", {}, error ? problem(error) : waiting()));
  const { view } = found;
  const lender = catalogue.games.find(({ name }) => name === found.game);
  const chosen = view.clusters.find(({ cluster }) => String(cluster) === state().cluster);
  const only = chosen?.cluster ?? null;
  // The clusters are of the first policy's games. Another player could win a deck of the worst kind.
  const opening = (deck) => ({ view: "deck", tool: null, ...withDeck(deck), example: on, play: game.policies[0] });
  return [
    h(
      "section.stage",
      {},
      choice,
      h(
        "div.panel",
        {},
        key(view.clusters, chosen, view.outcome, opening),
        on === "walk" && [h("h2", {}, "How each kind of game goes"), walksChart(view.clusters, only)],
        cloud(view, inWords(view.outcome), only, (deck) => go(opening(deck))),
      ),
    ),
    h(
      "aside",
      {},
      lender !== game &&
        h("p.note", {}, `These are the clusters of ${lender.title}: the ${game.policies[0]} policy plays both alike.`),
      introduction(lender, view),
      view.clusters.map((cluster) => clusterPanel(cluster, chosen, view.outcome, opening)),
    ),
  ];
}
