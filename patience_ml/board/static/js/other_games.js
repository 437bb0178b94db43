// The visitor's other games and tries, each a way back to it.

import { NOT_WATCHING, link, state } from "./address.js";
import { inline } from "./cards.js";
import { dealName } from "./deck_source.js";
import { h } from "./dom.js";
import { isSameDeal, isStartOf, movesOf, shelved } from "./shelf.js";
import { counted } from "./widgets.js";

const CARDS_SHOWN = 4;

function words(other, title) {
  const moves = movesOf(other.moves);
  const length = counted(moves.length, "move");
  if (isSameDeal(other, state())) {
    const current = movesOf(state().moves);
    const parting = moves.findIndex((move, index) => move !== current[index]);
    return `This deck, another way from move ${parting + 1}: ${length}`;
  }
  const firstCards = other.deck.split(" ").slice(0, CARDS_SHOWN);
  return [`${title}, `, dealName(other) || [firstCards.map((card) => [inline(card), " "]), "…"], `: ${length}`];
}

export function otherGames(catalogue) {
  const titleOf = (other) => catalogue.games.find(({ name }) => name === other.game)?.title;
  const others = shelved().filter((other) => titleOf(other) && !isStartOf(other, state()));
  const entry = (other) =>
    h("a", { href: link({ ...other, ...NOT_WATCHING, search: null }) }, words(other, titleOf(other)));
  return (
    others.length > 0 &&
    h("section.panel.others", {}, h("h2", {}, "Your other games"), h("div.links", {}, others.map(entry)))
  );
}
