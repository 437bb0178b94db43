"""Clusters as people are shown them: words for each, and a cloud of decks on two axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from patience_ml._types import Array
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.feature_set import Feature
from patience_ml.games.game import Game
from patience_ml.games.subject import Subject
from patience_ml.learning.clusters.assigning import nearest_cluster
from patience_ml.learning.clusters.fitting import most_telling, variance_between, verdict
from patience_ml.learning.clusters.naming import deck_names, level
from patience_ml.learning.scaling import restore
from patience_ml.learning.store.card import ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.words import feature_words, target_words

CLOUD_DECKS = 1500
_NUDGE = 0.4


@dataclass(frozen=True)
class CloudPoint:
    """One deck. A count is nudged by under a half, so that equal decks do not hide each other."""

    deck: str
    x: float
    y: float
    cluster: int
    outcome: float


@dataclass(frozen=True)
class Cluster:
    cluster: int
    """Its number, from 0, by rising mean outcome."""
    name: str
    centre: list[float]
    """In the units of what was clustered."""
    size: int
    share: float
    mean: float
    sd: float
    description: list[str]
    """What sets it apart, a line each, with figures."""
    traits: list[str]
    """The same without the figures."""
    typical_deck: str
    walk: list[float] | None
    """Its mean score after each deal, if the clusters are of walks."""
    standing: str | None = None
    """Once `marked`, "best" or "worst" for the two that are so."""


@dataclass(frozen=True)
class ClusterView:
    on: list[str]
    """The names of the features that were clustered, or "walk" alone."""
    outcome: str
    """The target that `mean` and each point's `outcome` are of."""
    verdict: str
    clusters: list[Cluster]
    x_label: str
    y_label: str
    cloud: list[CloudPoint]
    caption: str
    """How to read the cloud."""
    evidence: list[ClusterTrial]
    direction: str = ""
    """Once `marked`, which way is good."""


def marked(game: Game, view: ClusterView) -> ClusterView:
    """Mark the best and the worst cluster, and say which way is good."""
    worst, *_, best = sorted(view.clusters, key=lambda cluster: cluster.mean, reverse=game.lower_is_better)
    standings = {best.cluster: "best", worst.cluster: "worst"} if best.mean != worst.mean else {}
    clusters = [replace(cluster, standing=standings.get(cluster.cluster)) for cluster in view.clusters]
    return replace(view, clusters=clusters, direction=game.direction)


def cluster_of(
    described: ClusterDescription, name: str, centre: Array, words: Mapping[str, str], walk: list[float] | None = None
) -> Cluster:
    """`words` has a phrase for each name that the clusters were fitted on."""
    z_scores = described["z_scores"]
    return Cluster(
        cluster=described["cluster"],
        name=name,
        centre=centre.tolist(),
        size=described["size"],
        share=described["share"],
        mean=described["mean"],
        sd=described["sd"],
        description=described["description"],
        traits=[f"{words[trait]}: {level(z_scores[trait])}" for trait in most_telling(list(words), z_scores)],
        typical_deck=described["typical_deck"],
        walk=walk,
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


def _named(features: Sequence[Feature], fitted: Clusters, words: Mapping[str, str]) -> list[Cluster]:
    descriptions = fitted["descriptions"]
    points = np.array([fitted["centres"][described["cluster"]] for described in descriptions])
    centres = restore(points, np.array(fitted["low"]), np.array(fitted["high"]), fitted["normalisation"])
    names = deck_names(
        [dict(zip(features, centre, strict=True)) for centre in centres.tolist()],
        [{feature: described["z_scores"][feature.name] for feature in features} for described in descriptions],
    )
    return [
        cluster_of(described, name, centre, words)
        for described, name, centre in zip(descriptions, names, centres, strict=True)
    ]


def features_view(subject: Subject, fitted: Clusters, decks: LabelledDecks) -> ClusterView:
    """Show clusters of features, with a cloud of the first of some decks that they were not fitted on."""
    decks = decks.head(CLOUD_DECKS)
    outcome = subject.targets[0].name
    names = fitted["features"]
    words = {name: feature_words(subject.features[name]) for name in names}
    members, _ = nearest_cluster(subject.features, decks.features, fitted)
    values = decks.features[:, subject.features.indices(names)].astype(float)
    # One feature is drawn against the outcome, and two against each other.
    columns = np.column_stack([values, decks.truth(outcome)])
    labels = [*words.values(), target_words(outcome)]
    across, up = _telling_pair(values, members) if len(names) > 2 else (0, 1)
    return ClusterView(
        on=list(names),
        outcome=outcome,
        verdict=verdict(fitted, outcome),
        clusters=_named([subject.features[name] for name in names], fitted, words),
        x_label=labels[across],
        y_label=labels[up],
        cloud=cloud_of(decks, outcome, columns[:, across], columns[:, up], members),
        caption=caption_of(columns[:, across], columns[:, up]),
        evidence=fitted["evidence"],
    )
