"""Hamiltonian paths and cycles in a deck's graph, under the plain rules."""

import numpy as np

from patience_ml._kernels.marks import inner_kernel, kernel
from patience_ml._types import Array
from patience_ml.games.no_deal.engine.links import load, new_links
from patience_ml.games.no_deal.graph import BACK, FORWARD
from patience_ml.games.no_deal.solver.longest_game import count_wins

KINDS = ("cycle", "top-path", "other-path", "none")
"""A cycle; no cycle but a path from the top card; paths only from other cards; no path."""
WINS, CYCLES, STARTS, COVERS = range(4)


@inner_kernel
def _count_covers(targets: Array, group: Array) -> int:
    """Count the ways to give every card a target of its own: to cover the deck with loops.

    Draw each card as an edge between its targets. A cover exists exactly when every component has
    as many edges as targets, and so one ring, which can be followed either way round.
    """
    size = len(targets)
    covers = 1
    for card in range(size):
        group[card] = card
    for card in range(size):
        if targets[card, FORWARD] == card and size > 1:
            return 0
        ahead = group[targets[card, FORWARD]]
        behind = group[targets[card, BACK]]
        if ahead < 0 and behind < 0:
            return 0
        if ahead == behind and targets[card, FORWARD] != targets[card, BACK]:
            covers *= 2
        joined = -1 if ahead == behind or min(ahead, behind) < 0 else ahead  # -1: it has its ring.
        for other in range(size):
            if group[other] == ahead or group[other] == behind:
                group[other] = joined
    return covers


@kernel
def classify(decks: Array) -> Array:
    """Count each deck's winning paths, cycles, cards that a path can start from, and loop covers."""
    size = decks.shape[1]
    counts = np.zeros((len(decks), 4), np.int64)
    links = new_links(size)
    group = np.empty(size, np.int64)
    for row in range(len(decks)):
        load(links, decks[row])
        counts[row, WINS], counts[row, CYCLES] = count_wins(links, 0)
        counts[row, COVERS] = _count_covers(links.targets, group)
        for start in range(size):  # A cycle can be entered anywhere.
            counts[row, STARTS] += 1 if counts[row, CYCLES] else count_wins(links, start)[0] > 0
    return counts


def kinds_of(counts: Array) -> Array:
    """Return each deck's index in KINDS."""
    return np.select([counts[:, CYCLES] > 0, counts[:, WINS] > 0, counts[:, STARTS] > 0], [0, 1, 2], 3)


@kernel
def next_orders(deck: Array, count: int) -> tuple[Array, bool]:
    """Return up to `count` distinct orders from `deck` on, advancing it, and whether any remain."""
    orders = np.empty((count, len(deck)), np.uint8)
    for row in range(count):
        orders[row] = deck
        rise = len(deck) - 2
        while rise >= 0 and deck[rise] >= deck[rise + 1]:
            rise -= 1
        if rise < 0:
            return orders[: row + 1], False
        above = len(deck) - 1
        while deck[above] <= deck[rise]:
            above -= 1
        deck[rise], deck[above] = deck[above], deck[rise]
        deck[rise + 1 :] = deck[rise + 1 :][::-1].copy()
    return orders, True
