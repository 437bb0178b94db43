"""The careful player's choice of a turn: by rollouts on shuffles of the cards that it has not seen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patience_ml._kernels.marks import inner_kernel, kernel, lazy_kernel, step
from patience_ml._kernels.words import as_word, highest_bit, lowest_bit
from patience_ml._types import Array
from patience_ml.decks.shuffle import CHOICES, open_stream, shuffle
from patience_ml.games.patience.cards import PILES
from patience_ml.games.patience.engine import lanes
from patience_ml.games.patience.engine.lanes import LANES, row_at
from patience_ml.games.patience.engine.packed import GRID_SIZE, card_at, dealt_tops, places_of
from patience_ml.games.patience.engine.turn import MOVED, PLACES, TOPS, list_turn, new_tables, trace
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


class _Contest(NamedTuple):
    """The tables that a turn can reach, and how they have fared."""

    grid: Array  # The piles, as `packed` lays them out.
    tables: Array  # A row for each choice.
    alive: Array  # The choices, the best first.
    worth: Array  # For each choice, the sum over its rollouts.
    counts: Array  # For each choice, how many rollouts left each number of cards.
    unseen: Array
    stocks: Array  # `[place, lane]`: a shuffle of the unseen cards.
    lanes: Array
    left: Array  # For each lane, the cards that its last rollout left.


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


@inner_kernel
def _roll_out(grid: Array, piles: Array, stocks: Array, any_card_moves: bool, table: Array, left: Array) -> None:
    """Finish a game by keen play in each lane, and count the cards left."""
    for index in range(len(table)):
        table[index] = 0
    height = 0
    for pile in range(PILES):
        places, depth = places_of(piles[PLACES], 16 * pile), 0
        while places:
            card, row = card_at(grid, piles[MOVED], highest_bit(places)), table[row_at(pile, depth) :]
            for lane in range(LANES):
                row[lane] = card
            places, depth = places ^ 1 << highest_bit(places), depth + 1
        height = max(height, depth)
    for first in range(0, len(stocks), PILES):
        lanes.deal(table, height, stocks[first : first + PILES])
        height += 1
        lanes.play_out(table, height, lanes.Style(any_card_moves, True))
    lanes.count_cards(table, range(PILES), height, left)


@step
def _key(grid: Array, piles: Array) -> int:
    """Return a hash of a table that ignores the order of its piles, which a blind player cannot use."""
    key = 0
    for shift in range(0, GRID_SIZE, 16):
        places = places_of(piles[PLACES], shift)
        pile = 0
        while places:
            card = card_at(grid, piles[MOVED], lowest_bit(places))
            pile = as_word(as_word(pile + card) * 0x1E3779B97F4A7C15)
            pile ^= pile >> 29
            places &= places - 1
        key = as_word(key + pile)
    return key


@lazy_kernel
def _list_choices(grid: Array, tables: Array, start: int, rules: Rules) -> Array:
    """List a turn's tables, and return the rows of those that differ."""
    places = 0
    for place in range(GRID_SIZE):
        places |= int(grid[place] != 0) << place
    end, _ = list_turn(grid, tables, rules, True, 0, (places, 0, dealt_tops(grid, 0, start)))
    rows = np.empty(len(tables), np.int64)
    keys = np.empty(len(tables), np.int64)
    count = 0
    for row in range(end if end > 0 else len(tables) - 16):
        rows[count] = row
        keys[count] = _key(grid, tables[row])
        first = 0
        while keys[first] != keys[count]:
            first += 1
        count += tables[row, TOPS] >= 0 and first == count
    return rows[:count]


@step
def _sort(alive: Array, count: int, worth: Array) -> None:
    """Put the best choices first, and keep equals in their order."""
    for end in range(1, count):
        choice = alive[end]
        place = end
        while place and worth[alive[place - 1]] < worth[choice]:
            alive[place] = alive[place - 1]
            place -= 1
        alive[place] = choice


@kernel
def _compete(contest: _Contest, any_card_moves: bool, seed: int, index: int, effort: int) -> None:
    """Let every choice meet the same stocks, and drop the worse half after each round."""
    counter = open_stream(CHOICES, seed, index)
    count = len(contest.alive)
    for batches in _BATCHES:
        for _ in range(effort * batches):
            counter = _shuffle_stocks(contest.stocks, contest.unseen, counter)
            for choice in contest.alive[:count]:
                piles = contest.tables[choice]
                _roll_out(contest.grid, piles, contest.stocks, any_card_moves, contest.lanes, contest.left)
                for left in contest.left:
                    contest.counts[choice, left] += 1
                    contest.worth[choice] += WORTH[left]
        _sort(contest.alive, count, contest.worth)
        count = min(_MOST_KEPT, (count + 1) // 2)
        if count == 1:
            break


def careful_turns(
    grid: Array, start: int, unseen: Array, rules: Rules, seed: int, index: int, effort: int
) -> Iterator[Turn]:
    """Yield the ways to play the turn after deal `start`, the best first.

    `grid` holds only the piles, and `unseen` is sorted, so the stock's order cannot matter.
    """
    tables = new_tables(_MOST_TABLES)
    rows = _list_choices(grid, tables, start, rules)
    counts = np.zeros((len(rows), len(WORTH)))
    if len(unseen):
        contest = _Contest(
            grid=grid,
            tables=tables[rows],
            alive=np.arange(len(rows)),
            worth=np.zeros(len(rows)),
            counts=counts,
            unseen=unseen.copy(),
            stocks=np.empty((len(unseen), LANES), np.uint8),
            lanes=lanes.new_table(),
            left=np.empty(LANES, np.uint8),
        )
        _compete(contest, rules.any_card_moves, seed, 16 * index + start, effort)
        ranking = contest.alive
    else:  # Nothing is left to chance.
        left = np.bitwise_count(tables[rows, PLACES])
        ranking = left.argsort(kind="stable")
        counts[np.arange(len(rows)), left] = 1
    actions = np.empty(_MOST_TABLES, np.int64)
    for choice in ranking:
        yield Turn(actions[: trace(tables, rows[choice], actions, 0)].tolist(), counts[choice])
