"""A stored model against the exact answers, on decks that training never saw."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from patience_ml._types import Array, Decks, Labels, Progress, silent
from patience_ml._workers import Workers, spans
from patience_ml.datasets import LabelledDecks
from patience_ml.games.players import Run
from patience_ml.games.subject import Subject, Target
from patience_ml.learning import metrics
from patience_ml.learning.calibration import Estimate, upper_bound
from patience_ml.learning.card import Calibration, Clusters
from patience_ml.learning.clusters.views import ClusterView
from patience_ml.learning.metrics import Measure, Measures, Metric, measure, r2
from patience_ml.learning.model import Inputs, Proof
from patience_ml.learning.predict import Predictor
from patience_ml.learning.regression import FeatureSettings
from patience_ml.learning.transformers import Normaliser
from patience_ml.scaling import NORMALISATIONS

_MOST_DECKS = 20_000
_FEWEST_DECKS = 500
_LINEAR, _LOG_UNIFORM = NORMALISATIONS
_SCORES: dict[str, Metric] = {
    _LINEAR: lambda true, both: r2(true, both[:, 0]),
    _LOG_UNIFORM: lambda true, both: r2(true, both[:, 1]),
    "difference": lambda true, both: r2(true, both[:, 0]) - r2(true, both[:, 1]),
}


class Comparison(NamedTuple):
    target: str
    fitted: int
    tested: int
    r2: Measures
    """By normalisation, and the `difference`, linear minus log-uniform, resampled deck by deck."""


def compare(subject: Subject, decks: LabelledDecks) -> list[Comparison]:
    """Fit ridge regression on half of some decks under each normalisation, and test it on the other half.

    Only the candidate that training keeps is stored, so the two have to be fitted again.
    """
    if len(decks) < _FEWEST_DECKS:
        return []
    decks = decks.head(_MOST_DECKS)
    features = subject.features
    columns = decks.features[:, features.indices(features.default)].astype(float)
    comparisons = []
    for target in subject.targets:
        if target.is_chance:
            continue
        true = decks.truth(target.name)
        fitting, testing = np.array_split(np.flatnonzero(~np.isnan(true)), 2)
        predictions = []
        for kind in NORMALISATIONS:
            pipeline = make_pipeline(Normaliser(kind), Ridge(FeatureSettings.ridge_alpha, solver="cholesky"))
            predictions.append(pipeline.fit(columns[fitting], true[fitting]).predict(columns[testing]))
        scores = measure(_SCORES, true[testing], np.column_stack(predictions))
        comparisons.append(Comparison(target.name, len(fitting), len(testing), scores))
    return comparisons


_IMPORTANCE_DECKS = 5000
_FEWEST_TIMED_DECKS = 30
_LEAST_TIMED_SECONDS = 0.04  # Windows counts a thread's time in steps of 0.016 s.


class WidthGroup(NamedTuple):
    width: float
    coverage: float


class Coverage(NamedTuple):
    """How often the intervals hold: overall, and in five groups from the narrowest to the widest."""

    share: float
    mean_width: float
    by_width: list[WidthGroup]


class ChanceGroup(NamedTuple):
    predicted: float
    observed: float
    decks: int


class SingleGames(NamedTuple):
    """The prediction of a mean, against one random game on each deck."""

    label: str
    accuracy: Measures
    ceiling: Measure
    exact_r2: float


@dataclass(frozen=True)
class TargetResult:
    """One target, on the decks whose truth is known."""

    target: Target
    decks: int
    true: Array
    predicted: Array
    undecided: float
    accuracy: Measures
    baseline_name: str
    baseline_predicted: Array
    baseline: Measures
    coverage: Coverage | None
    reliability: list[ChanceGroup] | None
    single_games: SingleGames | None


class Judged(NamedTuple):
    predictor: Predictor
    decks: int
    targets: list[TargetResult]
    importances: dict[str, dict[str, float]]
    proofs: dict[str, Proof]


class JudgedExtra(NamedTuple):
    """A user's own model, of which nothing but this is kept."""

    name: str
    method: str
    training_decks: int
    decks: int
    targets: list[TargetResult]


class Evaluation(NamedTuple):
    """Every figure of a game's part of the report."""

    judged: Judged
    origin: str
    beside: list[Judged]
    """The other kinds of model, on the same decks or, if they are slow, on the first of them."""
    extras: list[JudgedExtra]
    normalisations: list[Comparison]
    clusters: Clusters | None
    cluster_views: dict[str, ClusterView]
    """Those of the `decks`, which are the stored ones, and those of their `walks`, where there are any."""
    microseconds: dict[str, float]


def coverage(true: Array, low: Array, high: Array) -> Coverage:
    covered = (low <= true) & (true <= high)
    widths = high - low
    groups = np.array_split(np.argsort(widths, kind="stable"), min(5, len(true)))
    by_width = [WidthGroup(float(widths[rows].mean()), float(covered[rows].mean())) for rows in groups]
    return Coverage(float(covered.mean()), float(widths.mean()), by_width)


def reliability(true: Array, chances: Array) -> list[ChanceGroup]:
    tenths = np.minimum((chances * 10).astype(int), 9)
    groups = (tenths == tenth for tenth in np.unique(tenths))
    return [ChanceGroup(float(chances[rows].mean()), float(true[rows].mean()), int(rows.sum())) for rows in groups]


def _single_games(label: str, labels: Labels, means: Array, predicted: Array) -> SingleGames:
    single = labels[label].astype(float)
    return SingleGames(
        label=label,
        accuracy=measure(metrics.ERRORS, single, predicted),
        ceiling=measure({"ceiling": metrics.ceiling}, single, means)["ceiling"],
        exact_r2=metrics.r2(single, means),
    )


