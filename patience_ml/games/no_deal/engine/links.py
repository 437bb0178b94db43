"""A deck's graph as sets, for decks of up to 63 cards, and the bounds that the solver takes from it.

A set of cards is one word, a bit for each position. What a set leads to is looked up seven cards
at a time, in tables made for each deck, which is faster than a loop over its cards.
"""

from typing import NamedTuple

import numpy as np

from patience_ml._kernels.marks import inner_kernel, lazy_kernel, step
from patience_ml._kernels.words import count_bits
from patience_ml._types import Array, Deck
from patience_ml.games.no_deal.graph import BACK, FORWARD, link

_GROUPS, _GROUP_CARDS = 9, 7
_SUBSETS = 1 << _GROUP_CARDS
MAX_CARDS = _GROUPS * _GROUP_CARDS


class Links(NamedTuple):
    """A deck's graph, and room to search it. It is reused from deck to deck."""

    targets: Array
    leads_to: Array
    led_from: Array
    fed: Array  # For each subset of each group, the cards that it leads to,
    fed_twice: Array  # those that two of its cards lead to,
    feeding: Array  # and those that lead to it.
    forks: Array  # The ways not yet tried: next card, face-up cards, length so far.
    trail: Array  # The cards of the line being tried.


@lazy_kernel
def new_links(size: int) -> Links:
    """Return the memory for decks of one size."""
    sets = np.zeros((3, size), np.int64)
    tables = np.zeros((3, _GROUPS * _SUBSETS), np.int64)
    targets = np.zeros((size, 2), np.uint8)
    forks = np.zeros((size + 1, 3), np.int64)
    return Links(targets, sets[0], sets[1], tables[0], tables[1], tables[2], forks, sets[2])


@inner_kernel
def tabulate(links: Links, targets: Array) -> None:
    """Fill the sets and tables from `targets[position, way]`. No path uses a loop, so those are left out."""
    for card in range(len(targets)):
        links.led_from[card] = 0
    for card in range(len(targets)):
        ahead = targets[card, FORWARD]
        behind = targets[card, BACK]
        links.leads_to[card] = (1 << int(ahead) | 1 << int(behind)) & ~(1 << card)
        links.led_from[ahead] |= (ahead != card) << card
        links.led_from[behind] |= (behind != card) << card
    for card in range(len(targets)):
        first = np.uint64(card // _GROUP_CARDS * _SUBSETS)
        count = np.uint64(1 << card % _GROUP_CARDS)
        leads_to = links.leads_to[card]
        led_from = links.led_from[card]
        for without in range(first, first + count):
            fed = links.fed[without]
            links.fed[without + count] = fed | leads_to
            links.fed_twice[without + count] = links.fed_twice[without] | fed & leads_to
            links.feeding[without + count] = links.feeding[without] | led_from


@step
def load(links: Links, deck: Deck) -> None:
    """Fill `links` from a deck."""
    link(deck, links.targets)
    tabulate(links, links.targets)


@step
def _look_up(table: Array, group: int, cards: int) -> int:
    return int(table[np.uint64(group * _SUBSETS + (cards >> group * _GROUP_CARDS & _SUBSETS - 1))])


@step
def _union(table: Array, cards: int) -> int:
    union = 0
    for group in range(_GROUPS):
        union |= _look_up(table, group, cards)
    return union


@step
def reachable(links: Links, card: int, face_up: int) -> int:
    """Return the face-up cards that some route from `card` leads to."""
    reached = frontier = links.leads_to[np.uint64(card)] & face_up
    while frontier:
        frontier = _union(links.fed, frontier) & face_up & ~reached
        reached |= frontier
    return int(reached)


@step
def _matched(links: Links, card: int, reached: int, needed: int) -> int:
    """Return the matching bound on the cards that can follow, or any bound below `needed`.

    A target with one feeder may as well be matched to it, so peel such pairs off; a target left
    without a feeder is lost. Once all have two or more, all can be matched, as no card feeds three.
    """
    feeders = reached | 1 << card
    bound = count_bits(reached)
    while bound >= needed:
        once = 0
        twice = 0
        for group in range(_GROUPS):
            fed = _look_up(links.fed, group, feeders)
            twice = twice | once & fed | _look_up(links.fed_twice, group, feeders)
            once |= fed
        leaves = reached & ~twice
        if not leaves:
            break
        partners = _union(links.feeding, leaves) & feeders
        bound -= count_bits(leaves) - count_bits(partners)
        feeders ^= partners
        reached ^= leaves
    return bound


@step
def most_to_follow(links: Links, card: int, reached: int, needed: int) -> int:
    """Return a bound on the cards that can follow `card`. It need not be tight once below `needed`."""
    leading_on = reached & _union(links.feeding, reached)
    if count_bits(reached ^ leading_on) < 2:
        return _matched(links, card, reached, needed)
    return 1 + _matched(links, card, leading_on, needed - 1)  # A game turns one dead end at most.
