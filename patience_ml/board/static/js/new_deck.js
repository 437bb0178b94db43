// The ways to get a deck: shuffle, paste, a deal's number, or a real pack.

import { amend, go, passing, state, withDeck } from "./address.js";
import { h, redraw } from "./dom.js";
import { attempt, failureOf, refusalOf } from "./failure.js";
import { packPicker } from "./pack_picker.js";
import { saveChooser } from "./save_chooser.js";
import { ask } from "./server.js";
import { keep, kept } from "./shelf.js";
import { APPS, ORDERS, select } from "./widgets.js";

const TOOLS = { read: "Paste", deal: "Deal number", pack: "Real pack" };

const UNSET = { order: "", encoding: "", app: "" };
const DEAL_NUMBER = /^(?:deal|game)?[\s#]*((?:ms)?\d{1,20})$/i;

// What has been typed stays, whatever else happens on the page, and even after a reload.
const typed = { text: "", number: "", ...kept("typed") };
// How to read it holds until a deck is used, through any refusals. Left set longer, it would misread the next deck.
let settings = UNSET;

const openTool = () => (Object.hasOwn(TOOLS, state().tool) ? state().tool : null);
export const isEnteringPack = () => openTool() === "pack";

function edited() {
  passing().failure = null;
  redraw();
}

function show(tool) {
  amend({ tool });
  document.querySelector(".tool :is(textarea, input, .card)")?.focus();
}

function use(deck, origin) {
  const button = document.querySelector(".tools [aria-expanded=true]");
  settings = UNSET;
  go({ ...withDeck(deck), tool: null, ...origin });
  button?.focus();
}

async function send(question, fields = {}) {
  const found = await attempt(question, ask(question, fields));
  if (found) use(found.deck, { deal: found.deal ?? null, app: fields.app || null, read: fields.order || null });
}

function write(name, text) {
  typed[name] = text;
  keep("typed", typed);
  edited();
}

const sendNumber = () => send("deal", { number: typed.number, app: settings.app });

function sendText(game) {
  const { order, encoding } = settings;
  const [, number] = typed.text.trim().match(DEAL_NUMBER) ?? [];
  if (!number) return send("read", { game: game.name, text: typed.text, order, encoding });
  write("number", number);
  show("deal"); // If the number needs its app, that tool has the menu.
  sendNumber();
}

function field(question, name) {
  return {
    id: name,
    value: typed[name],
    autocomplete: "off",
    spellcheck: "false",
    "aria-invalid": Boolean(refusalOf(question).error),
    "aria-describedby": "error",
    oninput: ({ target }) => write(name, target.value),
  };
}

function choose(name, value) {
  settings = { ...settings, [name]: value };
  edited();
}

function menu(label, name, choices) {
  return h("label", {}, `${label} `, select(label, choices, settings[name], (value) => choose(name, value)));
}

function form(question, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form.panel.tool", { id: question, onsubmit }, children);
}

function pasteForm(catalogue, game) {
  const encodings = { "": "Cards by name", ...Object.fromEntries(catalogue.encodings.map((n) => [n, `${n} codes`])) };
  const readIn = (order) => {
    choose("order", order);
    sendText(game);
  };
  const offer = ([order, words]) => h("button", { type: "button", onclick: () => readIn(order) }, words);
  return form(
    "read",
    () => sendText(game),
    h("label", { for: "text" }, "The cards in any usual notation, the first dealt first"),
    h("textarea", { ...field("read", "text"), rows: 4, placeholder: "JD 2D 9H JC 5D …" }),
    failureOf("read", refusalOf("read").needs_order && h("div.row", {}, Object.entries(ORDERS).map(offer))),
    h(
      "div.row",
      {},
      h("button.main", {}, "Use this deck"),
      menu("Encoding", "encoding", encodings),
      menu("Order", "order", { "": "As the text says", ...ORDERS }),
    ),
  );
}

function dealForm() {
  return form(
    "deal",
    sendNumber,
    h("label", { for: "number" }, "The deal's number in an app"),
    failureOf("deal"),
    h(
      "div.row",
      {},
      h("input", { ...field("deal", "number"), placeholder: "617" }),
      menu("App", "app", { "": "Either", ...APPS }),
      h("button.main", {}, "Use this deal"),
    ),
    h("p.aside", {}, "For the apps' own rules, choose the game “Aces Up, as the apps play it”."),
  );
}

export function newDeckTools(catalogue, game) {
  const open = openTool();
  const opener = ([tool, label]) =>
    h("button", { "aria-expanded": open === tool, onclick: () => show(open === tool ? null : tool) }, label);
  const panels = {
    read: () => pasteForm(catalogue, game),
    deal: dealForm,
    pack: () => packPicker(catalogue.pack, use),
  };
  return h(
    "div.new-deck",
    {},
    h(
      "div.tools",
      {},
      h("button", { onclick: () => send("shuffle") }, "Shuffle"),
      Object.entries(TOOLS).map(opener),
      saveChooser(catalogue, game),
    ),
    failureOf("shuffle"),
    failureOf("save"),
    open && panels[open](),
  );
}
