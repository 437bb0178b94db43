"""What a move promises to a player who cannot see the stock."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from patience_ml.games.position import Move, Position


class Forecast(NamedTuple):
    """How games end after a move, over many orders of the unseen cards."""

    score: float
    win_chance: float
    worth: float
    """What the careful player goes by: mostly wins, with near misses to steady the estimate."""


Forecasts = Mapping[Move, Forecast]
Forecaster = Callable[[Position[Any]], Forecasts]
"""Gives every legal move its forecast, without looking at the stock's order."""
