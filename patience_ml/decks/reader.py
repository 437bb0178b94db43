"""The one reader behind every command, library call and estimator: from files and objects to decks."""

import io
import json
import os
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from patience_ml._errors import DeckError
from patience_ml._progress import log
from patience_ml._types import Deck, Decks, frame
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import NO_VALUE, cards_in, holds_cards, tokenise
from patience_ml.decks.ordering import Entry, Item, check_words, group
from patience_ml.decks.pack import Pack
from patience_ml.decks.tables import Line, table_rows
from patience_ml.decks.values import MAX_DEPTH, apart, pandas_rows, read_pandas, value_rows

MOST_BYTES = 500_000_000
MOST_CELLS = 20_000_000

_CHARSETS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp1252"]
_ENDINGS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".kpat", ".pso")
_BETWEEN_VALUES = re.compile(r"(?m)(?:[\s,\ufeff]|(?:#|//|```).*|^(?!null)[^\W\d][^\d\n\[{]{0,80}$)*+")  # Or a title.
_JSON = re.compile(r'\{|(?:\[\s*)+[{"\]]|(?:\[\s*){17}|\[\s*\[[][0-9,.\s]*$')  # [JD, 2D] and ['JD', '2D'] are text.
_NEXT_VALUE = re.compile(r"\n(?=[\[{])|\Z")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # Ids keep their digits, and a huge one costs nothing.


@dataclass
class File:
    """All that a file holds. Its format is told from its content."""

    name: str
    content: bytes

    @cached_property
    def text(self) -> str:
        from charset_normalizer import from_bytes

        # Cards are no language, so no text is too odd, and UTF-8 wins unless many bytes are zero.
        found = from_bytes(self.content, threshold=100, cp_isolation=_CHARSETS, preemptive_behaviour=False)
        is_wide = self.content.count(0) > len(self.content) / 8
        match = min(found, key=lambda match: (match.encoding == "utf_8") == is_wide, default="\0")
        if "\0" in str(match):
            raise DeckError(f"{self.name} is not text, JSON or xlsx: save it as CSV")
        return str(match).rstrip("\x1a")

    def json_items(self, reading: Reading) -> Iterator[Item]:
        """Yield one value after another. After a broken one, go on from the next line that starts one."""
        start = end = 0
        line = 1
        while gap := _BETWEEN_VALUES.match(self.text, end):
            line += self.text.count("\n", start, gap.end())
            start = gap.end()
            place = f"{self.name}, line {line}"
            check_words(place, gap[0], reading)
            if start == len(self.text):
                return
            try:
                value, end = _DECODER.raw_decode(self.text, start)
            except RecursionError:
                raise DeckError(f"{place}: nested more than {MAX_DEPTH} deep") from None
            except json.JSONDecodeError as error:
                yield DeckError(f"{place}: not valid JSON ({error})")
                end = next(_NEXT_VALUE.finditer(self.text, start)).end()
            else:
                yield from value_rows(value, place, reading, depth=1)

    @cached_property
    def sheets(self) -> dict[str, list[Line]]:
        from openpyxl.reader.excel import ExcelReader

        sheets = {}
        try:
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(self.content)).infolist())
            if size > (limit := min(MOST_BYTES, max(10_000_000, 100 * len(self.content)))):
                raise DeckError(f"{self.name} unpacks to {size:,} bytes, and the limit is {limit:,}: save it as CSV")
            book = ExcelReader(io.BytesIO(self.content), read_only=True)
            book.read_chartsheet = lambda *chart: None  # Charts hold no cards, and openpyxl fails on an empty one.
            book.read()
            for sheet in book.wb.worksheets:
                if sheet.sheet_state == "visible":
                    sheets[sheet.title] = _sheet_lines(sheet, f"{self.name}, sheet {sheet.title}")
                else:
                    log.warning(f"{self.name}, sheet {sheet.title} is hidden, and was passed over.")
        except DeckError:
            raise
        except Exception as error:  # Damaged workbooks fail in many ways.
            raise DeckError(f"{self.name} is not a readable xlsx workbook ({error}): save it as CSV") from None
        return sheets

    def sheet_decks(self, reading: Reading) -> Iterator[Entry | DeckError]:
        """Read each sheet, unless all that it has of cards is a few numbers, as in a list of scores."""
        for title, lines in self.sheets.items():
            check_words(f"{self.name}, a sheet's name", title, reading)
            texts = (text for _, cells in lines if holds_cards(text := " ".join(cells), False))
            has_cards = any(cards_in(text) or NO_VALUE in text or len(text) > len(reading.pack) for text in texts)
            if has_cards or any(isinstance(entry, Entry) for entry in group(table_rows(lines, reading), reading)):
                yield from group(table_rows(lines, reading), reading)

    def decks(self, reading: Reading) -> Iterator[Entry | DeckError]:
        if self.content.startswith(b"PK\3\4"):
            return self.sheet_decks(reading)
        if _JSON.match(_BETWEEN_VALUES.sub("", self.text[:10_000], count=1)):
            return group(self.json_items(reading), reading)
        lines = enumerate(io.StringIO(self.text, newline=""), 1)
        return group(table_rows(((f"{self.name}, line {number}", line) for number, line in lines), reading), reading)


def _sheet_lines(sheet: Any, place: str) -> list[Line]:
    """Return a sheet's cells, less its empty columns. `iter_rows` would make every cell up to the last coloured one."""
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            has_no_value = cell["value"] is None and cell["data_type"] != "str"
            return cell | {"value": NO_VALUE} if has_no_value and element.find(FORMULA_TAG) is not None else cell

    parser = Parser(sheet._get_source(), sheet._shared_strings, True, sheet.parent.epoch, sheet.parent._date_formats)
    rows = {}
    for number, cells in parser.parse():
        if values := {cell["column"]: str(cell["value"]) for cell in cells if cell["value"] is not None}:
            rows[number] = values
    columns = sorted(set().union(*rows.values()))
    if len(rows) * len(columns) > MOST_CELLS:
        raise DeckError(f"{place} spans more than {MOST_CELLS:,} cells: save it as CSV")
    numbers = sorted({*rows, *(number + 1 for number in rows)})  # One blank row says as much as a million.
    return [(f"{place}, row {n}", [rows.get(n, {}).get(column, "") for column in columns]) for n in numbers]


def _is_path(text: str) -> bool:
    """Tell a file's name from cards. A missing file is still told by its ending."""
    if "\n" in text or len(text) > 4096 or "\0" in text:
        return False
    return text == "-" or text.lower().endswith(_ENDINGS) or (len(tokenise(text)) < 8 and os.path.isfile(text))  # noqa: PTH113


def _file(source: Any, name: str) -> File:
    try:
        with Path(source).open("rb") if isinstance(source, str) else nullcontext(source) as file:
            # A text file reads ahead of its caller, so its bytes may be taken only while it is untouched.
            raw = getattr(file, "buffer", None)
            content = (raw if raw and file.seekable() and raw.tell() == 0 else file).read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise DeckError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > MOST_BYTES:
        raise DeckError(f"{name} is larger than {MOST_BYTES:,} bytes: split it")
    return File(name, content.encode(errors="replace") if isinstance(content, str) else content)


def opened(given: Any) -> Any:
    """Return the input in a form that can be read more than once: a File, a pandas table, or a Python value."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        path = os.fsdecode(given)
        return _file(sys.stdin.buffer, "standard input") if path == "-" else _file(path, path)
    if isinstance(given, str | bytes):
        return _file(io.StringIO(given, newline="") if isinstance(given, str) else io.BytesIO(given), "input")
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
