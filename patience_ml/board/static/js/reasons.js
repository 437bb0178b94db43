// Each model's own reasons for its prediction of the first target.

import { definitions } from "./cluster_words.js";
import { h } from "./dom.js";
import { capitalised, inWords } from "./widgets.js";

const PART = /^([-+]?[\d.]+) (.*)/; // A model with features gives parts that add up, and any other plain sentences.

function line(reason) {
  const [, share, words] = reason.match(PART) ?? [];
  return share ? h("li.part", {}, h("b", {}, share), " ", h("span", {}, words)) : h("li", {}, reason);
}

function ofKind({ name, title }, reasons) {
  const said = reasons.length ? h("ul", {}, reasons.map(line)) : h("p.aside", {}, "It has no reasons: train it again.");
  return h("div", { "data-reasons": name }, h("h3", {}, capitalised(title)), said);
}

export function reasonsPanel(game, { predictions }) {
  if (!predictions.value) return null;
  const { reasons, definitions: words } = predictions.value;
  return h(
    "section.panel.reasons",
    {},
    h("h2", {}, `Why this ${inWords(game.targets[0].name)}?`),
    game.kinds.filter(({ name }) => name in reasons).map((kind) => ofKind(kind, reasons[kind.name])),
    definitions(words),
  );
}
