"""Gathering rows of cards into decks."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import looks_like_cards
from patience_ml.decks.rows import Row


class Entry(NamedTuple):
    """A deck that was read."""

    cards: list[int]
    id: str | None = None


def _deck_of(rows: list[Row], reading: Reading) -> Entry | DeckError:
    place = rows[0].place if rows[0].place == rows[-1].place else f"{rows[0].place} to {rows[-1].place.split(', ')[-1]}"
    if rows[0].id:
        place += f" (id {rows[0].id[:40]})"
    if rows[0].problem:
        return DeckError(f"{place}: {rows[0].problem}".removeprefix(": "))
    for before, after in pairwise(rows):
        if before.position is not None and after.position is not None and after.position <= before.position:
            return DeckError(f"{after.place}: position {after.position} follows {before.position}: sort by position")
    try:
        return Entry(reading.deck([token for row in rows for token in row.tokens]), rows[0].id)
    except DeckError as error:
        scrambled = len(rows) > 1 and len(rows[0].tokens) > 1 and str(error).count(" comes ") > 2
        hint = " (rows are read left to right: transpose a table that has a deck in each column)" if scrambled else ""
        return DeckError(f"{place}: {error}{hint}".removeprefix(": "))


def group(rows: Iterable[Row], reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck, or the error in its stead, so that a caller may go on past it.

    A deck ends when it is full. One that is short ends at a new id, at a row that cannot belong to
    it, or at a blank line near its end, which keeps one mistake from spoiling the decks after it.
    """
    size = len(reading.pack)
    held: list[Row] = []
    wrapped = False
    count, gap = 0, 0  # The cards held; the rows before a blank line that might have ended a deck.

    def flush(rows: int) -> Entry | DeckError:
        nonlocal held, count, gap, wrapped
        wrapped = rows > 1
        entry = _deck_of(held[:rows], reading)
        held, gap = held[rows:], 0
        count = sum(len(row.tokens) for row in held)
        return entry

    for row in rows:
        tokens = row.tokens
        if not tokens and not row.whole:
            gap = len(held) if 4 * count >= 3 * size else gap
            continue
        if _is_caption(row, reading, wrapped or len(held) > 1) and (not held or gap == len(held)):
            if held:
                yield flush(gap)
            continue
        long_row = row.whole or 4 * len(tokens) > 3 * size
        overflows = count + len(tokens) > size
        if held and (row.whole or (overflows and long_row) or ((len(held) > 1 or long_row) and _new_id(held, row))):
            yield flush(len(held))
        if not held and long_row and (row.whole or len(tokens) >= size):
            pieces = 1 if row.whole or len(tokens) % size else len(tokens) // size
            for piece in range(pieces):
                part = row._replace(tokens=tokens[piece * size : (piece + 1) * size]) if pieces > 1 else row
                yield _deck_of([part], reading)
            continue
        held.append(row)
        count += len(tokens)
        while count >= size:
            surplus = count - size
            if surplus:  # Rows may run on across the end of a deck.
                trial = [*held[:-1], row._replace(tokens=held[-1].tokens[:-surplus])]
                if isinstance(_deck_of(trial, reading), Entry):
                    held = [*trial, row._replace(tokens=held[-1].tokens[-surplus:], id=None)]
                    yield flush(len(trial))
                    continue
            if gap and isinstance(_deck_of(held, reading), DeckError):
                yield flush(gap)
            else:
                yield flush(len(held) - 1 if surplus and len(held) > 1 and 4 * surplus > size else len(held))
    if held:
        yield flush(len(held))


def _is_caption(row: Row, reading: Reading, wrapped: bool) -> bool:
    """Tell a heading between decks, or a footer, from cards.

    Among decks of one line each, any other line but a plain heading stands for a deck, and is a bad one.
    """
    if row.whole or row.id or len(row.tokens) > min(8, len(reading.pack) // 2):
        return False
    has_words = any(token.card is None and token.number is None and len(token.text) > 2 for token in row.tokens)
    is_heading = row.tokens[0].text.lower() in ("deck", "game", "deal", "hand", "shuffle", "total")
    return has_words and (wrapped or is_heading) and not looks_like_cards(row.tokens, reading.takes_numbers)


def _new_id(held: list[Row], row: Row) -> bool:
    """Tell whether a row starts another id. Ids that change at every row only number the rows."""
    ids = {earlier.id for earlier in held if earlier.id}
    return row.id is not None and len(ids) == 1 and row.id not in ids
