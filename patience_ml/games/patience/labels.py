"""What models of the Patience games learn."""

from dataclasses import dataclass

import numpy as np

from patience_ml._errors import DeckError
from patience_ml._types import Array, Decks, Labels
from patience_ml.decks.pack import PILES, Pack
from patience_ml.games.patience.cards import CODES
from patience_ml.games.patience.features import SIZE, features_of
from patience_ml.games.patience.players import watching
from patience_ml.games.patience.players.policies import StandardPlayer
from patience_ml.games.patience.solver import best
from patience_ml.games.patience.solver.interface import PatienceSolver
from patience_ml.games.players import Run
from patience_ml.games.subject import Storage, Subject, Target

_WINNABLE = Target("winnable", "chance that some play wins", 0, 1, is_chance=True)


@dataclass(frozen=True)
class _Exact:
    """With compulsory discards, every deck can be solved."""

    standard: StandardPlayer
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


def subject_of(pack: Pack, standard: StandardPlayer, solver: PatienceSolver) -> Subject:
    worst = len(pack) - pack.suits
    score = Target("score", f"cards left by the standard policy, minus {pack.suits}", 0, worst)
    best_score = Target("best_score", f"cards left by the best play, minus {pack.suits}", 0, worst)
    is_full = len(pack) == SIZE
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
            turns=watching.turns_of(solver.rules),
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
