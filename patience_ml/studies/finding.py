"""Deals that meet a condition, each with a solution that has been replayed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from patience_ml._types import Deck, Decks, Fields, Progress
from patience_ml._workers import Workers, spans, workers
from patience_ml.decks.pysol import nth_deal, pysol_deck
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.position import texts
from patience_ml.games.replay import finished
from patience_ml.games.solver import Wanted
from patience_ml.studies import grading
from patience_ml.studies.ramp import Quota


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
    quota: Quota | None = None
    """The ratings that are wanted. It fills up as the search goes on."""


def _is_ruled_out(search: Search, deck: Deck) -> bool:
    """Tell whether a deal has the wrong difficulty or rating, supposing that it is winnable."""
    game = search.game
    if search.difficulty and grading.difficulty(game.grader.win_rate(deck)) != search.difficulty:
        return True
    return search.quota is not None and search.quota.band_for(grading.rating(game, deck)) is None


def _decks(search: Search, indices: Iterable[int]) -> Decks:
    pack = search.game.pack
    if search.app:
        decks = [pysol_deck(pack, nth_deal(index + 1, search.app)) for index in indices]
    else:
        decks = [pack.shuffles(search.seed, index, 1)[0] for index in indices]
    return np.array(decks, np.uint8).reshape(-1, len(pack))


def _matches(search: Search, start: int, count: int) -> list[int]:
    solver = search.game.solver
    if not search.app:
        return solver.matches(search.seed, start, count, search.wanted, search.budget).tolist()
    decks = _decks(search, range(start, start + count))
    return (start + np.flatnonzero(solver.meets(decks, search.wanted, search.budget))).tolist()


def _candidates(search: Search, start: int, count: int) -> list[tuple[int, Deck]]:
    """Return the deals of a batch that may be wanted. Of grading and searching, the cheaper goes first."""
    grade_first = search.batch == 1
    if grade_first and _is_ruled_out(search, _decks(search, [start])[0]):
        return []
    indices = _matches(search, start, count)
    found = zip(indices, _decks(search, indices), strict=True)
    return [(index, deck) for index, deck in found if grade_first or not _is_ruled_out(search, deck)]


def _solved(search: Search, index: int, deck: Deck) -> Fields | None:
    game = search.game
    if search.quota:
        # Room is taken only here, in the deals' order, so the threads' timing cannot change what is found.
        band = search.quota.band_for(grading.rating(game, deck))
        if band is None:
            return None
        band.room -= 1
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
    if game.parts.grader:
        fields.update(cast(Fields, grading.grade(game, deck, end.won)))
    fields["moves"] = texts(played.moves)
    return fields


def find(search: Search, count: int, limit: int, on: Workers, progress: Progress) -> Iterator[Fields]:
    """Yield the first `count` matches in order, or fewer if `limit` decks do not hold that many."""
    batches = on.map(_candidates, ((search, *span) for span in spans(0, limit, search.batch)))
    tasks = ((search, index, deck) for batch in batches for index, deck in batch)
    progress("Finding deals", 0, count)
    # Solutions have a thread of their own: neither a rare match nor Ctrl-C should wait for another search.
    with workers(1) as alone:
        records = (alone.run(_solved, *task) for task in tasks)
        for found, record in enumerate(filter(None, records), 1):
            progress("Finding deals", found, count)
            yield record
            if found == count:
                return
