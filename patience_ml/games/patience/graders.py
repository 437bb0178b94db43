"""The two players who grade a deal, neither of whom can see the stock.

The casual player's wins measure a deal's difficulty. The persistent player takes moves back and
tries again, and its struggle rates the deal. Their random choices are the same for every deck.
"""

import numpy as np

from patience_ml._kernels import kernel, step
from patience_ml._kernels.words import count_bits, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array, Deck
from patience_ml.decks.shuffle import CHOICES, draw, open_stream
from patience_ml.games.patience import packed
from patience_ml.games.patience.cards import CODES, Rules, may_move
from patience_ml.games.patience.packed import GRID_SIZE, Table, beaten_tops, empty_piles, first_flagged, top_card

_CASUAL_GAMES = 1000
_PERSISTENT_PLAYERS = 64
_TRIES = 100
_WHIM = 32
"""One in this many of the persistent player's choices is a whim."""
_PLACES, _MOVED, _TOPS = range(3)


@step
def _any_flag(flags: int, counter: np.uint64) -> tuple[np.uint64, int]:
    """Return the shift of one flagged pile, at random."""
    counter, passed = draw(counter, count_bits(flags))
    for _ in range(passed):
        flags = without_lowest_bit(flags)
    return counter, first_flagged(flags)


@step
def _movers(grid: Array, table: Table, rules: Rules) -> tuple[int, int, int]:
    """Flag the top cards that may move, those of them that cover a card, and those whose move brings a discard."""
    places, moved, tops = table
    gaps = empty_piles(tops)
    legal = 0
    covering = 0
    helpful = 0
    sources = gaps ^ packed.FLAGS if gaps else 0
    while sources:
        flag = only_lowest_bit(sources)
        sources ^= flag
        shift = first_flagged(flag)
        card = top_card(tops, shift)
        if not may_move(card, rules.any_card_moves):
            continue
        rest = packed.take(grid, places, moved, tops, shift)[_TOPS]
        if top_card(rest, shift):
            covering |= flag
            helpful |= flag if beaten_tops(rest | card << first_flagged(gaps)) else 0
        elif rules.lone_moves:
            legal |= flag
    return legal | covering, covering, helpful


@step
def _play_turn(grid: Array, table: Table, rules: Rules, has_whims: bool, counter: np.uint64) -> tuple[Table, np.uint64]:
    """Make every discard and fill every gap, with a card whose move brings a discard if there is one.

    All else is chance. A whim is to move any card, or to deal at once.
    """
    places, moved, tops = table
    while True:
        if rules.compulsory_discards:
            places, moved, tops = packed.discard_all(grid, places, moved, tops)
        beaten = beaten_tops(tops)
        legal, covering, helpful = _movers(grid, (places, moved, tops), rules)
        if not beaten | legal:
            break
        sources = helpful if helpful else covering
        counter, roll = draw(counter, _WHIM) if has_whims else (counter, 1)
        if roll == 0:
            counter, moves = draw(counter, 2)
            sources = legal if moves else 0
        elif beaten:
            counter, shift = _any_flag(beaten, counter)
            places, moved, tops = packed.take(grid, places, moved, tops, shift)
            continue
        if not sources:
            break
        counter, shift = _any_flag(sources, counter)
        counter, gap = _any_flag(empty_piles(tops), counter)
        card = top_card(tops, shift)
        places, moved, tops = packed.take(grid, places, moved, tops, shift)
        places, moved, tops = packed.put(places, moved, tops, card, gap)
    return (places, moved, tops), counter


@kernel
def _casual_wins(deck: Deck, codes: Array, any_card_moves: bool, suits: int, games: int) -> int:
    """Count a deck's wins by a casual player, who has no whims, holds no discard back and moves no lone card."""
    rules = Rules(any_card_moves, False, True)
    grid = np.zeros(GRID_SIZE, np.int64)
    dealt = packed.lay_out(deck, codes, grid)
    wins = 0
    for game in range(games):
        counter = open_stream(CHOICES, 0, game)
        table = 0, 0, 0
        for deal in range(1, packed.deals_in(dealt) + 1):
            table, counter = _play_turn(grid, packed.deal_on(grid, dealt, table, deal), rules, False, counter)
        wins += count_bits(table[_PLACES]) == suits
    return wins


def win_rate(any_card_moves: bool, suits: int, deck: Deck) -> float:
    return _casual_wins(deck, CODES, any_card_moves, suits, _CASUAL_GAMES) / _CASUAL_GAMES


@kernel
def total_score(deck: Deck, codes: Array, rules: Rules, suits: int, players: int, tries: int) -> int:
    """Add up, over some persistent players, the score that each holds after each try.

    A try goes back to a random deal of the game that the player holds, and plays on from there. The
    new game is kept unless it is worse.
    """
    grid = np.zeros(GRID_SIZE, np.int64)
    dealt = packed.lay_out(deck, codes, grid)
    deals = packed.deals_in(dealt)
    kept = np.zeros((deals + 1, 3), np.int64)  # The table after each deal of the game that is held.
    tried = np.zeros((deals + 1, 3), np.int64)
    total = 0
    for player in range(players):
        counter = open_stream(CHOICES, 1, player)
        score = len(deck)
        back_to = 0
        for _ in range(tries):
            places = kept[back_to, _PLACES]
            moved = kept[back_to, _MOVED]
            tops = kept[back_to, _TOPS]
            for deal in range(back_to + 1, deals + 1):
                table = packed.deal_on(grid, dealt, (places, moved, tops), deal)
                (places, moved, tops), counter = _play_turn(grid, table, rules, True, counter)
                tried[deal, _PLACES] = places
                tried[deal, _MOVED] = moved
                tried[deal, _TOPS] = tops
            if count_bits(places) - suits <= score:
                score = count_bits(places) - suits
                for deal in range(back_to + 1, deals + 1):
                    for part in range(3):
                        kept[deal, part] = tried[deal, part]
            if score == 0:
                break
            total += score
            counter, back_to = draw(counter, deals)
    return total


def resistance(rules: Rules, suits: int, deck: Deck) -> float:
    return total_score(deck, CODES, rules, suits, _PERSISTENT_PLAYERS, _TRIES) / (_PERSISTENT_PLAYERS * _TRIES)
