"""Reading a dataset, every shard checked against its manifest."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from patience_ml._errors import DatasetError
from patience_ml._types import Array, Decks, FeatureMatrix, Labels
from patience_ml.datasets.labelling import feature_columns
from patience_ml.datasets.manifest import NAME, Manifest
from patience_ml.decks.pack import Pack
from patience_ml.games.catalogue import describe, describe_stored, flags, folder_name
from patience_ml.games.game import Game

log = logging.getLogger("patience_ml")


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

    def head(self, count: int) -> "LabelledDecks":
        labels = {name: values[:count] for name, values in self.labels.items()}
        return LabelledDecks(self.features[:count], labels, self.texts[:count])

    @classmethod
    def of(cls, game: Game, tables: Iterable[pa.Table]) -> "LabelledDecks":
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
    def open(cls, game: Game, data_dir: Path) -> "Dataset":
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
        if manifest.count < manifest.requested:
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

    def tables(self, count: int | None = None, split: str | None = None) -> Iterator[pa.Table]:
        """Yield the first `count` decks, or those of them in one split, a shard at a time."""
        stop = self.manifest.count if count is None else count
        for shard in self.manifest.shards:
            if shard.start >= stop:
                return
            content = shard.read(self.folder)
            if content is None:
                raise DatasetError(f"{self.folder / shard.file} is damaged or missing: rebuild it with {self.command}")
            table = pq.read_table(pa.BufferReader(content)).slice(0, stop - shard.start)
            table = table.filter(pc.equal(table["split"], split)) if split else table
            if len(table):
                yield self._with_all_features(table)

    def _with_all_features(self, table: pa.Table) -> pa.Table:
        """The cards are the record: features added since a shard was written are computed from them."""
        held = set(table.column_names)
        if held.issuperset(self.game.subject.features.names):
            return table
        features = feature_columns(self.game, self.game.pack.decks_of(table["deck"].to_pylist()))
        others = {name: table[name] for name in table.column_names if name not in features}
        return pa.table(others | {name: table[name] if name in held else new for name, new in features.items()})

    def split(self, name: str, count: int | None = None) -> LabelledDecks:
        return LabelledDecks.of(self.game, self.tables(count, name))
