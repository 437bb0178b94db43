// The table of No-Deal: a circle of cards, with the path so far.

import { h } from "./dom.js";

const RADIUS = 272;
const CARD_RADIUS = 15.5;
const PATH_RADIUS = RADIUS - 20;

export function circle(table, play) {
  const { deck, position, face_down: faceDown, targets, moves } = table.view;
  const at = (place, radius) => {
    const angle = (2 * Math.PI * place) / deck.length;
    return `${(radius * Math.sin(angle)).toFixed(1)} ${(-radius * Math.cos(angle)).toFixed(1)}`;
  };
  const arc = (from, to, flags) => {
    const steps = ((to - from + 1.5 * deck.length) % deck.length) - deck.length / 2;
    const bend = at(from + steps / 2, PATH_RADIUS - 22 - 15 * Math.abs(steps));
    return h("path", { flags, d: `M ${at(from, PATH_RADIUS)} Q ${bend} ${at(to, PATH_RADIUS)}` });
  };
  const card = (value, place) => {
    const move = moves[targets.indexOf(place)];
    const flags = { down: faceDown.includes(place), here: place === position, playable: move };
    return h(
      "g.spot",
      { flags, "data-place": place, transform: `translate(${at(place, RADIUS)})`, onclick: move && (() => play(move)) },
      h("circle", { r: CARD_RADIUS }),
      move && h("circle.reach", { r: 2 * CARD_RADIUS }),
      h("text", {}, value),
    );
  };
  const path = table.stages.map((stage) => stage.position);
  const label = `A circle of ${deck.length} cards. You are on a ${deck[position]}, at position ${position}.`;
  const drawing = h(
    "svg.circle",
    { viewBox: "-305 -310 610 610", role: "img", "aria-label": label },
    h("g.path", {}, path.slice(1).map((to, step) => arc(path[step], to, { latest: step === path.length - 2 }))),
    h("g.ways", {}, targets.map((to) => arc(position, to))),
    h("g", {}, deck.map(card)),
    h("text.caption", { y: -300 }, "start"),
    h("text.caption", { y: -300, transform: "rotate(19)" }, "forward →"),
    h("text.caption", { y: -300, transform: "rotate(-17)" }, "← back"),
    h("text.length", { y: -8 }, table.outcome),
    h("text.caption", { y: 32 }, `of ${deck.length} turned`),
  );
  return { drawing, keys: { f: () => play("F"), b: () => play("B") }, hint: "F goes forward, B back" };
}
