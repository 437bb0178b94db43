// The table of a Patience game: the stock, and four piles.

import { cardButton } from "./cards.js";
import { h, redraw } from "./dom.js";
import { partsOf } from "./move_words.js";

let lifted = null; // A card that is waiting to be told which gap: { table, card }.

export function piles(table, play) {
  const { piles: cards, unseen, moves } = table.view;
  const movesOf = (card) => moves.filter((move) => card && partsOf(move).card === card);
  const inHand = lifted?.table === table ? lifted.card : null;
  const moveTo = (pile) => movesOf(inHand).find((move) => partsOf(move).pile === pile + 1);
  const lift = (card) => {
    lifted = card && { table, card };
    redraw();
  };

  function touch(pile) {
    if (moveTo(pile)) return play(moveTo(pile));
    const card = cards[pile].at(-1);
    const choices = movesOf(card);
    const discard = choices.find((move) => partsOf(move).verb === "discard");
    if (discard || choices.length === 1) return play(discard ?? choices[0]);
    lift(choices.length && card !== inHand ? card : null);
  }

  function pileOf(pile, index) {
    const card = (name) => {
      const isPlayable = movesOf(name).length > 0;
      const flags = { playable: isPlayable, lifted: name === inHand };
      return cardButton(name, { flags, disabled: !isPlayable, onclick: () => touch(index) });
    };
    const gap = h("button.gap", {
      "aria-label": `Empty pile ${index + 1}`,
      disabled: !moveTo(index),
      onclick: () => touch(index),
    });
    return h(
      "div.pile",
      { role: "group", "aria-label": `Pile ${index + 1}`, style: `--cards: ${pile.length}` },
      h("span.count", { "aria-hidden": true }, index + 1),
      pile.length ? pile.map(card) : gap,
    );
  }

  const stock = h(
    "button.stock",
    {
      flags: { empty: !unseen.length },
      "aria-label": `Deal from the stock of ${unseen.length}`,
      "aria-disabled": !moves.includes("deal"),
      onclick: () => play("deal"),
    },
    h("span", {}, unseen.length),
  );
  const pileKeys = Object.fromEntries(cards.map((_, pile) => [pile + 1, () => touch(pile)]));
  return {
    drawing: h("div.piles", {}, h("div.pile", {}, h("span.count", {}, "Stock"), stock), cards.map(pileOf)),
    keys: { ...pileKeys, d: () => play("deal"), Escape: () => lift(null) },
    hint: "1 to 4 play a pile, D deals",
  };
}
