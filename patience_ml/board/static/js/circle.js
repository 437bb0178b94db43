// The table of No-Deal: a circle of cards, with the path so far.

import { act } from "./actions.js";
import { h } from "./dom.js";
import { drawingWidth } from "./stage.js";
import { counted } from "./widgets.js";

const WIDEST = 520;
const NARROWEST_FOR_HEIGHT = 400;
const HEIGHT_OF_THE_REST = 200;
const LEAST_SPACING = 22.4; // Its numbers are then 12 pixels high.
const HEADROOM = 22;
const COLOURS = { here: "you are here", playable: "you may go here", up: "face up", down: "turned" };
const AIM = "Turn as many cards as you can: all of them wins.";
const RULE = "Go your card's number of places forward or back, to a card that is still face up, and turn it.";

// A circle, with straight sides let in where the screen is too narrow for the cards to be read.
function track(count) {
  const width = Math.min(WIDEST, drawingWidth(), Math.max(NARROWEST_FOR_HEIGHT, innerHeight - HEIGHT_OF_THE_REST));
  const radius = width / 2 - 16;
  const bend = Math.PI * radius;
  const side = Math.max(0, (count * LEAST_SPACING) / 2 - bend);
  const spacing = (2 * (bend + side)) / count;
  const at = (place, depth = 1) => {
    const distance = (((place % count) + count) % count) * spacing;
    const isLeft = distance > bend + side;
    const along = isLeft ? count * spacing - distance : distance;
    const straight = Math.max(0, Math.min(side, along - bend / 2));
    const angle = (along - straight) / radius;
    const x = (isLeft ? -1 : 1) * depth * radius * Math.sin(angle);
    const y = straight - side / 2 - depth * radius * Math.cos(angle);
    return `${x.toFixed(1)} ${y.toFixed(1)}`;
  };
  return { width, height: width + side, spacing, rim: 1 - spacing / 1.6 / radius, at };
}

function legend() {
  const entry = ([state, words]) => h("span", {}, h(`span.swatch.${state}`), words);
  return h("p.colours", {}, Object.entries(COLOURS).map(entry));
}

export function circle(table, hand) {
  const { deck, position, face_down: faceDown, targets, moves } = table.view;
  const { width, height, spacing, rim, at } = track(deck.length);
  const arc = (from, to, flags) => {
    const steps = ((to - from + 1.5 * deck.length) % deck.length) - deck.length / 2;
    const bend = at(from + steps / 2, rim - 0.08 - 0.055 * Math.abs(steps));
    return h("path", { flags, d: `M ${at(from, rim)} Q ${bend} ${at(to, rim)}` });
  };
  const card = (value, place) => {
    const move = moves[targets.indexOf(place)];
    const flags = { down: faceDown.includes(place), here: place === position, playable: move };
    const onclick = () => act("goTo", place);
    return h(
      "g.spot",
      { flags, "data-place": place, transform: `translate(${at(place)})`, onclick },
      h("circle", { r: spacing / 2 - 0.6 }),
      move && h("circle.reach", { r: spacing - 1 }),
      h("text", {}, value),
    );
  };
  // The cards that can be reached go on top, with their wider targets for a finger.
  const spots = deck.map(card).toSorted((one, other) => one.matches(".playable") - other.matches(".playable"));
  const path = table.stages.map((stage) => stage.position);
  const label = `A circle of ${deck.length} cards. You are on a ${deck[position]}, at position ${position}.`;
  const viewBox = [-width / 2, -height / 2 - HEADROOM, width, height + HEADROOM].join(" ");
  const caption = (x, y, text) => h("text.caption", { x, y }, text);
  const drawing = h(
    "svg.circle",
    { viewBox, width, role: "img", "aria-label": label, style: `font-size: ${(0.54 * spacing).toFixed(1)}px` },
    h("g.path", {}, path.slice(1).map((to, step) => arc(path[step], to, { latest: step === path.length - 2 }))),
    h("g.ways", {}, targets.map((to) => arc(position, to))),
    h("g", {}, spots),
    caption(0, -height / 2 - 10, "start"),
    caption(80, -height / 2 - 2, "forward →"),
    caption(-72, -height / 2 - 2, "← back"),
    h("text.length", { y: -48 }, table.outcome),
    caption(0, -12, `of ${deck.length} turned`),
  );
  const way = (move, words) =>
    h("button.repeats", { "aria-disabled": !moves.includes(move), onclick: () => act("play", move) }, words);
  const ways = h("div.row.both-ways", {}, way("B", `Back ${deck[position]}`), way("F", `Forward ${deck[position]}`));

  const places = counted(deck[position], "place");

  function goTo(place) {
    if (targets.includes(place)) return hand.play(moves[targets.indexOf(place)]);
    if (table.over) return; // The tip says why.
    const why = faceDown.includes(place) ? "That card is turned already." : `You must go exactly ${places}.`;
    hand.refuse(`${why} Choose a gold one.`);
  }

  function tip() {
    if (table.won) return "Every card is turned.";
    if (table.over) return `The game is over: the cards ${places} forward and ${places} back are both turned already.`;
    return RULE;
  }

  return {
    drawing: h("div.ring-of-cards", {}, drawing, ways),
    legend: legend(),
    actions: { f: () => hand.play("F"), b: () => hand.play("B"), goTo },
    hint: "F goes forward, B back",
    aim: AIM,
    tip: tip(),
  };
}
