"""The features kind of model, run from its graphs alone: no scikit-learn, and no pickles."""

from collections.abc import Callable

import numpy as np

from patience_ml._types import Array, FeatureMatrix
from patience_ml.games.subject import Subject
from patience_ml.learning.features.windows import walk_columns
from patience_ml.learning.graphs import Graph
from patience_ml.learning.model import Guesses, Inputs, in_range
from patience_ml.learning.store.card import GraphCard


class FeaturesModel:
    """Features become columns, by the walk's network if the game has a walk. Each target has a graph on those."""

    batch = 512

    def __init__(
        self, subject: Subject, features: list[str], graphs: list[GraphCard], read: Callable[[str], bytes]
    ) -> None:
        self._subject = subject
        self._features = features
        self._giving = {graph["gives"][0]: Graph(read(graph["file"])) for graph in graphs}

    def _columns(self, features: FeatureMatrix) -> Array:
        given = features[:, self._subject.features.indices(self._features)]
        if "columns" in self._giving:  # Format 1 worked the windows out inside the graph.
            return self._giving["columns"].run(given)[0]
        if "steps" in self._giving:
            grid = self._subject.features.card_grid or ()
            card_columns = [[self._features.index(name) for name in names] for names in grid]
            return walk_columns(given, card_columns, self._giving["steps"].column)
        return given

    def guess(self, inputs: Inputs) -> Guesses:
        columns = self._columns(inputs.features)
        values = {}
        spreads = {}
        for target in self._subject.targets:
            if target.name not in self._giving:
                continue
            values[target.name] = self._giving[target.name].column(columns)
            if spread := self._giving.get(f"{target.name}_spread"):
                spreads[target.name] = spread.column(np.column_stack([columns, in_range(target, values[target.name])]))
        return Guesses(values, spreads)
