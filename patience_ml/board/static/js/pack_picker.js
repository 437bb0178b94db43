// Entering a real pack by choosing its cards as they come. Choosing one again takes it out, and leaves its place open.

import { amend, go, state } from "./address.js";
import { moveFocus } from "./arrows.js";
import { cardButton, inline } from "./cards.js";
import { h } from "./dom.js";

const OPEN = "";

function entered(pack) {
  const written = (state().pack ?? "").split(",").slice(0, pack.length);
  const places = written.map((card, place) => (pack.includes(card) && written.indexOf(card) === place ? card : OPEN));
  return places.slice(0, places.findLastIndex(Boolean) + 1);
}

function keep(cards) {
  amend({ pack: cards.join() || null });
}

export function packPicker(pack, done) {
  const cards = entered(pack);
  const next = [...cards, OPEN].indexOf(OPEN);
  const isWhole = next === pack.length;
  const hasOpenPlace = next < cards.length;
  const choose = (card) =>
    keep(cards.includes(card) ? cards.with(cards.indexOf(card), OPEN) : cards.toSpliced(next, 1, card));
  const takeBack = () => keep(cards.slice(0, -1));
  const onkeydown = (event) => (event.key === "Backspace" ? takeBack() : moveFocus(event));
  const card = (name, index) =>
    cardButton(
      name,
      { flags: { entered: cards.includes(name) }, tabindex: index ? -1 : 0, onclick: () => choose(name) },
      h("span.chance", {}, cards.includes(name) && `#${cards.indexOf(name) + 1}`),
    );
  const question = `Which is card ${next + 1}? To mend a wrong card, choose it again.`;
  return h(
    "div.felt.tool",
    { id: "pack" },
    h("div.prompt", {}, h("p", { role: "status" }, isWhole ? "That is the whole pack." : question)),
    h("div.grid.pack", { role: "group", "aria-label": "The pack", onkeydown }, pack.map(card)),
    h(
      "div.row",
      {},
      h("button.repeats", { "aria-disabled": !cards.length, onclick: takeBack }, "Take back"),
      h("button", { "aria-disabled": !cards.length, onclick: () => go({ pack: null }) }, "Start again"),
      hasOpenPlace && h("button", { onclick: () => keep(cards.toSpliced(next, 1)) }, `Close up place ${next + 1}`),
      isWhole && h("button.main", { onclick: () => done(cards.join(" ")) }, "Use this deck"),
    ),
    h("p.legend", {}, cards.map((name) => [name ? inline(name) : "?", " "])),
  );
}
