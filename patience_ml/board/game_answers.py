"""The answers behind the Game view."""

from dataclasses import asdict
from functools import partial
from typing import TypedDict

from patience_ml._types import Json
from patience_ml.board.asking import Ask
from patience_ml.board.searching import best_line
from patience_ml.games.forecast import is_poor
from patience_ml.games.game import BEST
from patience_ml.games.players import Run
from patience_ml.games.position import texts
from patience_ml.games.replay import stages
from patience_ml.studies import mistakes


class WholeGame(TypedDict):
    moves: list[str]
    proven: bool | None


class Table(TypedDict):
    view: Json
    """What a player can see, and the legal moves."""
    stages: list[Json]
    outcome: int
    won: bool
    over: bool


class MoveForecast(TypedDict):
    score: float
    win_chance: float
    poor: bool


class MoveBest(TypedDict):
    """The best outcome lies between these, which are equal unless the search ran out of nodes."""

    found: int
    bound: int


def line(ask: Ask) -> WholeGame:
    game = ask.game
    deck = ask.deck
    policy = game.policy_name(ask.field("policy", ""))
    if policy == BEST:
        found = best_line(game, deck, game.start(deck))
        return WholeGame(moves=texts(found.moves), proven=found.value == found.bound)
    [played] = game.player(policy).games(deck[None], Run())
    return WholeGame(moves=texts(played.moves), proven=None)


def table(ask: Ask) -> Table:
    position = ask.position
    view = asdict(position.view(tuple(texts(position.legal_moves()))))
    return Table(
        view={name: sorted(value) if isinstance(value, frozenset) else value for name, value in view.items()},
        stages=[dict(stage.snapshot() or {}) for stage in stages(ask.game.start(ask.deck), position.moves)],
        outcome=position.outcome,
        won=position.won,
        over=position.is_over,
    )


def forecasts(ask: Ask) -> dict[str, MoveForecast]:
    forecaster = ask.game.parts.forecaster
    found = forecaster(ask.position) if forecaster else {}
    return {
        move.text: MoveForecast(score=forecast.score, win_chance=forecast.win_chance, poor=is_poor(move, found))
        for move, forecast in found.items()
    }


def bests(ask: Ask) -> dict[str, MoveBest]:
    search = partial(best_line, ask.game, ask.deck)
    position = ask.position
    search(position)  # It answers for one of the moves, and for the review.
    lines = {move.text: search(position.copy().play([move])) for move in position.legal_moves()}
    return {text: MoveBest(found=line.value, bound=line.bound) for text, line in lines.items()}


def review(ask: Ask) -> mistakes.Review:
    return mistakes.review(ask.game, ask.deck, ask.position.moves, partial(best_line, ask.game, ask.deck))
