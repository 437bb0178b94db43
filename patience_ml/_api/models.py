"""The verbs that inspect stored models."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from patience_ml._api import common
from patience_ml._api.data import fresh_tables, with_datasets
from patience_ml._errors import DatasetError, ModelError, one_of, path_of, whole_number
from patience_ml._files import current
from patience_ml._types import silent
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.learning import clusters as clustering
from patience_ml.learning import store
from patience_ml.learning.card import FEATURES, Clusters
from patience_ml.learning.threads import fitting_workers
from patience_ml.report import style
from patience_ml.report.model_figures import clusters_figure

_MOST_DECKS = 40_000
_FEWEST_CHECKED = 10


def _refit(game: Game, stored: Clusters, k: int, data_dir: Path) -> Clusters:
    if current(data_dir / game.name).exists():
        dataset = Dataset.open(game, data_dir)
        fitting = dataset.split("train", _MOST_DECKS)
        checking = dataset.split("validation", _MOST_DECKS)
    else:
        count = 3 * game.storage.shard_size
        common.log.info(f"There is no dataset in {data_dir}, so {count:,} fresh decks are labelled for this.")
        tables = fresh_tables(game, 0, count, None, silent)
        fitting = LabelledDecks.of(game, tables[2:])
        checking = LabelledDecks.of(game, tables[:2])
    if len(checking) < _FEWEST_CHECKED:
        raise DatasetError(f"the dataset of {game.name} in {data_dir} is too small to cluster")
    views = {stored["view"]: stored["features"]}
    with fitting_workers(1) as on:
        return on.run(clustering.fit, game.subject, fitting, checking, views, [k], stored["normalisation"])


def clusters(
    game: str = "patience",
    *,
    k: int | None = None,
    figure: str | Path | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
) -> pd.DataFrame:
    """Describe the models' clusters, or fit `k` new ones for this call alone, and draw them to `figure`.

    `attrs["verdict"]` says what the clusters are worth, and `attrs["evidence"]` how they were chosen.
    """
    [chosen] = with_datasets([game_named(game)])
    fitted = store.find(chosen, models_dir, FEATURES).card["clusters"]
    assert fitted is not None
    if k is not None:
        fitted = _refit(chosen, fitted, whole_number("k", k, 2, 50), path_of("data_dir", data_dir))
    if figure is not None:
        common.log.info("Wrote %s.", style.save(clusters_figure(chosen, fitted), path_of("figure", figure)))
    outcome = chosen.subject.targets[0].name
    result = common.frame({"game": game, "outcome": outcome, **cluster} for cluster in fitted["descriptions"])
    result = result.drop(columns=["quantiles", "z_scores"])
    result.attrs = {"verdict": clustering.verdict(fitted, outcome), "evidence": fitted["evidence"]}
    return result


def load_pipeline(game: str = "patience", target: str | None = None, *, models_dir: str | Path = "models") -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved. It takes decks.

    This unpickles a file, which can run code: load only models that you trust.
    """
    import joblib

    [chosen] = with_datasets([game_named(game)])
    stored = store.find(chosen, models_dir, FEATURES)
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
