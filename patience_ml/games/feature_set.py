"""A game's features: their names, their meanings and the function that computes them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from patience_ml._types import Deck, Decks, FeatureMatrix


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
