"""The verb that ranks models, and writes the report. Each game's process imports the slow libraries for itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from patience_ml._errors import DatasetError, ModelError, SettingError, count_of, one_of, path_of, seed_of, whole_number
from patience_ml._types import Json, Progress, frame
from patience_ml._workers import Workers, each_game, fitting_workers
from patience_ml.datasets import BEYOND_DATASETS, Dataset, LabelledDecks, fresh_tables, usual_fresh_decks
from patience_ml.games.catalogue import GAMES, game_named, games_of, heading
from patience_ml.games.game import Game
from patience_ml.learning import judging
from patience_ml.learning.card import NETWORK, OURS, OWN, RULES
from patience_ml.learning.choice import Choice, Models
from patience_ml.learning.entrants import Entrant, extra_entrant, extras_of, school_for_extras, stored_entrants
from patience_ml.learning.job import School, examples_of
from patience_ml.learning.judging import Judged
from patience_ml.learning.model import Examples
from patience_ml.report import page
from patience_ml.report.record import EXTRA, MODEL, Evaluation, Ranking, Unjudged

if TYPE_CHECKING:
    from patience_ml.learning.own.estimator import Own

_MOST_TEST_DECKS = 1_000_000
"""They are all held in memory, at about 1 kB each."""
_FEWEST_DECKS = 10
_MOST_BESIDE_REFERENCES = 10_000
"""The references are slow, and every model must be judged on the same decks."""


@dataclass(frozen=True)
class _Request:
    choice: Choice
    seed: int | None
    count: int | None
    target: str | None
    extras: list[Own]
    extra_count: int | None
    data_dir: Path
    reports_dir: Path | None
    figures: str | None

    def school(self, game: Game) -> School:
        return school_for_extras(game, self.data_dir, self.seed, self.extra_count, self.target)


@dataclass(frozen=True)
class _Tests:
    """Which decks the models are judged on."""

    seed: int
    count: int
    dataset: Dataset | None = None
    """If they are its test decks, from among its first `count`."""
    first: int = 0

    @property
    def origin(self) -> str:
        if self.first:
            return f"decks of seed {self.seed} that no dataset holds"
        return f"{'test' if self.dataset else 'fresh'} decks of seed {self.seed}"


def _tests(game: Game, request: _Request, has_users: bool) -> _Tests:
    """A user's code can read any dataset, test decks and all. So it is judged on decks that come after them all."""
    first = BEYOND_DATASETS if has_users else 0
    if request.seed is not None or (has_users and not Dataset.exists(game, request.data_dir)):
        return _Tests(request.seed or 0, request.count or usual_fresh_decks(game), None, first)
    if game.subject.storage is None:
        raise SettingError(f"{game.name} has no datasets: give a --seed for fresh decks")
    dataset = Dataset.open(game, request.data_dir, quietly=True)
    count = min(dataset.manifest.count, request.count or _MOST_TEST_DECKS)
    if has_users:  # As many as the dataset has test decks.
        return _Tests(dataset.manifest.seed, max(count // 10, _FEWEST_DECKS), None, first)
    dataset.verify(count)
    if (found := len(dataset.split("test", min(count, 1000)))) < _FEWEST_DECKS:
        raise DatasetError(f"{dataset.folder} gives {found} test decks, and evaluating needs {_FEWEST_DECKS}")
    return _Tests(dataset.manifest.seed, count, dataset)


def _plan(game: Game, request: _Request) -> tuple[list[Entrant], list[Unjudged], _Tests]:
    """Return the stored models that are judged, those that are not, and the decks. It raises before any work."""
    if request.extras:
        request.school(game).check()
    has_none = request.extras and request.choice.is_missing(game)
    opened, unjudged = ([], []) if has_none else stored_entrants(game, request.choice)
    tests = _tests(game, request, bool(request.extras) or any(one.predictor.kind.name == OWN for one in opened))
    entrants = []
    for predictor, role in opened:
        if tests.first or not predictor.trained_on(tests.seed, test_split=tests.dataset is not None):
            entrants.append(Entrant(predictor, role))
            continue
        reason = f"the {predictor.title} of {game.name} was trained on seed {tests.seed}: give another --seed"
        if role == MODEL:
            raise DatasetError(f"{reason} than {tests.dataset.folder} has") if tests.dataset else SettingError(reason)
        unjudged.append(Unjudged(name=predictor.name, reason=reason))
    return entrants, unjudged, tests


def _labelled(game: Game, tests: _Tests, most: int, jobs: int | None, update: Progress) -> LabelledDecks:
    if tests.dataset:
        dataset = Dataset.open(game, tests.dataset.folder.parent)  # This time it says if the dataset is unfinished.
        return dataset.split("test", min(tests.count, 20 * most)).head(most)  # A tenth of them are test decks.
    return LabelledDecks.of(game, fresh_tables(game, tests.seed, min(tests.count, most), jobs, update, tests.first))


def _judged(
    entrants: list[Entrant], unjudged: list[Unjudged], tests: Examples, on: Workers, update: Progress
) -> Iterator[Judged]:
    """A stored model that fails joins the `unjudged`, and stops no other, unless it is the only one asked for."""
    asked = sum(role == MODEL for _, role in entrants)
    for predictor, role in entrants:
        try:
            yield judging.judge(predictor, role, tests, on, update)
        except SettingError as error:
            if role == EXTRA or (role == MODEL and asked == 1):
                raise
            unjudged.append(Unjudged(name=predictor.name, reason=str(error)))


def _evaluate_game(game: Game, request: _Request, jobs: int | None, update: Progress) -> Ranking | Evaluation:
    """Rank a game's models, and write its part of the report."""
    entrants, unjudged, planned = _plan(game, request)
    has_references = any(one.predictor.kind.name in (RULES, NETWORK) for one in entrants)
    most = _MOST_BESIDE_REFERENCES if has_references and not request.count else _MOST_TEST_DECKS
    decks = _labelled(game, planned, most, jobs, update)
    tests = examples_of(game, decks)
    with fitting_workers(jobs) as on:
        school = request.school(game)
        entrants += [extra_entrant(extra, school, on, update) for extra in request.extras]
        everyone = list(_judged(entrants, unjudged, tests, on, update))
        by_target = on.map(judging.ranked_rows, [(game, target, everyone, tests) for target in game.subject.targets])
        ranking = cast(Ranking, heading(game)) | {
            "origin": planned.origin,
            "decks": len(tests),
            "target": request.target or game.subject.targets[0].name,
            "rows": [row | {"origin": planned.origin} for rows in by_target for row in rows],
            "unjudged": unjudged,
        }
        stored = [judged for judged in everyone if judged.role != EXTRA]
        if not (request.reports_dir and stored):
            return ranking
        page.save_ranking(request.reports_dir, game, ranking)
        if request.choice.named and planned.first and not request.figures:  # Trying a model is quick work.
            return ranking
        from patience_ml.learning.section import section_of

        record, figures = on.run(section_of, ranking, stored, request.choice.clusters(game), decks, tests)
        on.run(page.save_evaluation, request.reports_dir, game, record, figures, request.figures)
    return record


def _games(names: str | Sequence[str] | None, choice: Choice, **pack: Any) -> list[Game]:
    """Unless they are named, the games of a user's own models are those that they were trained for."""
    own = [name for name in choice.named if name not in OURS]
    if names or not own:
        games = games_of(names, **pack)
    else:
        changed = {rule for rule, value in pack.items() if value is not None}
        games = [game_named(name, **pack) for name, listing in GAMES.items() if changed <= set(listing.options)]
    if not own:
        return games
    trained = [set(own) & set(choice.own_names(game)) for game in games]
    if unknown := set(own).difference(*trained):
        where = f" for {' or '.join(game.name for game in games)}" if names else ""
        raise ModelError(
            f"no model is named {min(unknown)!r}{where}: ours are {', '.join(OURS)}, and `train --model` adds yours"
        )
    return [game for game, some in zip(games, trained, strict=True) if some]


def _with_target(games: list[Game], name: str | None) -> list[Game]:
    """Pass over the games that have no target of that name."""
    if name is None:
        return games
    one_of("target", name, dict.fromkeys(target.name for game in games for target in game.subject.targets))
    return [game for game in games if any(target.name == name for target in game.subject.targets)]


def _rows(game: Game, ranking: Ranking, target: str | None) -> list[Json]:
    wanted = [name for one in game.subject.targets if target in (None, one.name) for name in (one.name, one.mean_of)]
    rows = [row for row in ranking["rows"] if row["target"] in wanted]
    return rows + [judging.unjudged_row(game, one) for one in ranking["unjudged"]]


def evaluate(
    game: str | Sequence[str] | None = None,
    *,
    model: Models = None,
    shipped: bool = False,
    seed: int | None = None,
    count: int | None = None,
    target: str | None = None,
    extra: Mapping[str, Any] | None = None,
    extra_count: int | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    reports_dir: str | Path | None = "reports",
    figures: str | None = None,
    jobs: int | None = None,
    side_by_side: bool = False,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Rank every stored model, or those that `model` names, beside the features model and the baseline.

    All are judged on the same decks: the dataset's test decks, or `count` fresh decks of `seed`. If a model of your
    own is among them, the decks are ones that no dataset holds. Without a `count`, a ranking that has the rules model
    or the network takes at most 10,000.

    There is a row for each target and model, the least miss first, or for one `target` alone. If `model` is one name
    and not a list, that model's rows lead. Metrics have 95% intervals. `mae_difference` and `verdict` compare a model
    with the features model. One that does not open has a row with the `reason`.

    JSON, figures and `report.html` go to `reports_dir`, unless it is None. If you name a model of your own, only the
    report's ranking is made again. `figures` ("svg" or "pdf") draws it all, and writes each figure in that format too.
    `side_by_side` gives each game a process of its own.

    `extra` names scikit-learn estimators to try without storing them, as in `{"forest": RandomForestRegressor()}`.
    Each is fitted on at most `extra_count` of the dataset's training decks or, with `seed`, on 20,000 fresh decks of
    another seed. Where we have no model, as for a short pack before `train`, they are judged beside the baseline
    alone, and there is no report.
    """
    if count is not None:
        whole_number("count", count_of(count, 0), 1 if seed is None else _FEWEST_DECKS, _MOST_TEST_DECKS)
    choice = Choice(models_dir, model, shipped)
    request = _Request(
        choice=choice,
        seed=None if seed is None else seed_of(seed),
        count=count,
        target=target,
        extras=extras_of(extra, extra_count),
        extra_count=extra_count,
        data_dir=path_of("data_dir", data_dir),
        reports_dir=None if reports_dir is None else path_of("reports_dir", reports_dir),
        figures=figures,
    )
    games = _with_target(_games(game, choice, ranks=ranks, suits=suits, pack=pack), target)
    has_stored = [bool(_plan(chosen, request)[0]) for chosen in games]
    if request.reports_dir:
        page.check(request.reports_dir, games, figures)
    is_apart = side_by_side and not request.extras and set(choice.named) <= set(OURS)
    records = each_game(_evaluate_game, [(chosen, request) for chosen in games], jobs, progress, is_apart)
    results = list(zip(games, records, strict=True))
    rows = [row for chosen, record in results for row in _rows(chosen, record, target)]
    if isinstance(model, str | Path):
        rows.sort(key=lambda row: row["predictor"] != MODEL)
    result = frame(rows)
    result.attrs = {
        "report": str(page.write_report(request.reports_dir)) if request.reports_dir and any(has_stored) else None,
        "records": records,
    }
    return result
