// The table of a Patience game: the stock, and four piles.

import { act } from "./actions.js";
import { cardButton, inline } from "./cards.js";
import { h } from "./dom.js";
import { draggedCard, pickUp, shareOver } from "./drag.js";

const AIM =
  "The score is the cards on the table minus 4, and counts at the end. Lower is better: leave only the Aces to win.";
const DISCARD = "Discard a top card when another top card of its suit is higher. Aces are high.";
const NOT_FROM_STOCK = "The stock cannot fill one gap. Choose it again to deal to every pile.";
const ONLY_THE_TOP = "Only the top card of a pile can be played.";
const NOT_DRAGGED = "The stock is not dragged. Choose it to deal to every pile.";
const WHERE_TO_DROP = "on a gap to move it, or off the table to discard it.";
const AWAY = "away";

function whatMoves({ any_card_moves: anyCard, lone_moves: lone }) {
  if (anyCard && lone) return "Any top card may move to a gap.";
  return `Only ${anyCard ? "a top card" : "an Ace"}${lone ? "" : " that covers another"} may move to a gap.`;
}

// Returns the pile that most of the dragged card lies over, or AWAY off the table, or null on bare felt.
function placeOfDrop() {
  if (shareOver(document.querySelector(".table")) < 0.5) return AWAY;
  const shares = [...document.querySelectorAll(".pile[role=group]")].map(shareOver);
  const most = Math.max(...shares);
  if (shareOver(document.querySelector(".away")) > most) return AWAY;
  return most > 0 ? shares.indexOf(most) : null;
}

export function piles(game, table, hand) {
  const { piles: cards, unseen, moves } = table.view;
  const { chosen = null } = hand; // A card that waits for its gap, or a gap that waits for its card.
  const top = (pile) => cards[pile]?.at(-1);
  const isGapChosen = chosen !== null && !top(chosen);
  const isLegal = (move) => moves.includes(move);
  const discard = (pile) => `discard ${top(pile)}`;
  const shift = (from, to) => `move ${top(from)} ${to + 1}`;
  const shiftsOf = (pile) => cards.flatMap((_, other) => [shift(pile, other), shift(other, pile)]).filter(isLegal);

  function isPlayable(pile) {
    if (isGapChosen) return isLegal(shift(pile, chosen));
    return isLegal(discard(pile)) || shiftsOf(pile).length > 0;
  }

  function touch(pile) {
    if (pile === chosen) return hand.letGo();
    if (!top(pile)) return top(chosen) ? hand.play(shift(chosen, pile)) : hand.choose(pile);
    if (isGapChosen) return hand.play(shift(pile, chosen));
    if (isLegal(discard(pile))) return hand.play(discard(pile));
    // Even a lone gap must be chosen. If the card went there at once, a click meant for the gap would hit the card.
    if (shiftsOf(pile).length) return hand.choose(pile);
    const gap = cards.findIndex((other) => !other.length);
    hand.play(discard(pile), ...(gap < 0 ? [] : [shift(pile, gap)])); // To be told why not.
  }

  function drop(pile, card, place) {
    if (card !== top(pile)) return hand.refuse(`${card} is no longer on top of that pile.`);
    if (place === AWAY) return hand.play(discard(pile));
    if (place === null || place === pile) return hand.refuse(`${card} went back. Drop it ${WHERE_TO_DROP}`);
    hand.play(shift(pile, place));
  }

  function tip() {
    if (draggedCard()) return ["Drop ", inline(draggedCard()), ` ${WHERE_TO_DROP}`];
    if (top(chosen)) return ["Choose a gap for ", inline(top(chosen)), "."];
    if (isGapChosen && shiftsOf(chosen).length) return "Choose a card for this gap, or the gap again to let it go.";
    if (isGapChosen) return h("b", {}, `No card may enter this gap now. ${whatMoves(game.settings)}`);
    if (table.won) return null;
    if (table.over) return `The stock is dealt, and no move helps. ${cards.flat().length} cards are left on the table.`;
    if (!unseen.length && table.outcome === 0) return "To win, give each Ace a pile of its own.";
    const either = cards.findIndex((_, pile) => isLegal(discard(pile)) && shiftsOf(pile).length);
    if (either >= 0) return ["Choose ", inline(top(either)), " to discard it. To move it, choose the gap first."];
    return `${DISCARD} ${whatMoves(game.settings)}`;
  }

  function pileOf(pile, index) {
    const topCard = top(index);
    const flags = { playable: isPlayable(index), lifted: index === chosen };
    const properties = {
      "aria-pressed": index === chosen || undefined,
      onclick: () => act("touch", index, topCard),
    };
    const onTop = {
      ...properties,
      flags: { ...flags, dragged: topCard === draggedCard() },
      onpointerdown: (event) => pickUp(event, () => act("drop", index, topCard, placeOfDrop()), topCard),
      // Or the browser would take a quick drag for a fling, and swallow the next tap.
      ontouchmove: (event) => draggedCard() && event.preventDefault(),
    };
    const refuse = () => act("refuse", ONLY_THE_TOP);
    const fixed = {
      flags: { fixed: true },
      tabindex: -1,
      onclick: refuse,
      onpointerdown: (event) => pickUp(event, refuse),
    };
    const gap = h("button.gap", { ...properties, flags, "aria-label": `Empty pile ${index + 1}` });
    return h(
      "div.pile",
      { role: "group", "aria-label": `Pile ${index + 1}`, style: `--cards: ${pile.length}` },
      h("span.count", { "aria-hidden": true }, index + 1),
      pile.length ? pile.map((name) => cardButton(name, name === topCard && !table.over ? onTop : fixed)) : gap,
    );
  }

  const stock = h(
    "button.stock",
    {
      flags: { empty: !unseen.length, playable: isLegal("deal") && !isGapChosen },
      "aria-label": `Deal from the stock of ${unseen.length}`,
      onclick: () => act("touchStock"),
      onpointerdown: (event) => pickUp(event, () => act("refuse", NOT_DRAGGED)),
    },
    h("span", {}, unseen.length),
  );
  const away = h("div.away", {}, "Discard");
  return {
    drawing: h("div.piles", {}, h("div.pile", {}, h("span.count", {}, "Stock"), stock, away), cards.map(pileOf)),
    actions: {
      ...Object.fromEntries(cards.map((_, pile) => [pile + 1, () => touch(pile)])),
      touch: (pile, card) => card === top(pile) && touch(pile), // A click that waited may have lost its card.
      drop,
      refuse: hand.refuse,
      touchStock: () => (isGapChosen ? hand.refuse(NOT_FROM_STOCK) : hand.play("deal")),
      d: () => hand.play("deal"),
    },
    hint: "1 to 4 choose a pile, D deals",
    aim: AIM,
    tip: tip(),
  };
}
