// Sending something that the visitor gave, and showing why it was refused until the page moves on.

import { passing } from "./address.js";
import { h, redraw } from "./dom.js";
import { explained } from "./widgets.js";

// Resolves to the answer, or to nothing if it was refused.
export async function attempt(question, sent) {
  const moment = passing();
  moment.failure = null;
  redraw();
  const result = await sent;
  if (result.error) moment.failure = { question, result };
  redraw();
  return result.value;
}

export const refusalOf = (question) => (passing().failure?.question === question ? passing().failure.result : {});

// It belongs above the button that sent it. That button stays where it is, and may be at the foot of the screen.
export function failureOf(question, ...remedies) {
  const { error } = refusalOf(question);
  if (!error) return h("div", { hidden: true }); // It keeps the place, so the button after it stays the same element.
  return h("div.failure", {}, h("p.error", { id: "error", role: "alert" }, explained(error)), remedies);
}
