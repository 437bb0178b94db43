"""What the learner may count about a top card, and how each count is put into words.

None of it is particular to a game. Stored rules name the questions, so the names stay.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import product

import numpy as np

from patience_ml._types import Array
from patience_ml.learning.rules.tables import ACE, is_red, rank_of, suit_of

_RANK_WORDS = {8: "an 8", 11: "a Jack", 12: "a Queen", 13: "a King", ACE: "an Ace"}
_RANKS = {"": None, "higher": np.greater, "lower": np.less, "equal": np.equal}
_SUITS = {"": None, "of its suit": suit_of, "of its colour": is_red}
_COVERS = ("", "covering another")
_SIDES = {"": np.not_equal, "to its left": np.less, "to its right": np.greater}


def _phrase(*words: str) -> str:
    return " ".join(filter(None, words))


class Question(ABC):
    @abstractmethod
    def answer(self, tops: Array, heights: Array) -> Array:
        """Return a count for each top card. All three arrays are `[pile, table]`."""

    @abstractmethod
    def clause(self, is_above: bool, limit: int) -> str:
        """Say that the answer is above a limit, or at most that."""

    def sees_more(self, limit: int) -> bool:
        """Tell whether a test depends on which suits are which, or on more of a height than none, one and several."""
        return False


class _Rank(Question):
    def answer(self, tops: Array, heights: Array) -> Array:
        return rank_of(tops)

    def clause(self, is_above: bool, limit: int) -> str:
        if limit == ACE - 1:
            return "it is an Ace" if is_above else "it is not an Ace"
        rank = limit + is_above
        name = _RANK_WORDS.get(rank, f"a {rank}")
        return f"it is {name} or {'higher' if is_above else 'lower'}" if rank > 2 else f"it is {name}"


class _Beneath(Question):
    def answer(self, tops: Array, heights: Array) -> Array:
        return heights - 1

    def clause(self, is_above: bool, limit: int) -> str:
        if limit == 0:
            return "it covers another card" if is_above else "it lies alone"
        return f"its pile has {'more than' if is_above else 'at most'} {limit + 1} cards"

    def sees_more(self, limit: int) -> bool:
        return limit > 0


def _so_many(is_above: bool, limit: int, one: str, several: str) -> str:
    if limit == 0:
        return f"{'a' if is_above else 'no'} {one}"
    if is_above:
        return f"at least {limit + 1} {several}"
    return f"at most one {one}" if limit == 1 else f"at most {limit} {several}"


class _EmptyPiles(Question):
    def answer(self, tops: Array, heights: Array) -> Array:
        return np.broadcast_to((heights == 0).sum(axis=0, dtype=np.int8), heights.shape)

    def clause(self, is_above: bool, limit: int) -> str:
        return _so_many(is_above, limit, "pile is empty", "piles are empty")


@dataclass(frozen=True)
class _OtherTops(Question):
    """The other top cards that stand to this one in some ways. An empty word asks nothing."""

    rank: str
    suit: str
    cover: str
    side: str

    def answer(self, tops: Array, heights: Array) -> Array:
        piles = np.arange(len(tops))[:, None]
        count = np.zeros(tops.shape, np.int8)
        for other, theirs in enumerate(tops):
            counts = _SIDES[self.side](other, piles) & (heights[other] > bool(self.cover))
            if compare := _RANKS[self.rank]:
                counts &= compare(rank_of(theirs), rank_of(tops))
            if sort_of := _SUITS[self.suit]:
                counts &= sort_of(theirs) == sort_of(tops)
            count += counts
        return count

    def clause(self, is_above: bool, limit: int) -> str:
        def subject(noun: str) -> str:
            cover = self.cover and ("that covers another" if noun == "card" else "that cover others")
            if self.rank == "equal":
                return _phrase(noun, "of its rank", self.suit.replace("of its", "and"), cover)
            return _phrase(self.rank or "different", noun, self.suit, cover)

        counted = _so_many(is_above, limit, f"{subject('card')} is", f"{subject('cards')} are")
        return _phrase(counted, "showing", self.side)

    def sees_more(self, limit: int) -> bool:
        return self.suit == "of its colour"


RANK = "rank"
EMPTY_PILES = "empty piles"
_RELATIONS = sorted(product(_RANKS, _SUITS, _COVERS, _SIDES), key=lambda words: sum(map(bool, words)))
QUESTIONS: dict[str, Question] = {
    RANK: _Rank(),
    "cards beneath it": _Beneath(),
    EMPTY_PILES: _EmptyPiles(),
    **{_phrase(rank, "top cards", *rest): _OtherTops(rank, *rest) for rank, *rest in _RELATIONS},
}
"""The plainest come first."""
