"""The longest game under the plain rules, for decks of up to 63 cards. `search` handles everything else."""

import numpy as np

from patience_ml._kernels.marks import inner_kernel, kernel, lazy_search, step
from patience_ml._kernels.words import count_bits, lowest_bit, only_lowest_bit, without_lowest_bit
from patience_ml._types import Array, Deck, Decks
from patience_ml.games.no_deal.engine.links import Links, load, most_to_follow, new_links, reachable, tabulate
from patience_ml.games.no_deal.graph import BACK, BOUND_COST, FEW_NODES, FORWARD, link
from patience_ml.games.no_deal.structure import cover_bound, dominators, useful_targets

UNLIMITED = 1 << 62
_CARD, _FACE_UP, _LENGTH = range(3)  # The columns of a fork: the way that waits to be tried.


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
            face_up = reachable(links, card, face_up)
            bound += most_to_follow(links, card, face_up, goal - length)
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
    link(deck, links.targets)
    dominators(links.targets, above)
    useful = useful_targets(links.targets, above)
    tabulate(links, useful)
    goal = cover_bound(useful)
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
