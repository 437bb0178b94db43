// How cards look. A card is its name, such as "TH", or only a number where suits don't matter.

import { h } from "./dom.js";

const SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = { A: "Ace", T: "10", J: "Jack", Q: "Queen", K: "King" };
const AS_TEXT = "\ufe0e"; // Or phones would draw the suits as emoji.

export const hasSuit = (card) => /^[A2-9TJQK][CDHS]$/.test(card);
export const isCard = (card) => hasSuit(card) || /^\d{1,2}$/.test(card);
const isRed = (card) => /[DH]$/.test(card);
const rank = (card) => (hasSuit(card) ? card[0].replace("T", "10") : card);
const symbol = (card) => (hasSuit(card) ? SYMBOLS[card[1]] + AS_TEXT : "");

export function spoken(card) {
  return hasSuit(card) ? `${RANKS[card[0]] ?? card[0]} of ${SUITS[card[1]]}` : card;
}

export function cardButton(card, properties, ...extras) {
  const flags = { red: isRed(card), ...properties.flags };
  return h(
    "button.card",
    { type: "button", "aria-label": spoken(card), "data-card": card, "data-suit": symbol(card), ...properties, flags },
    h("span.face", {}, rank(card) + symbol(card)),
    extras,
  );
}

export function inline(card) {
  return h("span.named", { flags: { red: isRed(card) } }, rank(card) + symbol(card));
}
