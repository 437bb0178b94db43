"""From the tables that an app recorded to a deck and its moves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patience_ml._errors import DeckError
from patience_ml.decks.pack import PILES, suited_pack
from patience_ml.decks.pysol import DealNumber, pysol_deck
from patience_ml.games.patience.cards import CODES
from patience_ml.games.patience.moves import DEAL, Discard, PatienceMove, Shift
from patience_ml.games.patience.position import PatiencePosition
from patience_ml.games.patience.rules import ACES_UP_APP
from patience_ml.games.position import texts

MOST_MOVES = 1000

Table = Sequence[Sequence[int]]
"""The stock, the four piles and the discards, each from the bottom up. Both apps number them in this order."""


class SavedGame(NamedTuple):
    deck: str
    """In the plain notation."""
    moves: list[str]
    deal: str | None = None
    """Its number, as `--deal` takes it."""


def check_length(moves: int) -> None:
    if moves > MOST_MOVES:
        raise DeckError(f"is too long a game: the limit is {MOST_MOVES:,} moves")


def _next_move(position: PatiencePosition, table: Table) -> PatienceMove | None:
    """Return a legal move towards a table, or None once it is reached."""
    stock, *piles, discards = ([int(CODES[card]) for card in stack] for stack in table)
    discarded = len(CODES) - len(position.stock) - sum(map(len, position.piles))
    if (position.stock, position.piles, discarded) == (stock[::-1], piles, len(discards)):
        return None
    wanted: list[PatienceMove] = [Discard(card) for card in discards[discarded:][:1]]
    wanted += [Shift(pile[0], gap) for gap, pile in enumerate(piles) if pile]
    if len(position.stock) > len(stock):
        wanted.append(DEAL)
    for move in wanted:
        if move in position.legal_moves():
            return move
    raise DeckError(f"is damaged: no legal move leads to its table after move {len(position.moves)}")


def replay(tables: Sequence[Table], deal: DealNumber | None) -> SavedGame:
    """Follow a game from its first deal. An app may record several moves at once, if they were made quickly."""
    stock, *piles, _ = tables[0]
    pack = suited_pack()
    deck = [*(pile[0] for pile in piles), *reversed(stock)]
    if len(piles) != PILES or sorted(deck) != list(pack.cards):
        raise DeckError("is damaged: it does not start from the first deal of a full pack")
    position = PatiencePosition.of(np.array(deck, np.uint8), ACES_UP_APP)
    for table in tables:
        while move := _next_move(position, table):
            position.push(move)
    is_that_deal = deal and pysol_deck(pack, deal).tolist() == deck
    return SavedGame(pack.text(deck), texts(position.moves), str(deal) if is_that_deal else None)
