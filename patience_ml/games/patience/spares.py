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

from patience_ml._kernels import inner_kernel, kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array
from patience_ml.decks.pack import ACE
from patience_ml.games.patience import packed
from patience_ml.games.patience.cards import DEALT, NO_GAME, action_of, beats, may_move, rank_of
from patience_ml.games.patience.packed import EACH, GRID_SIZE, PILE_BITS, card_at, moved_bits, places_of, top_place

# Rows of Sweep.kept and columns of Sweep.waiting. A table is the PLACES that hold a card, those of them
# whose card is REAL and so no spare, and the MOVED cards. It came from its PARENT by a MOVE.
PLACES, REAL, MOVED, PARENT, MOVE, NEXT = range(6)
NO_MOVE = 0
# Sweep.tally: how many tables wait, the best priority among them, and whether any table was dropped.
_WAITING, _BEST_PRIORITY, _OVERFLOWED = range(3)
_ACES = EACH << ACE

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
    kept: Array  # The tables that have been played on from, deal after deal.
    waiting: Array  # This deal's tables, until they are kept or dropped.
    queues: Array  # For each priority, the newest waiting table.
    stock: Array  # One word: the set of the cards that are still to be dealt.
    tally: Array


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
    """Return a card as a set of cards, in which each suit has 16 bits and each rank one of them."""
    return 1 << (((card >> 5) - 1) * 16 + rank_of(card))


@step
def real_cards(grid: Array, real: int, moved: int) -> int:
    """Return the set of the cards at some places."""
    cards = 0
    while real:
        cards |= bit_of(card_at(grid, moved, lowest_bit(real)))
        real = without_lowest_bit(real)
    return cards


@step
def _holds(places: int, place: int) -> int:
    return places >> place & 1


@step
def _above(place: int) -> int:
    """Return the places above one in its pile. In a set of cards, those are the higher cards of its suit."""
    to_the_top = PILE_BITS >> (place % 16)
    return (to_the_top & ~1) << place


@step
def _spare_the_beaten(grid: Array, places: int, real: int, moved: int) -> int:
    """Return `real` without the top cards that a real top card beats. They lose nothing by becoming spares."""
    real_tops = 0
    for shift in range(0, GRID_SIZE, 16):
        place = top_place(places, shift)
        if _holds(real, place):
            real_tops |= bit_of(card_at(grid, moved, place))
    for shift in range(0, GRID_SIZE, 16):
        place = top_place(places, shift)
        if _holds(real, place):
            higher_cards = _above(lowest_bit(bit_of(card_at(grid, moved, place))))
            if real_tops & higher_cards:
                real ^= 1 << place
    return real


@step
def _without_bottom_spares(places: int, real: int) -> int:
    """Drop the spares that have no real card under them."""
    for shift in range(0, GRID_SIZE, 16):
        below_the_lowest_real = only_lowest_bit(places_of(real, shift)) - 1  # All places, if there is none.
        places &= ~places_of(below_the_lowest_real, shift)
    return places


@step
def _without_idle_spares(grid: Array, places: int, real: int, moved: int, victims: int) -> int:
    """Drop the spares that are lower than all the `victims` of their suit, and so have nothing to beat."""
    # Taking 1 from each suit sets the bits below its lowest card. The Aces stop it borrowing from the next suit.
    victims |= _ACES
    idle = (victims - EACH) & ~victims
    spares = places & ~real
    while spares:
        if idle & bit_of(card_at(grid, moved, lowest_bit(spares))):
            places ^= only_lowest_bit(spares)
        spares = without_lowest_bit(spares)
    return places


@step
def _priority(cards: int, spares: int) -> int:
    """Lower goes first: tables with a lower score, and among those, tables with more spares."""
    score = count_bits(cards & ~_ACES)
    return score * _SPARE_STEPS + max(0, _SPARE_STEPS - 1 - count_bits(spares))


@inner_kernel
def _offer(sweep: Sweep, mode: Mode, table: tuple[int, int, int], parent: int, move: int) -> None:
    """Put a table into its simplest form, and then into the queue of its priority, unless there is no room."""
    places, real, moved = table
    moved &= moved_bits(places)
    real = _spare_the_beaten(sweep.grid, places, real, moved)
    cards = real_cards(sweep.grid, real, moved)
    if mode.recall:  # A spare at the bottom of a pile can be recalled just as well as kept.
        places = _without_bottom_spares(places, real)
    if mode.pruning.drop_idle:
        places = _without_idle_spares(sweep.grid, places, real, moved, cards | sweep.stock[0])
    index = sweep.tally[_WAITING]
    if index == len(sweep.waiting):
        sweep.tally[_OVERFLOWED] = True
        return
    priority = _priority(cards, places & ~real)
    row = sweep.waiting[index]
    row[PLACES] = places
    row[REAL] = real
    row[MOVED] = moved & moved_bits(places)  # A dropped spare may have been a moved card.
    row[PARENT] = parent
    row[MOVE] = move
    row[NEXT] = sweep.queues[priority]
    sweep.queues[priority] = index
    sweep.tally[_WAITING] = index + 1
    sweep.tally[_BEST_PRIORITY] = min(sweep.tally[_BEST_PRIORITY], priority)


@step
def _within_reach(places: int, real: int) -> int:
    """Return the places that only spares cover."""
    reach = 0
    for shift in range(0, GRID_SIZE, 16):
        highest_real = top_place(real, shift)
        reach |= places & (1 << highest_real | _above(highest_real))
    return reach


