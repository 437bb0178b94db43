"""Searching the lines of play that some hops allow. A set of positions has a bit for each.

`arrows[deck, position]` is the set that each card leads to, and all that is known here of the game.
"""

import numpy as np

from patience_ml._kernels.marks import lazy_kernel, step
from patience_ml._kernels.words import count_bits, lowest_bit, without_lowest_bit
from patience_ml._types import Array

_ALL_BUT_THE_TOP = ~1


@lazy_kernel
def turned_chances(arrows: Array, lines: int) -> Array:
    """Return `[deck, position]`: the chance that a player who takes each open way as often turns the card.

    Every line is followed with its chance, down to one in `lines`. Rarer lines pool their chances at the card that
    they reach, and one goes on whenever a pool is full.
    """
    count, size = arrows.shape
    least = 1 / lines
    turned = np.zeros((count, size))
    pools = np.empty(size)
    for deck in range(count):
        for position in range(size):
            pools[position] = least * (position + 0.5) / size  # Pools that began alike would round alike.
        waiting = [(0, _ALL_BUT_THE_TOP, 1.0)]
        while waiting:
            card, face_up, chance = waiting.pop()
            turned[deck, card] += chance
            ways = int(arrows[deck, card]) & face_up
            share = chance / max(count_bits(ways), 1)
            while ways:
                following = lowest_bit(ways)
                ways ^= 1 << following
                if share < least:
                    pools[following] += share
                    if pools[following] < least:
                        continue
                    pools[following] -= least
                waiting.append((following, face_up ^ 1 << following, max(share, least)))
    return turned


@step
def _most_to_come(arrows: Array, card: int, face_up: int) -> int:
    """Return a bound on the cards that can follow one: those within reach, less the dead ends but one.

    Of the cards whose only way leads to the same card, all but one are dead ends too.
    """
    reached = 0
    only_ways = 0
    dead_ends = 0
    unvisited = 1 << card
    while unvisited:
        visited = lowest_bit(unvisited)
        ways = int(arrows[visited]) & face_up
        unvisited ^= 1 << visited | ways & ~reached
        reached |= ways
        if not without_lowest_bit(ways):  # It has no choice.
            dead_ends += ways & ~only_ways == 0
            only_ways |= ways
    return count_bits(reached) - max(dead_ends - 1, 0)


@lazy_kernel
def longest_lines(arrows: Array, most_forks: int) -> tuple[Array, Array]:
    """Return the length of each deck's longest line, and whether the search ended within `most_forks` forks."""
    longest = np.zeros(len(arrows), np.int64)
    is_whole = np.empty(len(arrows), np.bool_)
    for deck in range(len(arrows)):
        forks = 0
        waiting = [(0, _ALL_BUT_THE_TOP, 1)]
        while waiting and forks < most_forks:
            card, face_up, length = waiting.pop()
            longest[deck] = max(longest[deck], length)
            ways = int(arrows[deck, card]) & face_up
            if count_bits(ways) > 1:
                forks += 1
                if length + _most_to_come(arrows[deck], card, face_up) <= longest[deck]:
                    continue
            while ways:
                following = lowest_bit(ways)
                ways ^= 1 << following
                waiting.append((following, face_up ^ 1 << following, length + 1))
        is_whole[deck] = len(waiting) == 0
    return longest, is_whole
