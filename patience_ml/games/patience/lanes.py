"""The standard policy on 256 decks at once, one deck to a byte lane.

No loop over the lanes branches or looks anything up, so LLVM turns each into vector instructions.
The table is one flat array, which lets LLVM see that its rows never overlap. Each pile has 16
rows: its cards from the top down, zeros below them, and two rows that plan its next step.
"""

from typing import Any, NamedTuple

import numpy as np

from patience_ml._kernels import allocating_kernel, inner_kernel, kernel, step
from patience_ml._types import Array, Decks
from patience_ml.decks.pack import PILES
from patience_ml.games.patience.cards import may_move

LANES = 256
_PILE = 16 * LANES
_TAKES, _LANDS = 14 * LANES, 15 * LANES
_NONE = np.uint8(0)
# What a keen player adds to a card's rank if the card beneath beats it, can be discarded, then
# leaves its pile empty, or beats another top card. Hill climbing on the win rate set the weights.
_PEELS, _GOES, _EMPTIES, _STRIKES = np.uint8(128), np.uint8(32), np.uint8(48), np.uint8(24)

Lane = Any
"""A byte or a truth value: of one lane in a kernel, or an array of them in NumPy."""


class Style(NamedTuple):
    """How the lanes play. A `keen` player puts first the moves that bring a discard; `standard` is not keen."""

    any_card_moves: bool
    keen: bool


@allocating_kernel
def new_table() -> Array:
    """Return four empty piles in every lane."""
    return np.zeros(PILES * _PILE, np.uint8)


@step
def row_at(pile: int, depth: int) -> int:
    """Return where the lanes' cards at a depth in a pile start, depth 0 being the top."""
    return pile * _PILE + depth * LANES


@step
def beats(high: Lane, low: Lane) -> Lane:
    # Suits lie 32 apart, so a difference of 1 to 12 means the same suit and a higher rank.
    return np.uint8(high - low - np.uint8(1)) < np.uint8(12)


@step
def _beaten(card: Lane, a: Lane, b: Lane, c: Lane) -> Lane:
    return beats(a, card) | beats(b, card) | beats(c, card)


@step
def _only_if(condition: Lane, card: Lane) -> Lane:
    return np.uint8(card * np.uint8(condition))


@step
def claim(card: Lane, below: Lane, third: Lane, others: Lane, style: Style) -> Lane:
    """Return how much the policy wants to move a top card, or zero if it will not. `others` are the other tops."""
    goes = _beaten(below, *others) | beats(card, below)
    strikes = beats(below, others[0]) | beats(below, others[1]) | beats(below, others[2])
    bonus = _only_if(beats(below, card), _PEELS) + _only_if(goes, _GOES)
    bonus += _only_if(goes & (third == _NONE), _EMPTIES) + _only_if(strikes, _STRIKES)
    wish = np.uint8((card & np.uint8(15)) + _only_if(style.keen, np.uint8(bonus)))
    return _only_if((below != _NONE) & may_move(card, style.any_card_moves), wish)


