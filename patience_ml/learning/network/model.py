"""The network kind of model, run from its graph alone: no PyTorch."""

from collections.abc import Callable, Mapping, Sequence

from patience_ml._types import Array
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.graphs import Graph
from patience_ml.learning.model import Guesses, Inputs, Model
from patience_ml.learning.store.card import GraphCard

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
