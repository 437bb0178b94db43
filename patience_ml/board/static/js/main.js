// The page: its heading, and whichever view the address names.

import { FRESH_GAME, amend, go, link, state, withDeck } from "./address.js";
import { hasSuit, isCard } from "./cards.js";
import { clustersView } from "./clusters_view.js";
import { deckView } from "./deck_view.js";
import { h, update } from "./dom.js";
import { gameView } from "./game_view.js";
import { listenForKeys } from "./keys.js";
import { answer, isWaiting } from "./server.js";
import { capitalised, problem, select, waiting } from "./widgets.js";

const VIEWS = { deck: deckView, game: gameView, clusters: clustersView };
const FIRST_GAME = "aces-up";

function heading(games, game, view) {
  const changeGame = (name) => {
    const lacksSuits = games.find((other) => other.name === name).suited && !hasSuit(state().deck?.split(" ")[0]);
    go({ game: name, play: null, on: null, ...(lacksSuits ? withDeck(null) : FRESH_GAME) });
  };
  const tab = (name) =>
    h("a", { href: link({ view: name }), "aria-current": name === view ? "page" : undefined }, capitalised(name));
  return h(
    "header",
    {},
    h("h1", {}, "patience-ml"),
    h("nav", { "aria-label": "Views" }, Object.keys(VIEWS).map(tab)),
    select("Game", Object.fromEntries(games.map(({ name, title }) => [name, title])), game.name, changeGame),
  );
}

// An address with no deck gets a shuffle, and one in another notation is put into ours.
function findDeck(game, text) {
  const { value, error } = text
    ? answer("read", { game: game.name, text })
    : answer("shuffle", { visit: history.length });
  if (value) queueMicrotask(() => amend({ game: game.name, deck: value.deck }));
  return error ? problem(error, h("a.button", { href: link(withDeck(null)) }, "Shuffle a new deck")) : waiting();
}

function page() {
  const { value: catalogue, error } = answer("catalogue");
  if (!catalogue) return [h("main", { "aria-busy": !error }, error ? problem(error) : waiting())];
  const { view: wanted, game: name, deck = "" } = state();
  const named = (sought) => catalogue.games.find((game) => game.name === sought);
  const game = named(name) ?? named(FIRST_GAME);
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "deck";
  const cards = deck.split(" ");
  const isPlain = cards.length === catalogue.pack.length && cards.every(isCard);
  const content = isPlain ? VIEWS[view]({ catalogue, game, cards }) : findDeck(game, deck);
  const isBusy = isWaiting() || !isPlain;
  document.title = `${capitalised(view)} · ${game.title} · patience-ml`;
  return [
    heading(catalogue.games, game, view),
    h("main", { id: view, "aria-busy": isBusy }, content),
    h("p.slow", { flags: { shown: isBusy } }, "Still working. The first run also compiles the solvers."),
  ];
}

function draw() {
  listenForKeys({});
  update(document.getElementById("page"), page());
  dispatchEvent(new Event("drawn"));
}

for (const event of ["redraw", "hashchange", "resize"]) addEventListener(event, draw);
draw();
