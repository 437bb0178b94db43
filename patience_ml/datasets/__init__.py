"""Labelled decks: making them from a seed, and reading a dataset, every shard checked against its manifest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from patience_ml._errors import DatasetError
from patience_ml._files import read_listed, read_sealed, sealed, write_whole
from patience_ml._progress import log
from patience_ml._types import Array, Decks, FeatureMatrix, Labels, Progress, Settings
from patience_ml._workers import spans, workers
from patience_ml.decks.pack import Pack
from patience_ml.decks.shuffle import SPLIT_NAMES, splits
from patience_ml.games.catalogue import describe, describe_stored, flags, folder_name
from patience_ml.games.game import Game
from patience_ml.games.players import Run

FORMAT_VERSION = 1
NAME = "_manifest.json"
BEYOND_DATASETS = 10**13
"""No count may pass 10^12, so no dataset or training run holds a seed's decks from this one on."""


class Shard(NamedTuple):
    start: int
    stop: int
    sha256: str

    @property
    def file(self) -> str:
        return f"decks-{self.start:012}-{self.stop:012}.parquet"

    def read(self, folder: Path) -> bytes | None:
        """Return the file's content, or None if it is missing or damaged."""
        return read_listed(folder, self.file, self.sha256)


@dataclass
class Manifest:
    """The shards are in order and cover the indices from 0 without a gap."""

    game: str
    rules: Settings
    seed: int
    requested: int = 0
    columns: list[str] = field(default_factory=list)
    shards: list[Shard] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self.shards[-1].stop if self.shards else 0

    @property
    def settings(self) -> tuple[str, Settings, int]:
        return self.game, self.rules, self.seed

    @property
    def files(self) -> dict[str, str]:
        return {shard.file: shard.sha256 for shard in self.shards}

    def write(self, folder: Path) -> None:
        shards = [{"file": shard.file, **shard._asdict()} for shard in self.shards]
        record = {"format_version": FORMAT_VERSION, **asdict(self), "count": self.count, "shards": shards}
        write_whole(folder / NAME, sealed(record))

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        record = read_sealed(folder / NAME, FORMAT_VERSION, DatasetError, "move the folder away, and make it again")
        shards = [Shard(shard["start"], shard["stop"], shard["sha256"]) for shard in record["shards"]]
        return cls(record["game"], record["rules"], record["seed"], record["requested"], record["columns"], shards)


def _column(values: Array) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    offsets = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, values.ravel())


def _with_features(game: Game, table: pa.Table, decks: Decks) -> pa.Table:
    """Add the features as the last columns, and record which they are and what code computed them."""
    features = game.subject.features
    columns = [*table.columns, *np.ascontiguousarray(features.compute(decks).T)]
    record = {"features": " ".join(features.names), "stamp": features.stamp}
    return pa.table(columns, [*table.column_names, *features.names], metadata=record)


def _up_to_date(game: Game, table: pa.Table) -> pa.Table:
    """The cards are the record: a shard's features are used only if today's code wrote them."""
    features = game.subject.features
    record = table.schema.metadata or {}
    if record.get(b"stamp") == features.stamp.encode():
        return table
    stale = {*features.names, *record.get(b"features", b"").decode().split()}
    labelled = table.select([name for name in table.column_names if name not in stale])
    return _with_features(game, labelled, game.pack.decks_of(table["deck"].to_pylist()))


def labelled_table(game: Game, seed: int, start: int, count: int) -> pa.Table:
    """Shuffle, label and describe some decks."""
    decks = game.pack.shuffles(seed, start, count)
    columns = {
        "index": pa.array(np.arange(start, start + count)),
        "split": pa.array(SPLIT_NAMES).take(splits(seed, start, count)),
        "deck": pa.array(game.pack.texts(decks)),
    }
    columns |= {name: _column(values) for name, values in game.subject.labels(decks, Run(seed, start)).items()}
    return _with_features(game, pa.table(columns), decks)


def shard_bytes(game: Game, seed: int, start: int, count: int) -> bytes:
    """Return a shard's file. Workers send it back, so a cluster needs no shared disk."""
    sink = pa.BufferOutputStream()
    pq.write_table(labelled_table(game, seed, start, count), sink, compression="zstd", write_statistics=False)
    return bytes(sink.getvalue())


