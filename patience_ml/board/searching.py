"""The board's searches: short ones, each made only once."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from patience_ml._types import Deck
from patience_ml.games.game import Game
from patience_ml.games.position import Move, Position
from patience_ml.games.solver import Line

_SHARE_OF_BUDGET = 8
"""Someone is waiting, and each legal move needs a search of its own."""


def budget_of(game: Game) -> int:
    return game.solver.budget // _SHARE_OF_BUDGET


@dataclass
class _Searches:
    """Those of one deck, by the moves that they started after."""

    lines: dict[tuple[Move, ...], Line] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Several questions want the same search at once."""

    def known(self, moves: tuple[Move, ...]) -> Line | None:
        if moves in self.lines:
            return self.lines[moves]
        for count in range(len(moves) - 1, -1, -1):  # A best game stays best all along its way.
            line = self.lines.get(moves[:count])
            onward = list(moves[count:])
            if line and line.value == line.bound and line.moves[: len(onward)] == onward:
                return line._replace(moves=line.moves[len(onward) :])
        return None


@lru_cache(64)
def _searches_of(name: str, deck: bytes) -> _Searches:
    return _Searches()


def best_line(game: Game, deck: Deck, position: Position[Any]) -> Line:
    searches = _searches_of(game.name, deck.tobytes())
    moves = tuple(position.moves)
    with searches.lock:
        line = searches.known(moves)
        if line is None:
            line = searches.lines[moves] = game.solver.best_line(position, budget_of(game))
    return line
