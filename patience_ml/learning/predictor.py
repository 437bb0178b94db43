"""Predicting from stored graphs and their card alone: no scikit-learn, and no pickles."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import onnxruntime

from patience_ml._types import Array, Record
from patience_ml.games.record import Game
from patience_ml.learning.patterns import is_patterned
from patience_ml.learning.scaling import normalise
from patience_ml.learning.store import Stored

WALK_GRAPH = "walk.onnx"
DECIMALS = 3
_CHUNK = 256
_MOST_REASONS = 4

Graph = Callable[[Array], Array]


def open_graph(content: bytes) -> Graph:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])

    def run(matrix: Array) -> Array:
        chunks = (matrix[start : start + _CHUNK].astype(np.float32) for start in range(0, len(matrix), _CHUNK))
        return np.concatenate([session.run(None, {"features": chunk})[0] for chunk in chunks])

    return run


class Estimate(NamedTuple):
    """Predictions and their 80% intervals. A chance has no interval."""

    predicted: Array
    low: Array | None = None
    high: Array | None = None


def point_estimate(graph: Graph, columns: Array, target: Record) -> Array:
    values = graph(columns)[:, 0].astype(float)
    if "calibration" in target:
        values = np.interp(values, *target["calibration"])
    return np.clip(values, *target["range"]).round(DECIMALS + ("calibration" in target))


def spread(graph: Graph, columns: Array, predicted: Array, floor: float) -> Array:
    """Return the size of the error to expect on each deck."""
    return np.maximum(graph(np.column_stack([columns, predicted]))[:, 0], floor)


def nearest_cluster(values: Array, clusters: Record) -> tuple[Array, Array]:
    """Return each deck's cluster and its squared distance from the centre."""
    points = normalise(values, np.array(clusters["low"]), np.array(clusters["high"]), clusters["normalisation"])
    centres = np.array(clusters["centres"])
    distances = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
    return distances.argmin(axis=1), distances.min(axis=1)


def distance_from_usual(values: Array, usual: Record) -> Array:
    """Return the Mahalanobis distance from the training decks."""
    return np.linalg.norm((values - usual["mean"]) @ np.array(usual["whitening"]), axis=1)


class Predictor:
    """A game's stored models. Its methods take the matrix of all the game's features."""

    def __init__(self, game: Game, stored: Stored) -> None:
        self.game, self.stored, self.card = game, stored, stored.card
        self._graphs = {name: open_graph(stored.read(name)) for name in self.card["files"] if name.endswith(".onnx")}

    def _select(self, features: Array, part: Record) -> Array:
        return features[:, self.game.facts.features.positions(part["features"])]

    def estimates(self, features: Array) -> dict[str, Estimate]:
        columns = self._select(features, self.card)
        if WALK_GRAPH in self._graphs:
            columns = self._graphs[WALK_GRAPH](columns)
        estimates = {}
        for name, target in self.card["targets"].items():
            predicted = point_estimate(self._graphs[f"{name}.onnx"], columns, target)
            estimates[name] = Estimate(predicted)
            if interval := target.get("interval"):
                scale = spread(self._graphs[f"{name}_spread.onnx"], columns, predicted, interval["floor"])
                ends = (np.clip(predicted + interval[end] * scale, *target["range"]) for end in ("below", "above"))
                estimates[name] = Estimate(predicted, *(end.round(DECIMALS) for end in ends))
        return estimates

    def clusters(self, features: Array) -> Array:
        clusters = self.card["clusters"]
        return nearest_cluster(self._select(features, clusters), clusters)[0]

    def unusual(self, decks: Array, features: Array) -> Array:
        """Flag the decks that are unlike those trained on."""
        usual = self.card["usual"]
        far = distance_from_usual(self._select(features, usual), usual) > usual["limit"]
        return far | is_patterned(self.game.pack, decks)

    def reasons(self, features: Array, name: str, predicted: Array) -> list[list[str]]:
        """Split each prediction's distance from the mean into its main reasons and the rest."""
        model = self.card["targets"][name]["reasons"]
        phrases = [self.game.facts.features[feature].phrase for feature in model["features"]]
        values = self._select(features, model)
        explained = []
        for row, effects, total in zip(values, (values - model["means"]) * model["weights"], predicted, strict=True):
            main = [index for index in np.argsort(-abs(effects))[:_MOST_REASONS] if abs(effects[index]) >= 0.05]
            lines = [f"{model['base']:.1f} for an average deck"]
            lines += [
                f"{effects[i]:+.1f} {phrases[i]}: {row[i]:.3g}, against {model['means'][i]:.3g} on average"
                for i in main
            ]
            explained.append(
                [*lines, f"{total - model['base'] - effects[main].sum():+.1f} the finer arrangement of the cards"]
            )
        return explained
