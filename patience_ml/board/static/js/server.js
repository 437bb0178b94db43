// Asking Python, which knows the rules.

import { redraw } from "./dom.js";

const MOST_KEPT = 2000;
const NOT_READY = 202;
const PAUSE = 100; // Milliseconds, before a question that was not ready is asked again.
const answers = new Map();
const underWay = new Set();
let pending = 0;
let stamp = null;
let outage = null; // Every question that could not reach the server shares this one result.

function endOutage() {
  if (!outage) return;
  for (const [key, result] of answers) {
    if (result === outage) answers.delete(key);
  }
  outage.error = null;
  outage = null;
}

// Resolves to { value } or { error }, or to null if the server needs more time. The caller then redraws the page.
export async function post(question, body, type) {
  pending++;
  try {
    const response = await fetch(`api/${question}`, { method: "POST", headers: { "Content-Type": type }, body });
    const reply = await response.json().catch(() => ({ error: response.statusText }));
    endOutage();
    if (response.status === NOT_READY) return await new Promise((resolve) => setTimeout(resolve, PAUSE, null));
    return response.ok ? { value: reply } : reply;
  } catch {
    outage ??= { error: "the board cannot reach its server: is `patience-ml board` still running?" };
    return outage;
  } finally {
    pending--;
  }
}

export function ask(question, fields = {}) {
  return post(question, JSON.stringify(fields), "application/json");
}

// Returns what is known now, which may be {}, and redraws the page when there is more.
// Each question is asked once at a time, so holding a key down does not pile up searches.
// One that was not ready is asked again by the redraw, if the view still wants it.
export function answer(question, fields = {}) {
  const key = JSON.stringify([question, fields]);
  const lane = `${question} ${fields.search}`; // A short search does not wait for a long one.
  if (!answers.has(key) && !underWay.has(lane)) {
    underWay.add(lane);
    ask(question, fields).then((result) => {
      underWay.delete(lane);
      if (answers.size >= MOST_KEPT) answers.delete(answers.keys().next().value);
      if (result) answers.set(key, result);
      redraw();
    });
  }
  return answers.get(key) ?? {};
}

export function isWaiting() {
  return pending > 0;
}

// `train` or `dataset` may have run since the answers came.
export async function checkStamp() {
  const { value = stamp } = await ask("stamp");
  if (stamp !== null && value !== stamp) answers.clear();
  stamp = value;
  redraw();
}

export function forgetErrors() {
  for (const [key, { error }] of answers) {
    if (error) answers.delete(key);
  }
  redraw();
}
