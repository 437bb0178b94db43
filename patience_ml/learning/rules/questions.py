"""What the learner may count about a top card, and how each count is put into words.

None of it is particular to a game. Stored rules name the questions, so the names stay.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import product

import numpy as np

from patience_ml._types import Array
from patience_ml.decks.pack import ACE
from patience_ml.learning.rules.tables import Tops, is_red, rank_of, suit_of

_RANK_WORDS = {8: "an 8", 11: "a Jack", 12: "a Queen", 13: "a King", ACE: "an Ace"}
_RANKS = {"": None, "higher": np.greater, "lower": np.less, "equal": np.equal}
_SUITS = {"": None, "of its suit": suit_of, "of its colour": is_red}
_COVERS = ("", "covering another")
_SIDES = {"": np.not_equal, "to its left": np.less, "to its right": np.greater}


def _phrase(*words: str) -> str:
    return " ".join(filter(None, words))


class Question(ABC):
    @abstractmethod
    def answer(self, tops: Tops) -> Array:
        """Return `[pile, table]`: a count for each top card."""

    @abstractmethod
    def clause(self, is_above: bool, limit: int) -> str:
        """Say that the answer is above a limit, or at most that."""

    def sees_more(self, limit: int) -> bool:
        """Tell whether a test sees what the proof's arrangements do not: colours, tall piles or covered cards."""
        return False


class _Rank(Question):
    def answer(self, tops: Tops) -> Array:
        return rank_of(tops.cards)

    def clause(self, is_above: bool, limit: int) -> str:
        if limit == ACE - 1:
            return "it is an Ace" if is_above else "it is not an Ace"
        rank = limit + is_above
        name = _RANK_WORDS.get(rank, f"a {rank}")
        return f"it is {name} or {'higher' if is_above else 'lower'}" if rank > 2 else f"it is {name}"


class _Covered(Question):
    def answer(self, tops: Tops) -> Array:
        return tops.heights - 1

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
    def answer(self, tops: Tops) -> Array:
        return np.broadcast_to((tops.heights == 0).sum(axis=0, dtype=np.int8), tops.heights.shape)

    def clause(self, is_above: bool, limit: int) -> str:
        return _so_many(is_above, limit, "pile is empty", "piles are empty")


@dataclass(frozen=True)
class _Relation(Question):
    """How another card stands to this one. An empty word asks nothing."""

    rank: str
    suit: str

    def narrow(self, flags: Array, theirs: Array, ours: Array) -> Array:
        if compare := _RANKS[self.rank]:
            flags &= compare(rank_of(theirs), rank_of(ours))
        if sort_of := _SUITS[self.suit]:
            flags &= sort_of(theirs) == sort_of(ours)
        return flags

    def noun(self, cards: str) -> str:
        if self.rank == "equal":
            return _phrase(cards, "of its rank", self.suit.replace("of its", "and"))
        return _phrase(self.rank or "different", cards, self.suit)


@dataclass(frozen=True)
class _OtherTops(_Relation):
    cover: str
    side: str

    def answer(self, tops: Tops) -> Array:
        piles = np.arange(len(tops.cards))[:, None]
        count = np.zeros(tops.cards.shape, np.int8)
        for other, theirs in enumerate(tops.cards):
            counts = _SIDES[self.side](other, piles) & (tops.heights[other] > bool(self.cover))
            count += self.narrow(counts, theirs, tops.cards)
        return count

    def clause(self, is_above: bool, limit: int) -> str:
        one = _phrase(self.noun("card"), self.cover and "that covers another", "is")
        several = _phrase(self.noun("cards"), self.cover and "that cover others", "are")
        return _phrase(_so_many(is_above, limit, one, several), "showing", self.side)

    def sees_more(self, limit: int) -> bool:
        return self.suit == "of its colour"


class _CardBeneath(_Relation):
    def answer(self, tops: Tops) -> Array:
        return self.narrow(tops.heights > 1, tops.beneath(), tops.cards).view(np.int8)

    def clause(self, is_above: bool, limit: int) -> str:
        return f"it {'lies' if is_above else 'does not lie'} directly on a {self.noun('card')}"

    def sees_more(self, limit: int) -> bool:
        return True


_RELATIONS = sorted(product(_RANKS, _SUITS, _COVERS, _SIDES), key=lambda words: sum(map(bool, words)))
QUESTIONS: dict[str, Question] = {
    "rank": _Rank(),
    "cards beneath it": _Covered(),
    "empty piles": _EmptyPiles(),
    **{_phrase(rank, "top cards", *rest): _OtherTops(rank, *rest) for rank, *rest in _RELATIONS},
    **{_phrase(rank, "card beneath", suit): _CardBeneath(rank, suit) for rank, suit in product(_RANKS, _SUITS)},
}
"""The plainest come first."""
