"""Players who cannot see the stock: careful's rollouts, and the casual player who measures difficulty."""

import numpy as np

from patience_ml._jit import count_bits, highest_bit, inner_kernel, kernel, lowest_bit, step
from patience_ml._types import Array
from patience_ml.decks.shuffle import COINS, draw, open_stream, shuffle
from patience_ml.games.patience import lanes
from patience_ml.games.patience.cards import ACE, PILES, rank_of
from patience_ml.games.patience.lanes import LANES, row_at
from patience_ml.games.patience.packed import (
    CARD_BITS,
    EACH,
    FLAGS,
    GRID_SIZE,
    PILE_BITS,
    beaten_tops,
    card_at,
    deals_in,
    dealt_tops,
    discard_all,
    empty_piles,
    lay_out,
    take,
)
from patience_ml.games.patience.rules import Rules
from patience_ml.games.patience.turn import MOVED, PLACES, TOPS, list_turn, trace

_DECAY = 0.45
"""A final score of s is worth `_DECAY ** s`: mostly wins, with near misses to steady the estimate."""


@inner_kernel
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
        places, depth = piles[PLACES] & PILE_BITS << 16 * pile, 0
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


@kernel
def _distinct(grid: Array, tables: Array, end: int) -> Array:
    """Return the tables that differ in more than the order of their piles, which a blind player cannot use."""
    rows, seen = [], {0}
    for row in range(end):
        key = 1
        for shift in range(0, GRID_SIZE, 16):
            places, pile = tables[row, PLACES] & PILE_BITS << shift, 0
            while places:
                pile = (pile + card_at(grid, tables[row, MOVED], lowest_bit(places))) * 0x1E3779B97F4A7C15
                pile, places = pile ^ pile >> 29, places & places - 1
            key += pile
        if tables[row, TOPS] >= 0 and key not in seen:
            seen.add(key)
            rows.append(row)
    return np.array(rows)


@kernel
def careful_turn(
    grid: Array, tables: Array, start: int, unseen: Array, rules: Rules, coin: tuple[int, int], effort: int
) -> tuple[list[int], Array]:
    """Choose this turn's actions, and count the cards left in the rollouts that follow them.

    `grid` holds only the piles, and `unseen` is sorted, so the stock's order cannot matter. Every
    table that the turn can reach meets the same stocks, and the worse half drop out each round.
    """
    places = 0
    for place in range(GRID_SIZE):
        places |= (grid[place] != 0) << place
    end, _ = list_turn(grid, tables, rules, True, 0, (places, 0, dealt_tops(grid, 0, start)))
    choices = _distinct(grid, tables, end if end > 0 else len(tables) - 16)
    counts, worth = np.zeros((len(choices), 53)), np.zeros(len(choices))
    alive, unseen = np.arange(len(choices)), unseen.copy()
    stocks, table, left = np.empty((len(unseen), LANES), np.uint8), lanes.new_table(), np.empty(LANES, np.uint8)
    counter, values = open_stream(COINS, coin[0], 16 * coin[1] + start), _DECAY ** np.arange(53.0)
    for batches in (1, 1, 2, 2, 3, 3):
        for _ in range(effort * batches if len(unseen) else 1):
            if len(unseen):
                counter = _shuffle_stocks(stocks, unseen, counter)
            for choice in alive:
                _roll_out(grid, tables[choices[choice]], stocks, rules.any_card_moves, table, left)
                for lane in range(LANES):
                    counts[choice, left[lane]] += 1
                    worth[choice] += values[left[lane]]
        if not len(unseen):  # Nothing is left to chance, and no rollout would make the moves.
            worth = np.array([-float(count_bits(tables[row, PLACES])) for row in choices])
        alive = alive[np.argsort(-worth[alive], kind="mergesort")[: min(16, (len(alive) + 1) // 2)]]
        if len(alive) == 1:
            break
    return trace(tables, choices[alive[0]]), counts[alive[0]]


@step
def _any_flag(flags: int, counter: np.uint64) -> tuple[np.uint64, int]:
    """Return the shift of one flagged pile, at random."""
    counter, passed = draw(counter, count_bits(flags))
    for _ in range(passed):
        flags &= flags - 1
    return counter, lowest_bit(flags) - 8


@inner_kernel
def _casual_game(grid: Array, dealt: int, any_card_moves: bool, counter: np.uint64) -> int:
    places, moved, tops = 0, 0, 0
    for deal in range(1, deals_in(dealt) + 1):
        places, tops = places | dealt & EACH << deal, dealt_tops(grid, tops, deal)
        while True:
            places, moved, tops = discard_all(grid, places, moved, tops)
            gaps, movable, helpful = empty_piles(tops), 0, 0
            sources = gaps ^ FLAGS if gaps else 0
            while sources:
                shift, flag = lowest_bit(sources) - 8, sources & -sources
                card, rest = tops >> shift & CARD_BITS, take(grid, places, moved, tops, shift)[2]
                if rest >> shift & CARD_BITS and (any_card_moves or rank_of(card) == ACE):
                    movable |= flag
                    helpful |= flag if beaten_tops(rest | card << lowest_bit(gaps) - 8) else 0
                sources ^= flag
            if not movable:
                break
            counter, shift = _any_flag(helpful if helpful else movable, counter)
            counter, to = _any_flag(gaps, counter)
            card = tops >> shift & CARD_BITS
            places, moved, tops = take(grid, places, moved, tops, shift)
            places, moved, tops = places | 1 << to, moved | card << to, tops | card << to
    return count_bits(places)


@kernel
def casual_wins(deck: Array, codes: Array, any_card_moves: bool, suits: int, games: int) -> int:
    """Count a deck's wins by a casual player.

    The player makes every discard and fills every gap that it can, with a card whose move brings a
    discard if there is one. All else is chance, from coins that are the same for every deck.
    """
    grid, wins = np.zeros(GRID_SIZE, np.int64), 0
    dealt = lay_out(deck, codes, grid)
    for game in range(games):
        wins += _casual_game(grid, dealt, any_card_moves, open_stream(COINS, 0, game)) == suits
    return wins
