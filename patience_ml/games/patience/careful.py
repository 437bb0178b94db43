"""Judging tables by keen rollouts on shuffles of the unseen cards: for forecasts, and for the careful player."""

from collections.abc import Iterator

import numpy as np

from patience_ml._kernels import inner_kernel, kernel, kernel_or, lazy_kernel, step
from patience_ml._kernels.words import as_word, highest_bit
from patience_ml._types import Array
from patience_ml.decks.pack import PILES
from patience_ml.decks.shuffle import CHOICES, open_stream, shuffle
from patience_ml.games.patience import lanes, packed
from patience_ml.games.patience.cards import Rules
from patience_ml.games.patience.lanes import LANES, Style

DEPTH = 14
"""Room for a pile."""
_FLOOR = 3  # Empty places under each pile, so that even an empty one has a top, and two cards beneath that.
_OTHERS = (np.arange(1, PILES)[:, None] + np.arange(PILES)) % PILES  # A column for each pile: the other three.
WORTH = np.array([0.45**left for left in range(53)])
"""What a game is worth by its cards left: mostly wins, with near misses to steady the estimate."""
_BATCHES = (1, 1, 2, 2, 3, 3)
"""For each round, the batches of rollouts for each unit of effort."""
_MOST_TABLES = 2048
_MOST_KEPT = 16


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
            cards = table[lanes.row_at(pile, depth) :]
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
        places = packed.places_of(table[packed.PLACES], 16 * pile)
        mixed = 0
        for depth in range(DEPTH):
            card = 0
            if places:
                card = packed.card_at(grid, table[packed.MOVED], highest_bit(places))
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
    for place in range(packed.GRID_SIZE):
        places |= int(grid[place] != 0) << place
    end, _ = packed.list_turn(grid, tables, rules, True, 0, packed.deal_on(grid, places, (places, 0, 0), start))
    rows = np.empty(len(tables), np.int64)
    keys = np.empty(len(tables), np.int64)
    piles = np.empty((len(tables), PILES, DEPTH), np.uint8)
    count = 0
    for row in range(len(tables) - 16 if end == packed.TOO_MANY else end):
        rows[count] = row
        keys[count] = _unpack(grid, tables[row], piles[count])
        first = 0
        while keys[first] != keys[count]:
            first += 1
        count += tables[row, packed.TOPS] != packed.PASSED_THROUGH and first == count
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
    table = lanes.new_table()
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
) -> Iterator[tuple[list[int], Array]]:
    """Yield the ways to play the turn after deal `start`, the best first.

    Each is its actions, and how many rollouts then left each number of cards.
    `grid` holds only the piles, and `unseen` is sorted, so the stock's order cannot matter.
    """
    tables = packed.new_tables(_MOST_TABLES)
    rows, piles = _list_choices(grid, tables, start, rules)
    counts = np.zeros((len(rows), len(WORTH)))
    if len(unseen):
        ranking = np.arange(len(rows))
        _compete(piles, unseen.copy(), rules.any_card_moves, seed, 16 * index + start, effort, ranking, counts)
    else:  # Nothing is left to chance.
        left = np.bitwise_count(tables[rows, packed.PLACES])
        ranking = left.argsort(kind="stable")
        counts[np.arange(len(rows)), left] = 1
    actions = np.empty(_MOST_TABLES, np.int64)
    for choice in ranking:
        yield actions[: packed.trace(tables, rows[choice], actions, 0)].tolist(), counts[choice]
