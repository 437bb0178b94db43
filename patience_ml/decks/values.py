"""Decks in Python objects, and so in JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.columns import ID_NAMES, RANK_NAMES, plain_name
from patience_ml.decks.grouping import Entry, group_apart
from patience_ml.decks.notes import note, note_order, pass_over
from patience_ml.decks.ordering import Row

MAX_DEPTH = 16

_DECK_KEYS = ("deck", "cards", "stock", "shuffle", "decks")
_LONGEST_CARD = 24


def _items(value: Any, place: str, depth: int) -> list[Any] | None:
    """Return the items of a list, an array or another library's deck, and None for any other value."""
    if isinstance(value, str | bytes | int):
        return None
    if depth > MAX_DEPTH:
        raise DeckError(f"{place}: nested more than {MAX_DEPTH} deep")
    value = value.tolist() if hasattr(value, "tolist") else getattr(value, "cards", value)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else None


def text_of(value: Any, place: str, depth: int = 0) -> str:
    """Return all that a value holds, as one text."""
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode(errors="replace")
    if isinstance(value, Set):
        return f"unordered {value}"  # The word keeps a set of cards from passing for a deck.
    items = _items(list(value.values()) if isinstance(value, Mapping) else value, place, depth)
    return str(value) if items is None else " ".join([text_of(item, place, depth + 1) for item in items])


def value_rows(value: Any, place: str, reading: Reading, depth: int = 0) -> Iterator[Row | Entry | DeckError]:
    """Yield the cards in a value: text, a card, a record that holds a deck, or a list of those."""
    items = _items(value, place, depth)
    if isinstance(value, Set):
        raise DeckError(f"{place}: a set has no order: give the cards as a list")
    if isinstance(value, Mapping):
        yield from _record_rows(value, place, reading, depth)
    elif items is None:
        text = text_of(value, place)
        yield Row(place, text) if text.strip() and value is not None else DeckError(f"{place}: the deck is empty")
    else:
        if hasattr(value, "cards") and not reading.from_end:
            note(
                reading, "cards", "pydealer and treys deal from the end of a Deck: to do the same, pass from_end=True."
            )
        is_cards = all(isinstance(item, int | float | str) and len(str(item)) < _LONGEST_CARD for item in items)
        rows: Iterable[Row | Entry | DeckError] = (
            [Row(place, " ".join(map(str, items)))]
            if is_cards
            else (
                row
                for number, item in enumerate(items, 1)
                for row in value_rows(item, f"{place}, item {number}", reading, depth + 1)
            )
        )
        # A short list may be a deal, or a rank and a suit. A long one is a deck, or decks, of its own.
        is_apart = depth and (not items or 4 * len(items) > 3 * len(reading.pack))
        yield from group_apart(rows, place, reading) if is_apart else rows


def _record_rows(record: Mapping[Any, Any], place: str, reading: Reading, depth: int) -> list[Row | Entry | DeckError]:
    """Read a record of a card or of a deck. Whatever its other keys hold is accounted for."""
    fields = {str(key): value for key, value in record.items() if value is not None}
    keys = {plain_name(key): key for key in fields}

    def first_of(names: Sequence[str]) -> list[str]:
        return [keys[name] for name in names if name in keys][:1]

    code = [key for key in first_of(["code", "card"]) if isinstance(fields[key], str)]
    rank = first_of(RANK_NAMES) and first_of(RANK_NAMES) + first_of(["suit"])
    if not first_of(_DECK_KEYS) and (card := code or rank):
        others = [key for key in fields if key not in card and plain_name(key) not in (*RANK_NAMES, "suit")]
        labels = tuple(f"{key} {text_of(fields[key], place, depth + 1)}" for key in others)
        return [Row(place, " ".join(text_of(fields[key], place, depth + 1) for key in card), None, labels)]
    deck = first_of([*_DECK_KEYS, "card", "code", "data"])
    named = first_of(ID_NAMES)
    name = str(fields[named[0]]) if named else None
    place += f" (id {name[:40]!r})" if name else ""
    if not deck:
        given = ", ".join(map(str, record))[:60]
        return [DeckError(f"{place}: no deck under the keys {given}: name it deck, cards or stock")]
    note_order(reading, place, deck[0])
    for key, value in fields.items():
        if key not in deck + named:
            pass_over(reading, place, text_of(value, place, depth + 1), key)
    rows = list(value_rows(fields[deck[0]], place, reading, depth + 1))
    if not first_of(_DECK_KEYS) and len(rows) == 1 and isinstance(fields[deck[0]], int | Mapping):
        return rows  # A card's number, or a card's record inside another.
    decks = group_apart(rows, place, reading)
    if len(decks) == 1 and isinstance(decks[0], Entry) and name is not None:
        return [decks[0]._replace(id=name, may_have_id=True)]
    return list(decks)
