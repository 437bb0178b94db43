"""The verbs that grade deals, and find deals to order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

from patience_ml._api import common, deck_inputs
from patience_ml._api.common import Row, frame
from patience_ml._api.deck_inputs import Answers, Batch, each_deck, framed, game_and_source
from patience_ml._api.progress import shown
from patience_ml._errors import SettingError, one_of, whole_number
from patience_ml._kernels.marks import expect_decks
from patience_ml._workers import workers
from patience_ml.decks.pysol import APPS
from patience_ml.games.catalogue import describe, heading
from patience_ml.games.game import Game
from patience_ml.games.solver import Wanted
from patience_ml.studies import finding, grading
from patience_ml.studies.ramp import Quota

if TYPE_CHECKING:
    import pandas as pd

_GRADING_BATCH = 100
_HASTE = 64
"""A search by rating gets this many times fewer nodes. The deals that need more are nearly all lost."""


@framed
def grade(
    decks: Any = None,
    game: str | None = None,
    *,
    max_nodes: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Answers:
    """Say whether deals can be won, and how hard that is.

    `rating` runs from 0 to 100: the percentage of the game's winnable deals that are easier.
    `level`, 1 to 5, is its fifth. `win_rate` is a casual player's, and gives the `difficulty`.
    `winnable` is missing if the search ran past `max_nodes`. `decks` and `options` are those of `read_decks`.
    """
    chosen, source = game_and_source(game, decks, **options)
    grader = chosen.grader
    run = common.run_of(chosen, max_nodes)
    if not grading.is_rated(chosen):
        common.log.warning(f"Ratings are measured only for the plain games, so {describe(chosen)} has none.")

    def answers(batch: Batch) -> Iterator[Row]:
        for deck, winnable in zip(batch.decks, grader.winnable(batch.decks, run.budget), strict=True):
            yield {"winnable": winnable, **grading.grade(chosen, deck, winnable)}

    batches = source.batches(chosen, min(_GRADING_BATCH, chosen.solver.batch))
    return Answers(chosen, source, each_deck(chosen, answers, batches, jobs))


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
    chosen = common.game_of(game, **rules)
    count = common.count_of(count, 1)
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
        deck_inputs.check_numbered_deals(chosen)
        if seed is not None:
            raise SettingError("the apps' deals have numbers, not a seed")
        batch = min(1000, batch)
    limit = batch * (1000 + 50 * count) if limit is None else whole_number("limit", limit, 1)
    budget = common.run_of(chosen, max_nodes).budget
    if quota and max_nodes is None:
        budget //= _HASTE
    search = finding.Search(chosen, wanted, difficulty, app, common.seed_of(seed or 0), budget, batch, quota)
    expect_decks(limit)
    with workers(jobs) as on, shown(progress) as update:
        found = [{**heading(chosen), **record} for record in finding.find(search, count, limit, on, update)]
    if len(found) < count:
        common.log.warning(
            f"Only {len(found)} of {count} deals were found in {limit:,} decks: raise --limit to look further."
        )
    if ramp:
        found.sort(key=lambda record: cast(float, record["rating"]))
    return frame(found)
