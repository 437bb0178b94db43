"""Kernels for the rare winnable decks: sifting shuffles, building them to order, and telling paths from cycles."""

import numpy as np

from patience_ml._kernels import allocating_kernel, inner_kernel, kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array
from patience_ml.decks.shuffle import SAMPLES, deal_deck, draw, open_stream
from patience_ml.games.no_deal.graph import BACK, FORWARD
from patience_ml.games.no_deal.longest_game import count_wins, has_game_of, load, new_links

KINDS = ("cycle", "top-path", "other-path", "none")
"""A cycle; no cycle but a path from the top card; paths only from other cards; no path."""
WINS, CYCLES, STARTS, COVERS = range(4)


@allocating_kernel
def _arrows(size: int, highest: int) -> Array:
    """Return, for each position and value, the set of the other cards that it leads to."""
    arrows = np.zeros((size, highest + 1), np.int64)
    for card in range(size):
        for value in range(highest + 1):
            arrows[card, value] = (1 << (card + value) % size | 1 << (card - value) % size) & ~(1 << card)
    return arrows


@step
def _all_fed(deck: Array, arrows: Array) -> bool:
    """Tell whether something leads to every card but the top one, as a win needs."""
    fed = 1
    for card in range(len(deck)):
        fed |= arrows[card, deck[card]]
    return fed == (1 << len(deck)) - 1


@kernel
def screen(pack: Array, seed: int, start: int, count: int) -> Array:
    """Return the indices of the winnable decks among some shuffles of a seed.

    In-degrees refute nearly all of them, and the search begins with the matching bound. Both are
    necessary for a win, so no winnable deck is lost; neither is sufficient, so survivors are searched.
    """
    deck = np.empty(len(pack), np.uint8)
    draws = np.empty(16, np.int64)
    links = new_links(len(pack))
    arrows = _arrows(len(pack), pack.max())
    found = [0][:0]
    for index in range(start, start + count):
        deal_deck(pack, seed, index, deck, draws)
        if _all_fed(deck, arrows):
            load(links, deck)
            if has_game_of(links, len(pack)):
                found.append(index)
    return np.array(found, np.int64)


@inner_kernel
def _build(deck: Array, left: Array, arrows: Array, counter: np.uint64) -> float:
    """Deal cards along a random winning path, and return its weight, or 0 if it runs into a corner.

    Each step picks a remaining card and a way to a place still free. A shuffle would have put a
    given card there with a chance of 1 in `cards`; this picks it with 1 in `choices`.
    """
    size = len(deck)
    position = 0
    weight = 1.0
    free = (1 << size) - 2
    for cards in range(size, 1, -1):
        choices = 0
        for value in range(len(left)):
            ways = arrows[position, value] & free
            choices += left[value] * count_bits(ways)
        if not choices:
            return 0.0
        counter, pick = draw(counter, choices)
        weight *= choices / cards
        value = -1
        ways = 0
        while pick >= 0:
            ways = without_lowest_bit(ways)
            while not ways:
                value += 1
                ways = arrows[position, value] & free
            pick -= left[value]
        deck[position] = value
        left[value] = left[value] - 1
        position = lowest_bit(ways)
        free = free ^ only_lowest_bit(ways)
    for value in range(len(left)):
        if left[value]:
            deck[position] = value
    return weight


@kernel
def sample(pack: Array, seed: int, start: int, count: int) -> tuple[Array, Array]:
    """Return winnable decks and their weights, whose sum over `count` estimates the chance of a win.

    A deck with w winning paths is built w ways, so its weight is divided by w.
    """
    size = len(pack)
    decks = np.empty((count, size), np.uint8)
    weights = np.empty(count)
    built = 0
    arrows = _arrows(size, pack.max())
    links = new_links(size)
    copies = np.bincount(pack)
    for index in range(start, start + count):
        weight = _build(decks[built], copies.copy(), arrows, open_stream(SAMPLES, seed, index))
        if weight:
            load(links, decks[built])
            weights[built] = weight / count_wins(links, 0)[0]
            built += 1
    return decks[:built], weights[:built]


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
