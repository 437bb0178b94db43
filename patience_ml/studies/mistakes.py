"""Where a game that someone played went wrong."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

from patience_ml._types import Array, Record
from patience_ml.games.record import Game, Line


def review(game: Game, deck: Array, moves: Sequence[str], budget: int) -> Record:
    """Name the first move after which the best result could no longer be had.

    The best result left can only get worse along a game, so bisection finds the move.
    """
    sign = 1 if game.facts.lower_is_better else -1

    @cache
    def after(count: int) -> Line:
        return game.best_line(deck, moves[:count], budget)

    last, best = after(len(moves)), after(0).value
    best = sign * min(sign * best, sign * last.value)
    number = bisect_left(range(len(moves) + 1), True, lo=1, key=lambda count: sign * after(count).bound > sign * best)
    # Certain only if the best result is known to have been within reach one move before.
    proven = after(0).bound == best and after(min(number - 1, len(moves))).value == best
    found = proven and number <= len(moves)
    return {
        "mistake_number": number if found else None,
        "mistake": moves[number - 1] if found else None,
        "better_move": (after(number - 1).moves or ["stop"])[0] if found else None,
        "best_after_mistake": after(number).value if found else None,
        "mistake_proven": proven,
    }
