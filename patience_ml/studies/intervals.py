"""The 95% intervals that the studies share."""

import logging
import math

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
