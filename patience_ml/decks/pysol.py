"""The decks behind the deal numbers of PySolFC and KPatience."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from patience_ml._errors import SettingError, one_of
from patience_ml._progress import log
from patience_ml._types import Array
from patience_ml.decks.notation import ENCODINGS
from patience_ml.decks.pack import Pack

APPS = ("pysol", "kpatience")
LAST_KPATIENCE_DEAL = 2**31 - 1
_LAST_MS_DEAL = 2**33 - 1
_FIRST_MERSENNE_DEAL = 32_000
_RANGE = re.compile(r"\s*#?(ms)?([0-9]{1,20})\s*(?:-\s*#?(ms)?([0-9]{1,20})\s*)?", re.IGNORECASE)


@dataclass(frozen=True)
class DealNumber:
    """A numbered deal. Its text names the same deck when it is read back without an app."""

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
    return numbers, last.ms or bool(match[1])


def deal_numbers(deals: object, app: str | None = None) -> Iterator[DealNumber]:
    """Expand a number, text such as `1-1000,ms11982`, or several of those."""
    if app is not None:
        one_of("app", app, APPS)
    if isinstance(deals, np.ndarray):
        deals = deals.tolist()  # An array without dimensions cannot be iterated.
    items = deals if isinstance(deals, Iterable) and not isinstance(deals, str | bytes | bytearray) else [deals]
    in_doubt = app is None
    for item in items:
        for part in str(item).split(","):
            numbers, ms = _read_range(part, app)
            for number in numbers:
                if in_doubt and not ms and _FIRST_MERSENNE_DEAL <= number <= LAST_KPATIENCE_DEAL:
                    in_doubt = False
                    log.warning(
                        f"Deal {number} is PySolFC's. KPatience's deal of that number is another deck, ms{number}: "
                        "say which you mean with --app pysol or --app kpatience."
                    )
                yield DealNumber(number, ms)