def judge_target(
    subject: Subject, target: Target, calibration: Calibration, inputs: Inputs, labels: Labels, estimate: Estimate
) -> TargetResult:
    known = ~np.isnan(labels[target.name])
    true = labels[target.name][known].astype(float)
    predicted, low, high = (None if part is None else part[known] for part in estimate)
    assert predicted is not None
    if target.bound:
        simple = upper_bound(subject, target, inputs)[known]
    else:
        simple = np.full(len(true), calibration["baseline"])
    errors = metrics.WHOLE_ERRORS if target.is_whole else metrics.ERRORS
    chosen = metrics.CHANCE_ERRORS if target.is_chance else errors
    baseline = measure(chosen, true, simple)
    if target.bound:  # Each figure gets the stronger form: the bound is most often exact, but too high on average.
        baseline |= measure({"rmse": metrics.rmse, "r2": metrics.r2}, true, simple - (simple - true).mean())
    return TargetResult(
        target=target,
        decks=len(inputs),
        true=true,
        predicted=predicted,
        undecided=float(1 - known.mean()),
        accuracy=measure(chosen, true, predicted),
        baseline_name=f"the {target.bound.replace('_', ' ')}" if target.bound else "always the mean",
        baseline_predicted=simple,
        baseline=baseline,
        coverage=None if low is None or high is None else coverage(true, low, high),
        reliability=reliability(true, predicted) if target.is_chance else None,
        single_games=_single_games(target.mean_of, labels, true, predicted) if target.mean_of else None,
    )


def _estimates(
    predictor: Predictor, inputs: Inputs, on: Workers, only: Target | None = None, progress: Progress = silent
) -> dict[str, Estimate]:
    size = predictor.batch(only)
    batches = [(inputs[start : start + count], only) for start, count in spans(0, len(inputs), size)]
    task = f"Predicting {predictor.game.name} by the {predictor.kind.title}"
    parts = []
    for predictions in on.map(predictor.predict, batches):
        parts.append(predictions.estimates)
        progress(task, min(len(parts) * size, len(inputs)), len(inputs))
    joined = {}
    for name in parts[0]:
        columns = zip(*(part[name] for part in parts), strict=True)
        joined[name] = Estimate(*(np.concatenate(column) for column in columns if column[0] is not None))
    return joined


def judge(predictor: Predictor, tests: LabelledDecks, most_slow: int, on: Workers, progress: Progress) -> Judged:
    """Judge each target on all the test decks, or if it takes a search on the first `most_slow`."""
    game = predictor.game
    inputs = Inputs(tests.decks(game.pack), tests.features)
    first = tests.head(most_slow) if predictor.model.slow else tests
    estimates = _estimates(predictor, inputs[: len(first)], on, progress=progress)

    tasks = []
    for target in predictor.targets:
        some = first if target.name in predictor.model.slow else tests
        if len(some) > len(first):
            estimates |= _estimates(predictor, inputs, on, target, progress)
        calibration = predictor.card["calibrations"][target.name]
        tasks.append((game.subject, target, calibration, inputs[: len(some)], some.labels, estimates[target.name]))
    results = list(on.map(judge_target, tasks))
    return Judged(
        predictor,
        results[0].decks,
        results,
        importances(predictor, inputs, tests.labels, on),
        predictor.model.prove(game.pack, on, inputs.decks[: len(first)], first.labels),
    )


def importances(predictor: Predictor, inputs: Inputs, labels: Labels, on: Workers) -> dict[str, dict[str, float]]:
    """Return the R² that each target loses when a family's columns are swapped between decks.

    That means something only for a model that sees nothing else, which is one whose training tried each alone.
    """
    losses: dict[str, dict[str, float]] = {target.name: {} for target in predictor.targets}
    if not any(selection["families_alone"] for selection in predictor.card["selections"].values()):
        return losses
    inputs = inputs[:_IMPORTANCE_DECKS]

    def scores(some: Inputs) -> dict[str, float]:
        estimates = _estimates(predictor, some, on)
        return {name: metrics.r2(labels[name][: len(some)], estimates[name].predicted) for name in losses}

    whole = scores(inputs)
    for family, columns in predictor.game.subject.features.families(predictor.card["features"]).items():
        features = inputs.features.copy()
        features[:, columns] = np.roll(features[:, columns], 1, axis=0)
        for name, score in scores(Inputs(inputs.decks, features)).items():
            losses[name][family] = whole[name] - score
    return losses


def costs(predictor: Predictor, decks: Decks) -> dict[str, float]:
    """Time a prediction and the exact answers on the same decks, in microseconds a deck on one core."""
    game = predictor.game
    decks = decks[: max(_FEWEST_TIMED_DECKS, min(game.solver.batch // 2, 2 * predictor.batch()))]
    run = Run(budget=game.solver.budget)
    jobs: dict[str, Callable[[Decks], object]] = {
        "prediction": lambda some: predictor.predict(Inputs.of(game.subject, some)),
        "one game": lambda some: game.player(None).outcomes(some, run),
        "best play": lambda some: game.solver.outcomes(some, run),
        "all labels": lambda some: game.subject.labels(some, run),
    }
    microseconds = {}
    for name, job in jobs.items():
        job(decks[:10])  # Compiling is not the cost.
        began = time.thread_time()  # Nor is waiting for a core.
        done = 0
        while time.thread_time() - began < _LEAST_TIMED_SECONDS:
            job(decks)
            done += len(decks)
        microseconds[name] = (time.thread_time() - began) / done * 1e6
    return microseconds
