"""The one path to clusters: a matrix of some decks' measures, k-means, and a description of each cluster."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import Pipeline

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.datasets import LabelledDecks
from patience_ml.decks.pack import PILES
from patience_ml.games.catalogue import variation
from patience_ml.games.game import Game
from patience_ml.games.subject import Feature
from patience_ml.learning.card import Centres, ClusterDescription, Clusters, ClusterTrial
from patience_ml.learning.clusters import nearest_cluster
from patience_ml.learning.transformers import DeckFeatures, Normaliser
from patience_ml.scaling import normalise

WALK = "walk"
STABLE = 0.6
"""The least agreement between seeds, as an adjusted Rand index, that a choice must show."""
MOST_DECKS = 30_000
CLEAR = 0.4
"""How many standard deviations from the average deck make a cluster high or low."""
_STRONG = 1.25
_STORED_KS = (3, 5, 8)
_MOST_TOLD = 3


class Space(NamedTuple):
    """What decks are clustered by."""

    columns: list[Feature]
    values: Callable[[LabelledDecks], Array]
    normalisation: str = "linear"

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_walk(self) -> bool:
        return self.columns[0].family == WALK

    @property
    def told(self) -> list[int]:
        """Return the columns that people are told of: of a walk, the ends of its opening, middle and last part."""
        count = len(self.columns)
        return [max(count // 3 - 1, 0), count - count // 3 - 1, count - 1] if self.is_walk else list(range(count))

    def most_telling(self, z_scores: Mapping[str, float]) -> list[int]:
        """Return the few columns in which a cluster is furthest from the average deck."""
        return sorted(dict.fromkeys(self.told), key=lambda at: -abs(z_scores[self.columns[at].name]))[:_MOST_TOLD]


def features_space(game: Game, names: Sequence[str], normalisation: str = "linear") -> Space:
    features = game.subject.features
    indices = features.indices(names)
    return Space([features[name] for name in names], lambda decks: decks.features[:, indices], normalisation)


def walk_space(game: Game) -> Space:
    if not game.subject.features.card_grid:
        raise SettingError(f"{game.name} has no deals, and so no walk: name features from `patience-ml features`")
    deals = range(1, ceil(len(game.pack) / PILES) + 1)
    columns = [Feature(f"walk_{deal}", WALK, f"score after deal {deal}", "", is_count=False) for deal in deals]
    return Space(columns, lambda decks: decks.labels[WALK])


def outcomes_of(game: Game, decks: LabelledDecks) -> Array:
    return decks.truth(game.subject.targets[0].name)


def variance_between(outcomes: Array, members: Array) -> float:
    """Return the share of the outcome's variance that lies between clusters."""
    means = np.bincount(members, outcomes) / np.maximum(np.bincount(members), 1)
    return float(means[members].var() / max(outcomes.var(), 1e-12))


def level(z_score: float, scale: tuple[str, str, str] = ("low", "about average", "high")) -> str:
    word = scale[1 if abs(z_score) < CLEAR else 2 if z_score > 0 else 0]
    return f"very {word}" if abs(z_score) >= _STRONG else word


def _describe(
    game: Game, space: Space, decks: LabelledDecks, values: Array, centres: Centres
) -> list[ClusterDescription]:
    members, distances = nearest_cluster(values, centres)
    usual = values.mean(axis=0)
    scale = np.maximum(values.std(axis=0), 1e-9)
    outcomes = outcomes_of(game, decks)
    descriptions = []
    for cluster in np.unique(members):
        inside = np.flatnonzero(members == cluster)
        means = values[inside].mean(axis=0)
        z_scores = dict(zip(space.names, ((means - usual) / scale).round(3).tolist(), strict=True))
        lines = [
            f"{space.columns[at].title}: {level(z_scores[space.names[at]])} ({means[at]:.3g} against {usual[at]:.3g})"
            for at in space.most_telling(z_scores)
        ]
        # Of the decks nearest the centre, the one whose outcome is nearest the cluster's.
        central = inside[np.argsort(distances[inside], kind="stable")[:25]]
        typical = central[np.abs(outcomes[central] - outcomes[inside].mean()).argmin()]
        descriptions.append(
            ClusterDescription(
                cluster=int(cluster),
                size=len(inside),
                share=len(inside) / len(decks),
                mean=float(outcomes[inside].mean()),
                sd=float(outcomes[inside].std()),
                quantiles=np.quantile(outcomes[inside], [0.1, 0.25, 0.5, 0.75, 0.9]).tolist(),
                description=lines,
                z_scores=z_scores,
                typical_deck=decks.texts[int(typical)].as_py(),
            )
        )
    return descriptions


