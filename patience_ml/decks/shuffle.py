"""Deck i of seed s: a pure function of (s, i) that no release may change.

The stream is SplitMix64 (Steele, Lea and Flood, 2014) used as a counter-based generator. Bounded
draws use Lemire's multiply-and-reject method, which has no modulo bias.
"""

from typing import Any

import numpy as np

from patience_ml._kernels import lazy_kernel, step
from patience_ml._types import Array, Deck, Decks

# Each use of a seed has a stream of its own, so that no player's choice is tied to the cards.
DECKS, CHOICES, SPLITS, SAMPLES = 0, 1, 2, 3
SPLIT_NAMES = ("train", "validation", "calibration", "test")
TEST_SPLIT = SPLIT_NAMES.index("test")

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_CHUNK = 1 << 16


@step
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@step
def open_stream(purpose: int, seed: int, index: int) -> np.uint64:
    """Return the counter that starts the stream of one deck."""
    family = _mix(_mix(np.uint64(seed) + _GAMMA) + np.uint64(purpose) * _GAMMA)
    return _mix(family + np.uint64(index) * _GAMMA)


@step
def draw(counter: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """Return the advanced counter and a uniform number in [0, bound)."""
    limit = np.uint64(bound)
    while True:
        counter = np.uint64(counter) + _GAMMA
        product = (_mix(counter) >> _HALF) * limit
        low = product & _LOW_HALF
        if low >= limit or low >= (np.uint64(1) << _HALF) % limit:
            return counter, int(np.int64(product >> _HALF))


def raw_draw(counters: Array, number: int, bound: int) -> Array:
    """Return draw `number`, from 1, of many streams at once, supposing that none has to be made again."""
    words: Any = _mix(counters + np.uint64(number) * _GAMMA)  # type: ignore[arg-type]
    return ((words >> _HALF) * np.uint64(bound) >> _HALF).astype(np.intp)


@step
def shuffle(cards: Array, counter: np.uint64) -> np.uint64:
    """Fisher-Yates in place, from the last card down."""
    for last in range(len(cards) - 1, 0, -1):
        counter, other = draw(counter, last + 1)
        here = np.uint64(last)
        there = np.uint64(other)  # Unsigned indices skip numba's wraparound.
        cards[here], cards[there] = cards[there], cards[here]
    return counter


@step
def deal_deck(pack: Array, seed: int, index: int, deck: Array, draws: Array) -> None:
    """Fill `deck` with a shuffle of `pack`. `draws` is scratch of 16 words.

    This is `shuffle`, but with every draw made first, in a loop that LLVM vectorises.
    """
    counter = open_stream(DECKS, seed, index)
    size = len(pack)
    doubtful = 0
    others = draws.view(np.uint8)
    for place in range(size):
        deck[place] = pack[place]
    for done in range((size + 6) & ~7):
        product = (_mix(counter + np.uint64(done + 1) * _GAMMA) >> _HALF) * np.uint64((size - done) & 0xFFFFFFFF)
        others[done] = np.uint8(product >> _HALF)
        doubtful |= int(product & _LOW_HALF < np.uint64(128)) & (done < size)
    if doubtful:  # A draw may have to be made again: about one deck in a million.
        shuffle(deck, counter)
        return
    for first in range(0, size - 1, 8):
        eight = draws[np.uint64(first >> 3)]
        for done in range(first, min(first + 8, size - 1)):
            here = np.uint64(size - 1 - done)
            there = np.uint64(eight & 0xFF)
            deck[here], deck[there] = deck[there], deck[here]
            eight >>= 8


@lazy_kernel
def shuffled(pack: Array, seed: int, start: int, count: int) -> Array:
    """Return decks `start` to `start + count - 1` of a seed, one a row."""
    decks = np.empty((count, len(pack)), np.uint8)
    draws = np.empty(16, np.int64)
    for row in range(count):
        deal_deck(pack, seed, start + row, decks[row], draws)
    return decks


@lazy_kernel
def splits(seed: int, start: int, count: int) -> Array:
    """Return each deck's place in SPLIT_NAMES: seven tenths train, and a tenth goes to each other."""
    numbers = np.empty(count, np.int8)
    for row in range(count):
        numbers[row] = max(0, draw(open_stream(SPLITS, seed, start + row), 10)[1] - 6)
    return numbers


def _narrow(pack: Array, deck: Deck, counters: Array, indices: Array) -> Array:
    """Keep the indices whose shuffles, which settle the last card first, go on agreeing with a deck."""
    cards = np.tile(pack, (len(indices), 1))
    for last in range(len(pack) - 1, 0, -1):
        if not len(indices):
            break
        others = raw_draw(counters, len(pack) - last, last + 1)
        rows = np.arange(len(indices))
        agree = cards[rows, others] == deck[last]
        cards[rows, others] = cards[:, last]
        cards = cards[agree]
        counters = counters[agree]
        indices = indices[agree]
    return indices


def indices_of(pack: Array, decks: Decks, seed: int, count: int) -> list[int | None]:
    """Find a few decks among the first `count` shuffles of a seed, without making those shuffles.

    The one shuffle in a million that drew again is missed.
    """
    found: list[int | None] = [None] * len(decks)
    size = len(pack)
    for start in range(0, count, _CHUNK):
        with np.errstate(over="ignore"):
            indices: Any = np.arange(start, min(count, start + _CHUNK), dtype=np.uint64)
            counters: Any = open_stream(DECKS, seed, indices)
            last_cards = pack[raw_draw(counters, 1, size)]
            for row, deck in enumerate(decks):
                alike = np.flatnonzero(last_cards == deck[-1])
                for index in _narrow(pack, deck, counters[alike], start + alike).tolist():
                    found[row] = index
    return found
