"""Kernels for the rare winnable decks: sifting shuffles for them, and building them to order."""

import numpy as np

from patience_ml._kernels.marks import allocating_kernel, inner_kernel, kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array
from patience_ml.decks.shuffle import SAMPLES, deal_deck, draw, open_stream
from patience_ml.games.no_deal.engine.links import load, new_links
from patience_ml.games.no_deal.solver.longest_game import count_wins, has_game_of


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
