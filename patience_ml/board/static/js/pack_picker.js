// Entering a real pack by choosing its cards as they come. Choosing one again takes it out, and leaves its place open.

import { act } from "./actions.js";
import { amend, state } from "./address.js";
import { moveFocus } from "./arrows.js";
import { cardButton, inline, spoken } from "./cards.js";
import { h } from "./dom.js";

const OPEN = "";

const changes = []; // Since the page was loaded: { before, after }, as the address has them.

function entered(pack) {
  const written = (state().pack ?? "").split(",");
  const places = written.map((card, place) => (pack.includes(card) && written.indexOf(card) === place ? card : OPEN));
  return places.slice(0, places.findLastIndex(Boolean) + 1);
}

function change(cards) {
  const after = cards.join() || null;
  changes.push({ before: state().pack ?? null, after });
  amend({ pack: after });
}

const canUndo = () => changes.length > 0 && changes.at(-1).after === (state().pack ?? null);

// After a reload, all that is known to have been done is the last card.
export function takeBack(pack) {
  amend({ pack: canUndo() ? changes.pop().before : entered(pack).slice(0, -1).join() || null });
}

function soFar(cards) {
  const entry = (name, place) => {
    const onclick = () => change(cards.toSpliced(place, 0, OPEN));
    const label = name ? `Put a card in before ${spoken(name)}` : "Open place";
    return h("button", { disabled: !name, "aria-label": label, onclick }, name ? inline(name) : "?");
  };
  return [
    h("p.legend", {}, "To mend a wrong card, choose it again above. If you skipped one, choose the next card below."),
    h("div.so-far", {}, cards.map(entry)),
  ];
}

export function packPicker(pack, done) {
  const cards = entered(pack);
  const next = [...cards, OPEN].indexOf(OPEN);
  const hasOpenPlace = next < cards.length;
  const areAllIn = pack.every((card) => cards.includes(card));
  const isWhole = areAllIn && !hasOpenPlace;

  function choose(card) {
    if (!cards.includes(card)) return change(cards.toSpliced(next, 1, card));
    const place = cards.indexOf(card);
    // With every card in, only one from elsewhere can fill an open place.
    change(areAllIn && hasOpenPlace ? cards.with(next, card).toSpliced(place, 1) : cards.with(place, OPEN));
  }

  const card = (name, index) =>
    cardButton(
      name,
      { flags: { entered: cards.includes(name) }, tabindex: index ? -1 : 0, onclick: () => choose(name) },
      h("span.chance", {}, cards.includes(name) && `#${cards.indexOf(name) + 1}`),
    );
  const hasNothingToTakeBack = !cards.length && !canUndo();
  return h(
    "div.felt.tool",
    { id: "pack" },
    h(
      "div.prompt",
      {},
      h("p", { role: "status" }, isWhole ? "That is the whole pack." : `Which is card ${next + 1}?`),
      h("button.repeats", { "aria-disabled": hasNothingToTakeBack, onclick: () => act("Backspace") }, "Take back"),
      isWhole && h("button.main", { onclick: () => done(cards.join(" ")) }, "Use this deck"),
    ),
    h("div.grid.pack", { role: "group", "aria-label": "The pack", onkeydown: moveFocus }, pack.map(card)),
    h(
      "div.row",
      {},
      h("button", { "aria-disabled": !cards.length, onclick: () => change([]) }, "Start again"),
      hasOpenPlace && h("button", { onclick: () => change(cards.toSpliced(next, 1)) }, `Close up place ${next + 1}`),
    ),
    cards.length > 0 && soFar(cards),
  );
}
