"""The answers behind the Game view."""

from dataclasses import asdict
from functools import partial
from typing import Any

from patience_ml._errors import SettingError
from patience_ml._types import Json
from patience_ml.board.asking import Ask
from patience_ml.board.searching import best_line, budget_of, remembering_forecasts
from patience_ml.games.catalogue import APPS_GAME
from patience_ml.games.game import BEST, Game
from patience_ml.games.players import Run
from patience_ml.games.position import Position, stages, texts
from patience_ml.saves import app_of, read_save
from patience_ml.studies import mistakes


def saved_game(name: str, content: bytes) -> Json:
    """The file's name is only shown, and never opened."""
    deck, moves, deal = read_save(name, content)
    app = "kpatience" if app_of(name, content) == "KPatience" else "pysol"
    number = deal.removeprefix("ms") if deal and app == "kpatience" else deal
    return {"game": APPS_GAME, "deck": deck, "moves": moves, "deal": number, "app": app}


def line(ask: Ask) -> Json:
    """The solver goes on from the moves that it is given. Other policies play from the start."""
    game = ask.game
    deck = ask.deck
    policy = game.policy_name(ask.field("policy", ""))
    if policy == BEST:
        position = ask.position
        found = best_line(game, deck, ask.effort, position)
        return {"moves": texts([*position.moves, *found.moves]), "proven": found.value == found.bound}
    [played] = game.player(policy).games(deck[None], Run())
    return {"moves": texts(played.moves), "proven": None}


def _is_finished(game: Game, position: Position[Any]) -> bool:
    """Cards can go from gap to gap for ever. So a game that may stop is over once the solver would stop."""
    if position.is_over or not position.may_stop or game.parts.solver is None:
        return position.is_over
    onward = game.solver.best_line(position, budget_of(game, "short"))  # Not held up by the deck's other searches.
    return not onward.moves


def table(ask: Ask) -> Json:
    position = ask.position
    view = asdict(position.view(tuple(texts(position.legal_moves()))))
    is_finished = _is_finished(ask.game, position)
    return {
        "view": {name: sorted(value) if isinstance(value, frozenset) else value for name, value in view.items()},
        "stages": [dict(stage.snapshot() or {}) for stage in stages(ask.game.start(ask.deck), position.moves)],
        "outcome": position.outcome,
        "won": position.won and is_finished,
        "over": is_finished,
    }


def objection(ask: Ask) -> str:
    """Say why the last of the moves is not legal."""
    if not ask.moves:
        raise SettingError("give the moves, with the refused one last")
    *played, refused = ask.moves
    return ask.game.start(ask.deck).play(played).objection(refused)


def forecasts(ask: Ask) -> Json:
    forecaster = remembering_forecasts(ask.game, ask.deck).parts.forecaster
    found = forecaster(ask.position) if forecaster else {}
    return {
        move.text: {"score": forecast.score, "win_chance": forecast.win_chance, "poor": mistakes.is_poor(move, found)}
        for move, forecast in found.items()
    }


def bests(ask: Ask) -> Json:
    """The best outcome after each move lies between two ends, which are equal unless the search ran out."""
    search = partial(best_line, ask.game, ask.deck, ask.effort)
    position = ask.position
    search(position)  # It answers for one of the moves, and for the review.
    lines = {move.text: search(position.copy().play([move])) for move in position.legal_moves()}
    return {text: {"found": line.value, "bound": line.bound} for text, line in lines.items()}


def review(ask: Ask) -> Json:
    game = remembering_forecasts(ask.game, ask.deck)
    search = partial(best_line, game, ask.deck, ask.effort)
    found = mistakes.review(game, ask.deck, ask.position.moves, search)
    best = search(game.start(ask.deck))
    allowed = best.value if best.value == best.bound else None
    return {
        **found,
        "summary": mistakes.summary(game, found, allowed, "its" if ask.field("watched", False) else "your"),
    }
