"""Where a game that someone played went wrong, and whether that was bad play or bad luck."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from patience_ml._types import Deck, Json
from patience_ml.games.game import Forecast, Forecasts, Game
from patience_ml.games.players import Line
from patience_ml.games.position import STOP, Move, Position, texts

_FIRST_MISTAKE = ("mistake_number", "mistake", "better_move", "best_after_mistake", "mistake_proven")
_VERDICT = ("mistake_kind", "mistake_score_predicted", "mistake_win_chance")
_SOUND_MOVE = ("sound_move", "sound_score_predicted", "sound_win_chance")
_FROM_HERE = ("best_from_here", "proven_from_here", "continuation")
FIELDS = (*_FIRST_MISTAKE, *_VERDICT, *_SOUND_MOVE, *_FROM_HERE, "mistakes", "mistakes_proven")
"""Every review has them all, in this order. docs/advice.md says what they mean."""
_CLEAR_IN_CARDS = 0.25
_CLEAR_IN_CHANCE = 0.02

BestLine = Callable[[Position[Any]], Line]
"""A solver with its budget."""
After = Callable[[int], Line]
"""The best line after so many of a game's moves."""


class Result(NamedTuple):
    """The best result from a position, with lower as better. Its ends are equal unless a search ran out."""

    at_best: int
    at_worst: int


Results = list[Result]
"""At the start, and after each move."""


def _clearly_beats(one: Forecast, other: Forecast) -> bool:
    """A clear gap in the chance of a win decides. Any smaller one is noise, and leaves it to the score."""
    if abs(one.win_chance - other.win_chance) >= _CLEAR_IN_CHANCE:
        return one.win_chance > other.win_chance
    return one.score <= other.score - _CLEAR_IN_CARDS


def _clearly_better(move: Move, forecasts: Forecasts) -> list[Move]:
    """A move that can end its turn as another does is no worse than that one, so a better move must beat both."""
    in_reach = [forecasts[same] for same in (move, *forecasts[move].can_end_as)]
    return [other for other in forecasts if all(_clearly_beats(forecasts[other], end) for end in in_reach)]


def is_poor(move: Move, forecasts: Forecasts) -> bool:
    """Tell whether a player could have seen that another move was better."""
    return bool(_clearly_better(move, forecasts))


def _sign(game: Game) -> int:
    """Return the factor that makes a lower result the better one."""
    return 1 if game.lower_is_better else -1


def _verdict(game: Game, before: Position[Any], move: Move, better_move: str | None) -> Json:
    """Judge a move only by what the player could see."""
    if game.parts.forecaster is None:  # Nothing is hidden, so nothing is luck.
        return {"mistake_kind": "poor", "sound_move": better_move}
    forecasts = game.parts.forecaster(before)
    better = _clearly_better(move, forecasts)
    sound = max(better, key=lambda other: forecasts[other].worth, default=move)
    return {
        "mistake_kind": "poor" if better else "unlucky",
        "mistake_score_predicted": round(forecasts[move].score, 2),
        "mistake_win_chance": round(forecasts[move].win_chance, 4),
        "sound_move": sound.text,
        "sound_score_predicted": round(forecasts[sound].score, 2),
        "sound_win_chance": round(forecasts[sound].win_chance, 4),
    }


def _best_results(game: Game, length: int, after: After) -> Results:
    """Search as few of a game's positions as will place every change in the best result.

    It can only get worse along a game. So each search bounds the positions before and after its own, and a stretch
    with the same result at both ends needs no other.
    """
    sign = _sign(game)
    searched = {0, length}
    stretches = [(0, length)]
    while stretches:
        first, last = stretches.pop()
        is_level = sign * after(last).value <= sign * after(first).bound
        # Between two searches that ran out, the others would too, and those are the slow ones.
        is_hopeless = all(line.value != line.bound for line in (after(first), after(last)))
        if last - first > 1 and not is_level and not is_hopeless:
            middle = (first + last) // 2
            searched.add(middle)
            stretches += [(first, middle), (middle, last)]
    return [
        Result(
            at_best=max(sign * after(other).bound for other in searched if other <= count),
            at_worst=min(sign * after(other).value for other in searched if other >= count),
        )
        for count in range(length + 1)
    ]


