"""Rebuild the stored percentiles that ratings come from: `python -m patience_ml.studies.percentiles [GAME ...]`."""

import json
import sys
from itertools import count, islice

import numpy as np

from patience_ml._workers import workers
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.games.players import Wanted
from patience_ml.studies.grading import PERCENTILES_FILE, PERCENTS, Percentiles

SEED = 2000
DEALS = {"patience": 4000, "aces-up": 4000, "aces-up-app": 1000}


def _resistances(game: Game, start: int) -> list[float]:
    """Measure the winnable deals of one batch of shuffles."""
    decks = game.pack.shuffles(SEED, start, game.solver.batch)
    winnable = game.solver.meets(decks, Wanted(winnable=True), game.solver.budget)
    return [game.grader.resistance(deck) for deck in decks[winnable]]


def fingerprint(game: Game) -> float:
    return game.grader.resistance(game.pack.shuffles(SEED, 0, 1)[0])


def measure(game: Game, deals: int) -> Percentiles:
    with workers() as on:
        batches = on.map(_resistances, ((game, start) for start in count(0, game.solver.batch)))
        resistances = list(islice((value for batch in batches for value in batch), deals))
    percentiles = np.percentile(resistances, PERCENTS).round(5).tolist()
    return Percentiles(seed=SEED, deals=deals, fingerprint=fingerprint(game), resistance=percentiles)


def main(names: list[str]) -> None:
    stored = json.loads(PERCENTILES_FILE.read_text("utf-8")) if PERCENTILES_FILE.exists() else {}
    for name in names or DEALS:
        stored[name] = measure(game_named(name), DEALS[name])
        lines = [f"{json.dumps(game)}: {json.dumps(percentiles)}" for game, percentiles in sorted(stored.items())]
        PERCENTILES_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
