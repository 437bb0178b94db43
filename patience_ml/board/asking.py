"""What the page asks about, read and checked. It is only ever text: never a path, and never standard input."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np

from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml._types import Deck, Json
from patience_ml.board.searching import EFFORTS, Waiter
from patience_ml.decks.check import Reading
from patience_ml.decks.reader import read_decks
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Forecasts, Game
from patience_ml.games.players import Line
from patience_ml.games.position import Move, Position

MOST_MOVES = 500
_FILE_NAME = re.compile(r""".{1,300}\.[a-z]{3,9}["']?""", re.IGNORECASE)

plain_game = cache(game_named)


def one_deck(text: str, reading: Reading) -> Deck:
    if _FILE_NAME.fullmatch(text.strip()):
        raise DeckError("that is a file's name, and the board reads no files: paste what is in it")
    first, *others = islice(read_decks(io.StringIO(text), reading), 2)
    if isinstance(first, DeckError):
        raise first
    if others:
        raise DeckError("the board takes one deck, and there is more after the first")
    return np.array(first.cards, np.uint8)


@lru_cache(64)
def _proven_lines(key: tuple[str, bytes]) -> dict[tuple[Move, ...], Line]:
    """Return those found so far for a game and a deck, by the moves that they come after."""
    return {}


@dataclass
class Ask:
    """One request's fields, each checked when it is first wanted, and the searches of its deck."""

    fields: Json
    waiter: Waiter

    def text(self, name: str, default: str = "") -> str:
        value = self.fields.get(name, default)
        if not isinstance(value, str):
            raise SettingError(f"{name} must be text")
        return value

    @property
    def game(self) -> Game:
        return plain_game(self.text("game"))

    @cached_property
    def deck(self) -> Deck:
        return one_deck(self.text("deck"), Reading(self.game.pack))

    @property
    def key(self) -> tuple[str, bytes]:
        return self.game.name, self.deck.tobytes()

    @property
    def moves(self) -> Sequence[Move]:
        moves = self.game.moves_of(self.text("moves").split(","))
        if len(moves) > MOST_MOVES:
            raise DeckError(f"the board takes at most {MOST_MOVES} moves, not {len(moves):,}")
        return moves

    @property
    def start(self) -> Position[Any]:
        return self.game.start(self.deck)

    @property
    def position(self) -> Position[Any]:
        return self.start.play(self.moves)

    @property
    def effort(self) -> str:
        return one_of("search", self.text("search", "short"), EFFORTS)

    @property
    def budget(self) -> int:
        return round(self.game.solver.budget * EFFORTS[self.effort])

    def best_line(self, position: Position[Any]) -> Line:
        search = partial(self.game.solver.best_line, position.copy(), self.budget)
        proven = _proven_lines(self.key)
        moves = tuple(position.moves)
        for count in range(len(moves) + 1):  # A best game stays best all along its way.
            earlier = proven.get(moves[:count])
            since = list(moves[count:])
            if earlier and earlier.moves[: len(since)] == since:
                return earlier._replace(moves=earlier.moves[len(since) :])
        line = self.waiter.result(self.effort, (self.key, moves, self.budget), search)
        if line.value == line.bound:
            proven[moves] = line
        return line

    def forecasts(self, position: Position[Any]) -> Forecasts:
        if self.game.parts.forecaster is None:
            return {}
        forecast = partial(self.game.parts.forecaster, position.copy())
        return self.waiter.result("forecasts", (self.key, tuple(position.moves)), forecast)
