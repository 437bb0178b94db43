// The legal moves, each with its worth to a player and to the solver.

import { act } from "./actions.js";
import { h } from "./dom.js";
import { inFull } from "./move_words.js";
import { POOR_IS_BLIND } from "./review.js";
import { answer } from "./server.js";
import { chance, inWords, problem, waiting } from "./widgets.js";

const NEW_TRY = "Choosing a move starts a new try of your own from here. Your earlier tries are kept.";

function forecastCell(forecast) {
  if (!forecast) return h("span.forecast", {}, waiting());
  const wins = h("small", {}, `${chance(forecast.win_chance)} win`);
  return h("span.forecast", {}, h("b", {}, forecast.score.toFixed(1)), wins);
}

function bestCell(game, best, all) {
  if (!best) return h("span.best", {}, waiting());
  const sign = game.lower_is_better ? 1 : -1;
  const keeps = Object.values(all).every((other) => sign * best.found <= sign * other.bound);
  const loses = Object.values(all).some((other) => sign * best.bound > sign * other.found);
  const ends = [...new Set([best.found, best.bound])].sort((a, b) => a - b);
  const title = ends.length > 1 && "The search ran out before it could tell";
  return h("span.best", { title }, h("b", { flags: { keeps, loses } }, ends.join("–")));
}

export function moveChoices(game, fields, table, line) {
  const moves = table?.view.moves ?? [];
  const worth = (question, isKnown) => (isKnown && moves.length ? answer(question, fields) : {});
  const forecasts = worth("forecasts", game.hides_cards);
  const bests = worth("bests", game.has_solver);
  const error = forecasts.error ?? bests.error;
  const isNext = (move) => !line.isOwn && move === line.moves[line.at];
  const isPoor = (move) => forecasts.value?.[move]?.poor && !(isNext(move) && line.isSolvers(line.at + 1));
  const choice = (move) =>
    h(
      "button.choice",
      { "data-move": move, onclick: () => act("play", move) },
      h(
        "span",
        {},
        h("span.words", {}, inFull(move)),
        isPoor(move) && [" ", h("span.tag.poor", {}, "poor")],
        isNext(move) && h("small.next", {}, `what ${inWords(line.player)} plays`),
      ),
      game.hides_cards && forecastCell(forecasts.value?.[move]),
      game.has_solver && bestCell(game, bests.value?.[move], bests.value),
    );
  const headings = h(
    "div.choice.headings",
    {},
    h("h2", {}, table?.won ? "The game is won" : table?.over ? "No move is left that helps" : "Moves"),
    moves.length > 0 && [
      game.hides_cards && h("span.forecast", {}, "Forecast", h("small", {}, "stock unseen")),
      game.has_solver && h("span.best", {}, `Best ${game.outcome}`, game.hides_cards && h("small", {}, "stock known")),
    ],
  );
  const notes = [moves.some(isPoor) && POOR_IS_BLIND, !line.isOwn && moves.length > 0 && NEW_TRY].filter(Boolean);
  return h(
    "section.panel.choices",
    {},
    headings,
    moves.map(choice),
    notes.map((note) => h("p.aside", {}, note)),
    error && problem(error),
  );
}
