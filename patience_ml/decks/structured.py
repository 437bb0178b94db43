"""Decks in JSON, JSON Lines and Python objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.notation import Token, tokenise
from patience_ml.decks.rows import DECK_NAMES, ID_NAMES, POSITION_NAMES, RANK_NAMES, Row, plain_name

MAX_LINE = 1 << 20
"""The most characters in a line, or in one JSON value other than an outermost list."""
MAX_DEPTH = 16

_REMARKS = ("#", "//", "```")
_CHUNK = 1 << 16
_MARKS = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[][{},\n]')


def _field(record: Mapping[Any, Any], names: Iterable[str]) -> Any:
    fields = {plain_name(str(key)): value for key, value in record.items()}
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _card_text(value: Any) -> str | None:
    """Return the text of a value that is cards, or None for one that holds other values."""
    if isinstance(value, Mapping):
        if _field(value, ("deck", "decks", "cards", "stock", "shuffle")) is not None:
            return None
        rank, suit = _field(value, RANK_NAMES), _field(value, ["suit"])
        code = _field(value, ("code", "card"))
        if rank is not None and not isinstance(code, str):
            return f"{rank} {'' if suit is None else suit}"
        return None if code is None or _is_list(code) or isinstance(code, Mapping) else str(code)
    if _is_list(value):
        return None
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _position(value: Any) -> int | None:
    position = str(_field(value, POSITION_NAMES)) if isinstance(value, Mapping) else ""
    return int(position) if position.isdecimal() and len(position) < 10 else None


def _disorder(cards: list[Any]) -> str | None:
    positions = [position for position in map(_position, cards) if position is not None]
    return None if positions == sorted(positions) else "the cards' positions do not rise: sort by position"


def value_rows(value: Any, place: str, size: int, depth: int = 0, name: str | None = None) -> Iterator[Row]:
    """Yield the cards in a value: text, a card, a record that holds a deck, or a list of those."""
    if depth > MAX_DEPTH:
        raise DeckError(f"{place}: nested more than {MAX_DEPTH} deep")
    if (text := _card_text(value)) is not None:
        tokens = tokenise(text) or [Token(text)]
        yield Row(place, tokens, name, _position(value), whole=4 * len(tokens) > 3 * size)
    elif isinstance(value, Mapping):
        inner, label = _field(value, (*DECK_NAMES, "decks", "data")), _field(value, ID_NAMES)
        if inner is None:
            problem = f"no deck under the keys {', '.join(map(str, value))[:60]}: name it deck, cards or stock"
            yield Row(place, [], None if label is None else str(label), whole=True, problem=problem)
            return
        rows = list(value_rows(inner, place, size, depth + 1, None if label is None else str(label)))
        if not any(row.whole for row in rows) and sum(len(row.tokens) for row in rows) <= size:
            tokens = [token for row in rows for token in row.tokens]
            rows = [rows[0]._replace(tokens=tokens, whole=True)] if rows else []
        yield from rows
    else:
        if isinstance(value, Set):
            raise DeckError("a set has no order: give the cards as a list")
        items = value.tolist() if hasattr(value, "tolist") else list(value)
        texts = [_card_text(item) for item in items]
        if all(text is not None and len(text) < 24 for text in texts):
            tokens = [token for text in texts for token in tokenise(text or "") or [Token("")]]
            whole = 3 * size < 4 * len(tokens) < 8 * size or not tokens
            yield Row(place, tokens, name, whole=whole, problem=_disorder(items))
            return
        for number, item in enumerate(items, 1):
            yield from value_rows(item, f"{place}, item {number}".removeprefix(", "), size, depth + 1)


def json_rows(read: Callable[[int], str], source: str, size: int) -> Iterator[Row | DeckError]:
    """Yield the cards of JSON or JSON Lines, holding one item of an outermost list at a time."""
    for line, number, text in _json_values(read, source):
        if text.lstrip().startswith(_REMARKS):
            continue
        place = f"{source}, line {line}" + (f", item {number}" if number else "")
        try:
            # Numbers stay text: ids keep their digits, and a huge one costs nothing.
            value = json.loads(text, parse_int=str, parse_float=str)
        except ValueError as error:
            yield DeckError(f"{place}: not valid JSON ({getattr(error, 'msg', error)})")
        else:
            yield from value_rows(value, place, size)


def _json_values(read: Callable[[int], str], source: str) -> Iterator[tuple[int, int, str]]:
    """Cut a stream into values by their brackets: line, number in the outermost list or 0, text."""
    buffer, scanned, start, depth = "", 0, 0, 0
    line = first_line = 1
    number, streaming = 0, False
    while True:
        chunk = read(_CHUNK)
        buffer, scanned, start = buffer[start:] + chunk, scanned - start, 0
        for mark in _MARKS.finditer(buffer, scanned):
            sign = mark[0][0]
            if sign == '"' and chunk and mark.end() >= len(buffer) - 1:
                break  # The string may go on in the next chunk.
            scanned, end = mark.end(), None
            if sign == "\n":
                line += 1
                blank = not buffer[start : mark.start()].strip()
                # A record at the start of a line ends a broken line of JSON Lines before it.
                if blank or depth == 0 or (not streaming and buffer[scanned : scanned + 2] == '{"'):
                    end, depth = mark.start(), depth if blank else 0
            elif sign in "[{":
                depth += 1
                if depth > MAX_DEPTH:
                    raise DeckError(f"{source}, line {line}: nested more than {MAX_DEPTH} deep")
                if depth == 1 and sign == "[" and _is_list_of_decks(buffer, scanned):
                    streaming, number, start = True, 0, scanned
            elif sign in "]}":
                depth = max(0, depth - 1)
                end = None if depth else mark.start() if streaming else scanned
            elif sign == "," and streaming and depth == 1:
                end = mark.start()
            if end is not None:
                if buffer[start:end].strip():
                    number += streaming
                    yield first_line, number if streaming else 0, buffer[start:end]
                start, first_line, streaming = scanned, line, streaming and depth > 0
        if len(buffer) - start > MAX_LINE:
            raise DeckError(f"{source}, line {first_line}: a JSON value of more than {MAX_LINE:,} characters")
        if not chunk:
            if streaming:
                raise DeckError(f"{source}, line {line}: not valid JSON (the list is never closed)")
            if buffer[start:].strip():
                yield first_line, 0, buffer[start:]
            return


def _is_list_of_decks(buffer: str, start: int) -> bool:
    """Tell a list of lists, records or long texts from a list of single cards."""
    return re.match(r'\s*(?:[\[{]|"[^"]{24})', buffer[start : start + 256]) is not None
