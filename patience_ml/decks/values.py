"""Decks in Python objects, pandas' tables among them, and so in JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, repeat, zip_longest
from typing import Any

from patience_ml._errors import DeckError, OrderError
from patience_ml.decks.check import Reading, listed
from patience_ml.decks.grouping import group
from patience_ml.decks.header import Header, by_content
from patience_ml.decks.notation import holds_cards, plain_name, tokenise
from patience_ml.decks.ordering import (
    DEAL_BY_DEAL,
    EITHER_END,
    ID_NAMES,
    PILE,
    Entry,
    Item,
    Row,
    check_words,
    lost_cards,
)
from patience_ml.decks.pack import MAX_CARDS
from patience_ml.decks.rows import cells_row
from patience_ml.decks.tables import table_rows

MAX_DEPTH = 16
_DECK_KEYS = ("deck", "decks", "cards", "card", "stock", "shuffle")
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
    if isinstance(value, Mapping):
        value = [key if part is True else part for key, part in value.items()]  # A flag says what its key says.
    items = _items(value, place, depth)
    return str(value) if items is None else " ".join([text_of(item, place, depth + 1) for item in items])


def _cells(row: Iterable[Any], place: str) -> list[str]:
    # A gap turns a column of whole numbers into floats.
    row = (int(value) if isinstance(value, float) and value.is_integer() else value for value in row)
    return ["" if value is None else text_of(value, place) for value in row]


def _is_number(key: Any) -> bool:
    return str(key).isdecimal()


def _as_table(record: Mapping[Any, Any]) -> Iterable[Any] | None:
    """Return the header and rows of a table that pandas wrote: split, as lists, as a Series, by column or by row."""
    if isinstance(record.get("columns"), list) and isinstance(record.get("data"), list):
        return (row if isinstance(row, list) else [row] for row in chain([record["columns"]], record["data"]))
    lengths = {key: len(part) for key, part in record.items() if isinstance(part, list)}
    if any(list(lengths.values()).count(lengths[key]) > 1 for key in (*_DECK_KEYS, "rank") if key in lengths):
        columns = [part if isinstance(part, list) else repeat(part, max(lengths.values())) for part in record.values()]
        return chain([list(record)], zip_longest(*columns))
    is_numbered = bool(record) and all(map(_is_number, record))
    are_columns = all(isinstance(part, Mapping) and part for part in record.values())
    index = dict.fromkeys(chain(*record.values())) if are_columns else {}
    if not index or not (all(len(part) == len(index) for part in record.values()) or all(map(_is_number, index))):
        return chain([["", "0"]], record.items()) if is_numbered else None
    table = chain([["", *record]], ([key, *(column.get(key) for column in record.values())] for key in index))
    if any(plain_name(str(key)) in (*_DECK_KEYS, "rank") for key in index):  # The inner keys name columns.
        by_row = ([key, *map(row.get, index)] for key, row in record.items())
        return chain([["", *index]], by_row) if is_numbered else None
    return table


def apart(items: Iterable[Item], place: str, reading: Reading) -> list[Entry | DeckError]:
    """Return the decks of a part of the source that has to hold one."""
    return list(group(items, reading)) or [DeckError(f"{place}: the deck is empty: it holds no cards")]


def _are_cards(items: Iterable[Any]) -> bool:
    return all(isinstance(item, int | float | str) and len(str(item)) < _LONGEST_CARD for item in items)


def _header_of(records: Sequence[Any], place: str) -> Any:
    """Return the header of some records that have the same keys, such as the cards of a deck, or else None."""
    if not all(isinstance(record, Mapping) for record in records):
        return None
    if any(list(record) != list(records[0]) for record in records[1:]):
        return None
    is_a_series = all(map(_is_number, records[0]))  # Its keys name no columns, and may be very many.
    header = Header() if is_a_series else Header(*map(str, records[0]))
    if not header.suits or header.decks:
        return header
    return by_content(header, [_cells(record.values(), place) for record in records[:MAX_CARDS]])


def _record_rows(record: Mapping[Any, Any], header: Any, place: str, reading: Reading, depth: int) -> Sequence[Item]:
    """Read a record as a table, as one row of a table, or as a holder of other values."""
    values = list(record.values())
    if header.is_own_record(values, reading):
        read = header.decks + header.ids + header.games
        values = [value if column in read else "" for column, value in enumerate(values)]
    elif not isinstance(record.get("deck"), str) and (table := _as_table(record)):
        for key in record.keys() - {"columns", "data", "index"} if "columns" in record else ():
            if lost := lost_cards(place, repr(key), text_of(record[key], place), reading):
                return [lost]
        lines = ((f"{place}, row {number}", _cells(row, place)) for number, row in enumerate(table))
        return apart(table_rows(lines, reading), place, reading)
    for key, value in zip(header.titles, values, strict=True):
        check_words(place, key if value else "", reading)  # "reversed": false is harmless.
    cards = [values[column] for column in header.decks + header.cards]
    is_plain = (isinstance(some, str | int) or (isinstance(some, list) and _are_cards(some)) for some in cards)
    if not cards or not all(is_plain) or header.named("stock", "decks"):
        return _nested_decks({str(key): value for key, value in record.items()}, place, reading, depth + 1)
    row = cells_row(place, header, _cells(values, place), reading)
    if isinstance(row, Row) and row.text:
        return [row._replace(id=_cells([values[header.ids[0]]], place)[0] if header.ids else None)]
    return apart([row], place, reading)


def _item_rows(items: Sequence[Any], place: str, reading: Reading, depth: int) -> Iterator[Item]:
    header = _header_of(items, place)
    for number, item in enumerate(items, 1):
        at = f"{place}, item {number}"
        if header:
            yield from _record_rows(item, header, at, reading, depth + 1)
        else:
            yield from value_rows(item, at, reading, depth + 1)


def value_rows(value: Any, place: str, reading: Reading, depth: int = 0) -> Iterator[Item]:
    """Yield the cards in a value: text, a card, a record that holds a deck, or a list of those."""
    items = _items(value, place, depth)
    if isinstance(value, Set):
        raise DeckError(f"{place}: a set has no order: give the cards as a list")
    if isinstance(value, Mapping):
        yield from _record_rows(value, _header_of([value], place), place, reading, depth)
    elif items is None:
        text = text_of(value, place)
        yield Row(place, text) if text.strip() and value is not None else DeckError(f"{place}: the deck is empty")
    elif hasattr(value, "cards") and not reading.has_order:
        raise OrderError(f"{place}: a {type(value).__name__} may deal from its end, as in treys: {EITHER_END}")
    else:
        rows = (
            [Row(place, " ".join(map(str, items)))] if _are_cards(items) else _item_rows(items, place, reading, depth)
        )
        # A short list may be a deal, or a rank and a suit. A long one is a deck, or decks, of its own.
        yield from apart(rows, place, reading) if depth and (not items or reading.is_long(len(items))) else rows


def _nested_decks(record: Mapping[str, Any], place: str, reading: Reading, depth: int) -> list[Entry | DeckError]:
    """Read each key that holds cards. It names a deck, a list of decks, or a part of one."""
    fields = {plain_name(key): value for key, value in record.items() if value is not None}
    name = next((str(fields[key]) for key in ID_NAMES if key in fields), None)
    if "game" in fields:
        reading.on_game(place, str(fields["game"]), str(fields.get("variation", "")))
    texts = {key: text_of(value, place, depth) for key, value in record.items() if plain_name(key) not in _DECK_KEYS}
    parts = [key for key in record if key not in texts or holds_cards(texts[key][:400], False)]
    for key in texts.keys() - parts:
        check_words(place, texts[key], reading)
        if parts and (lost := lost_cards(place, repr(key), texts[key], reading)):
            return [lost]
    is_named = any(plain_name(key) in (*_DECK_KEYS, "data") for key in parts)
    if not parts:
        return [DeckError(f"{place}: no deck under the keys {', '.join(record)[:60]}: name it deck or cards")]
    if not reading.from_start and (any(map(PILE.search, parts)) or (is_named and parts[1:])):
        return [DeckError(f"{place}: the cards under {listed(list(map(repr, parts)))} may be piles: {DEAL_BY_DEAL}")]
    if "stock" in fields and not reading.has_order:
        raise OrderError(f"{place}: a 'stock' may be dealt from its end, as in Solvitaire: {EITHER_END}")
    items: list[Item] = []
    for key in parts:
        decks = apart(value_rows(record[key], place, reading, depth), place, reading)
        if parts[1:] and len(tokenise(text := text_of(record[key], place, depth)[:10_000])) < len(reading.pack):
            items.append(Row(place, text, key, {"key": key}))
        elif isinstance(decks[0], Entry) and not decks[1:]:
            items.append(decks[0]._replace(id=decks[0].id or (name if is_named else key)))
        else:
            items += decks
    return apart(items, place, reading)


def pandas_rows(table: Any, reading: Reading) -> dict[int, list[Item]]:
    """Return what each row of a Series or a DataFrame holds, by its number from 0. A header's is -1."""
    if table.ndim > 1 and len(table) and Header(*map(str, table.columns)).is_own_record(list(table.iloc[0]), reading):
        table = table.loc[:, [name in ("game", "variation", "deck", *ID_NAMES) for name in table.columns]]
    values = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    if table.ndim == 1:
        check_words("the Series' name", str(table.name), reading)
        return {row: list(value_rows(value, f"row {row + 1}", reading)) for row, value in enumerate(values)}
    header = [f"card{name}" if isinstance(name, int) else str(name) for name in table.columns]
    is_unnamed = table.columns.dtype.kind == "i" and table.columns.is_monotonic_increasing
    lines = [(f"row {row}", _cells(cells, f"row {row}")) for row, cells in enumerate(values, 1)]
    rows = table_rows([("header", [] if is_unnamed else header), *lines], reading)
    # A sheet that had titles above its header has both among its rows.
    start = next((row + 1 for row, (_, cells) in enumerate(lines[:20]) if Header(*cells).decks), 0)
    return {row: [item] for row, item in enumerate(rows, -1) if not 0 <= row < start or getattr(item, "text", True)}


def read_pandas(table: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    """Read a deck from each row, or else let decks run over the rows, with the index as one more column."""
    rows = pandas_rows(table, reading)
    counts = (len(getattr(item, "cards", ()) or tokenise(getattr(item, "text", ""))) for item in chain(*rows.values()))
    if any(count >= len(reading.pack) for count in counts):
        yield from group(rows.pop(-1, []), reading)  # pandas takes the first deck of a file for a header.
        for row, items in rows.items():
            for entry in apart(items, f"row {row + 1}", reading):
                yield entry._replace(row=row) if isinstance(entry, Entry) else entry
    else:
        index = [{str(table.index.name or "index"): str(label)} for label in table.index] + [{}]
        indexed = (item.beside(index[row]) if isinstance(item, Row) else item for row in rows for item in rows[row])
        yield from group(indexed, reading)
