"""How often a game can be won by a player who knows the deck."""

import numpy as np

from patience_ml._types import Progress, Record
from patience_ml._workers import Workers, spans
from patience_ml.games.record import Game
from patience_ml.studies.intervals import Z, mean_and_error, warn_if_thin, wilson


def estimate(
    game: Game, method: str, seed: int, count: int | None, budget: int, on: Workers, progress: Progress
) -> Record:
    """Return one method's estimate, with its standard error and 95% interval."""
    estimator = game.estimators()[method]
    count = count or estimator.default_count
    sums, tasks = np.zeros(3), ((seed, *span, budget) for span in spans(0, count, estimator.batch))
    for batches, part in enumerate(on.map(estimator.tally, tasks), 1):
        sums += part
        progress(method.capitalize(), min(count, batches * estimator.batch), count)
    total, squares, undecided = sums.tolist()
    if estimator.weighted:
        warn_if_thin(total, squares)
    share, error = mean_and_error(total, squares, count)
    low, high = (
        (max(0.0, share - Z * error), share + Z * error) if estimator.weighted else wilson(total, count, undecided)
    )
    return {
        "method": method,
        "decks": count,
        "wins": None if estimator.weighted else int(total),
        "undecided": int(undecided),
        "winnable": share,
        "standard_error": error,
        "low": low,
        "high": high,
    }
