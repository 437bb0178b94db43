"""What the verbs share: their settings and their results."""

import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from patience_ml._errors import SettingError, whole_number
from patience_ml.games.catalogue import GAMES, MAIN_GAMES, game_named
from patience_ml.games.game import Game
from patience_ml.games.players import Run

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("patience_ml")

Row = Mapping[str, object]
"""One flat result, of whatever type: a line of CSV or JSON, or a row of a DataFrame."""


def game_of(name: str, **rules: Any) -> Game:
    game = game_named(name, **rules)
    if game.never_won:
        log.warning(game.never_won)
    return game


def one_or_more(name: str, values: object) -> list[Any]:
    """Return the values of an argument that takes a name or a list of names."""
    if values is None or isinstance(values, str):
        return [values] if values else []
    if not isinstance(values, Iterable) or hasattr(values, "fit"):
        raise SettingError(f"{name} is a name or a list of names, not {type(values).__name__}")
    return list(values)


def games_of(names: str | Iterable[str] | None, **pack: Any) -> list[Game]:
    """Return the games named or else the main ones, less any that has no such choice of pack."""
    changed = {rule for rule, value in pack.items() if value is not None}
    usual = [name for name in MAIN_GAMES if changed <= set(GAMES[name].options)]
    return [game_named(name, **pack) for name in one_or_more("game", names) or usual]


def seed_of(seed: object, name: str = "seed") -> int:
    return whole_number(name, seed)


def count_of(count: object, default: int, least: int = 1) -> int:
    return default if count is None else whole_number("count", count, least, 10**12)


def run_of(game: Game, max_nodes: object, policy_seed: object = 0) -> Run:
    run = Run(seed=seed_of(policy_seed, "policy_seed"))
    if max_nodes is not None:
        return run._replace(budget=whole_number("max_nodes", max_nodes, 1, 2**62))
    return run._replace(budget=game.solver.budget) if game.parts.solver else run


def frame(records: Iterable[Row]) -> "pd.DataFrame":
    """Return records as a DataFrame. A column with gaps keeps its integers and booleans."""
    import pandas as pd

    rows = list(records)
    result = pd.DataFrame(rows)
    for name in result.columns[result.isna().any()]:
        result[name] = pd.array([row.get(name) for row in rows])
    return result
