"""Packs: which cards a deck holds.

A suited card is 4 * (rank - 1) + suit, with the Ace as rank 1 and suits in the order C, D, H, S.
Where suits don't matter, a card is its rank.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial, prod

import numpy as np

from patience_ml._errors import whole_number
from patience_ml._types import Array, Deck, Decks
from patience_ml.decks.shuffle import shuffled

RANKS = "A23456789TJQK"
SUITS = "CDHS"
SUIT_SYMBOLS = dict(zip(SUITS, "♣♦♥♠", strict=True))
NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
PILES = 4
ACE = 14
"""An Ace's rank in the games of piles, where it is high."""
MAX_CARDS = 128


@dataclass(frozen=True)
class Pack:
    """The cards of a deck, in the sorted order that shuffles start from."""

    cards: tuple[int, ...]
    suited: bool

    def __len__(self) -> int:
        return len(self.cards)

    @cached_property
    def array(self) -> Array:
        return np.array(self.cards, np.uint8)

    @property
    def suits(self) -> int:
        """Return the number of Aces."""
        return sum(card < len(SUITS) if self.suited else card == 1 for card in self.cards)

    @property
    def orders(self) -> int:
        """Return how many decks there are that differ by more than the names of their suits."""
        alike = [self.suits] if self.suited else Counter(self.cards).values()
        return factorial(len(self)) // prod(map(factorial, alike))

    def shuffles(self, seed: int, start: int, count: int) -> Decks:
        """Return decks `start` to `start + count - 1` of a seed."""
        return shuffled(self.array, seed, start, count)

    def name(self, card: int) -> str:
        return NAMES[card] if self.suited else str(card)

    def text(self, cards: Sequence[int] | Deck) -> str:
        return " ".join(self.name(card) for card in cards)

    def texts(self, decks: Decks) -> list[str]:
        """Return `text` for many decks at once."""
        names = [self.name(card).ljust(3, "\0") + " " for card in range(max(self.cards) + 1)]
        letters = np.array(names, "S4").view(np.uint32)[decks].view(np.uint8)
        letters[:, -1] = ord("\n")
        return letters.tobytes().translate(None, b"\0").decode().splitlines()

    def decks_of(self, texts: Sequence[str]) -> Decks:
        """Undo `texts`."""
        cards = {self.name(card): card for card in self.cards}
        return np.array([cards[name] for text in texts for name in text.split()], np.uint8).reshape(-1, len(self))

    def missing_from(self, cards: Sequence[int]) -> list[int]:
        return list((Counter(self.cards) - Counter(cards)).elements())


def suited_pack(ranks: int = 13, suits: int = 4) -> Pack:
    """Return the Ace, the 2 and so on of the first suits."""
    ranks = whole_number("ranks", ranks, 1, 13)
    suits = whole_number("suits", suits, 1, 4)
    return Pack(tuple(4 * rank + suit for rank in range(ranks) for suit in range(suits)), suited=True)


def ranked_pack(ranks: int = 13, suits: int = 4) -> Pack:
    """Return `suits` copies of each rank from 1 up."""
    ranks = whole_number("ranks", ranks, 1, MAX_CARDS)
    suits = whole_number("suits", suits, 1, MAX_CARDS)
    whole_number("ranks times suits", ranks * suits, 1, MAX_CARDS)
    return Pack(tuple(rank for rank in range(1, ranks + 1) for _ in range(suits)), suited=False)


ROOK = ranked_pack(14, 4)
UNO = Pack((0,) * 4 + ranked_pack(9, 8).cards, suited=False)
