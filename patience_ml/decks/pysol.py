"""The decks behind PySolFC's deal numbers."""

import random
import re
from collections.abc import Iterable, Iterator

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import Pack

_FIRST_MERSENNE_DEAL = 32_000
_LAST_DEAL = 10**20 - 1


def pysol_deck(pack: Pack, number: int) -> Array:
    """Return a deal as the cards of a full pack, first dealt first. Below 32000 they are KPatience's deals too."""
    if number < _FIRST_MERSENNE_DEAL:
        cards, state = list(ENCODINGS["microsoft"]), number
        for last in range(51, 0, -1):
            state = (214013 * state + 2531011) % 2**31
            other = (state >> 16) % (last + 1)
            cards[last], cards[other] = cards[other], cards[last]
    else:
        cards, source = list(ENCODINGS["pysol"]), random.Random(number)
        for last in range(51, 0, -1):
            other = int(source.random() * (last + 1))
            cards[last], cards[other] = cards[other], cards[last]
    deck = np.array(cards[::-1], np.uint8)
    return deck if pack.suited else deck // 4 + 1


def deal_numbers(deals: int | str | Iterable[int | str]) -> Iterator[int]:
    """Expand a number, text such as `1-1000,11982`, or several of those."""
    items = deals if isinstance(deals, Iterable) and not isinstance(deals, str) else [deals]
    for item in items:
        for part in str(item).split(","):
            match = re.fullmatch(r"\s*#?([0-9]{1,20})\s*(?:-\s*([0-9]{1,20})\s*)?", part)
            first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
            if not 1 <= first <= last <= _LAST_DEAL:
                raise SettingError(
                    f"a deal is a number from 1 up, of at most 20 digits, or a range such as 1-1000, not {part!r}"
                )
            yield from range(first, last + 1)
