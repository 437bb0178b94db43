"""Many tables at once. That cards lie in piles, and are dealt on them from the left, is told and not learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patience_ml._types import Array, Decks

NO_CARD = 0
NO_PILE = -1
ACE = 14

CODES = np.array([card + 4 if card >= 4 else 4 * ACE + card for card in range(52)], np.int8)
"""For each card of a deck, 4 * rank + suit, with the Ace highest."""

Table = Sequence[Sequence[int]]
"""Piles of a deck's cards, each from the bottom up."""


def rank_of(codes: Array) -> Array:
    return codes >> 2


def suit_of(codes: Array) -> Array:
    return codes & 3


def is_red(codes: Array) -> Array:
    return (codes + 1) & 2 != 0


@dataclass
class Tables:
    """The tables come last in each array, which is what makes NumPy quick on them."""

    cards: Array
    """`[height, pile, table]`. There is no card at height 0, or above a pile's own height."""
    heights: Array
    """`[pile, table]`."""

    @classmethod
    def empty(cls, count: int, piles: int, tallest: int) -> "Tables":
        return cls(np.zeros((tallest + 1, piles, count), np.int8), np.zeros((piles, count), np.int8))

    @classmethod
    def of(cls, tables: Sequence[Table], tallest: int) -> "Tables":
        made = cls.empty(len(tables), len(tables[0]), tallest)
        for number, table in enumerate(tables):
            for pile, cards in enumerate(table):
                made.cards[1 : len(cards) + 1, pile, number] = CODES[list(cards)]
                made.heights[pile, number] = len(cards)
        return made

    def __len__(self) -> int:
        return self.heights.shape[1]

    def copy(self) -> "Tables":
        return Tables(self.cards.copy(), self.heights.copy())

    def at(self, heights: Array, chosen: Array | None = None) -> Array:
        """Return `[pile, table]`: the cards at some heights, on the `chosen` tables or on all."""
        piles = np.arange(len(heights))[:, None]
        return self.cards[heights, piles, np.arange(len(self)) if chosen is None else chosen]

    def equals(self, other: "Tables") -> Array:
        return np.asarray((self.cards == other.cards).all(axis=(0, 1)))

    def take(self, chosen: Array, piles: Array) -> Array:
        place = self.heights[piles, chosen], piles, chosen
        cards = self.cards[place]
        self.cards[place] = NO_CARD
        self.heights[piles, chosen] -= 1
        return cards

    def put(self, chosen: Array, piles: Array, cards: Array) -> None:
        self.heights[piles, chosen] += 1
        self.cards[self.heights[piles, chosen], piles, chosen] = cards

    def deal(self, cards: Decks) -> None:
        """Put `cards[table, pile]` on the piles. A last deal may be short."""
        self.put(np.arange(len(self)), np.arange(cards.shape[1])[:, None], CODES[cards.T])

    def hold(self, decks: Decks) -> Array:
        """Flag the cards of each deck that lie on its table."""
        tables = np.arange(len(self))
        is_held = np.zeros((len(self), CODES.max() + 1), bool)
        is_held[tables, self.cards] = True
        return is_held[tables[:, None], CODES[decks]]


def turns_of(decks: Decks, games: Sequence[Sequence[Table]]) -> tuple[Tables, Tables]:
    """From each game's tables at the ends of its turns, return those before and after every turn."""
    before: list[Table] = []
    after: list[Table] = []
    for stock, tables in zip(decks.tolist(), games, strict=True):
        table: Table = [[] for _ in tables[0]]
        for end in tables:
            before.append([[*cards, *stock[pile : pile + 1]] for pile, cards in enumerate(table)])
            after.append(end)
            del stock[: len(table)]
            table = end
    tallest = max(len(cards) for table in before + after for cards in table)
    return Tables.of(before, tallest), Tables.of(after, tallest)
