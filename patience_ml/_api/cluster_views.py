"""The clusters that the command, the figures and the board all show."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from patience_ml._api import common
from patience_ml._errors import DatasetError, SettingError, path_of, whole_number
from patience_ml._files import current
from patience_ml._types import Labels
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.games.catalogue import describe, variation
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.learning.clusters import fitting as clusters
from patience_ml.learning.clusters.cloud import CLOUD_DECKS, CloudPoint, Cluster, ClusterView, features_view
from patience_ml.learning.clusters.walks import USUAL_K, WALK, walks_view
from patience_ml.learning.store import folders
from patience_ml.learning.store.card import FEATURES
from patience_ml.learning.threads import fitting_workers
from patience_ml.learning.transformers import feature_names, standard_walks

__all__ = ["CloudPoint", "Cluster", "ClusterView", "cluster_view"]

_MOST_DECKS = 40_000
_FEWEST_CHECKED = 10


def _fresh(game: Game, start: int, count: int) -> LabelledDecks:
    """Return shuffles of seed 0. Where a walk gives the outcome, the solver is not compiled or run."""
    subject = game.subject
    decks = game.pack.shuffles(0, start, count)
    labels: Labels
    if subject.features.card_grid:
        walks = standard_walks(game, decks)
        labels = {subject.targets[0].name: walks[:, -1], WALK: walks}
    else:
        labels = subject.labels(decks, Run(0, start))
    return LabelledDecks(subject.features.compute(decks), labels, pa.chunked_array([game.pack.texts(decks)]))


def _fitting_and_checking(game: Game, data_dir: Path | None) -> tuple[LabelledDecks, LabelledDecks]:
    if data_dir is None or not current(data_dir / game.name).exists():
        checked = game.storage.shard_size // 2
        return _fresh(game, checked, min(5 * checked, clusters.MOST_DECKS)), _fresh(game, 0, checked)
    dataset = Dataset.open(game, data_dir)
    checking = dataset.split("validation", _MOST_DECKS)
    if len(checking) < _FEWEST_CHECKED:
        raise DatasetError(f"the dataset of {game.name} in {data_dir} is too small to cluster")
    return dataset.split("train", _MOST_DECKS), checking


def _names(game: Game, on: object) -> list[str]:
    """Return the features that `on` names, or the walk alone."""
    given = common.one_or_more("on", on)
    if not all(isinstance(text, str) for text in given):
        raise SettingError(f"on takes {WALK!r} or the names of features, not {on!r}")
    wanted = [name.strip() for text in given for name in text.split(",") if name.strip()]
    if not wanted:
        raise SettingError(f"on names nothing: give {WALK}, or features from `patience-ml features`")
    if WALK not in wanted:
        return feature_names(game, wanted)
    if len(wanted) > 1:
        raise SettingError("the walk is clustered by itself, as it is known only after play: give it or features")
    if not game.subject.features.card_grid:
        raise SettingError(f"{game.name} has no deals, and so no walk: name features from `patience-ml features`")
    return wanted


def cluster_view(
    game: Game,
    on: str | Sequence[str] | None = None,
    k: int | None = None,
    *,
    data_dir: str | Path | None = None,
    models_dir: str | Path | None = None,
) -> ClusterView:
    """Return the features model's clusters, or fit new ones: `k` of them, `on` the walk or on named features.

    New clusters are fitted on the dataset in `data_dir` if there is one, and otherwise on fresh shuffles.
    """
    if variation(game) or game.subject.storage is None:
        raise SettingError(f"{describe(game)} has no datasets, and so no clusters")
    subject = game.subject
    k = None if k is None else whole_number("k", k, 2, 50)
    folder = None if data_dir is None else path_of("data_dir", data_dir)
    with fitting_workers(1) as worker:
        if on is None:
            stored = folders.find(game, models_dir, FEATURES).card["clusters"]
            assert stored is not None
            if k is None:
                return features_view(subject, stored, worker.run(_fresh, game, 0, CLOUD_DECKS))
            views = {stored["view"]: stored["features"]}
            normalisation = stored["normalisation"]
        else:
            names = _names(game, on)
            views = {", ".join(names): names}
            normalisation = "linear"
        fitting, checking = worker.run(_fitting_and_checking, game, folder)
        if WALK in views:
            return worker.run(walks_view, subject, fitting, checking, k or USUAL_K)
        fitted = worker.run(clusters.fit, subject, fitting, checking, views, [k or USUAL_K], normalisation)
    return features_view(subject, fitted, checking)
