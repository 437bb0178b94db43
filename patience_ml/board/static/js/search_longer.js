// Saying that a search ran out, with the offer of a longer one.

import { amend, state } from "./address.js";
import { h } from "./dom.js";

export function searchLonger({ efforts }, words) {
  const next = efforts[efforts.indexOf(state().search ?? efforts[0]) + 1];
  return h(
    "div.note.undecided",
    {},
    h("p", {}, words, !next && " That was the board's longest search: `patience-ml solve` can go on."),
    next && h("button", { onclick: () => amend({ search: next }) }, "Search longer"),
  );
}
