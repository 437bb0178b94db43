"""The board's searches and forecasts: short ones unless the visitor asks, and each made only once."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from patience_ml._types import Deck
from patience_ml.games.game import Forecaster, Forecasts, Game
from patience_ml.games.players import Line
from patience_ml.games.position import Move, Position

EFFORTS = {"short": 1 / 8, "long": 1, "longest": 8}
"""Each as a multiple of the solver's usual nodes. Someone is waiting, and each legal move needs its own search."""

Moves = tuple[Move, ...]


def budget_of(game: Game, effort: str) -> int:
    return round(game.solver.budget * EFFORTS[effort])


@dataclass
class _Findings:
    """Those of one deck, by the moves that they were made after."""

    lines: dict[Moves, Line] = field(default_factory=dict)
    budgets: dict[Moves, int] = field(default_factory=dict)
    forecasts: dict[Moves, Forecasts] = field(default_factory=dict)
    locks: dict[int, threading.Lock] = field(default_factory=lambda: defaultdict(threading.Lock))
    """Several questions want the same search at once. With a lock a budget, short ones don't wait for long ones."""

    def known(self, moves: Moves, budget: int) -> Line | None:
        for count in range(len(moves), -1, -1):  # A best game stays best all along its way.
            line = self.lines.get(moves[:count])
            onward = list(moves[count:])
            if line and line.value == line.bound and line.moves[: len(onward)] == onward:
                return line._replace(moves=line.moves[len(onward) :])
        return self.lines[moves] if self.budgets.get(moves, 0) >= budget else None

    def forecast(self, forecaster: Forecaster, position: Position[Any]) -> Forecasts:
        moves = tuple(position.moves)
        if moves not in self.forecasts:
            self.forecasts[moves] = forecaster(position)
        return self.forecasts[moves]


@lru_cache(64)
def _findings_of(name: str, deck: bytes) -> _Findings:
    return _Findings()


def best_line(game: Game, deck: Deck, effort: str, position: Position[Any]) -> Line:
    findings = _findings_of(game.name, deck.tobytes())
    moves = tuple(position.moves)
    budget = budget_of(game, effort)
    with findings.locks[budget]:
        line = findings.known(moves, budget)
        if line is None:
            line = findings.lines[moves] = game.solver.best_line(position, budget)
            findings.budgets[moves] = budget
    return line


def remembering_forecasts(game: Game, deck: Deck) -> Game:
    """Return the game, for one deck. After each move its review wants the forecasts of all the moves before."""
    if game.parts.forecaster is None:
        return game
    forecaster = partial(_findings_of(game.name, deck.tobytes()).forecast, game.parts.forecaster)
    return replace(game, parts=replace(game.parts, forecaster=forecaster))
