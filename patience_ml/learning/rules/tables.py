"""Many tables at once, and what the learner may ask about their top cards.

That cards lie in piles, and are dealt on them from the left, is told and not learned.
Nothing here is particular to a game. Stored rules name the questions, so the names stay.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.pack import ACE

NO_CARD = 0
NO_PILE = -1

CODES = np.array([card + 4 if card >= 4 else 4 * ACE + card for card in range(52)], np.int8)
"""For each card of a deck, 4 * rank + suit, with the Ace highest."""

Table = Sequence[Sequence[int]]
"""Piles of a deck's cards, each from the bottom up."""
Games = Sequence[Sequence[Table]]


def rank_of(codes: Array) -> Array:
    return codes >> 2


def suit_of(codes: Array) -> Array:
    return codes & 3


def is_red(codes: Array) -> Array:
    return (codes + 1) & 2 != 0


_RANK_WORDS = {8: "an 8", 11: "a Jack", 12: "a Queen", 13: "a King", ACE: "an Ace"}
_RANKS = {"": None, "higher": np.greater, "lower": np.less, "equal": np.equal}
_SUITS = {"": None, "of its suit": suit_of, "of its colour": is_red}
_COVERS = ("", "covering another")
_SIDES = {"": np.not_equal, "to its left": np.less, "to its right": np.greater}


@dataclass
class Tables:
    cards: Array
    """`[table, pile, height]`. There is no card at height 0, or above a pile's own height."""
    heights: Array
    """`[pile, table]`. With the tables last, NumPy is quick to compare piles."""

    @classmethod
    def empty(cls, count: int, piles: int, tallest: int) -> "Tables":
        room = 4 * (tallest // 4 + 1)  # A search reads the cards four at a time.
        return cls(np.zeros((count, piles, room), np.int8), np.zeros((piles, count), np.int8))

    @classmethod
    def of(cls, tables: Sequence[Table], tallest: int) -> "Tables":
        made = cls.empty(len(tables), len(tables[0]), tallest)
        for number, table in enumerate(tables):
            for pile, cards in enumerate(table):
                made.cards[number, pile, 1 : len(cards) + 1] = CODES[list(cards)]
                made.heights[pile, number] = len(cards)
        return made

    @classmethod
    def joined(cls, parts: Sequence["Tables"]) -> "Tables":
        return cls(np.concatenate([part.cards for part in parts]), np.hstack([part.heights for part in parts]))

    def __len__(self) -> int:
        return len(self.cards)

    def __getitem__(self, chosen: Array) -> "Tables":
        """Copy the tables of some numbers."""
        return Tables(self.cards.take(chosen, axis=0), self.heights.take(chosen, axis=1))

    def copy(self) -> "Tables":
        return Tables(self.cards.copy(), self.heights.copy())

    def sizes(self) -> Array:
        return np.asarray(self.heights.sum(axis=0, dtype=np.int8))

    def equals(self, other: "Tables") -> Array:
        return np.asarray((self.cards == other.cards).all(axis=(1, 2)))

    def top_places(self, chosen: Array, piles: Array, heights: Array) -> Array:
        """Return where some top cards are in the flattened `cards`, which are far quicker to index."""
        _, count, room = self.cards.shape
        return np.asarray(chosen * (count * room) + piles * np.intp(room) + heights)

    def take(self, chosen: Array, piles: Array) -> Array:
        heights = self.heights[piles, chosen]
        places = self.top_places(chosen, piles, heights)
        cards = self.cards.take(places)
        self.cards.put(places, NO_CARD)
        self.heights[piles, chosen] = heights - 1
        return cards

    def put(self, chosen: Array, piles: Array, cards: Array) -> None:
        heights = self.heights[piles, chosen] + 1
        self.cards.put(self.top_places(chosen, piles, heights), cards)
        self.heights[piles, chosen] = heights

    def deal(self, cards: Decks) -> None:
        """Put `cards[table, pile]` on the piles. A last deal may be short."""
        piles = np.arange(cards.shape[1])[:, None]
        heights = self.heights[: len(piles)]
        heights += 1
        self.cards.put(self.top_places(np.arange(len(self)), piles, heights), CODES.take(cards.T))

    def hold(self, codes: Array) -> Array:
        """Flag those of `codes[table, :]` that lie on their table."""
        tables = np.arange(len(self))[:, None]
        is_held = np.zeros((len(self), CODES.max() + 1), bool)
        is_held[tables, self.cards.reshape(len(self), -1)] = True
        return is_held[tables, codes]


class Tops:
    """The top cards of the `chosen` tables, or of all. Each array is `[pile, table]`."""

    def __init__(self, tables: Tables, chosen: Array | None = None) -> None:
        chosen = np.arange(len(tables)) if chosen is None else chosen
        self.heights = tables.heights.take(chosen, axis=1)
        self._tables = tables
        self._places = tables.top_places(chosen, np.arange(len(self.heights))[:, None], self.heights)
        self.cards = tables.cards.take(self._places)

    def beneath(self) -> Array:
        return self._tables.cards.take(self._places - (self.heights > 0))


def turns_of(decks: Decks, games: Games, shuffled: bool = False) -> tuple[Tables, Tables]:
    """From each game's tables at the ends of its turns, return those before and after every turn.

    `shuffled` parts the two, for a control that can learn nothing.
    """
    before: list[Table] = []
    after: list[Table] = []
    for stock, tables in zip(decks.tolist(), games, strict=True):
        table: Table = [[] for _ in tables[0]]
        for end in tables:
            before.append([[*cards, *stock[pile : pile + 1]] for pile, cards in enumerate(table)])
            after.append(end)
            del stock[: len(table)]
            table = end
    if shuffled:
        after = [after[turn] for turn in np.random.default_rng(0).permutation(len(after))]
    tallest = max(len(cards) for table in before + after for cards in table)
    return Tables.of(before, tallest), Tables.of(after, tallest)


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
