"""Fast exact answers under the plain rules, for decks of up to 63 cards.

A set of cards is one word, a bit for each position. `search` handles everything else.
"""

from typing import NamedTuple

import numpy as np

from patience_ml._jit import count_bits, inner_kernel, kernel, lowest_bit, step
from patience_ml._types import Array
from patience_ml.games.no_deal.graph import BACK, BOUND_COST, FORWARD, link

MAX_CARDS = 63
UNLIMITED = 1 << 62
_LANES = 64
# Rows of the flat lane arrays of `_mean_length`.
_FACE_UP, _CARD, _AHEAD, _BEHIND, _FORK_FACE_UP, _FORK_CARD = range(0, 6 * _LANES, _LANES)
_CHANCE, _FORK_CHANCE, _TOTAL = range(0, 3 * _LANES, _LANES)


class Links(NamedTuple):
    """A deck's graph as sets, and room to search it. It is reused from deck to deck."""

    targets: Array
    leads_to: Array
    led_from: Array
    forks: Array  # The ways not yet tried: next card, face-up cards, length so far.
    trail: Array  # The cards of the line being tried.


@kernel
def new_links(size: int) -> Links:
    """Return the memory for decks of one size."""
    sets = np.zeros((3, size + 1), np.int64)
    return Links(
        np.zeros((size, 2), np.uint8), sets[0, :size], sets[1, :size], np.zeros((size + 1, 3), np.int64), sets[2]
    )


@inner_kernel
def load(links: Links, deck: Array) -> None:
    """Fill `links` from a deck."""
    link(deck, links.targets)
    for card in range(len(deck)):
        links.led_from[card] = 0
    for card in range(len(deck)):
        ahead, behind = links.targets[card, FORWARD], links.targets[card, BACK]
        links.leads_to[card] = 1 << int(ahead) | 1 << int(behind)
        links.led_from[ahead] |= 1 << card
        links.led_from[behind] |= 1 << card


@step
def _union(sets: Array, cards: int) -> int:
    union = 0
    while cards:
        union |= sets[np.uint64(lowest_bit(cards))]
        cards &= cards - 1
    return union


@step
def _reachable(links: Links, card: int, face_up: int) -> int:
    reached = frontier = links.leads_to[np.uint64(card)] & face_up
    while frontier:
        frontier = _union(links.leads_to, frontier) & face_up & ~reached
        reached |= frontier
    return int(reached)


@step
def _bound(links: Links, card: int, reached: int, needed: int) -> int:
    """Return the matching bound on the cards that can follow, or any bound below `needed`.

    A target with one feeder may as well be matched to it, so peel such pairs off; a target left
    without a feeder is lost. Once all have two or more, all can be matched, as no card feeds three.
    """
    feeders, bound = reached | 1 << card, count_bits(reached)
    while bound >= needed:
        once, twice, rest = 0, 0, feeders
        while rest:
            targets = links.leads_to[np.uint64(lowest_bit(rest))]
            once, twice, rest = once | targets, twice | once & targets, rest & rest - 1
        leaves = reached & ~twice
        if not leaves:
            break
        partners = _union(links.led_from, leaves) & feeders
        bound -= count_bits(leaves) - count_bits(partners)
        feeders, reached = feeders ^ partners, reached ^ leaves
    return bound


@inner_kernel
def _seek(links: Links, start: int, goal: int, count_all: bool, budget: int) -> tuple[int, int, int, int]:
    """Seek games of `goal` cards, and leave the first in the trail unless all are to be counted.

    Return how many there are, how many lead back, a bound on the others, and the budget left.
    """
    forks, size = links.forks, len(links.leads_to)
    card, face_up, length = start, (1 << size) - 1 ^ 1 << start, 1
    waiting, found, cycles, ceiling = 0, 0, 0, 0
    while budget >= 0:
        links.trail[np.uint64(length - 1)], budget = card, budget - BOUND_COST
        ways = links.leads_to[np.uint64(card)] & face_up
        while ways and not ways & ways - 1:  # A forced step is cheaper to take than to bound.
            card, face_up, length = lowest_bit(ways), face_up ^ ways, length + 1
            links.trail[np.uint64(length - 1)] = card
            ways = links.leads_to[np.uint64(card)] & face_up
        bound = length
        if length >= goal:
            found, cycles = found + 1, cycles + (links.leads_to[card] >> start & 1)
            if not count_all:
                break
        elif ways:
            face_up = _reachable(links, card, face_up)
            bound += _bound(links, card, face_up, goal - length)
            if bound >= goal:
                other = ways & ways - 1
                row = np.uint64(waiting)
                forks[row, 0], forks[row, 1], forks[row, 2] = lowest_bit(other), face_up ^ other, length + 1
                card, face_up, length, waiting = lowest_bit(ways), face_up ^ ways ^ other, length + 1, waiting + 1
                continue
        ceiling = max(ceiling, bound)
        if not waiting:
            break
        waiting -= 1
        row = np.uint64(waiting)
        card, face_up, length = forks[row, 0], forks[row, 1], forks[row, 2]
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


