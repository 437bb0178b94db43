"""The features kind of model, run from its graphs alone: no scikit-learn, and no pickles."""

from collections.abc import Callable, Sequence

import numpy as np

from patience_ml._types import Array, FeatureMatrix
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.features.windows import walk_columns
from patience_ml.learning.graphs import Graph
from patience_ml.learning.model import Guesses, Inputs, Model, in_range
from patience_ml.learning.store.card import GraphCard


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
            grid = self._subject.features.card_grid or ()
            card_columns = [[self._features.index(name) for name in names] for names in grid]
            return walk_columns(given, card_columns, graphs["steps"].column)
        return given

    def guess(self, inputs: Inputs) -> Guesses:
        return self._regressions.guess(self._columns(inputs.features))
