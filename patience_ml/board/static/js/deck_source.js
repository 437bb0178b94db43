// Getting from what the address says to the cards that a view needs.

import { amend, link, state, withDeck, withGame } from "./address.js";
import { hasSuit, isCard } from "./cards.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { problem, waiting } from "./widgets.js";

export const APPS = { pysol: "PySolFC", kpatience: "KPatience" };

let shuffles = 0; // Answers are remembered, so each shuffle must be a new question.

export function dealName({ deal, app, swap }) {
  return deal && `${APPS[app ?? "pysol"]} deal ${deal}${swap ? ", with a swap" : ""}`;
}

const shuffleLink = () => h("a.button", { href: link(withDeck(null)) }, "Shuffle a new deck");

function awaited({ value, error }, use) {
  if (value) queueMicrotask(() => amend(use(value.deck)));
  return error ? problem(error, shuffleLink()) : waiting();
}

function askAboutRanks(catalogue, game) {
  const unsuited = catalogue.games.find(({ suited }) => !suited);
  const keep = h("a.button.main", { href: link(withGame(unsuited.name)) }, `Keep it in ${unsuited.title}`);
  return h(
    "div.panel.question",
    { role: "alert" },
    h("p", {}, `Your deck has only ranks, and ${game.title} needs suits too. Drop it for a new one?`),
    h("div.row", {}, keep, shuffleLink()),
  );
}

// Returns what to show in place of a view, or null if the address holds a deck that the game can use.
export function obstacle(catalogue, game) {
  const { deck: text, deal, app = "pysol", swap } = state();
  if (deal && !(text && swap)) {
    const dealt = answer("deal", { number: deal, app });
    const isOtherDeck = dealt.value && dealt.value.deck !== text; // The number was typed into the address.
    if (!text) return awaited(dealt, (deck) => ({ deck }));
    if (dealt.error || isOtherDeck) return awaited(dealt, (deck) => ({ deck, ...withGame(game.name, deck) }));
  }
  if (!text) {
    const shuffled = answer("shuffle", { shuffles });
    if (shuffled.value) shuffles++;
    return awaited(shuffled, withDeck);
  }
  const cards = text.split(" ");
  if (cards.length !== catalogue.pack.length || !cards.every(isCard)) {
    return awaited(answer("read", { game: game.name, text }), (deck) => ({ deck }));
  }
  return game.suited && !cards.some(hasSuit) ? askAboutRanks(catalogue, game) : null;
}
