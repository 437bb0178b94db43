"""The four piles packed into words, 16 bits to a pile, as the solvers hold them.

A pile can only be some of the cards dealt on it, in order, on at most one card that was moved
there. So `places` has bit r of a pile set while its card of deal r lies there, and bit 0 while a
moved card does; `moved` holds that card's code. `grid[16 * pile + r]` is the card dealt to a place.
A pile is named by its `shift`, 16 * pile, which is also its bottom place.
"""

import numpy as np

from patience_ml._kernels.marks import step
from patience_ml._kernels.words import as_word, highest_bit, lowest_bit
from patience_ml._types import Array
from patience_ml.decks.pack import PILES

EACH = 0x0001_0001_0001_0001
"""Multiply by this to repeat a 16-bit pattern for each pile."""
PILE_BITS = 0xFFFF
CARD_BITS = 0xFF
GRID_SIZE = 16 * PILES
FLAGS = EACH << 8
"""One spare bit above each pile's top card."""

Table = tuple[int, int, int]
"""`places`, `moved`, and `tops`, which holds each pile's top card or 0."""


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
