"""What stands beside the cards, by one rule.

It is either harmless, and passed over, or may bear on their order. Then it is obeyed if it is clear, and refused if it
is not. Four things may bear on it: words, numbers that do not rise, piles, and a header. More cards are never harmless.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, cycle, groupby, islice
from typing import NamedTuple

from patience_ml._errors import DeckError, OrderError
from patience_ml.decks.check import Reading, listed
from patience_ml.decks.notation import LONGEST, Token, cards_in, is_sorted, names_cards, plain_name, tokenise
from patience_ml.decks.pack import PILES

ID_NAMES = ("id", "deckid", "gameid", "dealid", "deal", "name", "label")
DEAL = re.compile("deal|round|turn|row|line")
POSITION = re.compile("(card|deal|deck|draw)?.?(position|pos|place|order|sequence|seq)s?|card(no|number)?")
PILE = re.compile(r"(?<![a-z])((pile|column|col|stack|tableau)s?(?![a-z])|p[0-9]$)|^pile", re.IGNORECASE)
EITHER_END = "pass --from-start if the first card written is dealt first, or --from-end if the last is"
DEAL_BY_DEAL = "write the cards deal by deal, or pass --from-start if they already are"

_FILLERS = "(?:(?:the|cards?|row|line|entry|deals?|dealt|drawn|played|listed|is|are|comes|at|on|of|deck|list) ){0,6}"
_BACKWARDS = re.compile(
    r"\b(?:(?<!not )(?:revers(?:e|ed|al)|backwards?|inver(?:se|ted)|descending|flipped|upside down)"
    "|back to front|right (?:(?:to|then|middle|mid|centre|center|inner|outer|far|right|pile|column) ){0,9}left"
    "|(?:order|sort) (?:[a-z]+ ){0,3}desc"
    f"|(?:newest|latest|recent|last|final|end) (?:to )?{_FILLERS}(?:first|oldest|earliest|start|top)"
    f"|(?:first|oldest|earliest|top) {_FILLERS}(?:last|end)(?! [a-z]{{3}})"
    r"|from (?:the )?(?:end|back|last card)(?! of (?!(?:[a-z]+ )?(?:deck|pack|list|line|row|file))))\b"
)
# "An Ace at the bottom of pile 2" says nothing of the order, and "from the bottom" does.
_BOTTOM = r"bottom\b(?! of (?!(?:[a-z]+ )?(?:deck|pack|stock|list|file|sheet|page)))"
_FROM_BOTTOM = re.compile(
    rf"\b(?:from|off|start\w*|begin\w*|first|top|next|order\w*|position) (?:with )?{_FILLERS}{_BOTTOM}"
    rf"|(?<!top to )\b{_BOTTOM} (?:to )?{_FILLERS}(?:first|top|up|upwards?)\b|^{_BOTTOM}(?: {_FILLERS}(?:card|deck))?$"
)
_PART = re.compile(
    r"(?i)(?<![-\d:/.])\d\d? ?(?:[-\u2013]|to|\.\.) ?\d\d?(?![-\d:/.])|half|quarter|\b(?:part|block|packet)"
)
_PLACE = re.compile("|[cvx]|card|cards|rank|suit|col|column|pile|field|unnamed|pos|position|place")
_NUMBER = re.compile(r"(?:(?<!\w)-)?[0-9]+(?:[.,][0-9]+(?![.,][0-9]))?(?:e[-+][0-9]+)?")
_CARD_NUMBER = re.compile(r"[cC][\W_]?[0-9]+")  # As in c1 and c_2, which are not clubs.
_TALON = re.compile(r"\b(talon|stock)\W*([0-9]+ cards\W*)?$", re.IGNORECASE)


class Row(NamedTuple):
    """Some cards that were written together. A row without any is a blank line or a heading."""

    place: str
    text: str = ""
    id: str | None = None  # It is "" where the table has a column of ids and this row has none.
    marks: Mapping[str, str] = {}  # What stands beside the cards: by its column, or as a label, heading or comment.
    unclear_header: str = ""  # The names over its cells, if they do not say that a deck runs along the rows.

    def beside(self, marks: Mapping[str, str]) -> "Row":
        return self._replace(marks={**marks, **self.marks}) if marks and self.text else self


class Entry(NamedTuple):
    """A deck that was read."""

    cards: bytearray
    id: str | None = None
    row: int | None = None  # Its row, counted from 0, in a Series or DataFrame that has a deck a row.


class Part(NamedTuple):
    """The cards that one row gives to a deck."""

    row: Row
    tokens: list[Token]


Item = Row | Entry | DeckError


@lru_cache(1024)
def _says_backwards(text: str) -> bool:
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", text)).lower()
    return bool(_BACKWARDS.search(words) or _FROM_BOTTOM.search(words))


def check_words(place: str, text: str, reading: Reading) -> None:
    """Refuse the input if some text that is not cards says that they may run backwards."""
    if len(text) > 5 and not reading.has_order and _says_backwards(text.rstrip("0123456789")):
        raise OrderError(f"{place}: {text.strip()[:80]!r} may say that the cards run backwards: {EITHER_END}")


def lost_cards(place: str, what: str, text: str, reading: Reading, used: str = "") -> DeckError | None:
    """Refuse text that no deck is read from, if it holds half of one. It may repeat the cards that are `used`."""
    if len(text) < len(reading.pack.cards):
        return None
    tokens = tokenise(text[:LONGEST])
    cards = [token for token in tokens if token.card is not None]
    is_spread_out = reading.deck(cards) and "discard" not in text  # A won game's moves may name every card too.
    if not (reading.holds_half(tokens) or is_spread_out):
        return None
    if is_sorted(tokens) or reading.cards(tokens) == reading.cards(tokenise(used)):
        return None
    return DeckError(f"{place}: {what} holds a second deck, or much of one: remove it, or give it a row of its own")


@lru_cache(4096)
def numbers_in(mark: str) -> tuple[float, ...]:
    """Return the numbers in a position or a time. A card's picture, or a key such as 3f9a, has none."""
    if re.search("[0-9][a-f]+[0-9]", mark) or (cards_in(mark) and not _CARD_NUMBER.fullmatch(mark)):
        return ()
    return tuple(float(number.replace(",", ".")) for number in _NUMBER.findall(mark.lower()))


