"""How hard a winnable deal is.

`python -m patience_ml.studies.grading` measures again the percentiles that ratings come from.
"""

import json
from collections.abc import Iterator
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from patience_ml._progress import log
from patience_ml._types import Deck, Fields, Json, Row
from patience_ml._workers import workers
from patience_ml.games.catalogue import describe, game_named, run_of
from patience_ml.games.game import Game
from patience_ml.games.players import Wanted
from patience_ml.inputs import Answers, Batch, each_deck, framed, game_and_source

DIFFICULTIES = {"easy": 0.25, "medium": 1e-9, "hard": 0.0}
"""The least share of a casual player's games that win a winnable deal of each grade."""
LEVELS = {1: (0, 19.9), 2: (20, 39.9), 3: (40, 59.9), 4: (60, 79.9), 5: (80, 100)}
"""The lowest and highest rating of each level. A rating has one decimal place."""
PERCENTS = (0, 1, 2, *range(5, 100, 5), 98, 99, 100)
"""Ratings in between are interpolated, which smooths the luck of the sample."""
PERCENTILES_FILE = Path(__file__).with_name("percentiles.json")
SEED = 2000
DEALS = {"patience": 4000, "aces-up": 4000, "aces-up-app": 1000}
"""How many winnable shuffles of `SEED` the percentiles are measured on."""
_GRADING_BATCH = 100


@cache
def _stored() -> Json:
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


def grade_of(game: Game, deck: Deck, winnable: bool | None) -> Fields:
    """Only a deal that is known to be winnable has a difficulty, a rating and a level."""
    win_rate = game.grader.win_rate(deck)
    rated = rating(game, deck) if winnable and is_rated(game) else None
    return {
        "win_rate": win_rate,
        "difficulty": difficulty(win_rate) if winnable else None,
        "rating": rated,
        "level": None if rated is None else level(rated),
    }


def graded_decks(
    decks: Any = None,
    game: str | None = None,
    *,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Answers:
    """Say whether deals can be won, and how hard that is.

    `rating` runs from 0 to 100: the percentage of the game's winnable deals that are easier.
    `level`, 1 to 5, is its fifth. `win_rate` is a casual player's, and gives the `difficulty`.
    `winnable` is missing if the search ran past `max_nodes`. `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    grader = chosen.grader
    run = run_of(chosen, max_nodes)
    if not is_rated(chosen):
        log.warning(f"Ratings are measured only for the plain games, so {describe(chosen)} has none.")

    def answers(batch: Batch) -> Iterator[Row]:
        for deck, winnable in zip(batch.decks, grader.winnable(batch.decks, run.budget), strict=True):
            yield {"winnable": winnable, **grade_of(chosen, deck, winnable)}

    batches = source.batches(chosen, min(_GRADING_BATCH, chosen.solver.batch))
    return Answers(chosen, source, each_deck(chosen, answers, batches, jobs))


grade = framed(graded_decks, "grade")


def fingerprint(game: Game) -> float:
    """Return the resistance of one deck, by which a test can tell that the measure has changed."""
    return game.grader.resistance(game.pack.shuffles(SEED, 0, 1)[0])


def _percentiles(game: Game, deals: int) -> Json:
    def resistances(start: int) -> list[float]:
        decks = game.pack.shuffles(SEED, start, game.solver.batch)
        winnable = game.solver.meets(decks, Wanted(winnable=True), game.solver.budget)
        return [game.grader.resistance(deck) for deck in decks[winnable]]

    with workers() as on:
        batches = on.map(resistances, ((start,) for start in count(0, game.solver.batch)))
        measured = list(islice((value for batch in batches for value in batch), deals))
    percentiles = np.percentile(measured, PERCENTS).round(5).tolist()
    return {"seed": SEED, "deals": deals, "fingerprint": fingerprint(game), "resistance": percentiles}


def store_percentiles() -> None:
    lines = [f'"{name}": {json.dumps(_percentiles(game_named(name), DEALS[name]))}' for name in sorted(DEALS)]
    PERCENTILES_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    store_percentiles()
