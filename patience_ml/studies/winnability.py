"""How often a game can be won by a player who knows the deck, with 95% intervals."""

import logging
import math
from typing import Any, TypedDict

import pandas as pd

from patience_ml._errors import count_of, one_of, seed_of
from patience_ml._progress import shown
from patience_ml._types import Progress, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.games.catalogue import game_of, heading, run_of
from patience_ml.games.game import Game

Z = 1.959964


def mean_and_error(total: float, squares: float, count: int) -> tuple[float, float]:
    """Return the mean of `count` values and its standard error, from their sum and that of their squares."""
    mean = total / count
    return mean, math.sqrt(max(squares / count - mean**2, 0) / count)


def warn_if_thin(total: float, squares: float) -> None:
    """A few large weights carry an importance sample, and too few of them understate its error."""
    if total**2 <= 200 * squares:
        effective = total**2 / squares if squares else 0
        logging.getLogger("patience_ml").warning(
            "This sample is worth only %.0f equal decks, so its error is understated: raise --count.", effective
        )


def wilson(hits: float, count: int, undecided: float = 0) -> tuple[float, float]:
    """Return Wilson's interval for a share. Undecided trials count as misses below and as hits above."""

    def end(successes: float, sign: int) -> float:
        spread = Z * math.sqrt(successes * (count - successes) / count + Z * Z / 4)
        return (successes + Z * Z / 2 + sign * spread) / (count + Z * Z)

    return (end(hits, -1) if hits else 0.0), (end(hits + undecided, 1) if hits + undecided < count else 1.0)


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


def winnability(
    game: str = "patience",
    count: int | None = None,
    *,
    method: str | None = None,
    seed: int = 0,
    max_nodes: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Estimate the share of decks that best play can win, by each method, with a 95% interval.

    Plain No-Deal has two methods, "screening" and "sampling". All else has "solving", where
    undecided decks widen the interval.
    """
    chosen = game_of(game, **rules)
    counters = chosen.solver.win_counters()
    methods = list(counters) if method is None else [one_of("method", method, counters)]
    seed = seed_of(seed)
    count = count_of(count, 0)
    budget = run_of(chosen, max_nodes).budget
    with workers(jobs, scheduler) as on, shown(progress) as update:
        return frame({**heading(chosen), **estimate(chosen, one, seed, count, budget, on, update)} for one in methods)
