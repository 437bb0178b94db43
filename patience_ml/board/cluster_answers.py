"""The answer behind the Clusters view."""

from functools import cache
from typing import TYPE_CHECKING, TypedDict

from patience_ml._errors import one_of
from patience_ml.board.asking import Ask, plain_game
from patience_ml.games.catalogue import APPS_GAME

if TYPE_CHECKING:
    from patience_ml._api.cluster_views import ClusterView

_GROUPINGS = {"features": None, "walk": "walk"}
_NEAREST_TO_APPS = "aces-up"


class Clusters(TypedDict):
    game: str
    """Whose clusters these are. The apps' rules have no datasets, and so borrow another game's."""
    view: "ClusterView"


@cache
def _view(name: str, on: str | None) -> "ClusterView":
    from patience_ml._api.cluster_views import cluster_view  # The board should not wait for scikit-learn to open.

    return cluster_view(plain_game(name), on)


def clusters(ask: Ask) -> Clusters:
    name = _NEAREST_TO_APPS if ask.game.name == APPS_GAME else ask.game.name
    on = one_of("on", ask.field("on", "features"), _GROUPINGS)
    return Clusters(game=name, view=_view(name, _GROUPINGS[on]))
