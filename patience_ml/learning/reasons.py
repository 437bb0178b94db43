"""What is said of a deck in terms of its features: the reasons for a prediction, and whether it is unusual."""

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.pack import Pack
from patience_ml.learning.card import Reasons, Usual
from patience_ml.learning.model import Inputs

_MOST_REASONS = 4
_LEAST_EFFECT = 0.05
_UNUSUAL_SHARE = 1 / 2000
_REPEATS = 24
"""A shuffle of 52 cards repeats a step this often less than once in a million."""


def explain(summary: Reasons, inputs: Inputs, predicted: Array) -> list[list[str]]:
    """Split each prediction into the mean, its main reasons and the rest. Each sentence starts with its share."""
    explained = []
    features = inputs.subject.features
    matrix = inputs.columns(summary["features"])
    for deck, values, total in zip(inputs.decks, matrix, predicted, strict=True):
        effects = (values - summary["means"]) * summary["weights"]
        main = [index for index in np.argsort(-abs(effects))[:_MOST_REASONS] if abs(effects[index]) >= _LEAST_EFFECT]
        counted = features.counted_cards(deck, summary["features"])
        sentences = [f"{summary['base']:.1f} for an average deck"]
        for index in main:
            name = summary["features"][index]
            figures = f"{values[index]:.3g} against an average of {summary['means'][index]:.3g}"
            cards = f": {', '.join(counted[name])}" if counted.get(name) else ""
            sentences.append(f"{effects[index]:+.1f} for {features[name].title}, {figures}{cards}")
        rest = total - summary["base"] - effects[main].sum()
        explained.append([*sentences, f"{rest:+.1f} for the finer arrangement of the cards"])
    return explained


def distance_from_usual(values: Array, usual: Usual) -> Array:
    """Return the Mahalanobis distance from shuffled decks."""
    return np.linalg.norm((values - usual["mean"]) @ np.array(usual["whitening"]), axis=1)


def is_patterned(pack: Pack, decks: Decks) -> Array:
    """Flag the decks in which many cards, a fixed distance apart, differ by the same number of ranks."""
    ranks = (decks // 4 if pack.suited else decks).astype(np.int32)
    steps = int(ranks.max()) + 1
    first_bin = steps * np.arange(len(decks))[:, None]
    most = np.zeros(len(decks), int)
    for distance in range(1, len(pack) - _REPEATS + 1):
        bins = first_bin + abs(ranks[:, distance:] - ranks[:, :-distance])
        counts = np.bincount(bins.ravel(), minlength=steps * len(decks))
        most = np.maximum(most, counts.reshape(len(decks), steps).max(axis=1))
    return most >= _REPEATS


def fit_reasons(inputs: Inputs, predicted: Array) -> Reasons:
    """Fit a straight-line summary of the model in a few features that a player can count."""
    from sklearn.linear_model import LinearRegression  # Predicting should not wait for it.

    names = list(inputs.subject.features.reasons)
    values = inputs.columns(names)
    summary = LinearRegression().fit(values, predicted)
    return Reasons(
        features=names,
        base=float(predicted.mean()),
        means=values.mean(axis=0).tolist(),
        sds=values.std(axis=0).tolist(),
        weights=summary.coef_.tolist(),
        r2=float(summary.score(values, predicted)),
    )


def fit_usual(inputs: Inputs) -> Usual:
    """Describe shuffled decks, so that one far from them all can be told."""
    features = inputs.subject.features
    names = [name for name in features.default if not features[name].is_costly]
    values = inputs.columns(names)
    scale = np.maximum(values.std(axis=0), 1e-9)
    # Some features are nearly sums of others: the ridge keeps those directions from counting without limit.
    correlation = np.cov(values / scale, rowvar=False) + 0.1 * np.eye(len(names))
    whitening = np.linalg.cholesky(np.linalg.inv(correlation)) / scale[:, None]
    usual = Usual(features=names, mean=values.mean(axis=0).tolist(), whitening=whitening.round(6).tolist(), limit=0)
    usual["limit"] = float(np.quantile(distance_from_usual(values, usual), 1 - _UNUSUAL_SHARE))
    return usual
