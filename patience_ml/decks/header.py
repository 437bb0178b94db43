"""Which columns of a table hold its cards."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from statistics import mode
from typing import Any

from patience_ml.decks.check import Reading
from patience_ml.decks.notation import cards_in, holds_cards, is_suit, is_worded, names_cards, plain_name
from patience_ml.decks.ordering import ID_NAMES, POSITION

_OWN_RECORD = re.compile(r"^game .*\bdeck .*(score|length|winnable|cluster)|\bsplit deck\b")
"""The names in our own results and datasets, which say nothing of the order."""


@lru_cache(64)
class Header:
    """What the names of a table's columns say that they hold."""

    def __init__(self, *titles: str, rank: int | None = None, suit: int | None = None) -> None:
        self.names = [plain_name(title).replace("unnamed0", "") for title in titles]
        self.titles = [title.strip() or ("" if column else "index") for column, title in enumerate(titles)]
        has_one_deck = sum("deck" in name and name != "deckid" for name in self.names) == 1
        self.is_own = has_one_deck and "deck" in self.names and bool(_OWN_RECORD.search(" ".join(self.names)))
        self.has_index = self.names[:1] == [""]
        self.ids = self.named(*ID_NAMES)[:1]
        self.id = next(iter(self.ids), None if self.is_own or self.has_index else 0)
        self.games = self.named("game") and self.named("game", "variation")
        self.decks = self.named("deck", "cards", "stock", "shuffle")
        self.cards = ([] if rank is None else [rank]) + self.named("card", "code", "rank", "face", "value")
        self.suits = self.named("suit", "suits")[:1] if suit is None else [suit]
        stems = [re.sub("[0-9]+(st|nd|rd|th)?", "#", name).replace("suit#", "rank#") for name in self.names]
        stem = mode([stem for stem in stems if "#" in stem and stem != "unnamed#"] or [None])
        self.numbered = [column for column, other in enumerate(stems) if other == stem]
        self.is_named = bool(self.decks or self.cards or self.numbered[3:])
        positions = [column for column, name in enumerate(self.names) if POSITION.fullmatch(name) and name != "card"]
        self.labels = self.ids + positions + [0] * (self.has_index and all(self.names[1:]))

    def named(self, *names: str) -> list[int]:
        return [self.names.index(name) for name in names if name in self.names]

    def is_own_record(self, values: Sequence[Any], reading: Reading) -> bool:
        """Tell one of our own results or datasets, whose other columns need no reading. Each holds one whole deck."""
        if not self.is_own or len(str(values[self.decks[0]])) < 2 * len(reading.pack) - 1:
            return False
        others = (value for value in values if isinstance(value, str) and value is not values[self.decks[0]])
        return not any(map(reading.plain_deck, others))

    def card_columns(self, cells: list[str], reading: Reading) -> list[int]:
        """Return the columns that hold a row's cards: by their names where those tell, and else by what they hold."""
        long = max(len(reading.pack), 20)
        for column in self.decks + self.cards:
            if len(cells[column]) > long or (column in self.cards and cards_in(cells[column])):
                return [column]
        if self.suits and (ranks := (self.cards or self.named("number"))[:1]):
            return ranks + self.suits * reading.pack.suited
        if self.numbered[3:] and max(map(len, cells)) <= long:
            return self.numbered
        held = [column for column, cell in enumerate(cells) if column not in self.labels and holds_cards(cell, True)]
        decks = [column for column in held if len(cells[column]) > long]
        suited = [column for column in held if holds_cards(cells[column], False)]
        held = decks or suited or (held if reading.takes_numbers or held[3:] else [])
        if len(held) == len(reading.pack) + 1 and not is_worded(" ".join(cells[held[1] : held[-1]])):
            held = [column for column in held if not is_worded(cells[column])]  # A name, such as "Queen of Hearts".
        if named := [column for column in self.cards + self.decks[::-1] if column in held or not held]:
            return named[:1]
        return decks or (list(range(held[0], held[-1] + 1)) if held else self.numbered)  # A stray word is a mistake.


def by_content(header: Any, rows: Sequence[Sequence[str]]) -> Any:
    """Return the header, told which column names the ranks in some rows under it, and which the suits."""
    columns = list(zip_longest(*(row for row in rows if any(row[1:])), fillvalue=""))
    suits = header.suits or [n for n, cells in enumerate(columns) if 4 * sum(map(is_suit, cells)) > 3 * len(cells)]
    if len(suits) != 1 and not header.cards:
        return header
    # One row cannot tell a player called Jack from a card, so only its names can.
    others = range(len(columns)) if rows[1:] else header.named("name")
    ranks = [n for n in (*header.cards, *others) if n < len(columns) and names_cards(columns[n])]
    titles = header.titles if len(header.titles) >= len(columns) else [f"cell {n}" for n, _ in enumerate(columns, 1)]
    return Header(*titles, rank=ranks[0], suit=suits[0] if suits else None) if ranks else header
