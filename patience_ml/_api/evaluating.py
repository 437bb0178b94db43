"""The verb that judges models, and writes the report."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from patience_ml._api import common
from patience_ml._api.data import fresh_tables
from patience_ml._api.predicting import Choice
from patience_ml._api.progress import shown
from patience_ml._errors import DatasetError, SettingError, path_of
from patience_ml._types import Fields, Progress
from patience_ml._workers import workers
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.learning import evaluation, metrics
from patience_ml.learning.centres import nearest_cluster
from patience_ml.learning.clusters import variance_between
from patience_ml.learning.evaluation import Evaluation, Judged
from patience_ml.learning.metrics import Measures
from patience_ml.learning.model import Inputs
from patience_ml.learning.predictor import Predictor
from patience_ml.report import page, results

_MOST_TEST_DECKS = 100_000
_FEWEST_TEST_DECKS = 10
_FRESH_DECKS = 20_000
_DEAR_FRESH_DECKS = 500
_DECKS_BESIDE = 2000


def _test_decks(
    predictor: Predictor, seed: int | None, count: int | None, data_dir: Path, jobs: int | None, update: Progress
) -> tuple[LabelledDecks, int, str]:
    """Return decks that the model has not seen, their seed, and words for them."""
    game = predictor.game
    if seed is not None:
        if predictor.trained_on(common.seed_of(seed)):
            raise SettingError(f"the models of {game.name} were trained on seed {seed}: fresh decks need another")
        count = common.count_of(count, _FRESH_DECKS if game.subject.storage else _DEAR_FRESH_DECKS, _FEWEST_TEST_DECKS)
        return (
            LabelledDecks.of(game, fresh_tables(game, seed, count, jobs, update)),
            seed,
            f"fresh decks of seed {seed}",
        )
    if game.subject.storage is None:
        raise SettingError(f"{game.name} has no datasets: give a --seed for fresh decks")
    dataset = Dataset.open(game, data_dir)
    seed = dataset.manifest.seed
    if predictor.trained_on(seed, test_split=True):
        raise DatasetError(f"{dataset.folder} is of seed {seed}, which this model was trained on: give another --seed")
    decks = dataset.split("test", common.count_of(count, 10 * _MOST_TEST_DECKS))
    if len(decks) < _FEWEST_TEST_DECKS:
        raise DatasetError(f"{dataset.folder} gives {len(decks)} test decks, and evaluating needs {_FEWEST_TEST_DECKS}")
    return decks, seed, f"test decks of seed {seed}"


def _evaluate(
    choice: Choice,
    predictor: Predictor,
    seed: int | None,
    count: int | None,
    data_dir: Path,
    jobs: int | None,
    update: Progress,
) -> Evaluation:
    game = predictor.game
    tests, tests_seed, origin = _test_decks(predictor, seed, count, data_dir, jobs, update)
    inputs = Inputs(tests.decks(game.pack), tests.features)
    others = [other for other in choice.others(predictor) if not other.trained_on(tests_seed, test_split=seed is None)]
    first_labels = tests.head(_DECKS_BESIDE).labels
    with workers(jobs) as on:
        judged = evaluation.judge(predictor, inputs, tests.labels, on, update)
        beside = [evaluation.judge(other, inputs[:_DECKS_BESIDE], first_labels, on, update) for other in others]
        importances = evaluation.importances(predictor, inputs, tests.labels, on)
        costs = on.run(evaluation.costs, predictor, inputs.decks)
    if clusters := choice.clusters(predictor):
        members, _ = nearest_cluster(game.subject.features, inputs.features, clusters)
        clusters = {
            **clusters,
            "variance_between": variance_between(tests.truth(game.subject.targets[0].name), members),
        }
    return Evaluation(judged, origin, beside, importances, clusters, costs)


def _summary(judged: Judged) -> Iterator[Fields]:
    predictor = judged.predictor

    def row(target: str, name: str, measures: Measures, **others: str | float | None) -> Fields:
        fields: Fields = {"game": predictor.game.name, "target": target, "predictor": name, "decks": judged.decks}
        for metric in (*metrics.ERRORS, *metrics.CHANCE_ERRORS):
            fields |= _with_interval(metric, measures)
        fields["coverage"] = others.get("coverage")
        fields["ceiling"] = measures["ceiling"].value if "ceiling" in measures else None
        fields["models"] = predictor.stored.source
        fields["model"] = predictor.kind
        fields |= _with_interval("ceiling", measures) | _with_interval("exact", measures)
        return fields | {"baseline": others.get("baseline"), "undecided": others.get("undecided")}

    for result in judged.targets:
        name = result.target.name
        coverage = result.coverage.share if result.coverage else None
        yield row(name, "model", result.accuracy, coverage=coverage, undecided=result.undecided)
        yield row(name, "baseline", result.baseline, baseline=result.baseline_name, undecided=result.undecided)
        if single := result.single_games:
            yield row(single.label, f"{name} model", single.accuracy | {"ceiling": single.ceiling})


def _with_interval(metric: str, measures: Measures) -> Fields:
    value, low, high = measures.get(metric, (None, None, None))
    return {metric: value, f"{metric}_low": low, f"{metric}_high": high}


def evaluate(
    game: str | Sequence[str] | None = None,
    *,
    model: str | None = None,
    shipped: bool = False,
    seed: int | None = None,
    count: int | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    reports_dir: str | Path = "reports",
    jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Judge the models that `predict` would use, on the dataset's test decks or on `count` fresh decks of `seed`.

    JSON, figures and `report.html` go to `reports_dir`. The metrics are returned with 95% intervals.
    `attrs["beside"]` has the same rows for the other kind of model, on the first 2,000 of the decks.
    """
    choice = Choice(models_dir, model, shipped)
    reports = path_of("reports_dir", reports_dir)
    rows: list[Fields] = []
    beside: list[Fields] = []
    for predictor in [choice.predictor(chosen) for chosen in common.games_of(game)]:
        with shown(progress) as update:
            found = _evaluate(choice, predictor, seed, count, path_of("data_dir", data_dir), jobs, update)
        results.save(found, reports)
        rows += _summary(found.judged)
        beside += [row for other in found.beside for row in _summary(other)]
    common.log.info(f"Wrote {page.write_report(reports)}, with its JSON and figures beside it.")
    summary = common.frame(rows)
    summary.attrs = {"beside": beside}
    return summary
