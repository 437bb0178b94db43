"""Gathering rows of cards into decks."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading, listed
from patience_ml.decks.notation import Token, looks_like_cards, tokenise
from patience_ml.decks.notes import note, pass_over
from patience_ml.decks.ordering import Row, dealing_order

_HEADINGS = ("deck", "game", "deal", "hand", "shuffle", "total")
_ADRIFT = "no blank line parts this deck from a bad one. If that had a card too few or too many, the rest are shifted."


class Entry(NamedTuple):
    """A deck that was read."""

    cards: list[int]
    id: str | None = None
    row: int | None = None  # Its row, counted from 0, in a Series or DataFrame that has a deck a row.
    may_have_id: bool = False  # Its table has a column of ids, even if this deck has none.


class _Card(NamedTuple):
    token: Token
    row: Row


def _deck_of(held: list[_Card], reading: Reading) -> Entry | DeckError:
    parts = [list(cards) for _, cards in groupby(held, key=lambda card: id(card.row))]
    rows = [part[0].row for part in parts]
    first = rows[0]
    named = f" (id {first.id[:40]!r})" if first.id else ""
    span = first.place if len(rows) == 1 else f"{first.place} to {rows[-1].place.split(', ')[-1]}"
    try:
        order = dealing_order(rows, list(map(len, parts)), reading)
    except DeckError as error:
        return DeckError(f"{span}{named}: {error}")
    with suppress(DeckError):
        cards = reading.deck([card.token for index in order for card in parts[index]])
        return Entry(cards, first.id or None, None, first.id is not None)
    mistakes = reading.mistakes([card.token for card in held])
    lines = []
    for mistake in mistakes:
        place, *others = list(dict.fromkeys(held[index].row.place for index in mistake.at)) or [span]
        places = listed([place, *(other.split(", ")[-1] for other in others)])
        lines.append(f"{places}{named}: {mistake.text}")
    if 1 < len(rows) < len(held) and sum(len(mistake.at) > 1 for mistake in mistakes) > 2:
        lines.append(f"{span}: rows are read left to right, so transpose a table that has a deck in each column")
    return DeckError("\n".join(lines))


class _Decks:
    """The cards that wait to become a deck.

    A deck ends when it is full. One that is short ends at a new id, at a row that cannot belong to
    it, or at a blank line near its end, which keeps one mistake from spoiling the decks after it.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.size = len(reading.pack)
        self.held: list[_Card] = []
        self.gap = 0  # The number of cards before a blank line that may have ended a deck.
        self.heading: tuple[str, ...] = ()  # A line without cards labels the next row.
        self.wrapped = False  # The last deck took several rows.
        self.adrift = False  # A deck was bad, and nothing since has marked where one starts.

    def cut(self, count: int, by_count: bool = False) -> Iterator[Entry | DeckError]:
        """Make a deck of the first cards. With `by_count`, nothing but their number says that it ends there."""
        if not count:
            return
        deck = self.held[:count]
        del self.held[:count]
        self.gap = 0
        self.wrapped = deck[0].row is not deck[-1].row
        entry = _deck_of(deck, self.reading)
        if self.adrift and self.wrapped and isinstance(entry, Entry) and entry.id is None:
            note(self.reading, "adrift", f"{deck[0].row.place}: {_ADRIFT}")
        self.adrift = by_count and (self.adrift or isinstance(entry, DeckError))
        yield entry

    def add(self, row: Row) -> Iterator[Entry | DeckError]:
        tokens = tokenise(row.text)
        if not tokens:
            self.heading = row.labels or self.heading
            self.adrift = self.adrift and bool(self.held)
            if 4 * len(self.held) >= 3 * self.size:
                self.gap = len(self.held)
            return
        if self.gap == len(self.held) and self._is_caption(row, tokens):
            yield from self.cut(self.gap)
            pass_over(self.reading, row.place, row.text)
            self.heading = (row.text,)
            return
        is_long = 4 * len(tokens) > 3 * self.size
        if self._starts_an_id(row, is_long) or (is_long and len(self.held) + len(tokens) > self.size):
            yield from self.cut(len(self.held))
        row = row._replace(labels=row.labels or self.heading)
        self.heading = ()
        self.held += [_Card(token, row) for token in tokens]
        while len(self.held) >= self.size:
            end = self._end_of_deck(len(tokens))
            yield from self.cut(end, by_count=end != self.gap and not is_long)

    def _end_of_deck(self, last_row: int) -> int:
        """Return how many of the cards held, which are enough for a deck, belong to the first."""
        count = len(self.held)
        if last_row >= count:
            return count if count % self.size else self.size
        if count == self.size and not self.gap:
            return count
        # Rows may run on across the end of a deck, but a deck that is one short does not borrow from the next.
        borrows = self.gap == self.size - 1 and count > self.size
        if not borrows and not self.reading.mistakes([card.token for card in self.held[: self.size]]):
            return self.size
        return self.gap or (count - last_row if 4 * count > 5 * self.size else count)

    def _is_caption(self, row: Row, tokens: list[Token]) -> bool:
        """Tell a heading or a footer from cards. Among decks of one line each, most other lines are bad decks."""
        if row.id or len(tokens) > min(8, self.size // 2) or looks_like_cards(tokens, self.reading.takes_numbers):
            return False
        has_words = any(token.card is None and token.number is None and len(token.text) > 2 for token in tokens)
        is_wrapped = self.wrapped or (bool(self.held) and self.held[0].row is not self.held[-1].row)
        return has_words and (is_wrapped or tokens[0].text.lower() in _HEADINGS)

    def _starts_an_id(self, row: Row, is_long: bool) -> bool:
        """Ids that change at every short row only number the rows."""
        if not row.id or not self.held or row.id == self.held[-1].row.id:
            return False
        ids = {card.row.id for card in self.held if card.row.id}
        return len(ids) == 1 and row.id not in ids and (is_long or self.held[0].row is not self.held[-1].row)


def group(rows: Iterable[Row | Entry | DeckError], reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck, or the error in its stead, so that a caller may go on past it."""
    decks = _Decks(reading)
    for row in rows:
        if not isinstance(row, Row):
            yield from decks.cut(len(decks.held))
            yield row
        elif not decks.held and (cards := reading.plain_deck(row.text)):
            decks.heading = ()
            decks.wrapped = False
            yield Entry(cards, row.id or None, None, row.id is not None)
        else:
            yield from decks.add(row)
    yield from decks.cut(len(decks.held))


def group_apart(rows: Iterable[Row | Entry | DeckError], place: str, reading: Reading) -> list[Entry | DeckError]:
    """Return the decks of a part of the source that has to hold one."""
    return list(group(rows, reading)) or [DeckError(f"{place}: the deck is empty: it holds no cards")]
