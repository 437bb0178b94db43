"""Notes on what a source holds beside its decks, so that no card and no word on their order goes unmentioned."""

import logging
import re
from functools import lru_cache

from patience_ml.decks.check import Reading
from patience_ml.decks.notation import tokenise

log = logging.getLogger("patience_ml")

_FROM_THE_END = re.compile(
    r"bottom|revers|backward|upside|from.the.end|from.end|\blast\b.{0,30}\b(?:first|top)\b|\btop\b.{0,30}\b(?:last|end)\b"
    r"|\b(?:dealt|drawn) last\b|right.to.left|\bstock\b|\btalon\b"
)
_BY_PILES = re.compile(r"\b(?:by|per|each|one|as|are|down(?: the)?) (?:pile|column)|column.?(?:wise|major)")


def note(reading: Reading, subject: str, message: str) -> None:
    """Tell the user something, once for each subject."""
    if subject not in reading.noted:
        reading.noted.add(subject)
        log.warning("%s", message)


def note_order(reading: Reading, place: str, text: str) -> None:
    """Quote words that may say that the cards are not listed as they are dealt."""
    quoted = f"{place} says {text.strip()[:80]!r}, but the cards were read"
    if not reading.from_end and (words := _FROM_THE_END.search(text.lower())):
        note(reading, words[0], f"{quoted} as they stand: if the last is dealt first, pass --from-end.")
    if words := _BY_PILES.search(text.lower()):
        note(reading, words[0], f"{quoted} row by row, from left to right.")


def pass_over(reading: Reading, place: str, text: str, column: str | None = None) -> None:
    """Account for a title, a comment, or the value of a column or key that is not read."""
    if column in ("moves", "continuation"):  # The cards in our own output's moves are those of its deck.
        return
    note_order(reading, place, f"{column}: {text}" if column else text)
    subject = column or text
    if subject not in reading.noted and _holds_cards(text, reading.takes_numbers, len(reading.pack)):
        under = f" under {column!r}" if column else ""
        note(reading, subject, f"{place}: the cards{under} were not read: {text.strip()[:40]!r}")


@lru_cache(256)
def _holds_cards(text: str, numbers_count: bool, size: int) -> bool:
    """Tell cards from a sentence with a word such as "as" in it."""
    tokens = tokenise(text)
    cards = sum(token.card is not None for token in tokens)
    numbers = sum(token.number is not None or token.text[0].isdigit() for token in tokens)
    return cards > 3 or 2 * cards > len(tokens) or (numbers_count and numbers >= max(size, 4))
