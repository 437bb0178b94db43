"""The models that run from ONNX graphs alone: no scikit-learn, no PyTorch, and no pickles."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import onnxruntime

from patience_ml._types import Array, FeatureMatrix
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.card import GraphCard
from patience_ml.learning.model import Guesses, Inputs, Model, in_range


class Graph:
    """A graph that takes and gives arrays of as many rows, `chunk` of them at a time, so that memory stays level."""

    def __init__(self, content: bytes, chunk: int = 256) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._inputs = self._session.get_inputs()
        self._chunk = chunk

    def run(self, *arrays: Array) -> list[Array]:
        parts = []
        for start in range(0, len(arrays[0]), self._chunk):
            feed = {
                wanted.name: array[start : start + self._chunk].astype(_TYPES[wanted.type])
                for wanted, array in zip(self._inputs, arrays, strict=True)
            }
            parts.append(self._session.run(None, feed))
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    def column(self, matrix: Array) -> Array:
        """Run a graph that gives one number a row."""
        return self.run(matrix)[0].ravel()


_TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64}


class Regressions:
    """For each target that has them, a graph from some columns to its value, and another to its spread."""

    def __init__(self, targets: Sequence[Target], graphs: list[GraphCard], read: Callable[[str], bytes]) -> None:
        self.giving = {graph["gives"][0]: Graph(read(graph["file"])) for graph in graphs}
        self._targets = [target for target in targets if target.name in self.giving]

    def guess(self, columns: Array) -> Guesses:
        values = {}
        spreads = {}
        for target in self._targets:
            values[target.name] = self.giving[target.name].column(columns)
            if spread := self.giving.get(f"{target.name}_spread"):
                spreads[target.name] = spread.column(np.column_stack([columns, in_range(target, values[target.name])]))
        return Guesses(values, spreads)


class FeaturesModel(Model):
    batch = 512

    def __init__(
        self, subject: Subject, features: list[str], graphs: list[GraphCard], read: Callable[[str], bytes]
    ) -> None:
        self._subject = subject
        self._features = features
        self._regressions = Regressions(subject.targets, graphs, read)

    def _columns(self, features: FeatureMatrix) -> Array:
        """The models of earlier releases put the features through a network for the walk's steps."""
        given = features[:, self._subject.features.indices(self._features)]
        graphs = self._regressions.giving
        if "columns" in graphs:  # Format 1 worked the windows out inside the graph.
            return graphs["columns"].run(given)[0]
        if "steps" in graphs:
            from patience_ml.learning.walk import walk_columns

            grid = self._subject.features.card_grid or ()
            card_columns = [[self._features.index(name) for name in names] for names in grid]
            return walk_columns(given, card_columns, graphs["steps"].column)
        return given

    def guess(self, inputs: Inputs) -> Guesses:
        return self._regressions.guess(self._columns(inputs.features))


_CHUNK = 16  # The states of more decks than this no longer fit in the processor's cache.


def guesses_of(targets: Sequence[Target], answers: Mapping[str, Array]) -> Guesses:
    return Guesses(
        values={target.name: answers[target.name] for target in targets},
        spreads={target.name: answers[f"{target.name}_spread"] for target in targets if not target.is_chance},
        cards=answers["cards"],
    )


class NetworkModel(Model):
    """One graph takes the decks, and any features that the card names, and gives everything."""

    batch = 32

    def __init__(
        self, subject: Subject, features: list[str], graphs: list[GraphCard], read: Callable[[str], bytes]
    ) -> None:
        [graph] = graphs
        self._targets = subject.targets
        self._columns = subject.features.indices(features)
        self._gives = graph["gives"]
        self._graph = Graph(read(graph["file"]), _CHUNK)

    def guess(self, inputs: Inputs) -> Guesses:
        outputs = self._graph.run(inputs.decks, *(inputs.features[:, column] for column in self._columns))
        return guesses_of(self._targets, dict(zip(self._gives, outputs, strict=True)))
