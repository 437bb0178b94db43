"""Reading an estimator's X, in which each row is one deck.

The reader lets a deck run over several rows, and a row hold several decks. Here that would part decks from their y.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from patience_ml._errors import DeckError
from patience_ml._types import Deck, Decks
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import Entry, group_apart, noted
from patience_ml.decks.pack import Pack
from patience_ml.decks.reader import read_decks
from patience_ml.decks.values import value_rows

T = TypeVar("T")


def _valid(entries: Iterable[T | DeckError]) -> Iterator[T]:
    for entry in entries:
        if isinstance(entry, DeckError):
            raise entry
        yield entry


def _check_one(number: int, count: int) -> None:
    if count != 1:
        raise DeckError(f"row {number} holds {count} decks, and each row must hold one")


def _listed(rows: Iterable[Any], reading: Reading) -> Iterator[Entry | DeckError]:
    for number, row in enumerate(rows, 1):
        place = f"row {number}"
        cards = "" if pd.isna(row) is True else row
        try:
            entries = list(_valid(group_apart(value_rows(cards, place, reading), place, reading)))
            _check_one(number, len(entries))
            yield entries[0]
        except DeckError as error:
            yield error


def _framed(frame: pd.DataFrame, reading: Reading) -> list[Entry | DeckError]:
    found = list(read_decks(frame, reading))
    if not any(isinstance(entry, Entry) and entry.row is not None for entry in found):
        found = list(read_decks(frame.iloc[:1], reading))  # No row holds a deck, so the first is at fault.
    elif len(found) == len(frame) and all(getattr(entry, "row", row) == row for row, entry in enumerate(found)):
        return found
    counts = Counter(entry.row for entry in _valid(found))
    if counts[None]:
        raise DeckError("the DataFrame's header is a deck: read its file with header=None")
    for row in range(len(frame)):
        _check_one(row + 1, counts[row])
    return found


def _has_rows(given: Any) -> bool:
    """Text, files, records and other libraries' decks and tables are left to the reader."""
    is_other = isinstance(given, Mapping) or any(hasattr(given, name) for name in ("read", "cards", "columns"))
    return isinstance(given, pd.Series) or (pd.api.types.is_list_like(given, allow_sets=False) and not is_other)


def read_rows(pack: Pack, given: Any, encoding: str | None) -> list[Deck | DeckError]:
    """Return for each row its deck, or an error that names the row, counted from 1."""
    reading = Reading(pack, encoding)
    entries: Iterable[Entry | DeckError]
    if isinstance(given, pd.DataFrame):
        entries = _framed(given, reading)
    elif _has_rows(given):
        entries = noted(_listed(given, reading), reading)
    else:
        entries = read_decks(given, reading)
    decks = [entry if isinstance(entry, DeckError) else np.array(entry.cards, np.uint8) for entry in entries]
    if not decks:
        raise DeckError("the input is empty: it holds no cards")
    return decks


def decks_of_rows(pack: Pack, given: Any, encoding: str | None) -> Decks:
    return np.array(list(_valid(read_rows(pack, given, encoding))))


def columns_in(given: Any) -> int:
    """Return scikit-learn's `n_features_in_`: the columns of a table, or 1 for a deck to a cell."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], list | tuple | np.ndarray):
        return len(given[0])
    return int(given.shape[1]) if getattr(given, "ndim", 1) > 1 else 1
