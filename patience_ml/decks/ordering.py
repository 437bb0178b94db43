"""From rows of cards to decks, by one rule.

Whatever stands beside the cards is either harmless, and passed over, or may bear on their order. Then it is obeyed if
it is clear, and refused if it is not. Three things may bear on it: words, numbers that do not rise, and piles.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, cycle, groupby, islice
from typing import NamedTuple

from patience_ml._errors import DeckError, OrderError
from patience_ml.decks.check import Reading, listed
from patience_ml.decks.notation import Token, cards_in, plain_name, tokenise
from patience_ml.decks.pack import PILES

ID_NAMES = ("id", "deckid", "gameid", "dealid", "deal", "name", "label")
DEAL = re.compile("deal|round|turn|row|line")
POSITION = re.compile("(card|deal|deck|draw)?.?(position|pos|place|order|sequence|seq)s?|card(no|number)?")
PILE = re.compile(r"(?<![a-z])((pile|column|col|stack|tableau)s?(?![a-z])|p[0-9]$)|^pile", re.IGNORECASE)
EITHER_END = "pass --from-start if the first card written is dealt first, or --from-end if the last is"
DEAL_BY_DEAL = "write the cards deal by deal, or pass --from-start if they already are"

_FILLERS = "(?:(?:the|cards?|row|line|entry|deals?|dealt|drawn|played|listed|is|are|comes|at|on|of|deck) ){0,6}"
_BACKWARDS = re.compile(
    r"\b(?:(?<!not )(?:revers(?:e|ed|al)|backwards?|inver(?:se|ted)|descending|flipped|upside down)"
    "|(?<!top to )bottom|back to front|right (?:[a-z]+ ){0,9}left|(?:order|sort) (?:[a-z]+ ){0,3}desc"
    f"|(?:newest|latest|recent|last|final|end) (?:to )?{_FILLERS}(?:first|oldest|earliest|start|top)"
    f"|(?:first|oldest|earliest|top) {_FILLERS}(?:last|end)(?! [a-z]{{3}})"
    r"|from (?:the )?(?:end|back|last card)(?! of (?!(?:[a-z]+ )?(?:deck|pack|list|line|row|file))))\b"
)
_NUMBER = re.compile(r"(?:(?<!\w)-)?[0-9]+(?:[.,][0-9]+(?![.,][0-9]))?(?:e[-+][0-9]+)?")
_TALON = re.compile(r"\b(talon|stock)\W*([0-9]+ cards\W*)?$", re.IGNORECASE)


class Row(NamedTuple):
    """Some cards that were written together. A row without any is a blank line or a heading."""

    place: str
    text: str = ""
    id: str | None = None  # It is "" where the table has a column of ids and this row has none.
    marks: Mapping[str, str] = {}  # What stands beside the cards: by its column, or as a label, heading or comment.

    def beside(self, marks: Mapping[str, str]) -> "Row":
        return self._replace(marks={**marks, **self.marks}) if marks and self.text else self


class Entry(NamedTuple):
    """A deck that was read."""

    cards: list[int]
    id: str | None = None
    row: int | None = None  # Its row, counted from 0, in a Series or DataFrame that has a deck a row.


class _Card(NamedTuple):
    token: Token
    row: Row
    paragraph: int


Item = Row | Entry | DeckError


@lru_cache(1024)
def _says_backwards(text: str) -> bool:
    return bool(_BACKWARDS.search(" ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", text)).lower()))


def check_words(place: str, text: str, reading: Reading) -> None:
    """Refuse the input if some text that is not cards says that they may run backwards."""
    if len(text) > 5 and not reading.has_order and _says_backwards(text.rstrip("0123456789")):
        raise OrderError(f"{place}: {text.strip()[:80]!r} may say that the cards run backwards: {EITHER_END}")


@lru_cache(4096)
def numbers_in(mark: str) -> tuple[float, ...]:
    """Return the numbers in a position or a time. A card's picture, or a key such as 3f9a, has none."""
    if re.search("[0-9][a-f]+[0-9]", mark) or (cards_in(mark) and not re.fullmatch("(?i)c[0-9]+", mark)):
        return ()
    return tuple(float(number.replace(",", ".")) for number in _NUMBER.findall(mark.lower()))


def _rise(marks: Iterable[str]) -> bool:
    numbers = list(filter(None, map(numbers_in, marks)))
    return numbers == sorted(numbers)


def _numbered(name: str, marks: Sequence[str]) -> str | None:
    """Say what some marks clearly number: the "deal", the "order" of the cards, or the "pile"."""
    first = next(filter(None, marks), "")
    word = re.sub(r"[\W\d_]|(?<=\d)(st|nd|rd|th)|\bof\b", "", first.lower()) or plain_name(name)
    is_a_list = re.fullmatch(r"\[?[0-9]+[].):]|[cC][0-9]+", first)
    is_sorted_as_text = all(map(str.isdecimal, marks)) and list(marks) == sorted(marks)
    # Bare numbers that only fall may count the cards that are left.
    if POSITION.fullmatch(word) or ((is_a_list or is_sorted_as_text) and not _rise(reversed(marks))):
        return "order"
    return "deal" if DEAL.fullmatch(word) else "pile" if PILE.search(name) or PILE.search(first) else None


