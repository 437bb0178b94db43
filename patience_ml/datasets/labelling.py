"""From a seed and a range of indices to labelled rows."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patience_ml._jit import kernel
from patience_ml._types import Array
from patience_ml.decks.shuffle import SPLITS, draw, open_stream
from patience_ml.games.record import Game

SPLIT_NAMES = ("train", "validation", "calibration", "test")


@kernel
def splits(seed: int, start: int, count: int) -> Array:
    """Return each deck's place in SPLIT_NAMES: seven tenths train, and a tenth goes to each other."""
    numbers = np.empty(count, np.int8)
    for row in range(count):
        numbers[row] = max(0, draw(open_stream(SPLITS, seed, start + row), 10)[1] - 6)
    return numbers


def _column(values: Array) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    offsets = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, values.ravel())


def feature_columns(game: Game, decks: Array) -> dict[str, pa.Array]:
    features = game.facts.features
    return dict(zip(features.names, map(pa.array, np.ascontiguousarray(features.compute(decks).T)), strict=True))


def label(game: Game, seed: int, start: int, count: int) -> pa.Table:
    """Shuffle, label and describe some decks."""
    decks = game.pack.shuffles(seed, start, count)
    columns = {
        "index": pa.array(np.arange(start, start + count)),
        "split": pa.array(SPLIT_NAMES).take(splits(seed, start, count)),
        "deck": pa.array(game.pack.texts(decks)),
    }
    columns |= {name: _column(values) for name, values in game.labels(decks, seed, start).items()}
    return pa.table(columns | feature_columns(game, decks))


def shard_bytes(game: Game, seed: int, start: int, count: int) -> bytes:
    """Return a shard's file. Workers send it back, so a cluster needs no shared disk."""
    sink = pa.BufferOutputStream()
    pq.write_table(label(game, seed, start, count), sink, compression="zstd", write_statistics=False)
    return bytes(sink.getvalue())
