"""The 95% intervals that the studies share."""

import math

Z = 1.959964


def wilson(hits: float, count: int, undecided: float = 0) -> tuple[float, float]:
    """Return Wilson's interval for a share. Undecided trials count as misses below and as hits above."""

    def end(successes: float, sign: int) -> float:
        spread = Z * math.sqrt(successes * (count - successes) / count + Z * Z / 4)
        return (successes + Z * Z / 2 + sign * spread) / (count + Z * Z)

    return (end(hits, -1) if hits else 0.0), (end(hits + undecided, 1) if hits + undecided < count else 1.0)
