// Opening a game that KPatience or PySolFC saved, at its review.

import { go, withDeck } from "./address.js";
import { h } from "./dom.js";
import { attempt } from "./failure.js";
import { post } from "./server.js";
import { reveal } from "./sight.js";

async function open(input, mostBytes) {
  const [file] = input.files;
  if (!file) return;
  // One byte too many is enough for the server to refuse it.
  const content = file.slice(0, mostBytes + 1);
  const sent = post(`save?${new URLSearchParams({ name: file.name })}`, content, "application/octet-stream");
  const saved = await attempt("save", sent);
  input.value = ""; // Or the same file, saved again, would not count as a change.
  if (!saved) return;
  const { game, deck, moves, deal, app } = saved;
  const origin = { save: file.name, deal, app };
  go({ view: "game", tool: null, ...withDeck(deck, game), ...origin, moves: moves.join() || null, at: null });
  showReview();
}

// Neither it nor the table above it has its height until it has come.
function showReview() {
  if (document.querySelector("main > .waiting, main[aria-busy=true] :is(.status, .review h2) .waiting")) {
    return addEventListener("drawn", showReview, { once: true });
  }
  reveal(".review");
}

export function saveChooser(catalogue, game) {
  if (!game.suited) return null; // The apps save only games with suits.
  const onchange = (event) => open(event.target, catalogue.most_save_bytes);
  return [
    h("button", { onclick: (event) => event.currentTarget.nextSibling.click() }, "Open a save"),
    h("input", { type: "file", hidden: true, onchange }),
  ];
}
