"""The three kinds of move, their text, and their numbers in the kernels."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patience_ml._errors import DeckError
from patience_ml._types import Array
from patience_ml.decks.notation import tokenise
from patience_ml.decks.pack import PILES
from patience_ml.games.patience.cards import CODES, DEALT, DISCARDED, NAME_OF
from patience_ml.games.position import Move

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


def count_shifts(moves: list[PatienceMove]) -> int:
    return sum(isinstance(move, Shift) for move in moves)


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
