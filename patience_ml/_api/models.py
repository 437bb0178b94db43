"""The verbs that inspect stored models."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from patience_ml._api import common
from patience_ml._api.cluster_views import Cluster, cluster_view
from patience_ml._api.common import Row
from patience_ml._api.data import with_datasets
from patience_ml._errors import ModelError, one_of, path_of
from patience_ml.games.catalogue import game_named
from patience_ml.learning.store import folders
from patience_ml.learning.store.card import FEATURES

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


def load_pipeline(game: str = "patience", target: str | None = None, *, models_dir: str | Path = "models") -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved. It takes decks.

    This unpickles a file, which can run code: load only models that you trust.
    """
    import joblib

    [chosen] = with_datasets([game_named(game)])
    stored = folders.find(chosen, models_dir, FEATURES)
    targets = list(stored.card["calibrations"])
    name = stored.card["pipelines"].get(one_of("target", target or targets[0], targets))
    if name is None:
        raise ModelError(f"the {stored.source} models of {game} come without pipelines: run `patience-ml train`")
    content = stored.read(name)
    try:
        return joblib.load(io.BytesIO(content))
    except Exception as error:
        raise ModelError(
            f"{stored.folder / name} was saved by scikit-learn {stored.card['versions']['scikit-learn']} and does not "
            f"load in this one ({error}): `predict` still works, and `train` makes a new pipeline"
        ) from error