def stated_order(place: str, columns: Mapping[str, Sequence[str]], count: int, reading: Reading) -> list[int]:
    """Return the order in which some rows or columns are dealt, by the numbers in their marks."""
    order = list(range(count))
    if reading.from_start or all(map(_rise, columns.values())):
        return order
    numbers = {name: [numbers_in(mark) for mark in marks if mark] for name, marks in columns.items()}
    counted = [name for name, some in numbers.items() if 2 * some.count(()) < len(some)]
    kinds = {name: kind for name in counted if (kind := _numbered(name, columns[name]))}
    clear = [columns[name] for name in sorted(kinds, key=kinds.__getitem__)]
    positions = [tuple(chain(*(numbers_in(marks[index]) for marks in clear))) for index in order]
    is_complete = len(set(positions)) == count and len(set(map(len, positions))) == 1
    if is_complete:
        order.sort(key=positions.__getitem__)
    for name in counted:
        marks = [columns[name][index] for index in order]
        comes_round = kinds.get(name) == "pile" or (name in kinds and is_complete and len(set(marks)) < count)
        if not (_rise(marks) or comes_round or reading.from_end or (name == "index" and _rise(columns[name]))):
            problem = f"the numbers in {name!r} ({', '.join(marks[:3])[:60]} ...) do not rise as the cards go"
            raise OrderError(f"{place}: {problem}: sort by position, or {EITHER_END}")
    return order


def column_order(place: str, titles: Sequence[str], width: int, reading: Reading) -> list[int]:
    """Return the order in which some columns of cards are dealt, by their names. Each cell has `width` cards."""
    if width and not reading.from_start:
        check_words(place, ", ".join(titles), reading)
        has_piles_in_cells = PILE.search(titles[0]) and (width > 1 or len(numbers_in(titles[0])) > 1)
        has_deals_in_columns = DEAL.fullmatch(plain_name(titles[0]).rstrip("0123456789"))
        if has_piles_in_cells or (has_deals_in_columns and width * len(titles) < len(reading.pack)):
            raise DeckError(f"{place}: {titles[0]!r} and the rest lay the cards out as piles: {DEAL_BY_DEAL}")
    return stated_order(place, {"header": titles}, len(titles), reading)


def _check_piles(place: str, name: str, marks: Sequence[str], counts: Sequence[int], reading: Reading) -> None:
    """Refuse labelled piles and talons, unless the rows run through them just as the cards are dealt."""
    talon = next((index for index, mark in enumerate(marks) if _TALON.search(mark)), None)
    heads_the_deck = talon == 0 and marks.count(marks[0]) in (1, len(marks)) and counts[0] <= counts[1]
    if talon is not None and not heads_the_deck and sum(counts[:talon]) != PILES:
        raise DeckError(f"{place}: {marks[talon][:40]!r} marks a talon and its piles: {DEAL_BY_DEAL}")
    piles = [mark for mark in marks[:talon] if mark and (PILE.search(name) or PILE.search(mark))]
    in_turn = list(islice(cycle(sorted(set(piles), key=lambda pile: (numbers_in(pile), pile))), len(piles)))
    is_dealt = piles == in_turn == marks[: len(piles)] and set(counts[: len(piles)]) <= {1}
    is_a_title = len(set(piles)) == 1 and len(marks) != PILES
    # Four equal parts, each with a name of its own, may be piles in any language.
    parts = [len(list(run)) for mark, run in groupby(marks) if re.search(r"[^\W\d]", mark)]
    may_be_piles = parts == [len(marks) / PILES] * PILES and sum(counts) > PILES**2 and reading.pack.suited
    if not (is_dealt or is_a_title) or (may_be_piles and _numbered(name, marks) not in ("deal", "order")):
        quoted = listed([repr(mark[:20]) for mark in dict.fromkeys(piles or marks)], PILES)
        raise DeckError(f"{place}: these rows are piles ({quoted}), and decks are read row by row: {DEAL_BY_DEAL}")


def _in_dealing_order(place: str, held: list[_Card], reading: Reading) -> list[Token]:
    parts = [list(cards) for _, cards in groupby(held, key=lambda card: id(card.row))]
    marks = [part[0].row.marks for part in parts] if parts[1:] and not reading.from_start else []
    columns = {name: [some.get(name, "") for some in marks] for name in dict.fromkeys(chain(*marks))}
    order = stated_order(place, columns, len(parts), reading)
    if reading.from_end and order != sorted(order):
        raise DeckError(f"{place}: the positions are out of order, so --from-end has two meanings: sort by position")
    for name, column in columns.items():
        _check_piles(place, name, [column[index] for index in order], [len(parts[index]) for index in order], reading)
    return [card.token for index in order for card in parts[index]]


def _places(cards: Sequence[_Card], between: str) -> str:
    """Name where some cards are, and their source only once."""
    first, *others = dict.fromkeys(card.row.place for card in cards)
    return between.join([first, *(other.split(", ")[-1] for other in others)])


