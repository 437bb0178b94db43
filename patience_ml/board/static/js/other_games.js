// The visitor's other games and tries, each a way back to it.

import { NOT_WATCHING, link, state } from "./address.js";
import { inline } from "./cards.js";
import { dealName } from "./deck_source.js";
import { h } from "./dom.js";
import { isSameDeal, isStartOf, movesOf, shelved } from "./shelf.js";
import { counted } from "./widgets.js";

const CARDS_SHOWN = 4;

function lengthOf({ moves, at }) {
  const count = movesOf(moves).length;
  return `${Number(at ?? count) < count ? `${at} of ` : ""}${counted(count, "move")}`;
}

function words(other, title) {
  const moves = movesOf(other.moves);
  const length = lengthOf(other);
  if (isSameDeal(other, state())) {
    const current = movesOf((begun() || state()).moves);
    const parting = moves.findIndex((move, index) => move !== current[index]);
    return `This deck, another way from move ${parting + 1}: ${length}`;
  }
  const firstCards = other.deck.split(" ").slice(0, CARDS_SHOWN);
  return [`${title}, `, dealName(other) || [firstCards.map((card) => [inline(card), " "]), "…"], `: ${length}`];
}

const linkTo = (other) => link({ save: null, read: null, example: null, ...other, ...NOT_WATCHING, search: null });

// The latest try at this deck, if the visitor has yet to make a move.
const begun = () => !state().moves && shelved().find((other) => isSameDeal(other, state()));

export function continueLink() {
  const other = begun();
  if (!other) return null;
  return h("a.button.main", { href: linkTo(other) }, `Continue: ${lengthOf(other)}`);
}

export function otherGames(catalogue) {
  const titleOf = (other) => catalogue.games.find(({ name }) => name === other.game)?.title;
  const isOffered = (other) => isStartOf(other, begun() || state());
  const others = shelved().filter((other) => titleOf(other) && !isOffered(other));
  const entry = (other) => h("a", { href: linkTo(other) }, words(other, titleOf(other)));
  return (
    others.length > 0 &&
    h("section.panel.others", {}, h("h2", {}, "Your other games"), h("div.links", {}, others.map(entry)))
  );
}
