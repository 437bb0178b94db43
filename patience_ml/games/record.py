"""What a game must tell the layers above it. They ask this record, never the game's name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import one_of
from patience_ml._types import Array, Record
from patience_ml.decks.pack import Pack
from patience_ml.games.feature_set import FeatureSet

Policy = str | Callable[[Any], str]
BEST = "best"


class Target(NamedTuple):
    """A label that models learn."""

    name: str
    meaning: str
    low: float
    high: float
    is_chance: bool = False
    mean_of: str | None = None  # The label of one random game, if this is its mean.
    ceiling: float | None = None  # The best R² that any model can reach on that label.


class Outcomes(NamedTuple):
    """How some games ended. A search out of budget leaves `proven` false and may leave `may_win` true."""

    values: Array
    won: Array
    may_win: Array
    proven: Array

    @classmethod
    def exact(cls, values: Array, won: Array) -> "Outcomes":
        return cls(values, won, won, np.ones(len(values), bool))


class Wanted(NamedTuple):
    """A condition on a deck's best outcome."""

    low: int = 0
    high: int = 1 << 14
    winnable: bool | None = None

    def met_by(self, best: Outcomes) -> Array:
        in_range = best.proven & (best.values >= self.low) & (best.values <= self.high)
        return in_range if self.winnable is None else in_range & (best.won == self.winnable)


class Line(NamedTuple):
    """The best continuation that a search found, and the bound that no line can pass."""

    value: int
    bound: int
    moves: list[str]


class Estimator(NamedTuple):
    """A way to estimate how often a game can be won."""

    tally: Callable[[int, int, int, int], Array]
    """From seed, start, count and budget: sums of the weights, their squares, and undecided decks."""
    batch: int
    default_count: int
    weighted: bool = False


@dataclass(frozen=True)
class Game(ABC):
    """One game under one choice of rules."""

    name: str
    pack: Pack

    def __getstate__(self) -> Record:
        """Travel to a worker without the cached facts, whose kernels it would have to compile afresh."""
        return {name: value for name, value in vars(self).items() if name != "facts"}

    @property
    @abstractmethod
    def facts(self) -> "Facts":
        """Return the names and figures that describe the game."""

    @abstractmethod
    def settings(self) -> Record:
        """Return the rules in full, as datasets and models record them."""

    @abstractmethod
    def outcomes(self, decks: Array, policy: Policy, seed: int, start: int, budget: int) -> Outcomes:
        """Play decks, the first of which is number `start` of the input."""

    @abstractmethod
    def play(self, deck: Array, policy: Policy, seed: int, index: int, budget: int) -> Record:
        """Play one deck, and return the fields of `patience-ml play`."""

    @abstractmethod
    def solve(self, deck: Array, policy: str, budget: int) -> Record:
        """Solve one deck, and return the fields of `patience-ml solve`."""

    @abstractmethod
    def best_line(self, deck: Array, moves: Sequence[str], budget: int) -> Line:
        """Search on from some moves."""

    @abstractmethod
    def read_moves(self, moves: str | Sequence[str]) -> list[str]:
        """Return moves as people write them in the form that `play` does."""

    @abstractmethod
    def replay(self, deck: Array, moves: Sequence[str]) -> tuple[int, bool]:
        """Check the moves of a whole game one by one, and return its outcome and whether it won."""

    @abstractmethod
    def history(self, deck: Array, moves: Sequence[str]) -> list[Record]:
        """Return the table after each deal or move."""

    @abstractmethod
    def narrate(self, deck: Array, moves: Sequence[str]) -> Iterator[str]:
        """Yield lines that a person can follow with real cards."""

    @abstractmethod
    def advise(self, position: Record, seed: int, budget: int) -> Record:
        """Return the fields of `patience-ml advise` for the arguments that describe a position."""

    @abstractmethod
    def labels(self, decks: Array, seed: int, start: int) -> dict[str, Array]:
        """Return a dataset's labels, all exact."""

    @abstractmethod
    def estimators(self) -> dict[str, Estimator]:
        """Return the ways to estimate winnability."""

    @abstractmethod
    def meets(self, decks: Array, wanted: Wanted, budget: int) -> Array:
        """Flag the decks whose best outcome is proven to meet a condition."""

    def matches(self, seed: int, start: int, count: int, wanted: Wanted, budget: int) -> Array:
        """Return the indices of the shuffles that meet a condition."""
        return start + np.flatnonzero(self.meets(self.pack.shuffles(seed, start, count), wanted, budget))

    @abstractmethod
    def rules_out(self, wanted: Wanted) -> str | None:
        """Say why no deck can meet a condition, if that is plain without a search."""

    def match_batch(self, wanted: Wanted) -> int:
        """Return about as many shuffles as `matches` takes in a tenth of a second."""
        return self.facts.batch[BEST]

    def win_rate(self, deck: Array) -> float | None:
        """Return how often a sensible player who cannot see the stock wins, if the game has a stock."""
        return None

    def remarks(self) -> list[str]:
        """Return what a user should know about these rules before reading any result."""
        return []

    def policy(self, policy: Policy | None) -> Policy:
        """Check a policy's name, or return the default one."""
        if callable(policy):
            return policy
        names = self.facts.policies
        return names[0] if policy is None else one_of(f"a policy of {self.name}", policy, names)


@dataclass(frozen=True)
class Facts:
    """The names and figures that describe a game."""

    title: str
    outcome: str
    best: str
    lower_is_better: bool
    direction: str
    """Which way is good, in words."""
    policies: tuple[str, ...]
    budget: int
    """The default node budget of a search."""
    batch: dict[str, int]
    """For each policy, about as many decks as it plays in a tenth of a second."""
    features: FeatureSet
    targets: tuple[Target, ...]
    """The first is the one that clusters are ordered by. Empty if the game has no exact labels."""
    dataset_count: int
    shard_size: int
