"""Which No-Deal decks have a Hamiltonian path, and which a cycle."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from patience_ml._errors import SettingError, count_of, one_of, path_of, seed_of
from patience_ml._progress import log, shown
from patience_ml._types import Array, Deck, Decks, Progress, Row, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.decks.pack import Pack
from patience_ml.games.catalogue import game_of, heading
from patience_ml.games.game import Game
from patience_ml.games.no_deal import wins
from patience_ml.games.no_deal.solver import NoDealSolver
from patience_ml.games.no_deal.wins import COVERS, CYCLES, KINDS, STARTS, WINS
from patience_ml.games.position import stages
from patience_ml.inputs import Batch, each_deck, game_and_source
from patience_ml.studies import hamilton
from patience_ml.studies.winnability import mean_and_error, warn_if_thin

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


def classify(decks: Decks) -> list[Paths]:
    counts = wins.classify(decks)
    return [
        {
            "kind": KINDS[kind],
            "winning_paths": row[WINS],
            "cycles": row[CYCLES],
            "starting_cards": row[STARTS],
            "loop_covers": row[COVERS],
        }
        for kind, row in zip(wins.kinds_of(counts), counts.tolist(), strict=True)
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
        for deck in decks[wins.kinds_of(wins.classify(decks)) == KINDS.index(kind)]:
            if deck.tobytes() not in seen:
                seen.add(deck.tobytes())
                tries = 0
                yield deck
        if tries > _MOST_TRIES // (10 if kind == "none" else 1):
            return


def _groups(counts: Array) -> Array:
    kinds = wins.kinds_of(counts)
    return kinds + (kinds > 1) + ((kinds == 1) & (counts[:, COVERS] == 0))


def _count(decks: Decks) -> Array:
    return np.bincount(_groups(wins.classify(decks)), minlength=len(_GROUPS))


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
            decks, more = wins.next_orders(deck, _BATCH)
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
    counts = wins.classify(decks)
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


def _with_plain_graph(game: Game) -> Game:
    if not (isinstance(game.solver, NoDealSolver) and game.solver.is_plain):
        raise SettingError("paths and cycles are counted under No-Deal's plain rules, for packs of up to 63 cards")
    return game


def paths(
    decks: Any = None, *, figure: str | Path | None = None, jobs: int | None = None, **options: Any
) -> pd.DataFrame:
    """Classify No-Deal decks by their Hamiltonian paths and cycles, and draw the first to `figure`.

    `kind` is "cycle", "top-path" (a win but no cycle), "other-path" (a path, but not from the top
    card) or "none". `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source("no-deal", decks, **options)
    return source.frame(_classified(_with_plain_graph(chosen), source.batches(chosen, 512), figure, jobs))


def _classified(game: Game, batches: Iterable[Batch], figure: str | Path | None, jobs: int | None) -> list[Row]:
    rows = list(each_deck(game, lambda batch: hamilton.classify(batch.decks), batches, jobs))
    if figure is not None and rows:
        from patience_ml.report import study_figures, style

        decks = game.pack.decks_of([str(rows[0]["deck"])])
        [solution] = game.solver.solve(decks, "less-visited", game.solver.budget, with_moves=True)
        route = frame(stage.snapshot() or {} for stage in stages(game.start(decks[0]), solution.moves))["position"]
        drawn = study_figures.graph_figure(decks[0], route.tolist())
        log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    return rows


def path_examples(
    kind: str, count: int = 1, *, seed: int = 0, figure: str | Path | None = None, **rules: Any
) -> pd.DataFrame:
    """Build decks of a kind that `paths` names. They are not a fair sample of that kind."""
    game = _with_plain_graph(game_of("no-deal", **rules))
    count = count_of(count, 1)
    decks = islice(hamilton.examples(game.pack, one_of("kind", kind, KINDS), seed_of(seed)), count)
    rows = _classified(game, (Batch(deck[None], place) for place, deck in enumerate(decks)), figure, 1)
    if len(rows) < count:
        log.warning("Only %d decks of this kind were found.", len(rows))
    return frame(rows)


def path_shares(
    count: int | None = None,
    *,
    exact: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Return the share of each kind of deck: by importance sampling, or over every order if `exact`."""
    game = _with_plain_graph(game_of("no-deal", **rules))
    with workers(jobs) as on, shown(progress) as update:
        if exact:
            shares = hamilton.exact_shares(game.pack, on, update)
        else:
            count = count_of(count, 20_000_000)
            shares = hamilton.sampled_shares(game.pack, seed_of(seed), count, on, update)
        return frame({**heading(game), **share} for share in shares)
