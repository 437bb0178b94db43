"""K-means on a few normalised features: the evidence for the choice, the fit, and words for it."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.datasets import LabelledDecks
from patience_ml.games.subject import Subject, target_words
from patience_ml.learning.card import Centres, ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.clusters import nearest_cluster
from patience_ml.learning.clusters.naming import level
from patience_ml.learning.transformers import Normaliser

STABLE = 0.6
"""The least agreement between seeds, as an adjusted Rand index, that a choice must show."""
SEPARATE = 0.5
"""The silhouette below which clusters are slices of one cloud."""
MOST_DECKS = 30_000
_MOST_TOLD = 3


class Points(NamedTuple):
    """What k-means sees of some decks, a deck a row, and their outcomes, which it does not see."""

    values: Array
    outcomes: Array


class Traits(NamedTuple):
    """What clusters are described by."""

    words: Mapping[str, str]
    """For each column's name, what it measures."""
    values: Array
    fitted_on: Sequence[str]


def variance_between(outcomes: Array, clusters: Array) -> float:
    """Return the share of the outcome's variance that lies between clusters."""
    means = np.bincount(clusters, outcomes) / np.maximum(np.bincount(clusters), 1)
    return float(means[clusters].var() / max(outcomes.var(), 1e-12))


def _silhouette(points: Array, members: Array) -> float:
    return float(silhouette_score(points, members)) if 1 < len(set(members)) < len(members) else 0.0


def k_means(view: str, k: int, train: Points, check: Points) -> tuple[Array, ClusterTrial]:
    """Fit centres without labels, then measure them on other decks. Labels only number the clusters."""
    # Counts repeat, so fitting on the distinct points, weighted, is the same and much faster.
    distinct, weights = np.unique(train.values, axis=0, return_counts=True)
    if k > len(distinct):
        raise SettingError(f"k must be at most {len(distinct)}, the number of distinct points, not {k}")
    starts = 10 if len(distinct) < 5000 else 2
    fits = [KMeans(k, n_init=starts, random_state=seed).fit(distinct, sample_weight=weights) for seed in range(3)]
    best = min(fits, key=lambda fit: fit.inertia_)
    members = best.predict(train.values)
    checked = best.predict(check.values)
    means = np.bincount(members, train.outcomes, k) / np.maximum(np.bincount(members, minlength=k), 1)
    by_seed = [fit.predict(check.values) for fit in fits]
    return best.cluster_centers_[np.argsort(means)], ClusterTrial(
        view=view,
        k=k,
        silhouette=_silhouette(check.values[:2000], checked[:2000]),
        stability=float(np.mean([adjusted_rand_score(*pair) for pair in combinations(by_seed, 2)])),
        variance_between=variance_between(check.outcomes, checked),
    )


def _trial(
    subject: Subject, train: LabelledDecks, check: LabelledDecks, view: str, names: Sequence[str], k: int, kind: str
) -> tuple[Centres, ClusterTrial]:
    columns = subject.features.indices(names)
    outcome = subject.targets[0].name
    normaliser = Normaliser(kind).fit(train.features[:, columns].astype(float))

    def points(decks: LabelledDecks) -> Points:
        return Points(normaliser.transform(decks.features[:, columns].astype(float)), decks.truth(outcome))

    middles, trial = k_means(view, k, points(train), points(check))
    centres = Centres(
        features=list(names),
        normalisation=kind,
        low=normaliser.low_.tolist(),
        high=normaliser.high_.tolist(),
        centres=middles.tolist(),
    )
    return centres, trial


def merit(trial: ClusterTrial) -> tuple[bool, float]:
    """Prefer a stable trial, and then the one that tells most about the outcome."""
    return trial["stability"] >= STABLE, trial["variance_between"]


