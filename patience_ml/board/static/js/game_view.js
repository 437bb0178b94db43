// The Game view: play a game or watch one, with each move's worth.

import { act, holdActions, offer } from "./actions.js";
import { NOT_WATCHING, go, link, passing, withDeck } from "./address.js";
import { hasSuit, inline } from "./cards.js";
import { circle } from "./circle.js";
import { h, redraw } from "./dom.js";
import { draggedCard } from "./drag.js";
import { OWN, currentLine } from "./line.js";
import { moveChoices } from "./move_choices.js";
import { moveHistory } from "./move_history.js";
import { inFull } from "./move_words.js";
import { continueLink, otherGames } from "./other_games.js";
import { piles } from "./piles.js";
import { plainTable } from "./plain_table.js";
import { reviewOf, reviewPanel } from "./review.js";
import { searchLonger } from "./search_longer.js";
import { answer, ask } from "./server.js";
import { revealWhenNew } from "./sight.js";
import { capitalised, inWords, problem, switcher, waiting } from "./widgets.js";

const PLAYERS = {
  careful: "Weighs each turn by the cards that it has seen. It cannot see the stock.",
  "discards-only": "Makes every discard, and never moves a card.",
  best: "The solver, which knows the whole deck.",
  "forward-biased": "Goes forward two times in three.",
  "less-visited": "Goes where fewer cards are face down.",
  [OWN]: "Your own game. It is kept while you watch another player.",
};

const OVER = "The game is over. Step back, or start a new game.";

let last = null; // A deck's last table stays up until the next one comes: { game, deck, table }.

const playerName = (policy) => capitalised(inWords(policy));

function drawn(game, table, hand) {
  if ("piles" in table.view && "unseen" in table.view) return piles(game, table, hand);
  return "face_down" in table.view && "targets" in table.view ? circle(table, hand) : plainTable(table);
}

async function newGame() {
  const shuffled = ask("shuffle");
  redraw();
  const { value } = await shuffled;
  go(withDeck(value?.deck ?? null)); // With no deck, the page tries again and says what is wrong.
}

// In the visitor's own game, stepping is undoing and redoing: the moves stay until others are made.
function controls(line) {
  const button = (label, text, key, disabled) =>
    h(
      "button.repeats",
      { flags: { worded: label === text }, "aria-label": label, "aria-disabled": disabled, onclick: () => act(key) },
      text,
    );
  const isAtStart = line.at === 0;
  const isAtEnd = line.at === line.moves.length;
  return h(
    "div.controls",
    {},
    button("First move", "«", "Home", isAtStart),
    button(...(line.isOwn ? ["Undo", "Undo"] : ["Previous move", "‹"]), "ArrowLeft", isAtStart),
    h("span.step", {}, line.isReady ? `${line.at} / ${line.moves.length}` : waiting()),
    button(...(line.isOwn ? ["Redo", "Redo"] : ["Next move", "›"]), "ArrowRight", isAtEnd),
    button("Last move", "»", "End", isAtEnd),
  );
}

function playerPanel(catalogue, game, line, mistakes) {
  const policies = Object.fromEntries(game.policies.map((name) => [name, playerName(name)]));
  const isDefault = line.player === game.policies[0] && game.policy_meaning;
  const about = isDefault ? `${capitalised(game.policy_meaning)}.` : PLAYERS[line.player];
  return h(
    "section.panel.players",
    {},
    switcher("Who plays", { [OWN]: "You", ...policies }, line.player, line.follow),
    h("p.aside", {}, about, line.takesOverAt > 0 && ` It takes over after move ${line.takesOverAt}.`),
    moveHistory(line, mistakes),
    line.isUnproven && searchLonger(catalogue, "Its search ran out, so a better game may exist."),
  );
}

function status(game, table) {
  const ending = table?.won ? "Won!" : table?.over && "Game over";
  return h(
    "div.top",
    {},
    h(
      "p.status",
      { role: "status" },
      table ? h("b", {}, `${capitalised(game.outcome)} ${table.outcome}`) : waiting(),
      ending && h("span.ending", {}, ending),
    ),
    h("button", { onclick: () => act("newGame") }, "New game"),
  );
}

