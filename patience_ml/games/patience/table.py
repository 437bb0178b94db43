"""A game in progress, one checked move at a time: for showing, replaying and advising."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from patience_ml._errors import DeckError
from patience_ml._types import Array
from patience_ml.decks.notation import tokenise
from patience_ml.decks.pack import NAMES
from patience_ml.games.patience.cards import ACE, CARDS, CODES, DEALT, DISCARDED, PILES
from patience_ml.games.patience.packed import GRID_SIZE
from patience_ml.games.patience.rules import Rules

_BY_NAME = {NAMES[card]: code for code, card in CARDS.items()}


def name_of(code: int) -> str:
    return NAMES[CARDS[code]]


def read_moves(moves: str | Iterable[str]) -> list[str]:
    """Read `deal`, `discard 7H` and `move AS 3`, with any notation of the cards and any separators."""
    text = moves if isinstance(moves, str) else " ".join(map(str, moves))
    before, *parts = re.split(r"(?i)\b(deal|discard|move)\b", text)
    if tokenise(before):
        raise DeckError(f"move 1, {before.strip()[:30]!r}, is not deal, discard CARD or move CARD PILE")
    read = []
    for number, (verb, rest) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        tokens = [token for token in tokenise(rest) if token.text.lower() not in ("to", "pile")]
        words = [NAMES[token.card] if token.card is not None else token.text for token in tokens]
        move = " ".join([verb.lower(), *words])
        if not re.fullmatch(r"deal|discard \S[CDHS]|move \S[CDHS] [1-4]", move) or (words and tokens[0].card is None):
            raise DeckError(f"move {number}, {move[:30]!r}, is not deal, discard CARD or move CARD PILE (1 to 4)")
        read.append(move)
    return read


class Layout(NamedTuple):
    """A table and its stock as the solvers take them."""

    grid: Array
    dealt: int
    start: int


@dataclass
class Table:
    """The piles and the stock, as card codes, and what has happened so far."""

    rules: Rules
    stock: list[int]
    suits: int
    piles: list[list[int]] = field(default_factory=lambda: [[] for _ in range(PILES)])
    deals: int = 0
    moves: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, deck: Array, rules: Rules) -> "Table":
        return cls(rules, CODES[deck].tolist(), int(np.count_nonzero(deck < 4)))

    def copy(self) -> "Table":
        return Table(self.rules, self.stock[:], self.suits, [pile[:] for pile in self.piles], self.deals)

    @property
    def score(self) -> int:
        return sum(map(len, self.piles)) - self.suits

    def discardable(self) -> list[int]:
        """Return the top cards that a higher card of their suit beats, left to right."""
        tops = [pile[-1] for pile in self.piles if pile]
        return [card for card in tops for top in [max(o for o in tops if o >> 5 == card >> 5)] if top > card]

    def gaps(self) -> list[int]:
        return [index for index, pile in enumerate(self.piles) if not pile]

    def movable(self, lone: bool) -> list[int]:
        """Return the top cards that the rules let move, with or without those that lie alone."""
        least = 1 if lone and self.rules.lone_moves else 2
        tops = [pile[-1] for pile in self.piles if len(pile) >= least]
        return [card for card in tops if self.rules.any_card_moves or card & 15 == ACE]

    def deal(self) -> None:
        for pile, card in zip(self.piles, self.stock[:PILES], strict=False):
            pile.append(card)
        del self.stock[:PILES]
        self.deals += 1
        self.moves.append("deal")

    def discard(self, card: int) -> None:
        next(pile for pile in self.piles if pile and pile[-1] == card).pop()
        self.moves.append(f"discard {name_of(card)}")

    def move(self, card: int, gap: int) -> None:
        self.piles[gap].append(next(pile for pile in self.piles if pile and pile[-1] == card).pop())
        self.moves.append(f"move {name_of(card)} {gap + 1}")

    def discard_all(self) -> None:
        while cards := self.discardable():
            self.discard(cards[0])

    def follow(self, actions: Sequence[int], discard_all: bool) -> None:
        """Play a kernel's actions, whose first deal is already on the table. They omit the last turn's discards."""
        for index, action in enumerate(actions):
            if action == DEALT:
                if index:
                    self.deal()
            elif action & 255 == DISCARDED:
                self.discard(action >> 8)
            else:
                self.move(action >> 8, action & 255)
            if discard_all or not self.stock:
                self.discard_all()

    def apply(self, move: str) -> None:
        """Play a move as `read_moves` gives it, or say why the rules forbid it."""
        verb, *words = move.split()
        if problem := self._objection(verb, words):
            raise DeckError(f"move {len(self.moves) + 1}, {move!r}, is not legal: {problem}")
        if verb == "deal":
            self.deal()
        elif verb == "discard":
            self.discard(_BY_NAME[words[0]])
        else:
            self.move(_BY_NAME[words[0]], int(words[1]) - 1)

    def _objection(self, verb: str, words: list[str]) -> str | None:
        if verb == "deal":
            due = self.discardable() if self.rules.compulsory_discards else []
            return f"{name_of(due[0])} must be discarded first" if due else None if self.stock else "the stock is empty"
        card = _BY_NAME[words[0]]
        if not any(pile and pile[-1] == card for pile in self.piles):
            return f"{words[0]} is not a top card" + (" (the first move is a deal)" if not self.deals else "")
        if verb == "discard":
            return None if card in self.discardable() else "no higher card of its suit is on top"
        if self.piles[int(words[1]) - 1]:
            return f"pile {words[1]} is not empty"
        if card in self.movable(lone=True):
            return None
        return "only an Ace may move" if not self.rules.any_card_moves and card & 15 != ACE else "it lies alone"

    def layout(self) -> Layout:
        """Lay the piles out as if their top cards had just been dealt. A deal must have been made."""
        grid, dealt = np.zeros(GRID_SIZE, np.int64), 0
        for index, pile in enumerate(self.piles):
            for row, card in enumerate(pile + self.stock[index::PILES], self.deals - len(pile) + 1):
                grid[16 * index + row] = card
                dealt |= 1 << (16 * index + row)
        return Layout(grid, dealt, self.deals)