def _is_deck(cards: Sequence[_Card], reading: Reading) -> bool:
    return len(cards) == len(reading.pack) and bool(reading.deck([card.token for card in cards]))


def _deck(held: list[_Card], name: str | None, reading: Reading, near: Sequence[_Card]) -> Entry | DeckError:
    """Make a deck of some cards, or say why they are none. A card that is `near` or beside them is not missing."""
    name = held[0].row.id if held[0].row is held[-1].row else name
    named = f" (id {name[:40]!r})" if name else ""
    span = _places([held[0], held[-1]], " to ") + named
    if _is_deck(held, reading):
        try:
            return Entry(reading.deck(_in_dealing_order(span, held, reading)) or [], name)
        except DeckError as error:
            return error
    marks = dict.fromkeys(mark for card in held for mark in card.row.marks.values() if mark != name)
    beside = list(filter(cards_in, marks)) if len(held) < len(reading.pack) else []
    aside = [*tokenise(" ".join(beside)), *(card.token for card in near)]
    lines = []
    for mistake in reading.mistakes([card.token for card in held], aside=aside):
        place = _places([held[index] for index in mistake.at], " and ") + named if mistake.at else span
        lines.append(f"{place}: {mistake.text}")
    headings = {card.row.marks.get("heading") for card in held if len(held) == len(reading.pack) - 1}
    lines += [f"{span}: {mark[:40]!r} stands beside the deck, not in it" for mark in [*beside, *headings][:3] if mark]
    return DeckError("\n".join(lines))


def _cut(block: list[_Card], name: str | None, reading: Reading) -> list[Entry | DeckError]:
    """Cut cards that nothing parts into decks. After a bad deck, nothing says where the next one starts."""
    size = len(reading.pack)
    if len(block) % size and (4 * len(block) <= 5 * size or block[0].row is block[-1].row):
        return [_deck(block, name, reading, [])]
    decks: list[Entry | DeckError] = []
    for end in range(size, len(block) + size, size):
        decks.append(entry := _deck(block[end - size : end], name, reading, block[end : end + PILES]))
        if isinstance(entry, DeckError):
            # If the count is out, even a deck that looks whole may have been filled from the next.
            sure = [] if len(block) % size else decks[:-1]
            if len(block) > size * (len(sure) + 1):
                lost = _places([block[size * len(sure)], block[-1]], " to ")
                entry = type(entry)(f"{entry}\n{lost}: no deck here has sure ends: put a blank line between decks")
            return [*sure, entry]
    return decks


def _decks(block: list[_Card], reading: Reading) -> list[Entry | DeckError]:
    """Part some cards at sure boundaries: by any column that tells decks apart, by columns, or by paragraphs."""
    is_id = {name: plain_name(name) in (*ID_NAMES, "deck") for name in block[0].row.marks if name != "heading"}
    for name in sorted(is_id, key=is_id.__getitem__, reverse=True):
        by_id: dict[str, list[_Card]] = defaultdict(list)
        value = ""
        for card in block:
            value = card.row.marks.get(name, value)  # An id may stand only on its deck's first row.
            by_id[value].append(card)
        if (is_id[name] or len(by_id) > 1) and any(_is_deck(cards, reading) for cards in by_id.values()):
            return [deck for value, cards in by_id.items() for deck in _cut(cards, value.rstrip(":"), reading)]
    widths = [len(list(cards)) for _, cards in groupby(block, key=lambda card: id(card.row))]
    if widths == widths[:1] * len(reading.pack) and not _is_deck(block[: len(reading.pack)], reading):
        columns = [block[column :: widths[0]] for column in range(widths[0])]
        if any(_is_deck(cards, reading) for cards in columns):
            return [_deck(cards, None, reading, []) for cards in columns]
    paragraphs = [list(cards) for _, cards in groupby(block, key=lambda card: card.paragraph)]
    parts = paragraphs if reading.is_long(min(map(len, paragraphs))) else [block]
    return [deck for cards in parts for deck in _cut(cards, None, reading)]


def group(items: Iterable[Item], reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck, or the error in its stead, so that a caller may go on past it."""
    size = len(reading.pack)
    block: list[_Card] = []
    heading: Mapping[str, str] = {}
    paragraph = 0
    for item in items:
        if isinstance(item, Row) and len(item.text) >= size:
            cards = reading.plain_deck(item.text) or reading.deck(tokenise(item.text))
            item = Entry(cards, item.id) if cards else item
        if not isinstance(item, Row):
            yield from _decks(block, reading) if block else ()
            yield item
            block, heading = [], {}
        elif tokens := tokenise(item.text):
            is_long = reading.is_long(len(tokens))
            if is_long and len(block) >= len(tokens) * size:  # Too many rows wait to be a deck a column.
                yield from _decks(block, reading)
                block = []
            row = item.beside(heading)
            block += [_Card(token, row, paragraph + is_long) for token in tokens]
            paragraph += 2 * is_long  # A long row is a paragraph by itself.
        else:
            heading = item.marks or (heading if not block or block[-1].paragraph < paragraph else {})
            paragraph += 1
    yield from _decks(block, reading) if block else []
