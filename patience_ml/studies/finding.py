"""Deals that meet a condition, each with a solution that has been replayed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from patience_ml._types import Array, Deck, Decks, Fields, Progress
from patience_ml._workers import Workers, spans, workers
from patience_ml.decks.pysol import nth_deal, pysol_deck
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.position import texts
from patience_ml.games.replay import finished
from patience_ml.games.solving import Wanted

DIFFICULTIES = {"easy": 0.25, "medium": 1e-9, "hard": 0.0}
"""The least share of a casual player's games that win a winnable deal of each grade."""


@dataclass(frozen=True)
class Search:
    """What to look for, and where: among an app's numbered deals if there is an app, or else a seed's shuffles."""

    game: Game
    wanted: Wanted
    difficulty: str | None
    app: str | None
    seed: int
    budget: int
    batch: int


def grade(win_rate: float) -> str:
    return next(name for name, least in DIFFICULTIES.items() if win_rate >= least)


def _candidates(search: Search, start: int, count: int) -> tuple[Array, Decks]:
    pack = search.game.pack
    solver = search.game.solver
    if search.app:
        decks = np.array([pysol_deck(pack, nth_deal(index + 1, search.app)) for index in range(start, start + count)])
        rows = np.flatnonzero(solver.meets(decks, search.wanted, search.budget))
        return start + rows, decks[rows]
    indices = solver.matches(search.seed, start, count, search.wanted, search.budget)
    decks = np.array([pack.shuffles(search.seed, int(index), 1)[0] for index in indices], np.uint8)
    return indices, decks.reshape(len(indices), len(pack))


def _solved(search: Search, index: int, deck: Deck) -> Fields | None:
    game = search.game
    win_rate = game.parts.win_rate(deck) if game.parts.win_rate else None
    if search.difficulty and grade(win_rate or 0) != search.difficulty:  # Cheaper than a solution, so it goes first.
        return None
    [played] = game.solver.games(deck[None], Run(budget=search.budget))
    end = finished(game.start(deck), played.moves)
    if end.outcome != played.outcome:
        raise AssertionError(f"the solution of {game.pack.text(deck)} does not replay")
    fields: Fields = {"deck": game.pack.text(deck)}
    if search.app:
        fields["deal"] = str(nth_deal(index + 1, search.app))
    else:
        fields.update(seed=search.seed, index=index)
    fields[game.solver.best_name] = end.outcome
    fields["winnable"] = end.won
    if win_rate is not None:
        fields["win_rate"] = win_rate
        fields["difficulty"] = grade(win_rate) if end.won else None
    fields["moves"] = texts(played.moves)
    return fields


def find(search: Search, count: int, limit: int, on: Workers, progress: Progress) -> Iterator[Fields]:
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
