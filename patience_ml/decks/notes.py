"""A source's rows, and one note that quotes whatever else it holds, since any of that may bear on the order."""

import logging
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from patience_ml.decks.check import Reading, listed
from patience_ml.decks.notation import tokenise

DECK_NAMES = ("deck", "cards", "stock", "shuffle", "card", "code")
RANK_NAMES = ("rank", "value", "face")
ID_NAMES = ("id", "deckid", "gameid", "dealid", "deal", "name", "label")
DEAL_WORDS = "deal|round|turn|row|line"
PILE_WORDS = "pile|column|col|stack|tableau"
POSITION_WORDS = "(?:card|deal|deck|draw)?.?(?:position|pos|order|sequence|seq)|card.?(?:no|number)"

_NAMES = "|".join([*DECK_NAMES, *RANK_NAMES, *ID_NAMES, DEAL_WORDS, PILE_WORDS, POSITION_WORDS])
_KNOWN = re.compile(rf"(?!stock)(?:(?:{_NAMES}|game|hand|suit|c|unnamed)s?[:#]?)?[0-9]*:?")
"""A stock is not among them, as some programs deal it from its end."""
_MOST_QUOTED = 5


class Row(NamedTuple):
    """Some cards that were written together. A row without any is a blank line, a title or a comment."""

    place: str
    text: str = ""
    id: str | None = None  # It is "" where the table has a column of ids and this row has none.
    labels: tuple[str, ...] = ()  # What is written beside the cards, such as "Deal 3" or "position: 12".


def note(reading: Reading, subject: str, message: str) -> None:
    """Tell the user something, once for each subject."""
    if subject not in reading.noted:
        reading.noted.add(subject)
        logging.getLogger("patience_ml").warning("%s", message)


def pass_over(reading: Reading, place: str, text: str, subject: str | None = None) -> Row:
    """Keep some text for the note, less any cell that is a known name. One quote serves for a whole `subject`."""
    words = text.strip()
    unknown = ", ".join(cell for cell in words.split("\t") if not _KNOWN.fullmatch(re.sub(r"[\s_]", "", cell.lower())))
    if len(reading.passed) <= _MOST_QUOTED and tokenise(unknown):
        where = place.split(", ")[-1] if reading.passed else place  # The source is named once.
        reading.passed.setdefault(subject or words, f"{unknown[:60]!r} ({where})")
    return Row(place, labels=(words,) if words else ())


def note_passed(reading: Reading, first: list[int]) -> None:
    quotes = listed(list(reading.passed.values()), _MOST_QUOTED).replace(" and 1 more", " and more")
    hint = "" if reading.from_end else " If the last is dealt first, pass --from-end."
    note(reading, "passed", f"Passed over {quotes}. The cards were read as {reading.pack.text(first[:4])} ...{hint}")


def is_own_record(names: Iterable[str]) -> bool:
    """Tell the columns of our own results and datasets, which need no note."""
    return bool(re.search(r"^game\b.* deck .*(?:score|length|winnable|cluster)|\bsplit deck\b", " ".join(names)))


@lru_cache(256)
def holds_cards(text: str, numbers_count: bool, size: int) -> bool:
    """Tell cards from a sentence with a word such as "as" in it."""
    tokens = tokenise(text)
    cards = sum(token.card is not None for token in tokens)
    numbers = sum(token.number is not None or token.text[0].isdigit() for token in tokens)
    return cards > 3 or 2 * cards > len(tokens) or (numbers_count and numbers >= max(size, 4))
