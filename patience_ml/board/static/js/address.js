// The page's state, which lives in its address so that it can be reloaded and shared.
//
//   view, game, search      what is shown, and how long the solver may take
//   deck, swap              the cards, and the two that were swapped last
//   deal, app, save         where they came from: a deal's number, its app, and a saved game's file
//   read, example           "end" if they were read from there; the grouping whose cluster they were opened from
//   moves, at               the visitor's own game, and how much of it is on the table
//   play, from, step        a policy's game that is being watched: whose, after which moves, and how far
//   tool, pack              the open way to a new deck, and the cards of a real pack so far
//   on, cluster             the clusters, and the one that is singled out

import { redraw } from "./dom.js";
import { isSameDeal, shelved } from "./shelf.js";

export const NOT_WATCHING = { play: null, from: null, step: null };

export function state() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// A change to null takes a field out.
export function link(changes) {
  const fields = Object.entries({ ...state(), ...changes }).filter(([, value]) => value !== null);
  return "#" + new URLSearchParams(fields).toString().replaceAll("%2C", ",");
}

// The browser's Back button returns to this place on the page.
function keepPlace() {
  history.replaceState({ top: scrollY }, "");
}

addEventListener("click", (event) => event.target.closest("a") && keepPlace(), { capture: true });

export function go(changes) {
  keepPlace();
  location.assign(link(changes));
  redraw();
}

// For small steps, which should not fill the browser's history.
export function amend(changes) {
  if (link(changes) !== link({})) location.replace(link(changes));
  redraw();
}

let moment = { address: null };

// What holds only until the address changes: a refusal, an error, or a card that has been chosen.
export function passing() {
  if (moment.address !== location.hash) moment = { address: location.hash };
  return moment;
}

addEventListener("drawn", passing);

// Other rules or other cards take up the visitor's own game where it was left.
export function withGame(game, deck = state().deck) {
  const { moves = null, at = null } = shelved().find((other) => isSameDeal(other, { game, deck })) ?? {};
  return { game, moves, at, search: null, ...NOT_WATCHING };
}

export function withDeck(deck, game = state().game) {
  return { deck, deal: null, app: null, save: null, read: null, example: null, swap: null, ...withGame(game, deck) };
}
