"""A game as a subject of learning: what is predicted, from what, and where the exact answers come from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from patience_ml._types import Array, Deck, Decks, FeatureMatrix, Labels
from patience_ml.games.players import Run


class Feature(NamedTuple):
    """One column. A released feature stays and keeps its meaning, because stored models name it."""

    name: str
    family: str
    meaning: str
    phrase: str | None = None
    """For a feature of the whole deck, what it counts or measures, in the game's words."""


@dataclass(frozen=True)
class FeatureSet:
    """All the features of a game."""

    columns: tuple[Feature, ...]
    compute: Callable[[Decks], FeatureMatrix]
    reasons: dict[str, str]
    """The features in which predictions are explained, each with a clause that has a place for its value."""
    counted_cards: Callable[[Deck], dict[str, list[str]]]
    """For the reasons that count cards, which ones they are."""
    cluster_views: dict[str, tuple[str, ...]]
    """The sets of features that clusters may be fitted on."""
    reasons_at_zero: dict[str, str] = field(default_factory=dict)
    """Where a reason's 0 means "none", the clause for it, with a place for the average."""
    card_grid: tuple[tuple[str, ...], ...] | None = None
    """In a game of deals, the names of every card's rank, suit and beaten flag, in dealing order."""

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.columns]

    @cached_property
    def amounts(self) -> list[str]:
        """Return the names of the counts and measures. A single card's rank or suit is neither, and adds nothing."""
        single_cards = {name for names in self.card_grid or () for name in names}
        return [name for name in self.names if name not in single_cards]

    def __getitem__(self, name: str) -> Feature:
        return self.columns[self.names.index(name)]

    def indices(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def families(self, names: Iterable[str]) -> dict[str, list[int]]:
        """Return the indices of some features, by family."""
        families: dict[str, list[int]] = {}
        for index in self.indices(names):
            families.setdefault(self.columns[index].family, []).append(index)
        return families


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


Watch = Callable[[Decks], list[list[list[list[int]]]]]
"""For each deck and each of its turns, the piles at the turn's end, each from the bottom up."""
Judge = Callable[[Array, Array], Array]
"""It takes `[table, pile]` arrays of top cards and of heights."""


class Turns(NamedTuple):
    """A game of piles, for a model to watch and to be checked against."""

    standard: Watch
    free: Watch
    """The games of a player who makes every discard, and otherwise any legal move."""
    step: Judge
    """Two rows: the pile that the standard policy next takes a card from, and the pile that it joins, or -1."""
    legal: Judge
    """`[pile, place, table]`: whether a top card may go on each pile or, in the last place, off the table."""


class Circle(NamedTuple):
    """A game of turning cards, for a model to watch and to be checked against."""

    turned: Callable[[Decks], list[list[int]]]
    """For each deck, the positions that a random player turned, in order."""
    leads_to: Callable[[Decks], Array]
    """`[deck, position, way]`: the positions that each card leads to."""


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
    lone_labels: Mapping[str, Callable[[Decks], Array]] = field(default_factory=dict)
    """The targets whose labels cost less alone than with the rest."""
    turns: Turns | None = None
    circle: Circle | None = None


def feature_words(feature: Feature) -> str:
    return feature.phrase or feature.meaning[0].lower() + feature.meaning[1:]


def target_words(name: str) -> str:
    return name.replace("_", " ")
