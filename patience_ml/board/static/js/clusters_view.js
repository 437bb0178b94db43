// The Clusters view: the kinds of deck or of game, and a cloud of decks to open.

import { go, link, state, withDeck } from "./address.js";
import { cloud } from "./cloud.js";
import { h, redraw } from "./dom.js";
import { answer } from "./server.js";
import { walksChart } from "./walks_chart.js";
import { capitalised, inWords, percent, problem, switcher, waiting } from "./widgets.js";

const GROUPINGS = { features: "Kinds of deck", walk: "Kinds of game" };

let singledOut = null;

function clusterPanel(cluster, outcome, opening) {
  const isSingledOut = singledOut === cluster.cluster;
  const name = `Cluster ${cluster.cluster}`;
  const onclick = () => {
    singledOut = isSingledOut ? null : cluster.cluster;
    redraw();
  };
  return h(
    `section.panel.cluster.colour-${cluster.cluster % 8}`,
    {},
    h(
      "div.row",
      {},
      h("button.name", { "aria-pressed": isSingledOut, title: "Show only these", onclick }, name),
      h("a", { href: link(opening(cluster.typical_deck)) }, "A typical deck"),
    ),
    h("p", {}, `${percent(cluster.share)} of decks · mean ${outcome} `, h("b", {}, cluster.mean.toFixed(1))),
    h("ul.aside", {}, cluster.traits.map((trait) => h("li", {}, capitalised(trait)))),
  );
}

export function clustersView({ catalogue, game }) {
  const on = game.hides_cards && state().on === "walk" ? "walk" : "features";
  const { value: found, error } = answer("clusters", { game: game.name, on });
  const regroup = (name) => {
    singledOut = null;
    go({ on: name });
  };
  const grouping = game.hides_cards && switcher("What is clustered", GROUPINGS, on, regroup);
  if (!found) return h("section.stage", {}, grouping, h("div.panel", {}, error ? problem(error) : waiting()));
  const { view } = found;
  const outcome = inWords(view.outcome);
  const source = catalogue.games.find(({ name }) => name === found.game);
  const opening = (deck) => ({ view: "deck", ...withDeck(deck) });
  const shown = view.clusters.some(({ cluster }) => cluster === singledOut) ? singledOut : null;
  return [
    h(
      "section.stage",
      {},
      grouping,
      source !== game && h("p.note", {}, `These are the clusters of ${source.title}: the apps' rules have none.`),
      h("div.panel", {}, cloud(view, outcome, shown, (deck) => go(opening(deck))), h("p.aside", {}, view.verdict)),
      on === "walk" && h("div.panel", {}, h("h2", {}, "How each kind of game goes"), walksChart(view.clusters, shown)),
    ),
    h("aside", {}, view.clusters.map((cluster) => clusterPanel(cluster, outcome, opening))),
  ];
}
