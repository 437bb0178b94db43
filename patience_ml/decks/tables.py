"""The lines of a text file or a spreadsheet: titles, headers and comments are told from cards here."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.columns import Columns, is_header, plain_name
from patience_ml.decks.notation import looks_like_cards, tokenise
from patience_ml.decks.notes import Row, holds_cards, is_own_record, note, pass_over

Line = tuple[str, str | list[str]]
"""A place, and its text or its cells."""

_MOST_TITLES = 50
_COMMENT = re.compile(r"\s*(#(?![,;\t])|//|```)")  # A lone # may head a column.
_LATE_COMMENT = re.compile(r'\s#(?![0-9]+"?[,;\t|])')  # A cell may end in a number, as "Table #1" does.
_NOT_A_COMMENT = re.compile(r"#(?:[0-9]+|N/A|[A-Z/0]+[!?])")  # An id, or a spreadsheet's error.
_LABEL = re.compile(r"""\s*(?:([^:=<,;\t"']{1,80}+|[^:,;\t"]{1,80}+(?=:))(?:[:=]|<-)|\[?([0-9]{1,9})[.)\]](?=\s))""")
_CODE = re.compile(r"""[A-Za-z][\w.]*\((?=[\["'])|(?:^Name: .*)?\bdtype[=:].*""")  # What a program prints round a list.
_NO_NAME = re.compile(r"[^\W\d] +[^\W\d]|revers|backward|bottom|stock|talon", re.I)  # It may be meant as more.
_NUMBERED = re.compile(r"\s*(?:(\w{3,20} (?:# ?)?[0-9]+|[^#:]{0,40}#[0-9]+(?=[:.)]))[:.) ]|([0-9]{1,9}) (?![0-9 ]{9}))")
_COUNTED = re.compile(r"[^\W\d]+ [0-9]+ of [0-9]+")  # A title such as "Page 1 of 2".
_FOOTER = re.compile(r"\W*(?:(?:grand |sub)?totals?|sum|count|average|mean|end|source|exported|generated)\b", re.I)


def _text_of(line: str | list[str]) -> str:
    return line if isinstance(line, str) else "\t".join(line)


def _text_row(place: str, text: str, reading: Reading) -> Row:
    """Read a line that is all cards, but for a label before them and a comment after them."""
    for code in _CODE.findall(text) if "(" in text or "dtype" in text else ():
        pass_over(reading, place, code)
        text = text.replace(code, "")
    if label := _NUMBERED.match(text):  # "Deck #1:", "Deal 3" and "12" are labels only if the first card follows.
        start = tokenise(text[: label.end() + 24])
        count = len(tokenise(label[0]))
        are_cards = [token.card is not None or (":" in label[0] and n == count) for n, token in enumerate(start)]
        label = label if are_cards[: count + 1] == [False] * count + [True] else None
    if not label and _COMMENT.match(text):
        return pass_over(reading, place, text)
    comment = "#" in text and _LATE_COMMENT.search(text, label.end() - 1 if label else 0)
    if comment:
        pass_over(reading, place, text[comment.start() :])
        text = text[: comment.start()]
    label = label or _LABEL.match(text)
    if label is None:
        return Row(place, text)
    text = text[label.end() :]
    name = (label[1] or "").strip()
    is_id = name and len(tokenise(text)) > len(reading.pack) // 2
    may_say_more = is_id and len(name) > 3 and (_NO_NAME.search(name) or holds_cards(name, False, 4))
    if may_say_more or not text.strip():
        pass_over(reading, place, name)
    return Row(place, text, name if is_id else None, (name or label[2] or "",))


def _holds_cards(cells: list[str], header: Sequence[str], reading: Reading) -> bool:
    """Tell the first row of cards, however bad they are, from a title or a header."""
    tokens = tokenise(" ".join(cells))
    in_cells = [tokenise(cell) for cell in cells]
    if any(len(cell) > 3 and looks_like_cards(cell, True) for cell in in_cells):
        return True
    if is_header(cells) or not tokens or _COUNTED.fullmatch(" ".join(cells)):
        return False
    if len(cells) <= len(header) and {"card", "cards", "deck"} & set(map(plain_name, header[: len(cells)])):
        return True
    numbers_count = is_header(header)
    if any(looks_like_cards(cell, numbers_count) and (numbers_count or cell[0].card is not None) for cell in in_cells):
        return True
    # A line as long as a deck is one, unless it is prose.
    size = max(len(reading.pack), 24)
    with_digits = sum(not token.text.isalpha() for token in tokens)
    is_long = len(tokens) in (size, 2 * size) or 3 * with_digits > size
    return looks_like_cards(tokens, True) or (is_long and len(cells) == 1)


@dataclass
class _Table:
    """What is known of a table so far."""

    lines: Iterator[Line]
    reading: Reading
    header: Sequence[str] = ()
    header_line: str | list[str] | None = None
    has_names: bool = False  # The header names columns, and is not just the last title.
    delimiter: str | None = None
    started: bool = False  # The first row of cards has been met.
    columns: Columns | None = None  # There are none if whole lines are cards.

    def cells(self, place: str, line: str | list[str]) -> list[str]:
        if not isinstance(line, str):
            return line + [""] * (len(self.header) - len(line))  # A sheet's row ends at its last cell.
        if self.delimiter is None:
            return [line.strip().strip('"')]
        # A quoted cell may hold line breaks, and then the csv module takes more lines.
        lines = chain([line], (_text_of(more) for _, more in self.lines)) if '"' in line else [line]
        try:
            return next(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)) or [""]
        except csv.Error as error:
            raise DeckError(f"{place}: not valid CSV ({error}): is a quote left open?") from None

    def row(self, place: str, line: str | list[str]) -> Row | DeckError:
        """Read a line as text, unless the table has columns or this may be the line that shows that it has."""
        if line == self.header_line:
            return Row(place)
        if self.started and _FOOTER.match(text := _text_of(line)) and not holds_cards(text, True, 4):
            return pass_over(self.reading, place, text)
        if self.columns or self.has_names:
            return self.row_of_cells(place, line, self.cells(place, line))
        row = _text_row(place, _text_of(line), self.reading)
        if self.started or not row.text.strip():
            return row
        unquoted = re.sub(r'"[^"]*"', "", row.text)
        self.delimiter = next((mark for mark in "\t;|," if mark in unquoted), None)
        is_labelled = row.labels and (isinstance(line, str) or sum(map(bool, line)) == 1)
        if is_labelled and not is_header(row.text.split(self.delimiter or "\t")[1:]):  # pandas writes "Unnamed: 0".
            tokens = tokenise(row.text)
            is_title = len(tokens) < 4 and not row.labels[0].isdecimal() and not looks_like_cards(tokens, False)
            self.started = not is_title and _holds_cards([row.text], [], self.reading)  # "Seed: 5" is a title.
            return row if self.started else pass_over(self.reading, place, _text_of(line))
        cells = self.cells(place, line if row.labels or not isinstance(line, str) else row.text)
        if not (self.delimiter or self.reading.takes_numbers) and self.numbers_columns(place, _text_of(line).split()):
            return Row(place)  # The heading of a printed table.
        if self.numbers_columns(place, cells):
            self.take_header(line, cells, has_names=True)
            return Row(place)
        return self.row_of_cells(place, line, cells)

    def row_of_cells(self, place: str, line: str | list[str], cells: list[str]) -> Row | DeckError:
        """Take cells as a comment, a header, a title or cards."""
        first = cells[0] if cells else ""
        if _COMMENT.match(_text_of(line)) and not _NOT_A_COMMENT.fullmatch(first):
            numbers = self.reading.takes_numbers
            is_an_id = self.has_names and any(looks_like_cards(tokenise(cell), numbers) for cell in cells[1:])
            if not is_an_id or (self.columns and 0 in self.columns.cards):
                return pass_over(self.reading, place, " ".join(cells))
        is_code = self.reading.takes_numbers and first.isdecimal()
        if first in self.header and set(cells) == set(self.header) and not is_code:  # A joined file's own header.
            self.take_header(line, cells, self.has_names)
            return Row(place)
        if self.columns:
            return self.columns.row(place, cells)
        if not _holds_cards(cells, self.header, self.reading):
            if is_header(cells) or (any(cells) and (len(cells) > len(self.header) or not self.has_names)):
                self.take_header(line, cells, has_names=is_header(cells) and len(cells) > 1)
            return Row(place) if is_own_record(cells) else pass_over(self.reading, place, "\t".join(cells))
        self.started = True
        has_header = len(self.header) > 1 or not isinstance(line, str)
        columns = Columns(self.header if has_header else [], cells, place, self.reading)
        if columns.cards and (self.has_names or len(cells) > 1):
            self.columns = columns
            return columns.row(place, cells)
        self.has_names = False
        return Row(place, "\t".join(cells))

    def take_header(self, line: str | list[str], cells: list[str], has_names: bool) -> None:
        self.header = cells
        self.header_line = line
        self.has_names = has_names
        self.started = False
        self.columns = None

    def numbers_columns(self, place: str, cells: list[str]) -> bool:
        """Tell a header such as 1,2,3,4 from cards, by whether the deck that follows needs those numbers."""
        names = [" ".join(str(token.number) for token in tokens) for tokens in map(tokenise, cells) if tokens]
        counting = [str(number) for number, _ in enumerate(names, 0 if "0" in names else 1)]
        if not names or names not in (counting, sorted(counting)):
            return False
        size = len(self.reading.pack)
        ahead = list(islice(self.lines, size))
        self.lines = chain(ahead, self.lines)
        below = "\n".join(text for _, line in ahead if not _COMMENT.match(text := _text_of(line)))
        has_corner = not cells[0].strip() and re.match(r'[\r\n "]*\w', below)  # pandas leaves one above its index.
        if has_corner or len(names) < 4:
            return bool(has_corner)
        after = tokenise(below)
        if self.reading.mistakes((tokenise(" ".join(names)) + after)[:size]):
            if after and self.reading.takes_numbers and len(names) < size:
                note(self.reading, "header", f"{place} was taken as a header that numbers the columns, not as cards.")
            return bool(after)
        if not self.reading.mistakes(after[:size]) and (len(names) < size or self.reading.encoding):
            advice = "remove a header, or put spaces alone between cards"
            raise DeckError(f"{place}: these numbers may be a header or a sorted pack: {advice}")
        return False


def table_rows(lines: Iterable[Line], reading: Reading, may_be_notes: bool = False) -> Iterator[Row | DeckError]:
    """Yield a row for each line. Lines without any cards are an error, unless they may be a sheet of notes."""
    table = _Table(iter(lines), reading)
    titles: list[Row] = []
    while len(titles) <= _MOST_TITLES and (line := next(table.lines, None)):
        row = table.row(*line)
        if table.started:
            titles = []
        elif isinstance(row, Row) and row.labels and not may_be_notes and not _COMMENT.match(row.labels[0]):
            titles.append(row)
        yield row
    if titles:
        raise DeckError(f"{titles[0].place}: no cards found in {titles[0].labels[0][:40]!r} or after it")
