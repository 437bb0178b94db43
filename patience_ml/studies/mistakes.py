"""Where a game that someone played went wrong."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import TypedDict

from patience_ml._types import Deck
from patience_ml.games.game import Game
from patience_ml.games.position import STOP, Move
from patience_ml.games.solving import Line


class Review(TypedDict):
    mistake_number: int | None
    mistake: str | None
    better_move: str | None
    best_after_mistake: int | None
    mistake_proven: bool


def review(game: Game, deck: Deck, moves: Sequence[Move], budget: int) -> Review:
    """Name the first move after which the best result could no longer be had.

    The best result left can only get worse along a game, so bisection finds the move.
    """
    sign = 1 if game.lower_is_better else -1

    @cache
    def after(count: int) -> Line:
        return game.solver.best_line(game.start(deck).play(moves[:count]), budget)

    best = sign * min(sign * after(len(moves)).value, sign * after(0).value)
    number = bisect_left(range(len(moves) + 1), True, lo=1, key=lambda count: sign * after(count).bound > sign * best)
    # Certain only if the best result is known to have been within reach one move before.
    proven = after(0).bound == best and after(number - 1).value == best
    if not proven or number > len(moves):
        return Review(
            mistake_number=None, mistake=None, better_move=None, best_after_mistake=None, mistake_proven=proven
        )
    better = after(number - 1).moves
    return Review(
        mistake_number=number,
        mistake=moves[number - 1].text,
        better_move=better[0].text if better else STOP,
        best_after_mistake=after(number).value,
        mistake_proven=True,
    )