def _rise(marks: Iterable[str]) -> bool:
    numbers = list(filter(None, map(numbers_in, marks)))
    return numbers == sorted(numbers)


def _word_in(mark: str) -> str:
    return re.sub(r"[\W\d_]|(?<=\d)(st|nd|rd|th)|\bof\b", "", mark.lower())


def _numbered(name: str, marks: Sequence[str]) -> str | None:
    """Say what some marks clearly number: the "deal", the "order" of the cards, or the "pile"."""
    first = next(filter(None, marks), "")
    word = _word_in(first) or plain_name(name)
    is_a_list = re.fullmatch(r"\[?[0-9]+[].):]", first) or _CARD_NUMBER.fullmatch(first)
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


@lru_cache(64)
def runs_along_rows(titles: tuple[str, ...], width: int, size: int) -> bool:
    """Tell whether the names over some cells of `width` cards clearly say that a deck runs from each to the next."""
    names = [title for title in titles if title and _word_in(title) != "unnamed"]
    words = set(map(_word_in, names))
    numbers = [numbers_in(name) for name in names]
    are_letters = all(map(re.compile("[A-Z]{1,2}").fullmatch, names)) and names[:2] == ["A", "B"]
    if len(names) < 2 or width >= size or (len(words) == 1 and not numbers[0]):
        return True
    if are_letters:  # A spreadsheet's own.
        return names == sorted(names, key=lambda name: (len(name), name))
    is_whole = width * len(titles) >= size
    names_parts = any(map(_PART.search, names))
    are_piles = len(titles) == PILES and width == 1 and not names_parts
    if not all(numbers):
        return are_piles
    by_deals = re.match(f"(?i)({DEAL.pattern}|[dr])(?![a-z])", names[0])
    if is_whole:
        is_a_card_a_number = width == 1 and not numbers[0][1:]
        return bool(is_a_card_a_number or by_deals or names_parts or words <= {"card", "cards"})
    places = sorted(set(numbers))
    count_up = places == [(places[0][0] + step,) for step in range(len(places))]
    return count_up and (are_piles or all(map(_PLACE.fullmatch, words)))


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