def fit(
    subject: Subject,
    train: LabelledDecks,
    check: LabelledDecks,
    views: Mapping[str, Sequence[str]],
    ks: Sequence[int],
    normalisation: str,
) -> Clusters:
    """Try each view and k, and keep the best. Of several, a k is lowered to the number of distinct points."""
    train = train.head(MOST_DECKS)
    check = check.head(MOST_DECKS)
    trials = []
    for view, names in views.items():
        distinct = len(np.unique(train.features[:, subject.features.indices(names)], axis=0))
        for k in sorted({min(k, distinct) for k in ks}) if len(ks) > 1 else ks:
            trials.append(_trial(subject, train, check, view, names, k, normalisation))
    centres, chosen = max(trials, key=lambda pair: merit(pair[1]))
    evidence = [trial for _, trial in trials]
    return {**centres, **chosen, "evidence": evidence, "descriptions": _describe(subject, train, centres)}


def most_telling(names: Sequence[str], z_scores: Mapping[str, float]) -> list[str]:
    """Return the few of these names in which a cluster is furthest from the average deck."""
    return sorted(names, key=lambda name: -abs(z_scores[name]))[:_MOST_TOLD]


def _describe(subject: Subject, decks: LabelledDecks, centres: Centres) -> list[ClusterDescription]:
    features = subject.features
    told = [feature for feature in features.columns if feature.name in centres["features"]]
    values = decks.features[:, features.indices(feature.name for feature in told)].astype(float)
    traits = Traits({feature.name: feature.title for feature in told}, values, centres["features"])
    members, distances = nearest_cluster(features, decks.features, centres)
    return describe(decks, subject.targets[0].name, traits, members, distances)


def describe(
    decks: LabelledDecks, outcome_name: str, traits: Traits, members: Array, distances: Array
) -> list[ClusterDescription]:
    """Describe each cluster, given each deck's cluster and its distance from the centre."""
    names = list(traits.words)
    usual = traits.values.mean(axis=0)
    scale = np.maximum(traits.values.std(axis=0), 1e-9)
    outcome = decks.truth(outcome_name)
    descriptions = []
    for cluster in np.unique(members):
        inside = np.flatnonzero(members == cluster)
        centre = traits.values[inside].mean(axis=0)
        z_scores = dict(zip(names, ((centre - usual) / scale).round(3).tolist(), strict=True))
        lines = []
        for name in most_telling(traits.fitted_on, z_scores):
            at = names.index(name)
            lines.append(f"{traits.words[name]}: {level(z_scores[name])} ({centre[at]:.3g} against {usual[at]:.3g})")
        # Of the decks nearest the centre, the one whose outcome is nearest the cluster's.
        central = inside[np.argsort(distances[inside], kind="stable")[:25]]
        typical = central[np.abs(outcome[central] - outcome[inside].mean()).argmin()]
        descriptions.append(
            ClusterDescription(
                cluster=int(cluster),
                size=len(inside),
                share=len(inside) / len(decks),
                mean=float(outcome[inside].mean()),
                sd=float(outcome[inside].std()),
                quantiles=np.quantile(outcome[inside], [0.1, 0.25, 0.5, 0.75, 0.9]).tolist(),
                description=lines,
                z_scores=z_scores,
                typical_deck=decks.texts[int(typical)].as_py(),
            )
        )
    return descriptions


def verdict(clusters: ClusterTrial, outcome: str) -> str:
    """Say what the clusters are worth."""
    shape = (
        "The clusters stand apart, which may mean only that a count takes few values."
        if clusters["silhouette"] >= SEPARATE
        else "Shuffled decks form a continuum: these clusters are slices of one cloud, not separate kinds of deck."
    )
    worth = f"Among decks that they were not found in, the clusters explain {clusters['variance_between']:.0%}"
    return f"{shape} {worth} of the variance of the {target_words(outcome)}.{unsteadiness(clusters)}"


def unsteadiness(clusters: ClusterTrial) -> str:
    """Return a sentence to follow a verdict, if other random starts disagree."""
    return "" if clusters["stability"] >= STABLE else " Another run of the method would draw their borders elsewhere."
