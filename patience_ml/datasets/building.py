"""The verbs of datasets. One is made, grown and mended so that stopping at any moment loses nothing finished."""

from __future__ import annotations

import io
import shutil
from collections.abc import Iterator, Mapping
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patience_ml._errors import DatasetError, count_of, one_of, path_of, seed_of
from patience_ml._files import WAITING, Listing, checksum, read_record, rename, settle, sole_writer, switch, write_whole
from patience_ml._progress import log, shown
from patience_ml._types import Progress, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.datasets import NAME, Dataset, Manifest, Shard, fresh_tables, shard_bytes, with_datasets
from patience_ml.decks.shuffle import SPLIT_NAMES
from patience_ml.games.catalogue import describe, describe_stored, folder_name, game_named, heading
from patience_ml.games.game import Game
from patience_ml.scaling import NORMALISATIONS, normalise

if TYPE_CHECKING:
    import pandas as pd


_MOST_SHARDS = 2000  # Past this, shards grow, so that the manifest stays cheap to rewrite.
_LARGEST_SHARD = 5


def _build(game: Game, folder: Path, wanted: Manifest, overwrite: bool, on: Workers, progress: Progress) -> None:
    """Make `folder` hold at least as many decks as `wanted` requests."""
    count = wanted.requested
    with sole_writer(folder, DatasetError):
        listed = _listed(folder)
        settle(folder, listed or {})
        found = _existing(folder, overwrite)
        if found and found.settings == wanted.settings and not (overwrite and found.count > count):
            _fill(game, folder, found, count, on, progress)
        elif listed is not None and overwrite:
            _replace(game, folder, wanted, count, on, progress)
        elif found:
            raise DatasetError(
                f"{folder} holds seed {found.seed} of {describe_stored(found.game, found.rules)}, "
                f"not seed {wanted.seed} of {describe(game)}: "
                "pass --overwrite to replace it, --set-aside to keep both, or another --data-dir"
            )
        elif any(folder.glob("*.parquet")):
            raise DatasetError(f"{folder} holds Parquet files without a manifest: move them away")
        else:
            _fill(game, folder, wanted, count, on, progress)


def _listed(folder: Path) -> Listing | None:
    record = read_record(folder / NAME, "format_version", "checksum", "shards")
    return record and {shard["file"]: shard["sha256"] for shard in record["shards"]}


def _existing(folder: Path, overwrite: bool) -> Manifest | None:
    try:
        return Manifest.read(folder)
    except FileNotFoundError:
        return None
    except DatasetError:
        if overwrite:
            return None
        raise


def _exchange(folder: Path, wanted: Manifest) -> None:
    """Move the dataset of another seed aside, and bring back this seed's if it was set aside."""
    with sole_writer(folder, DatasetError):  # Windows cannot rename a folder while its lock is held.
        found = _existing(folder, overwrite=False)
    if not found or found.settings == wanted.settings:
        return
    aside, back = (folder.with_name(f"{folder.name}.seed-{held.seed}") for held in (found, wanted))
    returning = _existing(back, overwrite=False)
    if aside.exists() or (back.exists() and (not returning or returning.settings != wanted.settings)):
        raise DatasetError(f"cannot set {folder} aside: {aside if aside.exists() else back} is in the way")
    rename(folder, aside)
    log.info("Kept the decks of seed %d in %s.", found.seed, aside)
    if returning:
        rename(back, folder)


def _replace(game: Game, folder: Path, wanted: Manifest, count: int, on: Workers, progress: Progress) -> None:
    """Build in the hidden folder, so that the old dataset stays whole until the new one is."""
    waiting = folder / WAITING
    begun = _existing(waiting, overwrite=True)
    settle(waiting, begun.files if begun else {})
    if not begun or begun.settings != wanted.settings or begun.count > count:
        shutil.rmtree(waiting, ignore_errors=True)
        begun = wanted
    _fill(game, waiting, begun, count, on, progress)
    switch(folder, NAME, _listed(folder), begun.files, DatasetError)
    _warn_of_strays(folder, begun)


def _warn_of_strays(folder: Path, manifest: Manifest) -> None:
    for stray in sorted(set(folder.glob("[!._]*")) - {folder / name for name in manifest.files}):
        log.warning("%s is not part of the dataset, but pandas.read_parquet will try to read it.", stray)


def _store(folder: Path, manifest: Manifest, shards: Mapping[str, bytes]) -> None:
    (folder / WAITING).mkdir(parents=True, exist_ok=True)
    for name, content in shards.items():
        write_whole(folder / WAITING / name, content)
    manifest.write(folder / WAITING)
    switch(folder, NAME, _listed(folder), manifest.files, DatasetError)


def _missing(game: Game, manifest: Manifest, count: int) -> Iterator[tuple[int, int]]:
    size = game.storage.shard_size
    turn = size * _MOST_SHARDS
    return chain(
        spans(manifest.count, min(count, turn), size), spans(max(manifest.count, turn), count, size * _LARGEST_SHARD)
    )


def _fill(game: Game, folder: Path, manifest: Manifest, count: int, on: Workers, progress: Progress) -> None:
    _warn_of_strays(folder, manifest)
    damaged = [shard for shard in manifest.shards if shard.read(folder) is None]
    for shard in damaged:
        log.warning("%s is missing, or is not as it was written: making it again.", folder / shard.file)
    if manifest.count > count:
        log.info("%s already holds %s decks, and keeps them all.", folder, f"{manifest.count:,}")
    manifest.requested = max(count, manifest.count)
    _store(folder, manifest, {})
    repairs = [(shard.start, shard.stop - shard.start) for shard in damaged]
    to_label, to_store = tee(chain(repairs, _missing(game, manifest, count)))
    task = f"Labelling {game.name}"
    progress(task, manifest.count, manifest.requested)
    contents = on.map(shard_bytes, ((game, manifest.seed, start, size) for start, size in to_label))
    for (start, size), content in zip(to_store, contents, strict=True):
        shard = Shard(start, start + size, checksum(content))
        manifest.shards = sorted([shard, *(other for other in manifest.shards if other.start != start)])
        manifest.columns = manifest.columns or pq.read_schema(io.BytesIO(content)).names
        _store(folder, manifest, {shard.file: content})
        progress(task, manifest.count, manifest.requested)


def features(
    game: str = "patience",
    *,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Return the name, family, title and meaning of each feature. `default` marks those that our pipeline uses."""
    known = game_named(game, ranks=ranks, suits=suits, pack=pack).subject.features
    return frame(
        {
            "name": column.name,
            "family": column.family,
            "title": column.title,
            "meaning": " ".join([*(term.definition for term in column.terms), column.meaning]),
            "default": column.name in known.default,
        }
        for column in known.columns
    )


def _frame(game: Game, tables: list[pa.Table]) -> pd.DataFrame:
    decks = pa.concat_tables(tables, promote_options="permissive").to_pandas()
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
        tables = fresh_tables(chosen, seed_of(seed), count_of(count, 10_000), jobs, update)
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
    wanted = Manifest(chosen.name, chosen.settings, seed_of(seed), count_of(count, chosen.storage.default_count))
    folder = path_of("data_dir", data_dir) / folder_name(chosen)
    with workers(jobs, scheduler) as on, shown(progress) as update:
        if set_aside and not overwrite:
            _exchange(folder, wanted)
        _build(chosen, folder, wanted, overwrite, on, update)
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
    count = count_of(count, stored.manifest.count)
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
