// The Deck view: the cards, what the models expect of them, and what a swap changes.

import { offer } from "./actions.js";
import { go, passing, state, withDeck } from "./address.js";
import { moveFocus } from "./arrows.js";
import { cardButton, inline, spoken } from "./cards.js";
import { lastSwap, swapped } from "./deck_source.js";
import { h, redraw } from "./dom.js";
import { isEnteringPack, newDeckTools } from "./new_deck.js";
import { takeBack } from "./pack_picker.js";
import { example, placementPanels } from "./placement.js";
import { reasonsPanel } from "./reasons.js";
import { results } from "./results.js";
import { answer } from "./server.js";
import { percent } from "./widgets.js";

const PILES = 4;
const MARKED_CHANGE = 0.2;

const pickedPlace = () => passing().picked ?? null; // The first card of a swap.

function pick(cards, place) {
  const first = pickedPlace();
  passing().picked = first === null ? place : null;
  if (first === null || place === null || first === place) return redraw();
  const swap = `${first + 1}-${place + 1}`;
  // One swap away, the deck still has its origin.
  go({ ...withDeck(swapped(cards, [first, place]).join(" ")), ...(!state().swap && origin()), swap });
}

function origin() {
  const { deal = null, app = null, read = null } = state();
  return { deal, app, read };
}

function known(game, cards) {
  if (!game.targets.length) return { predictions: {}, truth: {} };
  const fields = { game: game.name, deck: cards.join(" ") };
  return { predictions: answer("predictions", fields), truth: answer("truth", { ...fields, search: state().search }) };
}

function grid(game, cards, swap, chances, chancesBefore, marksOf = () => []) {
  const sameCardBefore = chancesBefore && swapped(chancesBefore, swap);
  const card = (name, place) => {
    const shade = chances?.[place];
    const change = chances && sameCardBefore ? chances[place] - sameCardBefore[place] : 0;
    const marks = marksOf(name);
    const facts = [spoken(name), chances && percent(shade), ...marks.map(({ title }) => `counted in ${title}`)];
    return cardButton(
      name,
      {
        style: `--chance: ${shade ?? 0}`,
        flags: { swapped: swap?.includes(place) },
        tabindex: place === (pickedPlace() ?? swap?.[1] ?? 0) ? 0 : -1,
        "aria-pressed": place === pickedPlace(),
        "aria-label": `Card ${place + 1}, ${facts.filter(Boolean).join(", ")}`,
        onclick: () => pick(cards, place),
      },
      marks.length > 0 && h("span.marks", {}, marks.map(({ sign }) => sign)),
      Math.abs(change) >= MARKED_CHANGE && h("span.change", {}, change > 0 ? "▲" : "▼"),
      h("span.chance", {}, shade !== undefined && percent(shade)),
    );
  };
  const rows = Array.from({ length: cards.length / PILES }, (_, row) => [
    h("span.count", { "aria-hidden": true }, game.suited ? row + 1 : PILES * row + 1),
    cards.slice(PILES * row, PILES * (row + 1)).map((name, pile) => card(name, PILES * row + pile)),
  ]);
  return h("div.grid", { role: "group", "aria-label": "The deck", onkeydown: moveFocus }, rows);
}

function prompt(cards, swap) {
  const place = pickedPlace();
  if (place !== null) return h("p", {}, "Now choose the card to swap with ", inline(cards[place]), ".");
  if (!swap) return h("p", {}, "Choose two cards to swap them, and see what changes.");
  return [
    h("p", {}, "Swapped ", inline(cards[swap[1]]), " and ", inline(cards[swap[0]]), ". ▲ and ▼ mark what changed."),
    h("button", { onclick: () => go({ ...withDeck(swapped(cards, swap).join(" ")), ...origin() }) }, "Swap back"),
  ];
}

function legend(game) {
  return h(
    "p.legend",
    {},
    game.card_meaning && [h("span.scale"), `The predicted chance that a card is ${game.card_meaning}. `],
    game.suited ? "Each row is a deal, and each column a pile." : "The numbers count the cards from the top.",
  );
}

export function deckView({ catalogue, game, cards }) {
  const swap = lastSwap(cards);
  const now = known(game, cards);
  const before = swap && known(game, swapped(cards, swap));
  const chances = now.predictions.value?.cards;
  offer(isEnteringPack() ? { Backspace: () => takeBack(catalogue.pack) } : { Escape: () => pick(cards, null) });
  const { heading, meanings, marksOf } = example(game, cards);
  const table = h(
    "div.felt",
    {},
    h("div.prompt", { role: "status" }, prompt(cards, swap)),
    h(
      "div.layout",
      {},
      heading ?? h("div.example"),
      grid(game, cards, swap, chances, before?.predictions.value?.cards, marksOf),
      h("div.notes", {}, legend(game), meanings),
    ),
  );
  return [
    h("section.stage", {}, newDeckTools(catalogue, game), !isEnteringPack() && table),
    h("aside", {}, !isEnteringPack() && results(catalogue, game, now, before)),
    !isEnteringPack() && h("div.beneath", {}, placementPanels(game, cards), reasonsPanel(game, now)),
  ];
}
