"""The four piles packed into words, 16 bits to a pile, as the solvers hold them, and the tables of a turn.

A pile can only be some of the cards dealt on it, in order, on at most one card that was moved
there. So `places` has bit r of a pile set while its card of deal r lies there, and bit 0 while a
moved card does; `moved` holds that card's code. `grid[16 * pile + r]` is the card dealt to a place.
A pile is named by its `shift`, 16 * pile, which is also its bottom place.
"""

import numpy as np

from patience_ml._kernels import inner_kernel, step
from patience_ml._kernels.words import as_word, highest_bit, lowest_bit, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array
from patience_ml.decks.pack import PILES
from patience_ml.games.patience.cards import DEALT, DISCARDED, Rules, action_of, beats, may_move

EACH = 0x0001_0001_0001_0001
"""Multiply by this to repeat a 16-bit pattern for each pile."""
PILE_BITS = 0xFFFF
CARD_BITS = 0xFF
GRID_SIZE = 16 * PILES
FLAGS = EACH << 8
"""One spare bit above each pile's top card."""

Table = tuple[int, int, int]
"""`places`, `moved`, and `tops`, which holds each pile's top card or 0."""

# A turn's tables are listed in rows. A row holds a table, the row and the action that led to it, and the
# links of a hash table.
PLACES, MOVED, TOPS, PARENT, ACTION, _HASH, _NEXT, _HEAD = range(8)
PASSED_THROUGH = -1
"""In place of a table's tops: a shortcut leads on from it, so it need not be dealt on."""
TOO_MANY = -1
_MOST_MOVES = 16  # More than one table can lead to.


@step
def lay_out(deck: Array, codes: Array, grid: Array) -> int:
    """Fill `grid` from a deck, and return the places that it is dealt to."""
    dealt = 0
    for place in range(GRID_SIZE):
        grid[place] = 0
    for index in range(len(deck)):
        place = 16 * (index % PILES) + index // PILES + 1
        grid[place] = codes[deck[index]]
        dealt |= 1 << place
    return dealt


@step
def top_place(places: int, shift: int) -> int:
    """Return the highest place of the pile at `shift`, or its place 0 if it is empty."""
    return shift + highest_bit((places >> shift) & PILE_BITS | 1)


@step
def places_of(places: int, shift: int) -> int:
    """Return the places of the pile at `shift`."""
    return (places >> shift & PILE_BITS) << shift


@step
def card_at(grid: Array, moved: int, place: int) -> int:
    """Return the card at a place; the place of a moved card that is not there gives 0."""
    dealt = int(grid[np.uint64(place)])
    return dealt if place & 15 else (moved >> place) & CARD_BITS


@step
def moved_bits(places: int) -> int:
    """Return the bits of `moved` that belong to these places."""
    return (places & EACH) * CARD_BITS


@step
def _beaten_by(tops: int, turn: int) -> int:
    """Flag each top that the top `turn` bits round beats: all four differences in one word."""
    others = as_word(tops << turn) | (tops >> (64 - turn)) & ((1 << turn) - 1)
    difference = as_word((others | FLAGS) - tops)
    return as_word(difference - EACH) & ~as_word(difference - 13 * EACH) & FLAGS


@step
def beaten_tops(tops: int) -> int:
    """Flag the top cards that may be discarded."""
    return _beaten_by(tops, 16) | _beaten_by(tops, 32) | _beaten_by(tops, 48)


@step
def first_flagged(flags: int) -> int:
    """Return the shift of the leftmost pile that has its flag set."""
    return lowest_bit(flags) - 8


@step
def top_card(tops: int, shift: int) -> int:
    return tops >> shift & CARD_BITS


@step
def take(grid: Array, places: int, moved: int, tops: int, shift: int) -> Table:
    """Take the top card off the pile at `shift`."""
    places ^= 1 << top_place(places, shift)
    moved &= moved_bits(places)
    top = card_at(grid, moved, top_place(places, shift))
    return places, moved, tops & ~(CARD_BITS << shift) | top << shift


@step
def put(places: int, moved: int, tops: int, card: int, shift: int) -> Table:
    """Put a card on the empty pile at `shift`."""
    return places | 1 << shift, moved | card << shift, tops | card << shift


@step
def empty_piles(tops: int) -> int:
    """Flag the empty piles."""
    return ~((tops | FLAGS) - EACH) & FLAGS


@step
def discard_all(grid: Array, places: int, moved: int, tops: int) -> Table:
    """Make every discard. The order never matters: whatever beats a beater beats its victims too."""
    beaten = beaten_tops(tops)
    while beaten:
        places, moved, tops = take(grid, places, moved, tops, first_flagged(beaten))
        beaten = beaten_tops(tops)
    return places, moved, tops


@step
def deal_on(grid: Array, dealt: int, table: Table, deal: int) -> Table:
    """Make deal number `deal`. A short last deal misses some piles."""
    places, moved, tops = table
    for shift in range(0, GRID_SIZE, 16):
        card = grid[np.uint64(shift + deal)]
        tops = tops & ~(CARD_BITS << shift) | card << shift if card else tops
    return places | dealt & EACH << deal, moved, tops


@step
def up_to(deal: int) -> int:
    """Return the places of a deal and all beneath them."""
    return EACH * ((2 << deal) - 1)


@step
def deals_in(dealt: int) -> int:
    """Return the number of the last deal."""
    return highest_bit((dealt | dealt >> 16 | dealt >> 32 | dealt >> 48) & PILE_BITS)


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