def _first_mistake(game: Game, moves: Sequence[Move], results: Results, after: After) -> Json:
    """Find the first move after which the deck's best result is out of reach. Only the solver can tell."""
    best_of_deck = results[0].at_best
    # The best result only gets worse, so the positions that surely keep it come first.
    number = next((count for count, result in enumerate(results) if result.at_worst != best_of_deck), None)
    if number is None:
        return {"mistake_proven": True}
    may_keep_it = results[number].at_best == best_of_deck
    if may_keep_it:  # A search ran out before it could tell.
        return {"mistake_proven": False}
    better_line = after(number - 1).moves
    return {
        "mistake_number": number,
        "mistake": moves[number - 1].text,
        "better_move": better_line[0].text if better_line else STOP,
        "best_after_mistake": _sign(game) * results[number].at_worst,
        "mistake_proven": True,
    }


def _all_mistakes(game: Game, deck: Deck, moves: Sequence[Move], results: Results, after: After) -> Json:
    """List the moves that were poor or worsened the best result. A cost of None is undecided."""
    forecaster = game.parts.forecaster
    position = game.start(deck)
    found = []
    proven = True
    for move, (before, then) in zip(moves, pairwise(results), strict=True):
        is_forced = len(position.legal_moves()) == 1
        least_cost = max(0, then.at_best - before.at_worst)
        most_cost = 0 if is_forced else then.at_worst - before.at_best
        cost = least_cost if least_cost == most_cost else None
        if cost:  # A solver may rank a win above every length, so count from where its best game really ends.
            best = position.copy().play(after(len(position.moves)).moves).outcome
            cost = max(1, then.at_best - _sign(game) * best)
        proven = proven and cost is not None
        poor = not is_forced and (is_poor(move, forecaster(position)) if forecaster else least_cost > 0)
        position.push(move)
        if poor or least_cost:
            kind = "poor" if poor else "unlucky"
            found.append({"number": len(position.moves), "move": move.text, "kind": kind, "cost": cost})
    return {"mistakes": found, "mistakes_proven": proven}


def review(game: Game, deck: Deck, moves: Sequence[Move], best_line: BestLine) -> Json:
    """List a game's mistakes, explain the first that lost the best result, and finish the game."""

    def position(count: int) -> Position[Any]:
        return game.start(deck).play(moves[:count])

    @cache
    def after(count: int) -> Line:
        return best_line(position(count))

    onward = after(len(moves))  # First, so that an illegal move is refused before any search.
    results = _best_results(game, len(moves), after)
    found = dict.fromkeys(FIELDS) | _first_mistake(game, moves, results, after)
    if number := found["mistake_number"]:
        found |= _verdict(game, position(number - 1), moves[number - 1], found["better_move"])
    return found | {
        "best_from_here": position(len(moves)).play(onward.moves).outcome,
        "proven_from_here": onward.value == onward.bound,
        "continuation": texts(onward.moves),
        **_all_mistakes(game, deck, moves, results, after),
    }


def summary(game: Game, found: Mapping[str, Any], allowed: int | None, whose: str = "your") -> str:
    """Add a review up, from the best result that the deck allows to the one that is left. None is undecided."""
    lost = {"poor": 0, "unlucky": 0}
    for mistake in found["mistakes"]:
        lost[mistake["kind"]] += mistake["cost"] or 0
    left = found["best_from_here"]
    is_proven = found["mistakes_proven"] and found["proven_from_here"]
    has_luck = game.parts.forecaster is not None
    if not is_proven or allowed != left - _sign(game) * sum(lost.values()):
        luck = f", and bad luck at least {lost['unlucky']}" if has_luck else ""
        return f"Poor play cost at least {lost['poor']}{luck}."
    luck = f" and bad luck {lost['unlucky']}" if has_luck else ""
    costs = f"{'added' if game.lower_is_better else 'took away'} {lost['poor']}{luck}"
    is_over = found.get("continuation") == []
    ending = f"which makes {whose} {left}" if is_over else f"so the best that is left is {left}"
    return f"This deck allows a {game.outcome_name} of {allowed}. Poor play {costs}, {ending}."
