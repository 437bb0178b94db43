"""Best play when discards are optional and lone cards may move, as in the apps.

Holding a card back can help in one way only: the card later beats a lower one. Take a held card
that never does out of a game, and every other move stays legal. So the choice can wait. A card
that could be discarded becomes a *spare*: it stays in its pile but does not count. Whenever it is
in the way it vanishes, as if it had been discarded then; if it beats a card, it was held after all
and counts again. One table with k spares stands for 2^k tables of the plain game.

The sweep goes deal by deal, best tables first, and is exact if no deal overflows its width.
"""

from typing import NamedTuple

import numpy as np

from patience_ml._kernels.marks import inner_kernel, kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit
from patience_ml._types import Array
from patience_ml.games.patience.cards import ACE, DEALT, beats, may_move, rank_of
from patience_ml.games.patience.engine.packed import (
    EACH,
    GRID_SIZE,
    PILE_BITS,
    card_at,
    deals_in,
    moved_bits,
    top_place,
    up_to,
)

# Rows of Sweep.kept and columns of Sweep.waiting.
PLACES, REAL, MOVED, PARENT, MOVE, NEXT = range(6)
NO_MOVE = 0

_SPARE_STEPS = 32
_PRIORITIES = 64 * _SPARE_STEPS
_BLOCK = 64


class SweepPruning(NamedTuple):
    """The pruning rules. Tests switch each off and must get the same answers."""

    drop_idle: bool = True
    dominance: bool = True


class Mode(NamedTuple):
    """What a sweep plays.

    With `recall` it plays an easier game, in which any discarded card may come back to an empty
    pile. Every real game is one of its games, so a complete sweep gives a lower bound, and it has
    far fewer tables, since it need not track which spare was put aside where. With `skip` it is
    easier still: the cards of that many deals start out discarded, and each run of them in a suit
    becomes one rank, with any number of copies that beat each other. No later card can tell the
    cards of a run apart.
    """

    any_card_moves: bool
    pruning: SweepPruning
    recall: bool = False
    skip: int = 0


class Sweep(NamedTuple):
    """The memory of one sweep."""

    grid: Array
    kept: Array
    waiting: Array
    queues: Array  # For each priority, the newest waiting table.
    stock: Array  # For each suit, a bit for each rank that is still to be dealt.
    tally: Array  # Waiting tables; the best priority among them; whether any was dropped.


def new_sweep(grid: Array, width: int) -> Sweep:
    """Return the memory for a sweep that keeps at most `width` tables a deal."""
    return Sweep(
        grid,
        np.empty((5, 13 * width + 1), np.int64),
        np.empty((48 * width + 1024, 6), np.int64),
        np.empty(_PRIORITIES, np.int64),
        np.zeros(1, np.int64),
        np.zeros(3, np.int64),
    )


@step
def bit_of(card: int) -> int:
    """Give each suit 16 bits, and each rank one of them."""
    return 1 << (((card >> 5) - 1) * 16 + rank_of(card))


@step
def real_cards(grid: Array, real: int, moved: int) -> int:
    """Return the set of the cards at some places."""
    cards = 0
    while real:
        cards |= bit_of(card_at(grid, moved, lowest_bit(real)))
        real &= real - 1
    return cards


@step
def _score(cards: int) -> int:
    return count_bits(cards & ~(EACH << ACE))


@step
def _dig(places: int, place: int) -> int:
    """Let the spares above a place vanish."""
    return places & ~((PILE_BITS >> (place & 15) & ~1) << place)


