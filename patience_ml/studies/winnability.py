"""How often a game can be won by a player who knows the deck."""

from typing import TypedDict

from patience_ml._types import Progress
from patience_ml._workers import Workers, spans
from patience_ml.games.game import Game
from patience_ml.studies.intervals import Z, mean_and_error, warn_if_thin, wilson


class Winnability(TypedDict):
    method: str
    decks: int
    wins: int | None
    undecided: int
    winnable: float
    standard_error: float
    low: float
    high: float


def estimate(
    game: Game, method: str, seed: int, count: int | None, budget: int, on: Workers, progress: Progress
) -> Winnability:
    """Return one method's estimate, with its standard error and 95% interval."""
    counter = game.solver.win_counters()[method]
    count = count or counter.default_count
    weights = squares = 0.0
    undecided = 0
    tasks = ((seed, *span, budget) for span in spans(0, count, counter.batch))
    for batches, tally in enumerate(on.map(counter.tally, tasks), 1):
        weights += tally.weights
        squares += tally.squares
        undecided += tally.undecided
        progress(method.capitalize(), min(count, batches * counter.batch), count)
    share, error = mean_and_error(weights, squares, count)
    if counter.weighted:
        warn_if_thin(weights, squares)
        low = max(0.0, share - Z * error)
        high = share + Z * error
    else:
        low, high = wilson(weights, count, undecided)
    return Winnability(
        method=method,
        decks=count,
        wins=None if counter.weighted else int(weights),
        undecided=undecided,
        winnable=share,
        standard_error=error,
        low=low,
        high=high,
    )
