"""Reading an estimator's X, in which each row is one deck.

The reader lets a deck run over several rows, and a row hold several decks. Here that would part decks from their y.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._errors import DeckError
from patience_ml._types import Decks
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import Entry, group_apart
from patience_ml.decks.reader import read_decks
from patience_ml.decks.values import value_rows
from patience_ml.games.game import Game


def _valid(entries: Iterable[Entry | DeckError]) -> Iterator[Entry]:
    for entry in entries:
        if isinstance(entry, DeckError):
            raise entry
        yield entry


def _check_one(number: int, count: int) -> None:
    if count != 1:
        raise DeckError(f"row {number} holds {count} decks, and each row must hold one")


def _listed(rows: Iterable[Any], reading: Reading) -> Iterator[Entry]:
    for number, row in enumerate(rows, 1):
        place = f"row {number}"
        cards = "" if pd.isna(row) is True else row
        entries = list(_valid(group_apart(value_rows(cards, place, reading), place, reading)))
        _check_one(number, len(entries))
        yield entries[0]


def _framed(frame: pd.DataFrame, reading: Reading) -> list[Entry]:
    found = list(read_decks(frame, reading))
    if not any(isinstance(entry, Entry) and entry.row is not None for entry in found):
        found = list(read_decks(frame.iloc[:1], reading))  # No row holds a deck, so the first is at fault.
    entries = list(_valid(found))
    counts = Counter(entry.row for entry in entries)
    if counts[None]:
        raise DeckError("the DataFrame's header is a deck: read its file with header=None")
    for row in range(len(frame)):
        _check_one(row + 1, counts[row])
    return entries


def _has_rows(given: Any) -> bool:
    """Text, files, records and other libraries' decks and tables are left to the reader."""
    is_other = isinstance(given, Mapping) or any(hasattr(given, name) for name in ("read", "cards", "columns"))
    return isinstance(given, pd.Series) or (pd.api.types.is_list_like(given, allow_sets=False) and not is_other)


def decks_of_rows(game: Game, given: Any, encoding: str | None) -> Decks:
    """Return a deck for each row, or raise an error that names the row, counted from 1."""
    reading = Reading(game.pack, encoding)
    entries: Iterable[Entry]
    if isinstance(given, pd.DataFrame):
        entries = _framed(given, reading)
    elif _has_rows(given):
        entries = _listed(given, reading)
    else:
        entries = _valid(read_decks(given, reading))
    decks = [entry.cards for entry in entries]
    if not decks:
        raise DeckError("the input is empty: it holds no cards")
    return np.array(decks, np.uint8)
