// The table of a game that has no drawing of its own: what a player can see, as text.

import { h } from "./dom.js";
import { capitalised, inWords } from "./widgets.js";

function text(value) {
  return Array.isArray(value) ? value.map(text).join(value.some(Array.isArray) ? " / " : " ") || "-" : String(value);
}

export function plainTable(table) {
  const { moves, ...seen } = table.view;
  const row = ([name, value]) => h("p", {}, h("b", {}, `${capitalised(inWords(name))}: `), text(value));
  return { drawing: h("div.plain", {}, Object.entries(seen).map(row)) };
}