def _restates(name: str, marks: Sequence[str], tokens: Sequence[Token]) -> bool:
    """Tell whether a column follows from each row's card, as its points, its colour or its code does."""
    is_plain = _rise(marks) and "".join(marks).isdecimal()  # It could do no harm, so this only saves time.
    if is_plain or len(marks) != len(tokens) or _numbered(name, marks):
        return False
    ranks = [token.rank for token in tokens]
    suits = [token.text if token.card is None else token.card % 4 for token in tokens]
    odd_cards = int(len(set(marks)) > 2)  # As the Queen of Spades is in Hearts.
    for kinds in (ranks, suits):
        if len(set(zip(kinds, marks, strict=True))) <= len(set(kinds)) + odd_cards < len(tokens) / 2:
            return True
    by_code = sorted(zip(map(numbers_in, marks), range(len(tokens)), strict=True))
    return is_sorted(tokens[index] for _, index in by_code) and not is_sorted(tokens)


def _is_notes(marks: Sequence[str]) -> bool:
    """Tell a few remarks from labels, which differ only in their numbers or come one to a pile."""
    notes = list(filter(None, marks))
    if 2 * len(notes) >= len(marks):
        return False
    are_sentences = all(len(re.findall(r"[^\W\d]+", note)) > 3 for note in notes)
    label_piles = len(notes) == PILES and notes == marks[:: len(marks) // PILES]
    return are_sentences and len(set(map(_word_in, notes))) == len(notes) and not label_piles


def _check_parts(place: str, first: Part, columns: Mapping[str, Sequence[str]]) -> None:
    """Refuse a header that may lay a deck out in columns, and labels such as "Second half" before "First half"."""
    heading = first.row.marks.get("heading", "").replace("\t", ", ")
    header = first.row.unclear_header or (heading if _PART.findall(heading)[1:] else "")
    if header and first.tokens[1:]:
        raise DeckError(f"{place}: the header {header[:60]!r} may not run along the rows: {DEAL_BY_DEAL}")
    for marks in columns.values():
        names = [mark for mark in dict.fromkeys(marks) if not numbers_in(mark) and _PART.search(mark)]
        if names[1:] and "first" not in names[0].lower():
            raise DeckError(f"{place}: {names[0][:40]!r} may not be the first part of the deck: {DEAL_BY_DEAL}")


def _check_cards(place: str, name: str, marks: Sequence[str], tokens: Sequence[Token], reading: Reading) -> None:
    """Refuse a column that names other cards than those that were read."""
    if len(set(marks)) < 3 or "".join(marks).isdecimal():
        return
    if not names_cards(marks) and 2 * sum(map(cards_in, set(marks))) < len(tokens):
        return
    text = " ".join(marks)
    if lost := lost_cards(place, repr(name), text, reading, used=" ".join(token.text for token in tokens)):
        raise lost
    ranks = [token.rank for token in tokenise(text)]
    if names_cards(marks) and ranks != [token.rank for token in tokens] and not cards_in(text):
        raise DeckError(f"{place}: {name!r} names other ranks than those that were read: remove one of the two")


def in_dealing_order(place: str, parts: Sequence[Part], reading: Reading) -> list[Token]:
    """Return a deck's cards in the order that the marks beside them state, or refuse it."""
    tokens = [token for part in parts for token in part.tokens]
    marks = [part.row.marks for part in parts] if parts[1:] else []
    columns = {name: [some.get(name, "") for some in marks] for name in dict.fromkeys(chain(*marks))}
    for name, column in columns.items():
        _check_cards(place, name, column, tokens, reading)
    if reading.from_start:
        return tokens
    columns = {name: some for name, some in columns.items() if not (_is_notes(some) or _restates(name, some, tokens))}
    _check_parts(place, parts[0], columns)
    order = stated_order(place, columns, len(parts), reading)
    if reading.from_end and order != sorted(order):
        raise DeckError(f"{place}: the positions are out of order, so --from-end has two meanings: sort by position")
    counts = [len(parts[index].tokens) for index in order]
    for name, column in columns.items():
        _check_piles(place, name, [column[index] for index in order], counts, reading)
    return [token for index in order for token in parts[index].tokens]
