"""The careful player's choice of a turn: by rollouts on shuffles of the cards that it has not seen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patience_ml._kernels.marks import kernel, lazy_kernel, step
from patience_ml._kernels.words import as_word, highest_bit
from patience_ml._types import Array
from patience_ml.decks.pack import PILES
from patience_ml.decks.shuffle import CHOICES, open_stream, shuffle
from patience_ml.games.patience.engine.lanes import LANES, new_table
from patience_ml.games.patience.engine.packed import GRID_SIZE, card_at, deal_on, places_of
from patience_ml.games.patience.engine.turn import (
    MOVED,
    PASSED_THROUGH,
    PLACES,
    TOO_MANY,
    TOPS,
    list_turn,
    new_tables,
    trace,
)
from patience_ml.games.patience.players.keen import DEPTH, roll_out
from patience_ml.games.patience.rules import Rules

WORTH = np.array([0.45**left for left in range(53)])
"""What a game is worth by its cards left: mostly wins, with near misses to steady the estimate."""
_BATCHES = (1, 1, 2, 2, 3, 3)
"""For each round, the batches of rollouts for each unit of effort."""
_MOST_TABLES = 2048
_MOST_KEPT = 16


class Turn(NamedTuple):
    """One way to play up to the next deal."""

    actions: list[int]
    counts: Array  # How many rollouts then left each number of cards.


@step
def _shuffle_stocks(stocks: Array, unseen: Array, counter: np.uint64) -> np.uint64:
    """Give each lane a stock. A shuffle turned by a few places is as random, and far cheaper."""
    size = len(unseen)
    for lane in range(LANES):
        if lane % 4 == 0:
            counter = shuffle(unseen, counter)
        source = lane % 4 * (size // 4 | 1) % size
        for place in range(size):
            stocks[place, lane] = unseen[source]
            source = source + 1 if source + 1 < size else 0
    return counter


@step
def _unpack(grid: Array, table: Array, piles: Array) -> int:
    """Fill `piles` for `roll_out`. Return a hash that ignores their order, which a blind player cannot use."""
    key = 0
    for pile in range(PILES):
        places = places_of(table[PLACES], 16 * pile)
        mixed = 0
        for depth in range(DEPTH):
            card = 0
            if places:
                card = card_at(grid, table[MOVED], highest_bit(places))
                places ^= 1 << highest_bit(places)
                mixed = as_word(as_word(mixed + card) * 0x1E3779B97F4A7C15)
                mixed ^= mixed >> 29
            piles[pile, depth] = card
        key = as_word(key + mixed)
    return key


@lazy_kernel
def _list_choices(grid: Array, tables: Array, start: int, rules: Rules) -> tuple[Array, Array]:
    """List a turn's tables, and return the rows and the piles of those that differ."""
    places = 0
    for place in range(GRID_SIZE):
        places |= int(grid[place] != 0) << place
    end, _ = list_turn(grid, tables, rules, True, 0, deal_on(grid, places, (places, 0, 0), start))
    rows = np.empty(len(tables), np.int64)
    keys = np.empty(len(tables), np.int64)
    piles = np.empty((len(tables), PILES, DEPTH), np.uint8)
    count = 0
    for row in range(len(tables) - 16 if end == TOO_MANY else end):
        rows[count] = row
        keys[count] = _unpack(grid, tables[row], piles[count])
        first = 0
        while keys[first] != keys[count]:
            first += 1
        count += tables[row, TOPS] != PASSED_THROUGH and first == count
    return rows[:count], piles[:count]


@step
def _sort(ranking: Array, count: int, worth: Array) -> None:
    """Put the best choices first, and keep equals in their order."""
    for end in range(1, count):
        choice = ranking[end]
        place = end
        while place and worth[ranking[place - 1]] < worth[choice]:
            ranking[place] = ranking[place - 1]
            place -= 1
        ranking[place] = choice


@kernel
def _compete(
    piles: Array, unseen: Array, any_card_moves: bool, seed: int, index: int, effort: int, ranking: Array, counts: Array
) -> None:
    """Let every choice meet the same stocks, and drop the worse half after each round. Sort `ranking` by the result."""
    counter = open_stream(CHOICES, seed, index)
    table = new_table()
    stocks = np.empty((len(unseen), LANES), np.uint8)
    lefts = np.empty(LANES, np.uint8)
    worth = np.zeros(len(piles))
    alive = len(piles)
    for batches in _BATCHES:
        for _ in range(effort * batches):
            counter = _shuffle_stocks(stocks, unseen, counter)
            for choice in ranking[:alive]:
                roll_out(piles[choice], stocks, any_card_moves, table, lefts)
                for left in lefts:
                    counts[choice, left] += 1
                    worth[choice] += WORTH[left]
        _sort(ranking, alive, worth)
        alive = min(_MOST_KEPT, (alive + 1) // 2)
        if alive == 1:
            break


def careful_turns(
    grid: Array, start: int, unseen: Array, rules: Rules, seed: int, index: int, effort: int
) -> Iterator[Turn]:
    """Yield the ways to play the turn after deal `start`, the best first.

    `grid` holds only the piles, and `unseen` is sorted, so the stock's order cannot matter.
    """
    tables = new_tables(_MOST_TABLES)
    rows, piles = _list_choices(grid, tables, start, rules)
    counts = np.zeros((len(rows), len(WORTH)))
    if len(unseen):
        ranking = np.arange(len(rows))
        _compete(piles, unseen.copy(), rules.any_card_moves, seed, 16 * index + start, effort, ranking, counts)
    else:  # Nothing is left to chance.
        left = np.bitwise_count(tables[rows, PLACES])
        ranking = left.argsort(kind="stable")
        counts[np.arange(len(rows)), left] = 1
    actions = np.empty(_MOST_TABLES, np.int64)
    for choice in ranking:
        yield Turn(actions[: trace(tables, rows[choice], actions, 0)].tolist(), counts[choice])
