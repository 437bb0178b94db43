// All the moves of the game, each a way to the position after it.

import { h } from "./dom.js";
import { inBrief } from "./move_words.js";

let scrolledTo = null;

// Only the list scrolls, and only after a step: the page stays where the visitor put it.
addEventListener("drawn", () => {
  const current = document.querySelector(".history [aria-current]");
  if (current && current !== scrolledTo) {
    const list = current.parentElement;
    list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }
  scrolledTo = current;
});

export function moveHistory(line) {
  let deals = 0;
  const entry = (move, index) =>
    h(
      "button",
      {
        tabindex: -1, // The arrow keys reach every move.
        flags: { deal: move === "deal", ahead: index >= line.at },
        "aria-label": `After move ${index + 1}, ${move}`,
        "aria-current": index + 1 === line.at ? "step" : undefined,
        onclick: () => line.stepTo(index + 1),
      },
      move === "deal" ? `Deal ${++deals}` : inBrief(move),
    );
  return h("div.history", { role: "group", "aria-label": "The moves" }, line.moves.map(entry));
}
