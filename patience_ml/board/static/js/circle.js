// The table of No-Deal: a circle of cards, with the path so far.

import { act } from "./actions.js";
import { h } from "./dom.js";
import { roomOnTable } from "./stage.js";
import { counted } from "./widgets.js";

const LEAST_SPACING = 22.4; // Its numbers are then 12 pixels high.
const LEAST_RADIUS = 40;
const MARGIN = 12;
const HEADROOM = 22;
const COLOURS = { here: "you are here", playable: "you may go here", up: "face up", down: "turned" };
const AIM = "Turn as many cards as you can: all of them wins.";
const RULE = "Go your card's number of places forward or back, to a card that is still face up, and turn it.";

// A circle where there is room. Where its cards would be too small to read, it gains straight sides, as a racetrack
// has, and then tighter bends. `flatX` and `flatY` are half the length of the straights.
function shape(length, room) {
  const halfWidth = room.width / 2 - MARGIN;
  const halfHeight = (room.height - HEADROOM) / 2 - MARGIN;
  const tightest = (halfWidth + halfHeight - length / 4) / (2 - Math.PI / 2);
  const radius = Math.max(LEAST_RADIUS, Math.min(halfWidth, halfHeight, tightest));
  const flat = Math.max(0, length / 4 - (radius * Math.PI) / 2);
  const flatX = Math.max(0, Math.min(flat, halfWidth - radius));
  return { radius, flatX, flatY: flat - flatX };
}

function track(count) {
  const { radius, flatX, flatY } = shape(count * LEAST_SPACING, roomOnTable());
  const bend = (radius * Math.PI) / 2;
  const length = 4 * (flatX + bend + flatY);
  // Each quarter mirrors the first, which runs from the top to the right.
  const at = (place, depth = 1) => {
    const share = (((place % count) + count) % count) / count;
    const along = length * Math.abs(share - Math.round(2 * share) / 2);
    const angle = Math.max(0, Math.min(bend, along - flatX)) / radius;
    const right = Math.min(along, flatX) + radius * Math.sin(angle);
    const up = flatY - Math.max(0, along - flatX - bend) + radius * Math.cos(angle);
    const x = share > 0.5 ? -right : right;
    const y = Math.abs(share - 0.5) < 0.25 ? up : -up;
    return `${(depth * x).toFixed(1)} ${(depth * y).toFixed(1)}`;
  };
  const spacing = length / count;
  const rim = 1 - spacing / 1.6 / (radius + Math.min(flatX, flatY));
  return { width: 2 * (flatX + radius + MARGIN), height: 2 * (flatY + radius + MARGIN), spacing, rim, at };
}

function legend() {
  const entry = ([state, words]) => h("span", {}, h(`span.swatch.${state}`), words);
  return h("p.aside.colours", {}, Object.entries(COLOURS).map(entry));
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
    caption(0, -height / 2 - 11, "start"),
    caption(72, -height / 2 - 11, "forward →"),
    caption(-64, -height / 2 - 11, "← back"),
    h("text.length", { y: -48 }, table.outcome),
    caption(0, -12, `of ${deck.length} turned`),
  );
  const way = (move, words) =>
    h("button.repeats", { "aria-disabled": !moves.includes(move), onclick: () => act("play", move) }, words);
  const ways = h("div.row.both-ways", {}, way("B", `Back ${deck[position]}`), way("F", `Forward ${deck[position]}`));

  const places = counted(deck[position], "place");

  function goTo(place) {
    if (targets.includes(place)) return hand.play(moves[targets.indexOf(place)]);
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
