// The review of a whole game: its mistakes, and how much went to poor play and how much to bad luck.

import { act } from "./actions.js";
import { state } from "./address.js";
import { h } from "./dom.js";
import { inFull } from "./move_words.js";
import { saveChooser } from "./save_chooser.js";
import { searchLonger } from "./search_longer.js";
import { answer } from "./server.js";
import { chance, problem, waiting } from "./widgets.js";

export const KINDS = { poor: "poor play", unlucky: "bad luck" };
export const POOR_IS_BLIND = "Poor play is judged without seeing the stock, so a poor move may turn out well.";

let opened = {}; // The result of the last save that was chosen: { result, address }.
let last = null; // While a game grows, its review stays up until the next one comes: { game, deck, moves, review }.

// It is of every move that has been seen, so stepping through the game leaves it as it is.
export function reviewOf(game, deck, line) {
  if (!line.isReady) return {};
  const fields = { game: game.name, deck, moves: line.seen.join(), search: state().search };
  const { value, error } = answer("review", { ...fields, watched: !line.isOwn });
  if (value) last = { game, deck, moves: line.seen, review: value };
  const holds = last?.game === game && last.deck === deck && last.moves.every((move, at) => move === line.seen[at]);
  return { ...(holds && last.review), error, isKnown: holds, isFresh: Boolean(value) };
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
    h("p.summary", {}, review.summary),
    isUndecided && searchLonger(catalogue, "Undecided: the search ran out before it could weigh every move."),
    review.mistakes.length > 0 && [
      h("div.mistakes", {}, review.mistakes.map((mistake) => entry(line, mistake))),
      h("p.aside", {}, "A cost is the cards that a move took from the best result. Choose a move to go to it."),
      game.hides_cards && h("p.aside", {}, POOR_IS_BLIND),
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
      saveChooser(catalogue, (result) => (opened = { result, address: location.hash })),
    ),
    opened.address === location.hash && h("p.error", { role: "alert" }, opened.result.error),
  );
}
