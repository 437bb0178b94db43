// Entering a real pack by choosing its cards as they come. One that is taken out leaves its place open.

import { act } from "./actions.js";
import { amend, passing, state } from "./address.js";
import { moveFocus } from "./arrows.js";
import { cardButton, inline, spoken } from "./cards.js";
import { h, redraw } from "./dom.js";
import { keep, kept } from "./shelf.js";

const OPEN = "";

const changes = []; // Since the page was loaded: { before, after }, as the address has them.

// The browser keeps the last pack, for an address that has none.
const current = () => state().pack ?? kept("pack");

function write(text) {
  keep("pack", text);
  passing().doubted = null;
  amend({ pack: text });
}

function entered(pack) {
  const written = (current() ?? "").split(",");
  const places = written.map((card, place) => (pack.includes(card) && written.indexOf(card) === place ? card : OPEN));
  return places.slice(0, places.findLastIndex(Boolean) + 1);
}

function change(cards) {
  const after = cards.join() || null;
  changes.push({ before: current(), after });
  write(after);
}

const canUndo = () => changes.length > 0 && changes.at(-1).after === current();

// After a reload, all that is known to have been done is the last card.
export function takeBack(pack) {
  write(canUndo() ? changes.pop().before : entered(pack).slice(0, -1).join() || null);
}

function soFar(cards) {
  const entry = (name, place) => {
    const onclick = () => change(cards.toSpliced(place, 0, OPEN));
    const label = name ? `Put a card in before ${spoken(name)}` : "Open place";
    return h("button", { disabled: !name, "aria-label": label, onclick }, name ? inline(name) : "?");
  };
  return [
    h("p.legend", {}, "To mend a wrong card, take it out above. If you skipped one, choose the next card below."),
    h("div.so-far", {}, cards.map(entry)),
  ];
}

export function packPicker(pack, done) {
  const cards = entered(pack);
  const next = [...cards, OPEN].indexOf(OPEN);
  const hasOpenPlace = next < cards.length;
  const areAllIn = pack.every((card) => cards.includes(card));
  const isWhole = areAllIn && !hasOpenPlace;
  const { doubted } = passing(); // A card that is in already, and was chosen again: perhaps by a slip.

  function choose(card) {
    const place = cards.indexOf(card);
    if (place < 0) return change(cards.toSpliced(next, 1, card));
    // With every card in, only one from elsewhere can fill an open place.
    if (areAllIn && hasOpenPlace) return change(cards.with(next, card).toSpliced(place, 1));
    if (card === doubted) return change(cards.with(place, OPEN));
    passing().doubted = card;
    redraw();
  }

  function question() {
    if (doubted) return [inline(doubted), ` is card ${cards.indexOf(doubted) + 1}. Choose it again to take it out.`];
    return isWhole ? "That is the whole pack." : `Which is card ${next + 1}?`;
  }

  function finish() {
    keep("pack", cards.join());
    done(cards.join(" "));
  }

  const card = (name, index) =>
    cardButton(
      name,
      {
        flags: { entered: cards.includes(name) },
        tabindex: index ? -1 : 0,
        "aria-pressed": name === doubted || undefined,
        onclick: () => choose(name),
      },
      h("span.chance", {}, cards.includes(name) && `#${cards.indexOf(name) + 1}`),
    );
  const hasNothingToTakeBack = !cards.length && !canUndo();
  return h(
    "div.felt.tool",
    { id: "pack" },
    h(
      "div.prompt",
      {},
      h("p", { role: "status" }, question()),
      h("button.main", { hidden: !isWhole, onclick: finish }, "Use this deck"),
      h("button.repeats", { "aria-disabled": hasNothingToTakeBack, onclick: () => act("Backspace") }, "Take back"),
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
