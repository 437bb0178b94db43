// The Game view: step through a game or play one, with each move's worth.

import { FRESH_GAME, link } from "./address.js";
import { circle } from "./circle.js";
import { h } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { OWN, currentLine } from "./line.js";
import { moveChoices } from "./move_choices.js";
import { moveHistory } from "./move_history.js";
import { piles } from "./piles.js";
import { reviewPanel } from "./review.js";
import { answer } from "./server.js";
import { capitalised, inWords, problem, switcher, waiting } from "./widgets.js";

const PLAYERS = {
  standard: "Makes every discard, and moves the highest card that it can to a gap.",
  careful: "Weighs each turn by the cards that it has seen. It cannot see the stock.",
  best: "The solver, which knows the whole deck.",
  random: "Tosses a coin when both ways are open.",
  "forward-biased": "Goes forward two times in three.",
  "less-visited": "Goes where fewer cards are face down.",
  [OWN]: "Your own game. Choose a card or a move.",
};

let last = null; // The last table stays up until the next one comes: { game, table }.

function controls(line) {
  const button = (label, text, count, disabled) =>
    h("button", { "aria-label": label, "aria-disabled": disabled, onclick: () => line.stepTo(count) }, text);
  const isAtEnd = line.at === line.moves.length;
  return h(
    "div.controls",
    {},
    button("First move", "«", 0, line.at === 0),
    button("Previous move", "‹", line.at - 1, line.at === 0),
    h("span.step", {}, line.isReady ? `${line.at} / ${line.moves.length}` : waiting()),
    button("Next move", "›", line.at + 1, isAtEnd),
    button("Last move", "»", line.moves.length, isAtEnd),
    h("button.undo", { "aria-disabled": line.at === 0, onclick: line.undo }, "Undo"),
  );
}

function playerPanel(game, line) {
  const players = Object.fromEntries(game.policies.map((name) => [name, capitalised(inWords(name))]));
  return h(
    "section.panel.players",
    {},
    switcher("Who plays", { ...players, [OWN]: "You" }, line.player, line.follow),
    h("p.aside", {}, PLAYERS[line.player], line.isUnproven && " Its search ran out, so a better game may exist."),
    moveHistory(line),
  );
}

function status(game, table) {
  const score = `${capitalised(game.outcome)} ${table.outcome}`;
  const ending = table.won ? "Won!" : table.over && "Game over";
  return h("p.status", { role: "status" }, h("b", {}, score), ending && h("span.ending", {}, ending));
}

export function gameView({ game, cards }) {
  const deck = cards.join(" ");
  const line = currentLine(game, deck);
  const fields = { game: game.name, deck, moves: line.played.join(",") };
  const { value: fresh, error = line.error } = answer("table", fields);
  if (error) return problem(error, h("a.button", { href: link(FRESH_GAME) }, "Start the game again"));
  if (fresh) last = { game, table: fresh };
  if (last?.game !== game) return waiting();
  const play = (move) => line.isReady && fresh?.view.moves.includes(move) && line.play(move);
  const { drawing, keys, hint } = (game.hides_cards ? piles : circle)(last.table, play);
  listenForKeys({
    ArrowLeft: () => line.stepTo(line.at - 1),
    ArrowRight: () => line.stepTo(line.at + 1),
    Home: () => line.stepTo(0),
    End: () => line.stepTo(line.moves.length),
    u: line.undo,
    ...keys,
  });
  return [
    h(
      "section.stage",
      {},
      h("div.felt", {}, status(game, last.table), drawing),
      controls(line),
      h("p.aside.keys", {}, `Keys: ← and → step, ${hint}, U undoes.`),
    ),
    h(
      "aside",
      {},
      playerPanel(game, line),
      moveChoices(game, fields, last.table.view.moves, line.moves[line.at], play),
      reviewPanel(game, fields, line),
    ),
  ];
}
