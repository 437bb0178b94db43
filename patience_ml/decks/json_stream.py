"""Decks in JSON and JSON Lines, one value or one item of an outermost list at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import Entry
from patience_ml.decks.notes import Row, pass_over
from patience_ml.decks.values import MAX_DEPTH, value_rows

MAX_LINE = 1 << 20
"""The most characters in a line, or in one JSON value other than an outermost list."""

_AHEAD = 1 << 15
_COMMENT = re.compile(r"(?:#|//|```).*")
_GAP = re.compile(r"[\s,\ufeff\x1a]+")
_LIST_OF_DECKS = re.compile(r'\[\s*(?:[\[{]|"[^"]{24})')
_NEXT_LINE = re.compile(r"\n(?=[\[{])")  # Where JSON Lines go on after a broken one.
# Numbers stay text: ids keep their digits, and a huge one costs nothing.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def is_json(start: str) -> bool:
    """Tell JSON from a bracketed list such as [JD, 2D] or ['JD', '2D'], which reads as text."""
    start = "".join(_COMMENT.sub("", start).lstrip("\ufeff").split())
    return bool(re.match(r'\{|\[+[{"\]]|\[{17}|\[\[[][0-9,.]*$', start))


def json_rows(text: IO[str], source: str, reading: Reading) -> Iterator[Row | Entry | DeckError]:
    held = ""
    start = 0
    line = 1
    item = None  # The number of the last item, inside an outermost list.
    ahead = _AHEAD
    while True:
        if len(held) - start < ahead and (more := text.read(2 * ahead)):
            held = held[start:] + more
            start = 0
        if start == len(held):
            break
        place = f"{source}, line {line}" + ("" if item is None else f", item {item + 1}")
        end = start + 1
        if gap := _GAP.match(held, start) or _COMMENT.match(held, start):
            pass_over(reading, place, gap[0])
            end = gap.end()
        elif item is None and _LIST_OF_DECKS.match(held, start):
            item = 0
        elif item is not None and held[start] == "]":
            item = None
        else:
            problem = None
            try:
                value, end = _DECODER.raw_decode(held, start)
            except RecursionError:
                raise DeckError(f"{place}: nested more than {MAX_DEPTH} deep") from None
            except json.JSONDecodeError as error:
                if ahead == _AHEAD:  # The value may only be cut short.
                    ahead = MAX_LINE + 1
                    continue
                problem = DeckError(f"{place}: not valid JSON ({error.msg})")
                resumed = _NEXT_LINE.search(held, start)
                end = resumed.end() if resumed else len(held)
            if end - start > MAX_LINE:
                raise DeckError(f"{place}: a JSON value of more than {MAX_LINE:,} characters")
            if problem and item is not None:
                raise problem  # Nothing says where the list's next item starts.
            yield from [problem] if problem else value_rows(value, place, reading, depth=1)
            item = None if item is None else item + 1
            ahead = _AHEAD
        line += held.count("\n", start, end)
        start = end
    if item is not None:
        raise DeckError(f"{source}, line {line}: not valid JSON (the list is never closed)")
