"""Private: kinds of deck and kinds of game, by k-means. Placing a deck needs no scikit-learn."""

import numpy as np

from patience_ml._types import Array
from patience_ml.learning.card import Centres
from patience_ml.scaling import normalise


def nearest_cluster(values: Array, clusters: Centres) -> tuple[Array, Array]:
    """Return each deck's cluster and its squared distance from the centre, given its raw `clusters["features"]`."""
    points = normalise(values, np.array(clusters["low"]), np.array(clusters["high"]), clusters["normalisation"])
    centres = np.array(clusters["centres"])
    distances = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
    return distances.argmin(axis=1), distances.min(axis=1)