@inner_kernel
def _plan(table: Array, style: Style) -> bool:
    """Plan each lane's discards or, if it has none, its move. Tell whether any lane has either."""
    busy = _NONE
    for at_a in range(LANES):
        at_b = at_a + _PILE
        at_c = at_a + 2 * _PILE
        at_d = at_a + 3 * _PILE
        a = table[at_a]
        b = table[at_b]
        c = table[at_c]
        d = table[at_d]
        out_a = _beaten(a, b, c, d)
        out_b = _beaten(b, a, c, d)
        out_c = _beaten(c, a, b, d)
        out_d = _beaten(d, a, b, c)
        claim_a = claim(a, table[at_a + LANES], table[at_a + 2 * LANES], (b, c, d), style)
        claim_b = claim(b, table[at_b + LANES], table[at_b + 2 * LANES], (a, c, d), style)
        claim_c = claim(c, table[at_c + LANES], table[at_c + 2 * LANES], (a, b, d), style)
        claim_d = claim(d, table[at_d + LANES], table[at_d + 2 * LANES], (a, b, c), style)
        highest = max(max(claim_a, claim_b), max(claim_c, claim_d))
        gap_a = a == _NONE
        gap_b = b == _NONE
        gap_c = c == _NONE
        gap_d = d == _NONE
        discards = out_a | out_b | out_c | out_d
        moves = (not discards) & (gap_a | gap_b | gap_c | gap_d) & (highest != _NONE)
        go_a = moves & (claim_a == highest)
        go_b = moves & (claim_b == highest) & (not go_a)
        go_c = moves & (claim_c == highest) & (not (go_a | go_b))
        go_d = moves & (not (go_a | go_b | go_c))
        mover = _only_if(go_a, a) | _only_if(go_b, b) | _only_if(go_c, c) | _only_if(go_d, d)
        table[at_a + _TAKES] = out_a | go_a
        table[at_b + _TAKES] = out_b | go_b
        table[at_c + _TAKES] = out_c | go_c
        table[at_d + _TAKES] = out_d | go_d
        table[at_a + _LANDS] = _only_if(gap_a, mover)
        table[at_b + _LANDS] = _only_if(gap_b & (not gap_a), mover)
        table[at_c + _LANDS] = _only_if(gap_c & (not (gap_a | gap_b)), mover)
        table[at_d + _LANDS] = _only_if(not (gap_a | gap_b | gap_c), mover)
        busy = np.uint8(busy | np.uint8(discards | moves))
    return bool(busy != _NONE)


@inner_kernel
def play_out(table: Array, height: int, style: Style) -> None:
    """Discard and move until every lane would deal again. No pile is taller than `height`."""
    while _plan(table, style):
        for pile in range(PILES):
            rows = table[pile * _PILE :]
            for depth in range(height):
                cards = rows[depth * LANES :]
                for lane in range(LANES):
                    kept = cards[lane]
                    raised = cards[lane + LANES]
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
        top = table[row_at(pile, 0) :]
        dealt = cards[pile]
        for lane in range(LANES):
            top[lane] = dealt[lane]


@inner_kernel
def count_cards(table: Array, piles: range, height: int, counts: Array) -> None:
    """Count the cards in some piles of each lane."""
    for lane in range(LANES):
        counts[lane] = 0
    for pile in piles:
        for depth in range(height):
            cards = table[row_at(pile, depth) :]
            for lane in range(LANES):
                counts[lane] += np.uint8(cards[lane] != _NONE)


@kernel
def _play_decks(decks: Decks, codes: Array, any_card_moves: bool, parts: int) -> Array:
    count, size = decks.shape
    deals = (size + PILES - 1) // PILES
    width = PILES // parts
    left = np.empty((deals, parts, count + LANES), np.uint8)
    table = new_table()
    stock = np.zeros((size, LANES), np.uint8)
    for start in range(0, count, LANES):
        batch = decks[start : start + LANES]
        for lane in range(len(batch)):
            for place in range(size):
                stock[place, lane] = codes[batch[lane, place]]
        for index in range(len(table)):
            table[index] = 0
        for dealt in range(deals):
            deal(table, dealt, stock[PILES * dealt : PILES * (dealt + 1)])
            play_out(table, dealt + 1, Style(any_card_moves, False))
            for part in range(parts):
                count_cards(table, range(part * width, (part + 1) * width), dealt + 1, left[dealt, part, start:])
    return left


def cards_left(decks: Decks, codes: Array, any_card_moves: bool, parts: int) -> Array:
    """Return `[deck, deal, part]`: the cards left after each deal, in all (1 part) or by pile (4)."""
    left = _play_decks(decks, codes, any_card_moves, parts)
    return left.view(np.int8)[:, :, : len(decks)].transpose(2, 0, 1)  # numba takes seconds to compile a transpose.
