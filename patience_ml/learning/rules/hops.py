"""What is learned of a game of turning cards: the hops from one card to the next, and the lines that they allow.

It is told that the cards lie in a circle, that play starts at the top, and that a card is turned only once.
The searches know nothing of the game but `arrows[deck, position]`, the set that each card leads to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from patience_ml._kernels import lazy_kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit, without_lowest_bit
from patience_ml._types import Array, Decks, Json
from patience_ml.learning.rules.rulebook import Condition, conditions_of, sentence

_ALL_BUT_THE_TOP = ~1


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


@lazy_kernel
def turned_chances(arrows: Array, lines: int) -> Array:
    """Return `[deck, position]`: the chance that a player who takes each open way as often turns the card.

    Every line is followed with its chance, down to one in `lines`. Rarer lines pool their chances at the card that
    they reach, and one goes on whenever a pool is full.
    """
    count, size = arrows.shape
    least = 1 / lines
    turned = np.zeros((count, size))
    pools = np.empty(size)
    for deck in range(count):
        for position in range(size):
            pools[position] = least * (position + 0.5) / size  # Pools that began alike would round alike.
        waiting = [(0, _ALL_BUT_THE_TOP, 1.0)]
        while waiting:
            card, face_up, chance = waiting.pop()
            turned[deck, card] += chance
            ways = int(arrows[deck, card]) & face_up
            share = chance / max(count_bits(ways), 1)
            while ways:
                following = lowest_bit(ways)
                ways ^= 1 << following
                if share < least:
                    pools[following] += share
                    if pools[following] < least:
                        continue
                    pools[following] -= least
                waiting.append((following, face_up ^ 1 << following, max(share, least)))
    return turned


@step
def _most_to_come(arrows: Array, card: int, face_up: int) -> int:
    """Return a bound on the cards that can follow one: those within reach, less the dead ends but one.

    Of the cards whose only way leads to the same card, all but one are dead ends too.
    """
    reached = 0
    only_ways = 0
    dead_ends = 0
    unvisited = 1 << card
    while unvisited:
        visited = lowest_bit(unvisited)
        ways = int(arrows[visited]) & face_up
        unvisited ^= 1 << visited | ways & ~reached
        reached |= ways
        if not without_lowest_bit(ways):  # It has no choice.
            dead_ends += ways & ~only_ways == 0
            only_ways |= ways
    return count_bits(reached) - max(dead_ends - 1, 0)


@lazy_kernel
def longest_lines(arrows: Array, most_forks: int) -> tuple[Array, Array]:
    """Return the length of each deck's longest line, and whether the search ended within `most_forks` forks."""
    longest = np.zeros(len(arrows), np.int64)
    is_whole = np.empty(len(arrows), np.bool_)
    for deck in range(len(arrows)):
        forks = 0
        waiting = [(0, _ALL_BUT_THE_TOP, 1)]
        while waiting and forks < most_forks:
            card, face_up, length = waiting.pop()
            longest[deck] = max(longest[deck], length)
            ways = int(arrows[deck, card]) & face_up
            if count_bits(ways) > 1:
                forks += 1
                if length + _most_to_come(arrows[deck], card, face_up) <= longest[deck]:
                    continue
            while ways:
                following = lowest_bit(ways)
                ways ^= 1 << following
                waiting.append((following, face_up ^ 1 << following, length + 1))
        is_whole[deck] = len(waiting) == 0
    return longest, is_whole
