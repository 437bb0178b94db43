"""Clusters as people are shown them: words for each, and a cloud of decks on two axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from patience_ml._types import Array, Decks
from patience_ml.datasets import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Feature, FeatureSet, Subject, target_words
from patience_ml.learning.card import ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.clusters import naming, nearest_cluster
from patience_ml.learning.clusters.fitting import (
    SEPARATE,
    Points,
    Traits,
    describe,
    k_means,
    most_telling,
    unsteadiness,
    variance_between,
    verdict,
)
from patience_ml.learning.clusters.naming import figure, game_names
from patience_ml.learning.transformers import standard_walks
from patience_ml.scaling import restore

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
    return [f"{features[name].title}: {line.rpartition(': ')[2]}" for name, line in lines]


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
    labels = [*(feature.title for feature in used.values()), target_words(outcome)]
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


def _named_walks(game: Game, decks: LabelledDecks, outcome: str, centres: Array) -> list[Cluster]:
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
    clusters = _named_walks(game, train, outcome, centres)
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
        words[number] = {view.on.index(name): features[name].title for name in telling}
    rows = matrix[:, features.indices(view.on)]
    return [_placement(clusters[member], row, words[member]) for member, row in zip(members, rows, strict=True)]


def by_walk(game: Game, view: ClusterView, decks: Decks) -> list[Placement]:
    """Play the decks by the standard policy, as the clusters' own games were."""
    walks = standard_walks(game, decks)
    members = nearest_walks(walks, np.array([cluster["centre"] for cluster in view.clusters]))
    words = {deal - 1: f"score after deal {deal}" for deal in milestones(walks.shape[1])}
    return [_placement(view.clusters[member], walk, words) for member, walk in zip(members, walks, strict=True)]


_FEWEST_WALKS = 500
_MOST_WALKS = 10_000


def measured(subject: Subject, clusters: Clusters, tests: LabelledDecks) -> Clusters:
    members, _ = nearest_cluster(subject.features, tests.features, clusters)
    return {**clusters, "variance_between": variance_between(tests.truth(subject.targets[0].name), members)}


def cluster_views(game: Game, clusters: Clusters | None, tests: LabelledDecks) -> dict[str, ClusterView]:
    views = {"decks": features_view(game, game.subject.features, clusters, STORED_DECKS, tests)} if clusters else {}
    if WALK in tests.labels and len(tests) >= _FEWEST_WALKS:
        walked = tests.head(_MOST_WALKS)  # They predict nothing, so no decks need be held out.
        views["walks"] = walks_view(game, walked, walked, "of the test decks", USUAL_K)
    return views