def fit(game: Game, space: Space, train: LabelledDecks, check: LabelledDecks, k: int) -> Clusters:
    """Find centres without outcomes, which only number the clusters, and measure them on the decks of `check`."""
    train = train.head(MOST_DECKS)
    check = check.head(MOST_DECKS)
    values = space.values(train).astype(float)
    low = values.min(axis=0)
    high = values.max(axis=0)
    if space.is_walk:  # Every deal's score is in cards, so all share one scale.
        low = np.full_like(low, low.min())
        high = np.full_like(high, high.max())
    points = normalise(values, low, high, space.normalisation)
    # Counts repeat, so fitting on the distinct points, weighted, is the same and much faster.
    distinct, weights = np.unique(points, axis=0, return_counts=True)
    if k > len(distinct):
        raise SettingError(f"k must be at most {len(distinct)}, the number of distinct points, not {k}")
    starts = 10 if len(distinct) < 5000 else 2
    tolerance = 0 if space.is_walk else 1e-4  # A centre is shown as the mean walk, so it must be just that.
    fits = [KMeans(k, n_init=starts, tol=tolerance, random_state=seed) for seed in range(3)]
    best = min((one.fit(distinct, sample_weight=weights) for one in fits), key=lambda one: one.inertia_)
    members = best.predict(points)
    means = np.bincount(members, outcomes_of(game, train), k) / np.maximum(np.bincount(members, minlength=k), 1)
    centres = Centres(
        features=space.names,
        normalisation=space.normalisation,
        low=low.tolist(),
        high=high.tolist(),
        centres=best.cluster_centers_[np.argsort(means)].tolist(),
    )

    held_out = normalise(space.values(check), low, high, space.normalisation)
    checked = best.predict(held_out)
    some = checked[:2000]
    agreements = [adjusted_rand_score(*pair) for pair in combinations((one.predict(held_out) for one in fits), 2)]
    trial = ClusterTrial(
        view=WALK if space.is_walk else ", ".join(space.names),
        k=k,
        silhouette=float(silhouette_score(held_out[:2000], some)) if 1 < len(set(some)) < len(some) else 0.0,
        stability=float(np.mean(agreements)),
        variance_between=variance_between(outcomes_of(game, check), checked),
    )
    return {**centres, **trial, "evidence": [trial], "descriptions": _describe(game, space, train, values, centres)}


def merit(trial: ClusterTrial) -> tuple[bool, float]:
    """Prefer a stable trial, and then the one that tells most about the outcome."""
    return trial["stability"] >= STABLE, trial["variance_between"]


def fit_stored(
    game: Game, train: LabelledDecks, validation: LabelledDecks, k: int | None, normalisation: str
) -> Clusters:
    """Try each of the game's sets of features, with `k` clusters or else several numbers of them, and keep the best."""
    tried = []
    for names in game.subject.features.cluster_views:
        space = features_space(game, names, normalisation)
        most = len(np.unique(space.values(train.head(MOST_DECKS)), axis=0))
        if k is None:
            tried += [fit(game, space, train, validation, some) for some in sorted({min(n, most) for n in _STORED_KS})]
        elif k <= most:
            tried.append(fit(game, space, train, validation, k))
    if not tried:
        raise SettingError(f"these decks have too few distinct points for {k} clusters: give a smaller k")
    return {**max(tried, key=merit), "evidence": [trial for one in tried for trial in one["evidence"]]}


def k_means_pipeline(game: Game, clusters: Clusters) -> Pipeline:
    """Return stored clusters as a fitted pipeline that takes decks. Its `KMeans` has seen only the centres."""
    names = clusters["features"]
    pack: dict[str, Any] = dict(variation(game))
    ends = pd.DataFrame([clusters["low"], clusters["high"]], columns=names)
    centres = pd.DataFrame(clusters["centres"], columns=names)
    steps = [
        ("features", DeckFeatures(game.name, names, **pack).fit()),
        ("normalise", Normaliser(clusters["normalisation"]).fit(ends)),
        ("kmeans", KMeans(len(centres), init=centres.to_numpy(), n_init=1).fit(centres)),
    ]
    return Pipeline(steps).set_output(transform="pandas")
