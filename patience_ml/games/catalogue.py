"""The one list of games. A new game is a module and a row."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from patience_ml._errors import SettingError, one_of
from patience_ml._types import Settings
from patience_ml.games.game import Game
from patience_ml.games.no_deal import game as no_deal
from patience_ml.games.patience import game as patience


class Listing(NamedTuple):
    make: Callable[..., Game]
    options: tuple[str, ...] = ()
    """The keywords of `make`, each of which changes a rule."""


GAMES = {
    "patience": Listing(partial(patience.make, "patience"), patience.OPTIONS),
    "aces-up": Listing(partial(patience.make, "aces-up"), patience.OPTIONS),
    "aces-up-app": Listing(partial(patience.make, "aces-up-app"), patience.OPTIONS),
    "no-deal": Listing(no_deal.make, no_deal.OPTIONS),
}
MAIN_GAMES = ("patience", "no-deal")
APPS_GAME = "aces-up-app"
"""The game that PySolFC and KPatience play."""


def game_named(name: str, **rules: Any) -> Game:
    """Return a game, with any of its rules changed. A rule given as None keeps its default."""
    make, options = GAMES[one_of("game", name, GAMES)]
    changed = {rule: value for rule, value in rules.items() if value is not None}
    for rule in changed:
        if rule not in options:
            owners = [other for other, listing in GAMES.items() if rule in listing.options]
            hint = f"it is one of {', '.join(owners)}" if owners else f"its rules are {', '.join(options)}"
            raise SettingError(f"{name} has no rule {rule!r}: {hint}")
    return make(**changed)


def variation(game: Game) -> Settings:
    """Return the rules in which a game differs from the plain game of its name."""
    plain = game_named(game.name).settings
    return {rule: value for rule, value in game.settings.items() if value != plain[rule]}


def describe(game: Game) -> str:
    """Name a game and its variation."""
    changes = ", ".join(f"{rule}={value}" for rule, value in variation(game).items())
    return f"{game.name} ({changes})" if changes else game.name
