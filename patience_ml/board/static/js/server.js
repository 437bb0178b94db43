// Asking Python, which knows the rules.

import { redraw } from "./dom.js";

const MOST_KEPT = 2000;
const answers = new Map();
const underWay = new Set();

// Resolves to { value } or { error }.
export async function ask(question, fields = {}) {
  let response;
  try {
    response = await fetch(`api/${question}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(fields),
    });
  } catch {
    return { error: "the board cannot reach its server: is `patience-ml board` still running?" };
  }
  const body = await response.json().catch(() => ({ error: response.statusText }));
  return response.ok ? { value: body } : { error: body.error };
}

// Returns what is known now, which may be {}, and redraws the page when there is more.
// Each question is asked once at a time, so holding a key down does not pile up searches.
export function answer(question, fields = {}) {
  const key = JSON.stringify([question, fields]);
  if (!answers.has(key) && !underWay.has(question)) {
    underWay.add(question);
    ask(question, fields).then((result) => {
      underWay.delete(question);
      if (answers.size >= MOST_KEPT) answers.delete(answers.keys().next().value);
      answers.set(key, result);
      redraw();
    });
  }
  return answers.get(key) ?? {};
}

export function isWaiting() {
  return underWay.size > 0;
}

export function forgetErrors() {
  for (const [key, { error }] of answers) {
    if (error) answers.delete(key);
  }
  redraw();
}
