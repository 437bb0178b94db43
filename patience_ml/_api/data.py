"""The verbs that make and load datasets."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from patience_ml._api import common
from patience_ml._api.progress import shown
from patience_ml._errors import DatasetError, one_of, path_of
from patience_ml._types import Progress
from patience_ml._workers import spans, workers
from patience_ml.datasets import building, labelling
from patience_ml.datasets.loading import Dataset
from patience_ml.decks.shuffle import SPLIT_NAMES
from patience_ml.games.catalogue import folder_name, game_named, heading
from patience_ml.games.game import Game
from patience_ml.learning.scaling import NORMALISATIONS, normalise

if TYPE_CHECKING:
    import pandas as pd


def features(
    game: str = "patience",
    *,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Return the name, family and meaning of each feature."""
    columns = game_named(game, ranks=ranks, suits=suits, pack=pack).subject.features.columns
    return common.frame({"name": name, "family": family, "meaning": meaning} for name, family, meaning, _ in columns)


def with_datasets(games: list[Game]) -> list[Game]:
    """Refuse, before any work is done, a game that has no datasets."""
    return [game for game in games if game.storage]


def usual_fresh_decks(game: Game) -> int:
    """A game without datasets is one whose decks are dear to label."""
    return 20_000 if game.subject.storage else 500


def fresh_tables(game: Game, seed: int, count: int, jobs: int | None, update: Progress) -> list[pa.Table]:
    storage = game.subject.storage
    size = storage.shard_size // 4 if storage else 10 * game.solver.batch
    tables = []
    with workers(jobs) as on:
        for table in on.map(labelling.label, ((game, seed, *span) for span in spans(0, count, size))):
            tables.append(table)
            update(f"Labelling {game.name}", sum(map(len, tables)), count)
    return tables


def _frame(game: Game, tables: list[pa.Table]) -> pd.DataFrame:
    decks = pa.concat_tables(tables).to_pandas()
    if changes := heading(game).get("variation"):
        decks.insert(0, "variation", changes)
    return decks


def label(
    game: str = "patience",
    count: int = 10_000,
    *,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Shuffle and label decks in memory. The rows are those of a dataset with the same seed."""
    [chosen] = with_datasets([game_named(game, ranks=ranks, suits=suits, pack=pack)])
    with shown(progress) as update:
        tables = fresh_tables(chosen, common.seed_of(seed), common.count_of(count, 10_000), jobs, update)
    return _frame(chosen, tables)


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
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame | None:
    """Make or grow the dataset in `data_dir`, and return its first `count` decks unless `load` is false.

    A dataset of another seed is refused, unless `overwrite` replaces it or `set_aside` moves it.
    Another pack, chosen by `ranks` and `suits` or by `pack`, has a dataset of its own.
    """
    chosen = game_named(game, ranks=ranks, suits=suits, pack=pack)
    wanted = common.count_of(count, chosen.storage.default_count)
    seed = common.seed_of(seed)
    folder = path_of("data_dir", data_dir) / folder_name(chosen)
    with workers(jobs, scheduler) as on, shown(progress) as update:
        building.build(chosen, folder, seed, wanted, overwrite=overwrite, set_aside=set_aside, on=on, progress=update)
    return load_dataset(game, count=count, data_dir=data_dir, ranks=ranks, suits=suits, pack=pack) if load else None


def load_dataset(
    game: str = "patience",
    *,
    split: str | None = None,
    normalisation: str | None = None,
    count: int | None = None,
    data_dir: str | Path = "data",
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Load a dataset, one `split` of it, or its first `count` decks.

    Features are raw unless `normalisation` is "linear" or "log-uniform". Either is fitted on the
    training decks, whichever split is loaded.
    """
    [chosen] = with_datasets([game_named(game, ranks=ranks, suits=suits, pack=pack)])
    stored = Dataset.open(chosen, path_of("data_dir", data_dir))
    count = common.count_of(count, stored.manifest.count)
    kind = normalisation and one_of("normalisation", normalisation, NORMALISATIONS)
    tables = list(stored.tables(count, split and one_of("split", split, SPLIT_NAMES)))
    if not tables:
        raise DatasetError(f"the first {count} decks of {stored.folder} include no {split} decks")
    decks = _frame(chosen, tables)
    if not kind:
        return decks
    import pandas as pd

    names = stored.game.subject.features.names
    ends = [
        part.select(names).to_pandas().agg(["min", "max"]).to_numpy(np.float32)
        for part in stored.tables(count, "train")
    ]
    if not ends:
        raise DatasetError(f"the first {count} decks of {stored.folder} include no training decks to normalise by")
    low = np.vstack(ends).min(axis=0)
    high = np.vstack(ends).max(axis=0)
    values = normalise(decks[names].to_numpy(np.float32), low, high, kind)
    return pd.concat([decks.drop(columns=names), pd.DataFrame(values, columns=names)], axis=1)
