"""A row of cards, and which cells of a table hold them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from patience_ml.decks.check import Reading
from patience_ml.decks.notation import Token, looks_like_cards, tokenise

DECK_NAMES = ("deck", "cards", "stock", "shuffle", "card", "code")
RANK_NAMES = ("rank", "value", "face")
ID_NAMES = ("id", "deckid", "gameid", "dealid", "deal", "name", "label")
POSITION_NAMES = ("position", "pos", "order")


class Row(NamedTuple):
    """Some cards that were written together. A row without any is a blank line."""

    place: str
    tokens: list[Token]
    id: str | None = None
    position: int | None = None
    whole: bool = False  # The format itself says that this is one deck.
    problem: str | None = None


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


class Layout:
    """Which cells of a table hold cards, learned from its header and its first row of cards."""

    def __init__(self, reading: Reading, header: Sequence[str], cells: Sequence[str]) -> None:
        self.reading = reading
        names = [plain_name(name) for name in header]
        self.id = next((names.index(name) for name in ID_NAMES if name in names), None)
        self.position = next((names.index(name) for name in POSITION_NAMES if name in names), None)
        self.columns = self._card_columns(names, cells)
        if self.id is None and self.columns is not None and len(self._tokens(cells)) > len(reading.pack) // 2:
            self.id = 0 if self.columns[0] > 0 and not header else None
        if self.id is None and "deck" in names and names.index("deck") not in (self.columns or [names.index("deck")]):
            self.id = names.index("deck")
        if self.id is not None and names[self.id : self.id + 1] == ["deal"] and len(self._tokens(cells)) <= 4:
            self.id = None  # It numbers the deals of one deck.
        if self.id in (self.columns or ()):
            self.id = None

    def _card_columns(self, names: list[str], cells: Sequence[str]) -> list[int] | None:
        """Return the columns of cards, or None if everything in a row is meant as cards."""
        size, numbers = len(self.reading.pack), self.reading.takes_numbers
        tokens = [tokenise(cell) for cell in cells]
        usable = [index for index, found in enumerate(tokens) if found and looks_like_cards(found, numbers)]
        usable = [index for index in usable if index not in (self.id, self.position)] or usable
        named = [index for name in DECK_NAMES for index in usable if names[index : index + 1] == [name]]
        decks = [index for index in usable if len(tokens[index]) > max(size // 2, 1)]
        if len(decks) > 1 and not set(decks) & set(named):
            return usable
        if decks:
            return [next((index for index in named if index in decks), decks[0])]
        rank = next((names.index(name) for name in RANK_NAMES if name in names), None)
        if rank is not None and "suit" in names:
            return [rank, names.index("suit")] if self.reading.pack.suited else [rank]
        if (
            not named
            and rank is None
            and len(usable) < 4
            and (column := deck_column(names)) is not None
            and not any(tokens[i][0].card is not None for i in usable)
        ):
            return [column]  # The first deck is a bad one.
        if named or rank in usable:
            return [next((index for index in named if names[index] != "deck"), named[0] if named else rank or 0)]
        numbered = [index for index in usable if index < len(names) and re.fullmatch(r"\D*\d+", names[index])]
        if len(numbered) > 1:
            return numbered
        if any(tokens[index][0].card is not None for index in usable):
            usable = [index for index in usable if tokens[index][0].number is None]
        # A stray word inside a run of cards is a mistake to report, not a column to pass over.
        columns = list(range(usable[0], usable[-1] + 1)) if usable else []
        filled = [index for index, found in enumerate(tokens) if found]
        return columns if columns and not set(filled) <= set(columns) else None

    def _tokens(self, cells: Sequence[str]) -> list[Token]:
        chosen = cells if self.columns is None else [cells[index] for index in self.columns if index < len(cells)]
        return tokenise(" ".join(chosen))

    def row(self, place: str, cells: Sequence[str]) -> Row:
        def cell(index: int | None) -> str:
            return cells[index].strip() if index is not None and index < len(cells) else ""

        tokens = self._tokens(cells)
        if self.columns is not None and not tokens:  # Cards that missed their column are not a blank.
            elsewhere = tokenise(" ".join(cells))
            tokens = elsewhere if looks_like_cards(elsewhere, False) else [Token("")] if cell(self.id) else []
        position = int(cell(self.position)) if cell(self.position).isdecimal() else None
        # Our own CSV guards an id that a spreadsheet would run with an apostrophe.
        return Row(place, tokens, re.sub(r"^'(?='*[-=+@])", "", cell(self.id)) or None, position)


def deck_column(names: Sequence[str]) -> int | None:
    return next((names.index(name) for name in ("card", "cards", "deck") if name in names), None)
