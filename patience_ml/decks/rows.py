"""One line, of text or of cells: which part is cards, and what stands beside them."""

import re
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks import FORMULA_START
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import SHEET_ERROR, cards_in, holds_cards, tokenise
from patience_ml.decks.ordering import Row, check_words, column_order, lost_cards, numbers_in, runs_along_rows

COMMENT = re.compile(rf"\s*(?!{SHEET_ERROR}|#[0-9]*[,;\t]|#[0-9]+[:.)])(#|//|```)")  # A # may start a cell or a label.
_LATE_COMMENT = re.compile(r'\s#(?![0-9]+"?[,;\t|]).*')  # A cell may end in a number, as "Table #1" does.
_NAME = r"""(?:[^:=<,;\t"#]|# ?[0-9]+(?=:)|(?<=[0-9]):(?=[0-9]{2}\b))"""  # It may hold a "#1" or a time.
_LABEL = re.compile(rf"\s*+({_NAME}{{1,80}}+(?:[:=]|<-)|(?:\[|#|\w+ #)?[0-9]{{1,9}}[].)](?=\s))")
_BARE_LABEL = re.compile(r"\s*((?:[^\W\d]{3,20} (?:# ?)?)?[0-9][-0-9:./T]{0,30}(?: [0-9]+:[0-9:]+)?) (?![0-9 ]{9})")
_CODE = re.compile(r"""\b[A-Za-z][\w.]{0,30}\((?=[\["'])|(?:^Name: .*)?\bdtype[=:].*""")  # Printed round a list.
IS_TEXT = re.compile(f"^{_LABEL.pattern}|^{COMMENT.pattern}|{_LATE_COMMENT.pattern}|{_CODE.pattern}")
_NUMBERED_NAME = re.compile(r"(?:[^\W\d]{1,20} ?)?[0-9]++")
_FOOTER = re.compile(r"\W*(?:(?:grand |sub)?totals?|sum|count|average|mean|end|source|exported|generated)\b", re.I)


def heading_row(place: str, text: str, reading: Reading) -> Row:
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
    unclear = ""
    if columns[1:] and columns[-1] < len(header.titles) and not set(columns) & set(header.suits):
        titles = tuple(header.titles[column] for column in columns)
        width = len(tokenise(cells[columns[0]]))
        columns = [columns[index] for index in column_order(place, titles, width, reading)]
        unclear = "" if runs_along_rows(titles, width, len(reading.pack)) else ", ".join(titles[:20])
    text = "\t".join([cells[column] for column in columns])
    name = None if header.id is None or header.id in columns else FORMULA_START.sub("", cells[header.id].strip(" "))
    if header.games:
        reading.on_game(place, *(cells[column] for column in header.games))
    is_of_decks = header.decks and not header.cards
    is_a_count = is_of_decks and len(text) < 20 and text.strip().replace(".", "", 1).isdecimal()
    if is_a_count or (len(text) < 100 and not holds_cards(text, reading.takes_numbers)):
        line = "\t".join(given)
        if holds_cards(line, False) and cards_in(line) and not COMMENT.match(line):
            return Row(place, line, name)  # The cards missed their column.
        is_a_title = not (is_of_decks or any(cells[1:])) or not (columns and (text.strip() or name or cells[0]))
        if is_a_count or is_a_title or COMMENT.match(line) or _FOOTER.match(line):
            return heading_row(place, line, reading)
        if not text.strip():
            return DeckError(f"{place} (id {(name or cells[0])[:40]!r}): the deck is empty")
    if header.is_own_record(cells, reading):
        return Row(place, text, name)
    read = set(columns + (header.suits and header.suits + header.cards))  # A rank and a suit spell a card again.
    marks = {}
    for column in [column for column, cell in enumerate(cells) if cell and column not in read]:
        title = "".join(header.titles[column : column + 1]) or f"cell {column + 1}"
        mark = marks[title] = cells[column].strip()
        check_words(place, mark, reading)
        if lost := lost_cards(place, repr(title), mark, reading, used=text):
            return lost
    return Row(place, text, name, marks, unclear)


def text_row(place: str, line: str, numbers_count: bool, reading: Reading) -> Row | DeckError:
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
    if COMMENT.match(line) or is_a_setting or not (reading.plain_deck(text) or holds_cards(text, numbers_count)):
        return heading_row(place, line, reading)
    check_words(place, line.replace(text, " "), reading)
    lost = lost_cards(place, "the comment", marks.get("comment", ""), reading, used=text)
    return lost or Row(place, text, name if name and name[-1] not in "].)" else None, marks)
