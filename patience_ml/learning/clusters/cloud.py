"""Clusters as people are shown them: words for each, and a cloud of decks on two axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from patience_ml._types import Array
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.feature_set import Feature, FeatureSet
from patience_ml.games.game import Game
from patience_ml.learning.clusters import naming
from patience_ml.learning.clusters.assigning import nearest_cluster
from patience_ml.learning.clusters.fitting import most_telling, variance_between, verdict
from patience_ml.learning.scaling import restore
from patience_ml.learning.store.card import ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.words import feature_words, target_words

CLOUD_DECKS = 1500
STORED_DECKS = "of the decks that the features model was trained on"
_NUDGE = 0.4
_ENOUGH_DECKS = 2000
_POLICIES = {
    "standard": "makes every discard, and moves the highest card that it may to a gap",
    "random": "tosses a coin when both ways are open",
}


@dataclass(frozen=True)
class CloudPoint:
    """One deck. A count is nudged by under a half, so that equal decks do not hide each other."""

    deck: str
    x: float
    y: float
    cluster: int
    outcome: float


class Cluster(ClusterDescription):
    """A cluster's stored figures, and what is made of them for people."""

    name: str
    centre: list[float]
    """In the units of what was clustered."""
    traits: list[str]
    """What sets it apart, without figures."""
    walk: list[float] | None
    """Its mean score after each deal, if the clusters are of walks."""
    standing: str | None
    """The two that are so are "best" and "worst"."""


@dataclass(frozen=True)
class ClusterView:
    on: list[str]
    """The names of the features that were clustered, or "walk" alone."""
    outcome: str
    """The target that `mean` and each point's `outcome` are of."""
    verdict: str
    direction: str
    about: str
    """Whose results these are, and of which decks."""
    measures: dict[str, str]
    """What each of the names' words means."""
    clusters: list[Cluster]
    x_label: str
    y_label: str
    cloud: list[CloudPoint]
    caption: str
    """How to read the cloud."""
    evidence: list[ClusterTrial]


def standings(game: Game, descriptions: Sequence[ClusterDescription]) -> dict[int, str]:
    """Return the numbers of the best and the worst cluster."""
    ranked = sorted(descriptions, key=lambda one: one["mean"], reverse=game.lower_is_better)
    worst = ranked[0]
    best = ranked[-1]
    return {best["cluster"]: "best", worst["cluster"]: "worst"} if best["mean"] != worst["mean"] else {}


def about(game: Game, clusters: Sequence[Cluster], origin: str) -> str:
    """`origin` says which decks the clusters were found in."""
    outcome = target_words(game.subject.targets[0].name)
    policy = game.policy_name(None)
    count = sum(cluster["size"] for cluster in clusters)
    too_few = " That is few: a larger dataset gives steadier ones." if count < _ENOUGH_DECKS else ""
    return (
        f"Each {outcome} is that of the {policy} policy, which {_POLICIES[policy]}. Better play may do far better "
        f"with the same deck. The clusters were found in {count:,} {origin}.{too_few}"
    )


def _is_whole(values: Array) -> bool:
    return bool((values == values.round()).all())


def caption_of(x: Array, y: Array) -> str:
    if _is_whole(x) or _is_whole(y):
        return "Each dot is a deck, moved a little at random so that equal decks all show."
    return "Each dot is a deck."


def cloud_of(decks: LabelledDecks, outcome: str, x: Array, y: Array, members: Array) -> list[CloudPoint]:
    generator = np.random.default_rng(0)

    def nudged(values: Array) -> list[float]:
        values = values.astype(float)
        if _is_whole(values):
            values += generator.uniform(-_NUDGE, _NUDGE, len(values))
        return values.round(5).tolist()

    outcomes = decks.truth(outcome).round(3).tolist()
    return list(map(CloudPoint, decks.texts.to_pylist(), nudged(x), nudged(y), members.tolist(), outcomes))


def _telling_pair(values: Array, members: Array) -> Sequence[int]:
    """Return the column that parts the clusters best, and the one that does so best once that one is allowed for."""
    centred = values - values.mean(axis=0)
    first = int(np.argmax([variance_between(column, members) for column in centred.T]))
    slopes = centred[:, first] @ centred / max(centred[:, first] @ centred[:, first], 1e-12)
    rest = centred - np.outer(centred[:, first], slopes)
    others = [index for index in range(values.shape[1]) if index != first]
    return first, max(others, key=lambda index: variance_between(rest[:, index], members))


def _in_todays_words(described: ClusterDescription, features: Mapping[str, Feature]) -> list[str]:
    """Earlier releases stored other words before each line's figures."""
    lines = zip(most_telling(list(features), described["z_scores"]), described["description"], strict=False)
    return [f"{feature_words(features[name])}: {line.rpartition(': ')[2]}" for name, line in lines]


def _named(game: Game, features: Mapping[str, Feature], fitted: Clusters) -> list[Cluster]:
    descriptions = fitted["descriptions"]
    points = np.array([fitted["centres"][described["cluster"]] for described in descriptions])
    centres = restore(points, np.array(fitted["low"]), np.array(fitted["high"]), fitted["normalisation"]).tolist()
    z_scores = [{feature: one["z_scores"][name] for name, feature in features.items()} for one in descriptions]
    names = naming.deck_names([dict(zip(features.values(), centre, strict=True)) for centre in centres], z_scores)
    return [
        {
            **described,
            "description": _in_todays_words(described, features),
            "name": name,
            "centre": centre,
            "traits": naming.traits(own),
            "walk": None,
            "standing": standings(game, descriptions).get(described["cluster"]),
        }
        for described, name, centre, own in zip(descriptions, names, centres, z_scores, strict=True)
    ]


def features_view(game: Game, features: FeatureSet, fitted: Clusters, origin: str, decks: LabelledDecks) -> ClusterView:
    """Show clusters of features, with a cloud of the first of some decks that they were not fitted on."""
    decks = decks.head(CLOUD_DECKS)
    outcome = game.subject.targets[0].name
    used = {name: features[name] for name in fitted["features"]}
    members, _ = nearest_cluster(features, decks.features, fitted)
    values = decks.features[:, features.indices(used)].astype(float)
    # One feature is drawn against the outcome, and two against each other.
    columns = np.column_stack([values, decks.truth(outcome)])
    labels = [*map(feature_words, used.values()), target_words(outcome)]
    across, up = _telling_pair(values, members) if len(used) > 2 else (0, 1)
    clusters = _named(game, used, fitted)
    return ClusterView(
        on=list(used),
        outcome=outcome,
        verdict=verdict(fitted, outcome),
        direction=game.direction,
        about=about(game, clusters, origin),
        measures=naming.definitions(list(used.values())),
        clusters=clusters,
        x_label=labels[across],
        y_label=labels[up],
        cloud=cloud_of(decks, outcome, columns[:, across], columns[:, up], members),
        caption=caption_of(columns[:, across], columns[:, up]),
        evidence=fitted["evidence"],
    )
