// The Clusters view: the kinds of deck or of game, and a cloud of decks to open.

import { amend, go, link, state, withDeck } from "./address.js";
import { cloud } from "./cloud.js";
import { colour, figures, grouping, named } from "./cluster_words.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { walksChart } from "./walks_chart.js";
import { capitalised, inWords, problem, switcher, waiting } from "./widgets.js";

const GROUPINGS = { features: "Kinds of deck", walk: "Kinds of game" };

function singleOut(cluster) {
  amend({ cluster: cluster?.cluster ?? null });
  for (const part of [".cloud", ".chosen"]) document.querySelector(part).scrollIntoView({ block: "nearest" });
}

// It lies beside the cloud on any screen, so that a choice is seen at once.
function key(clusters, chosen) {
  const chip = (cluster) =>
    h(
      `button.chip.${colour(cluster)}`,
      {
        "aria-label": `Cluster ${cluster.cluster}`,
        "aria-pressed": cluster === chosen,
        onclick: () => singleOut(cluster),
      },
      cluster.cluster,
    );
  const all = h("button.chip", { "aria-pressed": !chosen, onclick: () => singleOut(null) }, "All");
  return [
    h("div.chips", { role: "group", "aria-label": "Which cluster is shown" }, all, clusters.map(chip)),
    h("p.chosen", { role: "status" }, chosen ? h("b", {}, named(chosen)) : "Choose a cluster to single it out."),
  ];
}

function clusterPanel(cluster, chosen, outcome, opening) {
  const onclick = () => singleOut(cluster === chosen ? null : cluster);
  return h(
    `section.panel.cluster.${colour(cluster)}`,
    {},
    h("button.name", { "aria-pressed": cluster === chosen, title: "Show only these", onclick }, named(cluster)),
    figures(cluster, outcome),
    // A kind of game has its line in the chart, which says more than these would.
    !cluster.walk && h("ul.aside", {}, cluster.traits.map((trait) => h("li", {}, capitalised(trait)))),
    h("a", { href: link(opening(cluster.typical_deck)) }, "A typical deck"),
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
  const opening = (deck) => ({ view: "deck", tool: null, ...withDeck(deck), play: game.policies[0] });
  return [
    h(
      "section.stage",
      {},
      choice,
      h(
        "div.panel",
        {},
        key(view.clusters, chosen),
        cloud(view, inWords(view.outcome), only, (deck) => go(opening(deck))),
      ),
      on === "walk" && h("div.panel", {}, h("h2", {}, "How each kind of game goes"), walksChart(view.clusters, only)),
    ),
    h(
      "aside",
      {},
      lender !== game &&
        h("p.note", {}, `These are the clusters of ${lender.title}: the ${game.policies[0]} policy plays both alike.`),
      h("div.panel", {}, h("p.direction", {}, view.direction), h("p.aside", {}, view.verdict)),
      view.clusters.map((cluster) => clusterPanel(cluster, chosen, view.outcome, opening)),
    ),
  ];
}
