"""The longest game under the plain rules, for decks of up to 63 cards. `solver` has the search for all else.

A set of cards is one word, a bit for each position. What a set leads to is looked up seven cards
at a time, in tables made for each deck, which is faster than a loop over its cards.
"""

from typing import NamedTuple

import numpy as np

from patience_ml._kernels import inner_kernel, kernel, lazy_kernel, lazy_search, step
from patience_ml._kernels.words import count_bits, lowest_bit, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array, Deck, Decks
from patience_ml.games.no_deal import graph
from patience_ml.games.no_deal.graph import BACK, BOUND_COST, FEW_NODES, FORWARD

_GROUPS, _GROUP_CARDS = 9, 7
_SUBSETS = 1 << _GROUP_CARDS
MAX_CARDS = _GROUPS * _GROUP_CARDS
UNLIMITED = 1 << 62
_CARD, _FACE_UP, _LENGTH = range(3)  # The columns of a fork: the way that waits to be tried.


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
def _tabulate(links: Links, targets: Array) -> None:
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
    graph.link(deck, links.targets)
    _tabulate(links, links.targets)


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
def _reachable(links: Links, card: int, face_up: int) -> int:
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
def _most_to_follow(links: Links, card: int, reached: int, needed: int) -> int:
    """Return a bound on the cards that can follow `card`. It need not be tight once below `needed`."""
    leading_on = reached & _union(links.feeding, reached)
    if count_bits(reached ^ leading_on) < 2:
        return _matched(links, card, reached, needed)
    return 1 + _matched(links, card, leading_on, needed - 1)  # A game turns one dead end at most.


@step
def _can_wait(links: Links, ways: int, face_up: int) -> int:
    """Return the one of two ways that more cards lead to, since a later card may still reach it."""
    first = only_lowest_bit(ways)
    second = without_lowest_bit(ways)
    feeders = count_bits(links.led_from[np.uint64(lowest_bit(first))] & face_up)
    return first if feeders > count_bits(links.led_from[np.uint64(lowest_bit(second))] & face_up) else second


@inner_kernel
def _seek(links: Links, start: int, goal: int, count_all: bool, budget: int) -> tuple[int, int, int, int]:
    """Seek games of `goal` cards, and leave the first in the trail unless all are to be counted.

    Return how many there are, how many lead back, a bound on the others, and the budget left.
    """
    forks = links.forks
    size = len(links.leads_to)
    card = start
    face_up = ((1 << size) - 1) ^ (1 << start)
    length = 1
    waiting = 0
    found = 0
    cycles = 0
    ceiling = 0
    while budget >= 0:
        links.trail[np.uint64(length - 1)] = card
        budget = budget - BOUND_COST
        ways = links.leads_to[np.uint64(card)] & face_up
        while ways and not without_lowest_bit(ways):  # A forced step is cheaper to take than to bound.
            card = lowest_bit(ways)
            face_up ^= ways
            length += 1
            links.trail[np.uint64(length - 1)] = card
            ways = links.leads_to[np.uint64(card)] & face_up
        bound = length
        if length >= goal:
            leads_back = (links.targets[card, FORWARD] == start) | (links.targets[card, BACK] == start)
            found += 1
            cycles += leads_back
            if not count_all:
                break
        elif ways:
            face_up = _reachable(links, card, face_up)
            bound += _most_to_follow(links, card, face_up, goal - length)
            if bound >= goal:
                other = _can_wait(links, ways, face_up)
                row = np.uint64(waiting)
                forks[row, _CARD] = lowest_bit(other)
                forks[row, _FACE_UP] = face_up ^ other
                forks[row, _LENGTH] = length + 1
                ways ^= other
                card = lowest_bit(ways)
                face_up ^= ways
                length += 1
                waiting += 1
                continue
        ceiling = max(ceiling, bound)
        if not waiting:
            break
        waiting -= 1
        row = np.uint64(waiting)
        card = forks[row, _CARD]
        face_up = forks[row, _FACE_UP]
        length = forks[row, _LENGTH]
    return found, cycles, ceiling, budget


@step
def count_wins(links: Links, start: int) -> tuple[int, int]:
    """Count the winning paths from a card, and those among them whose last card leads back to it."""
    wins, cycles, _, _ = _seek(links, start, len(links.leads_to), True, UNLIMITED)
    return wins, cycles


@step
def has_game_of(links: Links, length: int) -> bool:
    """Tell whether some game turns at least this many cards."""
    return _seek(links, 0, length, False, UNLIMITED)[0] > 0


@lazy_search(FEW_NODES, is_settled=bool)
def longest(links: Links, deck: Deck, budget: int) -> int:
    """Return a deck's longest game, whose cards are then in the trail, or 0 past the budget.

    The goal starts at the cover bound and falls, because a high goal prunes hardest and the answer
    is seldom far below it.
    """
    above = np.empty(len(deck), np.int64)
    graph.link(deck, links.targets)
    graph.dominators(links.targets, above)
    useful = graph.useful_targets(links.targets, above)
    _tabulate(links, useful)
    goal = graph.cover_bound(useful)
    while budget >= 0:
        found, _, ceiling, budget = _seek(links, 0, goal, False, budget)
        if found:
            return goal
        goal = ceiling
    return 0


@lazy_search(FEW_NODES, is_settled=np.all)
def best_lengths(decks: Decks, budget: int) -> Array:
    """Return `longest` for each deck."""
    links = new_links(decks.shape[1])
    lengths = np.empty(len(decks), np.int16)
    for row in range(len(decks)):
        lengths[row] = longest(links, decks[row], budget)
    return lengths


@kernel
def can_reach(decks: Decks, length: int) -> Array:
    """Flag the decks that have a game of at least this length."""
    links = new_links(decks.shape[1])
    flags = np.empty(len(decks), np.bool_)
    for row in range(len(decks)):
        load(links, decks[row])
        flags[row] = has_game_of(links, length)
    return flags
