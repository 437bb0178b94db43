// Small things that every view shows.

import { h } from "./dom.js";
import { forgetErrors } from "./server.js";

export const APPS = { pysol: "PySolFC", kpatience: "KPatience" };
export const ORDERS = { start: "Dealt from the start", end: "Dealt from the end" };

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const inWords = (name) => name.replaceAll(/[_-]/g, " ");
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Only what is certain shows as 0% or 100%.
export function percent(share, digits = 0) {
  const shown = (100 * share).toFixed(digits);
  const step = 10 ** -digits;
  if (share > 0 && Number(shown) === 0) return `<${step}%`;
  return share < 1 && Number(shown) === 100 ? `>${100 - step}%` : `${shown}%`;
}

export function chance(share) {
  const isNearAnEnd = (share > 0 && share < 0.1) || (share > 0.99 && share < 1);
  return percent(share, isNearAnEnd ? 1 : 0);
}

// The reader speaks of its source, of which there is only one here, and of the command's options.
// A message may begin with a file's name, so its first letter is left alone.
export function explained(message) {
  const words = message
    .replaceAll(/^input[,:] /gm, "")
    .replaceAll(/pass(?= --)/gi, (word) => (word === "Pass" ? "Choose" : "choose"))
    .replaceAll("--from-start", `“${ORDERS.start}”`)
    .replaceAll("--from-end", `“${ORDERS.end}”`)
    .replaceAll(/--app (\w+)/g, (option, app) => APPS[app] ?? option)
    .replaceAll(/--encoding (?=\w)/g, "--encoding set to ")
    .replaceAll("--encoding", "the menu “Encoding”");
  return `Error: ${words}`;
}

export function waiting() {
  return h("span.waiting", { role: "img", "aria-label": "working" });
}

export function problem(error, ...remedies) {
  return h(
    "div.problem",
    { role: "alert" },
    h("p", {}, explained(error)),
    h("div.row", {}, remedies, h("button", { onclick: forgetErrors }, "Try again")),
  );
}

// `choices` maps each value to its label.
export function switcher(label, choices, current, choose) {
  const button = ([value, text]) =>
    h("button", { "aria-pressed": value === current, onclick: () => choose(value) }, text);
  return h("div.switcher", { role: "group", "aria-label": label }, Object.entries(choices).map(button));
}

export function select(label, choices, value, choose) {
  const options = Object.entries(choices).map(([name, text]) => h("option", { value: name }, text));
  return h("select", { "aria-label": label, value, onchange: (event) => choose(event.target.value) }, options);
}
