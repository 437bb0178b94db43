"""The rules of No-Deal and all its variations, and its three strategies, for up to 128 cards."""

from typing import NamedTuple

import numpy as np

from patience_ml._kernels import inner_kernel, kernel, lazy_kernel, step
from patience_ml._kernels.words import as_word, count_bits
from patience_ml._types import Array, Deck, Decks
from patience_ml.decks.shuffle import CHOICES, draw, open_stream
from patience_ml.games.no_deal.graph import BACK, FORWARD, link

NO_FLIP = -1
BEYOND = 1 << 20
"""More cards than any game can turn."""
POLICIES = ("random", "forward-biased", "less-visited")
RANDOM, FORWARD_BIASED, LESS_VISITED = range(3)
FORWARD_CHANCE = (1 / 2, 2 / 3)
CLOSED, TURN, REPEAT, CONCEDE = range(4)
"""What going one way would do."""


class Rules(NamedTuple):
    """The rules that a deck is played under. The pack is a separate matter."""

    win_at: int
    """The game is won when this many cards have been turned, or when all are face down."""
    repeats: int = 0
    """How often a player may land on a face-down card and go on from it."""
    concede: bool = False
    """Whether a player without repeats may end the game by choosing a face-down card."""
    flip_rank: int = NO_FLIP
    """Each card of this rank turns the whole deck over, the first time that it is turned."""


class State(NamedTuple):
    """A game in progress. Sets of cards take two words, and positions are those at the start."""

    position: int
    length: int
    down_low: int
    down_high: int
    spent_low: int  # The special cards that have flipped the deck.
    spent_high: int
    repeats: int  # Those left, or -1 once the player has conceded.
    mirrored: int


@step
def holds(low: int, high: int, card: int) -> int:
    return (high if card >= 64 else low) >> (card & 63) & 1


@step
def is_down(state: State, card: int) -> int:
    return holds(state.down_low, state.down_high, card)


@step
def has_won(state: State, size: int, rules: Rules) -> bool:
    return state.length >= rules.win_at or count_bits(state.down_low) + count_bits(state.down_high) == size


@step
def _turn(state: State, deck: Deck, rules: Rules, card: int) -> State:
    size = len(deck)
    low = as_word(int(card < 64) << (card & 63))
    high = as_word(int(card >= 64) << (card & 63))
    _, length, down_low, down_high, spent_low, spent_high, repeats, mirrored = state
    turned = State(card, length + 1, down_low | low, down_high | high, spent_low, spent_high, repeats, mirrored)
    if deck[card] != rules.flip_rank or holds(spent_low, spent_high, card) or has_won(turned, size, rules):
        return turned
    flipped_low = turned.down_low ^ (-1 if size >= 64 else (1 << size) - 1)
    flipped_high = turned.down_high ^ (0 if size <= 64 else as_word(~(-2 << size - 65)))
    return State(card, length + 1, flipped_low, flipped_high, spent_low | low, spent_high | high, repeats, 1 - mirrored)


@step
def begin(deck: Deck, rules: Rules) -> State:
    """Turn the top card."""
    zero = as_word(0)
    return _turn(State(zero, zero, zero, zero, zero, zero, rules.repeats, zero), deck, rules, zero)


@step
def target_of(state: State, targets: Array, way: int) -> int:
    return int(np.int64(targets[np.uint64(state.position), np.uint64(way ^ state.mirrored)]))


@step
def options(state: State, targets: Array, rules: Rules) -> tuple[int, int]:
    """Return what going forward and going back would do. Both are CLOSED when the game is over."""
    ahead = is_down(state, target_of(state, targets, FORWARD))
    behind = is_down(state, target_of(state, targets, BACK))
    if state.repeats < 0 or has_won(state, len(targets), rules):
        return CLOSED, CLOSED
    onto_down = REPEAT if state.repeats else CONCEDE if rules.concede and not ahead & behind else CLOSED
    return onto_down if ahead else TURN, onto_down if behind else TURN


