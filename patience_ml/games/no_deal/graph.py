"""A No-Deal deck as a graph: each card points at the two cards that it leads to.

The solver and the features share these measures. None of them plays the game.
"""

import numpy as np

from patience_ml._kernels import allocating_kernel, inner_kernel, lazy_kernel, step
from patience_ml._types import Array, Deck

FORWARD, BACK = 0, 1
FEW_NODES = 200_000
"""The interpreter searches so many in under three seconds, and they settle 99 decks in 100."""
BOUND_COST = 16
"""The nodes that a search charges to its budget for working out a bound."""
_FAR = 1 << 20


@step
def link(deck: Deck, targets: Array) -> None:
    """Fill `targets[position, way]`."""
    size = len(deck)
    for position in range(size):
        value = int(deck[position])
        if value >= size:
            value %= size
        ahead = position + value
        behind = position - value
        targets[position, FORWARD] = ahead - size if ahead >= size else ahead
        targets[position, BACK] = behind + size if behind < 0 else behind


@lazy_kernel
def targets_of(deck: Deck) -> Array:
    """Return `targets[position, way]`. They are unsigned, so indexing by them needs no checks."""
    targets = np.empty((len(deck), 2), np.uint8)
    link(deck, targets)
    return targets


@allocating_kernel
def new_scratch() -> Array:
    """Return the working rows of `matching_bound`."""
    return np.zeros((4, 132), np.uint8)


@step
def _root(parents: Array, card: np.uint8) -> np.uint8:
    while parents[card] != card:
        parents[card] = parents[parents[card]]
        card = parents[card]
    return card


@inner_kernel
def matching_bound(targets: Array, closed: Array, start: int, anywhere: bool, scratch: Array) -> tuple[int, int]:
    """Return a bound on the cards that can follow `start`, and how many are within its reach.

    No path enters a `closed` card, and `start` must be one. Each card on a path feeds the next, so
    a path matches cards to targets. Draw each reachable card as an edge between its open targets:
    a component with v targets and e edges matches at most min(v, e) of them, which is v unless it
    is a tree. With `anywhere`, every open card counts as reachable.
    """
    queue = scratch[0]
    seen = scratch[1]
    parents = scratch[2]
    full = scratch[3]
    size = len(targets)
    for card in range(size):
        seen[card] = closed[card]
        parents[card] = card
        full[card] = closed[card]
    queue[0] = start
    done = 0
    found = 1
    while done < found:
        card = queue[np.uint64(done)]
        done += 1
        for way in range(2):  # No branch: the target is always written, and kept if it is new.
            target = targets[card, way]
            queue[np.uint64(found)] = target
            found += 1 - int(seen[target])
            seen[target] = 1
    for card in range(size if anywhere else 0):
        queue[found] = card
        found += 1 - int(seen[card])
    # A closed target counts as a component that is already full, so it needs no case of its own.
    matched = 0
    for index in range(found):
        card = queue[index]
        ahead = targets[card, FORWARD]
        behind = targets[card, BACK]
        # A card cannot feed itself: such an arrow counts as one to the closed `start`.
        ahead = _root(parents, np.uint8(start) if ahead == card else ahead)
        behind = _root(parents, np.uint8(start) if behind == card else behind)
        matched += 1 - int(full[ahead] & full[behind])
        full[behind] = full[ahead] | full[behind] | (ahead == behind)
        parents[ahead] = behind
    return matched, found - 1


@inner_kernel
def count_feeders(targets: Array, feeders: Array) -> None:
    """Count the other cards that lead to each card: its in-degree."""
    for card in range(len(targets)):
        feeders[card] = 0
    for card in range(len(targets)):
        ahead = targets[card, FORWARD]
        behind = targets[card, BACK]
        feeders[ahead] += ahead != card
        feeders[behind] += behind != ahead


@allocating_kernel
def top_bound(targets: Array) -> tuple[int, int]:
    """Return the matching bound on a whole game, and the cards within reach, the top one included."""
    closed = np.zeros(len(targets), np.uint8)
    closed[0] = 1
    matched, reached = matching_bound(targets, closed, 0, False, new_scratch())
    return matched + 1, reached + 1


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
