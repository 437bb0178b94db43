"""K-means on a few normalised features: the evidence for the choice, the fit, and words for it."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.subject import Subject
from patience_ml.learning.card import Centres, ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.centres import nearest_cluster
from patience_ml.learning.transformers import Normaliser

STABLE = 0.6
"""The least agreement between seeds, as an adjusted Rand index, that a choice must show."""
SEPARATE = 0.5
"""The silhouette below which clusters are slices of one cloud."""
_MOST_DECKS = 30_000
_LEVELS = ((1.25, "very high"), (0.4, "high"), (-0.4, "about average"), (-1.25, "low"), (-np.inf, "very low"))


def variance_between(outcomes: Array, clusters: Array) -> float:
    """Return the share of the outcome's variance that lies between clusters."""
    means = np.bincount(clusters, outcomes) / np.maximum(np.bincount(clusters), 1)
    return float(means[clusters].var() / max(outcomes.var(), 1e-12))


def _silhouette(points: Array, members: Array) -> float:
    return float(silhouette_score(points, members)) if 1 < len(set(members)) < len(members) else 0.0


def _trial(
    subject: Subject, train: LabelledDecks, check: LabelledDecks, view: str, names: Sequence[str], k: int, kind: str
) -> tuple[Centres, ClusterTrial]:
    """Fit without labels, then measure on other decks. Labels only number the clusters."""
    columns = subject.features.indices(names)
    outcome = subject.targets[0].name
    normaliser = Normaliser(kind)
    points = normaliser.fit_transform(train.features[:, columns].astype(float))
    others = normaliser.transform(check.features[:, columns].astype(float))
    # Counts repeat, so fitting on the distinct points, weighted, is the same and much faster.
    distinct, weights = np.unique(points, axis=0, return_counts=True)
    if k > len(distinct):
        raise SettingError(f"k must be at most {len(distinct)}, the number of distinct points, not {k}")
    starts = 10 if len(distinct) < 5000 else 2
    fits = [KMeans(k, n_init=starts, random_state=seed).fit(distinct, sample_weight=weights) for seed in range(3)]
    best = min(fits, key=lambda fit: fit.inertia_)
    members = best.predict(points)
    checked = best.predict(others)
    means = np.bincount(members, train.labels[outcome], k) / np.maximum(np.bincount(members, minlength=k), 1)
    centres = Centres(
        features=list(names),
        normalisation=kind,
        low=normaliser.low_.tolist(),
        high=normaliser.high_.tolist(),
        centres=best.cluster_centers_[np.argsort(means)].tolist(),
    )
    agreements = [adjusted_rand_score(a.predict(others), b.predict(others)) for a, b in combinations(fits, 2)]
    return centres, ClusterTrial(
        view=view,
        k=k,
        silhouette=_silhouette(others[:2000], checked[:2000]),
        stability=float(np.mean(agreements)),
        variance_between=variance_between(check.truth(outcome), checked),
    )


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
    """Try each view and k, and keep the best."""
    train = train.head(_MOST_DECKS)
    check = check.head(_MOST_DECKS)
    trials = [_trial(subject, train, check, view, views[view], k, normalisation) for view in views for k in ks]
    centres, chosen = max(trials, key=lambda pair: merit(pair[1]))
    evidence = [trial for _, trial in trials]
    return {**centres, **chosen, "evidence": evidence, "descriptions": _describe(subject, train, centres)}


def _level(score: float) -> str:
    return next(word for least, word in _LEVELS if score >= least)


def _describe(subject: Subject, decks: LabelledDecks, centres: Centres) -> list[ClusterDescription]:
    features = subject.features
    members, distances = nearest_cluster(features, decks.features, centres)
    names = [feature.name for feature in features.columns if feature.phrase]
    values = decks.features[:, features.indices(names)].astype(float)
    usual = values.mean(axis=0)
    scale = np.maximum(values.std(axis=0), 1e-9)
    outcome = decks.truth(subject.targets[0].name)
    descriptions = []
    for cluster in np.unique(members):
        inside = np.flatnonzero(members == cluster)
        centre = values[inside].mean(axis=0)
        scores = (centre - usual) / scale
        telling = sorted((names.index(name) for name in centres["features"]), key=lambda index: -abs(scores[index]))[:3]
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
                description=[
                    f"{features[names[i]].phrase}: {_level(scores[i])} ({centre[i]:.3g} against {usual[i]:.3g})"
                    for i in telling
                ],
                z_scores=dict(zip(names, scores.round(3).tolist(), strict=True)),
                typical_deck=decks.texts[int(typical)].as_py(),
            )
        )
    return descriptions


def verdict(clusters: ClusterTrial, outcome: str) -> str:
    """Say what the clusters are worth."""
    shape = (
        "The clusters stand apart."
        if clusters["silhouette"] >= SEPARATE
        else "Shuffled decks form a continuum: these clusters are slices of one cloud, not separate kinds of deck."
    )
    return (
        f"{shape} {clusters['variance_between']:.0%} of the variance of {outcome} lies between them "
        f"(silhouette {clusters['silhouette']:.2f}, agreement between seeds {clusters['stability']:.2f})."
    )
