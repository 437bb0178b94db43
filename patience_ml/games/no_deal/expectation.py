"""The exact mean length of a game whose ways are chosen at random, for decks of up to 63 cards."""

import numpy as np

from patience_ml._kernels import inner_kernel, lazy_search, step
from patience_ml._kernels.words import count_bits, lowest_bit, without_lowest_bit
from patience_ml._types import Array, Deck, Decks
from patience_ml.games.no_deal.graph import BACK, FORWARD, link, targets_of

_LANES = 64
_ALL_LANES = -1
# Rows of the flat lane arrays of `_mean_length`.
_FACE_UP, _CARD, _WAYS, _FORK_FACE_UP, _FORK_CARD = range(0, 5 * _LANES, _LANES)
_CHANCE, _FORK_CHANCE, _TOTAL = range(0, 3 * _LANES, _LANES)


@step
def _step_lanes(lanes: Array, chances: Array, forward: float) -> tuple[int, int]:
    """Turn a card in every lane. Return, a bit a lane, those that forked and those that ended."""
    forked = 0
    ended = 0
    for lane in range(_LANES):
        face_up = lanes[_FACE_UP + lane]
        chance = chances[_CHANCE + lane]
        both = lanes[_WAYS + lane]
        ahead = both & 63
        behind = both >> 8 & 63
        ahead_open = face_up >> ahead & 1
        behind_open = face_up >> behind & 1
        card = ahead if ahead_open else behind
        fork = ahead_open & behind_open
        lanes[_FACE_UP + lane] = face_up & ~(1 << card)
        lanes[_CARD + lane] = card
        lanes[_FORK_FACE_UP + lane] = face_up ^ 1 << behind
        lanes[_FORK_CARD + lane] = behind
        chances[_TOTAL + lane] += chance
        chances[_CHANCE + lane] = chance * (forward if fork else 1.0)
        chances[_FORK_CHANCE + lane] = chance
        forked |= fork << lane
        ended |= (1 ^ (ahead_open | behind_open)) << lane
    return forked, ended


@inner_kernel
def _mean_length(
    ways: Array, forward: float, lanes: Array, chances: Array, forks: Array, shares: Array, budget: int
) -> float:
    """Add up the chances of all the nodes of the game tree, following 64 lines of play at once.

    A plain search branches at each node, and the processor guesses half of those branches wrong.
    Here all lanes step in one vector pass; a fork's other way waits for a lane whose game ends.
    """
    for lane in range(_LANES):
        lanes[_FACE_UP + lane] = 0
        lanes[_CARD + lane] = 0
        chances[_CHANCE + lane] = 0.0
        chances[_TOTAL + lane] = 0.0
    lanes[_FACE_UP] = (1 << len(ways)) - 2
    chances[_CHANCE] = 1.0
    waiting = np.uint64(0)
    one = np.uint64(1)
    ended = 0
    while ended != _ALL_LANES:
        budget -= _LANES - count_bits(ended)
        if budget < 0:
            return np.nan
        for lane in range(_LANES):
            lanes[_WAYS + lane] = ways[np.uint64(lanes[_CARD + lane])]
        forked, ended = _step_lanes(lanes, chances, forward)
        while forked:
            lane = lowest_bit(forked) & 63
            forked = without_lowest_bit(forked)
            forks[waiting, 0] = lanes[_FORK_FACE_UP + lane]
            forks[waiting, 1] = lanes[_FORK_CARD + lane]
            shares[waiting] = chances[_FORK_CHANCE + lane] * (1.0 - forward)
            waiting += one
        while ended and waiting:
            lane = lowest_bit(ended) & 63
            ended = without_lowest_bit(ended)
            waiting -= one
            lanes[_FACE_UP + lane] = forks[waiting, 0]
            lanes[_CARD + lane] = forks[waiting, 1]
            chances[_CHANCE + lane] = shares[waiting]
        idle = ended
        while idle:
            lane = lowest_bit(idle) & 63
            idle = without_lowest_bit(idle)
            lanes[_FACE_UP + lane] = 0
            chances[_CHANCE + lane] = 0.0
    total = 0.0
    for lane in range(_LANES):
        total += chances[_TOTAL + lane]
    return total


def _mean_by_levels(deck: Deck, forward: float, budget: int) -> float:
    """Add up the same tree in NumPy, a level at a time."""
    targets = targets_of(deck).astype(np.int64)
    face_up = np.array([(1 << len(deck)) - 2])
    cards = np.zeros(1, np.int64)
    chances = np.ones(1)
    total = 0.0
    budget -= _LANES - 1  # The kernel pays for all its lanes in its first step.
    while len(cards):
        budget -= len(cards)
        if budget < 0:
            return np.nan
        total += chances.sum()
        ahead, behind = targets[cards].T
        ahead_open = face_up >> ahead & 1 == 1
        behind_open = (face_up >> behind & 1 == 1) & (behind != ahead)
        on = chances * np.where(behind_open, forward, 1.0)
        back = chances * np.where(ahead_open, 1.0 - forward, 1.0)
        cards = np.concatenate([ahead[ahead_open], behind[behind_open]])
        chances = np.concatenate([on[ahead_open], back[behind_open]])
        face_up = np.concatenate([face_up[ahead_open], face_up[behind_open]]) ^ 1 << cards
    return total


def _means_by_levels(decks: Decks, forward: float, budget: int) -> Array:
    return np.array([_mean_by_levels(deck, forward, budget) for deck in decks])


@lazy_search(10_000_000, lambda means: not np.isnan(means).any(), _means_by_levels)
def mean_lengths(decks: Decks, forward: float, budget: int) -> Array:
    """Return each deck's exact mean length when a choice goes forward with this chance, or NaN past the budget."""
    size = decks.shape[1]
    room = (size + 1) * _LANES * _LANES
    lanes = np.zeros(5 * _LANES, np.int64)
    chances = np.zeros(3 * _LANES)
    forks = np.empty((room, 2), np.int64)
    shares = np.empty(room)
    targets = np.empty((size, 2), np.uint8)
    ways = np.empty(size, np.int64)
    means = np.empty(len(decks))
    for row in range(len(decks)):
        link(decks[row], targets)
        for card in range(size):
            ahead = int(targets[card, FORWARD])
            behind = int(targets[card, BACK])
            ways[card] = ahead | (0 if behind == ahead else behind) << 8  # The top card is never open.
        means[row] = _mean_length(ways, forward, lanes, chances, forks, shares, budget)
    return means
