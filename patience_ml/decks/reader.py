"""The one reader behind every command, library call and estimator: from files and objects to decks."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from patience_ml._errors import DeckError
from patience_ml._types import Deck, Decks, frame
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import group
from patience_ml.decks.json_text import is_json, json_items
from patience_ml.decks.notation import tokenise
from patience_ml.decks.ordering import Entry, Item
from patience_ml.decks.pack import Pack
from patience_ml.decks.tables import table_rows
from patience_ml.decks.values import apart, pandas_rows, read_pandas, value_rows
from patience_ml.decks.workbooks import Sheet, read_sheets

MOST_BYTES = 500_000_000

_BYTES_AT_ONCE = 1 << 16  # `read` reserves all that it is asked for.
_CHARSETS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp1252"]
_ENDINGS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".kpat", ".pso")


@dataclass
class File:
    """All that a file holds. Its format is told from its content."""

    name: str
    content: bytes

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith(b"PK\3\4")

    @cached_property
    def charset(self) -> str:
        from charset_normalizer import from_bytes

        # Cards are no language, so no text is too odd, and UTF-8 wins unless many bytes are zero.
        found = from_bytes(self.content, threshold=100, cp_isolation=_CHARSETS, preemptive_behaviour=False)
        is_wide = self.content.count(0) > len(self.content) / 8
        match = min(found, key=lambda match: (match.encoding == "utf_8") == is_wide, default=None)
        if match is None or "\0" in str(match):
            raise DeckError(f"{self.name} is not text, JSON or xlsx: save it as CSV, in UTF-8")
        return match.encoding

    @cached_property
    def sheets(self) -> list[Sheet]:
        return read_sheets(self.name, self.content)

    def _text(self) -> io.TextIOWrapper:
        charset = "utf_8_sig" if self.charset == "utf_8" else self.charset
        return io.TextIOWrapper(io.BytesIO(self.content), charset, newline="")

    def decks(self, reading: Reading) -> Iterator[Entry | DeckError]:
        if self.is_workbook:
            return chain.from_iterable(sheet.decks(reading) for sheet in self.sheets)
        if is_json(self._text().read(10_000)):
            return group(json_items(self.name, self._text().read().rstrip("\x1a"), reading), reading)
        lines = ((f"{self.name}, line {number}", line.rstrip("\x1a")) for number, line in enumerate(self._text(), 1))
        return group(table_rows(lines, reading), reading)


def _is_path(text: str) -> bool:
    """Tell a file's name from cards. A missing file is still told by its ending."""
    if "\n" in text or len(text) > 4096 or "\0" in text:
        return False
    return text == "-" or text.lower().endswith(_ENDINGS) or (len(tokenise(text)) < 8 and os.path.isfile(text))  # noqa: PTH113


def _file(source: Any, name: str) -> File:
    content = io.BytesIO()
    try:
        with Path(source).open("rb") if isinstance(source, str) else nullcontext(source) as file:
            # A text file reads ahead of its caller, so its bytes may be taken only while it is untouched.
            raw = getattr(file, "buffer", None)
            stream = raw if raw and file.seekable() and raw.tell() == 0 else file
            while content.tell() <= MOST_BYTES and (some := stream.read(_BYTES_AT_ONCE)):
                content.write(some.encode(errors="replace") if isinstance(some, str) else some)
    except (OSError, ValueError) as error:
        raise DeckError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    if content.tell() > MOST_BYTES:
        raise DeckError(f"{name} is larger than {MOST_BYTES:,} bytes: split it")
    return File(name, content.getvalue())


def opened(given: Any) -> Any:
    """Return the input in a form that can be read more than once: a File, a pandas table, or a Python value."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        path = os.fsdecode(given)
        return _file(sys.stdin.buffer, "standard input") if path == "-" else _file(path, path)
    if isinstance(given, str | bytes):
        return _file(io.BytesIO(given.encode(errors="replace") if isinstance(given, str) else given), "input")
    if isinstance(given, type):
        raise DeckError(f"{given.__name__} is a class, not a deck")
    if isinstance(given, File) or hasattr(given, "iloc"):
        return given
    if hasattr(given, "read"):
        return _file(given, str(getattr(given, "name", "input")))
    if hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns"):
        import pyarrow

        return frame(pyarrow.table(given).to_pylist())
    if hasattr(type(given), "columns") or not (isinstance(given, Iterable) or hasattr(given, "cards")):
        raise DeckError(f"decks are text, a path, a list, an array or a DataFrame, not {type(given).__name__}")
    return list(given) if isinstance(given, Iterator) else given


def read_decks(given: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck of the input, or the error in its stead. Trouble with the whole input raises."""
    given = opened(given)
    if isinstance(given, File):
        entries = given.decks(reading)
    elif hasattr(given, "iloc"):
        entries = read_pandas(given, reading)
    else:
        entries = group(value_rows(given, "input", reading), reading)
    entry = None
    for entry in entries:
        name = entry.id if isinstance(entry, Entry) else None
        is_broken = name and not name.isascii() and re.search("[\ud800-\udfff]", name)
        yield DeckError(f"the id {name!r:.60} holds half of a Unicode character") if is_broken else entry
    if entry is None and isinstance(given, File) and not given.is_workbook and given.charset.endswith(("_le", "_be")):
        raise DeckError(f"{given.name} seems to be UTF-16 or UTF-32 with no byte-order mark: save it as UTF-8")
    if entry is None:
        raise DeckError("no cards found: the input is empty, or holds only words")


def read_rows(pack: Pack, given: Any, encoding: str | None) -> list[Deck | DeckError]:
    """Read an estimator's X: for each row its deck, or an error. A deck over several rows would part from its y."""
    import pandas as pd

    reading = Reading(pack, encoding)
    given = opened(given)
    has_rows = hasattr(given, "iloc") or not (isinstance(given, File | Mapping | set) or hasattr(given, "cards"))
    if has_rows and len(given):
        rows = pandas_rows(given if hasattr(given, "iloc") else pd.Series(list(given), dtype=object), reading)
        if any(group(rows.get(-1, []), reading)):
            raise DeckError("the DataFrame's header is a deck: read its file with header=None")
        entries = [_only_deck(rows.get(row, []), f"row {row + 1}", reading) for row in range(len(given))]
    else:
        entries = list(read_decks([] if has_rows else given, reading))
    return [entry if isinstance(entry, DeckError) else np.array(entry.cards, np.uint8) for entry in entries]


def _only_deck(items: Iterable[Item], place: str, reading: Reading) -> Entry | DeckError:
    first, *others = apart(items, place, reading)
    return DeckError(f"{place} holds {len(others) + 1} decks, and each row must hold one") if others else first


def decks_of_rows(pack: Pack, given: Any, encoding: str | None) -> Decks:
    decks = read_rows(pack, given, encoding)
    if errors := [deck for deck in decks if isinstance(deck, DeckError)]:
        raise errors[0]
    return np.array(decks)


def columns_in(given: Any) -> int:
    """Return scikit-learn's `n_features_in_`: the columns of a table, or 1 for a deck to a cell."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], list | tuple | np.ndarray):
        return len(given[0])
    return int(given.shape[1]) if getattr(given, "ndim", 1) > 1 else 1
