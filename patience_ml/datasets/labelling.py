"""From a seed and a range of indices to labelled rows."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patience_ml._types import Array, Decks
from patience_ml.decks.shuffle import SPLIT_NAMES, splits
from patience_ml.games.game import Game
from patience_ml.games.players import Run


def _column(values: Array) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    offsets = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, values.ravel())


def feature_columns(game: Game, decks: Decks) -> dict[str, pa.Array]:
    features = game.subject.features
    return dict(zip(features.names, map(pa.array, np.ascontiguousarray(features.compute(decks).T)), strict=True))


def label(game: Game, seed: int, start: int, count: int) -> pa.Table:
    """Shuffle, label and describe some decks."""
    decks = game.pack.shuffles(seed, start, count)
    columns = {
        "index": pa.array(np.arange(start, start + count)),
        "split": pa.array(SPLIT_NAMES).take(splits(seed, start, count)),
        "deck": pa.array(game.pack.texts(decks)),
    }
    columns |= {name: _column(values) for name, values in game.subject.labels(decks, Run(seed, start)).items()}
    return pa.table(columns | feature_columns(game, decks))


def shard_bytes(game: Game, seed: int, start: int, count: int) -> bytes:
    """Return a shard's file. Workers send it back, so a cluster needs no shared disk."""
    sink = pa.BufferOutputStream()
    pq.write_table(label(game, seed, start, count), sink, compression="zstd", write_statistics=False)
    return bytes(sink.getvalue())
