"""K-means on a few normalised features: the evidence for the choice, the fit, and words for it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from patience_ml._errors import SettingError
from patience_ml._types import Array, Record
from patience_ml.datasets.loading import Rows
from patience_ml.games.record import Game
from patience_ml.learning.predictor import nearest_cluster
from patience_ml.learning.transformers import Normaliser

CANDIDATE_KS = (3, 5, 8)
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


def _trial(game: Game, train: Rows, check: Rows, names: Sequence[str], k: int, kind: str) -> tuple[Record, Record]:
    """Fit without labels, then measure on other decks. Labels only number the clusters."""
    columns, outcome = game.facts.features.positions(names), game.facts.targets[0].name
    normaliser = Normaliser(kind).fit(train.features[:, columns].astype(float))
    points, others = (normaliser.transform(rows.features[:, columns].astype(float)) for rows in (train, check))
    # Counts repeat, so fitting on the distinct points, weighted, is the same and much faster.
    distinct, weights = np.unique(points, axis=0, return_counts=True)
    if k > len(distinct):
        raise SettingError(f"k must be at most {len(distinct)}, the number of distinct points, not {k}")
    starts = 10 if len(distinct) < 5000 else 2
    fits = [KMeans(k, n_init=starts, random_state=seed).fit(distinct, sample_weight=weights) for seed in range(3)]
    best = min(fits, key=lambda fit: fit.inertia_)
    members, checked = best.predict(points), best.predict(others)
    means = np.bincount(members, train.labels[outcome], k) / np.maximum(np.bincount(members, minlength=k), 1)
    model = {
        "features": list(names),
        "normalisation": kind,
        "low": normaliser.low_.tolist(),
        "high": normaliser.high_.tolist(),
        "centres": best.cluster_centers_[np.argsort(means)].tolist(),
    }
    sample = checked[:2000]
    evidence = {
        "k": k,
        "silhouette": float(silhouette_score(others[:2000], sample)) if 1 < len(set(sample)) < len(sample) else 0.0,
        "stability": float(
            np.mean([adjusted_rand_score(a.predict(others), b.predict(others)) for a, b in combinations(fits, 2)])
        ),
        "variance_between": variance_between(check.labels[outcome].astype(float), checked),
    }
    return model, evidence


def fit(game: Game, train: Rows, check: Rows, views: dict[str, Sequence[str]], ks: Sequence[int], kind: str) -> Record:
    """Try each view and k, and keep the stable one that tells most about the outcome."""
    train, check = train.head(_MOST_DECKS), check.head(_MOST_DECKS)
    trials = [(view, *_trial(game, train, check, names, k, kind)) for view, names in views.items() for k in ks]
    view, model, chosen = max(trials, key=lambda trial: (trial[2]["stability"] >= STABLE, trial[2]["variance_between"]))
    return (
        model
        | chosen
        | {
            "view": view,
            "evidence": [{"view": name, **evidence} for name, _, evidence in trials],
            "descriptions": _describe(game, train, model),
        }
    )


def _describe(game: Game, rows: Rows, model: Record) -> list[Record]:
    features = game.facts.features
    members, distances = nearest_cluster(rows.features[:, features.positions(model["features"])], model)
    names = [feature.name for feature in features.columns if feature.phrase]
    values = rows.features[:, features.positions(names)].astype(float)
    usual, scale = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-9)
    outcome, descriptions = rows.labels[game.facts.targets[0].name].astype(float), []
    for cluster in np.unique(members):
        inside = np.flatnonzero(members == cluster)
        centre = values[inside].mean(axis=0)
        scores = (centre - usual) / scale
        telling = sorted((names.index(name) for name in model["features"]), key=lambda index: -abs(scores[index]))[:3]
        levels = [next(word for least, word in _LEVELS if scores[index] >= least) for index in telling]
        # Of the decks nearest the centre, the one whose outcome is nearest the cluster's.
        central = inside[np.argsort(distances[inside], kind="stable")[:25]]
        typical = central[np.abs(outcome[central] - outcome[inside].mean()).argmin()]
        descriptions.append(
            {
                "cluster": int(cluster),
                "size": len(inside),
                "share": len(inside) / len(rows),
                "mean": float(outcome[inside].mean()),
                "sd": float(outcome[inside].std()),
                "quantiles": np.quantile(outcome[inside], [0.1, 0.25, 0.5, 0.75, 0.9]).tolist(),
                "description": [
                    f"{features[names[index]].phrase}: {level} ({centre[index]:.3g} against {usual[index]:.3g})"
                    for index, level in zip(telling, levels, strict=True)
                ],
                "z_scores": dict(zip(names, scores.round(3).tolist(), strict=True)),
                "typical_deck": rows.texts[int(typical)].as_py(),
            }
        )
    return descriptions


def verdict(clusters: Record, outcome: str) -> str:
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
