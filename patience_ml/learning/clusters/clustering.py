"""The verb that describes clusters or places decks in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from patience_ml._errors import DatasetError, SettingError, one_or_more, path_of, whole_number
from patience_ml._progress import log
from patience_ml._types import Array, Decks, Labels, Row, frame
from patience_ml._workers import fitting_workers
from patience_ml.datasets import Dataset, LabelledDecks, with_datasets
from patience_ml.games.catalogue import describe, heading, variation
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Feature, FeatureSet, Subject
from patience_ml.inputs import Batch, each_deck, game_and_source
from patience_ml.learning import store
from patience_ml.learning.card import Clusters
from patience_ml.learning.clusters import fitting as k_means
from patience_ml.learning.clusters import views
from patience_ml.learning.clusters.views import (
    CLOUD_DECKS,
    STORED_DECKS,
    USUAL_K,
    WALK,
    Cluster,
    ClusterView,
    Placement,
    features_view,
    walks_view,
)
from patience_ml.learning.kinds import FEATURES, PACK_RULES
from patience_ml.learning.transformers import OWN_FAMILY, DeckFunction, feature_names, own_columns, standard_walks


@dataclass(frozen=True)
class OwnFeatures:
    game: Game
    functions: Mapping[str, DeckFunction]
    names: list[str]
    """Those of the functions' columns."""

    @classmethod
    def of(cls, game: Game, functions: Mapping[str, DeckFunction]) -> "OwnFeatures":
        """Try the functions on one deck, to learn their columns."""
        columns = own_columns(game, functions, game.pack.shuffles(0, 0, 1), taken=game.subject.features.names)
        return cls(game, functions, list(columns))

    def _beside(self, ours: Array, decks: Decks) -> Array:
        columns = own_columns(self.game, self.functions, decks)
        if list(columns) != self.names:
            raise SettingError("a feature must return as many numbers for every deck")
        for name, column in columns.items():
            if (bad := ~np.isfinite(column)).any():
                deck = self.game.pack.text(decks[bad.argmax()])
                raise SettingError(f"clusters need finite numbers, and {name!r} gave {column[bad][0]} for {deck}")
        return np.column_stack([ours, *columns.values()])

    def subject(self) -> Subject:
        ours = self.game.subject.features
        own = [Feature(name, OWN_FAMILY, name, name, is_count=False) for name in self.names]
        features = replace(
            ours, columns=(*ours.columns, *own), compute_named=lambda decks, _: self._beside(ours.compute(decks), decks)
        )
        return replace(self.game.subject, features=features)

    def added_to(self, decks: LabelledDecks) -> LabelledDecks:
        if not self.names:
            return decks
        return replace(decks, features=self._beside(decks.features, decks.decks(self.game.pack)))


_MOST_DECKS = 40_000
_FEWEST_CHECKED = 10
_CLUSTER_FIELDS = ("cluster", "size", "share", "mean", "sd", "description", "typical_deck", "walk", "name", "standing")
_BATCH = 2000

On = str | DeckFunction | Mapping[str, DeckFunction] | Sequence[str | DeckFunction | Mapping[str, DeckFunction]]
"""What to cluster on: "walk", or any of the names of features and families, functions, and functions by name."""


class Clustering(NamedTuple):
    view: ClusterView
    place: Callable[[Decks], list[Placement]]
    """Gives any decks' clusters, and what put them there."""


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


def _fitting_and_checking(game: Game, data_dir: Path | None) -> tuple[LabelledDecks, LabelledDecks, str]:
    """Return both sets of decks, and words for the first."""
    if data_dir is None or not Dataset.exists(game, data_dir):
        checked = game.storage.shard_size // 2
        return _fresh(game, checked, min(5 * checked, k_means.MOST_DECKS)), _fresh(game, 0, checked), "fresh shuffles"
    dataset = Dataset.open(game, data_dir)
    checking = dataset.split("validation", _MOST_DECKS)
    if len(checking) < _FEWEST_CHECKED:
        raise DatasetError(f"the dataset of {describe(game)} in {data_dir} is too small to cluster")
    return dataset.split("train", _MOST_DECKS), checking, f"of the training decks in {dataset.folder}"


def _sorted_out(on: On) -> tuple[list[str], dict[str, DeckFunction]]:
    """Return the names in `on`, and its functions by name."""
    names: list[str] = []
    functions: list[tuple[str, DeckFunction]] = []
    for part in [on] if callable(on) or isinstance(on, Mapping) else one_or_more("on", on):
        if isinstance(part, str):
            names += [name.strip() for name in part.split(",") if name.strip()]
        elif isinstance(part, Mapping):
            functions += part.items()
        elif callable(part):
            name = getattr(part, "__name__", "")
            functions.append((name if name.isidentifier() else f"function_{len(functions) + 1}", part))
        else:
            raise SettingError(f"on takes {WALK!r}, the names of features or functions of a deck, not {part!r:.40}")
    if len(dict(functions)) < len(functions):
        raise SettingError("two functions in on have one name: give each its own, as in on={'kings': count_kings}")
    if not names and not functions:
        raise SettingError(f"on names nothing: give {WALK}, or features from `patience-ml features`")
    if WALK in names and len(names) + len(functions) > 1:
        raise SettingError("the walk is clustered by itself, as it is known only after play: give it or features")
    return names, dict(functions)