@inner_kernel
def _offer(sweep: Sweep, mode: Mode, table: tuple[int, int, int], parent: int, move: int) -> None:
    """Queue a table, once it has taken what comes free."""
    grid, (places, real, moved) = sweep.grid, table
    moved &= moved_bits(places)
    # A top card that a real top card beats loses nothing by becoming a spare.
    tops = 0
    for shift in range(0, GRID_SIZE, 16):
        place = top_place(places, shift)
        if real >> place & 1:
            tops |= bit_of(card_at(grid, moved, place))
    for shift in range(0, GRID_SIZE, 16):
        place = top_place(places, shift)
        if real >> place & 1:
            bit = bit_of(card_at(grid, moved, place))
            if tops & -2 * bit & PILE_BITS << (lowest_bit(bit) & 48):
                real ^= 1 << place
    cards = real_cards(grid, real, moved)
    if mode.recall:  # Spares with nothing real under them can be recalled as well as kept.
        for shift in range(0, GRID_SIZE, 16):
            pile = real & PILE_BITS << shift
            places &= ~(((pile & -pile) - 1) & PILE_BITS << shift)
    if mode.pruning.drop_idle:
        # A spare below every real or undealt card of its suit has nothing to beat.
        victims = cards | sweep.stock[0] | EACH << ACE
        idle, spares = (victims - EACH) & ~victims, places & ~real
        while spares:
            card = card_at(grid, moved, lowest_bit(spares))
            if idle & bit_of(card):
                places ^= spares & -spares
            spares &= spares - 1
    index = sweep.tally[0]
    if index == len(sweep.waiting):
        sweep.tally[2] = True
        return
    priority = _score(cards) * _SPARE_STEPS + max(0, _SPARE_STEPS - 1 - count_bits(places & ~real))
    row = sweep.waiting[index]
    row[PLACES], row[REAL], row[MOVED] = places, real, moved & moved_bits(places)
    row[PARENT], row[MOVE], row[NEXT] = parent, move, sweep.queues[priority]
    sweep.queues[priority] = index
    sweep.tally[0], sweep.tally[1] = index + 1, min(sweep.tally[1], priority)


@step
def _within_reach(places: int, real: int) -> int:
    """Return the places that only spares cover."""
    reach = 0
    for shift in range(0, GRID_SIZE, 16):
        floor = top_place(real, shift)
        reach |= places & (PILE_BITS >> (floor & 15)) << floor
    return reach


@inner_kernel
def _expand(sweep: Sweep, mode: Mode, index: int) -> None:
    """Queue every discard and move. Spares vanish only as far as the action needs them to."""
    grid, kept = sweep.grid, sweep.kept
    places, real, moved = kept[PLACES, index], kept[REAL, index], kept[MOVED, index]
    reach = _within_reach(places, real)
    while reach:
        place = lowest_bit(reach)
        reach &= reach - 1
        card, dug = card_at(grid, moved, place), _dig(places, place)
        for shift in range(0, GRID_SIZE, 16):
            if shift == place & 48:
                continue
            if not real >> shift & PILE_BITS:
                spare = not real >> place & 1
                if may_move(card, mode.any_card_moves) and not (spare and mode.recall):
                    after = dug & ~(1 << place | PILE_BITS << shift)
                    after_real = real & after | (real >> place & 1) << shift
                    table = after | 1 << shift, after_real, moved & moved_bits(after) | card << shift
                    _offer(sweep, mode, table, index, card << 8 | shift >> 4)
                continue
            target = top_place(real, shift)
            victim = card_at(grid, moved, target)
            if beats(card, victim) or card == victim:
                table = _dig(dug, target), real & ~(1 << target) | 1 << place, moved
                _offer(sweep, mode, table, index, NO_MOVE)


@inner_kernel
def _expand_recalls(sweep: Sweep, mode: Mode, index: int, pack: int, runs: int) -> None:
    """Queue every discard by a recalled card. Recalling one any earlier than that gains nothing."""
    grid, kept = sweep.grid, sweep.kept
    places, real, moved = kept[PLACES, index], kept[REAL, index], kept[MOVED, index]
    discarded = runs | pack & ~sweep.stock[0] & ~real_cards(grid, real, moved)
    for gap in range(0, GRID_SIZE, 16):
        if real >> gap & PILE_BITS:
            continue
        for shift in range(0, GRID_SIZE, 16):
            target = top_place(real, shift)
            victim = card_at(grid, moved, target)
            for card in range(victim + 1, victim + ACE - rank_of(victim) + 1 if victim else 0):
                if discarded & bit_of(card):
                    table = _dig(places, target) | 1 << gap, real & ~(1 << target) | 1 << gap, moved | card << gap
                    _offer(sweep, mode, table, index, NO_MOVE)