@inner_kernel
def longest(links: Links, budget: int) -> int:
    """Return the longest game, whose cards are then in the trail, or 0 past the budget.

    The goal starts at the matching bound and falls, because a high goal prunes hardest and the
    answer is seldom far below it.
    """
    goal = 1 + _bound(links, 0, _reachable(links, 0, (1 << len(links.leads_to)) - 2), 0)
    while budget >= 0:
        found, _, ceiling, budget = _seek(links, 0, goal, False, budget)
        if found:
            return goal
        goal = ceiling
    return 0


@kernel
def best_lengths(decks: Array, budget: int) -> Array:
    """Return `longest` for each deck."""
    links, lengths = new_links(decks.shape[1]), np.empty(len(decks), np.int16)
    for row in range(len(decks)):
        load(links, decks[row])
        lengths[row] = longest(links, budget)
    return lengths


@kernel
def can_reach(decks: Array, length: int) -> Array:
    """Flag the decks that have a game of at least this length."""
    links, flags = new_links(decks.shape[1]), np.empty(len(decks), np.bool_)
    for row in range(len(decks)):
        load(links, decks[row])
        flags[row] = has_game_of(links, length)
    return flags


@step
def _step_lanes(lanes: Array, chances: Array, forward: float) -> tuple[int, int]:
    """Turn a card in every lane. Return, a bit a lane, those that forked and those that ended."""
    forked, ended = 0, 0
    for lane in range(_LANES):
        face_up, chance = lanes[_FACE_UP + lane], chances[_CHANCE + lane]
        both = lanes[_AHEAD + lane]
        ahead, behind = both & 63, both >> 8 & 63
        ahead_open, behind_open = face_up >> ahead & 1, face_up >> behind & 1
        card, fork = ahead if ahead_open else behind, ahead_open & behind_open
        lanes[_FACE_UP + lane], lanes[_CARD + lane] = face_up & ~(1 << card), card
        lanes[_FORK_FACE_UP + lane], lanes[_FORK_CARD + lane] = face_up ^ 1 << behind, behind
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
        lanes[_FACE_UP + lane], lanes[_CARD + lane] = 0, 0
        chances[_CHANCE + lane], chances[_TOTAL + lane] = 0.0, 0.0
    lanes[_FACE_UP], chances[_CHANCE], waiting = (1 << len(ways)) - 2, 1.0, np.uint64(0)
    one, ended = np.uint64(1), 0
    while ended != -1:
        budget -= _LANES - count_bits(ended)
        if budget < 0:
            return np.nan
        for lane in range(_LANES):
            lanes[_AHEAD + lane] = ways[np.uint64(lanes[_CARD + lane])]
        forked, ended = _step_lanes(lanes, chances, forward)
        while forked:
            lane, forked = lowest_bit(forked) & 63, forked & forked - 1
            forks[waiting, 0], forks[waiting, 1] = lanes[_FORK_FACE_UP + lane], lanes[_FORK_CARD + lane]
            shares[waiting], waiting = chances[_FORK_CHANCE + lane] * (1.0 - forward), waiting + one
        while ended and waiting:
            lane, ended, waiting = lowest_bit(ended) & 63, ended & ended - 1, waiting - one
            lanes[_FACE_UP + lane], lanes[_CARD + lane] = forks[waiting, 0], forks[waiting, 1]
            chances[_CHANCE + lane] = shares[waiting]
        idle = ended
        while idle:
            lane, idle = lowest_bit(idle) & 63, idle & idle - 1
            lanes[_FACE_UP + lane], chances[_CHANCE + lane] = 0, 0.0
    total = 0.0
    for lane in range(_LANES):
        total += chances[_TOTAL + lane]
    return total


@kernel
def mean_lengths(decks: Array, forward: float, budget: int) -> Array:
    """Return each deck's exact mean length when a choice goes forward with this chance, or NaN past the budget."""
    size = decks.shape[1]
    room = (size + 1) * _LANES * _LANES
    lanes, chances = np.zeros(6 * _LANES, np.int64), np.zeros(3 * _LANES)
    forks, shares = np.empty((room, 2), np.int64), np.empty(room)
    targets, ways, means = np.empty((size, 2), np.uint8), np.empty(size, np.int64), np.empty(len(decks))
    for row in range(len(decks)):
        link(decks[row], targets)
        for card in range(size):
            ahead, behind = int(targets[card, FORWARD]), int(targets[card, BACK])
            ways[card] = ahead | (0 if behind == ahead else behind) << 8  # The top card is never open.
        means[row] = _mean_length(ways, forward, lanes, chances, forks, shares, budget)
    return means
