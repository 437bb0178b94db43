// The review of a game: its mistakes, and how much went to poor play and how much to bad luck.

import { state } from "./address.js";
import { h } from "./dom.js";
import { failureOf } from "./failure.js";
import { inFull } from "./move_words.js";
import { saveChooser } from "./save_chooser.js";
import { searchLonger } from "./search_longer.js";
import { answer } from "./server.js";
import { reveal } from "./sight.js";
import { chance, problem, waiting } from "./widgets.js";

export const KINDS = { poor: "poor play", unlucky: "bad luck" };
export const POOR_IS_BLIND = "Poor play is judged without seeing the stock, so a poor move may turn out well.";

const last = {}; // While a game grows, its review stays up until the next one comes: { game, deck, moves, review }.

function reviewAfter(part, game, deck, line) {
  const moves = line[part];
  const fields = { game: game.name, deck, moves: moves.join(), search: state().search };
  const { value, error } = answer("review", { ...fields, whose: line.isOwn ? "your" : "its" });
  if (value) last[part] = { game, deck, moves, review: value };
  const old = last[part];
  const holds = old?.game === game && old.deck === deck && old.moves.every((move, at) => move === moves[at]);
  return { ...(holds && old.review), error, isFresh: Boolean(value) };
}

// It is of the game as it stands. Mistakes that lie ahead stay listed, so that each is a way to its move.
export function reviewOf(game, deck, line) {
  if (!line.isReady) return {};
  const review = reviewAfter("played", game, deck, line);
  const { mistakes = review.mistakes ?? [] } = reviewAfter("seen", game, deck, line);
  return { ...review, mistakes: mistakes.filter(({ number, cost }) => cost || !line.isSolvers(number)) };
}

// The table may show that position already, and then no redraw would lead there.
const toTable = (href) => ({ href, onclick: () => reveal(".table") });

function entry(line, { number, move, kind, cost }) {
  const isOnTable = line.at === number - 1;
  return h(
    "a.button.choice.mistake",
    { title: "Go to that move", "aria-current": isOnTable || undefined, ...toTable(line.linkTo(number - 1)) },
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

function mistakeList(game, line, mistakes, isPoorExplained) {
  const made = mistakes.filter(({ number }) => number <= line.at);
  const ahead = mistakes.slice(made.length);
  return [
    h(
      "div.mistakes",
      {},
      made.map((mistake) => entry(line, mistake)),
      ahead.length > 0 && h("p.aside.ahead", {}, line.isOwn ? "Undone, and not counted:" : "Still to come:"),
      ahead.map((mistake) => entry(line, mistake)),
    ),
    h("p.aside", {}, "A cost is the cards that a move took from the best result. Choose a move to go to it."),
    game.hides_cards && !isPoorExplained && h("p.aside", {}, POOR_IS_BLIND),
  ];
}

export function reviewPanel(catalogue, game, line, review, isPoorExplained) {
  const isUndecided = review.isFresh && !(review.mistakes_proven && review.mistake_proven);
  const findings = [
    h("p.summary", {}, review.summary),
    isUndecided && searchLonger(catalogue, "Undecided: the search ran out before it could weigh every move."),
    review.mistakes?.length > 0 && mistakeList(game, line, review.mistakes, isPoorExplained),
    review.mistake && firstLoss(review),
  ];
  return h(
    "section.panel.review",
    {},
    h("h2", {}, "Review ", !review.isFresh && !review.error && waiting()),
    h("div.findings", {}, review.error ? problem(review.error) : findings),
    failureOf("save"),
    h("div.row", {}, h("a.button", toTable(line.linkToBest), "Best play from here"), saveChooser(catalogue, game)),
  );
}
