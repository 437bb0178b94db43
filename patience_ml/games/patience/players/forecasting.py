"""A forecast for every legal move, from what a player can see."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from patience_ml._types import Array
from patience_ml.decks.pack import PILES
from patience_ml.decks.shuffle import CHOICES, open_stream, raw_draw
from patience_ml.games.forecast import Forecast, Forecasts
from patience_ml.games.patience.moves import DEAL, PatienceMove, Shift
from patience_ml.games.patience.players import keen
from patience_ml.games.patience.players.careful import WORTH
from patience_ml.games.patience.position import PatiencePosition

_TRIAL_GAMES = 512
_GAMES = 2048
_MOST_TRIED = 12

Table = tuple[tuple[int, ...], ...]
"""The piles, sorted: their order is nothing to a player who cannot see the stock."""


def _table(position: PatiencePosition) -> Table:
    return tuple(sorted(map(tuple, position.piles)))


def _size(table: Table) -> int:
    return sum(map(len, table))


def _ends_of_turn(position: PatiencePosition, move: PatienceMove) -> list[Table]:
    """Return the tables that can be dealt on if the turn goes on with a move, those with the fewest cards first."""
    if move == DEAL:
        return [_table(position)]
    ends: set[Table] = set()
    waiting = [(position, move)]
    while waiting:
        before, step = waiting.pop()
        after = before.copy()
        after.push(step)
        after.discard_all()
        if _table(after) not in ends:
            ends.add(_table(after))
            waiting += [(after, Shift(card, gap)) for card in after.movable(lone=False) for gap in after.gaps()[:1]]
    return sorted(ends, key=lambda table: (_size(table), table))[:_MOST_TRIED]


@cache
def _orders(size: int) -> Array:
    """Return `[place, game]`: shuffles of a stock's places, the same in every forecast."""
    games = np.arange(_TRIAL_GAMES + _GAMES)
    orders = np.repeat(np.arange(size, dtype=np.uint8)[:, None], len(games), axis=1)
    with np.errstate(over="ignore"):  # Words wrap round.
        counters = open_stream(CHOICES, 0, size) + (games.astype(np.uint64) << np.uint64(32))
        for last in range(1, size):
            other = raw_draw(counters, last, last + 1)
            orders[last] = orders[other, games]
            orders[other, games] = last
    return orders


def _play_on(position: PatiencePosition, tables: Sequence[Table], games: slice) -> dict[Table, Forecast]:
    """Let some tables meet the same stocks."""
    piles = np.zeros((len(tables), PILES, keen.DEPTH), np.uint8)
    for row, table in enumerate(tables):
        for index, pile in enumerate(table):
            piles[row, index, : len(pile)] = pile[::-1]
    unseen = np.array(sorted(position.stock), np.uint8)  # Sorted, so the stock's order cannot matter.
    stocks = np.ascontiguousarray(unseen[_orders(len(unseen))[:, games]])
    scores = keen.cards_left(piles, stocks, position.rules.any_card_moves).astype(int) - position.suits
    return {
        table: Forecast(float(row.mean()), float(np.mean(row == 0)), float(WORTH[row].mean()))
        for table, row in zip(tables, scores, strict=True)
    }


def forecasts(position: Any) -> Forecasts:
    """Forecast each move by the best way to finish the turn after it, with keen play from the next deal on."""
    ends = {move: _ends_of_turn(position, move) for move in position.legal_moves()}
    rivals = {table for tables in ends.values() if len(tables) > 1 for table in tables}
    trials = _play_on(position, sorted(rivals), slice(_TRIAL_GAMES))
    chosen = {
        move: max(tables, key=lambda table: trials[table].worth) if len(tables) > 1 else tables[0]
        for move, tables in ends.items()
    }
    # Fresh stocks, so that the winner of a trial is not flattered by its luck there.
    found = _play_on(position, sorted(set(chosen.values())), slice(_TRIAL_GAMES, None))
    return {move: found[table] for move, table in chosen.items()}
