"""Measures of accuracy, quick enough to bootstrap."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array
from patience_ml.learning.card import CurvePoint, Selection, Trial

_RESAMPLES = 200

Metric = Callable[[Array, Array], float]
"""From the true values and the predicted ones."""


class Measure(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


Measures = dict[str, Measure]


def mae(true: Array, predicted: Array) -> float:
    return float(np.mean(np.abs(true - predicted)))


def mse(true: Array, predicted: Array) -> float:
    return float(np.mean((true - predicted) ** 2))


def rmse(true: Array, predicted: Array) -> float:
    return float(np.sqrt(mse(true, predicted)))


def r2(true: Array, predicted: Array) -> float:
    """Return the share of the variance that is predicted, or NaN if the truth never varies."""
    return float(1 - mse(true, predicted) / true.var()) if true.min() < true.max() else np.nan


def exact(true: Array, predicted: Array) -> float:
    """Return the share of decks whose prediction rounds to the truth."""
    return float(np.mean(predicted.round() == true))


def auc(true: Array, predicted: Array) -> float:
    """Return the chance that a winnable deck is ranked above another, by the rank-sum formula."""
    wins = true.sum()
    pairs = wins * (len(true) - wins)
    _, tie, ties = np.unique(predicted, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[tie]
    return float((ranks @ true - wins * (wins + 1) / 2) / pairs) if pairs else 0.5


def ceiling(single: Array, exact_means: Array) -> float:
    """Return the share of a random game's variance that is the deck's doing: the best R² of any model, but for luck."""
    between = exact_means.var()
    return float(between / max(between + mse(single, exact_means), 1e-12))


ERRORS: dict[str, Metric] = {"mae": mae, "rmse": rmse, "r2": r2}
WHOLE_ERRORS: dict[str, Metric] = {**ERRORS, "exact": exact}
CHANCE_ERRORS: dict[str, Metric] = {"auc": auc, "brier": mse}


def measure(metrics: Mapping[str, Metric], true: Array, predicted: Array) -> Measures:
    """Return each metric with its bootstrap interval."""
    generator = np.random.default_rng(0)
    picks = (generator.integers(len(true), size=len(true)) for _ in range(_RESAMPLES))
    resampled = np.array([[metric(true[pick], predicted[pick]) for metric in metrics.values()] for pick in picks])
    measures = {}
    for (name, metric), values in zip(metrics.items(), resampled.T, strict=True):
        value = metric(true, predicted)
        defined = values[~np.isnan(values)]
        measures[name] = Measure(value, *np.quantile(defined if len(defined) else [value], [0.025, 0.975]).tolist())
    return measures


def difference(metric: Metric, true: Array, first: Array, second: Array) -> Measure:
    """Return one prediction's metric minus another's. Both are resampled on the same decks, so luck cancels."""

    def gap(true: Array, both: Array) -> float:
        return metric(true, both[:, 0]) - metric(true, both[:, 1])

    return measure({"gap": gap}, true, np.column_stack([first, second]))["gap"]


def ranked_probability_scores(true: Array, chances: Array) -> Array:
    """Sum, for each deck, the squared misses in the chances of at most k. For a sure value, it is the miss."""
    return ((chances.cumsum(axis=1) - (true[:, None] <= np.arange(chances.shape[1]))) ** 2).sum(axis=1)


def trial(name: str, normalisation: str | None, true: Array, predicted: Array) -> Trial:
    return Trial(model=name, normalisation=normalisation, rmse=rmse(true, predicted), r2=r2(true, predicted))


def selection(kept: Trial, trials: list[Trial], decks: int) -> Selection:
    """Return the record of a choice among candidates that learned from so many decks."""
    return Selection(
        model=kept["model"],
        normalisation=kept["normalisation"],
        candidates=trials,
        learning_curve=[CurvePoint(decks=decks, r2=kept["r2"])],
        decks=decks,
    )
