// The moves of the game that have been seen, each a way to the position after it.

import { act } from "./actions.js";
import { h } from "./dom.js";
import { inBrief } from "./move_words.js";
import { KINDS } from "./review.js";

let scrolledTo = null;

// Only the list scrolls, and only after a step to a move that it does not show.
addEventListener("drawn", () => {
  const current = document.querySelector(".history [aria-current]");
  if (current && current !== scrolledTo) {
    const list = current.parentElement;
    const depth = current.offsetTop + current.offsetHeight / 2 - list.scrollTop;
    const isShown = depth > 0 && depth < list.clientHeight;
    if (!isShown && !current.matches(":focus")) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }
  scrolledTo = current;
});

export function moveHistory(line, mistakes) {
  let deals = 0;
  const entry = (move, index) => {
    const kind = mistakes.find(({ number }) => number === index + 1)?.kind;
    return h(
      "button",
      {
        tabindex: -1, // The arrow keys reach every move.
        flags: { deal: move === "deal", ahead: index >= line.at, [kind]: kind },
        title: KINDS[kind],
        "aria-label": `After move ${index + 1}, ${move}${kind ? `, ${KINDS[kind]}` : ""}`,
        "aria-current": index + 1 === line.at ? "step" : undefined,
        onclick: () => act("stepTo", index + 1),
      },
      move === "deal" ? `Deal ${++deals}` : inBrief(move),
    );
  };
  return h("div.history", { role: "group", "aria-label": "The moves" }, line.seen.map(entry));
}
