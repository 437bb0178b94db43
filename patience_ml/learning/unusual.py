"""Whether a deck is unlike the shuffles that a model learned from."""

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.pack import Pack
from patience_ml.learning.card import Usual
from patience_ml.learning.model import Inputs

_UNUSUAL_SHARE = 1 / 2000
_REPEATS = 24
"""A shuffle of 52 cards repeats a step this often less than once in a million."""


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
