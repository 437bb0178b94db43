"""From any model's guesses to predictions with intervals, and to chances that mean what they say."""

from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Labels
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.card import Calibration, Interval
from patience_ml.learning.model import DECIMALS, Guesses, Inputs, in_range
from patience_ml.learning.reasons import (
    fit_reasons,
)


class Estimate(NamedTuple):
    """Predictions and their 80% intervals. A chance has no interval."""

    predicted: Array
    low: Array | None = None
    high: Array | None = None


def upper_bound(subject: Subject, target: Target, inputs: Inputs) -> Array:
    """Return what the target is proven not to exceed on each deck."""
    if target.bound is None:
        return np.full(len(inputs), float(target.high))
    return inputs.features[:, subject.features.names.index(target.bound)].astype(float)


def point_estimate(subject: Subject, target: Target, guesses: Guesses, inputs: Inputs) -> Array:
    return np.minimum(in_range(target, guesses.values[target.name]), upper_bound(subject, target, inputs))


def interval_ends(interval: Interval, predicted: Array, spreads: Array) -> tuple[Array, Array]:
    spreads = np.maximum(spreads.astype(float), interval["floor"])
    group = np.searchsorted(interval["edges"], spreads)
    low = predicted + np.take(interval["below"], group) * spreads
    high = predicted + np.take(interval["above"], group) * spreads
    if interval["holds_nearest"]:
        return np.minimum(low, predicted.round()), np.maximum(high, predicted.round())
    return low, high


def _calibrated(
    subject: Subject, target: Target, calibration: Calibration, guesses: Guesses, inputs: Inputs
) -> Estimate:
    if calibration["interval"] is None:
        outputs, chances = calibration["curve"] or ([], [])
        return Estimate(np.interp(guesses.values[target.name], outputs, chances).round(DECIMALS + 1))
    predicted = point_estimate(subject, target, guesses, inputs)
    low, high = interval_ends(calibration["interval"], predicted, guesses.spread(target.name))
    high = np.minimum(high, upper_bound(subject, target, inputs))
    return Estimate(predicted, in_range(target, low), in_range(target, high))


def estimate(subject: Subject, target: Target, calibration: Calibration, guesses: Guesses, inputs: Inputs) -> Estimate:
    calibrated = _calibrated(subject, target, calibration, guesses, inputs)
    if target.name not in guesses.limits:
        return calibrated
    return Estimate(*(np.clip(part, *guesses.limits[target.name]) for part in calibrated if part is not None))


COVERAGE = 0.8
_MOST_GROUPS = 10
_DECKS_A_GROUP = 500
_LEAST_CHANCE = 0.001


def fit_interval(errors: Array, spreads: Array, holds_nearest: bool = False) -> Interval:
    """Split conformal intervals, in units of the spread.

    Each group of like spreads is fitted apart, so that the intervals hold where they are narrow and
    where they are wide, and not only on average.
    """
    floor = max(0.1 * float(spreads.mean()), 1e-6)
    spreads = np.maximum(spreads, floor)
    groups = int(np.clip(len(errors) // _DECKS_A_GROUP, 1, _MOST_GROUPS))
    edges = np.unique(np.quantile(spreads, np.arange(1, groups) / groups, method="lower"))
    edges = edges[edges < spreads.max()]
    interval = Interval(
        coverage=COVERAGE, floor=floor, edges=edges.tolist(), below=[], above=[], holds_nearest=holds_nearest
    )
    for group in range(len(edges) + 1):
        ratios = np.sort((errors / spreads)[np.searchsorted(edges, spreads) == group])
        outside = max(0, int((len(ratios) + 1) * (1 - COVERAGE) / 2) - 1)
        interval["below"].append(min(0.0, float(ratios[outside])))
        interval["above"].append(max(0.0, float(ratios[-1 - outside])))
    return interval


def fit_chance(outputs: Array, true: Array) -> list[list[float]]:
    """Return the rising curve from a model's output to the share of such decks that are winnable.

    It joins the middles of an isotonic fit's steps, which would themselves tie decks that the model tells apart.
    """
    from sklearn.isotonic import IsotonicRegression  # Predicting should not wait for it.

    outputs = outputs.astype(float)
    fitted = IsotonicRegression(y_min=_LEAST_CHANCE, y_max=1 - _LEAST_CHANCE).fit_transform(outputs, true)
    chances, steps = np.unique(fitted, return_inverse=True)
    middles = np.bincount(steps, outputs) / np.bincount(steps)
    return [middles.tolist(), chances.tolist()]


def calibrate(
    subject: Subject, guesses: Guesses, inputs: Inputs, labels: Labels, can_be_exact: bool = False
) -> dict[str, Calibration]:
    """Calibrate each target on decks that nothing has been fitted to. Undecided labels are left out."""
    calibrations = {}
    for target in subject.targets:
        if target.name not in guesses.values:
            continue
        known = ~np.isnan(labels[target.name])
        true = labels[target.name][known].astype(float)
        calibration = Calibration(baseline=float(true.mean()), interval=None, reasons=None, curve=None)
        if target.is_chance:
            calibration["curve"] = fit_chance(guesses.values[target.name][known], true)
        else:
            predicted = point_estimate(subject, target, guesses, inputs)
            spreads = guesses.spread(target.name)[known].astype(float)
            holds_nearest = target.is_whole and can_be_exact
            calibration["interval"] = fit_interval(true - predicted[known], spreads, holds_nearest)
            calibration["reasons"] = fit_reasons(subject.features, inputs.features, predicted)
        calibrations[target.name] = calibration
    return calibrations
