"""The casual player, who cannot see the stock, and whose wins measure a deal's difficulty."""

import numpy as np

from patience_ml._kernels.marks import inner_kernel, kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit
from patience_ml._types import Array, Deck
from patience_ml.decks.shuffle import CHOICES, draw, open_stream
from patience_ml.games.patience.cards import ACE, rank_of
from patience_ml.games.patience.engine.packed import (
    CARD_BITS,
    EACH,
    FLAGS,
    GRID_SIZE,
    beaten_tops,
    deals_in,
    dealt_tops,
    discard_all,
    empty_piles,
    lay_out,
    put,
    take,
)


@step
def any_flag(flags: int, counter: np.uint64) -> tuple[np.uint64, int]:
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
            counter, shift = any_flag(helpful if helpful else movable, counter)
            counter, to = any_flag(gaps, counter)
            card = tops >> shift & CARD_BITS
            places, moved, tops = take(grid, places, moved, tops, shift)
            places, moved, tops = put(places, moved, tops, card, to)
    return count_bits(places)


@kernel
def casual_wins(deck: Deck, codes: Array, any_card_moves: bool, suits: int, games: int) -> int:
    """Count a deck's wins by a casual player.

    The player makes every discard and fills every gap that it can, with a card whose move brings a
    discard if there is one. All else is chance, by random choices that are the same for every deck.
    """
    grid, wins = np.zeros(GRID_SIZE, np.int64), 0
    dealt = lay_out(deck, codes, grid)
    for game in range(games):
        wins += _casual_game(grid, dealt, any_card_moves, open_stream(CHOICES, 0, game)) == suits
    return wins
