"""Decks in an open file: text, JSON or a workbook."""

import codecs
import io
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import Entry, group
from patience_ml.decks.json_stream import MAX_LINE, is_json, json_rows
from patience_ml.decks.notes import holds_cards, note
from patience_ml.decks.tables import Line, table_rows


def _as_windows_text(error: Any) -> tuple[str, int]:
    """Read bytes that are not UTF-8 as Excel wrote them. The first of them may come anywhere in a stream."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("patience_ml.cp1252", _as_windows_text)


class _Rest(io.RawIOBase):
    """The bytes that remain in any file object. Closing this leaves the file open."""

    def __init__(self, file: Any) -> None:
        self.file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.file.read(len(buffer) // 4)  # A character may take four bytes.
        data = data.encode(errors="replace") if isinstance(data, str) else data
        if not data:
            self.file = io.BytesIO()  # A terminal would wait for more after its end.
        buffer[: len(data)] = data
        return len(data)


def _lines(text: IO[str], source: str) -> Iterator[Line]:
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise DeckError(f"{source}, line {number}: longer than {MAX_LINE:,} characters")
        yield f"{source}, line {number}", line.rstrip("\x1a")


def _sheet_lines(sheet: Any, source: str) -> Iterator[Line]:
    sheet.reset_dimensions()  # The size that a sheet declares may be too small, or vast.
    was_filled = False
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if values or was_filled:  # One blank row says as much as a million.
            yield f"{source}, sheet {sheet.title}, row {number}", ["" if cell is None else str(cell) for cell in values]
        was_filled = bool(values)


def _read_workbook(content: bytes, source: str, reading: Reading) -> Iterator[Entry | DeckError]:
    from openpyxl.reader.excel import ExcelReader

    def entries(sheet: Any, reading: Reading) -> Iterator[Entry | DeckError]:
        return group(table_rows(_sheet_lines(sheet, source), reading, may_be_notes=True), reading)

    def holds_decks(sheet: Any) -> bool:
        texts = (" ".join(cells) for _, cells in _sheet_lines(sheet, source))
        has_cards = any(holds_cards(text, True, len(reading.pack) // 2) for text in texts)
        return has_cards or any(isinstance(entry, Entry) for entry in entries(sheet, replace(reading)))

    try:
        book = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
        book.read_chartsheet = lambda *chart: None  # Charts hold no cards, and openpyxl fails on an empty one.
        book.read()
        shown = [sheet for sheet in book.wb.worksheets if sheet.sheet_state == "visible"]
        chosen = list(filter(holds_decks, shown)) or shown
        for sheet in book.wb.worksheets:
            if sheet in chosen:
                yield from entries(sheet, reading)
            elif any(_sheet_lines(sheet, source)):
                why = "holds no decks" if sheet in shown else "is hidden"
                note(reading, f"sheet {sheet.title}", f"{source}, sheet {sheet.title} {why}, and was passed over.")
    except DeckError:
        raise
    except Exception as error:  # Damaged workbooks fail in many ways.
        raise DeckError(f"{source} is not a readable xlsx workbook ({error}): save it as CSV") from None


def read_stream(file: Any, source: str, reading: Reading) -> Iterator[Entry | DeckError]:
    """Read what remains in a file object, of bytes or of text. Its format is told from its content."""
    stream = io.BufferedReader(_Rest(file), buffer_size=1 << 16)
    head = stream.peek()
    if head.startswith(b"PK\3\4"):
        return _read_workbook(stream.read(), source, reading)
    charset = json.detect_encoding(head)  # UTF-8, UTF-16 or UTF-32, with or without a byte-order mark.
    start = head.decode(charset, "ignore")
    if "\0" in start:
        raise DeckError(f"{source} is not text, JSON or xlsx: save it as CSV")
    text = io.TextIOWrapper(stream, charset, "patience_ml.cp1252")
    if is_json(start):
        return group(json_rows(text, source, reading), reading)
    text.reconfigure(newline="")  # A quoted cell keeps its own line breaks.
    return group(table_rows(_lines(text, source), reading), reading)
