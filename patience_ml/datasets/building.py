"""Making, growing and mending a dataset, so that stopping at any moment loses nothing finished."""

import io
import logging
import re
from collections.abc import Iterator
from itertools import chain, tee
from pathlib import Path

import pyarrow.parquet as pq

from patience_ml._errors import DatasetError
from patience_ml._files import beside, checksum, clear_old, final_name, rename, sole_writer, swap_in, write_whole
from patience_ml._types import Progress
from patience_ml._workers import Workers, spans
from patience_ml.datasets import manifest as manifests
from patience_ml.datasets.labelling import shard_bytes
from patience_ml.datasets.manifest import Manifest, Shard
from patience_ml.games.game import Game

_MOST_SHARDS = 2000  # Past this, shards grow, so that the manifest stays cheap to rewrite.
_LARGEST_SHARD = 5
_SHARD_NAME = re.compile(r"decks-[0-9]{12,}-[0-9]{12,}\.parquet")

log = logging.getLogger("patience_ml")


def build(
    game: Game,
    folder: Path,
    seed: int,
    count: int,
    *,
    overwrite: bool,
    set_aside: bool,
    on: Workers,
    progress: Progress,
) -> Manifest:
    """Make `folder` hold at least `count` decks of a seed."""
    wanted = Manifest(game.name, game.settings, seed)
    with sole_writer(folder, DatasetError):
        clear_old(folder.resolve(), _is_ours)
        found = _existing(folder, overwrite)
        if found and found.settings == wanted.settings and not (overwrite and found.count > count):
            return _fill(game, folder, found, count, on, progress)
        if not found and not any(folder.glob("*.parquet")) and not (folder / manifests.NAME).exists():
            return _fill(game, folder, wanted, count, on, progress)
        if found and set_aside and not overwrite:
            return _fill(game, folder, _exchange(folder, found, wanted), count, on, progress)
        if not overwrite:
            held = f"seed {found.seed} of {found.game}" if found else "Parquet files without a manifest"
            raise DatasetError(
                f"{folder} holds {held}, not seed {seed} of {game.name}: "
                "pass --overwrite to replace it, --set-aside to keep both, or another --data-dir"
            )
        return _replace(game, folder, wanted, count, on, progress)


def _is_ours(path: Path) -> bool:
    """Tell a manifest or a shard, finished or not, from whatever else the user keeps beside them."""
    name = final_name(path)
    return path.is_file() and (name == manifests.NAME or bool(_SHARD_NAME.fullmatch(name)))


def _existing(folder: Path, overwrite: bool) -> Manifest | None:
    try:
        return Manifest.read(folder)
    except FileNotFoundError:
        return None
    except DatasetError:
        if overwrite:
            return None
        raise


def _exchange(folder: Path, found: Manifest, wanted: Manifest) -> Manifest:
    """Move the dataset of another seed aside, and bring back this seed's if it was set aside."""
    aside, back = (folder.with_name(f"{folder.name}.seed-{held.seed}") for held in (found, wanted))
    returning = _existing(back, overwrite=False)
    if aside.exists() or (back.exists() and (not returning or returning.settings != wanted.settings)):
        raise DatasetError(f"cannot set {folder} aside: {aside if aside.exists() else back} is in the way")
    rename(folder, aside)
    log.info("Kept the decks of seed %d in %s.", found.seed, aside)
    if returning:
        rename(back, folder)
    return returning or wanted


def _replace(game: Game, folder: Path, wanted: Manifest, count: int, on: Workers, progress: Progress) -> Manifest:
    """Build beside the old dataset, which stays whole until the new one is."""
    # pandas.read_parquet passes over hidden files, so those may stay.
    if strangers := sorted(path for path in folder.iterdir() if not _is_ours(path) and not path.name.startswith(".")):
        raise DatasetError(f"{strangers[0]} is not part of a dataset: move it away before overwriting {folder}")
    if folder.is_symlink():  # The link is the user's, and says which disk the decks go on.
        folder = folder.resolve()
    staging = beside(folder, "new")
    begun = _existing(staging, overwrite=True)
    if not begun or begun.settings != wanted.settings or begun.count > count:
        begun = wanted
    manifest = _fill(game, staging, begun, count, on, progress)
    swap_in(staging, folder, _is_ours)
    return manifest


def _missing(game: Game, manifest: Manifest, count: int) -> Iterator[tuple[int, int]]:
    size = game.storage.shard_size
    turn = size * _MOST_SHARDS
    return chain(
        spans(manifest.count, min(count, turn), size), spans(max(manifest.count, turn), count, size * _LARGEST_SHARD)
    )


def _fill(game: Game, folder: Path, manifest: Manifest, count: int, on: Workers, progress: Progress) -> Manifest:
    folder.mkdir(exist_ok=True)
    # A shard that the manifest does not list was cut off before it was recorded.
    listed = {folder / manifests.NAME, *(folder / shard.file for shard in manifest.shards)}
    for leftover in set(filter(_is_ours, folder.iterdir())) - listed:
        leftover.unlink()
    for stray in sorted(set(folder.glob("*.parquet")) - listed):
        log.warning("%s is not part of the dataset, but pandas.read_parquet will read it.", stray)
    damaged = [shard for shard in manifest.shards if shard.read(folder) is None]
    for shard in damaged:
        log.warning("%s is damaged or missing: rebuilding it.", folder / shard.file)
    if manifest.count > count:
        log.info("%s already holds %s decks, and keeps them all.", folder, f"{manifest.count:,}")
    manifest.requested = max(count, manifest.count)
    manifest.write(folder)
    repairs = [(shard.start, shard.stop - shard.start) for shard in damaged]
    to_label, to_store = tee(chain(repairs, _missing(game, manifest, count)))
    task = f"Labelling {game.name}"
    progress(task, manifest.count, manifest.requested)
    contents = on.map(shard_bytes, ((game, manifest.seed, start, size) for start, size in to_label))
    for (start, size), content in zip(to_store, contents, strict=True):
        shard = Shard(start, start + size, checksum(content))
        write_whole(folder / shard.file, content)
        manifest.shards = sorted([shard, *(other for other in manifest.shards if other.start != start)])
        manifest.columns = manifest.columns or pq.read_schema(io.BytesIO(content)).names
        manifest.write(folder)
        progress(task, manifest.count, manifest.requested)
    return manifest
