"""K-means on the score after each deal: kinds of game, which are known only once the game is played."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin, pairwise_distances_argmin_min

from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.subject import Subject
from patience_ml.learning.clusters.cloud import CLOUD_DECKS, ClusterView, cloud_of, cluster_of
from patience_ml.learning.clusters.fitting import SEPARATE, Points, Traits, describe, k_means
from patience_ml.learning.features.windows import PILES
from patience_ml.learning.store.card import ClusterTrial

WALK = "walk"
USUAL_K = 4
_STRETCHES = ((1, 4), (5, 9), (10, 13))
"""The first and last deals of the opening, the middle and the end of a game."""
_HALF_WAY = 7


def _traits(points: Points) -> Traits:
    scores = np.insert(points.values, 0, -PILES, axis=1)  # The empty table's score comes first.
    words = {f"{first}-{last}": f"cards that the piles gain in deals {first}-{last}" for first, last in _STRETCHES}
    rises = np.column_stack([scores[:, last] - scores[:, first - 1] for first, last in _STRETCHES])
    return Traits(words, rises, list(words))


def _verdict(trial: ClusterTrial) -> str:
    shape = "They stand apart" if trial["silhouette"] >= SEPARATE else "They shade into each other"
    return (
        "These clusters describe games that have been played, and predict nothing: a walk ends in its own score. "
        f"{shape} (silhouette {trial['silhouette']:.2f}, agreement between seeds {trial['stability']:.2f})."
    )


def walks_view(subject: Subject, train: LabelledDecks, check: LabelledDecks, k: int) -> ClusterView:
    """Cluster the walks of `train`, and show the first of `check`. Every deal is in cards, so none is rescaled."""
    outcome = subject.targets[0].name
    fitting = Points(train.truth(WALK), train.truth(outcome))
    centres, trial = k_means(WALK, k, fitting, Points(check.truth(WALK), check.truth(outcome)))
    members, distances = pairwise_distances_argmin_min(fitting.values, centres)
    traits = _traits(fitting)
    clusters = []
    for described in describe(train, outcome, traits, members, distances):
        mean_walk = fitting.values[members == described["cluster"]].mean(axis=0)
        clusters.append(cluster_of(described, traits.words, mean_walk.round(3).tolist()))
    shown = check.head(CLOUD_DECKS)
    walks = shown.truth(WALK)
    return ClusterView(
        on=[WALK],
        outcome=outcome,
        verdict=_verdict(trial),
        clusters=clusters,
        x_label=f"score after deal {_HALF_WAY}",
        y_label="final score",
        cloud=cloud_of(
            shown, outcome, walks[:, _HALF_WAY - 1], walks[:, -1], pairwise_distances_argmin(walks, centres)
        ),
        evidence=[trial],
    )