@dataclass(frozen=True)
class LabelledDecks:
    """Decks as arrays, for learning."""

    features: FeatureMatrix
    labels: Labels
    texts: pa.ChunkedArray

    def __len__(self) -> int:
        return len(self.features)

    def truth(self, name: str) -> Array:
        return self.labels[name].astype(float)

    def decks(self, pack: Pack) -> Decks:
        return pack.decks_of(self.texts.to_pylist())

    def head(self, count: int) -> LabelledDecks:
        labels = {name: values[:count] for name, values in self.labels.items()}
        return LabelledDecks(self.features[:count], labels, self.texts[:count])

    @classmethod
    def of(cls, game: Game, tables: Iterable[pa.Table]) -> LabelledDecks:
        names = game.subject.features.names
        features = []
        texts = []
        labels: dict[str, list[Array]] = {}
        for table in tables:
            features.append(np.column_stack([table[name].to_numpy() for name in names]))
            texts += table["deck"].chunks
            for name in set(table.column_names) - {"index", "split", "deck", *names}:
                is_list = pa.types.is_list(table[name].type)
                values = (pc.list_flatten(table[name]) if is_list else table[name]).to_numpy()
                labels.setdefault(name, []).append(values.reshape(len(table), -1) if is_list else values)
        return cls(
            features=np.concatenate(features) if features else np.empty((0, len(names))),
            labels={name: np.concatenate(parts) for name, parts in labels.items()},
            texts=pa.chunked_array(texts, pa.string()),
        )


@dataclass(frozen=True)
class Dataset:
    """A dataset on disk."""

    game: Game
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, game: Game, data_dir: Path, quietly: bool = False) -> Dataset:
        folder = data_dir / folder_name(game)
        try:
            manifest = Manifest.read(folder)
        except (FileNotFoundError, NotADirectoryError):
            raise DatasetError(f"no dataset in {folder}: make one with `patience-ml dataset {flags(game)}`") from None
        if manifest.game != game.name or manifest.rules != game.settings:
            held = describe_stored(manifest.game, manifest.rules)
            raise DatasetError(f"{folder} holds decks of {held}, not of {describe(game)}")
        dataset = cls(game, folder, manifest)
        if not manifest.count:
            raise DatasetError(f"{folder} holds no decks yet: finish it with {dataset.command}")
        if manifest.count < manifest.requested and not quietly:
            log.warning(
                "%s holds %d of its %d decks: finish it with %s.",
                folder,
                manifest.count,
                manifest.requested,
                dataset.command,
            )
        return dataset

    @staticmethod
    def exists(game: Game, data_dir: Path) -> bool:
        return (data_dir / folder_name(game) / NAME).exists()

    @property
    def command(self) -> str:
        """Return the command that finishes or mends the dataset."""
        seed = self.manifest.seed
        count = self.manifest.requested
        return f"`patience-ml dataset {flags(self.game)} --seed {seed} --count {count}`"

    def _content(self, shard: Shard) -> bytes:
        content = shard.read(self.folder)
        if content is None:
            raise DatasetError(f"{self.folder / shard.file} is damaged or missing: rebuild it with {self.command}")
        return content

    def verify(self, count: int) -> None:
        """Raise now if any of the first `count` decks could not be read later."""
        for shard in self.manifest.shards:
            if shard.start < count:
                self._content(shard)

    def tables(self, count: int | None = None, split: str | None = None) -> Iterator[pa.Table]:
        """Yield the first `count` decks, or those of them in one split, a shard at a time."""
        stop = self.manifest.count if count is None else count
        for shard in self.manifest.shards:
            if shard.start >= stop:
                return
            table = pq.read_table(pa.BufferReader(self._content(shard))).slice(0, stop - shard.start)
            table = table.filter(pc.equal(table["split"], split)) if split else table
            if len(table):
                yield _up_to_date(self.game, table)

    def split(self, name: str, count: int | None = None) -> LabelledDecks:
        return LabelledDecks.of(self.game, self.tables(count, name))


def with_datasets(games: list[Game]) -> list[Game]:
    """Refuse, before any work is done, a game that has no datasets."""
    return [game for game in games if game.storage]


def usual_fresh_decks(game: Game) -> int:
    """A game without datasets is one whose decks are dear to label."""
    return 20_000 if game.subject.storage else 500


def fresh_tables(
    game: Game, seed: int, count: int, jobs: int | None, update: Progress, first: int = 0
) -> list[pa.Table]:
    storage = game.subject.storage
    size = storage.shard_size // 4 if storage else 10 * game.solver.batch
    tables = []
    with workers(jobs) as on:
        for table in on.map(labelled_table, ((game, seed, *span) for span in spans(first, first + count, size))):
            tables.append(table)
            update(f"Labelling {game.name}", sum(map(len, tables)), count)
    return tables
