"""What every kind of model offers: decks in, uncalibrated guesses out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks, FeatureMatrix, Labels
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.games.subject import Subject, Target

DECIMALS = 3


class Inputs:
    """Some decks, and their features, which are computed only when they are first asked for."""

    def __init__(self, decks: Decks, features: FeatureMatrix | Callable[[Decks], FeatureMatrix]) -> None:
        self.decks = decks
        self._features = features

    @classmethod
    def of(cls, subject: Subject, decks: Decks) -> "Inputs":
        return cls(decks, subject.features.compute)

    @property
    def features(self) -> FeatureMatrix:
        if callable(self._features):
            self._features = self._features(self.decks)
        return self._features

    def __len__(self) -> int:
        return len(self.decks)

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.decks[rows], self._features if callable(self._features) else self._features[rows])


class Guesses(NamedTuple):
    """A deck a row."""

    values: Mapping[str, Array]
    """By target. For a chance, anything that rises with it."""
    spreads: Mapping[str, Array] = {}
    """For each target that is surer of some decks than of others, anything that grows with the error to expect."""
    cards: Array | None = None
    """A chance for each card, if the model has them."""
    walks: Array | None = None
    """The score after each deal, if the model imagines the game."""
    limits: Mapping[str, tuple[Array, Array]] = {}
    """For some targets, the least and the most that the model is sure each deck's truth can be."""

    def spread(self, name: str) -> Array:
        return self.spreads.get(name, np.ones(len(self.values[name])))


POLICY, CHOICES, HOPS = "policy", "choices", "hops"


class Difference(NamedTuple):
    """A table on which a model and the engine differ."""

    piles: str
    model: str
    engine: str


class Proof(NamedTuple):
    """Learned rules beside the engine, on every arrangement of the cards that matter."""

    of: str
    """POLICY, CHOICES or HOPS."""
    arrangements: int
    differing: int
    example: Difference | None
    is_exhaustive: bool = True
    """False if the model looks at more than an arrangement shows."""
    missed: int = 0
    """The decks on which the rules were seen to give a wrong answer."""

    @property
    def verdict(self) -> str:
        if self.differing or self.missed:
            return "refuted"
        return "proved" if self.is_exhaustive else "undecided"


class Model(ABC):
    """It is made from the game's subject, its card's features and graphs, and a reader of its files."""

    batch: int
    """About as many decks as it takes in a tenth of a second."""
    slow: tuple[str, ...] = ()
    """The targets that it has to search for."""
    proved: tuple[str, ...] = ()
    """The targets whose rules are proved right, and so hold for any deck, however unusual."""

    @abstractmethod
    def guess(self, inputs: Inputs) -> Guesses: ...

    def guess_one(self, inputs: Inputs, target: str) -> Guesses:
        """Guess at least one target, if that is quicker than all."""
        return self.guess(inputs)

    def rules(self) -> list[str]:
        """Return, as sentences, any rules that it has learned."""
        return []

    def prove(self, pack: Pack, on: Workers, decks: Decks, labels: Labels) -> dict[str, Proof]:
        """Check the rules behind each target against the engine, and against some decks' exact answers."""
        return {}


def in_range(target: Target, values: Array) -> Array:
    return np.clip(values.astype(float), target.low, target.high).round(DECIMALS)
