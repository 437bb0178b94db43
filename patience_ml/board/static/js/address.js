// The page's state, which lives in its address so that it can be reloaded and shared.

import { redraw } from "./dom.js";

export const FRESH_GAME = { moves: null, at: null };

export function state() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// A change to null takes a field out.
export function link(changes) {
  const fields = Object.entries({ ...state(), ...changes }).filter(([, value]) => value !== null);
  return "#" + new URLSearchParams(fields).toString().replaceAll("%2C", ",");
}

export function go(changes) {
  location.assign(link(changes));
  redraw();
}

// For small steps, which should not fill the browser's history.
export function amend(changes) {
  location.replace(link(changes));
  redraw();
}

export function withDeck(deck) {
  return { deck, swap: null, ...FRESH_GAME };
}
