"""A user's own features: functions from a deck's cards to a number, or to several."""

from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Decks
from patience_ml.games.game import Game

DeckFunction = Callable[[list[Any]], float | Sequence[float] | Array]
"""It is given a deck's cards, the first dealt first."""
OWN_FAMILY = "your own"


def _is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_)


def _values(name: str, function: DeckFunction, decks: list[list[Any]]) -> Array:
    """Return a number for each deck, or a row of them."""
    values: list[Any] = []
    for number, cards in enumerate(decks, 1):
        given: Any = function(cards.copy())  # It may sort or pop them.
        value = given.tolist() if hasattr(given, "tolist") else given
        numbers = value if isinstance(value, list | tuple) else [value]
        if not numbers or not all(map(_is_number, numbers)):
            raise SettingError(
                f"the feature {name!r} must return one number, and gave {given!r:.40} for deck {number}: "
                "for several, return a flat list"
            )
        values.append(np.array(value, float))
        if values[-1].shape != values[0].shape:
            raise SettingError(
                f"the feature {name!r} must return as many numbers for every deck, "
                f"and gave {values[0].size} for deck 1 but {given!r:.40} for deck {number}"
            )
    return np.array(values)


def own_columns(
    game: Game, functions: Mapping[str, DeckFunction], decks: Decks, taken: Collection[str] = ()
) -> dict[str, Array]:
    """Return the functions' columns by name. One that gives several numbers has `name_1`, `name_2` and so on."""
    if not isinstance(functions, Mapping) or not all(isinstance(n, str) and callable(f) for n, f in functions.items()):
        raise SettingError("features of your own are names and functions of a deck, as in {'kings': count_kings}")
    cards = [text.split() for text in game.pack.texts(decks)] if game.pack.suited else decks.tolist()
    columns: dict[str, Array] = {}
    for name, function in functions.items():
        values = _values(name, function, cards)
        new = {name: values} if values.ndim == 1 else {f"{name}_{n}": part for n, part in enumerate(values.T, 1)}
        if clashes := new.keys() & {*taken, *columns}:
            raise SettingError(f"{game.name} already has a feature {min(clashes)!r}: give yours another name")
        columns |= new
    return columns
