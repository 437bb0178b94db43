"""A source's rows, and notes on all else, so that no card and no word on their order goes unmentioned."""

import logging
import re
from functools import lru_cache
from typing import NamedTuple

from patience_ml.decks.check import Reading
from patience_ml.decks.notation import tokenise

_FROM_THE_END = re.compile(
    r"bottom|revers|backward|upside|from.the.end|from.end|\blast\b.{0,30}\b(?:first|top)\b|\btop\b.{0,30}\b(?:last|end)\b"
    r"|\b(?:dealt|drawn) last\b|right.to.left|\bstock\b|\btalon\b"
)
_BY_PILES = re.compile(r"\b(?:by|per|each|one|as|are|down(?: the)?) (?:pile|column)|column.?(?:wise|major)")


class Row(NamedTuple):
    """Some cards that were written together. A row without any is a blank line, a title or a comment."""

    place: str
    text: str = ""
    id: str | None = None  # It is "" where the table has a column of ids and this row has none.
    labels: tuple[str, ...] = ()  # What is written beside the cards, such as "Deal 3" or "position 12".


def note(reading: Reading, subject: str, message: str) -> None:
    """Tell the user something, once for each subject."""
    if subject not in reading.noted:
        reading.noted.add(subject)
        logging.getLogger("patience_ml").warning("%s", message)


def no_deck(reading: Reading, place: str, text: str) -> Row:
    """Name a row that stands where decks do, and is not read."""
    if tokenise(text):
        note(reading, place, f"{place} has no cards to read, and was passed over: {text.strip()[:40]!r}")
    return Row(place)


def pass_over(reading: Reading, place: str, text: str, column: str | None = None, may_hold_cards: bool = True) -> Row:
    """Account for a title, a comment, or the value of a column or key: quote any word on order, and any cards."""
    if not text.strip() or column in ("moves", "continuation"):  # Our own output's moves repeat its deck's cards.
        return Row(place)
    words = f"{column}: {text}" if column else text.strip()
    quoted = f"{place} says {words[:80]!r}, but the cards were read"
    if not reading.from_end and (found := _FROM_THE_END.search(words.lower())):
        note(reading, found[0], f"{quoted} as they stand: if the last is dealt first, pass --from-end.")
    if _BY_PILES.search(words.lower()):
        note(reading, "piles", f"{quoted} row by row, from left to right.")
    is_new = (column or text) not in reading.noted
    if may_hold_cards and is_new and holds_cards(text, reading.takes_numbers, len(reading.pack)):
        under = f" under {column!r}" if column else ""
        note(reading, column or text, f"{place}: the cards{under} were not read: {text.strip()[:40]!r}")
    return Row(place, labels=(words,))


@lru_cache(256)
def holds_cards(text: str, numbers_count: bool, size: int) -> bool:
    """Tell cards from a sentence with a word such as "as" in it."""
    tokens = tokenise(text)
    cards = sum(token.card is not None for token in tokens)
    numbers = sum(token.number is not None or token.text[0].isdigit() for token in tokens)
    return cards > 3 or 2 * cards > len(tokens) or (numbers_count and numbers >= max(size, 4))
