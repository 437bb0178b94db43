"""Decks in Python objects, pandas' tables among them, and so in JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.columns import is_header, plain_name
from patience_ml.decks.grouping import Entry, group, group_apart
from patience_ml.decks.notation import tokenise
from patience_ml.decks.notes import ID_NAMES, RANK_NAMES, Row, holds_cards, is_own_record, note, pass_over
from patience_ml.decks.tables import table_rows

MAX_DEPTH = 16

_DECK_KEYS = ("deck", "cards", "stock", "shuffle", "decks")
_LONGEST_CARD = 24


def _items(value: Any, place: str, depth: int) -> list[Any] | None:
    """Return the items of a list, an array or another library's deck, and None for any other value."""
    if isinstance(value, str | bytes | int):
        return None
    if depth > MAX_DEPTH:
        raise DeckError(f"{place}: nested more than {MAX_DEPTH} deep")
    value = value.tolist() if hasattr(value, "tolist") else getattr(value, "cards", value)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else None


def text_of(value: Any, place: str, depth: int = 0) -> str:
    """Return all that a value holds, as one text."""
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode(errors="replace")
    if isinstance(value, Set):
        return f"unordered {value}"  # The word keeps a set of cards from passing for a deck.
    items = _items(list(value.values()) if isinstance(value, Mapping) else value, place, depth)
    return str(value) if items is None else " ".join([text_of(item, place, depth + 1) for item in items])


def _cells(row: Iterable[Any], place: str) -> list[str]:
    # A gap turns a column of whole numbers into floats.
    row = (int(value) if isinstance(value, float) and value.is_integer() else value for value in row)
    return ["" if value is None else text_of(value, place) for value in row]


def _as_table(record: Mapping[Any, Any]) -> list[Any]:
    """Return the header and the rows of a table that pandas wrote: split, as one Series, by column or by row."""
    if isinstance(record.get("columns"), list) and isinstance(record.get("data"), list):
        return [row if isinstance(row, list) else [row] for row in (record["columns"], *record["data"])]
    is_numbered = bool(record) and all(str(key).isdecimal() for key in record)
    keys = [list(part) if isinstance(part, Mapping) else [] for part in record.values()]
    index = list(dict.fromkeys(chain(*keys)))
    is_aligned = all(len(some) == len(index) for some in keys) or all(str(key).isdecimal() for key in index)
    if not (index and all(keys) and is_aligned):
        return [["", "0"], *record.items()] if is_numbered else []
    table = [["", *record], *([key, *(column.get(key) for column in record.values())] for key in index)]
    if is_header(list(map(str, index))) or "decks" in index:  # The inner keys name columns.
        return list(zip(*table, strict=True)) if is_numbered else []
    return table


def value_rows(value: Any, place: str, reading: Reading, depth: int = 0) -> Iterator[Row | Entry | DeckError]:
    """Yield the cards in a value: text, a card, a record that holds a deck, or a list of those."""
    items = _items(value, place, depth)
    if isinstance(value, Set):
        raise DeckError(f"{place}: a set has no order: give the cards as a list")
    if isinstance(value, Mapping) and not isinstance(value.get("deck"), str) and (table := _as_table(value)):
        lines = ((f"{place}, row {number}", _cells(row, place)) for number, row in enumerate(table))
        yield from group_apart(table_rows(lines, reading), place, reading)
    elif isinstance(value, Mapping):
        yield from _record_rows(value, place, reading, depth)
    elif items is None:
        text = text_of(value, place)
        yield Row(place, text) if text.strip() and value is not None else DeckError(f"{place}: the deck is empty")
    else:
        if hasattr(value, "cards") and not reading.from_end:
            note(reading, "cards", "pydealer and treys deal from a Deck's end: to do the same, pass from_end=True.")
        parts = (value_rows(item, f"{place}, item {n}", reading, depth + 1) for n, item in enumerate(items, 1))
        is_cards = all(isinstance(item, int | float | str) and len(str(item)) < _LONGEST_CARD for item in items)
        rows = chain.from_iterable([[Row(place, " ".join(map(str, items)))]] if is_cards else parts)
        # A short list may be a deal, or a rank and a suit. A long one is a deck, or decks, of its own.
        is_apart = depth and (not items or 4 * len(items) > 3 * len(reading.pack))
        yield from group_apart(rows, place, reading) if is_apart else rows


