"""Which No-Deal decks have a Hamiltonian path, and which a cycle."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Deck, Decks, Progress
from patience_ml._workers import Workers, spans
from patience_ml.decks.pack import Pack
from patience_ml.games.no_deal.solver import paths, wins
from patience_ml.games.no_deal.solver.paths import COVERS, CYCLES, KINDS, STARTS, WINS
from patience_ml.studies.intervals import mean_and_error, warn_if_thin

MOST_ORDERS = 100_000_000
_BATCH = 20_000
_MOST_TRIES = 2_000_000
_GROUPS = ("cycle", "top-path, loops split", "top-path, no loop cover", "other-path", "none")


class Paths(TypedDict):
    kind: str
    winning_paths: int
    cycles: int
    starting_cards: int
    loop_covers: int


class Share(TypedDict):
    kind: str
    decks: int | None
    share: float
    standard_error: float
    share_of_winnable: float | None


def describe(decks: Decks) -> list[Paths]:
    counts = paths.classify(decks)
    return [
        {
            "kind": KINDS[kind],
            "winning_paths": row[WINS],
            "cycles": row[CYCLES],
            "starting_cards": row[STARTS],
            "loop_covers": row[COVERS],
        }
        for kind, row in zip(paths.kinds_of(counts), counts.tolist(), strict=True)
    ]


def examples(pack: Pack, kind: str, seed: int) -> Iterator[Deck]:
    """Yield distinct decks of a kind, until many tries have given no new one."""
    seen: set[bytes] = set()
    tries = 0
    for start, count in spans(0, 2**62, 1000):
        decks = pack.shuffles(seed, start, count) if kind == "none" else wins.sample(pack.array, seed, start, count)[0]
        if kind == "other-path":  # Cutting a winnable deck moves its path's start off the top.
            decks = np.roll(decks, 1 + start // 1000 % max(1, len(pack) - 1), axis=1)
        tries += count
        for deck in decks[paths.kinds_of(paths.classify(decks)) == KINDS.index(kind)]:
            if deck.tobytes() not in seen:
                seen.add(deck.tobytes())
                tries = 0
                yield deck
        if tries > _MOST_TRIES // (10 if kind == "none" else 1):
            return


def _groups(counts: Array) -> Array:
    kinds = paths.kinds_of(counts)
    return kinds + (kinds > 1) + ((kinds == 1) & (counts[:, COVERS] == 0))


def _count(decks: Decks) -> Array:
    return np.bincount(_groups(paths.classify(decks)), minlength=len(_GROUPS))


def _records(shares: Array, errors: Array, decks: Array | None) -> list[Share]:
    winnable = shares[:3].sum()
    return [
        {
            "kind": name,
            "decks": None if decks is None else int(decks[group]),
            "share": float(shares[group]),
            "standard_error": float(errors[group]),
            "share_of_winnable": float(shares[group] / winnable) if group < 3 and winnable else None,
        }
        for group, name in enumerate(_GROUPS)
    ]


def count_orders(pack: Pack) -> int:
    return math.factorial(len(pack)) // math.prod(map(math.factorial, Counter(pack.cards).values()))


def exact_shares(pack: Pack, on: Workers, progress: Progress) -> list[Share]:
    """Classify every distinct order of a short pack."""
    orders = count_orders(pack)
    if orders > MOST_ORDERS:
        raise SettingError(f"this pack has {orders:.3g} orders, and an exact count takes at most {MOST_ORDERS:,}")

    def batches() -> Iterator[tuple[Array]]:
        deck = pack.array.copy()
        more = True
        while more:
            decks, more = paths.next_orders(deck, _BATCH)
            yield (decks,)

    totals = np.zeros(len(_GROUPS), np.int64)
    for part in on.map(_count, batches()):
        totals += part
        progress("Counting", int(totals.sum()), orders)
    return _records(totals / orders, np.zeros(len(totals)), totals)


def _weigh(pack: Pack, seed: int, start: int, count: int) -> Array:
    """Return the sums of each group's weights, and of their squares.

    Cutting a deck only moves its starts round. So a winnable deck with s starting cards stands for
    (n - s) / s decks whose paths all start elsewhere.
    """
    decks, weights = wins.sample(pack.array, seed, start, count)
    counts = paths.classify(decks)
    parts = np.zeros((len(decks), len(_GROUPS)))
    parts[np.arange(len(decks)), _groups(counts)] = weights
    parts[:, 3] = weights * (len(pack) - counts[:, STARTS]) / counts[:, STARTS]
    parts[:, 4] = parts.sum(axis=1)
    return np.array([parts.sum(axis=0), (parts**2).sum(axis=0)])


def sampled_shares(pack: Pack, seed: int, count: int, on: Workers, progress: Progress) -> list[Share]:
    """Estimate the shares by importance sampling."""
    sums = np.zeros((2, len(_GROUPS)))
    for batches, part in enumerate(on.map(_weigh, ((pack, seed, *span) for span in spans(0, count, _BATCH))), 1):
        sums += part
        progress("Sampling", min(count, batches * _BATCH), count)
    warn_if_thin(*sums[:, 4])
    shares, errors = np.array([mean_and_error(total, squares, count) for total, squares in sums.T]).T
    shares[4] = 1 - shares[4]
    return _records(shares, errors, None)
