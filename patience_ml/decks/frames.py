"""Decks in a pandas Series or DataFrame."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.columns import ID_NAMES, is_header, plain_name
from patience_ml.decks.grouping import Entry, group
from patience_ml.decks.notation import tokenise
from patience_ml.decks.notes import note
from patience_ml.decks.ordering import DEAL_WORDS, PILE_WORDS, POSITION_WORDS, Row
from patience_ml.decks.tables import table_rows
from patience_ml.decks.values import text_of, value_rows

_LABELS = re.compile("|".join([*ID_NAMES, DEAL_WORDS, PILE_WORDS, POSITION_WORDS]))
_Rows = Iterable[Row | Entry | DeckError]


def _values(table: Any) -> list[Any]:
    """Return a table's values, with "" for those that are missing."""
    values: list[Any] = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    return values


def _cell(value: Any, place: str) -> str:
    # A gap turns a column of whole numbers into floats.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else text_of(value, place)


def _row_decks(rows: _Rows, row: int, text: str, reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield the deck of one row, or say why there is none. `text` is all that the row holds."""
    entries = list(group(rows, reading))
    if not entries and not text.strip():
        yield DeckError(f"row {row + 1}: the deck is empty")
    elif not entries:
        note(reading, text, f"row {row + 1} holds no deck, and was passed over: {text[:40]!r}")
    for entry in entries:
        yield Entry(entry.cards, entry.id, row, entry.may_have_id) if isinstance(entry, Entry) else entry


def read_series(series: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    values = _values(series)
    texts = [text_of(value, "input") for value in values]
    if any(len(tokenise(text)) >= len(reading.pack) for text in texts):
        for row, value in enumerate(values):
            yield from _row_decks(value_rows(value, f"row {row + 1}", reading), row, texts[row], reading)
    else:
        yield from group(value_rows(values, "input", reading), reading)


def read_frame(frame: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    names = [str(name) for name in frame.columns]
    if "deck" in names and "card" not in names and frame["deck"].to_numpy().dtype == object:
        # Beside a column of decks, a dataset's hundreds of features need no reading.
        kinds = zip(map(plain_name, names), frame.dtypes, strict=True)
        frame = frame.loc[:, [dtype.kind not in "iuf" or bool(_LABELS.fullmatch(name)) for name, dtype in kinds]]
    header = [str(name) for name in frame.columns]
    if not any(isinstance(name, str) for name in frame.columns):
        header = []
        if not frame.columns.is_monotonic_increasing:
            note(reading, "columns", "The DataFrame's columns were read from left to right, not by their numbers.")
    cells = [[_cell(value, f"row {number}") for value in row] for number, row in enumerate(_values(frame), 1)]
    lines = [("header", header)] + [(f"row {number}", row) for number, row in enumerate(cells, 1)]
    header_row, *rows = table_rows(lines, reading)
    texts = [row.text.strip() if isinstance(row, Row) else "" for row in rows]
    if not any(len(tokenise(text)) >= len(reading.pack) for text in texts):
        yield from group([header_row, *rows], reading)
        return
    yield from group([header_row], reading)  # pandas takes the first deck of a file without a header for one.
    # A sheet that had titles above its header has both among its rows.
    first_cards = next(index for index, text in enumerate(texts) if text)
    start = next((index + 1 for index in range(first_cards) if is_header(cells[index])), 0)
    for index in range(start, len(rows)):
        text = "" if is_header(header) else " ".join(cells[index])  # Under a named column, every row is a deck.
        yield from _row_decks([rows[index]], index, text, reading)
