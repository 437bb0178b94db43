"""What every kind of model offers: decks in, uncalibrated guesses out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from patience_ml._types import Array, Decks, FeatureMatrix
from patience_ml.games.subject import Subject, Target

DECIMALS = 3


@dataclass(frozen=True)
class Inputs:
    """Some decks, and their features. A model takes from them only what its card says."""

    decks: Decks
    features: FeatureMatrix

    @classmethod
    def of(cls, subject: Subject, decks: Decks) -> "Inputs":
        return cls(decks, subject.features.compute(decks))

    def __len__(self) -> int:
        return len(self.decks)

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.decks[rows], self.features[rows])


class Guesses(NamedTuple):
    """A deck a row."""

    values: Mapping[str, Array]
    """By target. For a chance, anything that rises with it."""
    spreads: Mapping[str, Array]
    """For each target that is not a chance, anything that grows with the error to expect."""
    cards: Array | None = None
    """A chance for each card, if the model has them."""


class Model(Protocol):
    @property
    def batch(self) -> int:
        """Return about as many decks as it takes in a tenth of a second."""

    def guess(self, inputs: Inputs) -> Guesses: ...


def in_range(target: Target, values: Array) -> Array:
    return np.clip(values.astype(float), target.low, target.high).round(DECIMALS)
