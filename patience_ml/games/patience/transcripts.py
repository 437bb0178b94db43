"""Games with compulsory discards, many at once: every move written out, and single steps for the proofs."""

from typing import NamedTuple

import numpy as np

from patience_ml._kernels import inner_kernel, kernel, lazy_kernel, step
from patience_ml._kernels.words import without_lowest_bit
from patience_ml._types import Array, Decks
from patience_ml.decks.pack import PILES
from patience_ml.games.patience import packed
from patience_ml.games.patience.cards import CODES, DEALT, DISCARDED, action_of, may_move, rank_of
from patience_ml.games.patience.packed import GRID_SIZE, PILE_BITS, Table, beaten_tops, first_flagged, top_card
from patience_ml.games.patience.position import moves_of
from patience_ml.games.players import Played

MOST_ACTIONS = 1024
"""Room for a game: a turn takes a shortest way to its table, and so only a few moves for each discard."""
ACTIONS, _TOPS_BEFORE = range(2)


class Transcripts(NamedTuple):
    """The actions of some games, one game after another."""

    actions: Array
    ends: Array  # For each game, where its actions end.

    def _games_and_deals(self) -> tuple[Array, Array]:
        """Return, for each action, its game and the deal that it follows, both from 0."""
        games = np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))
        deals = np.cumsum(self.actions == DEALT) - 1
        return games, deals % ((deals[-1] + 1) // len(self.ends))

    def discard_deals(self, decks: Decks) -> Array:
        """Return `[deck, place]`: the deal, from 0, in which each card goes. One that stays has the number of deals."""
        games, deals = self._games_and_deals()
        discards = self.actions & 255 == DISCARDED
        by_code = np.full((len(decks), 256), deals[-1] + 1, np.int8)
        by_code[games[discards], self.actions[discards] >> 8] = deals[discards]
        return np.take_along_axis(by_code, CODES[decks], axis=1)

    def walks(self, size: int, suits: int) -> Array:
        """Return `[deck, deal]`: the score after each deal."""
        games, deals = self._games_and_deals()
        count = deals[-1] + 1
        discards = np.bincount(games * count + deals, self.actions & 255 == DISCARDED).reshape(-1, count)
        dealt = np.minimum(PILES * np.arange(1, count + 1), size)
        return (dealt - discards.cumsum(axis=1) - suits).astype(np.int8)

    def games(self, size: int, suits: int, proven: bool | None = None) -> list[Played]:
        moves = moves_of(self.actions)
        ends = self.ends.tolist()
        return [
            Played(walk[-1], walk[-1] == 0, moves[start:end], walk, proven)
            for walk, start, end in zip(self.walks(size, suits).tolist(), [0, *ends], ends, strict=False)
        ]


@step
def is_shift(action: int) -> bool:
    return action & 255 < PILES


@step
def _add_shift(out: Array, count: int, action: int, tops_before: int, tops: int) -> int:
    """Write a move to a gap, unless it undoes the moves before it or only carries the last one further."""
    for earlier in range(count - 1, -1, -1):
        if not is_shift(out[ACTIONS, earlier]):
            break
        if out[_TOPS_BEFORE, earlier] == tops:  # While cards only move, the tops tell the whole table.
            return earlier
    if is_shift(out[ACTIONS, count - 1]) and out[ACTIONS, count - 1] >> 8 == action >> 8:
        out[ACTIONS, count - 1] = action
        return count
    out[ACTIONS, count] = action
    out[_TOPS_BEFORE, count] = tops_before
    return count + 1


@step
def _shift_of(tops: int, card: int) -> int:
    shift = 0
    while top_card(tops, shift) != card:
        shift += 16
    return shift


@inner_kernel
def write(grid: Array, dealt: int, table: Table, action: int, deal: int, out: Array, count: int) -> tuple[Table, int]:
    """Make deal number `deal`, or a move to a gap, and then every discard. Add them all to `count` in `out`."""
    places, moved, tops = table
    if action == DEALT:
        places, moved, tops = packed.deal_on(grid, dealt, table, deal)
        out[ACTIONS, count] = action
        count += 1
    else:
        tops_before = tops
        places, moved, tops = packed.take(grid, places, moved, tops, _shift_of(tops, action >> 8))
        places, moved, tops = packed.put(places, moved, tops, action >> 8, 16 * (action & 255))
        count = _add_shift(out, count, action, tops_before, tops)
    while beaten_tops(tops):
        shift = first_flagged(beaten_tops(tops))
        out[ACTIONS, count] = action_of(top_card(tops, shift), DISCARDED)
        count += 1
        places, moved, tops = packed.take(grid, places, moved, tops, shift)
    return (places, moved, tops), count


@step
def _standard_action(table: Table, any_card_moves: bool) -> int:
    """Move the highest card that covers another to the leftmost gap, or else deal."""
    places, _, tops = table
    gaps = packed.empty_piles(tops)
    if not gaps:
        return DEALT
    chosen = 0
    for shift in range(0, GRID_SIZE, 16):
        pile = places >> shift & PILE_BITS
        card = top_card(tops, shift)
        if without_lowest_bit(pile) and rank_of(card) > rank_of(chosen) and may_move(card, any_card_moves):
            chosen = card
    return action_of(chosen, first_flagged(gaps) // 16) if chosen else DEALT


@lazy_kernel
def standard_games(decks: Decks, codes: Array, any_card_moves: bool) -> Transcripts:
    """Play the standard policy."""
    out = np.empty((2, len(decks) * MOST_ACTIONS), np.int64)
    ends = np.empty(len(decks), np.int64)
    grid = np.empty(GRID_SIZE, np.int64)
    count = 0
    for row in range(len(decks)):
        dealt = packed.lay_out(decks[row], codes, grid)
        table = 0, 0, 0
        deal = 0
        action = DEALT
        while action != DEALT or deal < packed.deals_in(dealt):
            deal += action == DEALT
            table, count = write(grid, dealt, table, action, deal, out, count)
            action = _standard_action(table, any_card_moves)
        ends[row] = count
    return Transcripts(out[ACTIONS, :count], ends)


@step
def _table_of(top_cards: Array, heights: Array) -> Table:
    places = np.int64(0)
    tops = np.int64(0)
    for pile in range(PILES):
        places |= (2 << np.int64(heights[pile])) - 2 << 16 * pile
        tops |= np.int64(top_cards[pile]) << 16 * pile
    return int(places), 0, int(tops)


@kernel
def standard_steps(top_cards: Array, heights: Array, any_card_moves: bool) -> Array:
    """Take one step of `standard_games` on each table. Return the piles that a card leaves and joins, or -1."""
    steps = np.empty((2, len(heights)), np.int8)
    for row in range(len(heights)):
        table = _table_of(top_cards[row], heights[row])
        _, _, tops = table
        action = _standard_action(table, any_card_moves)
        leaves = joins = -1
        if beaten_tops(tops):
            leaves = first_flagged(beaten_tops(tops)) >> 4
        elif action != DEALT:
            leaves = _shift_of(tops, action >> 8) >> 4
            joins = action & 255
        steps[0, row] = leaves
        steps[1, row] = joins
    return steps


@kernel
def beaten_piles(top_cards: Array) -> Array:
    """Return `[pile, table]`: whether the top card may be discarded, by the test that the solver uses."""
    beaten = np.empty((PILES, len(top_cards)), np.bool_)
    for row in range(len(top_cards)):
        tops = 0
        for pile in range(PILES):
            tops |= int(top_cards[row, pile]) << 16 * pile
        flags = beaten_tops(tops)
        for pile in range(PILES):
            beaten[pile, row] = flags >> 16 * pile & PILE_BITS != 0
    return beaten
