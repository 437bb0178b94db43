// Entering a real pack by choosing its cards as they come.

import { moveFocus } from "./arrows.js";
import { cardButton, inline } from "./cards.js";
import { h, redraw } from "./dom.js";

let chosen = [];

function keep(cards) {
  chosen = cards;
  redraw();
}

export function packPicker(pack, done) {
  const choose = (card) => {
    if (chosen.includes(card)) return;
    if (chosen.length + 1 < pack.length) return keep([...chosen, card]);
    const deck = [...chosen, card].join(" ");
    chosen = [];
    done(deck);
  };
  const takeBack = () => keep(chosen.slice(0, -1));
  const onkeydown = (event) => (event.key === "Backspace" ? takeBack() : moveFocus(event));
  const card = (name, index) =>
    cardButton(
      name,
      { tabindex: index ? -1 : 0, "aria-disabled": chosen.includes(name), onclick: () => choose(name) },
      h("span.chance", {}, chosen.includes(name) && `#${chosen.indexOf(name) + 1}`),
    );
  return h(
    "div.felt.tool",
    { id: "pack" },
    h(
      "div.prompt",
      {},
      h("p", { role: "status" }, `Turn up your cards one by one. Which is card ${chosen.length + 1}?`),
      h("button", { disabled: !chosen.length, onclick: takeBack }, "Take back"),
    ),
    h("div.grid.pack", { role: "group", "aria-label": "The pack", onkeydown }, pack.map(card)),
    h("p.legend", {}, chosen.map((name) => [inline(name), " "])),
  );
}
