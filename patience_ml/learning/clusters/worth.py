"""What clusters are worth: the variance that they explain beside a simple rival's, and whether k is a natural one."""

from typing import TypedDict

import numpy as np
from sklearn.cluster import KMeans

from patience_ml._types import Array
from patience_ml._workers import fitting_workers
from patience_ml.datasets import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.learning.card import Centres
from patience_ml.learning.clusters.fitting import outcomes_of, variance_between
from patience_ml.scaling import normalise

_ELBOW_KS = range(2, 11)


class Baseline(TypedDict):
    """The feature whose equal bins, as many as the clusters, explain the most variance."""

    feature: str
    variance_between: float


class ElbowPoint(TypedDict):
    k: int
    inertia: float


def equal_bins(values: Array, count: int) -> Array:
    """Number each value's bin. Equal values share a bin, so the bins of a count are only roughly of one size."""
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def baseline(game: Game, decks: LabelledDecks, k: int) -> Baseline:
    outcomes = outcomes_of(game, decks)
    shares = [variance_between(outcomes, equal_bins(column, k)) for column in decks.features.T]
    best = int(np.argmax(shares))
    return Baseline(feature=game.subject.features.names[best], variance_between=shares[best])


def elbow(values: Array, clusters: Centres) -> list[ElbowPoint]:
    """Fit each usual number of clusters, and that of `clusters`, on some decks' raw values."""
    points = normalise(values, np.array(clusters["low"]), np.array(clusters["high"]), clusters["normalisation"])
    distinct, weights = np.unique(points, axis=0, return_counts=True)

    def point(k: int) -> ElbowPoint:
        fitted = KMeans(k, n_init=3, random_state=0).fit(distinct, sample_weight=weights)
        return ElbowPoint(k=k, inertia=float(fitted.inertia_ / len(points)))

    with fitting_workers(1) as worker:
        return [worker.run(point, k) for k in sorted({*_ELBOW_KS, len(clusters["centres"])}) if k <= len(distinct)]
