"""What a game's solver offers the layers above it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.pack import Pack
from patience_ml.games.players import Outcomes, Player, Run
from patience_ml.games.position import Move, Position


class Line(NamedTuple):
    """The best continuation that a search found, and the bound that no line can pass."""

    value: int
    bound: int
    moves: list[Any]


class Solution(NamedTuple):
    """What solving a deck says of it, and a best game."""

    answers: Mapping[str, object]
    moves: Sequence[Move]


class Wanted(NamedTuple):
    """A condition on a deck's best outcome."""

    low: int = 0
    high: int = 1 << 14
    winnable: bool | None = None

    def met_by(self, best: Outcomes) -> Array:
        in_range = best.proven & (best.values >= self.low) & (best.values <= self.high)
        return in_range if self.winnable is None else in_range & (best.won == self.winnable)


class WinTally(NamedTuple):
    """Sums over some decks. A plain win has a weight of 1."""

    weights: float
    squares: float
    undecided: int = 0


class WinCounter(NamedTuple):
    """A way to estimate how often a game can be won."""

    tally: Callable[[int, int, int, int], WinTally]
    """From seed, start, count and budget."""
    batch: int
    default_count: int
    weighted: bool = False


class Solver(Player):
    """The player who knows the deck, and plays it as well as it can be played."""

    pack: Pack

    @property
    @abstractmethod
    def best_name(self) -> str:
        """Return the field that holds the best outcome."""

    @property
    @abstractmethod
    def budget(self) -> int:
        """Return the nodes that a search gets by default."""

    @abstractmethod
    def best_line(self, position: Position[Any], budget: int) -> Line:
        """Search on from a position."""

    @abstractmethod
    def solve(self, decks: Decks, policy: str, budget: int, with_moves: bool) -> list[Solution]:
        """Return the fields of `patience-ml solve`."""

    @abstractmethod
    def win_counters(self) -> dict[str, WinCounter]:
        """Return the ways to estimate winnability."""

    def meets(self, decks: Decks, wanted: Wanted, budget: int) -> Array:
        """Flag the decks whose best outcome is proven to meet a condition."""
        return wanted.met_by(self.outcomes(decks, Run(budget=budget)))

    def matches(self, seed: int, start: int, count: int, wanted: Wanted, budget: int) -> Array:
        """Return the indices of the shuffles that meet a condition."""
        return start + np.flatnonzero(self.meets(self.pack.shuffles(seed, start, count), wanted, budget))

    def match_batch(self, wanted: Wanted) -> int:
        """Return about as many shuffles as `matches` takes in a tenth of a second."""
        return self.batch

    def rules_out(self, wanted: Wanted) -> str | None:
        """Say why no deck can meet a condition, if that is plain without a search."""
        return None
