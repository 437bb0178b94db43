"""From JSON's text to values. Equal parts are made once and shared, since a file spells each card many times."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import holds_cards
from patience_ml.decks.ordering import Item, check_words, lost_cards
from patience_ml.decks.values import MAX_DEPTH, text_of, value_rows

_BETWEEN_VALUES = re.compile(r"(?m)(?:[\s,\ufeff]|(?:#|//|```).*|^(?!null)[^\W\d][^\d\n\[{]{0,80}$)*+")  # Or a title.
_JSON = re.compile(r'\{|(?:\[\s*)+[{"\]]|(?:\[\s*){17}|\[\s*\[[][0-9,.\s]*$')  # [JD, 2D] and ['JD', '2D'] are text.
_NEXT_VALUE = re.compile(r"\n(?=[\[{])|\Z")
_ROW_NUMBER = re.compile(r'\s*([{,])\s*"([0-9]+)"\s*:\s*+(?![\[{])')
_CLOSING = re.compile(r"\s*\}")
_MARK = re.compile(r"\s*(.?)\s*")
_PIECE = 8192
"""The most characters that are decoded before their parts are shared."""


@lru_cache(8192)
def _made_once(kind: type, *parts: Any) -> Any:
    return kind(parts)


_text_once = lru_cache(8192)(str)


def _shared(value: Any) -> Any:
    if isinstance(value, str):
        return _text_once(value)
    if isinstance(value, dict):
        pairs = [(_text_once(key), _shared(part)) for key, part in value.items()]
        is_a_card = len(pairs) < 3 and all(isinstance(part, str) for _, part in pairs)
        return _made_once(dict, *pairs) if is_a_card else dict(pairs)
    if isinstance(value, list):
        are_texts = set(map(type, value)) == {str}
        value[:] = map(_text_once if are_texts else _shared, value)
        return _made_once(list, *value) if are_texts and len(value) == 2 else value
    return value


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a key that comes twice, if cards would be lost. JSON's own rule keeps only the last."""
    record = dict(pairs)
    for key, value in pairs if len(record) < len(pairs) else ():
        if value != record[key] and holds_cards(text_of(value, key)[:400], True):
            raise DeckError(f"the key {key[:40]!r} comes twice: give each deck a record or a key of its own")
    return record


# Numbers stay text, so ids keep their digits, and a huge one costs nothing.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_record)


class _Column(Mapping[str, Any]):
    """A record whose keys are "0", "1" and so on, as pandas writes a column. The keys take no room."""

    def __init__(self, cells: list[Any]) -> None:
        self._cells = cells

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[str]:
        return map(str, range(len(self)))

    def __getitem__(self, key: str) -> Any:
        if not key.isdecimal() or int(key) >= len(self):
            raise KeyError(key)
        return self._cells[int(key)]


def _column(text: str, start: int) -> tuple[_Column, int] | None:
    """Return the record that starts there and its end, if it is a column of plain cells."""
    cells: list[Any] = []
    end = start
    while (key := _ROW_NUMBER.match(text, end)) and key[1] == ("," if cells else "{") and key[2] == str(len(cells)):
        cell, end = _DECODER.raw_decode(text, key.end())
        cells.append(_shared(cell))
    closing = _CLOSING.match(text, end)
    return (_Column(cells), closing.end()) if closing else None


def _past(marks: str, text: str, start: int) -> tuple[str, int]:
    """Return which of some marks comes next, and where the value after it starts."""
    found = _MARK.match(text, start)
    if not found or found[1] not in set(marks):
        raise json.JSONDecodeError(f"Expecting {' or '.join(map(repr, marks))}", text, start)
    return found[1], found.end()


def _items(text: str, start: int) -> tuple[list[Any], int]:
    """Decode a large list, or a large record's pairs, an item at a time."""
    is_record = text[start] == "{"
    closing = "}" if is_record else "]"
    items: list[Any] = []
    mark, end = _past("[{", text, start)
    if text.startswith(closing, end):
        return items, end + 1
    while mark != closing:
        if is_record:
            _past('"', text, end)
            key, end = _DECODER.raw_decode(text, end)
            _, end = _past(":", text, end)
        start = end
        value, end = _decode(text, start)
        value = value if end - start > _PIECE else _shared(value)
        items.append((_text_once(key), value) if is_record else value)
        mark, end = _past("," + closing, text, end)
    return items, end


def _decode(text: str, start: int) -> tuple[Any, int]:
    """Return the value that starts there, and its end."""
    opening = text[start : start + 1]
    if opening not in ("[", "{"):
        return _DECODER.raw_decode(text, start)
    with suppress(json.JSONDecodeError):
        value, length = _DECODER.raw_decode(text[start : start + _PIECE])
        return value, start + length
    if opening == "[":
        return _items(text, start)
    if column := _column(text, start):
        return column
    pairs, end = _items(text, start)
    return _record(pairs), end


def is_json(beginning: str) -> bool:
    return bool(_JSON.match(_BETWEEN_VALUES.sub("", beginning, count=1)))


def json_items(name: str, text: str, reading: Reading) -> Iterator[Item]:
    """Yield one value after another. After a broken one, go on from the next line that starts one."""
    start = end = 0
    line = 1
    while gap := _BETWEEN_VALUES.match(text, end):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        place = f"{name}, line {line}"
        check_words(place, gap[0], reading)
        if lost := lost_cards(place, "a comment", gap[0], reading):
            yield lost
        if start == len(text):
            return
        try:
            value, end = _decode(text, start)
        except RecursionError:
            raise DeckError(f"{place}: nested more than {MAX_DEPTH} deep") from None
        except (json.JSONDecodeError, DeckError) as error:
            problem = error if isinstance(error, DeckError) else f"not valid JSON ({error})"
            yield DeckError(f"{place}: {problem}")
            end = next(_NEXT_VALUE.finditer(text, start)).end()
        else:
            yield from value_rows(value, place, reading, depth=1)
