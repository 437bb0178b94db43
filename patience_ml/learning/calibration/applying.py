"""From any model's guesses to predictions with intervals, and to chances that mean what they say."""

from typing import NamedTuple

import numpy as np

from patience_ml._types import Array
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.model import DECIMALS, Guesses, Inputs, in_range
from patience_ml.learning.store.card import Calibration, Interval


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
