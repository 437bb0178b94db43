"""Every table that one turn can reach, between a deal and the next."""

import numpy as np

from patience_ml._kernels.marks import inner_kernel, step
from patience_ml._kernels.words import as_word, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array
from patience_ml.games.patience.cards import DEALT, DISCARDED, action_of, beats, may_move
from patience_ml.games.patience.engine.packed import (
    EACH,
    FLAGS,
    Table,
    beaten_tops,
    discard_all,
    empty_piles,
    first_flagged,
    put,
    take,
    top_card,
)
from patience_ml.games.patience.rules import Rules

# A row holds a table, the row and the action that led to it, and the links of a hash table.
PLACES, MOVED, TOPS, PARENT, ACTION, _HASH, _NEXT, _HEAD = range(8)
PASSED_THROUGH = -1
"""In place of a table's tops: a shortcut leads on from it, so it need not be dealt on."""
TOO_MANY = -1
_MOST_MOVES = 16  # More than one table can lead to.


def new_tables(rows: int) -> Array:
    """Return room for the tables of some turns. `rows` is a power of two."""
    return np.zeros((rows, 8), np.int64)


@step
def _top_and_above(places: int) -> int:
    """Return the places that one must know to name each pile's top card."""
    # Smear each pile's top place down to its bottom. The masks keep the piles apart.
    places |= places >> 1 & EACH * 0x7FFF
    places |= places >> 2 & EACH * 0x3FFF
    places |= places >> 4 & EACH * 0x0FFF
    places |= places >> 8 & EACH * 0x00FF
    return ~(places >> 1 & EACH * 0x7FFF)


@step
def _twos(tops: int) -> int:
    """Flag the top cards that are 2s."""
    ranks = tops & 15 * EACH
    return empty_piles(ranks ^ 2 * EACH)  # Only a 2 leaves nothing.


@step
def table_at(tables: Array, index: int) -> Table:
    row = np.uint64(index)  # An unsigned index needs no test for counting from the end.
    return tables[row, PLACES], tables[row, MOVED], tables[row, TOPS]


@step
def _is_listed(tables: Array, first: int, end: int, places: int, moved: int) -> bool:
    """Look a table up by hash, and else link row `end` in. Optional discards make turns too long to scan."""
    mixed = as_word(places * 0x1E3779B97F4A7C15) + moved
    bucket = as_word(mixed * 0x3F58476D1CE4E5B9) >> 40 & len(tables) - 1
    head = tables[bucket, _HEAD]
    # A head left by an earlier turn gives itself away, so nothing needs clearing.
    if not (first <= head < end and tables[head, _HASH] == bucket):
        head = -1
    other = head
    while other >= 0:
        if (tables[other, PLACES] == places) & (tables[other, MOVED] == moved):
            return True
        other = tables[other, _NEXT]
    tables[end, _HASH] = bucket
    tables[end, _NEXT] = head
    tables[bucket, _HEAD] = end
    return False


@step
def _add(grid: Array, tables: Array, rules: Rules, first: int, end: int, table: Table, parent: int, action: int) -> int:
    """List a table, after its compulsory discards, unless the turn has reached it already. Return the new end."""
    places, moved, tops = discard_all(grid, *table) if rules.compulsory_discards else table
    if rules.compulsory_discards:
        for other in range(np.uint64(first), np.uint64(end)):
            if (tables[other, PLACES] == places) & (tables[other, MOVED] == moved):
                return end
    elif _is_listed(tables, first, end, places, moved):
        return end
    row = np.uint64(end)
    tables[row, PLACES] = places
    tables[row, MOVED] = moved
    tables[row, TOPS] = tops
    tables[row, PARENT] = parent
    tables[row, ACTION] = action
    return end + 1


@step
def _add_shifts(
    grid: Array, tables: Array, rules: Rules, shortcuts: bool, first: int, end: int, index: int
) -> tuple[int, int]:
    """List what each move to a gap makes of table `index`. Return the new end, and the places seen."""
    places, moved, tops = table_at(tables, index)
    gaps = empty_piles(tops)
    sources = FLAGS & ~gaps if gaps else 0
    end_before = end
    seen = 0
    while sources:
        source = first_flagged(sources)
        sources = without_lowest_bit(sources)
        card = top_card(tops, source)
        if not may_move(card, rules.any_card_moves):
            continue
        rest_places, rest_moved, rest_tops = take(grid, places, moved, tops, source)
        seen |= _top_and_above(rest_places)
        below = top_card(rest_tops, source)
        if not below and not rules.lone_moves:
            continue
        targets = gaps
        # A card on a higher one of its suit beats nothing that the higher one would not, and
        # moving it frees the gap again at once. So peel it off, and try nothing else.
        if shortcuts and rules.compulsory_discards and beats(below, card):
            targets = only_lowest_bit(gaps)
            sources = 0
            end = end_before
            tables[index, TOPS] = PASSED_THROUGH
        while targets:
            target = first_flagged(targets)
            targets = without_lowest_bit(targets)
            after = put(rest_places, rest_moved, rest_tops, card, target)
            end = _add(grid, tables, rules, first, end, after, index, action_of(card, target // 16))
    return end, seen


@step
def list_turn(grid: Array, tables: Array, rules: Rules, shortcuts: bool, first: int, table: Table) -> tuple[int, int]:
    """List, from row `first` on, every table that a turn can reach from the one just dealt.

    The list is its own queue: each table in turn adds those one move away. Return the list's end, or
    TOO_MANY, and the places whose cards the turn has seen. `shortcuts` allows the discard of a 2 below,
    and the peeling in `_add_shifts`.
    """
    end = _add(grid, tables, rules, first, first, table, -1, DEALT)
    seen = 0
    index = first
    while index < end:
        if end + _MOST_MOVES > len(tables):
            return TOO_MANY, seen
        places, moved, tops = table_at(tables, index)
        seen |= _top_and_above(places)
        discards = 0 if rules.compulsory_discards else beaten_tops(tops)  # `_add` makes the compulsory ones.
        beaten_twos = discards & _twos(tops) if shortcuts and rules.lone_moves else 0
        # A 2 has nothing to beat, and where lone cards may move no card needs it underneath. Try nothing else.
        if beaten_twos:
            discards = only_lowest_bit(beaten_twos)
            tables[index, TOPS] = PASSED_THROUGH
        else:
            end, uncovered = _add_shifts(grid, tables, rules, shortcuts, first, end, index)
            seen |= uncovered
        while discards:
            source = first_flagged(discards)
            discards = without_lowest_bit(discards)
            after = take(grid, places, moved, tops, source)
            end = _add(grid, tables, rules, first, end, after, index, action_of(top_card(tops, source), DISCARDED))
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
