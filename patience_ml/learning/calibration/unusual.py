"""Telling a deck that is unlike the shuffles which the models learned from."""

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.pack import Pack
from patience_ml.learning.store.card import Usual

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
