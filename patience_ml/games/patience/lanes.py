"""The standard policy on 256 decks at once, one deck to a byte lane.

No loop over the lanes branches or looks anything up, so LLVM turns each into vector instructions.
The table is one flat array, which lets LLVM see that its rows never overlap. Each pile has 16
rows: its cards from the top down, zeros below them, and two rows that plan its next step.
"""

import numpy as np

from patience_ml._jit import inner_kernel, kernel, step
from patience_ml._types import Array
from patience_ml.games.patience.cards import ACE, PILES

LANES = 256
_PILE = 16 * LANES
_TAKES, _LANDS = 14 * LANES, 15 * LANES
_NONE = np.uint8(0)


@kernel
def new_table() -> Array:
    """Return four empty piles in every lane."""
    return np.zeros(PILES * _PILE, np.uint8)


@step
def row_at(pile: int, depth: int) -> int:
    """Return where the lanes' cards at a depth in a pile start, depth 0 being the top."""
    return pile * _PILE + depth * LANES


@step
def _beats(high: np.uint8, low: np.uint8) -> bool:
    # Suits lie 32 apart, so a difference of 1 to 12 means the same suit and a higher rank.
    return bool(np.uint8(high - low - np.uint8(1)) < np.uint8(12))


@step
def _beaten(card: np.uint8, a: np.uint8, b: np.uint8, c: np.uint8) -> bool:
    return _beats(a, card) | _beats(b, card) | _beats(c, card)


@step
def _only_if(condition: bool, card: np.uint8) -> np.uint8:
    return np.uint8(card * np.uint8(condition))


@step
def _claim(card: np.uint8, below: np.uint8, lowest_mover: np.uint8) -> np.uint8:
    """Return the card's rank if the policy may move it, else zero."""
    rank = np.uint8(card & np.uint8(15))
    return _only_if((below != _NONE) & (rank >= lowest_mover), rank)


@inner_kernel
def _plan(table: Array, lowest_mover: np.uint8) -> bool:
    """Plan each lane's discards or, if it has none, its move. Tell whether any lane has either."""
    busy = _NONE
    for at_a in range(LANES):
        at_b, at_c, at_d = at_a + _PILE, at_a + 2 * _PILE, at_a + 3 * _PILE
        a, b, c, d = table[at_a], table[at_b], table[at_c], table[at_d]
        out_a, out_b = _beaten(a, b, c, d), _beaten(b, a, c, d)
        out_c, out_d = _beaten(c, a, b, d), _beaten(d, a, b, c)
        rank_a = _claim(a, table[at_a + LANES], lowest_mover)
        rank_b = _claim(b, table[at_b + LANES], lowest_mover)
        rank_c = _claim(c, table[at_c + LANES], lowest_mover)
        rank_d = _claim(d, table[at_d + LANES], lowest_mover)
        highest = max(max(rank_a, rank_b), max(rank_c, rank_d))
        gap_a, gap_b, gap_c, gap_d = a == _NONE, b == _NONE, c == _NONE, d == _NONE
        discards = out_a | out_b | out_c | out_d
        moves = (not discards) & (gap_a | gap_b | gap_c | gap_d) & (highest != _NONE)
        go_a = moves & (rank_a == highest)
        go_b = moves & (rank_b == highest) & (not go_a)
        go_c = moves & (rank_c == highest) & (not (go_a | go_b))
        go_d = moves & (not (go_a | go_b | go_c))
        mover = _only_if(go_a, a) | _only_if(go_b, b) | _only_if(go_c, c) | _only_if(go_d, d)
        table[at_a + _TAKES], table[at_b + _TAKES] = out_a | go_a, out_b | go_b
        table[at_c + _TAKES], table[at_d + _TAKES] = out_c | go_c, out_d | go_d
        table[at_a + _LANDS] = _only_if(gap_a, mover)
        table[at_b + _LANDS] = _only_if(gap_b & (not gap_a), mover)
        table[at_c + _LANDS] = _only_if(gap_c & (not (gap_a | gap_b)), mover)
        table[at_d + _LANDS] = _only_if(not (gap_a | gap_b | gap_c), mover)
        busy = np.uint8(busy | np.uint8(discards | moves))
    return bool(busy != _NONE)


@inner_kernel
def play_out(table: Array, height: int, any_card_moves: bool) -> None:
    """Discard and move until every lane would deal again. No pile is taller than `height`."""
    lowest_mover = np.uint8(1 if any_card_moves else ACE)
    while _plan(table, lowest_mover):
        for pile in range(PILES):
            rows = table[pile * _PILE :]
            for depth in range(height):
                cards = rows[depth * LANES :]
                for lane in range(LANES):
                    kept, raised = cards[lane], cards[lane + LANES]
                    cards[lane] = raised if rows[lane + _TAKES] else kept
            for lane in range(LANES):
                rows[lane] |= rows[lane + _LANDS]


@inner_kernel
def deal(table: Array, height: int, cards: Array) -> None:
    """Put `cards[pile, lane]` on piles that are no taller than `height`."""
    for pile in range(len(cards)):
        for depth in range(height - 1, -1, -1):
            rows = table[row_at(pile, depth) :]
            for lane in range(LANES):
                rows[lane + LANES] = rows[lane]
        top, dealt = table[row_at(pile, 0) :], cards[pile]
        for lane in range(LANES):
            top[lane] = dealt[lane]


@inner_kernel
def count_cards(table: Array, height: int, counts: Array) -> None:
    """Count the cards on the table in each lane."""
    for lane in range(LANES):
        counts[lane] = 0
    for pile in range(PILES):
        for depth in range(height):
            cards = table[row_at(pile, depth) :]
            for lane in range(LANES):
                counts[lane] += np.uint8(cards[lane] != _NONE)


@kernel
def cards_left(decks: Array, codes: Array, any_card_moves: bool) -> Array:
    """Return the cards on the table after each deal, one deck a row."""
    count, size = decks.shape
    deals = (size + PILES - 1) // PILES
    left = np.empty((count, deals), np.int8)
    table = new_table()
    stock, counts = np.zeros((size, LANES), np.uint8), np.zeros(LANES, np.uint8)
    for start in range(0, count, LANES):
        batch, results = decks[start : start + LANES], left[start : start + LANES]
        for lane in range(len(batch)):
            for place in range(size):
                stock[place, lane] = codes[batch[lane, place]]
        table[:] = 0
        for dealt in range(deals):
            deal(table, dealt, stock[PILES * dealt : PILES * (dealt + 1)])
            play_out(table, dealt + 1, any_card_moves)
            count_cards(table, dealt + 1, counts)
            for lane in range(len(batch)):
                results[lane, dealt] = counts[lane]
    return left
