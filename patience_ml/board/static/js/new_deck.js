// The ways to get a deck: shuffle, paste, a deal's number, or a real pack.

import { amend, go, state, withDeck } from "./address.js";
import { APPS } from "./deck_source.js";
import { h, redraw } from "./dom.js";
import { packPicker } from "./pack_picker.js";
import { saveChooser } from "./save_chooser.js";
import { ask } from "./server.js";
import { keep, kept } from "./shelf.js";
import { explained, select } from "./widgets.js";

const TOOLS = { read: "Paste", deal: "Deal number", pack: "Real pack" };

// What has been typed stays, whatever else happens on the page, and even after a reload.
const typed = { text: "", from_end: false, encoding: "", number: "", app: "pysol", ...kept("typed") };
let failure = {}; // The last result that was no deck, and whose it is: { tool, result }.
let noted = { deck: null, notes: [] };

const openTool = () => (Object.hasOwn(TOOLS, state().tool) ? state().tool : null);
export const isEnteringPack = () => openTool() === "pack";

const errorOf = (tool) => (failure.tool === tool && failure.result.error) || null;

function type(name, value) {
  typed[name] = value;
  keep("typed", typed);
  failure = {};
  redraw();
}

function show(tool) {
  failure = {};
  amend({ tool });
  document.querySelector(".tool :is(textarea, input, .card)")?.focus();
}

function use({ deck, notes }, changes) {
  const button = document.querySelector(".tools [aria-expanded=true]");
  failure = {};
  noted = { deck, notes };
  go({ ...withDeck(deck), tool: null, ...changes });
  button?.focus();
}

async function send(question, fields, origin) {
  const sent = ask(question, fields);
  redraw();
  const result = await sent;
  if (result.value) return use(result.value, origin);
  failure = { tool: question, result };
  redraw();
}

function field(tool, name) {
  return {
    id: name,
    value: typed[name],
    autocomplete: "off",
    spellcheck: "false",
    "aria-invalid": errorOf(tool) !== null,
    "aria-describedby": "error",
    oninput: (event) => type(name, event.target.value),
  };
}

function errorLine(tool, id) {
  return h("p.error", { id, role: "alert" }, errorOf(tool) && explained(errorOf(tool)));
}

function form(question, fields, origin, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    send(question, fields(), origin());
  };
  return h("form.panel.tool", { id: question, onsubmit }, children);
}

function pasteForm(catalogue, game) {
  const encodings = { "": "Cards by name", ...Object.fromEntries(catalogue.encodings.map((n) => [n, `${n} codes`])) };
  const onchange = (event) => type("from_end", event.target.checked);
  return form(
    "read",
    () => ({ ...typed, game: game.name }),
    () => ({}),
    h("label", { for: "text" }, "The cards in any usual notation, the first dealt first"),
    h("textarea", { ...field("read", "text"), rows: 4, placeholder: "JD 2D 9H JC 5D …" }),
    errorLine("read", "error"),
    h(
      "div.row",
      {},
      h("button.main", {}, "Use this deck"),
      h("label", {}, "Encoding ", select("Encoding", encodings, typed.encoding, (name) => type("encoding", name))),
      h("label", {}, h("input", { type: "checkbox", checked: typed.from_end, onchange }), " Dealt from the end"),
    ),
  );
}

function dealForm() {
  return form(
    "deal",
    () => ({ number: typed.number, app: typed.app }),
    () => ({ deal: typed.number.trim().replace(/^#/, ""), app: typed.app }),
    h("label", { for: "number" }, "The deal's number in an app"),
    h(
      "div.row",
      {},
      h("input", { ...field("deal", "number"), placeholder: "617" }),
      select("App", APPS, typed.app, (name) => type("app", name)),
      h("button.main", {}, "Use this deal"),
    ),
    errorLine("deal", "error"),
    h("p.aside", {}, "For the apps' own rules, choose the game “Aces Up, as the apps play it”."),
  );
}

export function newDeckTools(catalogue, game, cards) {
  const open = openTool();
  const opener = ([tool, label]) =>
    h("button", { "aria-expanded": open === tool, onclick: () => show(open === tool ? null : tool) }, label);
  const panels = {
    read: () => pasteForm(catalogue, game),
    deal: dealForm,
    pack: () => packPicker(catalogue.pack, (deck) => use({ deck, notes: [] }, { pack: null })),
  };
  return h(
    "div.new-deck",
    {},
    h(
      "div.tools",
      {},
      h("button", { onclick: () => send("shuffle") }, "Shuffle"),
      Object.entries(TOOLS).map(opener),
      saveChooser(catalogue, (result) => (failure = { tool: "save", result })),
    ),
    ["shuffle", "save"].filter(errorOf).map((tool) => errorLine(tool)),
    open && panels[open](),
    noted.deck === cards.join(" ") && noted.notes.map((note) => h("p.note", { role: "status" }, explained(note))),
  );
}
