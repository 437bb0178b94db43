"""Measures of accuracy, quick enough to bootstrap."""

from collections.abc import Callable

import numpy as np

from patience_ml._types import Array, Record

_RESAMPLES = 200

Metric = Callable[[Array, Array], float]


def r2(true: Array, predicted: Array) -> float:
    return float(1 - np.mean((true - predicted) ** 2) / max(true.var(), 1e-12))


def auc(true: Array, predicted: Array) -> float:
    """Return the chance that a winnable deck is ranked above another, by the rank-sum formula."""
    wins = true.sum()
    pairs = wins * (len(true) - wins)
    _, tie, ties = np.unique(predicted, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[tie]
    return float((ranks @ true - wins * (wins + 1) / 2) / pairs) if pairs else 0.5


ERRORS: dict[str, Metric] = {
    "mae": lambda true, predicted: float(np.mean(np.abs(true - predicted))),
    "rmse": lambda true, predicted: float(np.sqrt(np.mean((true - predicted) ** 2))),
    "r2": r2,
}
CHANCE_ERRORS: dict[str, Metric] = {
    "auc": auc,
    "brier": lambda true, predicted: float(np.mean((true - predicted) ** 2)),
}


def measure(metrics: dict[str, Metric], true: Array, predicted: Array) -> Record:
    """Return each metric, and its 95% bootstrap interval as `<name>_interval`."""
    generator = np.random.default_rng(0)
    picks = (generator.integers(len(true), size=len(true)) for _ in range(_RESAMPLES))
    resampled = np.array([[metric(true[pick], predicted[pick]) for metric in metrics.values()] for pick in picks])
    record: Record = {}
    for (name, metric), values in zip(metrics.items(), resampled.T, strict=True):
        record |= {name: metric(true, predicted), f"{name}_interval": np.quantile(values, [0.025, 0.975]).tolist()}
    return record
