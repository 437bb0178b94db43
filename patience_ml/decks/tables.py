"""The lines of a text file or a spreadsheet: titles, headers and comments are told from cards here."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import looks_like_cards, tokenise
from patience_ml.decks.rows import DECK_NAMES, ID_NAMES, RANK_NAMES, Layout, Row, deck_column, plain_name

_MOST_TITLE_LINES = 50
_COMMENT = re.compile(r"\s*(#(?![,;\t])|//|```)")  # A lone # may head a column.
_LABEL = re.compile(r"""\s*(?:([^:,;\t"]{1,80}):|[0-9]{1,9}[.)](?=\s))""")


def _split_cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None or delimiter not in line:
        return [line.strip().strip('"')]
    if '"' not in line:
        return line.split(delimiter)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # Not CSV after all; the cards will say what is wrong with it.
        return [line]


def _delimiter_of(line: str) -> str | None:
    bare = re.sub(r'"[^"]*"', "", line)
    return next((mark for mark in "\t;|," if mark in bare), None)


def _is_header(cells: Sequence[str]) -> bool:
    names = {plain_name(cell) for cell in cells}
    return bool(names & {*DECK_NAMES, *RANK_NAMES, *ID_NAMES}) or {"card1", "card2"} <= names or {"c1", "c2"} <= names


def _holds_cards(cells: Sequence[str], header: Sequence[str]) -> bool:
    found, after_header = [tokenise(cell) for cell in cells], _is_header(header)
    if _is_header(cells) and not any(len(tokens) > 3 and looks_like_cards(tokens, True) for tokens in found):
        return False
    if looks_like_cards(tokenise(" ".join(cells)), True):
        return True
    if len(cells) == len(header) and any(found) and deck_column([plain_name(name) for name in header]) is not None:
        return True  # Under a header of decks, it is a deck however bad.
    return any(
        looks_like_cards(tokens, after_header) and (tokens[0].card is not None or len(tokens) > 3 or after_header)
        for tokens in found
        if tokens
    )


def _rows_are_piles(label: str | None, cells: Sequence[str]) -> bool:
    names = set(map(plain_name, cells))
    return "pile2" not in names and (plain_name(label or cells[0]) == "pile1" or {"deal1", "deal13"} <= names)


def _numbers_columns(cells: Sequence[str], reading: Reading) -> bool:
    """Tell a header such as 0,1,2,... from a row of numbers that are cards."""
    names = [cell.strip() for cell in (cells if cells[0].strip() else cells[1:])]
    if len(names) < 4 or names not in ([str(first + n) for n in range(len(names))] for first in (0, 1)):
        return False
    if reading.encoding is not None:
        return len(names) >= len(reading.pack)
    return reading.pack.suited or not {int(name) for name in names} <= set(reading.pack.cards)


@dataclass
class _Table:
    """What is known of a table so far. It has a layout from its first row of cards on."""

    reading: Reading
    layout: Layout | None = None
    delimiter: str | None = None
    header: list[str] = field(default_factory=list)
    titles: list[tuple[str, list[str]]] = field(default_factory=list)
    numbers: Row | None = None  # A header of column numbers: it is a deck after all if nothing follows.

    def split(self, line: str) -> tuple[str | None, list[str]]:
        """Return a line's label, if it has one, and its cells."""
        label, has_header = None, _is_header(self.header)
        if self.layout is None and not has_header:
            self.delimiter = _delimiter_of(line)
        has_columns = has_header or (self.layout is not None and self.layout.columns is not None)
        if not (self.delimiter and has_columns):
            line = re.sub(r"\s#.*", "", line)
            if match := _LABEL.match(line):
                label, line = match[1], line[match.end() :]
        return label, _split_cells(line, self.delimiter)

    def look_for_cards(self, place: str, line: str | list[str], label: str | None, cells: list[str]) -> None:
        """Take a line as a title, as the header, or as the first row of cards."""
        if _rows_are_piles(label, cells):  # Read left to right, they would be another valid deck.
            raise DeckError(f"{place}: these rows are piles, and decks are read row by row: write one deal a row")
        is_metadata = label and len(tokenise(" ".join(cells))) < 4 and not looks_like_cards(tokenise(cells[0]), False)
        if not _is_header(self.header) and _numbers_columns(cells, self.reading):
            self.header = [f"card{cell}" if cell.strip() else "" for cell in cells]
            self.numbers = Row(place, tokenise(" ".join(cells)))
        elif is_metadata or not _holds_cards(cells, self.header):
            self.titles.append((place, cells))
            if _is_header(cells) or not _is_header(self.header) or len(cells) > len(self.header):
                self.header, self.delimiter = cells, _delimiter_of(line) if isinstance(line, str) else None
        elif self.numbers and self.reading.encoding and self.header[0] == "card0":
            raise DeckError(
                f"{self.numbers.place}: 0 to 51 in order may be a header or a sorted pack: "
                "remove a header, or put spaces alone between a pack's codes"
            )
        else:
            self.layout = Layout(self.reading, self.header if len(self.header) > 1 or len(cells) == 1 else [], cells)


def table_rows(lines: Iterable[tuple[str, str | list[str]]], reading: Reading) -> Iterator[Row]:
    """Yield the cards of each line, given with its place as text or as a spreadsheet's cells."""
    table = _Table(reading)
    for place, line in lines:
        if isinstance(line, str) and _COMMENT.match(line):
            yield Row(place, [])
            continue
        label, cells = table.split(line) if isinstance(line, str) else (None, line)
        if table.layout is None and any(cell.strip() for cell in cells):
            table.look_for_cards(place, line, label, cells)
        if len(table.titles) > _MOST_TITLE_LINES:
            break
        if table.layout is not None and cells != table.header:
            row = table.layout.row(place, cells)
            yield row._replace(id=label.strip()) if label and len(row.tokens) > len(reading.pack) // 2 else row
    if table.layout is None and table.numbers:
        yield table.numbers
    elif table.layout is None and table.titles:
        place, cells = table.titles[0]
        raise DeckError(f"{place}: no cards found in {' '.join(cells).strip()[:40]!r} or after it")