@step
def advance(state: State, deck: Deck, targets: Array, rules: Rules, way: int) -> State:
    """Go a way that is not CLOSED."""
    card = target_of(state, targets, way)
    if not is_down(state, card):
        return _turn(state, deck, rules, card)
    _, length, down_low, down_high, spent_low, spent_high, repeats, mirrored = state
    return State(card, length, down_low, down_high, spent_low, spent_high, repeats - 1, mirrored)


@step
def preferred(ahead: int, behind: int) -> int:
    """Return the way that every strategy takes, or -1 if it has a choice.

    A player who may concede does. Otherwise a face-up card comes before a repeat.
    """
    if ahead == behind:
        return -1
    if ahead == CONCEDE or behind == CONCEDE:
        return FORWARD if ahead == CONCEDE else BACK
    return FORWARD if ahead == TURN else BACK


@step
def less_visited(state: State, size: int, window: int) -> int:
    """Go forward if fewer of the cards ahead are face down than of those behind."""
    balance = 0
    ahead = state.position
    behind = state.position
    for _ in range(window):
        ahead = ahead + 1 if ahead + 1 < size else 0
        behind = behind - 1 if behind else size - 1
        balance += is_down(state, ahead) - is_down(state, behind)
    return FORWARD if (-balance if state.mirrored else balance) < 0 else BACK


@step
def window_of(deck: Deck) -> int:
    """Return how far `less-visited` looks: as far as a card can lead."""
    highest = 0
    for value in deck:
        highest = max(highest, int(value))
    return highest


@step
def most_moves(size: int, rules: Rules) -> int:
    """Return a bound on a game's moves. It ends, because each special card flips the deck only once."""
    return size * (1 if rules.flip_rank == NO_FLIP else size + 1) + rules.repeats + 1


@inner_kernel
def _play(deck: Deck, targets: Array, rules: Rules, policy: int, counter: np.uint64, line: Array) -> tuple[State, int]:
    """Play a strategy. Return the end of the game and the number of ways written to `line`."""
    state = begin(deck, rules)
    moves = 0
    window = window_of(deck) if policy == LESS_VISITED else 0
    while True:
        ahead, behind = options(state, targets, rules)
        if ahead == CLOSED and behind == CLOSED:
            return state, moves
        way = preferred(ahead, behind)
        if way < 0 and policy == LESS_VISITED:
            way = less_visited(state, len(deck), window)
        elif way < 0:
            counter, face = draw(counter, 2 if policy == RANDOM else 3)
            way = BACK if face == 0 else FORWARD
        state = advance(state, deck, targets, rules, way)
        line[moves] = way
        moves += 1


@lazy_kernel
def play_all(
    decks: Decks, rules: Rules, policy: int, seed: int, start: int, keep_ways: bool
) -> tuple[Array, Array, Array, Array]:
    """Return each game's length and whether it was won; then, if kept, all the ways and where each game's end."""
    count, size = decks.shape
    lengths = np.empty(count, np.int16)
    won = np.empty(count, np.bool_)
    ways = np.empty(most_moves(size, rules) * (count if keep_ways else 1), np.uint8)
    ends = np.empty(count, np.int64)
    targets = np.empty((size, 2), np.uint8)
    kept = 0
    for row in range(count):
        link(decks[row], targets)
        end, moves = _play(decks[row], targets, rules, policy, open_stream(CHOICES, seed, start + row), ways[kept:])
        lengths[row] = end.length
        won[row] = has_won(end, size, rules)
        kept += moves * keep_ways
        ends[row] = kept
    return lengths, won, ways[:kept], ends


@kernel
def turned_shares(decks: Decks, rules: Rules, seed: int, start: int, games: int) -> Array:
    """Return `[deck, position]`: the share of some games by the random policy that land on each card."""
    count, size = decks.shape
    shares = np.zeros((count, size), np.float32)
    targets = np.empty((size, 2), np.uint8)
    line = np.empty(most_moves(size, rules), np.uint8)
    for row in range(count):
        link(decks[row], targets)
        shares[row, 0] = 1
        for game in range(games):
            counter = open_stream(CHOICES, seed, (start + row) * games + game)
            _, moves = _play(decks[row], targets, rules, RANDOM, counter, line)
            position = 0
            for way in line[:moves]:
                position = targets[position, way]
                shares[row, position] += 1 / games
    return shares
