"""What the page must know before it can draw anything."""

from patience_ml._types import Json
from patience_ml.board.asking import Ask, plain_game
from patience_ml.board.cluster_answers import groupings
from patience_ml.board.reading import FULL_PACK
from patience_ml.board.searching import EFFORTS
from patience_ml.decks.notation import ENCODINGS
from patience_ml.games.catalogue import GAMES
from patience_ml.games.game import Game
from patience_ml.games.position import texts
from patience_ml.games.subject import Subject
from patience_ml.learning.kinds import kinds_of
from patience_ml.saves import reading as saves


def _opening(game: Game) -> list[str]:
    """Return the moves that a game must start with before there is anything to see."""
    start = game.start(game.pack.array)
    return texts(start.legal_moves()[:1]) if start.snapshot() is None else []


def _of_models(game: Game) -> Json:
    subject = game.parts.subject
    if not isinstance(subject, Subject):
        return {"targets": [], "kinds": [], "card_meaning": None, "groupings": []}
    return {
        "targets": [{"name": one.name, "meaning": one.meaning, "is_chance": one.is_chance} for one in subject.targets],
        "kinds": [{"name": kind.name, "title": kind.title, "told": kind.told} for kind in kinds_of(game)],
        "card_meaning": subject.card_meaning,
        "groupings": groupings(subject),
    }


def _facts(game: Game) -> Json:
    return {
        "name": game.name,
        "title": game.title,
        "direction": game.direction,
        "outcome": game.outcome_name,
        "lower_is_better": game.lower_is_better,
        "settings": dict(game.settings),
        "suited": game.pack.suited,
        "hides_cards": game.parts.forecaster is not None,
        "has_solver": game.parts.solver is not None,
        "opening": _opening(game),
        "policies": list(game.players),
        **_of_models(game),
    }


def catalogue(ask: Ask) -> Json:
    return {
        "games": [_facts(game) for game in map(plain_game, GAMES) if len(game.pack) == len(FULL_PACK)],
        "pack": FULL_PACK.text(FULL_PACK.cards).split(),
        "encodings": list(ENCODINGS),
        "efforts": list(EFFORTS),
        "most_save_bytes": saves.MOST_BYTES,
    }
