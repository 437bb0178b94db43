"""The verb that describes clusters."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from patience_ml._api import common
from patience_ml._api.cluster_views import Cluster, cluster_view
from patience_ml._api.common import Row
from patience_ml._api.data import with_datasets
from patience_ml._errors import path_of
from patience_ml.games.catalogue import game_named

_CLUSTER_FIELDS = ("cluster", "size", "share", "mean", "sd", "description", "typical_deck")


def _fields(cluster: Cluster) -> Row:
    fields = {name: getattr(cluster, name) for name in _CLUSTER_FIELDS}
    return fields if cluster.walk is None else fields | {"walk": cluster.walk}


def clusters(
    game: str = "patience",
    *,
    on: str | Sequence[str] | None = None,
    k: int | None = None,
    figure: str | Path | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
) -> pd.DataFrame:
    """Describe the models' clusters, or fit `k` new ones for this call alone, and draw them to `figure`.

    `on` is the names of features or families to cluster by, or "walk" for kinds of game, by the
    score after each deal. Either way `k` is 4 unless you say.

    `attrs["verdict"]` says what the clusters are worth, and `attrs["evidence"]` how they were chosen.
    """
    [chosen] = with_datasets([game_named(game)])
    view = cluster_view(chosen, on, k, data_dir=path_of("data_dir", data_dir), models_dir=models_dir)
    if figure is not None:
        from patience_ml.report import cluster_figures, style

        drawn = cluster_figures.clusters_figure(chosen, view)
        common.log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    result = common.frame({"game": game, "outcome": view.outcome, **_fields(cluster)} for cluster in view.clusters)
    result.attrs = {"verdict": view.verdict, "evidence": view.evidence}
    return result
