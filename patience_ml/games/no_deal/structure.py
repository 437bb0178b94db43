"""Measures of how a No-Deal graph hangs together: dominators and covers."""

import numpy as np

from patience_ml._kernels.marks import allocating_kernel, inner_kernel
from patience_ml._types import Array

_FAR = 1 << 20


@inner_kernel
def dominators(targets: Array, above: Array) -> None:
    """Fill, for each card, the set of cards that every route to it from the top passes.

    A card out of reach gets every bit. The deck has at most 63 cards.
    """
    for card in range(len(targets)):
        above[card] = -1
    above[0] = 1
    changed = True
    while changed:
        changed = False
        for card in range(len(targets)):
            for way in range(2):
                target = int(targets[card, way])
                narrowed = above[target] & (above[card] | 1 << target)
                changed |= narrowed != above[target]
                above[target] = narrowed


@allocating_kernel
def useful_targets(targets: Array, above: Array) -> Array:
    """Turn into a loop each arrow that leads to a dominator of its card, since no path can use it."""
    useful = np.empty((len(targets), 2), np.uint8)
    for card in range(len(targets)):
        for way in range(2):
            target = targets[card, way]
            useful[card, way] = card if above[card] >> int(target) & 1 else target
    return useful


@allocating_kernel
def cover_bound(targets: Array) -> int:
    """Return the most cards that one path from the top and any separate loops can cover.

    It is an assignment problem, solved by shortest augmenting paths: each card takes one of its
    targets or the top for nothing, or stays out at a cost of 1.
    """
    size = len(targets)
    owner = np.empty(size, np.int64)
    taken = np.empty(size, np.int64)
    cost = np.empty(size, np.int64)
    source = np.empty(size, np.int64)
    queue = np.empty(64, np.int64)
    queued = np.empty(size, np.bool_)
    for card in range(size):
        owner[card] = taken[card] = -1
    left_out = 0
    for new in range(size):
        for card in range(size):  # numba takes seconds to compile the filling of a slice.
            cost[card] = _FAR
            queued[card] = False
        queue[0] = new
        head = 0
        tail = 1
        free = -1
        least = _FAR
        while head < tail and least:  # No path costs less than nothing.
            card = queue[head & 63]
            head += 1
            queued[card] = False
            spent = 0 if card == new else cost[taken[card]] - (taken[card] == card and card != 0)
            for choice in range(4):
                target = int(targets[card, choice]) if choice < 2 else (0 if choice == 2 else card)
                price = spent + (target == card and card != 0)
                if price < cost[target]:
                    cost[target] = price
                    source[target] = card
                    if owner[target] < 0:
                        if price < least:
                            free = target
                            least = price
                    elif not queued[owner[target]]:
                        queue[tail & 63] = owner[target]
                        queued[owner[target]] = True
                        tail += 1
        left_out += least
        while free >= 0:
            card = source[free]
            given_up = taken[card]
            owner[free] = card
            taken[card] = free
            free = given_up
    return size - left_out
