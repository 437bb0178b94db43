"""The verbs that make and load datasets."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from patience_ml._api import common
from patience_ml._api.progress import shown
from patience_ml._errors import DatasetError, one_of
from patience_ml._types import Progress
from patience_ml._workers import spans, workers
from patience_ml.datasets import building, labelling
from patience_ml.datasets.loading import Dataset
from patience_ml.datasets.manifest import Manifest
from patience_ml.games.catalogue import game_named, trainable
from patience_ml.games.record import Game
from patience_ml.learning.scaling import NORMALISATIONS, normalise

if TYPE_CHECKING:
    import pandas as pd


def features(game: str = "patience") -> pd.DataFrame:
    """Return the name, family and meaning of each feature."""
    columns = game_named(game).facts.features.columns
    return common.frame({"name": name, "family": family, "meaning": meaning} for name, family, meaning, _ in columns)


def fresh_tables(game: Game, seed: int, count: int, jobs: int | None, update: Progress) -> list[pa.Table]:
    tables = []
    with workers(jobs) as on:
        for table in on.map(
            labelling.label, ((game, seed, *span) for span in spans(0, count, game.facts.shard_size // 4))
        ):
            tables.append(table)
            update(f"Labelling {game.name}", sum(map(len, tables)), count)
    return tables


def label(
    game: str = "patience", count: int = 10_000, *, seed: int = 0, jobs: int | None = None, progress: bool = False
) -> pd.DataFrame:
    """Shuffle and label decks in memory. The rows are those of a dataset with the same seed."""
    with shown(progress) as update:
        tables = fresh_tables(trainable(game), common.seed_of(seed), common.count_of(count, 10_000), jobs, update)
    return pa.concat_tables(tables).to_pandas()


def build_dataset(
    game: Game,
    count: int | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    data_dir: str | Path,
    overwrite: bool,
    set_aside: bool,
    progress: bool,
) -> Manifest:
    count, seed = common.count_of(count, game.facts.dataset_count), common.seed_of(seed)
    with workers(jobs, scheduler) as on, shown(progress) as update:
        folder = Path(data_dir) / game.name
        return building.build(
            game, folder, seed, count, overwrite=overwrite, set_aside=set_aside, on=on, progress=update
        )


def dataset(
    game: str = "patience",
    count: int | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    data_dir: str | Path = "data",
    overwrite: bool = False,
    set_aside: bool = False,
    load: bool = True,
    progress: bool = False,
) -> pd.DataFrame | None:
    """Make or grow the dataset in `data_dir`, and return its first `count` decks unless `load` is false.

    A dataset of another seed is refused, unless `overwrite` replaces it or `set_aside` moves it.
    """
    build_dataset(trainable(game), count, seed, jobs, scheduler, data_dir, overwrite, set_aside, progress)
    return load_dataset(game, count=count, data_dir=data_dir) if load else None


def load_dataset(
    game: str = "patience",
    *,
    split: str | None = None,
    normalisation: str | None = None,
    count: int | None = None,
    data_dir: str | Path = "data",
) -> pd.DataFrame:
    """Load a dataset, one `split` of it, or its first `count` decks.

    Features are raw unless `normalisation` is "linear" or "log-uniform". Either is fitted on the
    training decks, whichever split is loaded.
    """
    stored = Dataset.open(trainable(game), Path(data_dir))
    count = common.count_of(count, stored.manifest.count)
    kind = normalisation and one_of("normalisation", normalisation, NORMALISATIONS)
    tables = list(stored.tables(count, split and one_of("split", split, labelling.SPLIT_NAMES)))
    if not tables:
        raise DatasetError(f"the first {count} decks of {stored.folder} include no {split} decks")
    table = pa.concat_tables(tables).to_pandas()
    if not kind:
        return table
    import pandas as pd

    names = stored.game.facts.features.names
    ends = [
        part.select(names).to_pandas().agg(["min", "max"]).to_numpy(np.float32)
        for part in stored.tables(count, "train")
    ]
    if not ends:
        raise DatasetError(f"the first {count} decks of {stored.folder} include no training decks to normalise by")
    values = normalise(
        table[names].to_numpy(np.float32), np.vstack(ends).min(axis=0), np.vstack(ends).max(axis=0), kind
    )
    return pd.concat([table.drop(columns=names), pd.DataFrame(values, columns=names)], axis=1)
