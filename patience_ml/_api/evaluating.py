"""The verb that judges models, and writes the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from patience_ml._api import common
from patience_ml._api.data import fresh_tables, usual_fresh_decks
from patience_ml._api.extras import count_of_extras, extras_of, fit_extras
from patience_ml._api.predicting import Choice
from patience_ml._api.progress import shown
from patience_ml._errors import DatasetError, SettingError, one_of, path_of
from patience_ml._types import Fields, Progress
from patience_ml._workers import workers
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.clusters.assigning import nearest_cluster
from patience_ml.learning.clusters.cloud import STORED_DECKS, ClusterView, features_view
from patience_ml.learning.clusters.fitting import variance_between
from patience_ml.learning.clusters.walks import USUAL_K, WALK, walks_view
from patience_ml.learning.evaluation import judging, normalisations
from patience_ml.learning.evaluation.extra import Extra
from patience_ml.learning.evaluation.judging import Evaluation, JudgedExtra
from patience_ml.learning.predictor import Predictor
from patience_ml.learning.store.card import Clusters
from patience_ml.learning.threads import fitting_workers
from patience_ml.report import page, results, summary

_MOST_TEST_DECKS = 100_000
_MOST_SEARCHED_DECKS = 10_000
_FEWEST_TEST_DECKS = 10
_FEWEST_WALKS = 500
_MOST_WALKS = 10_000


@dataclass(frozen=True)
class _Request:
    choice: Choice
    seed: int | None
    count: int | None
    extras: list[Extra]
    extra_count: int | None
    data_dir: Path
    jobs: int | None


class _Tests(NamedTuple):
    decks: LabelledDecks
    seed: int
    origin: str


def _test_decks(game: Game, predictor: Predictor | None, request: _Request, update: Progress) -> _Tests:
    """Return decks that the model has not seen."""
    seed = request.seed
    count = request.count
    if seed is not None:
        if predictor and predictor.trained_on(seed):
            raise SettingError(f"the models of {game.name} were trained on seed {seed}: fresh decks need another")
        count = common.count_of(count, usual_fresh_decks(game), _FEWEST_TEST_DECKS)
        decks = LabelledDecks.of(game, fresh_tables(game, seed, count, request.jobs, update))
        return _Tests(decks, seed, f"fresh decks of seed {seed}")
    if game.subject.storage is None:
        raise SettingError(f"{game.name} has no datasets: give a --seed for fresh decks")
    dataset = Dataset.open(game, request.data_dir)
    seed = dataset.manifest.seed
    if predictor and predictor.trained_on(seed, test_split=True):
        raise DatasetError(f"{dataset.folder} is of seed {seed}, which this model was trained on: give another --seed")
    decks = dataset.split("test", common.count_of(count, 10 * _MOST_TEST_DECKS))
    if len(decks) < _FEWEST_TEST_DECKS:
        raise DatasetError(f"{dataset.folder} gives {len(decks)} test decks, and evaluating needs {_FEWEST_TEST_DECKS}")
    return _Tests(decks, seed, f"test decks of seed {seed}")


def _extras(game: Game, target: Target | None, tests: _Tests, request: _Request, update: Progress) -> list[JudgedExtra]:
    source = request.data_dir if request.seed is None else tests.seed
    fitted = fit_extras(request.extras, game, target, source, request.extra_count, request.jobs, update)
    return [extra.judge(tests.decks) for extra in fitted]


def _measured(subject: Subject, clusters: Clusters, tests: LabelledDecks) -> Clusters:
    members, _ = nearest_cluster(subject.features, tests.features, clusters)
    return {**clusters, "variance_between": variance_between(tests.truth(subject.targets[0].name), members)}


def _cluster_views(game: Game, clusters: Clusters | None, tests: LabelledDecks) -> dict[str, ClusterView]:
    views = {"decks": features_view(game, game.subject.features, clusters, STORED_DECKS, tests)} if clusters else {}
    if WALK in tests.labels and len(tests) >= _FEWEST_WALKS:
        walked = tests.head(_MOST_WALKS)  # They predict nothing, so no decks need be held out.
        views["walks"] = walks_view(game, walked, walked, "of the test decks", USUAL_K)
    return views


def _evaluate(predictor: Predictor, target: Target | None, request: _Request, update: Progress) -> Evaluation:
    game = predictor.game
    is_dataset = request.seed is None
    unseen = _test_decks(game, predictor, request, update)
    # A user's model is the likeliest thing to fail, so it goes before the long waits.
    extras = _extras(game, target, unseen, request, update)
    tests, seed, origin = unseen
    others = [other for other in request.choice.others(predictor) if not other.trained_on(seed, test_split=is_dataset)]
    with workers(request.jobs) as on:
        most_slow = _MOST_SEARCHED_DECKS if request.count is None else len(tests)
        judged = judging.judge(predictor, tests, most_slow, on, update)
        beside = [
            judging.judge(other, tests.head(other.kind.decks_beside or len(tests)), most_slow, on, update)
            for other in others
        ]
        costs = on.run(judging.costs, predictor, tests.decks(game.pack))
    if clusters := request.choice.clusters(predictor):
        clusters = _measured(game.subject, clusters, tests)
    with fitting_workers(1) as on:
        compared = on.run(normalisations.compare, game.subject, tests)
        views = on.run(_cluster_views, game, clusters, tests)
    return Evaluation(judged, origin, beside, extras, compared, clusters, views, costs)


def _with_targets(games: list[Game], name: str | None) -> list[tuple[Game, Target | None]]:
    """Pair each game with its target of that name, and pass over the games that have none."""
    if name is None:
        return [(game, None) for game in games]
    pairs = [(game, target) for game in games for target in game.subject.targets]
    one_of("target", name, dict.fromkeys(target.name for _, target in pairs))
    return [(game, target) for game, target in pairs if target.name == name]


def evaluate(
    game: str | Sequence[str] | None = None,
    *,
    model: str | None = None,
    shipped: bool = False,
    seed: int | None = None,
    count: int | None = None,
    target: str | None = None,
    extra: Mapping[str, Any] | None = None,
    extra_count: int | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    reports_dir: str | Path | None = "reports",
    jobs: int | None = None,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Judge the models that `predict` would use, on the dataset's test decks or on `count` fresh decks of `seed`.

    JSON, figures and `report.html` go to `reports_dir`, unless it is None. The metrics are returned with 95%
    intervals. Without a `count`, a target that takes a search is judged on at most 10,000 decks.
    The other kinds of model follow, as rows whose `predictor` is "beside", a network on only the first
    1,000 decks. `attrs["beside"]` has their rows in full. With a `target`, there are rows for it alone.

    `extra` names scikit-learn estimators of your own, as in `{"forest": RandomForestRegressor()}`. For each
    target, a clone is fitted on at most `extra_count` decks, calibrated on others, judged on the same test
    decks as ours, and thrown away. It learns from the dataset's training decks or, with `seed`, from
    20,000 fresh decks of another seed. It is given the named features, or else the decks themselves
    if it has a `DeckFeatures`, a `WalkFeatures` or a `RuleLearner` in it. Where we have no model, as
    for a short pack before `train`, yours are judged beside the baseline alone, and there is no report.
    """
    extras = extras_of(extra)
    choice = Choice(models_dir, model, shipped)
    extra_count = count_of_extras(extra_count, extras)
    seed = None if seed is None else common.seed_of(seed)
    request = _Request(choice, seed, count, extras, extra_count, path_of("data_dir", data_dir), jobs)
    reports = None if reports_dir is None else path_of("reports_dir", reports_dir)
    games = _with_targets(common.games_of(game, ranks=ranks, suits=suits, pack=pack), target)
    if reports:
        page.place_in(reports)
    rows: list[Fields] = []
    beside: list[Fields] = []
    predictors = [None if extras and choice.is_missing(chosen) else choice.predictor(chosen) for chosen, _ in games]
    for (chosen, wanted), predictor in zip(games, predictors, strict=True):
        with shown(progress) as update:
            if predictor is None:
                tests = _test_decks(chosen, None, request, update)
                rows += summary.rows_alone(chosen, _extras(chosen, wanted, tests, request, update))
                continue
            found = _evaluate(predictor, wanted, request, update)
        if reports:
            results.save(found, reports)
        rows += summary.about(wanted, summary.rows(found))
        beside += summary.about(wanted, summary.rows_beside(found))
    if reports and any(predictors):
        common.log.info(f"Wrote {page.write_report(reports)}, with its JSON and figures beside it.")
    result = common.frame(rows)
    result.attrs = {"beside": beside}
    return result
