"""The plain algorithm for each job, compiled with numba: the baselines of the benchmarks."""

import numpy as np
from numba import njit, types
from numba.typed import Dict


@njit(inline="always")
def _discard_all(piles, heights):
    again = True
    while again:
        again = False
        for low in range(4):
            for high in range(4):
                if heights[low] and heights[high]:
                    a, b = piles[low, heights[low] - 1], piles[high, heights[high] - 1]
                    if a >> 4 == b >> 4 and a < b:
                        heights[low] -= 1
                        again = True


@njit(inline="always")
def _deal(piles, heights, deck, dealt):
    for pile in range(4):
        card = deck[4 * dealt + pile]
        piles[pile, heights[pile]] = 16 * (card % 4) + (card // 4 if card >= 4 else 13)
        heights[pile] += 1


@njit
def patience_scores(decks):
    """Play the standard policy, one deck at a time."""
    scores = np.empty(len(decks), np.int64)
    piles, heights = np.zeros((4, 14), np.int64), np.zeros(4, np.int64)
    for row in range(len(decks)):
        heights[:] = 0
        for dealt in range(13):
            _deal(piles, heights, decks[row], dealt)
            while True:
                _discard_all(piles, heights)
                gap = source = -1
                for pile in range(3, -1, -1):
                    if heights[pile] == 0:
                        gap = pile
                    elif heights[pile] > 1 and piles[pile, heights[pile] - 1] & 15 == 13:
                        source = pile
                if gap < 0 or source < 0:
                    break
                heights[source] -= 1
                piles[gap, 0], heights[gap] = piles[source, heights[source]], 1
        scores[row] = heights[0] + heights[1] + heights[2] + heights[3] - 4
    return scores


@njit
def _aces_up(deck, dealt, stack, sizes, depth, seen):
    piles, heights = stack[depth], sizes[depth]
    _discard_all(piles, heights)
    key = dealt
    for pile in range(4):
        for index in range(heights[pile]):
            key = key * 1_000_003 + piles[pile, index]
        key = key * 1_000_003 + 64
    if key in seen:
        return 48
    seen[key] = True
    best = heights[0] + heights[1] + heights[2] + heights[3] - 4 if dealt == 13 else 48
    for action in range(17):
        source, gap = action // 4, action % 4
        if best == 0 or (dealt == 13 if action == 16 else heights[source] < 2 or heights[gap] > 0):
            continue
        for pile in range(4):
            sizes[depth + 1, pile] = heights[pile]
            for index in range(heights[pile]):
                stack[depth + 1, pile, index] = piles[pile, index]
        if action == 16:
            _deal(stack[depth + 1], sizes[depth + 1], deck, dealt)
        else:
            sizes[depth + 1, source] -= 1
            stack[depth + 1, gap, 0], sizes[depth + 1, gap] = piles[source, heights[source] - 1], 1
        best = min(best, _aces_up(deck, dealt + (action == 16), stack, sizes, depth + 1, seen))
    return best


@njit
def aces_up_best_scores(decks):
    """Search every line of play, with a transposition table."""
    scores = np.empty(len(decks), np.int64)
    stack, sizes = np.zeros((128, 4, 14), np.int64), np.zeros((128, 4), np.int64)
    for row in range(len(decks)):
        seen = Dict.empty(types.int64, types.boolean)
        scores[row] = _aces_up(decks[row], np.int64(0), stack, sizes, np.int64(0), seen)
    return scores


@njit
def best_lengths(decks):
    """Chatham's backtracking: try every line until one wins."""
    size = decks.shape[1]
    lengths = np.ones(len(decks), np.int64)
    targets, positions, tried = (
        np.empty((size, 2), np.int64),
        np.zeros(size + 1, np.int64),
        np.zeros(size + 1, np.int64),
    )
    for row in range(len(decks)):
        for card in range(size):
            targets[card, 0], targets[card, 1] = (card + decks[row, card]) % size, (card - decks[row, card]) % size
        down, depth, best, tried[0] = 1, 0, 1, 0
        while depth >= 0 and best < size:
            if tried[depth] == 2:
                down ^= 1 << positions[depth]
                depth -= 1
                continue
            card = targets[positions[depth], tried[depth]]
            tried[depth] += 1
            if not down >> card & 1:
                depth += 1
                down, positions[depth], tried[depth] = down | 1 << card, card, 0
                best = max(best, depth + 1)
        lengths[row] = best
    return lengths


@njit
def expected_lengths(decks):
    """Add up the whole game tree."""
    size = decks.shape[1]
    means, targets = np.zeros(len(decks)), np.empty((size, 2), np.int64)
    positions, downs, chances = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    for row in range(len(decks)):
        for card in range(size):
            targets[card, 0], targets[card, 1] = (card + decks[row, card]) % size, (card - decks[row, card]) % size
        positions[0], downs[0], chances[0], waiting, total = 0, 0, 1.0, 1, 0.0
        while waiting:
            waiting -= 1
            card, down, chance = positions[waiting], downs[waiting], chances[waiting]
            while True:
                total += chance
                down |= 1 << card
                ahead, behind = targets[card, 0], targets[card, 1]
                if not down >> ahead & 1:
                    card = ahead
                    if not down >> behind & 1:
                        chance /= 2
                        positions[waiting], downs[waiting], chances[waiting] = behind, down, chance
                        waiting += 1
                elif not down >> behind & 1:
                    card = behind
                else:
                    break
        means[row] = total
    return means
