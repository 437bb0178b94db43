"""The Patience family as a `Game`, and what its models learn, are shown and are checked against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np

from patience_ml._errors import DeckError, SettingError
from patience_ml._types import Array, Deck, Decks, Labels
from patience_ml.decks.pack import PILES, Pack, suited_pack
from patience_ml.games.game import Game, Grader, Parts
from patience_ml.games.patience import best, policies, transcripts
from patience_ml.games.patience.cards import ACES_UP, ACES_UP_APP, CARD_OF, CODES, PATIENCE, Rules, may_move
from patience_ml.games.patience.features import features_of
from patience_ml.games.patience.graders import casual_wins, total_score
from patience_ml.games.patience.position import DEAL, PatiencePosition, Shift, read_moves
from patience_ml.games.patience.solver import PatienceSolver
from patience_ml.games.players import Run
from patience_ml.games.subject import Storage, Subject, Target, Turns

_CHANCE_OF_MOVING = 0.6


def _tables(rules: Rules, play_turn: Callable[[PatiencePosition], None], decks: Decks) -> list[list[list[list[int]]]]:
    games = []
    for deck in decks:
        position = PatiencePosition.of(deck, rules)
        tables = []
        while position.stock:
            position.push(DEAL)
            play_turn(position)
            tables.append([[CARD_OF[code] for code in pile] for pile in position.piles])
        games.append(tables)
    return games


def _free_turn(position: PatiencePosition) -> None:
    choices = Random(bytes(position.tops() + position.stock))  # A deck is always played the same way.
    while True:
        position.discard_all()
        shifts = [move for move in position.legal_moves() if isinstance(move, Shift)]
        if not shifts or choices.random() >= _CHANCE_OF_MOVING:
            return
        position.push(shifts[int(choices.random() * len(shifts))])


def _codes(tops: Array, heights: Array) -> Array:
    return np.ascontiguousarray(CODES.take(tops) * (heights > 0))


def _step(rules: Rules, tops: Array, heights: Array) -> Array:
    return transcripts.standard_steps(_codes(tops, heights), np.ascontiguousarray(heights), rules.any_card_moves)


def _legal(rules: Rules, tops: Array, heights: Array) -> Array:
    codes = _codes(tops, heights)
    movable = may_move(codes.T, rules.any_card_moves) & ((0 if rules.lone_moves else 1) < heights.T)
    legal = np.empty((PILES, PILES + 1, len(codes)), bool)
    legal[:, :PILES] = movable[:, None] & (heights.T == 0)
    legal[:, PILES] = transcripts.beaten_piles(codes)
    return legal


def turns_of(rules: Rules) -> Turns:
    return Turns(
        standard=partial(_tables, rules, policies.standard_turn),
        free=partial(_tables, rules, _free_turn),
        step=partial(_step, rules),
        legal=partial(_legal, rules),
    )


_WINNABLE = Target("winnable", "chance that some play wins", 0, 1, is_chance=True)


@dataclass(frozen=True)
class _Exact:
    """With compulsory discards, every deck can be solved."""

    standard: policies.StandardPlayer
    solver: PatienceSolver

    def scores(self, decks: Decks) -> Array:
        return self.standard.walks(decks)[:, -1]

    def labels(self, decks: Decks, run: Run) -> Labels:
        walks = self.standard.walks(decks)
        solved = self.solver.outcomes(decks, Run())
        if not solved.proven.all():
            raise DeckError("a deck has more positions in one turn than the solver can hold")
        return {"score": walks[:, -1], "best_score": solved.values, "winnable": solved.won, "walk": walks}

    def lessons(self, decks: Decks, run: Run) -> Labels:
        sizes = range(PILES, decks.shape[1] + 1, PILES)
        best_so_far = [self.solver.outcomes(decks[:, :size].copy(), Run(budget=run.budget)).values for size in sizes]
        return {
            "standard_discards": self.standard.transcripts(decks).discard_deals(decks),
            "best_discards": self.solver.transcripts(decks, run.budget)[0].discard_deals(decks),
            "best_walk": np.column_stack(best_so_far),
        }


@dataclass(frozen=True)
class _Bounded:
    """Under the apps' rules, a search may end with only a range for the best score."""

    solver: PatienceSolver

    def labels(self, decks: Decks, run: Run) -> Labels:
        solved = self.solver.outcomes(decks, Run(budget=self.solver.budget))
        return {
            "best_score": np.where(solved.proven, solved.values, np.nan),
            "winnable": np.where(solved.won == solved.may_win, solved.won, np.nan),
        }

    def lessons(self, decks: Decks, run: Run) -> Labels:
        """`left` flags the cards that the best game found leaves. It is a label only if the two scores agree."""
        found = np.empty(len(decks), np.int8)
        bound = np.empty(len(decks), np.int8)
        left = np.empty(decks.shape, bool)
        for row, deck in enumerate(decks):
            position = self.solver.first_deal(deck)
            found[row], bound[row], moves = best.best_line(position, run.budget)
            left[row] = np.isin(CODES[deck], np.concatenate(position.play(moves).piles))
        return {"best_found": found, "lower_bound": bound, "left": left}


