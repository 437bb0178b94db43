// The review of the moves so far: where the best result went, and whether by bad play or bad luck.

import { h } from "./dom.js";
import { inFull } from "./move_words.js";
import { answer } from "./server.js";
import { chance, problem, waiting } from "./widgets.js";

const quoted = (move) => h("b", {}, inFull(move));

function verdict(review) {
  const forecast = (move) =>
    `${review[`${move}_score_predicted`].toFixed(1)} with ${chance(review[`${move}_win_chance`])} to win`;
  if (review.mistake_score_predicted === null) return "Every card was in sight.";
  if (review.mistake_kind === "unlucky") {
    return "By the cards in sight, no move was clearly better. Only the stock's order told against it.";
  }
  return [
    "By the cards in sight, ",
    quoted(review.sound_move),
    ` was better: a forecast of ${forecast("sound")}, against ${forecast("mistake")}.`,
  ];
}

function findings(game, review) {
  if (!review.mistake_proven) return h("p", {}, "Undecided: the search ran out before it could place a mistake.");
  if (!review.mistake) {
    return h("p", {}, `Nothing is lost so far: the best ${game.outcome} is ${review.best_from_here}, as at the start.`);
  }
  return [
    h(
      "p",
      {},
      `At move ${review.mistake_number}, `,
      quoted(review.mistake),
      ` left a best ${game.outcome} of ${review.best_after_mistake}. `,
      quoted(review.better_move),
      " would have kept the best result.",
    ),
    h("p", {}, verdict(review)),
  ];
}

function actions(review, line) {
  return h(
    "div.row",
    {},
    review.mistake && h("button", { onclick: () => line.stepTo(review.mistake_number - 1) }, "Go to that move"),
    review.continuation.length > 0 &&
      h("button", { onclick: () => line.continueWith(review.continuation) }, "Best play from here"),
  );
}

export function reviewPanel(game, fields, line) {
  const { value: review, error } = answer("review", fields);
  const kind = review?.mistake_kind;
  const tag = kind && h(`span.tag.${kind}`, {}, kind === "poor" ? "bad play" : "bad luck");
  const content = review ? [findings(game, review), actions(review, line)] : waiting();
  return h("section.panel.review", {}, h("h2", {}, "Review", tag), error ? problem(error) : content);
}
