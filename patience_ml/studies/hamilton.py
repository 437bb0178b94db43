"""Which No-Deal decks have a Hamiltonian path, and which a cycle."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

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
from patience_ml.studies.simulation import sampled

_MOST_ORDERS = 100_000_000
_BATCH = 20_000
_MOST_TRIES = 2_000_000
_GROUPS = ("cycle", "top-path, loops split", "top-path, no loop cover", "other-path", "none")
_WINNABLE = 3
"""So many of the groups can be won."""
_OTHER_PATH, _NONE = 3, 4
_COUNTS = {"winning_paths": WINS, "cycles": CYCLES, "starting_cards": STARTS, "loop_covers": COVERS}


def _classify(batch: Batch) -> Iterator[Row]:
    counts = wins.classify(batch.decks)
    for kind, row in zip(wins.kinds_of(counts), counts.tolist(), strict=True):
        yield {"kind": KINDS[kind], **{name: row[column] for name, column in _COUNTS.items()}}


def _examples(pack: Pack, kind: str, seed: int) -> Iterator[Deck]:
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


def _count_orders(pack: Pack, on: Workers, progress: Progress) -> Array:
    """Classify every distinct order of a short pack."""
    if pack.orders > _MOST_ORDERS:
        raise SettingError(f"this pack has {pack.orders:.3g} orders, and an exact count takes at most {_MOST_ORDERS:,}")

    def batches() -> Iterator[tuple[Array]]:
        deck = pack.array.copy()
        more = True
        while more:
            decks, more = wins.next_orders(deck, _BATCH)
            yield (decks,)

    totals = np.zeros(len(_GROUPS), np.int64)
    for part in on.map(_count, batches()):
        totals += part
        progress("Counting", int(totals.sum()), pack.orders)
    return totals


def _weigh(pack: Pack, seed: int, start: int, count: int) -> Array:
    """Return the sums of each group's weights, and of their squares.

    Cutting a deck only moves its starts round. So a winnable deck with s starting cards stands for
    (n - s) / s decks whose paths all start elsewhere.
    """
    decks, weights = wins.sample(pack.array, seed, start, count)
    counts = wins.classify(decks)
    parts = np.zeros((len(decks), len(_GROUPS)))
    parts[np.arange(len(decks)), _groups(counts)] = weights
    parts[:, _OTHER_PATH] = weights * (len(pack) - counts[:, STARTS]) / counts[:, STARTS]
    parts[:, _NONE] = parts.sum(axis=1)  # Its share is what these leave.
    return np.array([parts.sum(axis=0), (parts**2).sum(axis=0)])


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
    rows = list(each_deck(game, _classify, batches, jobs))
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
    decks = islice(_examples(game.pack, one_of("kind", kind, KINDS), seed_of(seed)), count)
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
    """Return the share of each kind of deck: by importance sampling, or over every order if `exact`.

    A standard error that cannot be trusted is missing.
    """
    game = _with_plain_graph(game_of("no-deal", **rules))
    with workers(jobs) as on, shown(progress) as update:
        if exact:
            decks = _count_orders(game.pack, on, update)
            shares = decks / decks.sum()
            errors = np.zeros(len(decks))
        else:
            weigh = partial(_weigh, game.pack)
            shares, errors = sampled(weigh, seed_of(seed), count_of(count, 20_000_000), _BATCH, on, update)
            shares[_NONE] = 1 - shares[_NONE]
    winnable = shares[:_WINNABLE].sum()
    return frame(
        {
            **heading(game),
            "kind": name,
            "decks": int(decks[group]) if exact else None,
            "share": shares[group],
            "standard_error": errors[group],
            "share_of_winnable": shares[group] / winnable if group < _WINNABLE and winnable else None,
        }
        for group, name in enumerate(_GROUPS)
    )