@inner_kernel
def _expand(sweep: Sweep, mode: Mode, index: int) -> None:
    """Queue every discard and move. Spares vanish only as far as the action needs them to."""
    places = sweep.kept[PLACES, index]
    real = sweep.kept[REAL, index]
    moved = sweep.kept[MOVED, index]
    reach = _within_reach(places, real)
    while reach:
        place = lowest_bit(reach)
        reach = without_lowest_bit(reach)
        card = card_at(sweep.grid, moved, place)
        is_real = _holds(real, place)
        uncovered = places & ~_above(place)
        for shift in range(0, GRID_SIZE, 16):
            if shift // 16 == place // 16:
                continue
            if places_of(real, shift):  # The card may beat this pile's highest real card, and is then real itself.
                target = top_place(real, shift)
                victim = card_at(sweep.grid, moved, target)
                if beats(card, victim) or card == victim:
                    table = uncovered & ~_above(target), real & ~(1 << target) | 1 << place, moved
                    _offer(sweep, mode, table, index, NO_MOVE)
            elif may_move(card, mode.any_card_moves) and (is_real or not mode.recall):  # A pile of spares is a gap.
                rest = uncovered & ~(1 << place) & ~(PILE_BITS << shift)
                table = rest | 1 << shift, real & rest | is_real << shift, moved & moved_bits(rest) | card << shift
                _offer(sweep, mode, table, index, action_of(card, shift // 16))


@inner_kernel
def _expand_recalls(sweep: Sweep, mode: Mode, index: int, pack: int, runs: int) -> None:
    """Queue every discard by a recalled card. Recalling one any earlier than that gains nothing."""
    places = sweep.kept[PLACES, index]
    real = sweep.kept[REAL, index]
    moved = sweep.kept[MOVED, index]
    discarded = runs | pack & ~sweep.stock[0] & ~real_cards(sweep.grid, real, moved)
    for gap in range(0, GRID_SIZE, 16):
        if places_of(real, gap):
            continue
        for shift in range(0, GRID_SIZE, 16):
            target = top_place(real, shift)
            victim = card_at(sweep.grid, moved, target)
            if not victim:
                continue
            its_ace = victim + ACE - rank_of(victim)
            for card in range(victim + 1, its_ace + 1):
                if discarded & bit_of(card):
                    table = places & ~_above(target) | 1 << gap, real & ~(1 << target) | 1 << gap, moved | card << gap
                    _offer(sweep, mode, table, index, NO_MOVE)


@inner_kernel
def _is_covered(kept: Array, first: int, end: int, table: tuple[int, int, int], dominance: bool) -> bool:
    """Tell whether a kept table can do all that this one can: its cards, with more of them spare."""
    places, real, moved = table
    bits = moved_bits(places)
    strict = 0 if dominance else -1  # With all its bits set, only an equal table will do.
    for stop in range(end, first, -_BLOCK):  # In blocks, so that the inner loop has no exit.
        start = max(first, stop - _BLOCK)
        all_places = kept[PLACES, start:stop]
        all_real = kept[REAL, start:stop]
        all_moved = kept[MOVED, start:stop]
        found = 0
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
    grid = sweep.grid
    kept = sweep.kept
    waiting = sweep.waiting
    tally = sweep.tally
    width = (kept.shape[1] - 1) // 13
    deals = packed.deals_in(dealt)
    skipped = real_cards(grid, dealt & packed.up_to(mode.skip), 0)
    pack = real_cards(grid, dealt, 0) & ~skipped
    runs = skipped & ~(skipped >> 1)  # The highest card of each, so that an Ace stays an Ace.
    beneath = 0 if mode.skip else dealt & packed.up_to(start - 1)
    kept[PLACES, 0] = beneath
    kept[REAL, 0] = beneath
    kept[MOVED, 0] = 0
    kept[PARENT, 0] = -1
    first = 0
    end = 1
    nodes = 0
    best = NO_GAME
    winner = 0
    tally[_OVERFLOWED] = False
    for deal in range(max(start, mode.skip + 1), deals + 1):
        sweep.stock[0] = real_cards(grid, dealt & ~packed.up_to(deal), 0)
        for priority in range(_PRIORITIES):
            sweep.queues[priority] = -1
        tally[_WAITING] = 0
        tally[_BEST_PRIORITY] = _PRIORITIES
        new = dealt & EACH << deal
        for index in range(end - 1, first - 1, -1):
            table = kept[PLACES, index] | new, kept[REAL, index] | new, kept[MOVED, index]
            _offer(sweep, mode, table, index, DEALT)
        first = end
        while tally[_BEST_PRIORITY] < _PRIORITIES:
            priority = tally[_BEST_PRIORITY]
            if sweep.queues[priority] < 0:
                tally[_BEST_PRIORITY] += 1
                continue
            row = waiting[sweep.queues[priority]]
            sweep.queues[priority] = row[NEXT]
            nodes += 1 + (end - first) // (16 * _BLOCK)
            if nodes > budget:
                return best, winner, False, nodes
            if _is_covered(kept, first, end, (row[PLACES], row[REAL], row[MOVED]), mode.pruning.dominance):
                continue
            if end - first == width:
                tally[_OVERFLOWED] = True
                break
            for field in range(NEXT):
                kept[field, end] = row[field]
            if deal == deals and priority // _SPARE_STEPS < best:
                best = priority // _SPARE_STEPS
                winner = end
                if best <= goal:
                    return best, winner, False, nodes
            _expand(sweep, mode, end)
            if mode.recall:
                _expand_recalls(sweep, mode, end, pack, runs)
            end += 1
        if mode.recall and tally[_OVERFLOWED]:
            break  # An incomplete bound is worth nothing.
    return best, winner, not tally[_OVERFLOWED], nodes
