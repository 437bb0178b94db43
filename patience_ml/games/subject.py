"""A game as a subject of learning: what is predicted, from what, and where the exact answers come from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from patience_ml._types import Array, Decks, Labels
from patience_ml.games.feature_set import FeatureSet
from patience_ml.games.players import Run


class Target(NamedTuple):
    """A label that models learn."""

    name: str
    meaning: str
    low: float
    high: float
    is_chance: bool = False
    is_whole: bool = True
    mean_of: str | None = None
    """The label of one random game, if this is its mean."""
    is_rare: bool = False
    """Whether it is true too seldom for named features alone to learn it."""
    bound: str | None = None
    """A feature that the target is proven never to exceed. It is also the baseline."""


class Storage(NamedTuple):
    """The sizes of a game's datasets."""

    default_count: int
    shard_size: int


class Turns(NamedTuple):
    """The standard policy of a game of deals, for a model to watch and to be checked against."""

    tables: Callable[[Decks], list[list[list[list[int]]]]]
    """For each deck and each of its turns, the piles at the turn's end, each from the bottom up."""
    step: Callable[[Array, Array], Array]
    """From `[table, pile]` arrays of top cards and of heights, to two rows: the pile that the policy next takes a
    card from, or -1 if the turn is over, and the pile that it puts the card on, or -1."""


@dataclass(frozen=True)
class Subject:
    targets: tuple[Target, ...]
    """The first is the one that clusters are ordered by."""
    features: FeatureSet
    labels: Callable[[Decks, Run], Labels]
    """Every label is exact. One that a search left undecided is NaN."""
    storage: Storage | None
    """None if labels may be undecided: such a game has no datasets."""
    network: str | None
    """The name of the network's design, in `learning.network`, if one fits the pack."""
    lessons: Callable[[Decks, Run], Labels]
    """What that design is trained on, which may be anything about the game, card by card."""
    card_meaning: str
    """What a card's predicted chance is the chance of."""
    turns: Turns | None = None
