"""The verb that describes clusters, or places decks in them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from patience_ml._api import common
from patience_ml._api.cluster_views import Clustering, On, clustering
from patience_ml._api.common import Row
from patience_ml._api.deck_inputs import Batch, each_deck, game_and_source
from patience_ml._errors import path_of
from patience_ml.games.catalogue import heading
from patience_ml.learning.clusters.cloud import Cluster

_CLUSTER_FIELDS = ("cluster", "size", "share", "mean", "sd", "description", "typical_deck", "walk", "name", "standing")
_BATCH = 2000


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
        common.log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    if batches:
        result = source.frame(each_deck(chosen, lambda batch: _placed(found, batch), batches, jobs=1))
    else:
        result = common.frame({**heading(chosen), "outcome": view.outcome, **_fields(one)} for one in view.clusters)
    result.attrs = {name: getattr(view, name) for name in ("verdict", "direction", "about", "measures", "evidence")}
    return result
