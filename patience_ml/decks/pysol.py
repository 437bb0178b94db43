"""The decks behind the deal numbers of PySolFC and KPatience."""

import random
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from patience_ml._errors import SettingError, one_of
from patience_ml._types import Array
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import Pack

APPS = ("pysol", "kpatience")
LAST_KPATIENCE_DEAL = 2**31 - 1
_LAST_MS_DEAL = 2**33 - 1
_FIRST_MERSENNE_DEAL = 32_000
_RANGE = re.compile(r"\s*(?:#\s*)?(ms)?([0-9]{1,20})\s*(?:-\s*(?:#\s*)?(ms)?([0-9]{1,20})\s*)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<![0-9,])[0-9]{1,3}(?:,[0-9]{3})+(?!,?[0-9])")


class DealNumber(NamedTuple):
    """A numbered deal, as PySolFC writes it."""

    number: int
    ms: bool = False

    def __str__(self) -> str:
        return f"ms{self.number}" if self.ms else str(self.number)


def _microsoft_draws(number: int) -> Iterator[int]:
    """Yield the draws of Microsoft's generator, with PySolFC's extension of it to numbers of 33 bits."""
    state = number
    while True:
        state = (214013 * state + 2531011) % 2**32
        draw = state >> 16
        if number < 2**31:
            yield draw & 0x7FFF
        elif number < 2**32:
            yield draw | 0x8000
        else:
            yield draw + 1


def pysol_deck(pack: Pack, deal: DealNumber) -> Array:
    """Return a deal as the cards of a full pack, first dealt first."""
    counts = range(52, 1, -1)
    if deal.ms or deal.number < _FIRST_MERSENNE_DEAL:
        cards = list(ENCODINGS["microsoft"].values())
        others = [draw % count for count, draw in zip(counts, _microsoft_draws(deal.number), strict=False)]
    else:
        cards = list(ENCODINGS["pysol"].values())
        source = random.Random(deal.number)
        others = [int(source.random() * count) for count in counts]
    for count, other in zip(counts, others, strict=True):
        cards[count - 1], cards[other] = cards[other], cards[count - 1]
    deck = np.array(cards[::-1], np.uint8)
    return deck if pack.suited else deck // 4 + 1


def nth_deal(number: int, app: str | None) -> DealNumber:
    """Return the deal that an app shows under a bare number."""
    if app == "kpatience" and number > LAST_KPATIENCE_DEAL:
        raise SettingError(f"KPatience's deals run from 1 to {LAST_KPATIENCE_DEAL}, so it has no deal {number}")
    return DealNumber(number, ms=app == "kpatience")


def _read_range(text: str, app: str | None) -> tuple[range, bool]:
    """Return the numbers of one deal or range, and whether they are of the Microsoft shuffle."""
    match = _RANGE.fullmatch(text)
    numbers = range(int(match[2]), int(match[4] or match[2]) + 1) if match else range(0)
    if not match or not numbers or 0 in numbers or (match[3] and not match[1]):
        raise SettingError(
            "a deal is a number from 1 up, of at most 20 digits, or a range, "
            f"as in 617, ms617, 1-1000 or ms1-1000, not {text[:60]!r}"
        )
    last = nth_deal(numbers[-1], app)
    if match[1] and last.number > _LAST_MS_DEAL:
        raise SettingError(f"PySolFC's ms deals run from ms1 to ms{_LAST_MS_DEAL}, so there is no ms{last.number}")
    differing = range(max(numbers[0], _FIRST_MERSENNE_DEAL), min(numbers[-1], LAST_KPATIENCE_DEAL) + 1)
    if differing and app is None and not match[1]:
        raise SettingError(f"the apps deal {differing[0]} differently: pass --app pysol or --app kpatience")
    return numbers, last.ms or bool(match[1])


def deal_numbers(deals: object, app: str | None = None) -> Iterator[DealNumber]:
    """Expand a number, text such as `1-1000,ms11982`, or several of those."""
    if app is not None:
        one_of("app", app, APPS)
    if isinstance(deals, np.ndarray):
        deals = deals.tolist()  # An array without dimensions cannot be iterated.
    items = deals if isinstance(deals, Iterable) and not isinstance(deals, str | bytes | bytearray) else [deals]
    for text in map(str, items):
        if found := _THOUSANDS.search(text):
            one, several = found[0].replace(",", ""), found[0].replace(",", ", ")
            if _RANGE.fullmatch(text.replace(",", "")) or ", " in text:
                raise SettingError(f"{found[0]} is ambiguous: write {one} for one number, or '{several}' for several")
        for numbers, ms in [_read_range(part, app) for part in text.split(",")]:
            yield from (DealNumber(number, ms) for number in numbers)
