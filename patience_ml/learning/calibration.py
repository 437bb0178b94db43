"""From any model's guesses to predictions with intervals, and to chances that mean what they say."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from patience_ml._types import Array
from patience_ml.games.subject import Target
from patience_ml.learning.card import Calibration, Interval
from patience_ml.learning.model import DECIMALS, Examples, Guesses, Inputs, Model, in_range

COVERAGE = 0.8
_LEAST_COVERAGE = 0.78
"""What the intervals must hold in every tenth of the predictions, from the lowest to the highest."""
CHANCE_OF_ZERO = {"best_score": "winnable"}
"""A best score of 0 is a win, so a model that predicts both gives them one chance."""
_MOST_GROUPS = 10
_DECKS_A_GROUP = 500
_LEAST_CHANCE = 0.001
_LEVELS = (1 - np.cos(np.linspace(0, np.pi, 41))) / 2
"""The quantiles that are kept of the misses. They lie closest in the tails."""
_EVEN_LEVELS = (np.arange(100) + 0.5) / 100
_BLUR = 0.4
"""The SD by which the misses are smoothed, as a share of their own."""


class Estimate(NamedTuple):
    """Predictions and their 80% intervals. A chance has no interval."""

    predicted: Array
    low: Array | None = None
    high: Array | None = None


def point_estimate(target: Target, guesses: Guesses, inputs: Inputs) -> Array:
    return np.minimum(in_range(target, guesses.values[target.name]), inputs.upper_bound(target))


def _grouped(interval: Interval, spreads: Array) -> tuple[Array, Array]:
    """Return each deck's spread, no less than the floor, and the number of its group."""
    spreads = np.maximum(spreads, interval["floor"])
    return spreads, np.searchsorted(interval["edges"], spreads)


def interval_ends(interval: Interval, predicted: Array, spreads: Array) -> tuple[Array, Array]:
    spreads, groups = _grouped(interval, spreads)
    low = predicted + np.take(interval["below"], groups) * spreads
    high = predicted + np.take(interval["above"], groups) * spreads
    if interval["holds_nearest"]:
        low = np.minimum(low, predicted.round())
        high = np.maximum(high, predicted.round())
    margins = np.take(interval["margins"], np.searchsorted(interval["tenths"], predicted))
    return low - margins, high + margins


def estimate(target: Target, calibration: Calibration, guesses: Guesses, inputs: Inputs) -> Estimate:
    if calibration["interval"] is None:
        outputs, chances = calibration["curve"] or ([], [])
        parts = [np.interp(guesses.values[target.name], outputs, chances).round(DECIMALS + 1)]
    else:
        predicted = point_estimate(target, guesses, inputs)
        low, high = interval_ends(calibration["interval"], predicted, guesses.spread(target.name))
        parts = [predicted, in_range(target, low), in_range(target, np.minimum(high, inputs.upper_bound(target)))]
    if target.name in guesses.limits:
        parts = [np.clip(part, *guesses.limits[target.name]) for part in parts]
    return Estimate(*parts)


def _smoothed(quantiles: list[float]) -> Array:
    """Return equally likely misses, in order. A few hundred misses bunch by luck, so each is blurred into a bell."""
    misses = np.interp(_EVEN_LEVELS, _LEVELS, quantiles)
    # By the quartiles, a model that is mostly exact has no width, and stays sharp.
    width = min(misses.std(), np.ptp(np.quantile(misses, [0.25, 0.75])) / 1.35)
    bell = _BLUR * width * np.array([NormalDist().inv_cdf(level) for level in _EVEN_LEVELS])
    blurred = np.sort(np.add.outer(misses, bell), axis=None)
    narrowing = misses.std() / blurred.std() if width else 1
    return misses.mean() + narrowing * (blurred - misses.mean())


def chances_of(target: Target, calibration: Calibration, guesses: Guesses, inputs: Inputs) -> Array:
    """Return `[deck, k]`: the chance that a whole number is k, if the deck is missed as its group's decks were."""
    assert calibration["interval"] is not None
    values = np.arange(int(target.high) + 1)
    spreads, groups = _grouped(calibration["interval"], guesses.spread(target.name))
    reaches = (values + 0.5 - point_estimate(target, guesses, inputs)[:, None]) / spreads[:, None]
    at_most = np.empty(reaches.shape)
    for group in np.unique(groups):
        misses = _smoothed(calibration["misses"][group])
        at_most[groups == group] = np.interp(reaches[groups == group], misses, np.linspace(0, 1, len(misses)))
    # What calibration never saw may still happen, unless it is proved impossible.
    at_most += _LEAST_CHANCE * ((values + 1) / len(values) - at_most)
    least, most = guesses.limits.get(target.name, (np.full(len(inputs), target.low), inputs.upper_bound(target)))
    at_most[values < least[:, None]] = 0
    at_most[values >= most[:, None]] = 1
    return _steps(at_most)


