"""Which cluster a deck falls in, and what put it there."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.games.feature_set import FeatureSet
from patience_ml.games.game import Game
from patience_ml.learning.clusters.assigning import nearest_cluster
from patience_ml.learning.clusters.cloud import Cluster, ClusterView
from patience_ml.learning.clusters.fitting import most_telling
from patience_ml.learning.clusters.naming import figure
from patience_ml.learning.clusters.walks import milestones, nearest_walks
from patience_ml.learning.store.card import Clusters
from patience_ml.learning.transformers import standard_walks
from patience_ml.learning.words import feature_words


@dataclass(frozen=True)
class Placement:
    cluster: Cluster
    reasons: list[str]
    """A deck joins the cluster whose centre is nearest. Each line sets one of its figures beside that centre's."""


def _placement(cluster: Cluster, values: Array, words: Mapping[int, str]) -> Placement:
    """`words` says which of a deck's values to give, and what each measures."""
    reasons = [
        f"{phrase}: {figure(float(values[at]))}, where this cluster has about {figure(cluster['centre'][at])}"
        for at, phrase in words.items()
    ]
    return Placement(cluster, reasons)


def by_features(features: FeatureSet, fitted: Clusters, view: ClusterView, decks: Decks) -> list[Placement]:
    matrix = features.compute(decks)
    members, _ = nearest_cluster(features, matrix, fitted)
    clusters = {cluster["cluster"]: cluster for cluster in view.clusters}
    words = {}
    for number, cluster in clusters.items():
        telling = most_telling(view.on, cluster["z_scores"])
        words[number] = {view.on.index(name): feature_words(features[name]) for name in telling}
    rows = matrix[:, features.indices(view.on)]
    return [_placement(clusters[member], row, words[member]) for member, row in zip(members, rows, strict=True)]


def by_walk(game: Game, view: ClusterView, decks: Decks) -> list[Placement]:
    """Play the decks by the standard policy, as the clusters' own games were."""
    walks = standard_walks(game, decks)
    members = nearest_walks(walks, np.array([cluster["centre"] for cluster in view.clusters]))
    words = {deal - 1: f"score after deal {deal}" for deal in milestones(walks.shape[1])}
    return [_placement(view.clusters[member], walk, words) for member, walk in zip(members, walks, strict=True)]
