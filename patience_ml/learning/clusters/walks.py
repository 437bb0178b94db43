"""K-means on the score after each deal: kinds of game, which are known only once the game is played."""

from itertools import pairwise

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from patience_ml._types import Array
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.learning.clusters.cloud import (
    CLOUD_DECKS,
    Cluster,
    ClusterView,
    about,
    caption_of,
    cloud_of,
    standings,
)
from patience_ml.learning.clusters.fitting import SEPARATE, Points, Traits, describe, k_means, unsteadiness
from patience_ml.learning.clusters.naming import game_names
from patience_ml.learning.store.card import ClusterTrial

WALK = "walk"
USUAL_K = 4


def milestones(deals: int) -> tuple[int, int, int]:
    """Return the last deals of a game's opening, middle and end."""
    return deals // 3, deals - deals // 3, deals


def nearest_walks(walks: Array, centres: Array) -> Array:
    return pairwise_distances_argmin(walks.astype(float), centres)


def _traits(decks: LabelledDecks) -> Traits:
    walks = decks.truth(WALK)
    aces = decks.texts[0].as_py().count("A")
    scores = np.insert(walks, 0, -aces, axis=1)  # A score leaves out the Aces, so the empty table's is below 0.
    words = {}
    gains = []
    for before, last in pairwise((0, *milestones(walks.shape[1]))):
        stretch = f"deals {before + 1}-{last}" if last > before + 1 else f"deal {last}"
        words[stretch] = f"cards that the piles gain in {stretch}"
        gains.append(scores[:, last] - scores[:, before])
    return Traits(words, np.column_stack(gains), list(words))


def _named(game: Game, decks: LabelledDecks, outcome: str, centres: Array) -> list[Cluster]:
    walks = decks.truth(WALK)
    members = nearest_walks(walks, centres)
    descriptions = describe(decks, outcome, _traits(decks), members, np.linalg.norm(walks - centres[members], axis=1))
    means = np.array([walks[members == described["cluster"]].mean(axis=0) for described in descriptions])
    z_scores = (means - walks.mean(axis=0)) / np.maximum(walks.std(axis=0), 1e-9)
    deals = milestones(walks.shape[1])
    columns = [deal - 1 for deal in deals]
    names = game_names(deals, means[:, columns].tolist(), z_scores[:, columns].tolist())
    return [
        {
            **described,
            "name": name,
            "centre": centres[described["cluster"]].tolist(),
            "traits": [f"mean score after deal {deal}: {mean[deal - 1]:.1f}" for deal in deals],
            "walk": mean.round(3).tolist(),
            "standing": standings(game, descriptions).get(described["cluster"]),
        }
        for described, name, mean in zip(descriptions, names, means, strict=True)
    ]


def _verdict(trial: ClusterTrial) -> str:
    shape = "They stand apart." if trial["silhouette"] >= SEPARATE else "They shade into each other."
    return (
        "These clusters group games by their score after each deal. They describe games that have been played, "
        f"and predict nothing. {shape}{unsteadiness(trial)}"
    )


def walks_view(game: Game, train: LabelledDecks, check: LabelledDecks, origin: str, k: int) -> ClusterView:
    """Cluster the walks of `train`, and show the first of `check`. Every deal is in cards, so none is rescaled."""
    outcome = game.subject.targets[0].name
    fitting = Points(train.truth(WALK), train.truth(outcome))
    centres, trial = k_means(WALK, k, fitting, Points(check.truth(WALK), check.truth(outcome)))
    shown = check.head(CLOUD_DECKS)
    walks = shown.truth(WALK)
    half_way = (walks.shape[1] + 1) // 2
    across = walks[:, half_way - 1]
    up = walks[:, -1]
    clusters = _named(game, train, outcome, centres)
    return ClusterView(
        on=[WALK],
        outcome=outcome,
        verdict=_verdict(trial),
        direction=game.direction,
        about=about(game, clusters, origin),
        measures={},
        clusters=clusters,
        x_label=f"score after deal {half_way}",
        y_label="final score",
        cloud=cloud_of(shown, outcome, across, up, nearest_walks(walks, centres)),
        caption=caption_of(across, up),
        evidence=[trial],
    )
