"""Fitting what any model says about its own predictions: intervals, chances, reasons and warnings."""

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression

from patience_ml._types import Array, FeatureMatrix, Labels
from patience_ml.games.feature_set import FeatureSet
from patience_ml.games.subject import Subject
from patience_ml.learning.calibration.applying import point_estimate
from patience_ml.learning.calibration.unusual import distance_from_usual
from patience_ml.learning.model import Guesses, Inputs
from patience_ml.learning.store.card import Calibration, Interval, Reasons, Usual

COVERAGE = 0.8
_MOST_GROUPS = 10
_DECKS_A_GROUP = 500
_UNUSUAL_SHARE = 1 / 2000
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
    outputs = outputs.astype(float)
    fitted = IsotonicRegression(y_min=_LEAST_CHANCE, y_max=1 - _LEAST_CHANCE).fit_transform(outputs, true)
    chances, steps = np.unique(fitted, return_inverse=True)
    middles = np.bincount(steps, outputs) / np.bincount(steps)
    return [middles.tolist(), chances.tolist()]


def fit_reasons(features: FeatureSet, matrix: FeatureMatrix, predicted: Array) -> Reasons:
    """Fit a straight-line summary of the model in a few features that a player can count."""
    values = matrix[:, features.indices(features.reasons)].astype(float)
    summary = LinearRegression().fit(values, predicted)
    return Reasons(
        features=list(features.reasons),
        base=float(predicted.mean()),
        means=values.mean(axis=0).tolist(),
        sds=values.std(axis=0).tolist(),
        weights=summary.coef_.tolist(),
        r2=float(summary.score(values, predicted)),
    )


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


def fit_usual(features: FeatureSet, matrix: FeatureMatrix) -> Usual:
    """Describe shuffled decks, so that one far from them all can be told."""
    names = [feature.name for feature in features.columns if feature.phrase]
    values = matrix[:, features.indices(names)].astype(float)
    scale = np.maximum(values.std(axis=0), 1e-9)
    # Some features are sums of others: the ridge keeps those directions from counting without limit.
    correlation = np.cov(values / scale, rowvar=False) + 0.1 * np.eye(len(names))
    whitening = np.linalg.cholesky(np.linalg.inv(correlation)) / scale[:, None]
    usual = Usual(features=names, mean=values.mean(axis=0).tolist(), whitening=whitening.round(6).tolist(), limit=0)
    usual["limit"] = float(np.quantile(distance_from_usual(values, usual), 1 - _UNUSUAL_SHARE))
    return usual
