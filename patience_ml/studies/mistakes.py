"""Where a game that someone played went wrong, and whether that was bad play or bad luck."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, TypedDict

from patience_ml._types import Deck
from patience_ml.games.forecast import is_poor, soundest
from patience_ml.games.game import Game
from patience_ml.games.position import STOP, Move, Position, texts
from patience_ml.games.solving import Line

BestLine = Callable[[Position[Any]], Line]
"""A solver with its budget."""


class Mistake(TypedDict):
    """The first move that lost the best result. Only a player who knows the deck can be sure to avoid it."""

    mistake_number: int | None
    mistake: str | None
    better_move: str | None
    best_after_mistake: int | None
    mistake_proven: bool


class Verdict(TypedDict):
    """The same move, judged only by what the player could see."""

    mistake_kind: Literal["poor", "unlucky"] | None
    mistake_score_predicted: float | None
    mistake_win_chance: float | None
    sound_move: str | None
    sound_score_predicted: float | None
    sound_win_chance: float | None


class Review(Mistake, Verdict):
    best_from_here: int
    proven_from_here: bool
    continuation: list[str]


_NO_MISTAKE = Mistake(mistake_number=None, mistake=None, better_move=None, best_after_mistake=None, mistake_proven=True)
_NO_VERDICT = Verdict(
    mistake_kind=None,
    mistake_score_predicted=None,
    mistake_win_chance=None,
    sound_move=None,
    sound_score_predicted=None,
    sound_win_chance=None,
)


def _first_mistake(game: Game, moves: Sequence[Move], after: Callable[[int], Line]) -> Mistake:
    """The best result left can only get worse along a game, so bisection finds the move."""
    sign = 1 if game.lower_is_better else -1
    best = sign * min(sign * after(len(moves)).value, sign * after(0).value)
    number = bisect_left(range(len(moves) + 1), True, lo=1, key=lambda count: sign * after(count).bound > sign * best)
    # Certain only if the best result is known to have been within reach one move before.
    proven = after(0).bound == best and after(number - 1).value == best
    if not proven or number > len(moves):
        return {**_NO_MISTAKE, "mistake_proven": proven}
    better = after(number - 1).moves
    return Mistake(
        mistake_number=number,
        mistake=moves[number - 1].text,
        better_move=better[0].text if better else STOP,
        best_after_mistake=after(number).value,
        mistake_proven=True,
    )


def _verdict(game: Game, before: Position[Any], move: Move, better_move: str | None) -> Verdict:
    if game.parts.forecaster is None:  # Nothing is hidden, so nothing is luck.
        return {**_NO_VERDICT, "mistake_kind": "poor", "sound_move": better_move}
    forecasts = game.parts.forecaster(before)
    poor = is_poor(move, forecasts)
    sound = soundest(forecasts) if poor else move
    return Verdict(
        mistake_kind="poor" if poor else "unlucky",
        mistake_score_predicted=round(forecasts[move].score, 2),
        mistake_win_chance=round(forecasts[move].win_chance, 4),
        sound_move=sound.text,
        sound_score_predicted=round(forecasts[sound].score, 2),
        sound_win_chance=round(forecasts[sound].win_chance, 4),
    )


def review(game: Game, deck: Deck, moves: Sequence[Move], best_line: BestLine) -> Review:
    """Name the first move after which the best result could no longer be had, judge it, and finish the game."""

    def position(count: int) -> Position[Any]:
        return game.start(deck).play(moves[:count])

    @cache
    def after(count: int) -> Line:
        return best_line(position(count))

    mistake = _first_mistake(game, moves, after)
    verdict = _NO_VERDICT
    if number := mistake["mistake_number"]:
        verdict = _verdict(game, position(number - 1), moves[number - 1], mistake["better_move"])
    onward = after(len(moves))
    return {
        **mistake,
        **verdict,
        "best_from_here": position(len(moves)).play(onward.moves).outcome,
        "proven_from_here": onward.value == onward.bound,
        "continuation": texts(onward.moves),
    }
