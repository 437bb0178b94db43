"""A run of lines: which are headers or titles, and which hold cards."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.header import Header, by_content
from patience_ml.decks.holding import Peekable
from patience_ml.decks.notation import LONGEST, Token, cards_in, holds_cards, is_suit, is_worded, tokenise
from patience_ml.decks.ordering import (
    Entry,
    Item,
    Row,
    lost_cards,
)
from patience_ml.decks.rows import COMMENT, IS_TEXT, cells_row, heading_row, text_row

Line = tuple[str, str | list[str]]
"""A place, and its text or its cells."""

_NO_VALUE = ('""', "NA", "NaN", "NULL")  # What programs write for a gap, in a table of one column.
_QUOTED = re.compile('"[^"]*"')


def _split(place: str, line: str, delimiter: str, lines: Iterable[Line]) -> list[str]:
    if '"' not in line or line.startswith(("# ", "//")):
        return line.rstrip("\r\n").split(delimiter)
    rest = (str(more) for _, more in lines)  # A quoted cell may hold line breaks.
    try:
        return next(csv.reader(chain([line], rest), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DeckError(f"{place}: not valid CSV ({error}): is a quote left open?") from None


def _tokens_in(lines: Iterable[Line]) -> Iterator[Token]:
    texts = (line if isinstance(line, str) else ",".join(line) for _, line in lines)
    return (token for text in texts if not COMMENT.match(text) for token in tokenise(text))


def _is_title(text: str, first_cards: str, lines: Peekable[Line], reading: Reading) -> bool:
    """Tell a title such as "Queen of Hearts" from a card: it is in words, and the decks beside it are not."""
    size = len(reading.pack)
    tokens = tokenise(text) if len(text) < 80 and is_worded(text) else []
    # A near miss, such as "Kings club", is one token of several words.
    like_cards = [token.text for token in tokens if " " in token.text or reading.cards([token])]
    cards = [token.text for token in tokens if token.card is not None]
    if not any(map(is_worded, like_cards)) or not all(map(is_worded, cards)):
        return False
    below = list(islice(_tokens_in(lines.peek(2 * size)), size))
    near = [token.text for token in below + tokenise(first_cards) if reading.cards([token])]
    is_needed = reading.deck((tokens + below)[:size]) and not reading.deck(below)
    return 8 * sum(map(is_worded, near)) < len(near) and not is_needed


def _numbers_columns(place: str, cells: list[str], ahead: Sequence[Line], reading: Reading) -> bool:
    """Tell a first line such as 1,2,3,4 from cards, by whether the deck that follows needs those numbers."""
    size = len(reading.pack)
    tokens = tokenise(" ".join(cells))
    names = [str(token.number) for token in tokens]
    if not all(map(str.isdecimal, names)) or len(set(names)) < len(names) or not ahead:
        return False
    below = list(islice(_tokens_in(ahead), size))
    second = ahead[0][1] if isinstance(ahead[0][1], str) else ",".join(ahead[0][1])
    has_corner = not cells[0].strip() and re.match(r'[ "]*\w', second)  # pandas leaves one above its index.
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
    are_numbered = new.numbered[3:] and all(new.names[column][0].isalpha() for column in new.numbered)
    has_a_card = any(cards_in(cell) or len(tokenise(cell)) > 16 for cell in cells)
    has_cards = has_a_card or (holds_cards(text, True) and not are_numbered)
    if (has_cards and not {"c1", "c2"} <= set(new.names)) or COMMENT.match(text):
        return False
    is_a_title = sum(map(bool, new.names)) < 2 and not (new.has_index and all(new.names[1:]))
    return not is_a_title and bool(new.decks or new.cards or not header.is_named or set(new.names) == set(header.names))


def _is_card_and_more(cells: list[str]) -> bool:
    """Tell a row such as "Jack,Diamonds,10"."""
    has_rank = any(token.rank is not None for cell in cells[:10] for token in tokenise(cell))
    return len(cells) > 2 and has_rank and sum(map(is_suit, cells)) == 1


def _header_for(header: Any, lines: Iterable[Line], delimiter: str) -> Any:
    rows = [_split(place, line, delimiter, []) if isinstance(line, str) else line for place, line in lines]
    return by_content(header, rows)


def _rows(lines: Peekable[Line], reading: Reading) -> Iterator[Item]:
    """Yield a row for each line, or for each record of CSV. A line of names is the header of those that follow."""
    size = len(reading.pack)
    plain_cards = set(map(reading.pack.name, reading.pack.cards))
    header = Header()
    delimiter = first_cards = ""
    is_under_deck = False
    count = 0  # Of the cards that no header names.
    for place, line in lines:
        text = line if isinstance(line, str) else "\t".join(line)
        if len(text) > LONGEST:
            raise DeckError(f"{place}: longer than {LONGEST:,} characters")
        is_bare = first_cards and not header.titles
        if is_bare and text.strip() in plain_cards:  # The quick ways, for a card or a deck a line.
            count += 1
            yield Row(place, text)
            continue
        if is_bare and (cards := reading.plain_deck(text)):
            yield Entry(cards)
            continue
        if text.strip() in _NO_VALUE and (is_under_deck or len(tokenise(first_cards)) >= size):
            yield DeckError(f"{place}: the deck is empty")
            continue
        is_under_deck = text.strip(' "\r\n').lower() == "deck"
        if not header.is_named:
            delimiter = next(filter(_QUOTED.sub("", text).count, "\t;|,"), "\t")
        cells = _split(place, line, delimiter, lines if header.titles else []) if isinstance(line, str) else line
        if not (first_cards or header.is_named) and _is_card_and_more(cells):
            header = _header_for(header, [(place, cells), *lines.peek(size)], delimiter)
        is_header = cells[1:] and (not first_cards or cells[0] in header.titles) and _is_header(cells, header)
        if not (first_cards or header.is_named) and holds_cards(text, True):
            is_header = is_header or _numbers_columns(place, cells, lines.peek(size), reading)
        fits = len(cells) == len(header.titles) or (header.is_named and len(cells) <= len(header.titles) + 2)
        row: Row | DeckError
        if is_header:
            header = Header(*cells) if cells[1:] else header
            if header.suits or header.cards[1:]:
                header = _header_for(header, lines.peek(size), delimiter)
            row = Row(heading_row(place, ",".join(cells), reading).place)
        elif cells[1:] and ((fits and header.is_named) or not IS_TEXT.search(text)):
            row = cells_row(place, header if fits else Header(), cells, reading)
        else:
            row = text_row(place, text, reading.takes_numbers or not cards_in(first_cards), reading)
        if isinstance(row, Row) and row.text and not header.is_named:
            if count % size == 0 and _is_title(row.text, first_cards, lines, reading):
                row = heading_row(place, text, reading)
            count += 0 if reading.plain_deck(row.text) else len(tokenise(row.text))
        first_cards = first_cards or getattr(row, "text", "")
        yield row


def table_rows(lines: Iterable[Line], reading: Reading) -> Iterator[Item]:
    """Yield what each line holds, and an error for a run of comments or titles that holds half a deck."""
    passed: deque[Row] = deque(maxlen=len(reading.pack))
    for item in _rows(Peekable(lines), reading):
        if isinstance(item, Row) and not item.text and reading.cards(tokenise(item.marks.get("heading", ""))):
            passed.append(item)
            text = " ".join(row.marks["heading"] for row in passed)
            if lost := lost_cards(passed[0].place, f"the comment {text[:20]!r}", text, reading):
                yield lost
                passed.clear()
        elif passed:
            passed.clear()
        yield item
