"""A game of the Patience family under way: its three kinds of move, and the rules, one move at a time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from patience_ml._errors import DeckError
from patience_ml._types import Array, Deck, Row
from patience_ml.decks.notation import tokenise
from patience_ml.decks.pack import PILES
from patience_ml.games.patience.cards import ACES_UP_APP, CODES, DEALT, DISCARDED, NAME_OF, Rules, may_move
from patience_ml.games.patience.packed import GRID_SIZE
from patience_ml.games.position import Move, Position, View, texts

_FORMS = "deal, discard CARD or move CARD PILE (1 to 4)"


@dataclass(frozen=True)
class Deal(Move):
    text = "deal"


@dataclass(frozen=True)
class Discard(Move):
    card: int
    opens_stage = False

    @cached_property
    def text(self) -> str:
        return f"discard {NAME_OF[self.card]}"


@dataclass(frozen=True)
class Shift(Move):
    """A top card goes to an empty pile, counted from 0."""

    card: int
    gap: int
    opens_stage = False

    @cached_property
    def text(self) -> str:
        return f"move {NAME_OF[self.card]} {self.gap + 1}"


PatienceMove = Deal | Discard | Shift
DEAL = Deal()


def _all_moves() -> Array:
    moves = np.empty(256 * (max(NAME_OF) + 1), object)
    moves[DEALT] = DEAL
    for card in NAME_OF:
        moves[256 * card + DISCARDED] = Discard(card)
        for gap in range(PILES):
            moves[256 * card + gap] = Shift(card, gap)
    return moves


_BY_ACTION = _all_moves()


def moves_of(actions: Array | list[int]) -> list[PatienceMove]:
    """Return the moves that a kernel wrote."""
    return list(_BY_ACTION[actions])


def _read_move(verb: str, rest: str) -> PatienceMove | None:
    tokens = [token for token in tokenise(rest) if token.text.lower() not in ("to", "pile")]
    if verb == "deal":
        return None if tokens else DEAL
    if not tokens or tokens[0].card is None:
        return None
    card = int(CODES[tokens[0].card])
    words = [token.text for token in tokens[1:]]
    if verb == "discard":
        return None if words else Discard(card)
    return Shift(card, int(words[0]) - 1) if words in (["1"], ["2"], ["3"], ["4"]) else None


def read_moves(text: str) -> list[PatienceMove]:
    """Read `deal`, `discard 7H` and `move AS 3`, with any notation of the cards and any separators."""
    before, *parts = re.split(r"(?i)\b(deal|discard|move)\b", text)
    if tokenise(before):
        raise DeckError(f"move 1, {before.strip()[:30]!r}, is not {_FORMS}")
    moves: list[PatienceMove] = []
    for verb, rest in zip(parts[::2], parts[1::2], strict=True):
        move = _read_move(verb.lower(), rest)
        if move is None:
            raise DeckError(f"move {len(moves) + 1}, {(verb + rest).strip(' ,;')[:30]!r}, is not {_FORMS}")
        moves.append(move)
    return moves


@dataclass(frozen=True)
class PatienceView(View):
    piles: tuple[tuple[str, ...], ...]
    """Each pile, from the bottom up."""
    unseen: frozenset[str]
    deals: int


def _names(cards: Iterable[int]) -> str:
    return " ".join(NAME_OF[card] for card in cards)


@dataclass
class PatiencePosition(Position[PatienceMove]):
    """The piles and the stock, as card codes."""

    rules: Rules
    stock: list[int]
    suits: int
    piles: list[list[int]] = field(default_factory=lambda: [[] for _ in range(PILES)])
    deals: int = 0
    last_dealt: tuple[int, ...] = ()
    moves: list[PatienceMove] = field(default_factory=list)
    scores_before_deals: tuple[int, ...] = ()

    @classmethod
    def of(cls, deck: Deck, rules: Rules) -> Self:
        return cls(rules, CODES[deck].tolist(), suits=int(np.count_nonzero(deck < 4)))

    def copy(self) -> Self:
        return replace(self, stock=self.stock[:], piles=[pile[:] for pile in self.piles], moves=self.moves[:])

    @property
    def outcome(self) -> int:
        return sum(map(len, self.piles)) - self.suits

    @property
    def won(self) -> bool:
        return not self.stock and self.outcome == 0

    @property
    def may_stop(self) -> bool:
        return not self.stock

    @property
    def walk(self) -> list[int]:
        return [*self.scores_before_deals[1:], self.outcome]

    def tops(self) -> list[int]:
        return [pile[-1] for pile in self.piles if pile]

    def gaps(self) -> list[int]:
        return [index for index, pile in enumerate(self.piles) if not pile]

    def discardable(self) -> list[int]:
        """Return the top cards that a higher card of their suit beats, left to right."""
        tops = self.tops()
        highest = {card >> 5: card for card in sorted(tops)}
        return [card for card in tops if card < highest[card >> 5]]

    def movable(self, lone: bool) -> list[int]:
        """Return the top cards that the rules let move, with or without those that lie alone."""
        least = 1 if lone and self.rules.lone_moves else 2
        tops = [pile[-1] for pile in self.piles if len(pile) >= least]
        return [card for card in tops if may_move(card, self.rules.any_card_moves)]

    def due_move(self) -> Discard | None:
        due = self.discardable() if self.rules.compulsory_discards else []
        return Discard(due[0]) if due else None

    def legal_moves(self) -> list[PatienceMove]:
        moves: list[PatienceMove] = [Discard(card) for card in self.discardable()]
        may_deal = self.stock and not (moves and self.rules.compulsory_discards)
        moves += [Shift(card, gap) for card in self.movable(lone=True) for gap in self.gaps()]
        return [*moves, DEAL] if may_deal else moves

    def objection(self, move: PatienceMove) -> str:
        if isinstance(move, Deal):
            return f"{NAME_OF[self.discardable()[0]]} must be discarded first" if self.stock else "the stock is empty"
        if move.card not in self.tops():
            return f"{NAME_OF[move.card]} is not a top card" + ("" if self.deals else " (the first move is a deal)")
        if isinstance(move, Discard):
            return "no higher card of its suit is on top"
        if self.piles[move.gap]:
            return f"pile {move.gap + 1} is not empty"
        return "it lies alone" if may_move(move.card, self.rules.any_card_moves) else "only an Ace may move"

    def push(self, move: PatienceMove) -> None:
        self.moves.append(move)
        if isinstance(move, Deal):
            self._deal()
            return
        next(pile for pile in self.piles if pile and pile[-1] == move.card).pop()
        if isinstance(move, Shift):
            self.piles[move.gap].append(move.card)

    def _deal(self) -> None:
        self.scores_before_deals += (self.outcome,)
        self.last_dealt = tuple(self.stock[:PILES])
        for pile, card in zip(self.piles, self.last_dealt, strict=False):
            pile.append(card)
        del self.stock[:PILES]
        self.deals += 1

    def discard_all(self) -> None:
        while cards := self.discardable():
            self.push(Discard(cards[0]))

    def follow(self, moves: list[PatienceMove], discard_all: bool) -> None:
        """Play a kernel's moves, whose first deal is already on the table. They omit the last turn's discards."""
        for index, move in enumerate(moves):
            if index:
                self.push(move)
            if discard_all or not self.stock:
                self.discard_all()

    def finish_win(self) -> None:
        """The apps accept a win only once each Ace has a pile of its own."""
        while self.rules == ACES_UP_APP and self.won and (aces := self.movable(lone=False)):
            self.push(Shift(aces[0], self.gaps()[0]))

    def view(self, choices: tuple[str, ...]) -> PatienceView:
        piles = tuple(tuple(NAME_OF[card] for card in pile) for pile in self.piles)
        return PatienceView(choices, piles, frozenset(NAME_OF[card] for card in self.stock), self.deals)

    def _this_turn(self) -> list[PatienceMove]:
        return self.moves[len(self.moves) - self.moves[::-1].index(DEAL) :]

    def snapshot(self) -> Row | None:
        if not self.deals:
            return None
        turn = {"deal": self.deals, "dealt": _names(self.last_dealt), "moves": texts(self._this_turn())}
        piles = {f"pile_{number}": _names(pile) for number, pile in enumerate(self.piles, 1)}
        return {**turn, **piles, "score": self.outcome}

    def piles_text(self) -> str:
        return " / ".join(_names(pile) or "-" for pile in self.piles)

    def describe(self) -> str:
        words = [
            f"move {NAME_OF[move.card]} to pile {move.gap + 1}" if isinstance(move, Shift) else move.text
            for move in self._this_turn()
        ]
        turn = f"Deal {self.deals:>2}  {_names(self.last_dealt)}   {', '.join(words) or 'no move'}"
        return f"{turn}\n         {self.piles_text()}   (score {self.outcome})"

    def layout(self) -> tuple[Array, int, int]:
        """Return the solvers' grid, its places and the deal, as if that deal had just put the top cards down."""
        grid = np.zeros(GRID_SIZE, np.int64)
        dealt = 0
        for index, pile in enumerate(self.piles):
            for row, card in enumerate(pile + self.stock[index::PILES], self.deals - len(pile) + 1):
                grid[16 * index + row] = card
                dealt |= 1 << (16 * index + row)
        return grid, dealt, self.deals
