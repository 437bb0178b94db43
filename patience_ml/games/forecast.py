"""What a move promises to a player who cannot see the stock."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from patience_ml.games.position import Move, Position

_CLEAR_IN_CARDS = 0.25
_CLEAR_IN_CHANCE = 0.02


class Forecast(NamedTuple):
    """How games end after a move, over many orders of the unseen cards."""

    score: float
    win_chance: float
    worth: float
    """What the careful player goes by: mostly wins, with near misses to steady the estimate."""

    def clearly_beats(self, other: "Forecast") -> bool:
        """Tell whether this is better by more than a player need care about, or than chance would make it."""
        leaves_fewer = self.score <= other.score - _CLEAR_IN_CARDS
        wins_more = self.win_chance >= other.win_chance + _CLEAR_IN_CHANCE
        return self.worth > other.worth and (leaves_fewer or wins_more)


Forecasts = Mapping[Move, Forecast]
Forecaster = Callable[[Position[Any]], Forecasts]
"""Gives every legal move its forecast, without looking at the stock's order."""


def soundest(forecasts: Forecasts) -> Move:
    return max(forecasts, key=lambda move: forecasts[move].worth)


def is_poor(move: Move, forecasts: Forecasts) -> bool:
    """Tell whether a player could have seen that another move was better."""
    return forecasts[soundest(forecasts)].clearly_beats(forecasts[move])
