"""What the page asks about, read and checked. It is only ever text: never a path, and never standard input."""

import io
import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml._types import Deck, Json
from patience_ml.board.searching import EFFORTS
from patience_ml.decks.check import Reading
from patience_ml.decks.pack import suited_pack
from patience_ml.decks.pysol import deal_numbers, pysol_deck
from patience_ml.decks.reader import read_decks
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.games.position import Move, Position

FULL_PACK = suited_pack()
"""Shuffles and deals keep their suits, so that one deck serves every game."""
_FILE_NAME = re.compile(r""".{1,300}\.[a-z]{3,9}["']?""", re.IGNORECASE)


class _Notes(logging.Handler):
    """Keeps what the reader says in this thread, while other requests are being read in others."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()
        self.notes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.notes.append(record.getMessage())


@contextmanager
def noting() -> Iterator[list[str]]:
    handler = _Notes()
    log = logging.getLogger("patience_ml")
    log.addHandler(handler)
    try:
        yield handler.notes
    finally:
        log.removeHandler(handler)


def one_deck(text: str, reading: Reading) -> Deck:
    if _FILE_NAME.fullmatch(text.strip()):
        raise DeckError("that is a file's name, and the board reads no files: paste what is in it")
    first, *others = islice(read_decks(io.StringIO(text), reading), 2)
    if isinstance(first, DeckError):
        raise first
    if others:
        raise DeckError("the board takes one deck, and there is more after the first")
    return np.array(first.cards, np.uint8)


def one_deal(number: str, app: str) -> Deck:
    if not number.strip():
        raise SettingError("give a deal's number, such as 617")
    first, *others = islice(deal_numbers(number, app), 2)
    if others:
        raise SettingError("the board takes one deal at a time")
    return pysol_deck(FULL_PACK, first)


T = TypeVar("T", str, bool)
MOST_MOVES = 500

plain_game = cache(game_named)


@dataclass(frozen=True)
class Ask:
    """One request's fields. Each is checked when it is first wanted."""

    fields: Json

    def field(self, name: str, default: T) -> T:
        value = self.fields.get(name, default)
        if not isinstance(value, type(default)):
            raise SettingError(f"{name} must be {'text' if isinstance(default, str) else 'true or false'}")
        return value

    @property
    def game(self) -> Game:
        return plain_game(self.field("game", ""))

    @property
    def deck(self) -> Deck:
        return one_deck(self.field("deck", ""), Reading(self.game.pack))

    @property
    def moves(self) -> Sequence[Move]:
        moves = self.game.moves_of(self.field("moves", "").split(","))
        if len(moves) > MOST_MOVES:
            raise DeckError(f"the board takes at most {MOST_MOVES} moves, not {len(moves):,}")
        return moves

    @property
    def effort(self) -> str:
        return one_of("search", self.field("search", "short"), EFFORTS)

    @property
    def position(self) -> Position[Any]:
        return self.game.start(self.deck).play(self.moves)
