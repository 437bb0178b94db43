"""Lines of text, or of cells: which hold cards, and what stands beside those."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from statistics import mode
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks import FORMULA_START
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import LONGEST, SHEET_ERROR, cards_in, holds_cards, plain_name, tokenise
from patience_ml.decks.ordering import ID_NAMES, POSITION, Entry, Item, Row, check_words, column_order, numbers_in
from patience_ml.decks.pack import NAMES

Line = tuple[str, str | list[str]]
"""A place, and its text or its cells."""

_OWN_RECORD = re.compile(r"^game .*\bdeck .*(score|length|winnable|cluster)|\bsplit deck\b")
"""The names in our own results and datasets, which say nothing of the order."""
_COMMENT = re.compile(rf"\s*(?!{SHEET_ERROR}|#[0-9]*[,;\t]|#[0-9]+[:.)])(#|//|```)")  # A # may start a cell or a label.
_LATE_COMMENT = re.compile(r'\s#(?![0-9]+"?[,;\t|]).*')  # A cell may end in a number, as "Table #1" does.
_NAME = r"""(?:[^:=<,;\t"#]|# ?[0-9]+(?=:)|(?<=[0-9]):(?=[0-9]{2}\b))"""  # It may hold a "#1" or a time.
_LABEL = re.compile(rf"\s*+({_NAME}{{1,80}}+(?:[:=]|<-)|(?:\[|#|\w+ #)?[0-9]{{1,9}}[].)](?=\s))")
_BARE_LABEL = re.compile(r"\s*((?:[^\W\d]{3,20} (?:# ?)?)?[0-9][-0-9:./T]{0,30}(?: [0-9]+:[0-9:]+)?) (?![0-9 ]{9})")
_CODE = re.compile(r"""\b[A-Za-z][\w.]{0,30}\((?=[\["'])|(?:^Name: .*)?\bdtype[=:].*""")  # Printed round a list.
_IS_TEXT = re.compile(f"^{_LABEL.pattern}|^{_COMMENT.pattern}|{_LATE_COMMENT.pattern}|{_CODE.pattern}")
_NUMBERED_NAME = re.compile(r"(?:[^\W\d]{1,20} ?)?[0-9]++")
_QUOTED = re.compile('"[^"]*"')
_FOOTER = re.compile(r"\W*(?:(?:grand |sub)?totals?|sum|count|average|mean|end|source|exported|generated)\b", re.I)


@lru_cache(64)
class Header:
    """What the names of a table's columns say that they hold."""

    def __init__(self, *titles: str) -> None:
        self.names = [plain_name(title).replace("unnamed0", "") for title in titles]
        self.titles = [title.strip() or ("" if column else "index") for column, title in enumerate(titles)]
        self.is_own = bool(_OWN_RECORD.search(" ".join(self.names)))
        self.has_index = self.names[:1] == [""]
        self.ids = self.named(*ID_NAMES)[:1]
        self.id = next(iter(self.ids), None if self.is_own or self.has_index else 0)
        self.games = self.named("game") and self.named("game", "variation")
        self.decks = self.named("deck", "cards", "stock", "shuffle")
        self.cards = self.named("card", "code", "rank", "value", "face")
        self.suits = self.named("suit", "suits")[:1]
        stems = [re.sub("[0-9]+(st|nd|rd|th)?", "#", name).replace("suit#", "rank#") for name in self.names]
        stem = mode([stem for stem in stems if "#" in stem and stem != "unnamed#"] or [None])
        self.numbered = [column for column, other in enumerate(stems) if other == stem]
        self.is_named = bool(self.decks or self.cards or self.numbered[3:])
        positions = [column for column, name in enumerate(self.names) if POSITION.fullmatch(name) and name != "card"]
        self.labels = self.ids + positions + [0] * (self.has_index and all(self.names[1:]))

    def named(self, *names: str) -> list[int]:
        return [self.names.index(name) for name in names if name in self.names]

    def card_columns(self, cells: list[str], reading: Reading) -> list[int]:
        """Return the columns that hold a row's cards: by their names where those tell, and else by what they hold."""
        long = max(len(reading.pack), 20)
        for column in self.decks + self.cards:
            if len(cells[column]) > long or (column in self.cards and cards_in(cells[column])):
                return [column]
        if self.suits and (ranks := (self.cards or self.named("number"))[:1]):
            return ranks + self.suits * reading.pack.suited
        if self.numbered[3:] and max(map(len, cells)) <= long:
            return self.numbered
        held = [column for column, cell in enumerate(cells) if column not in self.labels and holds_cards(cell, True)]
        decks = [column for column in held if len(cells[column]) > long]
        suited = [column for column in held if holds_cards(cells[column], False)]
        held = decks or suited or (held if reading.takes_numbers or held[3:] else [])
        if named := [column for column in self.cards + self.decks[::-1] if column in held or not held]:
            return named[:1]
        return decks or (list(range(held[0], held[-1] + 1)) if held else self.numbered)  # A stray word is a mistake.


def _heading(place: str, text: str, reading: Reading) -> Row:
    for cell in re.split(r"[\t,;](?! )", text):
        check_words(place, cell, reading)
    names = [] if _NUMBERED_NAME.sub("", text).strip() else _NUMBERED_NAME.findall(text)  # As in "pile1 pile2 ...".
    if names[3:] and names != sorted(names, key=numbers_in) and not reading.from_start:
        raise DeckError(f"{place}: the columns {text.strip()[:60]!r} are out of order: sort them, or pass --from-start")
    return Row(place, marks={"heading": text.strip()} if any(map(str.isalnum, text)) else {})


def cells_row(place: str, header: Any, given: list[str], reading: Reading) -> Row | DeckError:
    """Read a row of cells as cards, as a bad deck, or as a heading."""
    cells = given + [""] * (len(header.titles) - len(given))
    columns = header.card_columns(cells, reading)
    if columns[1:] and columns[-1] < len(header.titles):
        titles = [header.titles[column] for column in columns]
        columns = [columns[index] for index in column_order(place, titles, len(tokenise(cells[columns[0]])), reading)]
    text = "\t".join([cells[column] for column in columns])
    name = None if header.id is None or header.id in columns else FORMULA_START.sub("", cells[header.id].strip(" "))
    if header.games:
        reading.on_game(place, *(cells[column] for column in header.games))
    is_of_decks = header.decks and not header.cards
    is_a_count = is_of_decks and len(text) < 20 and text.strip().replace(".", "", 1).isdecimal()
    if is_a_count or (len(text) < 100 and not holds_cards(text, reading.takes_numbers)):
        line = "\t".join(given)
        if holds_cards(line, False) and cards_in(line) and not _COMMENT.match(line):
            return Row(place, line, name)  # The cards missed their column.
        is_a_title = not (is_of_decks or any(cells[1:])) or not (columns and (text.strip() or name or cells[0]))
        if is_a_count or is_a_title or _COMMENT.match(line) or _FOOTER.match(line):
            return _heading(place, line, reading)
        if not text.strip():
            return DeckError(f"{place} (id {(name or cells[0])[:40]!r}): the deck is empty")
    if header.is_own:
        return Row(place, text, name)
    read = set(columns + (header.suits and header.suits + header.cards))  # A rank and a suit spell a card again.
    marks = {}
    for column in [column for column, cell in enumerate(cells) if cell and column not in read]:
        title = "".join(header.titles[column : column + 1]) or f"cell {column + 1}"
        mark = marks[title] = cells[column].strip()
        check_words(place, mark, reading)
        if len(mark) > 100 and cards_in(mark) >= len(reading.pack) > len(tokenise(mark)) // 3:
            return DeckError(f"{place}: {title!r} holds a second deck: remove it, or give it a row of its own")
    return Row(place, text, name, marks)


def _text_row(place: str, line: str, numbers_count: bool, reading: Reading) -> Row:
    """Read a line that is all cards, but for a label before them and a comment after them, or else a heading."""
    text = _CODE.sub("", line) if "(" in line or "dtype" in line else line
    label = _LABEL.match(text)
    if not label and (bare := _BARE_LABEL.match(text)):  # "12" is a label only if no card needs it.
        rest = text[bare.end() : bare.end() + 40]
        starts_with_a_card = any(token.card is not None for token in tokenise(rest)[:1])
        label = bare if starts_with_a_card and cards_in(bare[0] + rest) == cards_in(rest) else None
    marks = {"label": label[1].strip()} if label else {}
    text = text[label.end() :] if label else text
    if comment := _LATE_COMMENT.search(text):
        marks["comment"] = comment[0].strip()
        text = text[: comment.start()]
    name = marks.get("label", "").rstrip(":=<- ")
    is_a_setting = name and not numbers_in(name) and text.strip().isdecimal()  # As "Seed: 5" is.
    if _COMMENT.match(line) or is_a_setting or not (reading.plain_deck(text) or holds_cards(text, numbers_count)):
        return _heading(place, line, reading)
    check_words(place, line.replace(text, " "), reading)
    return Row(place, text, name if name and name[-1] not in "].)" else None, marks)


def _split(place: str, line: str, delimiter: str, lines: Iterable[Line]) -> list[str]:
    if '"' not in line or line.startswith(("# ", "//")):
        return line.rstrip("\r\n").split(delimiter)
    rest = (str(more) for _, more in lines)  # A quoted cell may hold line breaks.
    try:
        return next(csv.reader(chain([line], rest), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DeckError(f"{place}: not valid CSV ({error}): is a quote left open?") from None


def _numbers_columns(place: str, cells: list[str], ahead: Sequence[Line], reading: Reading) -> bool:
    """Tell a first line such as 1,2,3,4 from cards, by whether the deck that follows needs those numbers."""
    size = len(reading.pack)
    tokens = tokenise(" ".join(cells))
    names = [str(token.number) for token in tokens]
    if not all(map(str.isdecimal, names)) or len(set(names)) < len(names) or not ahead:
        return False
    texts = [line if isinstance(line, str) else ",".join(line) for _, line in ahead]
    below = tokenise(" ".join(text for text in texts if not _COMMENT.match(text)))
    has_corner = not cells[0].strip() and re.match(r'[ "]*\w', texts[0])  # pandas leaves one above its index.
    if has_corner or any(token.card is not None for token in below[:2]):
        return True
    counting = [str(number) for number, _ in enumerate(names, 0 if "0" in names else 1)]
    if names not in (counting, sorted(counting)) or len(cells) < 4 or not below:
        return False
    are_cards = reading.deck((tokens + below)[:size])
    if are_cards and reading.deck(below[:size]) and (len(names) < size or reading.encoding):
        raise DeckError(f"{place}: these may be a header or a sorted pack: remove a header, or part cards by spaces")
    return not are_cards


def _is_header(cells: list[str], header: Any) -> bool:
    """Tell a line of names from cards, from a title, and from a bad deck under the header that stands."""
    text = " ".join(cells)
    new = Header(*cells)
    has_cards = holds_cards(text, True) or any(cards_in(cell) or len(tokenise(cell)) > 16 for cell in cells)
    if (has_cards and not {"c1", "c2"} <= set(new.names)) or _COMMENT.match(text):
        return False
    is_a_title = sum(map(bool, new.names)) < 2 and not (new.has_index and all(new.names[1:]))
    return not is_a_title and bool(new.decks or new.cards or not header.is_named or set(new.names) == set(header.names))


def table_rows(given: Iterable[Line], reading: Reading) -> Iterator[Item]:
    """Yield a row for each line, or for each record of CSV. A line of names is the header of those that follow."""
    lines = iter(given)
    header = Header()
    delimiter = first_cards = ""
    while placed := next(lines, None):
        place, line = placed
        text = line if isinstance(line, str) else "\t".join(line)
        if len(text) > LONGEST:
            raise DeckError(f"{place}: longer than {LONGEST:,} characters")
        is_bare = first_cards and not header.titles
        if is_bare and ((cards := reading.plain_deck(text)) or text.strip() in NAMES):
            yield Entry(cards) if cards else Row(place, text)  # The quick way, for a deck or a card a line.
            continue
        if not header.is_named:
            delimiter = next(filter(_QUOTED.sub("", text).count, "\t;|,"), "\t")
        cells = _split(place, line, delimiter, lines if header.titles else []) if isinstance(line, str) else line
        is_header = cells[1:] and (not first_cards or cells[0] in header.titles) and _is_header(cells, header)
        if not (first_cards or header.is_named) and holds_cards(text, True):
            ahead = list(islice(lines, len(reading.pack)))
            lines = chain(ahead, lines)
            is_header = is_header or _numbers_columns(place, cells, ahead, reading)
        fits = len(cells) == len(header.titles) or (header.is_named and len(cells) <= len(header.titles) + 2)
        row: Row | DeckError
        if is_header:
            header = Header(*cells) if cells[1:] else header
            row = Row(_heading(place, ",".join(cells), reading).place)
        elif cells[1:] and ((fits and header.is_named) or not _IS_TEXT.search(text)):
            row = cells_row(place, header if fits else Header(), cells, reading)
        else:
            row = _text_row(place, text, reading.takes_numbers or not cards_in(first_cards), reading)
        first_cards = first_cards or getattr(row, "text", "")
        yield row
