"""Every table that one turn can reach, between a deal and the next."""

import numpy as np

from patience_ml._kernels.marks import inner_kernel, step
from patience_ml._kernels.words import as_word, lowest_bit
from patience_ml._types import Array
from patience_ml.games.patience.cards import DEALT, DISCARDED, beats, may_move
from patience_ml.games.patience.engine.packed import (
    CARD_BITS,
    EACH,
    FLAGS,
    Table,
    beaten_tops,
    discard_all,
    empty_piles,
    put,
    take,
)
from patience_ml.games.patience.rules import Rules

PLACES, MOVED, TOPS, PARENT, ACTION, _HASH, _NEXT, _HEAD = range(8)


def new_tables(rows: int) -> Array:
    """Return room for the tables of some turns. `rows` is a power of two."""
    return np.zeros((rows, 8), np.int64)


@step
def _top_and_above(places: int) -> int:
    """Return the places that one must know to name each pile's top card."""
    places |= places >> 1 & EACH * 0x7FFF
    places |= places >> 2 & EACH * 0x3FFF
    places |= places >> 4 & EACH * 0x0FFF
    places |= places >> 8 & EACH * 0x00FF
    return ~(places >> 1 & EACH * 0x7FFF)


@step
def _twos(tops: int) -> int:
    """Flag the top cards that are 2s."""
    return empty_piles(tops & 15 * EACH ^ 2 * EACH)


@step
def _is_listed(tables: Array, first: int, end: int, places: int, moved: int) -> bool:
    """Look a table up by hash, and else link row `end` in. Optional discards make turns too long to scan."""
    mixed = as_word(places * 0x1E3779B97F4A7C15) + moved
    bucket = as_word(mixed * 0x3F58476D1CE4E5B9) >> 40 & len(tables) - 1
    head = tables[bucket, _HEAD]
    # A head left by an earlier turn gives itself away, so nothing needs clearing.
    head = other = head if first <= head < end and tables[head, _HASH] == bucket else -1
    while other >= 0:
        if (tables[other, PLACES] == places) & (tables[other, MOVED] == moved):
            return True
        other = tables[other, _NEXT]
    tables[end, _HASH], tables[end, _NEXT], tables[bucket, _HEAD] = bucket, head, end
    return False


@step
def _add(grid: Array, tables: Array, rules: Rules, first: int, end: int, table: Table, parent: int, action: int) -> int:
    """List a table, after its compulsory discards, unless the turn has reached it already."""
    places, moved, tops = discard_all(grid, *table) if rules.compulsory_discards else table
    if rules.compulsory_discards:
        for other in range(np.uint64(first), np.uint64(end)):
            if (tables[other, PLACES] == places) & (tables[other, MOVED] == moved):
                return end
    elif _is_listed(tables, first, end, places, moved):
        return end
    row = np.uint64(end)
    tables[row, PLACES], tables[row, MOVED], tables[row, TOPS] = places, moved, tops
    tables[row, PARENT], tables[row, ACTION] = parent, action
    return end + 1


@step
def list_turn(grid: Array, tables: Array, rules: Rules, shortcuts: bool, first: int, table: Table) -> tuple[int, int]:
    """List a turn's tables from row `first` on. Return their end (-1 if too many) and the places seen.

    A table that need not be dealt on has -1 for its tops.
    """
    end, seen, index = _add(grid, tables, rules, first, first, table, -1, DEALT), 0, first
    while index < end:
        if end + 16 > len(tables):
            return -1, seen
        row = np.uint64(index)
        places, moved, tops = tables[row, PLACES], tables[row, MOVED], tables[row, TOPS]
        seen |= _top_and_above(places)
        gaps, beaten = empty_piles(tops), 0 if rules.compulsory_discards else beaten_tops(tops)
        twos = beaten & _twos(tops) if shortcuts and rules.lone_moves else 0
        if twos:  # A 2 has nothing to beat, so holding it back gains nothing.
            gaps, beaten, tables[row, TOPS] = 0, twos & -twos, -1
        sources, before = gaps ^ FLAGS if gaps else 0, end
        while sources:
            shift = lowest_bit(sources) - 8
            sources &= sources - 1
            card = tops >> shift & CARD_BITS
            if not may_move(card, rules.any_card_moves):
                continue
            rest, rest_moved, rest_tops = take(grid, places, moved, tops, shift)
            seen |= _top_and_above(rest)
            below = rest_tops >> shift & CARD_BITS
            if not below and not rules.lone_moves:
                continue
            # A card on a higher one of its suit beats nothing that the higher one would not, and
            # moving it frees the gap again at once. So peel it off, and try nothing else.
            peeled = shortcuts and rules.compulsory_discards and beats(below, card)
            targets = gaps & -gaps if peeled else gaps
            if peeled:
                end, sources, tables[row, TOPS] = before, 0, -1
            while targets:
                to = lowest_bit(targets) - 8
                targets &= targets - 1
                after = put(rest, rest_moved, rest_tops, card, to)
                end = _add(grid, tables, rules, first, end, after, index, card << 8 | to >> 4)
        while beaten:
            shift = lowest_bit(beaten) - 8
            beaten &= beaten - 1
            action = (tops >> shift & CARD_BITS) << 8 | DISCARDED
            end = _add(grid, tables, rules, first, end, take(grid, places, moved, tops, shift), index, action)
        index += 1
    return end, seen


@inner_kernel
def trace(tables: Array, index: int, actions: Array, count: int) -> int:
    """Add to `count` actions those that led to a table, from its deal on, and return the new count.

    Compulsory discards are left out.
    """
    row = index
    while row >= 0:
        count += 1
        row = tables[row, PARENT]
    place = count
    while index >= 0:
        place -= 1
        actions[place] = tables[index, ACTION]
        index = tables[index, PARENT]
    return count
