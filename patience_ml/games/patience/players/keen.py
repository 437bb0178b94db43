"""Finishing games by keen play from given piles: compiled in lanes, or in NumPy for a job too small to compile."""

import numpy as np

from patience_ml._kernels.marks import inner_kernel, kernel_or
from patience_ml._types import Array
from patience_ml.decks.pack import PILES
from patience_ml.games.patience.engine import lanes
from patience_ml.games.patience.engine.lanes import LANES, Style, row_at

DEPTH = 14
"""Room for a pile."""
_FLOOR = 3  # Empty places under each pile, so that even an empty one has a top, and two cards beneath that.
_OTHERS = (np.arange(1, PILES)[:, None] + np.arange(PILES)) % PILES  # A column for each pile: the other three.


def _play_turn(cards: Array, tops_at: Array, style: Style) -> None:
    """Discard and move until every game would deal again. `tops_at[pile, game]` is a top card's place in `cards`."""
    games = np.arange(tops_at.shape[1])
    while len(games):
        at = tops_at.take(games, axis=1)
        top = cards.take(at)
        beaten = lanes.beats(top[:, None], top).any(axis=0)
        discards = beaten.any(axis=0)
        at -= beaten
        with_gap = np.flatnonzero(~discards & (top == 0).any(axis=0))
        places = at.take(with_gap, axis=1)
        top = top.take(with_gap, axis=1)
        claims = lanes.claim(top, cards.take(places - 1), cards.take(places - 2), top.take(_OTHERS, axis=0), style)
        moves = claims.any(axis=0)
        moving = with_gap[moves]
        source = claims.argmax(axis=0)[moves]
        gap = top.argmin(axis=0)[moves]
        at[gap, moving] += 1
        cards[at[gap, moving]] = cards[at[source, moving]]
        at[source, moving] -= 1
        for pile in range(PILES):
            tops_at[pile][games] = at[pile]
        games = np.concatenate([games[discards], games[moving]])


def _left_by_numpy(tables: Array, stocks: Array, any_card_moves: bool) -> Array:
    left = np.empty((len(tables), stocks.shape[1]), np.uint8)
    for row, table in enumerate(tables):
        piles = np.zeros((PILES, stocks.shape[1], _FLOOR + DEPTH), np.uint8)
        heights = np.count_nonzero(table, axis=1)
        for pile, height in enumerate(heights):
            piles[pile, :, _FLOOR : _FLOOR + height] = table[pile, :height][::-1]
        cards = piles.reshape(-1)
        floors_at = np.arange(_FLOOR - 1, len(cards), _FLOOR + DEPTH).reshape(PILES, -1)
        tops_at = floors_at + heights[:, None]
        for first in range(0, len(stocks), PILES):
            dealt = stocks[first : first + PILES]
            tops_at[: len(dealt)] += 1
            cards[tops_at[: len(dealt)]] = dealt
            _play_turn(cards, tops_at, Style(any_card_moves, keen=True))
        left[row] = (tops_at - floors_at).sum(axis=0)
    return left


@inner_kernel
def roll_out(piles: Array, stocks: Array, any_card_moves: bool, table: Array, left: Array) -> None:
    """Set the same piles in every lane of `table`, play each lane's stock out, and count the cards left.

    `piles[pile]` holds a pile from the top down, and then zeros. `stocks[:, lane]` is a stock.
    """
    height = 0
    for pile in range(PILES):
        for depth in range(DEPTH):
            card = piles[pile, depth]
            cards = table[row_at(pile, depth) :]
            for lane in range(LANES):
                cards[lane] = card
            if card:
                height = max(height, depth + 1)
    for first in range(0, len(stocks), PILES):
        lanes.deal(table, height, stocks[first : first + PILES])
        height += 1
        lanes.play_out(table, height, Style(any_card_moves, True))
    lanes.count_cards(table, range(PILES), height, left)


@kernel_or(_left_by_numpy)
def cards_left(tables: Array, stocks: Array, any_card_moves: bool) -> Array:
    """Return `[table, game]`: `roll_out` for each table's piles, on any multiple of `LANES` stocks."""
    left = np.empty((len(tables), stocks.shape[1]), np.uint8)
    table = lanes.new_table()
    dealt = np.empty((len(stocks), LANES), np.uint8)
    for start in range(0, stocks.shape[1], LANES):
        for place in range(len(stocks)):
            for lane in range(LANES):
                dealt[place, lane] = stocks[place, start + lane]
        for row in range(len(tables)):
            roll_out(tables[row], dealt, any_card_moves, table, left[row, start:])
    return left