const withCards = (words) => words.split(/\b/).map((word) => (hasSuit(word) ? inline(word) : word));

function refusal(fields, line, move) {
  const { value: reason } = answer("objection", { ...fields, moves: [...line.played, move].join() });
  return reason && [inFull(move), "? No: ", withCards(reason), ". "];
}

// What the visitor's last action has left on the table: a pile that is chosen, or moves or words that are refused.
// The next action takes it away.
function handAt(table, line) {
  const leave = (left) => {
    passing().hand = left;
    redraw();
  };
  const hand = { ...(!draggedCard() && passing().hand), letGo: () => leave({}) };
  if (table?.over) {
    const refuse = () => leave({ words: OVER });
    return { ...hand, play: refuse, refuse, choose: refuse };
  }
  return {
    ...hand,
    // Any further moves are what else the visitor may have meant, and are refused with the first.
    play: (move, ...others) =>
      table.view.moves.includes(move) ? line.play(move) : leave({ moves: [move, ...others] }),
    refuse: (words) => leave({ words }),
    choose: (chosen) => leave({ chosen }),
  };
}

function commonActions(line, hand) {
  const stepTo = (count) => {
    passing().hand = {}; // Even a step that leads nowhere.
    line.stepTo(count);
  };
  const back = () => stepTo(line.at - 1);
  const forward = () => stepTo(line.at + 1);
  const stepping = { stepTo, Home: () => stepTo(0), End: () => stepTo(line.moves.length) };
  const undoing = { ArrowLeft: back, u: back, ArrowRight: forward, r: forward };
  return { ...stepping, ...undoing, Escape: hand.letGo, play: hand.play, newGame };
}

export function gameView({ catalogue, game, cards }) {
  const deck = cards.join(" ");
  const line = currentLine(game, deck);
  const fields = { game: game.name, deck, moves: line.played.join() };
  const { value: fresh, error: tableError } = line.isReady ? answer("table", fields) : { error: line.error };
  // A move that lies ahead may be illegal too, if it was typed into the address.
  const error = tableError ?? (line.isOwn && answer("table", { ...fields, moves: line.moves.join() }).error);
  const restart = link({ moves: null, at: null, ...NOT_WATCHING });
  if (error) return problem(error, h("a.button", { href: restart }, "Start the game again"));
  if (fresh) last = { game, deck, table: fresh };
  const shown = last?.game === game && last.deck === deck ? last.table : null;
  const table = shown && !line.isReady ? { ...shown, view: { ...shown.view, moves: [] } } : shown;
  const hand = handAt(table, line);
  const { drawing, legend, actions, hint, aim, tip } = table ? drawn(game, table, hand) : {};
  // A table comes in a moment, so actions wait for it. A search may take minutes, so none waits for that.
  offer(line.isReady ? { ...commonActions(line, hand), ...actions } : { newGame });
  if (line.isReady && !fresh) holdActions();
  const refusals = hand.words ? withCards(hand.words) : hand.moves?.map((move) => refusal(fields, line, move));
  const advice = line.isReady ? (line.isOwn && continueLink()) || tip : `${playerName(line.player)} is thinking…`;
  revealWhenNew(".table", [fields, line.player, Boolean(fresh), passing().hand]);
  const review = game.has_solver && reviewOf(game, deck, line);
  const choices = moveChoices(game, fields, table, line);
  return [
    h(
      "section.stage",
      {},
      h(
        "div.felt.table",
        { flags: { suited: game.suited } },
        status(game, table),
        h("p.tip", { role: "status", flags: { refused: refusals } }, refusals ?? advice),
        h("div.drawing", {}, drawing),
        controls(line),
      ),
      legend,
      aim && h("p.aside.aim", {}, aim),
      h("p.aside.keys", {}, "Keys: ", hint && `${hint}, `, "← and → step, U undoes, R redoes."),
    ),
    h(
      "aside",
      {},
      playerPanel(catalogue, game, line, review.mistakes ?? []),
      choices,
      review && reviewPanel(catalogue, game, line, review, choices.querySelector(".poor") !== null),
      otherGames(catalogue),
    ),
  ];
}
