"""A game as a subject of learning: what is predicted, from what, and where the exact answers come from."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Deck, Decks, FeatureMatrix, Labels
from patience_ml.decks.pack import Pack, ranked_pack, suited_pack
from patience_ml.games.players import Run

_SAMPLE = 2000


class Term(NamedTuple):
    """A word that features are defined in. A game lists its terms so that each uses only those before it."""

    name: str
    pattern: str
    """The forms that it takes in a sentence."""
    definition: str


class Feature(NamedTuple):
    """One column. A released feature keeps its name and its values, because stored models name it."""

    name: str
    family: str
    title: str
    """What people call it, everywhere: a short noun phrase."""
    meaning: str
    """How to work it out with real cards, in the game's terms."""
    is_count: bool = True
    """Whether the title names things that are counted, so that a deck has few or many."""
    is_default: bool = True
    is_costly: bool = False
    """Whether it is too slow to work out for every prediction of every model."""
    topic: str = ""
    """What its group is about, for a player. A prediction is split among the topics of the model's features."""
    wording: tuple[str, str] | None = None
    """How a reason says that it is 0, and that it is some other {value}, if the title would be a riddle there."""
    terms: tuple[Term, ...] = ()
    """Those that its title and meaning use, and those that they use in turn."""


def with_terms(feature: Feature, terms: Sequence[Term]) -> Feature:
    """Give a feature those of a game's terms that a reader of it needs."""
    text = f"{feature.title}. {feature.meaning}"
    used: list[Term] = []
    for term in reversed(terms):
        if re.search(rf"\b({term.pattern})\b", text, re.IGNORECASE):
            used.insert(0, term)
            text += f" {term.definition}"
    return feature._replace(terms=tuple(used))


def stamp_of(*sources: str) -> str:
    return hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()


@dataclass(frozen=True)
class FeatureSet:
    """All the features of a game, for one pack."""

    pack: Pack
    columns: tuple[Feature, ...]
    terms: tuple[Term, ...]
    compute_named: Callable[[Decks, Sequence[str]], FeatureMatrix]
    stamp: str
    """A hash of the code that computes them. Stored values with another stamp may be stale."""
    counted_cards: Callable[[Deck, Sequence[str]], dict[str, list[str]]]
    """For those of some features that count cards, which cards they are."""
    cluster_views: tuple[tuple[str, ...], ...]
    """The sets of features that the stored clusters are chosen among."""
    portrait: str | None = None
    """Where those cannot be counted by hand, a sentence about a cluster's cards. Each {name} is a feature's mean."""
    card_grid: tuple[tuple[str, ...], ...] | None = None
    """In a game of deals, the names of every card's rank, suit and beaten flag, in dealing order."""

    def compute(self, decks: Decks, names: Sequence[str] | None = None) -> FeatureMatrix:
        """Return a row for each deck, and a column for each name: by default, for every feature."""
        return self.compute_named(decks, self.names if names is None else names)

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.columns]

    @cached_property
    def default(self) -> list[str]:
        """Return the features that the features model learns from. None is a sum of others.

        In a short pack some become constant, or sums of those before them, and are left out.
        """
        names = [feature.name for feature in self.columns if feature.is_default]
        if self.pack in (suited_pack(), ranked_pack()):
            return names
        values = self.compute(self.pack.shuffles(0, 0, _SAMPLE), names).astype(float)
        centred = values - values.mean(axis=0)
        unexplained = abs(np.linalg.qr(centred).R.diagonal())
        is_new = unexplained > 1e-5 * np.linalg.norm(values, axis=0)
        return [name for name, new in zip(names, is_new, strict=True) if new] or names[:1]

    def __getitem__(self, name: str) -> Feature:
        return self.columns[self.names.index(name)]

    def indices(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def definitions(self, names: Iterable[str]) -> dict[str, str]:
        """Return the sentences that define some features, by heading: first each term, once, and then each feature.

        A feature whose meaning only repeats its title, such as "unmet cards", needs nothing but its terms.
        """
        features = [self[name] for name in names]
        used = {term for feature in features for term in feature.terms}
        terms = {term.name: term.definition for term in self.terms if term in used}
        return terms | {one.title: one.meaning for one in features if one.meaning.lower() != f"{one.title}.".lower()}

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
    policy_meaning: str
    """How the default policy plays, in words that follow "which"."""
    lone_labels: Mapping[str, Callable[[Decks], Array]] = field(default_factory=dict)
    """The targets whose labels cost less alone than with the rest."""
    turns: Turns | None = None
    circle: Circle | None = None


def target_words(name: str) -> str:
    return name.replace("_", " ")
