"""Finding a few decks among the first shuffles of a seed, without making those shuffles."""

from typing import Any

import numpy as np

from patience_ml._types import Array, Deck, Decks
from patience_ml.decks.pack import Pack
from patience_ml.decks.shuffle import DECKS, open_stream, raw_draw

_CHUNK = 1 << 16


def _narrow(pack: Pack, deck: Deck, counters: Array, indices: Array) -> Array:
    """Keep the indices whose shuffles, which settle the last card first, go on agreeing with a deck."""
    cards = np.tile(pack.array, (len(indices), 1))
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


def indices_of(pack: Pack, decks: Decks, seed: int, count: int) -> list[int | None]:
    """Return each deck's index, if it is below `count`. The one shuffle in a million that drew again is missed."""
    found: list[int | None] = [None] * len(decks)
    size = len(pack)
    for start in range(0, count, _CHUNK):
        with np.errstate(over="ignore"):
            indices: Any = np.arange(start, min(count, start + _CHUNK), dtype=np.uint64)
            counters: Any = open_stream(DECKS, seed, indices)
            last_cards = pack.array[raw_draw(counters, 1, size)]
            for row, deck in enumerate(decks):
                alike = np.flatnonzero(last_cards == deck[-1])
                for index in _narrow(pack, deck, counters[alike], start + alike).tolist():
                    found[row] = index
    return found