@inner_kernel
def _is_covered(kept: Array, first: int, end: int, table: tuple[int, int, int], dominance: bool) -> bool:
    """Tell whether a kept table can do all that this one can: its cards, with more of them spare."""
    places, real, moved = table
    bits, strict = moved_bits(places), 0 if dominance else -1
    for stop in range(end, first, -_BLOCK):  # In blocks, so that the inner loop has no exit.
        start, found = max(first, stop - _BLOCK), 0
        all_places, all_real, all_moved = kept[PLACES, start:stop], kept[REAL, start:stop], kept[MOVED, start:stop]
        for other in range(stop - start):
            lacks = (all_places[other] ^ places) & (places | strict)
            burdens = (all_real[other] ^ real) & (~real | strict)
            found += (lacks | burdens | (all_moved[other] ^ moved) & bits) == 0
        if found:
            return True
    return False


@kernel
def run_sweep(sweep: Sweep, dealt: int, start: int, mode: Mode, goal: int, budget: int) -> tuple[int, int, bool, int]:
    """Return the best score, its table, whether the sweep was complete, and the nodes it used.

    Play begins with the cards of deal `start` just put down. It stops early, incomplete, at a score
    of `goal` or past its budget.
    """
    grid, kept, waiting, tally = sweep.grid, sweep.kept, sweep.waiting, sweep.tally
    width, deals = (kept.shape[1] - 1) // 13, deals_in(dealt)
    skipped = real_cards(grid, dealt & up_to(mode.skip), 0)
    pack = real_cards(grid, dealt, 0) & ~skipped
    runs = skipped & ~(skipped >> 1)  # The highest card of each, so that an Ace stays an Ace.
    beneath = 0 if mode.skip else dealt & up_to(start - 1)
    kept[PLACES, 0], kept[REAL, 0], kept[MOVED, 0], kept[PARENT, 0] = beneath, beneath, 0, -1
    first, end, nodes, best, winner = 0, 1, 0, 99, 0
    tally[2] = False
    for deal in range(max(start, mode.skip + 1), deals + 1):
        sweep.stock[0] = real_cards(grid, dealt & ~up_to(deal), 0)
        for priority in range(_PRIORITIES):
            sweep.queues[priority] = -1
        tally[0], tally[1], new = 0, _PRIORITIES, dealt & EACH << deal
        for index in range(end - 1, first - 1, -1):
            table = kept[PLACES, index] | new, kept[REAL, index] | new, kept[MOVED, index]
            _offer(sweep, mode, table, index, DEALT)
        first = end
        while tally[1] < _PRIORITIES:
            priority = tally[1]
            if sweep.queues[priority] < 0:
                tally[1] += 1
                continue
            row = waiting[sweep.queues[priority]]
            sweep.queues[priority] = row[NEXT]
            nodes += 1 + (end - first) // (16 * _BLOCK)
            if nodes > budget:
                return best, winner, False, nodes
            if _is_covered(kept, first, end, (row[PLACES], row[REAL], row[MOVED]), mode.pruning.dominance):
                continue
            if end - first == width:
                tally[2] = True
                break
            for field in range(5):
                kept[field, end] = row[field]
            if deal == deals and priority // _SPARE_STEPS < best:
                best, winner = priority // _SPARE_STEPS, end
                if best <= goal:
                    return best, winner, False, nodes
            _expand(sweep, mode, end)
            if mode.recall:
                _expand_recalls(sweep, mode, end, pack, runs)
            end += 1
        if mode.recall and tally[2]:
            break  # An incomplete bound is worth nothing.
    return best, winner, not tally[2], nodes
