"""Telling a constructed deck by the pattern of its ranks, which its features may not show."""

import numpy as np

from patience_ml._types import Array
from patience_ml.decks.pack import Pack

_REPEATS = 24
"""A shuffle of 52 cards repeats a step this often less than once in a million."""


def is_patterned(pack: Pack, decks: Array) -> Array:
    """Flag the decks in which many cards, a fixed distance apart, differ by the same number of ranks."""
    ranks = (decks // 4 if pack.suited else decks).astype(np.int32)
    steps = int(ranks.max()) + 1
    first_bin, most = steps * np.arange(len(decks))[:, None], np.zeros(len(decks), int)
    for distance in range(1, len(pack) - _REPEATS + 1):
        bins = first_bin + abs(ranks[:, distance:] - ranks[:, :-distance])
        counts = np.bincount(bins.ravel(), minlength=steps * len(decks))
        most = np.maximum(most, counts.reshape(len(decks), steps).max(axis=1))
    return most >= _REPEATS
