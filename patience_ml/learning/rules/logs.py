"""Reading the games that someone played: for each deck, the table at the end of each turn."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from patience_ml._errors import DeckError
from patience_ml._types import Deck
from patience_ml.decks.pack import Pack
from patience_ml.decks.piles import read_piles
from patience_ml.games.subject import Watch
from patience_ml.learning.rules.tables import Table

_MOST_PILES = 52
_EVERY_PILE = "a game that deals on only some piles cannot be learned"

log = logging.getLogger("patience_ml")


class Watched(NamedTuple):
    number: int
    """Its place among the decks given, from 1."""
    deck: Deck
    tables: Sequence[Table]


def _numbered(decks: Sequence[Deck | DeckError]) -> list[tuple[int, Deck]]:
    return [(number, deck) for number, deck in enumerate(decks, 1) if not isinstance(deck, DeckError)]


def _listed(given: Any, what: str) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DeckError(f"{what}, not {type(given).__name__}")
    return given.to_numpy().tolist() if hasattr(given, "to_numpy") else list(given)


def _check_turn(pack: Pack, deck: list[int], earlier: list[Table], table: Table, piles: int) -> None:
    """A table may hold only cards of the table before and of its own deal."""
    if len(table) != piles:
        raise DeckError(f"the table has {len(table)} piles, and the first table had {piles}")
    if piles > _MOST_PILES:
        raise DeckError(f"the table has {piles} piles, and the most is {_MOST_PILES}")
    dealt = piles * len(earlier)
    if dealt >= len(deck):
        raise DeckError(f"the deck is all dealt after {len(earlier)} turns of {piles} piles, and {_EVERY_PILE}")
    in_play = [*deck[dealt : dealt + piles], *(card for old in earlier[-1:] for pile in old for card in pile)]
    cards = [card for pile in table for card in pile]
    for card in cards:
        name = pack.name(card)
        if cards.count(card) > 1:
            raise DeckError(f"{name} is on the table twice")
        if card in in_play:
            continue
        if deck.index(card) >= dealt:
            raise DeckError(f"{name} is on the table, and has not been dealt yet")
        if any(card in pile for old in earlier for pile in old):
            raise DeckError(f"{name} is on the table, and had left it in an earlier turn")
        due = deck.index(card) // piles + 1
        raise DeckError(
            f"{name} first shows here, but a card on every pile would have dealt it in turn {due}: "
            f"either it is mistyped, or the deal skips piles, and {_EVERY_PILE}"
        )


def _read_game(pack: Pack, number: int, deck: Deck, given: Any, piles: int | None) -> Watched:
    tables: list[Table] = []
    for turn, text in enumerate(_listed(given, f"deck {number}: its tables are a list, one for each turn"), 1):
        try:
            table = read_piles(pack, text)
            piles = piles or len(table)
            _check_turn(pack, deck.tolist(), tables, table, piles)
        except DeckError as error:
            raise DeckError(f"deck {number}, turn {turn}: {error}") from None
        tables.append(table)
    if (left := len(deck) - (piles or 0) * len(tables)) > 0:
        raise DeckError(f"deck {number}, turn {len(tables) + 1}: there is no table, with {left} cards to deal")
    return Watched(number, deck, tables)


def refuse_or_skip(errors: list[DeckError], games: int, skip_invalid: bool) -> None:
    if not skip_invalid or len(errors) == games:
        raise errors[0]
    for error in errors:
        log.warning(f"Skipped {error}")


def read_games(pack: Pack, decks: Sequence[Deck | DeckError], tables: Any, skip_invalid: bool) -> list[Watched]:
    given = _listed(tables, "tables are a list, with each deck's tables")
    if len(given) != len(decks):
        raise DeckError(f"there are {len(decks):,} decks, and tables for {len(given):,}")
    games: list[Watched] = []
    errors = []
    for number, deck in _numbered(decks):
        try:
            piles = len(games[0].tables[0]) if games else None
            games.append(_read_game(pack, number, deck, given[number - 1], piles))
        except DeckError as error:
            errors.append(error)
    if errors:
        refuse_or_skip(errors, len(games) + len(errors), skip_invalid)
    return games


def watch_games(decks: Sequence[Deck | DeckError], watch: Watch) -> list[Watched]:
    return [Watched(number, deck, watch(deck[None])[0]) for number, deck in _numbered(decks)]
