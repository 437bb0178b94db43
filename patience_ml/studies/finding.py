"""Deals that meet a condition, each with a solution that has been replayed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from patience_ml._errors import SettingError, count_of, one_of, seed_of, whole_number
from patience_ml._progress import log, shown
from patience_ml._types import Deck, Decks, Fields, Progress, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.decks.pysol import APPS, nth_deal, pysol_deck
from patience_ml.games.catalogue import describe, game_of, heading, run_of
from patience_ml.games.game import Game
from patience_ml.games.players import Run, Wanted
from patience_ml.games.position import finished, texts
from patience_ml.inputs import check_numbered_deals
from patience_ml.studies import finding, grading

if TYPE_CHECKING:
    import pandas as pd


_STEP = 2
"""The width of a ramp's steps, in points of rating. Narrower ones take longer to fill, and nobody could tell."""


@dataclass
class Band:
    low: float
    high: float
    room: int


@dataclass
class Quota:
    """Bands of ratings, each with room for some deals."""

    bands: list[Band]

    @classmethod
    def anywhere(cls, low: float, high: float, count: int) -> Self:
        return cls([Band(low, high, count)])

    @classmethod
    def ramp(cls, low: float, high: float, count: int) -> Self:
        """Spread the deals evenly over a range."""
        steps = max(1, min(count, int((high - low) / _STEP)))
        spacing = (high - low) / steps
        reach = min(spacing, _STEP) / 2 if steps == count else spacing / 2
        bands = []
        for step in range(steps):
            middle = low + (step + 0.5) * spacing
            room = count * (step + 1) // steps - count * step // steps
            bands.append(Band(round(middle - reach, 1), round(middle + reach, 1), room))
        return cls(bands)

    def band_for(self, rating: float) -> Band | None:
        """Return a band that has room for a rating."""
        return next((band for band in self.bands if band.room and band.low <= rating <= band.high), None)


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
        fields.update(cast(Fields, grading.grade_of(game, deck, end.won)))
    fields["moves"] = texts(played.moves)
    return fields


def _found(search: Search, count: int, limit: int, on: Workers, progress: Progress) -> Iterator[Fields]:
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


_HASTE = 64
"""A search by rating gets this many times fewer nodes. The deals that need more are nearly all lost."""


def _wanted(game: Game, best: int | Sequence[int] | None, winnable: bool | None, is_graded: bool) -> Wanted:
    if winnable not in (None, True, False):
        raise SettingError(f"winnable must be True, False or None, not {winnable!r}")
    if is_graded:
        if game.parts.grader is None:
            raise SettingError(
                f"{game.name} has no difficulty or rating, which need a hidden stock: ask for a range with --best"
            )
        if winnable is False:
            raise SettingError("only winnable deals have a difficulty or a rating")
        winnable = True
    if winnable and game.never_won:
        raise SettingError("there is no winnable deal to find")
    if best is None:
        return Wanted(winnable=winnable)
    ends = list(best) if isinstance(best, Sequence) and len(best) else [best]
    low = whole_number(f"the lowest {game.solver.best_name}", ends[0], 0, Wanted().high)
    high = whole_number(f"the highest {game.solver.best_name}", ends[-1], low, Wanted().high)
    wanted = Wanted(low, high, winnable)
    if reason := game.solver.rules_out(wanted):
        raise SettingError(f"no deal can meet this condition: {reason}")
    return wanted


def _quota(game: Game, rating: Any, ramp: bool, count: int) -> Quota | None:
    if rating is None and not ramp:
        return None
    if not grading.is_rated(game):
        raise SettingError(f"ratings are measured only for the plain games, so {describe(game)} has none")
    ends = (0, 100) if rating is None else rating
    is_pair = isinstance(ends, Sequence) and len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    if not is_pair or not 0 <= ends[0] < ends[1] <= 100:
        raise SettingError(f"rating is a rising range within 0 to 100, such as 80-100 or (80, 100), not {rating!r}")
    return (Quota.ramp if ramp else Quota.anywhere)(ends[0], ends[1], count)


def find(
    count: int = 1,
    game: str = "patience",
    *,
    winnable: bool | None = None,
    best: int | Sequence[int] | None = None,
    difficulty: str | None = None,
    rating: Sequence[float] | None = None,
    level: int | None = None,
    ramp: bool = False,
    pysol: bool = False,
    app: str | None = None,
    seed: int | None = None,
    limit: int | None = None,
    max_nodes: int | None = None,
    jobs: int | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Find deals that meet a condition, each with a solution that has been replayed.

    `best` is a best score or length, or the two ends of a range. `difficulty` is easy, medium or
    hard. `rating` is the two ends of a range within 0 to 100, or `level`, 1 to 5, is a fifth of it.
    With `ramp` the deals' ratings rise evenly through the range. The search goes through the
    shuffles of `seed`, or the numbered deals of an `app`, "pysol" or "kpatience", and gives up with
    a warning after `limit` decks. `pysol` is short for the first.
    """
    chosen = game_of(game, **rules)
    count = count_of(count, 1)
    if difficulty is not None:
        one_of("difficulty", difficulty, grading.DIFFICULTIES)
        if ramp:
            raise SettingError("a ramp rises through ratings: narrow it with --rating or --level, not --difficulty")
    if level is not None:
        if rating is not None:
            raise SettingError("a level is a range of ratings: give --level or --rating, not both")
        rating = grading.LEVELS[whole_number("level", level, 1, len(grading.LEVELS))]
    wanted = _wanted(chosen, best, winnable, is_graded=difficulty is not None or rating is not None or ramp)
    quota = _quota(chosen, rating, ramp, count)
    batch = chosen.solver.match_batch(wanted)
    if pysol and app not in (None, "pysol"):
        raise SettingError(f"give --pysol or --app {app}, not both")
    app = "pysol" if pysol else app
    if app is not None:
        one_of("app", app, APPS)
        check_numbered_deals(chosen)
        if seed is not None:
            raise SettingError("the apps' deals have numbers, not a seed")
        batch = min(1000, batch)
    limit = batch * (1000 + 50 * count) if limit is None else whole_number("limit", limit, 1)
    budget = run_of(chosen, max_nodes).budget
    if quota and max_nodes is None:
        budget //= _HASTE
    search = finding.Search(chosen, wanted, difficulty, app, seed_of(seed or 0), budget, batch, quota)
    with workers(jobs) as on, shown(progress) as update:
        found = [{**heading(chosen), **record} for record in finding._found(search, count, limit, on, update)]
    if len(found) < count:
        log.warning(f"Only {len(found)} of {count} deals were found in {limit:,} decks: raise --limit to look further.")
    if ramp:
        found.sort(key=lambda record: cast(float, record["rating"]))
    return frame(found)
