// The review of a whole game: its mistakes, and how much went to poor play and how much to bad luck.

import { act } from "./actions.js";
import { state } from "./address.js";
import { h } from "./dom.js";
import { inFull } from "./move_words.js";
import { saveChooser } from "./save_chooser.js";
import { searchLonger } from "./search_longer.js";
import { answer } from "./server.js";
import { chance, counted, problem, waiting } from "./widgets.js";

export const KINDS = { poor: "poor play", unlucky: "bad luck" };

let saveFailure = null; // { error, address }
let last = null; // While a game grows, its review stays up until the next one comes: { game, deck, moves, review }.

// It is of every move that has been seen, so stepping through the game leaves it as it is.
export function reviewOf(game, deck, line) {
  if (!line.isReady) return {};
  const fields = { game: game.name, deck, moves: line.seen.join(), search: state().search };
  const { value, error } = answer("review", fields);
  if (value) last = { game, deck, moves: line.seen, review: value };
  const holds = last?.game === game && last.deck === deck && last.moves.every((move, at) => move === line.seen[at]);
  return { ...(holds && last.review), error, isKnown: holds, isFresh: Boolean(value) };
}

function summary(game, review) {
  const { mistakes, mistakes_proven: isProven } = review;
  const best = `The best ${game.outcome} after the last move is ${review.best_from_here}`;
  if (!mistakes.length && !isProven) return "No mistake has been found.";
  if (!mistakes.length) return `No move was poor, and nothing is lost. ${best}, as at the start.`;
  const lostTo = (sought) => {
    const cards = mistakes.reduce((sum, { kind, cost }) => sum + (kind === sought ? (cost ?? 0) : 0), 0);
    if (!isProven && !cards) return "nothing that is known";
    return [isProven ? "" : "at least ", h("b", {}, counted(cards, "card"))];
  };
  return [
    ["Poor play cost ", lostTo("poor"), game.hides_cards && [", and bad luck ", lostTo("unlucky")], ". "],
    review.proven_from_here && `${best}.`,
  ];
}

function entry(line, { number, move, kind, cost }) {
  const isOnTable = line.at === number - 1;
  const onclick = () => {
    act("stepTo", number - 1);
    document.querySelector(".table").scrollIntoView({ block: "nearest" });
  };
  return h(
    "button.choice.mistake",
    { title: "Go to that move", "aria-current": isOnTable || undefined, onclick },
    h("span.words", {}, `${number}. `, inFull(move)),
    h(`span.tag.${kind}`, {}, KINDS[kind]),
    h("span.cost", {}, cost === null ? "undecided" : cost ? `cost ${cost}` : "no cost"),
  );
}

function firstLoss(review) {
  const quoted = (move) => h("b", {}, inFull(move));
  const winsMore = review.sound_win_chance > review.mistake_win_chance; // If not, the gap in wins is only noise.
  const wins = (move) => (winsMore ? ` with ${chance(review[`${move}_win_chance`])} to win` : "");
  const forecast = (move) => review[`${move}_score_predicted`].toFixed(1) + wins(move);
  const better = () => [
    review.sound_move === review.better_move ? "it" : quoted(review.sound_move),
    ` was better: a forecast of ${forecast("sound")}, against ${forecast("mistake")}.`,
  ];
  return h(
    "p",
    {},
    `Move ${review.mistake_number} first lost the best result. `,
    [quoted(review.better_move), " would have kept it."],
    review.mistake_score_predicted !== null && [
      " Judged by the cards in sight, ",
      review.mistake_kind === "poor" ? better() : "no move was clearly better there.",
    ],
  );
}

function findings(catalogue, game, line, review) {
  const isUndecided = review.isFresh && !(review.mistakes_proven && review.mistake_proven);
  return [
    h("p.summary", {}, summary(game, review)),
    isUndecided && searchLonger(catalogue, "Undecided: the search ran out before it could weigh every move."),
    review.mistakes.length > 0 && [
      h("div.mistakes", {}, review.mistakes.map((mistake) => entry(line, mistake))),
      h("p.aside", {}, "A cost is the cards that a move took from the best result. Choose a move to go to it."),
    ],
    review.mistake && firstLoss(review),
  ];
}

export function reviewPanel(catalogue, game, line, review) {
  const content = review.isKnown && findings(catalogue, game, line, review);
  return h(
    "section.panel.review",
    {},
    h("h2", {}, "Review ", !review.isFresh && !review.error && waiting()),
    h("div.findings", {}, review.error ? problem(review.error) : content),
    h(
      "div.row",
      {},
      h("button", { onclick: line.watchBestFromHere }, "Best play from here"),
      saveChooser(catalogue, (error) => (saveFailure = error && { error, address: location.hash })),
    ),
    saveFailure?.address === location.hash && h("p.error", { role: "alert" }, saveFailure.error),
  );
}