def _of_features(game: Game, features: FeatureSet, fitted: Clusters, origin: str, shown: LabelledDecks) -> Clustering:
    view = features_view(game, features, fitted, origin, shown)
    return Clustering(view, partial(views.by_features, features, fitted, view))


def _of_walks(game: Game, k: int, data_dir: Path | None) -> Clustering:
    if not game.subject.features.card_grid:
        raise SettingError(f"{game.name} has no deals, and so no walk: name features from `patience-ml features`")
    view = walks_view(game, *_fitting_and_checking(game, data_dir), k)
    return Clustering(view, partial(views.by_walk, game, view))


def _anew(game: Game, on: On, k: int, data_dir: Path | None) -> Clustering:
    wanted, functions = _sorted_out(on)
    if WALK in wanted:
        return _of_walks(game, k, data_dir)
    own = OwnFeatures.of(game, functions)
    names = feature_names(game, wanted) + own.names
    subject = own.subject()
    fitting, checking, origin = _fitting_and_checking(game, data_dir)
    fitting = own.added_to(fitting)
    checking = own.added_to(checking)
    fitted = k_means.fit(subject, fitting, checking, {", ".join(names): names}, [k], "linear")
    return _of_features(game, subject.features, fitted, origin, checking)


def _like_stored(game: Game, stored: Clusters, k: int | None, data_dir: Path | None) -> Clustering:
    """Return the stored clusters, or `k` new ones on the same features."""
    if k is None:
        return _of_features(game, game.subject.features, stored, STORED_DECKS, _fresh(game, 0, CLOUD_DECKS))
    fitting, checking, origin = _fitting_and_checking(game, data_dir)
    views = {stored["view"]: stored["features"]}
    fitted = k_means.fit(game.subject, fitting, checking, views, [k], stored["normalisation"])
    return _of_features(game, game.subject.features, fitted, origin, checking)


def clustering(
    game: Game,
    on: On | None = None,
    k: int | None = None,
    *,
    data_dir: str | Path | None = None,
    models_dir: str | Path | None = None,
) -> Clustering:
    """Return the features model's clusters, or fit new ones: `k` of them, `on` the walk or on features.

    New clusters are fitted on the dataset in `data_dir` if there is one, and otherwise on fresh shuffles.
    """
    if changed := variation(game).keys() - PACK_RULES:
        raise SettingError(f"clusters are of the plain rules, with any pack: leave out {min(changed)}")
    with_datasets([game])
    k = None if k is None else whole_number("k", k, 2, 50)
    folder = None if data_dir is None else path_of("data_dir", data_dir)
    with fitting_workers(1) as worker:
        if on is not None:
            return worker.run(_anew, game, on, k or USUAL_K, folder)
        stored = store.find(game, models_dir, FEATURES).card["clusters"]
        assert stored is not None
        return worker.run(_like_stored, game, stored, k, folder)


def _fields(cluster: Cluster) -> Row:
    known: Row = cluster
    return {name: known[name] for name in _CLUSTER_FIELDS if name != "walk" or cluster["walk"]}


def _placed(found: Clustering, batch: Batch) -> Iterator[Row]:
    for placement in found.place(batch.decks):
        yield {"cluster": placement.cluster["cluster"], "name": placement.cluster["name"], "reasons": placement.reasons}


def clusters(
    game: str = "patience",
    *,
    on: On | None = None,
    k: int | None = None,
    decks: Any = None,
    figure: str | Path | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Describe the models' clusters, or fit `k` new ones for this call alone, and draw them to `figure`.

    `on` is what to cluster by: the names of features or families, your own functions of a deck (alone,
    in the list or in a dict by name), or "walk" for kinds of game, by the score after each deal.
    Either way `k` is 4 unless you say.

    Each row is a cluster, with its `name`; `standing` marks the best and the worst. Given `decks`,
    each row is instead one of them, with its `cluster`, that cluster's `name`, and the `reasons`.
    `decks` and `options`, such as `ranks`, `suits` and `pack`, are those of `read_decks`.

    `attrs["verdict"]` says what the clusters are worth, `attrs["direction"]` which way is good,
    `attrs["about"]` whose results and which decks they show, `attrs["measures"]` what the names' words
    mean, and `attrs["evidence"]` how they were chosen.
    """
    chosen, source = game_and_source(game, decks, **options)
    batches = list(source.batches(chosen, _BATCH)) if source.is_given else []  # A bad deck fails before the fit.
    found = clustering(chosen, on, k, data_dir=path_of("data_dir", data_dir), models_dir=models_dir)
    view = found.view
    if figure is not None:
        from patience_ml.report import cluster_figures, style

        drawn = cluster_figures.clusters_figure(chosen, view)
        log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    if batches:
        result = source.frame(each_deck(chosen, lambda batch: _placed(found, batch), batches, jobs=1))
    else:
        result = frame({**heading(chosen), "outcome": view.outcome, **_fields(one)} for one in view.clusters)
    result.attrs = {name: getattr(view, name) for name in ("verdict", "direction", "about", "measures", "evidence")}
    return result
