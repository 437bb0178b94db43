// Getting from what the address says to the cards that a view needs.

import { amend, link, state, withDeck, withGame } from "./address.js";
import { hasSuit, isCard } from "./cards.js";
import { h } from "./dom.js";
import { answer } from "./server.js";
import { APPS, problem, waiting } from "./widgets.js";

let shuffles = 0; // Answers are remembered, so each shuffle must be a new question.

export function dealName({ deal, app, save, read, swap }) {
  const number = deal && `${APPS[app] ? `${APPS[app]} deal` : "Deal"} ${deal}${swap ? ", with a swap" : ""}`;
  return [save, number, read === "end" && "Read from its end"].filter(Boolean).join(", ");
}

export function swapped(cards, [first, second]) {
  return cards.with(first, cards[second]).with(second, cards[first]);
}

export function lastSwap(cards) {
  const places = (state().swap ?? "").split("-").map((number) => Number(number) - 1);
  return places.length === 2 && places.every((place) => place in cards) ? places : null;
}

function beforeSwap(text) {
  const cards = text.split(" ");
  return lastSwap(cards) ? swapped(cards, lastSwap(cards)).join(" ") : text;
}

const shuffleLink = () => h("a.button", { href: link(withDeck(null)) }, "Shuffle a new deck");

function awaited({ value, error }, use, ...remedies) {
  if (value) queueMicrotask(() => amend(use(value.deck)));
  return error ? problem(error, remedies, shuffleLink()) : waiting();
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
  const { deck: text, deal, app = null } = state();
  if (deal) {
    const dealt = answer("deal", { number: deal, app: app ?? "" });
    const appLink = ([name, title]) => h("a.button", { href: link({ app: name }) }, title);
    const apps = !app && Object.entries(APPS).map(appLink);
    if (!text) return awaited(dealt, (deck) => ({ deck, swap: null }), apps);
    // The number may have been typed into the address. No other cards may show under its name.
    const instead = (deck) => ({ ...withDeck(deck, game.name), deal, app });
    if (dealt.value?.deck !== beforeSwap(text)) return awaited(dealt, instead, apps);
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
