// The page: its heading, and whichever view the address names.

import { holdActions, offer } from "./actions.js";
import { amend, go, link, state, withGame } from "./address.js";
import { clustersView } from "./clusters_view.js";
import { dealName, obstacle } from "./deck_source.js";
import { deckView } from "./deck_view.js";
import { h, update } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { gameView } from "./game_view.js";
import { answer, checkStamp, isWaiting } from "./server.js";
import { shelve } from "./shelf.js";
import { keepingStill, scrollPage } from "./sight.js";
import { capitalised, problem, select, waiting } from "./widgets.js";

const VIEWS = { deck: deckView, game: gameView, clusters: clustersView };
const FIRST_GAME = "aces-up";

const needsDeck = (view) => view !== "clusters";

let shownView = null;

function heading(games, game, view) {
  const titles = Object.fromEntries(games.map(({ name, title }) => [name, title]));
  const tab = (name) =>
    h("a", { href: link({ view: name }), "aria-current": name === view ? "page" : undefined }, capitalised(name));
  return h(
    "header",
    {},
    h("h1", {}, "patience-ml"),
    h("nav", { "aria-label": "Views" }, Object.keys(VIEWS).map(tab)),
    h("p.deal-name", {}, needsDeck(view) && dealName(state())),
    select("Game", titles, game?.name ?? "", (name) => go({ ...withGame(name), cluster: null })),
  );
}

function unknownGame(name) {
  return h("p.panel.question", { role: "alert" }, `There is no game called “${name}”. Choose one from the menu.`);
}

// The moves may have been typed into the address.
function shelveIfLegal(game) {
  const { deck, moves } = state();
  if (moves && answer("table", { game: game.name, deck, moves }).value) shelve({ ...state(), game: game.name });
}

function page(view) {
  const { value: catalogue, error } = answer("catalogue");
  if (!catalogue) return [h("main", { "aria-busy": !error }, error ? problem(error) : waiting())];
  const { game: name = FIRST_GAME, deck } = state();
  if (!state().game) queueMicrotask(() => amend({ game: name || FIRST_GAME }));
  const game = catalogue.games.find((listed) => listed.name === name);
  let instead = game ? null : unknownGame(name);
  if (game && needsDeck(view)) instead = obstacle(catalogue, game);
  const isPassing = instead?.matches(".waiting");
  if (!isPassing) offer({});
  if (!instead && needsDeck(view)) shelveIfLegal(game);
  const content = instead ?? VIEWS[view]({ catalogue, game, cards: deck?.split(" ") });
  const isBusy = Boolean(isPassing) || isWaiting();
  document.title = [capitalised(view), game?.title, "patience-ml"].filter(Boolean).join(" · ");
  return [
    heading(catalogue.games, game, view),
    h("main", { id: view, tabindex: -1, "aria-busy": isBusy }, content),
    h("p.slow", { flags: { shown: isBusy } }, "Still working. The first run also compiles the solvers."),
  ];
}

function draw() {
  const view = Object.hasOwn(VIEWS, state().view) ? state().view : "deck";
  const isNewView = view !== shownView;
  shownView = view;
  if (isNewView) checkStamp();
  holdActions();
  keepingStill(() => keepingFocus(() => update(document.getElementById("page"), page(view))));
  if (isNewView) scrollPage(history.state?.top ?? 0);
  dispatchEvent(new Event("drawn"));
}

history.scrollRestoration = "manual";
for (const event of ["redraw", "hashchange", "resize"]) addEventListener(event, draw);
addEventListener("focus", checkStamp);
draw();
