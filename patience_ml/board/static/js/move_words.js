// Moves as people read them.

import { hasSuit, inline } from "./cards.js";

const WORDS = { F: "Forward", B: "Back", deal: "Deal", stop: "Stop" };

// "move AS 3" has a card and a pile, and "discard 7H" only a card.
function partsOf(move) {
  const [verb, card, pile] = move.split(" ");
  return { verb, card, pile: pile && Number(pile) };
}

export function inFull(move) {
  const { verb, card, pile } = partsOf(move);
  if (!hasSuit(card)) return Object.hasOwn(WORDS, move) ? WORDS[move] : move;
  return verb === "move" ? ["Move ", inline(card), ` to ${pile}`] : ["Discard ", inline(card)];
}

export function inBrief(move) {
  const { verb, card, pile } = partsOf(move);
  if (!hasSuit(card)) return move;
  return verb === "move" ? [inline(card), `→${pile}`] : ["×", inline(card)];
}