def _record_rows(record: Mapping[Any, Any], place: str, reading: Reading, depth: int) -> list[Row | Entry | DeckError]:
    """Read a record of a card or of a deck. Whatever its other keys hold is accounted for."""
    fields = {str(key): value for key, value in record.items() if value is not None}
    keys = {plain_name(key): key for key in fields}

    def first_of(names: Sequence[str]) -> list[str]:
        return [keys[name] for name in names if name in keys][:1]

    code = [key for key in first_of(["code", "card"]) if isinstance(fields[key], str)]
    code += first_of(["suit"]) if code and not holds_cards(fields[code[0]], False, 1) else []
    rank = first_of(RANK_NAMES) and first_of(RANK_NAMES) + first_of(["suit"])
    if not first_of(_DECK_KEYS) and (card := code or rank):
        others = [key for key in fields if key not in card and plain_name(key) not in (*RANK_NAMES, "suit")]
        labels = tuple(f"{key}: {text_of(fields[key], place, depth + 1)}" for key in others)
        return [Row(place, " ".join(text_of(fields[key], place, depth + 1) for key in card), None, labels)]
    deck = first_of([*_DECK_KEYS, "card", "code", "data"])
    named = first_of(ID_NAMES)
    name = str(fields[named[0]]) if named else None
    place += f" (id {name[:40]!r})" if name else ""
    if not deck and any(holds_cards(text_of(value, place, depth + 1), True, 4) for value in fields.values()):
        lines = ((place, f"{key}: {text_of(fields.get(str(key), ''), place, depth + 1)}") for key in record)
        return list(group_apart(table_rows(lines, reading), place, reading))
    if not deck:
        given = ", ".join(map(str, record))[:60]
        return [DeckError(f"{place}: no deck under the keys {given}: name it deck, cards or stock")]
    pass_over(reading, place, deck[0])
    for key, value in fields.items():
        if key not in deck + named and not is_own_record(fields):
            pass_over(reading, place, f"{key}: {text_of(value, place, depth + 1)}", key)
    rows = list(value_rows(fields[deck[0]], place, reading, depth + 1))
    if not first_of(_DECK_KEYS) and len(rows) == 1 and isinstance(fields[deck[0]], int | Mapping):
        return rows  # A card's number, or a card's record inside another.
    decks = group_apart(rows, place, reading)
    if len(decks) == 1 and isinstance(decks[0], Entry) and name is not None:
        decks[0] = decks[0]._replace(id=name, may_have_id=True)
    return list(decks)


def _values(table: Any) -> Any:
    """Return a table's values, with "" for those that are missing."""
    return table.astype(object).where(table.notna(), "").to_numpy().tolist()


def _row_decks(rows: Iterable[Any], row: int, text: str, reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield the deck of one row, or say why there is none. `text` is all that the row holds."""
    entries = list(group(rows, reading))
    if not entries and not text.strip():
        yield DeckError(f"row {row + 1}: the deck is empty")
    elif not entries:
        pass_over(reading, f"row {row + 1}", text)
    for entry in entries:
        yield entry._replace(row=row) if isinstance(entry, Entry) else entry


def read_series(series: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    values = _values(series)
    texts = [text_of(value, "input") for value in values]
    if any(len(tokenise(text)) >= len(reading.pack) for text in texts):
        for row, value in enumerate(values):
            yield from _row_decks(value_rows(value, f"row {row + 1}", reading), row, texts[row], reading)
    else:
        yield from group(value_rows(values, "input", reading), reading)


def read_frame(frame: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    if is_own_record(map(str, frame.columns)):  # A dataset's hundreds of features need no reading.
        frame = frame.loc[:, [name == "deck" or plain_name(str(name)) in ID_NAMES for name in frame.columns]]
    header = list(map(str, frame.columns)) if any(isinstance(name, str) for name in frame.columns) else []
    if not header and not frame.columns.is_monotonic_increasing:
        pass_over(reading, "header", ", ".join(map(str, frame.columns)))
    cells = [_cells(row, f"row {number}") for number, row in enumerate(_values(frame), 1)]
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