def _steps(at_most: Array) -> Array:
    """Return the chances that make up some running totals. Rounded so, they still add up to 1."""
    return np.diff(at_most.round(DECIMALS + 2), prepend=0).round(DECIMALS + 2)


def with_chance_of_zero(chances: Array, of_zero: Array) -> Array:
    """Give each deck another chance of 0, and share the rest among the other values as before."""
    others = chances[:, 1:].cumsum(axis=1)
    shares = np.divide(others, others[:, -1:], out=np.ones(others.shape), where=others[:, -1:] > 0)
    return _steps(np.column_stack([of_zero, of_zero[:, None] + (1 - of_zero[:, None]) * shares]))


def _edges(values: Array, parts: int) -> Array:
    """Return the edges that cut some values into equal parts. Equal values stay together, and no part is empty."""
    edges = np.unique(np.quantile(values, np.arange(1, parts) / parts, method="lower"))
    return edges[edges < values.max()]


def _aim(coverage: float, decks: int) -> float:
    """Some decks may be easier than most by luck, so aim two standard errors higher."""
    return min(1.0, coverage + 2 * float(np.sqrt(coverage * (1 - coverage) / decks)))


def fit_interval(errors: Array, spreads: Array, holds_nearest: bool = False, least: float = 0.0) -> Interval:
    """Split conformal intervals, in units of the spread, and at least `least` of them on each side.

    Each group of like spreads is fitted apart, so that the intervals hold where they are narrow and
    where they are wide, and not only on average.
    """
    floor = max(0.1 * float(spreads.mean()), 1e-6)
    spreads = np.maximum(spreads, floor)
    edges = _edges(spreads, int(np.clip(len(errors) // _DECKS_A_GROUP, 1, _MOST_GROUPS)))
    aim = _aim(COVERAGE, len(errors))
    interval = Interval(
        coverage=COVERAGE,
        floor=floor,
        edges=edges.tolist(),
        below=[],
        above=[],
        holds_nearest=holds_nearest,
        tenths=[],
        margins=[0.0],
    )
    for group in range(len(edges) + 1):
        ratios = np.sort((errors / spreads)[np.searchsorted(edges, spreads) == group])
        outside = max(0, int((len(ratios) + 1) * (1 - aim) / 2) - 1)
        interval["below"].append(min(-least, float(ratios[outside])))
        interval["above"].append(max(least, float(ratios[-1 - outside])))
    return interval


def widened(interval: Interval, true: Array, predicted: Array, spreads: Array) -> Interval:
    """Widen the intervals of each tenth of the predictions in which they hold too seldom."""
    low, high = interval_ends(interval, predicted, spreads)
    outside = np.maximum(low - true, true - high).clip(min=0)
    edges = _edges(predicted, 10)
    tenths = np.searchsorted(edges, predicted)
    margins = []
    for tenth in range(len(edges) + 1):
        some = outside[tenths == tenth]
        margins.append(float(np.quantile(some, _aim(_LEAST_COVERAGE, len(some)), method="higher")))
    return interval | {"tenths": edges.tolist(), "margins": margins}


def fit_misses(interval: Interval, errors: Array, spreads: Array) -> list[list[float]]:
    spreads, groups = _grouped(interval, spreads)
    ratios = errors / spreads
    return [np.quantile(ratios[groups == group], _LEVELS).round(4).tolist() for group in range(len(interval["below"]))]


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


def calibrate(model: Model, held_out: Examples) -> dict[str, Calibration]:
    """Calibrate each target on decks that nothing has been fitted to. Undecided labels are left out."""
    inputs = held_out.inputs
    guesses = model.guess(inputs)
    calibrations = {}
    for target in (target for target in inputs.subject.targets if target.name in guesses.values):
        known = ~np.isnan(held_out.truth(target.name))
        true = held_out.truth(target.name)[known]
        if target.is_chance:
            curve = fit_chance(guesses.values[target.name][known], true)
            calibrations[target.name] = Calibration(interval=None, curve=curve)
            continue
        predicted = point_estimate(target, guesses, inputs)
        errors = true - predicted[known]
        spreads = guesses.spread(target.name)[known]
        interval = fit_interval(errors, spreads, target.is_whole and model.can_be_exact, model.least_doubt(target))
        interval = widened(interval, true, predicted[known], spreads)
        calibrations[target.name] = Calibration(interval=interval, curve=None)
        if target.is_whole:
            calibrations[target.name]["misses"] = fit_misses(interval, errors, spreads)
    return calibrations
