"""The sheets of an xlsx workbook, as lines of cells."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from patience_ml._errors import DeckError
from patience_ml._progress import log
from patience_ml.decks.check import Reading
from patience_ml.decks.grouping import group
from patience_ml.decks.holding import Packed
from patience_ml.decks.notation import NO_VALUE, Token, cards_in, holds_cards, is_sorted, tokenise
from patience_ml.decks.ordering import Entry, Row, check_words
from patience_ml.decks.tables import Line, table_rows

MOST_UNPACKED = 500_000_000
MOST_CELLS = 20_000_000


class Sheet:
    """A sheet's filled rows, less its empty columns."""

    def __init__(self, name: str, title: str, is_hidden: bool, rows: Iterator[tuple[int, dict[int, str]]]) -> None:
        self.file_name = name
        self.title = title
        self.place = f"{name}, sheet {title}"
        self.is_hidden = is_hidden
        self._rows = Packed()
        self._columns: set[int] = set()
        for count, (number, cells) in enumerate(rows, 1):
            self._rows.append((number, cells))
            self._columns.update(cells)
            if count * len(self._columns) > MOST_CELLS:
                raise DeckError(f"{self.place} spans more than {MOST_CELLS:,} cells: save it as CSV")

    def lines(self) -> Iterator[Line]:
        columns = sorted(self._columns)
        following = None
        for number, cells in self._rows:
            if following not in (None, number):  # One blank row says as much as a million.
                yield f"{self.place}, row {following}", [""] * len(columns)
            yield f"{self.place}, row {number}", [cells.get(column, "") for column in columns]
            following = number + 1

    def has_cards(self, reading: Reading) -> bool:
        """Tell cards, however bad, from a few numbers, as in a list of scores."""
        texts = (text for _, cells in self.lines() if holds_cards(text := " ".join(cells), False))
        if any(cards_in(text) or NO_VALUE in text or len(text) > len(reading.pack) for text in texts):
            return True
        return reading.holds_half(self._tokens(reading))

    def _tokens(self, reading: Reading) -> Iterator[Token]:
        """Yield all that stands where cards should."""
        for item in table_rows(self.lines(), replace(reading, from_start=True, from_end=False)):
            if not isinstance(item, DeckError):
                yield from tokenise(item.text if isinstance(item, Row) else reading.pack.text(item.cards))

    def decks(self, reading: Reading) -> Iterator[Entry | DeckError]:
        if not self.is_hidden:
            check_words(f"{self.file_name}, a sheet's name", self.title, reading)
            if self.has_cards(reading):
                yield from group(table_rows(self.lines(), reading), reading)
        elif reading.holds_half(self._tokens(reading)) and not is_sorted(self._tokens(reading)):
            yield DeckError(f"{self.place} is hidden, and holds cards that would be lost: show it, or remove it")
        else:  # Such as the choices of a drop-down list.
            log.warning(f"{self.place} is hidden, and was passed over.")


def _filled_rows(book: Any, path: str) -> Iterator[tuple[int, dict[int, str]]]:
    """Yield each row's number and cells. openpyxl's own loops keep every row, and make every empty cell."""
    from openpyxl.worksheet._reader import DATA_TAG, FORMULA_TAG, ROW_TAG, WorkSheetParser, iterparse

    parser = WorkSheetParser(None, book.shared_strings, True, book.wb.epoch, book.wb._date_formats)
    for event, element in iterparse(book.archive.open(path), ("start", "end")):
        if element.tag == DATA_TAG:
            rows = element
        elif event == "end" and element.tag == ROW_TAG:
            number, cells = parser.parse_row(element)
            filled = {}
            for cell, written in zip(cells, element, strict=True):
                if cell["value"] is not None:
                    filled[cell["column"]] = str(cell["value"])
                elif cell["data_type"] != "str" and written.find(FORMULA_TAG) is not None:
                    filled[cell["column"]] = NO_VALUE
            if filled:
                yield number, filled
            rows.clear()
            parser.row_dimensions.clear()


def read_sheets(name: str, content: bytes) -> list[Sheet]:
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.styles.stylesheet import apply_stylesheet

    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if size > (limit := min(MOST_UNPACKED, max(10_000_000, 100 * len(content)))):
            raise DeckError(f"{name} unpacks to {size:,} bytes, and the limit is {limit:,}: save it as CSV")
        book = ExcelReader(io.BytesIO(content), read_only=True)
        book.read_manifest()
        book.read_strings()
        book.read_workbook()
        apply_stylesheet(book.archive, book.wb)  # It tells dates from numbers.
        return [
            Sheet(name, sheet.name, sheet.state != "visible", _filled_rows(book, link.target))
            for sheet, link in book.parser.find_sheets()
            if "chartsheet" not in link.Type
        ]
    except DeckError:
        raise
    except Exception as error:  # Damaged workbooks fail in many ways.
        raise DeckError(f"{name} is not a readable xlsx workbook ({error}): save it as CSV") from None
