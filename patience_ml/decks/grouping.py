"""Gathering rows of cards into decks."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading, listed
from patience_ml.decks.columns import is_header
from patience_ml.decks.notation import Token, looks_like_cards, tokenise
from patience_ml.decks.notes import Row, note, note_passed, pass_over
from patience_ml.decks.ordering import dealing_order

_HEADINGS = ("deck", "game", "deal", "hand", "shuffle")
_ROWS_AHEAD = 300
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
    if cards := reading.deck([card.token for index in order for card in parts[index]]):
        return Entry(cards, first.id or None, None, first.id is not None)
    mistakes = reading.mistakes([card.token for card in held])
    lines = []
    for mistake in mistakes:
        place, *others = list(dict.fromkeys(held[index].row.place for index in mistake.at)) or [span]
        places = listed([place, *(other.split(", ")[-1] for other in others)])
        lines.append(f"{places}{named}: {mistake.text}")
    if len(rows) == len(held) > 1 and first.labels and not rows[1].labels and not is_header(first.labels):
        lines.append(f"{span}: {first.labels[0][:40]!r}, above these cards, was taken for a title and not for a card")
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
        self.is_bare = True  # So far, each deck has had one row, and no title or blank line has come between.
        self.adrift = False  # A deck was bad, and nothing since has marked where one starts.

    def cut(self, count: int, by_count: bool = False) -> Iterator[Entry | DeckError]:
        """Make a deck of the first cards. With `by_count`, nothing but their number says that it ends there."""
        if not count:
            return
        deck = self.held[:count]
        del self.held[:count]
        self.gap = 0
        is_wrapped = deck[0].row is not deck[-1].row
        self.is_bare &= not is_wrapped
        entry = _deck_of(deck, self.reading)
        if self.adrift and is_wrapped and isinstance(entry, Entry) and entry.id is None:
            note(self.reading, "adrift", f"{deck[0].row.place}: {_ADRIFT}")
        self.adrift = by_count and (self.adrift or isinstance(entry, DeckError))
        yield entry

    def add(self, row: Row) -> Iterator[Entry | DeckError]:
        tokens = tokenise(row.text)
        if not tokens:
            self.heading = row.labels or self.heading
            self.is_bare = is_header(" ".join(row.labels).split())
            self.adrift = self.adrift and bool(self.held)
            if 4 * len(self.held) >= 3 * self.size:
                self.gap = len(self.held)
            return
        if self.gap == len(self.held) and self._is_caption(row, tokens):
            yield from self.cut(self.gap)
            self.heading = pass_over(self.reading, row.place, row.text).labels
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
        if last_row >= count or (count == self.size and not self.gap):
            return count if count % self.size else self.size
        # Rows may run on across the end of a deck, but a deck that is one short does not borrow from the next.
        borrows = self.gap == self.size - 1 and count > self.size
        if not borrows and not self.reading.mistakes([card.token for card in self.held[: self.size]]):
            return self.size
        return self.gap or (count - last_row if 4 * count > 5 * self.size else count)

    def _is_caption(self, row: Row, tokens: list[Token]) -> bool:
        """Tell a heading or a footer from cards. In a bare list of decks, most other lines are bad decks."""
        if row.id or len(tokens) > min(8, self.size // 2) or looks_like_cards(tokens, self.reading.takes_numbers):
            return False
        has_words = any(token.card is None and token.number is None and len(token.text) > 2 for token in tokens)
        return has_words and (not self.is_bare or tokens[0].text.lower() in _HEADINGS)

    def _starts_an_id(self, row: Row, is_long: bool) -> bool:
        """Ids that change at every short row only number the rows."""
        is_new = row.id and self.held and row.id != self.held[-1].row.id
        ids = {card.row.id for card in self.held if card.row.id} if is_new else set()
        return len(ids) == 1 and row.id not in ids and (is_long or self.held[0].row is not self.held[-1].row)


def _is_nearly_a_deck(rows: Iterable[Row], reading: Reading) -> bool:
    tokens = tokenise(" ".join(row.text for row in rows))
    return abs(len(tokens) - len(reading.pack)) < len(reading.pack) / 2 and len(reading.mistakes(tokens)) < 5


def _named_by(column: int | None, row: Row) -> Row:
    """Take one of a row's labels for its id."""
    if column is None or column >= len(row.labels):
        return row
    others = row.labels[:column] + row.labels[column + 1 :]
    return row._replace(id=row.labels[column].rpartition(": ")[2], labels=others)


def _deck_by_deck(rows: Iterator[Row | Entry | DeckError], reading: Reading) -> Iterable[Row | Entry | DeckError]:
    """Gather a table's cards by column, or by an id or a label, if that is what tells its decks apart."""
    size = len(reading.pack)
    head = list(islice(rows, _ROWS_AHEAD))
    top = [row for row in head if isinstance(row, Row) and row.text.strip()][:size]
    if len(top) < 2 or 2 * len(tokenise(top[0].text)) > size > len(top):
        return chain(head, rows)
    grid = [tokenise(row.text) for row in top]
    is_in_order = reading.deck(list(islice(chain(*grid), size)))
    columns = list(zip(*grid, strict=True)) if len(set(map(len, grid))) == 1 else []
    if not is_in_order and any(map(reading.deck, columns)):
        note(reading, "turned", f"{top[0].place}: each column was read as a deck, from the top down.")
        turned = [Row(row.place, cards[n].text, None, row.labels) for cards in columns for n, row in enumerate(top)]
        head[head.index(top[0]) : head.index(top[-1]) + 1] = turned
    elif 2 * len(grid[0]) < size and (top[0].id or top[0].labels):
        head += [] if is_in_order else rows
        for column in [None] if top[0].id else range(len(top[0].labels)):
            named = [_named_by(column, row) for row in head if isinstance(row, Row) and row.text.strip()]
            own = [row for row in named if row.id == named[0].id]
            if len(own) < len(named) and _is_nearly_a_deck(own, reading):
                renamed = (_named_by(column, row) if isinstance(row, Row) else row for row in chain(head, rows))
                return renamed if own == named[: len(own)] else _by_id(renamed)
    return chain(head, rows)


def _by_id(rows: Iterable[Row | Entry | DeckError]) -> list[Row | Entry | DeckError]:
    first_met: dict[str | None, int] = {}
    return sorted(rows, key=lambda row: first_met.setdefault(getattr(row, "id", None), len(first_met)))


def group(rows: Iterable[Row | Entry | DeckError], reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck, or the error in its stead, so that a caller may go on past it."""
    decks = _Decks(reading)
    for row in _deck_by_deck(iter(rows), reading):
        if not isinstance(row, Row):
            yield from decks.cut(len(decks.held))
            yield row
        elif not decks.held and (cards := reading.plain_deck(row.text)):
            decks.heading = ()
            yield Entry(cards, row.id or None, None, row.id is not None)
        else:
            yield from decks.add(row)
    yield from decks.cut(len(decks.held))


def group_apart(rows: Iterable[Row | Entry | DeckError], place: str, reading: Reading) -> list[Entry | DeckError]:
    """Return the decks of a part of the source that has to hold one."""
    return list(group(rows, reading)) or [DeckError(f"{place}: the deck is empty: it holds no cards")]


def noted(entries: Iterable[Entry | DeckError], reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield some decks, and then say what was passed over."""
    first = None
    for entry in entries:
        first = first or getattr(entry, "cards", None)
        yield entry
    if first and reading.passed:
        note_passed(reading, first)
