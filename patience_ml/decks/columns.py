"""Which columns of a table hold cards, ids and labels."""

import re
from collections.abc import Sequence
from functools import lru_cache

from patience_ml._errors import DeckError
from patience_ml.decks import FORMULA_START
from patience_ml.decks.check import Reading
from patience_ml.decks.notation import Token, looks_like_cards, tokenise
from patience_ml.decks.notes import (
    DEAL_WORDS,
    DECK_NAMES,
    ID_NAMES,
    PILE_WORDS,
    POSITION_WORDS,
    RANK_NAMES,
    Row,
    is_own_record,
    pass_over,
)
from patience_ml.decks.ordering import PILES_AS_ROWS, numbers_in

_INDEX = ("", "unnamed0")
"""What pandas calls its index."""


@lru_cache(1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def is_header(cells: Sequence[str]) -> bool:
    names = set(map(plain_name, cells))
    return bool(names & {*DECK_NAMES, *RANK_NAMES, *ID_NAMES}) or {"card1", "card2"} <= names or {"c1", "c2"} <= names


class Columns:
    """What each column holds, learned from a table's header and its first row of cards."""

    def __init__(self, header: Sequence[str], first: Sequence[str], place: str, reading: Reading) -> None:
        self.reading = reading
        self.header = header
        self.names = [plain_name(name) for name in header]
        self.is_own = is_own_record(header)
        self.id = next(iter(self._named(ID_NAMES)), None)
        tokens = [tokenise(cell) for cell in first] + [[]] * (len(header) - len(first))
        self.cards = self._card_columns(tokens, place)  # Empty if the whole of a row is meant as cards.
        count = sum(len(tokens[column]) for column in self.cards or range(len(first)))
        self.has_a_deck_a_row = count > len(reading.pack) // 2
        starts_with_names = self.has_a_deck_a_row and not self.is_own and not set(self.names[:1]) & set(_INDEX)
        if self.id is None and self.cards:
            self.id = 0 if starts_with_names else next(iter(self._named(["deck"])), None)
        if self.id in self.cards or (self.id in self._named(["deal"]) and count <= 4):  # Short rows are deals.
            self.id = None

    def _named(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in names if name in self.names]

    def _card_columns(self, tokens: list[list[Token]], place: str) -> list[int]:
        labels = [self.id, *(column for column, name in enumerate(self.names) if re.fullmatch(POSITION_WORDS, name))]
        labels += [0] if self.names and self.names[0] in _INDEX and all(self.names[1:]) else []
        usable = [column for column, cell in enumerate(tokens) if looks_like_cards(cell, self.reading.takes_numbers)]
        usable = [column for column in usable if column not in labels] or usable
        suited = [column for column in usable if any(token.card is not None for token in tokens[column])]
        named = [column for column in self._named(DECK_NAMES) if column in usable]
        suits = self._named(["suit", "suits"])[:1]
        ranks = self._named([*RANK_NAMES, *(["card", "number"] if suits and not suited else [])])[:1]
        if decks := [column for column in usable if len(tokens[column]) > max(len(self.reading.pack) // 2, 1)]:
            return [column for column in named if column in decks][:1] or decks
        if ranks and (suits or (ranks[0] in usable and not named)):
            return ranks + suits if self.reading.pack.suited else ranks
        if named:
            return [column for column in named if self.names[column] != "deck"][:1] or named
        if not suited and len(usable) < 4 and (named := self._named(["card", "cards", "deck"])):
            return named[:1]  # The first deck is a bad one.
        if numbered := self._numbered_columns(usable, tokens, place):
            return numbered
        usable = [column for column in usable if not suited or tokens[column][0].number is None]
        # A stray word inside a run of cards is a mistake to report, not a column to pass over.
        run = range(usable[0], usable[-1] + 1) if usable else range(0)
        return list(run) if any(cell and column not in run for column, cell in enumerate(tokens)) else []

    def _numbered_columns(self, usable: list[int], tokens: list[list[Token]], place: str) -> list[int]:
        """Return columns such as card1, card2 and so on, in the order of their numbers."""
        stems = [re.sub("[0-9]+(st|nd|rd|th)?", "#", name) for name in self.names]
        kinds = {stem for column, stem in enumerate(stems) if column in usable and "#" in stem} - {"unnamed#"}
        if self.reading.pack.suited and {"rank#", "suit#"} <= set(stems):
            kinds = {"rank#", "suit#"}
        columns = [column for column, stem in enumerate(stems) if stem in kinds]
        if len(columns) < 2:
            return []
        stem = stems[columns[0]]
        width = len(tokens[columns[0]])
        piles_in_cells = re.match(f"({PILE_WORDS})#", stem) and (stem.count("#") > 1 or width > 4)
        piles_in_rows = re.fullmatch(f"({DEAL_WORDS})#", stem) and width * len(columns) < len(self.reading.pack)
        if piles_in_cells or piles_in_rows:
            raise DeckError(f"{place}: {PILES_AS_ROWS}")
        by_number = sorted(columns, key=lambda column: numbers_in(self.header[column]))
        are_whole = all(number.is_integer() for column in columns for number in numbers_in(self.header[column]))
        if are_whole and (len(kinds) == 1 or "suit#" in kinds):
            return by_number
        if by_number != columns:
            pass_over(self.reading, place, ", ".join(self.header))
        return columns

    def row(self, place: str, cells: Sequence[str]) -> Row | DeckError:
        text = "\t".join([cells[column] for column in self.cards if column < len(cells)])
        name = None if self.id is None else "".join(cells[self.id : self.id + 1])
        name = name and FORMULA_START.sub("", name if "\r" in name else name.strip())
        is_a_count = self.has_a_deck_a_row and len(text.strip()) < 8 and text.strip().isdecimal()
        if is_a_count or not text.strip():
            text = " ".join(cells)
            if looks_like_cards(tokenise(text), False):  # Cards that missed their column are not a blank.
                return Row(place, text, name)
            if name and not is_a_count and len(cells) > 1:
                return DeckError(f"{place} (id {name[:40]!r}): the deck is empty")
            return pass_over(self.reading, place, text)
        labels = []
        unread = (
            [] if self.is_own else [column for column, cell in enumerate(cells) if cell and column not in self.cards]
        )
        for column in unread:
            cell = cells[column]
            heading = self.header[column] if column < len(self.header) else ""
            # Numbers without a heading may be the index of a shuffled table, so they are not positions.
            is_index = plain_name(heading) in _INDEX and cell.strip().isdecimal()
            label = f"index: {cell.strip()}" if is_index else f"{heading}: {cell}" if heading else cell
            if column == self.id and "\n" not in cell:  # A quote that is left open in an id swallows the next rows.
                continue
            if not self.has_a_deck_a_row:
                labels.append(label)
            elif not is_index:
                pass_over(self.reading, place, label, heading or f"column {column + 1}")
        return Row(place, text, name, tuple(labels))
