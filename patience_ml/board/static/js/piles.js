// The table of a Patience game: the stock, and four piles.

import { act } from "./actions.js";
import { cardButton, inline } from "./cards.js";
import { h, redraw } from "./dom.js";

const AIM =
  "The score is the cards on the table minus 4, and counts at the end. Lower is better: leave only the Aces to win.";
const DISCARD = "Discard a top card when another top card of its suit is higher. Aces are high.";

let chosen = null; // A card that waits for its gap, or a gap that waits for its card: { table, pile }.

export function piles(game, table) {
  const { piles: cards, unseen, moves } = table.view;
  const waiting = chosen?.table === table ? chosen.pile : null;
  const top = (pile) => cards[pile]?.at(-1);
  const legal = (move) => moves.includes(move) && move;
  const discard = (pile) => legal(`discard ${top(pile)}`);
  const shift = (from, to) => legal(`move ${top(from)} ${to + 1}`);
  const shiftsOf = (pile) => cards.map((_, other) => shift(pile, other) || shift(other, pile)).filter(Boolean);
  const isPlayable = (pile) => discard(pile) || shiftsOf(pile).length > 0;

  function wishesOf(pile) {
    const gap = cards.findIndex((other) => !other.length);
    return [`discard ${top(pile)}`, ...(gap < 0 ? [] : [`move ${top(pile)} ${gap + 1}`])];
  }

  function choose(pile) {
    chosen = { table, pile };
    redraw();
  }

  function touch(pile, play) {
    const paired = waiting !== null && (shift(waiting, pile) || shift(pile, waiting));
    const shifts = shiftsOf(pile);
    const move = paired || discard(pile) || (top(pile) && shifts.length === 1 && shifts[0]);
    chosen = null;
    if (move) return play(move);
    if (top(pile) && !shifts.length) return play(...wishesOf(pile)); // To be told why not.
    choose(shifts.length && pile !== waiting ? pile : null);
  }

  function tip() {
    if (top(waiting)) return ["Choose a gap for ", inline(top(waiting)), "."];
    if (waiting !== null) return "Choose a card for this gap.";
    if (table.won) return null;
    if (table.over) return `The stock is dealt, and no move helps. ${cards.flat().length} cards are left on the table.`;
    if (!unseen.length && table.outcome === 0) return "To win, give each Ace a pile of its own.";
    const either = cards.findIndex((_, pile) => discard(pile) && shiftsOf(pile).length);
    if (either >= 0) return ["Choose ", inline(top(either)), " to discard it. To move it, choose the gap first."];
    return `${DISCARD} ${game.settings.any_card_moves ? "Any top card" : "Only an Ace"} may move to an empty pile.`;
  }

  function pileOf(pile, index) {
    const properties = {
      flags: { playable: isPlayable(index), lifted: index === waiting },
      "aria-pressed": index === waiting || undefined,
      onclick: () => act("touch", index, top(index)),
    };
    const card = (name) => cardButton(name, name === top(index) ? properties : { disabled: true });
    return h(
      "div.pile",
      { role: "group", "aria-label": `Pile ${index + 1}`, style: `--cards: ${pile.length}` },
      h("span.count", { "aria-hidden": true }, index + 1),
      pile.length ? pile.map(card) : h("button.gap", { ...properties, "aria-label": `Empty pile ${index + 1}` }),
    );
  }

  const stock = h(
    "button.stock",
    {
      flags: { empty: !unseen.length, playable: legal("deal") },
      "aria-label": `Deal from the stock of ${unseen.length}`,
      onclick: () => act("d"),
    },
    h("span", {}, unseen.length),
  );
  return {
    drawing: h("div.piles", {}, h("div.pile", {}, h("span.count", {}, "Stock"), stock), cards.map(pileOf)),
    actions: (play) => ({
      ...Object.fromEntries(cards.map((_, pile) => [pile + 1, () => touch(pile, play)])),
      touch: (pile, card) => card === top(pile) && touch(pile, play), // A click that waited may have lost its card.
      d: () => play("deal"),
      Escape: () => choose(null),
    }),
    hint: "1 to 4 choose a pile, D deals",
    aim: AIM,
    tip: tip(),
  };
}
