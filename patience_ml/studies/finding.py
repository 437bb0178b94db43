"""Deals that meet a condition, each with a solution that has been replayed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from patience_ml._types import Array, Progress, Record
from patience_ml._workers import Workers, spans, workers
from patience_ml.decks.pysol import nth_deal, pysol_deck
from patience_ml.games.record import BEST, Game, Wanted

DIFFICULTIES = {"easy": 0.25, "medium": 1e-9, "hard": 0.0}
"""The least share of a casual player's games that win a winnable deal of each grade."""


@dataclass(frozen=True)
class Search:
    """What to look for, and where: among a seed's shuffles, or PySolFC's deals if it is None."""

    game: Game
    wanted: Wanted
    difficulty: str | None
    seed: int | None
    budget: int
    batch: int


def _grade(win_rate: float) -> str:
    return next(name for name, least in DIFFICULTIES.items() if win_rate >= least)


def _candidates(search: Search, start: int, count: int) -> tuple[Array, Array]:
    game = search.game
    if search.seed is None:
        decks = np.array([pysol_deck(game.pack, nth_deal(index + 1, "pysol")) for index in range(start, start + count)])
        rows = np.flatnonzero(game.meets(decks, search.wanted, search.budget))
        return start + rows, decks[rows]
    indices = game.matches(search.seed, start, count, search.wanted, search.budget)
    decks = np.array([game.pack.shuffles(search.seed, int(index), 1)[0] for index in indices], np.uint8)
    return indices, decks.reshape(len(indices), len(game.pack))


def _solved(search: Search, index: int, deck: Array) -> Record | None:
    game = search.game
    grading: Record = {}
    if search.difficulty:  # Grading is cheaper than tracing a solution, so it goes first.
        grading = _grading(game, deck, True)
        if grading["difficulty"] != search.difficulty:
            return None
    played = game.play(deck, BEST, 0, 0, search.budget)
    outcome, won = game.replay(deck, played["moves"])
    if outcome != played[game.facts.outcome]:
        raise AssertionError(f"the solution of {game.pack.text(deck)} does not replay")
    number = {"deal": str(index + 1)} if search.seed is None else {"seed": search.seed, "index": index}
    fields = {"deck": game.pack.text(deck), **number, game.facts.best: outcome, "winnable": won}
    return fields | (grading or _grading(game, deck, won)) | {"moves": played["moves"]}


def _grading(game: Game, deck: Array, winnable: bool) -> Record:
    rate = game.win_rate(deck)
    return {} if rate is None else {"win_rate": rate, "difficulty": _grade(rate) if winnable else None}


def find(search: Search, count: int, limit: int, on: Workers, progress: Progress) -> Iterator[Record]:
    """Yield the first `count` matches in order, or fewer if `limit` decks do not hold that many."""
    batches = on.map(_candidates, ((search, *span) for span in spans(0, limit, search.batch)))
    tasks = ((search, int(index), deck) for batch in batches for index, deck in zip(*batch, strict=True))
    progress("Finding deals", 0, count)
    # Solutions have a thread of their own: neither a rare match nor Ctrl-C should wait for another search.
    with workers(1) as alone:
        records = (alone.run(_solved, *task) for task in tasks)
        for found, record in enumerate(filter(None, records), 1):
            progress("Finding deals", found, count)
            yield record
            if found == count:
                return
