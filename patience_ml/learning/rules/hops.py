"""What is learned of a game of turning cards: the hops that lead from one card to the next.

It is told that the cards lie in a circle, that play starts at the top, and that a card is turned only once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks, Json
from patience_ml.learning.rules.rulebook import Condition, conditions_of, sentence


class Pairs(NamedTuple):
    """Pairs of cards: the one just turned, and another."""

    ours: Array
    theirs: Array
    ahead: Array
    """How many places ahead the other lies."""
    size: int


_COUNTS: dict[str, Callable[[Pairs], Array | int]] = {
    "your card's rank": lambda pairs: pairs.ours,
    "its own rank": lambda pairs: pairs.theirs,
    "1": lambda pairs: 1,
    "2": lambda pairs: 2,
    "3": lambda pairs: 3,
    "4": lambda pairs: 4,
    "twice your card's rank": lambda pairs: 2 * pairs.ours,
    "your card's rank plus 1": lambda pairs: pairs.ours + 1,
}


def _lies(direction: int, count: str, pairs: Pairs) -> Array:
    return np.asarray((pairs.ahead - direction * _COUNTS[count](pairs)) % pairs.size == 0)


HOP_QUESTIONS: dict[str, Callable[[Pairs], Array]] = {
    **{f"ahead by {count}": partial(_lies, 1, count) for count in _COUNTS},
    **{f"behind by {count}": partial(_lies, -1, count) for count in _COUNTS},
    "higher than your card": lambda pairs: pairs.theirs > pairs.ours,
    "lower than your card": lambda pairs: pairs.theirs < pairs.ours,
    "of your card's rank": lambda pairs: pairs.theirs == pairs.ours,
}
"""Stored rules name the questions, so the names stay."""


@dataclass(frozen=True)
class Hops:
    ways: tuple[tuple[Condition, ...], ...]
    """A player may go to any face-up card that meets all the conditions of one way."""
    hops_watched: int
    hops_explained: int

    @classmethod
    def of(cls, stored: Json) -> "Hops":
        ways = tuple(conditions_of(way, HOP_QUESTIONS) for way in stored["ways"])
        return cls(ways, stored["hops_watched"], stored["hops_explained"])

    def allow(self, pairs: Pairs) -> Array:
        allowed = np.zeros(pairs.ahead.shape, bool)
        for way in self.ways:
            allowed |= np.all([one.holds(HOP_QUESTIONS[one.question](pairs)) for one in way], axis=0)
        return allowed

    def arrows(self, decks: Decks) -> Array:
        """Return `[deck, position]`: the set of positions that each card leads to, with a bit for each."""
        size = decks.shape[1]
        ranks = int(decks.max()) + 1
        ours, theirs, ahead = np.indices((ranks, ranks, size))
        allowed = self.allow(Pairs(ours, theirs, ahead, size))
        positions = np.arange(size)
        arrows = np.zeros(decks.shape, np.int64)
        for distance in range(1, size):
            others = (positions + distance) % size
            arrows |= allowed[decks, decks[:, others], distance] << others
        return arrows

    def sentences(self) -> list[str]:
        said = []
        for way in self.ways:
            clauses = [f"it is {'' if one.is_above else 'not '}{one.question}" for one in way]
            said.append(sentence("You may go to a face-up card", clauses))
        said.append("Turn each card that you go to. When you can go to none, the game ends.")
        if self.hops_explained < self.hops_watched:
            said.append(f"This explains only {self.hops_explained:,} of the {self.hops_watched:,} hops watched.")
        return said
