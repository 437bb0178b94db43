"""How hard a winnable deal is."""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

import numpy as np

from patience_ml._types import Deck
from patience_ml.games.catalogue import describe
from patience_ml.games.game import Game

DIFFICULTIES = {"easy": 0.25, "medium": 1e-9, "hard": 0.0}
"""The least share of a casual player's games that win a winnable deal of each grade."""
LEVELS = {1: (0, 19.9), 2: (20, 39.9), 3: (40, 59.9), 4: (60, 79.9), 5: (80, 100)}
"""The lowest and highest rating of each level. A rating has one decimal place."""
PERCENTS = (0, 1, 2, *range(5, 100, 5), 98, 99, 100)
"""Ratings in between are interpolated, which smooths the luck of the sample."""
PERCENTILES_FILE = Path(__file__).with_name("percentiles.json")


class Percentiles(TypedDict):
    """The resistance of a game's winnable deals, as `studies.percentiles` measured it."""

    seed: int
    deals: int
    fingerprint: float
    """The resistance of one deck, by which a test can tell that the measure has changed since."""
    resistance: list[float]
    """At each of `PERCENTS`."""


class Grade(TypedDict):
    win_rate: float
    difficulty: str | None
    rating: float | None
    level: int | None


@cache
def _stored() -> dict[str, Percentiles]:
    return json.loads(PERCENTILES_FILE.read_text("utf-8"))


def is_rated(game: Game) -> bool:
    """Tell whether a game's deals have been measured. Those of a variation have not."""
    return describe(game) in _stored()


def difficulty(win_rate: float) -> str:
    return next(name for name, least in DIFFICULTIES.items() if win_rate >= least)


def rating(game: Game, deck: Deck) -> float:
    """Return the percentage of the game's winnable deals that resist less than this one."""
    percentiles = _stored()[game.name]["resistance"]
    return round(float(np.interp(game.grader.resistance(deck), percentiles, PERCENTS)), 1)


def level(rating: float) -> int:
    return next(level for level, (_, highest) in LEVELS.items() if rating <= highest)


def grade(game: Game, deck: Deck, winnable: bool | None) -> Grade:
    """Only a deal that is known to be winnable has a difficulty, a rating and a level."""
    win_rate = game.grader.win_rate(deck)
    rated = rating(game, deck) if winnable and is_rated(game) else None
    return Grade(
        win_rate=win_rate,
        difficulty=difficulty(win_rate) if winnable else None,
        rating=rated,
        level=None if rated is None else level(rated),
    )
