"""The Patience family's `Solver`."""

from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Deck, Decks
from patience_ml.decks.pack import Pack
from patience_ml.games.game import BEST
from patience_ml.games.patience import best, search
from patience_ml.games.patience.best import tidy
from patience_ml.games.patience.cards import CODES, Rules
from patience_ml.games.patience.policies import StandardPlayer
from patience_ml.games.patience.position import DEAL, PatiencePosition
from patience_ml.games.patience.transcripts import Transcripts
from patience_ml.games.players import Line, Outcomes, Played, Run, Solution, Solver, Wanted, WinCounter, WinTally


class Answers(TypedDict):
    best_score: int
    winnable: bool | None
    proven: bool


def _answers(score: int, may_win: bool, proven: bool) -> Answers:
    return {"best_score": score, "winnable": None if may_win and score else score == 0, "proven": proven}


@dataclass(frozen=True)
class PatienceSolver(Solver):
    pack: Pack
    rules: Rules
    suits: int
    best_name = "best_score"

    @property
    def batch(self) -> int:
        return 1000 if self.rules.compulsory_discards else 1

    @property
    def budget(self) -> int:
        return 32_000_000 if self.rules.has_spares else 20_000_000

    def first_deal(self, deck: Deck) -> PatiencePosition:
        return PatiencePosition.of(deck, self.rules).play([DEAL])

    def best_line(self, position: Any, budget: int) -> Line:
        opening = [] if position.deals else [DEAL]
        dealt = position.copy().play(opening)
        line = best.best_line(dealt, budget)
        return line._replace(moves=opening + tidy(dealt, line))

    def transcripts(self, decks: Decks, budget: int) -> tuple[Transcripts, Array]:
        """Where discards are compulsory, return the best games and which are proven."""
        pruning = search.SearchPruning()
        return search.best_games(best.workspace(), decks, CODES, self.rules, pruning, self.suits, budget)

    def _best_games(self, decks: Decks, budget: int) -> list[tuple[Played, bool]]:
        """Return each deck's best game, and whether a win is still possible."""
        found = {}
        if self.rules.compulsory_discards:
            written, proven = self.transcripts(decks, budget)
            games = written.games(len(self.pack), self.suits, proven=True)
            found = {row: (games[row], games[row].won) for row in np.flatnonzero(proven).tolist()}
        return [found.get(row) or self._best_game(decks[row], budget) for row in range(len(decks))]

    def _best_game(self, deck: Deck, budget: int) -> tuple[Played, bool]:
        position = PatiencePosition.of(deck, self.rules)
        line = self.best_line(position, budget)
        return Played.of(position.play(line.moves), line.value == line.bound), line.bound == 0

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return [game for game, _ in self._best_games(decks, run.budget)]

    def outcomes(self, decks: Decks, run: Run, verdict_only: bool = False) -> Outcomes:
        if not self.rules.compulsory_discards:
            lines = [best.best_line(self.first_deal(deck), run.budget, verdict_only=verdict_only) for deck in decks]
            scores = np.array([line.value for line in lines])
            bounds = np.array([line.bound for line in lines])
            return Outcomes(scores, scores == 0, bounds == 0, scores == bounds)
        pruning = search.SearchPruning()
        left, proven = search.fewest_left(best.workspace(), decks, CODES, self.rules, pruning, self.suits, run.budget)
        scores = left - np.int8(self.suits)
        if not proven.all():  # A search cut short must not do worse than plain play.
            scores = np.minimum(scores, StandardPlayer(self.rules, self.suits).walks(decks)[:, -1])
        won = scores == 0
        return Outcomes(scores, won, won | ~proven, proven | won)

    def solve(self, decks: Decks, policy: str, budget: int, with_moves: bool) -> list[Solution]:
        if policy not in ("standard", BEST):
            raise SettingError(f"solving this game takes no policy: `play --policy {policy}` plays one")
        if with_moves:
            return [
                Solution(_answers(game.outcome, may_win, bool(game.proven)), game.moves)
                for game, may_win in self._best_games(decks, budget)
            ]
        scores, _, may_win, proven = self.outcomes(decks, Run(budget=budget))
        return [Solution(answers, ()) for answers in map(_answers, scores.tolist(), may_win.tolist(), proven.tolist())]

    def _tally(self, seed: int, start: int, count: int, budget: int) -> WinTally:
        solved = self.outcomes(self.pack.shuffles(seed, start, count), Run(budget=budget), verdict_only=True)
        wins = int(solved.won.sum())
        return WinTally(wins, wins, int(solved.may_win.sum()) - wins)

    def win_counters(self) -> dict[str, WinCounter]:
        return {"solving": WinCounter(self._tally, self.batch, 200 * self.batch)}

    def meets(self, decks: Decks, wanted: Wanted, budget: int) -> Array:
        wins_only = bool(wanted.winnable) or wanted.high == 0
        return wanted.met_by(self.outcomes(decks, Run(budget=budget), verdict_only=wins_only))

    def rules_out(self, wanted: Wanted) -> str | None:
        if wanted.winnable is not None and (wanted.low > 0 if wanted.winnable else wanted.high == 0):
            return "a deal is winnable exactly when its best score is 0"
        worst = len(self.pack) - self.suits
        return f"no score is above {worst}" if wanted.low > worst else None
