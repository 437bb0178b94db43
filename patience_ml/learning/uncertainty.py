"""What a model says about its own predictions: intervals, chances, warnings and reasons."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression

from patience_ml._types import Array, Record
from patience_ml.games.feature_set import FeatureSet
from patience_ml.learning.export import estimator_graph
from patience_ml.learning.predictor import distance_from_usual, open_graph, spread

COVERAGE = 0.8
_UNUSUAL_SHARE = 1 / 2000
_LEAST_CHANCE = 0.001

Sample = tuple[Array, Array, Array]
"""Some decks' columns, predictions and true values."""


def fit_interval(validation: Sample, calibration: Sample) -> tuple[bytes, Record]:
    """Split conformal intervals, scaled by a model of the error's size.

    That model learns on the validation decks, whose errors are honest. The calibration decks, which
    nothing has been fitted to, then say how many such sizes below and above cover 80%.
    """
    columns, predicted, true = validation
    errors = np.abs(true - predicted)
    model = HistGradientBoostingRegressor(max_iter=60, max_leaf_nodes=8, min_samples_leaf=100, early_stopping=False)
    graph = estimator_graph(model.fit(np.column_stack([columns, predicted]), errors), columns.shape[1] + 1)
    floor = max(0.1 * float(errors.mean()), 1e-6)
    columns, predicted, true = calibration
    ratios = np.sort((true - predicted) / spread(open_graph(graph), columns, predicted, floor))
    outside = max(0, int((len(ratios) + 1) * (1 - COVERAGE) / 2) - 1)
    below, above = min(0.0, float(ratios[outside])), max(0.0, float(ratios[-1 - outside]))
    return graph, {"coverage": COVERAGE, "below": below, "above": above, "floor": floor}


def fit_chance(predicted: Array, true: Array) -> list[list[float]]:
    """Return the rising curve from a model's output to the share of such decks that are winnable."""
    curve = IsotonicRegression(y_min=_LEAST_CHANCE, y_max=1 - _LEAST_CHANCE).fit(predicted, true)
    return [curve.X_thresholds_.tolist(), curve.y_thresholds_.tolist()]


def fit_usual(features: FeatureSet, values: Array) -> Record:
    """Describe the training decks, so that one far from them all can be told."""
    names = [feature.name for feature in features.columns if feature.phrase]
    values = values[:, features.positions(names)].astype(float)
    scale = np.maximum(values.std(axis=0), 1e-9)
    # Some features are sums of others: the ridge keeps those directions from counting without limit.
    correlation = np.cov(values / scale, rowvar=False) + 0.1 * np.eye(len(names))
    whitening = np.linalg.cholesky(np.linalg.inv(correlation)) / scale[:, None]
    usual = {"features": names, "mean": values.mean(axis=0).tolist(), "whitening": whitening.round(6).tolist()}
    return usual | {"limit": float(np.quantile(distance_from_usual(values, usual), 1 - _UNUSUAL_SHARE))}


def fit_reasons(features: FeatureSet, values: Array, predicted: Array) -> Record:
    """Fit a straight-line summary of the model in a few features that a player can count."""
    values = values[:, features.positions(features.reasons)].astype(float)
    summary = LinearRegression().fit(values, predicted)
    return {
        "features": list(features.reasons),
        "base": float(predicted.mean()),
        "means": values.mean(axis=0).tolist(),
        "sds": values.std(axis=0).tolist(),
        "weights": summary.coef_.tolist(),
        "r2": float(summary.score(values, predicted)),
    }
