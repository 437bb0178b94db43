// The ways to get a deck: shuffle, paste, a deal's number, or a real pack.

import { amend, go, state, withDeck } from "./address.js";
import { APPS } from "./deck_source.js";
import { h, redraw } from "./dom.js";
import { packPicker } from "./pack_picker.js";
import { saveChooser } from "./save_chooser.js";
import { ask } from "./server.js";
import { explained, select } from "./widgets.js";

const TOOLS = { read: "Paste", deal: "Deal number", pack: "Real pack" };

// What has been typed stays, whatever else happens on the page.
const typed = { text: "", from_end: false, encoding: "", number: "", app: "pysol" };
let error = null;
let noted = { deck: null, notes: [] };

const openTool = () => (Object.hasOwn(TOOLS, state().tool) ? state().tool : null);
export const isEnteringPack = () => openTool() === "pack";

function show(tool) {
  error = null;
  amend({ tool });
  document.querySelector(".tool :is(textarea, input, .card)")?.focus();
}

function use({ deck, notes }, changes) {
  const button = document.querySelector(".tools [aria-expanded=true]");
  error = null;
  noted = { deck, notes };
  go({ ...withDeck(deck), tool: null, ...changes });
  button?.focus();
}

async function send(question, fields, origin) {
  const sent = ask(question, fields);
  redraw();
  const result = await sent;
  if (result.value) return use(result.value, origin);
  error = result.error;
  redraw();
}

function field(name) {
  return {
    id: name,
    value: typed[name],
    autocomplete: "off",
    spellcheck: "false",
    "aria-invalid": error !== null,
    "aria-describedby": "error",
    oninput: (event) => (typed[name] = event.target.value),
  };
}

function errorLine() {
  return h("p.error", { id: "error", role: "alert" }, error && explained(error));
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
  const onchange = (event) => (typed.from_end = event.target.checked);
  return form(
    "read",
    () => ({ ...typed, game: game.name }),
    () => ({}),
    h("label", { for: "text" }, "The cards in any usual notation, the first dealt first"),
    h("textarea", { ...field("text"), rows: 4, placeholder: "JD 2D 9H JC 5D …" }),
    errorLine(),
    h(
      "div.row",
      {},
      h("button.main", {}, "Use this deck"),
      h("label", {}, "Encoding ", select("Encoding", encodings, typed.encoding, (name) => (typed.encoding = name))),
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
      h("input", { ...field("number"), placeholder: "617" }),
      select("App", APPS, typed.app, (name) => (typed.app = name)),
      h("button.main", {}, "Use this deal"),
    ),
    errorLine(),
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
      saveChooser(catalogue, (reason) => (error = reason)),
    ),
    open && panels[open](),
    error && (!open || isEnteringPack()) && errorLine(),
    noted.deck === cards.join(" ") && noted.notes.map((note) => h("p.note", { role: "status" }, explained(note))),
  );
}
