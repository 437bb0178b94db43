"""Chatham's three strategies, as players."""

from dataclasses import dataclass
from itertools import pairwise

from patience_ml._types import Decks
from patience_ml.games.no_deal.engine import steps
from patience_ml.games.no_deal.position import moves_of
from patience_ml.games.no_deal.rules import Rules
from patience_ml.games.players import Outcomes, Played, Player, Run


@dataclass(frozen=True)
class Strategy(Player):
    rules: Rules
    number: int
    """Its place in `steps.POLICIES`."""
    batch = 100_000

    def _play(self, decks: Decks, run: Run, keep_ways: bool) -> list[Played]:
        lengths, won, ways, ends = steps.play_all(decks, self.rules, self.number, run.seed, run.first, keep_ways)
        moves = moves_of(ways.tolist())
        starts = [0, *ends.tolist()]
        lines = [moves[start:end] for start, end in pairwise(starts)]
        return list(map(Played, lengths.tolist(), won.tolist(), lines))

    def games(self, decks: Decks, run: Run) -> list[Played]:
        return self._play(decks, run, keep_ways=True)

    def results(self, decks: Decks, run: Run) -> list[Played]:
        return self._play(decks, run, keep_ways=False)

    def outcomes(self, decks: Decks, run: Run) -> Outcomes:
        lengths, won, _, _ = steps.play_all(decks, self.rules, self.number, run.seed, run.first, False)
        return Outcomes.exact(lengths, won)
