"""The answers behind the Clusters view."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from patience_ml._errors import one_of
from patience_ml._types import Json
from patience_ml.board import own_files
from patience_ml.board.asking import Ask, plain_game
from patience_ml.games.catalogue import GAMES
from patience_ml.games.players import Run
from patience_ml.games.subject import Subject

if TYPE_CHECKING:
    from patience_ml._api.clustering import Clustering

_FEATURES = "features"
_WALK = "walk"
_FITTING = threading.Lock()


def groupings(subject: Subject) -> list[str]:
    return [_FEATURES, _WALK] if subject.features.card_grid else [_FEATURES]


def _lender(name: str) -> str:
    return GAMES[name].plays_like or name


@lru_cache(2 * len(GAMES))
def _fitted(name: str, on: str, stamp: str) -> "Clustering":
    from patience_ml._api.clustering import clustering  # The board should not wait for scikit-learn to open.

    return clustering(plain_game(name), None if on == _FEATURES else on, data_dir=own_files.DATA)


def _clustering(ask: Ask) -> "Clustering":
    on = one_of("on", ask.field("on", _FEATURES), groupings(ask.game.subject))
    with _FITTING:
        return _fitted(_lender(ask.game.name), on, own_files.stamp())


def clusters(ask: Ask) -> Json:
    return {"game": _lender(ask.game.name), "view": _clustering(ask).view}


def placement(ask: Ask) -> Json:
    game = ask.game
    decks = ask.deck[None]
    found = _clustering(ask)
    [placed] = found.place(decks)
    # Borrowed clusters are of an outcome that is none of the game's own targets, so the page has yet to show it.
    is_borrowed = _lender(game.name) != game.name
    return {
        "cluster": placed.cluster,
        "reasons": placed.reasons,
        "outcome": found.view.outcome,
        "drawn_with": game.player(None).results(decks, Run())[0].outcome if is_borrowed else None,
    }
