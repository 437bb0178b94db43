"""Deals that meet a condition, each with a solution that has been replayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd

from patience_ml._errors import SettingError, count_of, one_of, seed_of, whole_number
from patience_ml._progress import log, shown
from patience_ml._types import Deck, Fields, frame
from patience_ml._workers import spans, workers
from patience_ml.decks.pysol import APPS, nth_deal, pysol_deck
from patience_ml.games.catalogue import APPS_GAME, describe, game_of, heading, run_of
from patience_ml.games.game import Game
from patience_ml.games.players import Run, Wanted
from patience_ml.games.position import finished, texts
from patience_ml.inputs import check_numbered_deals
from patience_ml.studies import grading

_STEP = 2
"""The width of a ramp's steps, in points of rating. Narrower ones take longer to fill, and nobody could tell."""
_HASTE = 64
"""A search by rating gets this many times fewer nodes. The deals that need more are nearly all lost."""


@dataclass
class Band:
    """A range of ratings, with room for some deals."""

    low: float
    high: float
    room: int


def _ramp(low: float, high: float, count: int) -> list[Band]:
    """Spread the deals evenly over a range."""
    steps = max(1, min(count, int((high - low) / _STEP)))
    spacing = (high - low) / steps
    reach = min(spacing, _STEP) / 2 if steps == count else spacing / 2
    bands = []
    for step in range(steps):
        middle = low + (step + 0.5) * spacing
        room = count * (step + 1) // steps - count * step // steps
        bands.append(Band(round(middle - reach, 1), round(middle + reach, 1), room))
    return bands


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
    bands: list[Band]
    """The ratings that are wanted, if any. They fill up as the search goes on."""

    def _band_for(self, deck: Deck) -> Band | None:
        rating = grading.rating(self.game, deck)
        return next((band for band in self.bands if band.room and band.low <= rating <= band.high), None)

    def _is_ruled_out(self, deck: Deck) -> bool:
        """Tell whether a deal has the wrong difficulty or rating, supposing that it is winnable."""
        if self.difficulty and grading.difficulty(self.game.grader.win_rate(deck)) != self.difficulty:
            return True
        return bool(self.bands) and self._band_for(deck) is None

    def _deck(self, index: int) -> Deck:
        if self.app:
            return np.array(pysol_deck(self.game.pack, nth_deal(index + 1, self.app)), np.uint8)
        return self.game.pack.shuffles(self.seed, index, 1)[0]

    def candidates(self, start: int, count: int) -> list[int]:
        """Return the deals of a batch that may be wanted. Of grading and searching, the cheaper goes first."""
        grade_first = self.batch == 1
        if grade_first and self._is_ruled_out(self._deck(start)):
            return []
        if self.app:
            decks = np.array([self._deck(index) for index in range(start, start + count)])
            indices = start + np.flatnonzero(self.game.solver.meets(decks, self.wanted, self.budget))
        else:
            indices = self.game.solver.matches(self.seed, start, count, self.wanted, self.budget)
        return [index for index in indices.tolist() if grade_first or not self._is_ruled_out(self._deck(index))]

    def solved(self, index: int) -> Fields | None:
        game = self.game
        deck = self._deck(index)
        if self.bands:
            # Room is taken only here, in the deals' order, so the threads' timing cannot change what is found.
            band = self._band_for(deck)
            if band is None:
                return None
            band.room -= 1
        [played] = game.solver.games(deck[None], Run(budget=self.budget))
        end = finished(game.start(deck), played.moves)
        if end.outcome != played.outcome:
            raise AssertionError(f"the solution of {game.pack.text(deck)} does not replay")
        fields: Fields = {**heading(game), "deck": game.pack.text(deck)}
        fields |= {"deal": str(nth_deal(index + 1, self.app))} if self.app else {"seed": self.seed, "index": index}
        fields |= {game.solver.best_name: end.outcome, "winnable": end.won}
        if game.parts.grader:
            fields |= grading.grade_of(game, deck, end.won)
        return fields | {"moves": texts(played.moves)}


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


def _bands(game: Game, rating: Any, ramp: bool, count: int) -> list[Band]:
    if rating is None and not ramp:
        return []
    if not grading.is_rated(game):
        raise SettingError(f"ratings are measured only for the plain games, so {describe(game)} has none")
    ends = (0, 100) if rating is None else rating
    is_pair = isinstance(ends, Sequence) and len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    if not is_pair or not 0 <= ends[0] < ends[1] <= 100:
        raise SettingError(f"rating is a rising range within 0 to 100, such as 80-100 or (80, 100), not {rating!r}")
    return _ramp(ends[0], ends[1], count) if ramp else [Band(ends[0], ends[1], count)]


def find(
    count: int = 1,
    game: str | None = None,
    *,
    winnable: bool | None = None,
    best: int | Sequence[int] | None = None,
    difficulty: str | None = None,
    rating: Sequence[float] | None = None,
    level: int | None = None,
    ramp: bool = False,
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
    a warning after `limit` decks. `game` is by default "aces-up-app" with an `app`, and else "patience".
    """
    usual = "patience" if app is None else APPS_GAME
    chosen = game_of(usual if game is None else game, **rules)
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
    bands = _bands(chosen, rating, ramp, count)
    batch = chosen.solver.match_batch(wanted)
    if app is not None:
        one_of("app", app, APPS)
        check_numbered_deals(chosen)
        if seed is not None:
            raise SettingError("the apps' deals have numbers, not a seed")
        batch = min(1000, batch)
    limit = batch * (1000 + 50 * count) if limit is None else whole_number("limit", limit, 1)
    budget = run_of(chosen, max_nodes).budget
    if bands and max_nodes is None:
        budget //= _HASTE
    search = Search(chosen, wanted, difficulty, app, seed_of(seed or 0), budget, batch, bands)
    found = []
    # Solutions have a thread of their own: neither a rare match nor Ctrl-C should wait for another search.
    with workers(jobs) as on, workers(1) as alone, shown(progress) as update:
        update("Finding deals", 0, count)
        indices = chain.from_iterable(on.map(search.candidates, spans(0, limit, batch)))
        for record in islice(filter(None, (alone.run(search.solved, index) for index in indices)), count):
            found.append(record)
            update("Finding deals", len(found), count)
    if len(found) < count:
        log.warning(f"Only {len(found)} of {count} deals were found in {limit:,} decks: raise --limit to look further.")
    if ramp:
        found.sort(key=lambda record: cast(float, record["rating"]))
    return frame(found)