def subject_of(pack: Pack, standard: policies.StandardPlayer, solver: PatienceSolver) -> Subject:
    worst = len(pack) - pack.suits
    score = Target("score", f"cards left by the standard policy, minus {pack.suits}", 0, worst)
    best_score = Target("best_score", f"cards left by the best play, minus {pack.suits}", 0, worst)
    is_full = len(pack) == len(CODES)
    if solver.rules.compulsory_discards:
        exact = _Exact(standard, solver)
        return Subject(
            targets=(score, best_score, _WINNABLE._replace(is_rare=is_full and not solver.rules.any_card_moves)),
            features=features_of(pack),
            labels=exact.labels,
            storage=Storage(default_count=60_000, shard_size=20_000),
            network="patience" if is_full else None,
            lessons=exact.lessons,
            card_meaning="left by the standard policy",
            lone_labels={score.name: exact.scores},
            turns=turns_of(solver.rules),
        )
    bounded = _Bounded(solver)
    return Subject(
        targets=(best_score, _WINNABLE),
        features=features_of(pack),
        labels=bounded.labels,
        storage=None,
        network="apps" if is_full else None,
        lessons=bounded.lessons,
        card_meaning="left by the best play",
    )


OPTIONS = ("ranks", "suits", *Rules._fields)
_CASUAL_GAMES = 1000
_PERSISTENT_PLAYERS = 64
_TRIES = 100
_FAMILY = {
    "patience": ("Patience", PATIENCE),
    "aces-up": ("Aces Up", ACES_UP),
    "aces-up-app": ("Aces Up, as the apps play it", ACES_UP_APP),
}


def _winnable(solver: PatienceSolver, decks: Decks, budget: int) -> list[bool | None]:
    _, won, may_win, _ = solver.outcomes(decks, Run(budget=budget), verdict_only=True)
    return [bool(is_won) if is_won == is_open else None for is_won, is_open in zip(won, may_win, strict=True)]


def _win_rate(rules: Rules, suits: int, deck: Deck) -> float:
    return casual_wins(deck, CODES, rules.any_card_moves, suits, _CASUAL_GAMES) / _CASUAL_GAMES


def _resistance(rules: Rules, suits: int, deck: Deck) -> float:
    return total_score(deck, CODES, rules, suits, _PERSISTENT_PLAYERS, _TRIES) / (_PERSISTENT_PLAYERS * _TRIES)


def make(name: str, ranks: int = 13, suits: int = 4, **switches: bool) -> Game:
    for switch, value in switches.items():
        if not isinstance(value, bool):
            raise SettingError(f"{switch} must be True or False, not {value!r}")
    title, plain_rules = _FAMILY[name]
    rules = plain_rules._replace(**switches)
    pack = suited_pack(ranks, suits)
    suits = int(suits)
    standard = policies.StandardPlayer(rules, suits)
    solver = PatienceSolver(pack, rules, suits)
    return Game(
        name=name,
        title=title,
        pack=pack,
        start=partial(PatiencePosition.of, rules=rules),
        read_moves=read_moves,
        outcome_name="score",
        lower_is_better=True,
        direction="Lower is better: a score of 0 wins.",
        settings={"ranks": int(ranks), "suits": suits, **rules._asdict()},
        parts=Parts(
            players={
                "standard": standard,
                "careful": policies.CarefulPlayer(rules),
                "discards-only": policies.DiscardingPlayer(rules, suits),
            },
            solver=solver,
            adviser=partial(policies.advise, pack, rules),
            forecaster=policies.forecasts,
            grader=Grader(
                partial(_winnable, solver), partial(_win_rate, rules, suits), partial(_resistance, rules, suits)
            ),
            subject=subject_of(pack, standard, solver),
        ),
    )
