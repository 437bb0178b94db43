"""The one reader behind every command and library call."""

import codecs
import io
import os
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import Entry, group
from patience_ml.decks.notation import tokenise
from patience_ml.decks.rows import Row
from patience_ml.decks.structured import MAX_LINE, json_rows, value_rows
from patience_ml.decks.tables import table_rows

_PEEK = 4096
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("patience_ml.cp1252", _as_windows_text)


class _Rewound(io.RawIOBase):
    """A stream with the bytes that were peeked at put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self.head, self.rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self.head = self.head[: len(buffer)] or self.rest.read(len(buffer)), self.head[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def _charset(head: bytes, source: str) -> str:
    for mark, charset in _MARKS:
        if head.startswith(mark):
            return charset
    if 4 * head.count(0) > len(head) and not any(byte in head for byte in b"\1\2\3"):
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    if b"\0" in head:
        raise DeckError(f"{source} is not text, JSON or xlsx: save it as CSV")
    return "utf-8-sig"


def _lines(text: IO[str], source: str) -> Iterator[tuple[str, str]]:
    numbers = count(1)

    def read() -> tuple[int, str]:
        number, line = next(numbers), text.readline(MAX_LINE + 1)
        if len(line) > MAX_LINE:
            raise DeckError(f"{source}, line {number}: longer than {MAX_LINE:,} characters")
        return number, line

    while (first := read())[1]:
        number, line = first
        # A quoted cell of a spreadsheet may hold line breaks.
        while line.count('"') % 2 and line.count("\n") < 64 and _opens_a_cell(line) and (more := read()[1]):
            line += more
        yield f"{source}, line {number}", line.rstrip("\n\x1a").replace("\n", " ")


def _opens_a_cell(line: str) -> bool:
    before = line.replace('""', "").rpartition('"')[0]
    return not before or before[-1] in ",;\t"


def _sheet_lines(stream: IO[bytes], source: str) -> Iterator[Iterator[tuple[str, list[str]]]]:
    import openpyxl

    def lines(sheet: Any) -> Iterator[tuple[str, list[str]]]:
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield f"{source}, sheet {sheet.title}, row {number}", ["" if cell is None else str(cell) for cell in cells]

    for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
        yield lines(sheet)


def _read_workbook(stream: IO[bytes], source: str, reading: Reading) -> Iterator[Entry | DeckError]:
    found, last_error = False, None
    try:
        for lines in _sheet_lines(stream, source):
            try:
                for entry in group(table_rows(lines, reading), reading):
                    found = True
                    yield entry
            except DeckError as error:  # A sheet of notes, without cards.
                last_error = error
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, OSError) as error:
        raise DeckError(f"{source} is not a readable xlsx workbook ({error}): save it as CSV") from None
    if last_error and not found:
        raise last_error


def _read_json(text: IO[str], source: str, reading: Reading) -> Iterator[Entry | DeckError]:
    broken: list[DeckError] = []

    def rows() -> Iterator[Row]:
        for row in json_rows(text.read, source, len(reading.pack)):
            if isinstance(row, DeckError):
                broken.append(row)
            else:
                yield row

    for entry in chain(group(rows(), reading), [None]):
        yield from broken
        broken.clear()
        if entry is not None:
            yield entry


def _is_json(start: str) -> bool:
    """Tell JSON from a bracketed list such as [JD, 2D] or ['JD', '2D'], which reads as text."""
    start = re.sub(r"(?m)^(#|//|```).*", "", start.lstrip("\ufeff")).lstrip()
    inside = start.lstrip("[ \t\r\n")
    return start.startswith("{") or (start.startswith("[") and (inside[:1] in '{"]' or start.count("[", 0, 99) > 16))


def _read_stream(stream: IO[bytes], source: str, reading: Reading) -> Iterator[Entry | DeckError]:
    head = stream.read(_PEEK)
    if head.startswith(b"PK\3\4"):
        return _read_workbook(stream if stream.seekable() else io.BytesIO(head + stream.read()), source, reading)
    charset = _charset(head, source)
    text = io.TextIOWrapper(io.BufferedReader(_Rewound(head, stream)), charset, "patience_ml.cp1252")
    start = head.decode(charset, "ignore")
    if _is_json(start) or _is_nested_numbers(start):
        return _read_json(text, source, reading)
    return group(table_rows(_lines(text, source), reading), reading)


def _is_nested_numbers(start: str) -> bool:
    return "".join(start.split()).startswith("[[") and not start.strip("[], \t\r\n0123456789.")


def _is_path(text: str) -> bool:
    """Tell a file's name from cards. A missing file is still told by its ending."""
    if "\n" in text or len(text) > 4096 or "\0" in text:
        return False
    looks_like_file = Path(text).suffix.lower() in {".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx"}
    return text == "-" or looks_like_file or (len(tokenise(text)) < 8 and os.path.isfile(text))  # noqa: PTH113


def _read_file(path: str, reading: Reading) -> Iterator[Entry | DeckError]:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            yield from _read_stream(stream, "standard input" if path == "-" else path, reading)
    except OSError as error:
        raise DeckError(f"cannot read {path}: {error.strerror}") from None


def _read_any(source: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        return _read_file(os.fspath(source), reading)
    if hasattr(source, "read"):
        binary = getattr(source, "buffer", source)
        source = binary.read() if isinstance(binary, io.TextIOBase) else binary
        if hasattr(source, "read"):
            return _read_stream(source, str(getattr(source, "name", "input")), reading)
    if isinstance(source, str | bytes):
        content = source.encode(errors="replace") if isinstance(source, str) else source
        return _read_stream(io.BytesIO(content), "input", reading)
    if hasattr(source, "columns"):
        return group(table_rows(_frame_lines(source), reading), reading)
    if not isinstance(source, Iterable):
        raise DeckError(f"decks are text, a path, a list, an array or a DataFrame, not {type(source).__name__}")
    return group(value_rows(source, "", len(reading.pack)), reading)


def _frame_lines(frame: Any) -> Iterator[tuple[str, list[str]]]:
    if "deck" in frame.columns and "card" not in frame.columns:
        frame = frame[[name for name in frame.columns if name in ("id", "deck")]]
    if any(isinstance(name, str) for name in frame.columns):
        yield "header", [str(name) for name in frame.columns]
    for number, cells in enumerate(frame.itertuples(index=False), 1):
        texts = [
            " ".join(map(str, cell)) if hasattr(cell, "__iter__") and not isinstance(cell, str) else str(cell)
            for cell in cells
        ]
        yield f"row {number}", texts


def read_decks(source: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck of a source, or the error in its stead. Trouble with the whole source raises."""
    empty = True
    for entry in _read_any(source, reading):
        empty = False
        yield entry
    if empty:
        raise DeckError("the input is empty: it holds no cards")


def read_deck(source: Any, reading: Reading) -> list[int]:
    """Return the only deck of a source."""
    entries = read_decks(source, reading)
    first, second = next(entries), next(entries, None)
    if isinstance(first, DeckError):
        raise first
    if second is not None:
        raise DeckError("this takes one deck, and the input holds more")
    return first.cards
