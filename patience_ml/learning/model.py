"""What every kind of model offers: decks in, uncalibrated guesses out. The simplest run from ONNX graphs alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from patience_ml._types import Array, Decks, Json, Labels
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.games.subject import Subject, Target
from patience_ml.learning.card import GraphCard
from patience_ml.scaling import normalise

DECIMALS = 3
POLICY, CHOICES, HOPS = "policy", "choices", "hops"

_AGREEMENTS = {
    POLICY: "takes the engine's step on all {:,} arrangements of top cards",
    CHOICES: "allows just the engine's legal moves on all {:,} arrangements of top cards",
    HOPS: "makes just the engine's hops on all {:,} arrangements of ranks and places",
}
_TENSORS = {"tensor(float)": np.float32, "tensor(int64)": np.int64}
_NETWORK_CHUNK = 16  # The states of more decks than this no longer fit in the processor's cache.

Reader = Callable[[str], bytes]
"""It gives one of a model's files, by name."""


@dataclass(frozen=True)
class Inputs:
    """Some decks, and their features, each of which is computed only when it is first asked for."""

    subject: Subject
    decks: Decks
    known: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.decks)

    def __getitem__(self, rows: slice | Array) -> "Inputs":
        return Inputs(self.subject, self.decks[rows], {name: values[rows] for name, values in self.known.items()})

    def columns(self, names: Sequence[str]) -> Array:
        """Return a row for each deck, and a column for each of some features."""
        if missing := [name for name in names if name not in self.known]:
            self.known.update(zip(missing, self.subject.features.compute(self.decks, missing).T, strict=True))
        return np.array([self.known[name] for name in names], float).reshape(len(names), len(self)).T

    def upper_bound(self, target: Target) -> Array:
        """Return what a target is proven not to exceed on each deck."""
        return self.columns([target.bound])[:, 0] if target.bound else np.full(len(self), float(target.high))


@dataclass(frozen=True)
class Examples:
    """Decks with their exact answers. One that a search left undecided is NaN."""

    inputs: Inputs
    labels: Labels

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: slice | Array) -> "Examples":
        return Examples(self.inputs[rows], {name: values[rows] for name, values in self.labels.items()})

    def truth(self, name: str) -> Array:
        return self.labels[name].astype(float)

    def decided(self, name: str) -> "Examples":
        return self[~np.isnan(self.truth(name))]


class Splits(NamedTuple):
    """The decks that a model learns from, is chosen on and is calibrated on. None is a test deck."""

    train: Examples
    validation: Examples
    calibration: Examples


class Guesses(NamedTuple):
    """A deck a row."""

    values: Mapping[str, Array]
    """By target. For a chance, anything that rises with it."""
    spreads: Mapping[str, Array] = {}
    """For each target that is surer of some decks than of others, anything that grows with the error to expect."""
    cards: Array | None = None
    """A chance for each card, if the model has them."""
    walks: Array | None = None
    """The score after each deal, if the model imagines the game."""
    limits: Mapping[str, tuple[Array, Array]] = {}
    """For some targets, the least and the most that the model is sure each deck's truth can be."""

    def spread(self, name: str) -> Array:
        return self.spreads.get(name, np.ones(len(self.values[name]))).astype(float)


class Regressor(NamedTuple):
    """A model's guess at one target, as a function of its named inputs."""

    names: list[str]
    table_of: Callable[[Inputs], Array]
    """It gives a row for each deck, and a column for each name."""
    guesses_at: Callable[[Array], Array]
    functions: Mapping[str, str] = {}
    """For each input that a user's function gives, that function's name. The others are our features."""


class Difference(NamedTuple):
    """A table on which a model and the engine differ."""

    piles: str
    model: str
    engine: str


class Proof(NamedTuple):
    """Learned rules beside the engine, on every arrangement of the cards that matter."""

    of: str
    """POLICY, CHOICES or HOPS."""
    arrangements: int
    differing: int
    example: Difference | None
    is_exhaustive: bool = True
    """False if the model looks at more than an arrangement shows."""
    missed: int = 0
    """The decks on which the rules were seen to give a wrong answer."""

    @property
    def verdict(self) -> str:
        if self.differing or self.missed:
            return "refuted"
        return "proved" if self.is_exhaustive else "undecided"

    @property
    def text(self) -> str:
        agrees = _AGREEMENTS[self.of].format(self.arrangements)
        if self.example:
            return (
                f"Not proved: it differs from the engine on {self.differing:,} of the {self.arrangements:,} "
                f"arrangements. On {self.example.piles} it would {self.example.model}, "
                f"and the engine would {self.example.engine}."
            )
        if self.missed:
            return f"Not proved: it {agrees}, but it is wrong on {self.missed:,} of these decks."
        if not self.is_exhaustive:
            return f"Not proved: it {agrees}, but it also looks at colours, tall piles or covered cards."
        claim = "exact" if self.of == POLICY else "to have the right rules"
        return f"Proved {claim} on every deck: it {agrees}."


class Model(ABC):
    batch = 512
    """About as many decks as it takes in a tenth of a second."""
    slow: tuple[str, ...] = ()
    """The targets that it has to search for."""
    proved: tuple[str, ...] = ()
    """The targets whose rules are proved right, and so hold for any deck, however unusual."""
    can_be_exact = False
    """Whether a guess may be so sure that its interval would miss the whole number beside it."""

    @abstractmethod
    def guess(self, inputs: Inputs) -> Guesses: ...

    def guess_one(self, inputs: Inputs, target: str) -> Guesses:
        """Guess at least one target, if that is quicker than all."""
        return self.guess(inputs)

    def regressor(self, target: str) -> Regressor | None:
        """Return None if it has no named inputs."""
        return None

    def why_no_reasons(self) -> str | None:
        """Say why it can give reasons for no target, if that is so."""
        return None

    def least_doubt(self, target: Target) -> float:
        """Return how far an interval must reach on each side, however seldom the model was seen to miss."""
        return 0.0

    def rules(self) -> list[str]:
        """Return, as sentences, any rules that it has learned."""
        return []

    def prove(self, pack: Pack, on: Workers, decks: Decks, labels: Labels) -> dict[str, Proof]:
        """Check the rules behind each target against the engine, and against some decks' exact answers."""
        return {}


class Trained(NamedTuple):
    """What a kind's trainer returns. It is yet to be calibrated and stored."""

    model: Model
    held_out: Examples
    """Decks to calibrate it on, which nothing was fitted to."""
    usual: Inputs
    """Shuffles like those that it saw."""
    card: Json
    """What only the trainer can say on the model's card."""
    files: dict[str, bytes]
    checkpoint: Path | None = None
    """A file to delete once the model is stored."""


def in_range(target: Target, values: Array) -> Array:
    return np.clip(values.astype(float), target.low, target.high).round(DECIMALS)


def regressed(inputs: Inputs, values: Mapping[str, Array]) -> Guesses:
    """A regressor says nothing of its own error. As with any count, expect it to grow with the count's square root."""
    spreads = {}
    for target in inputs.subject.targets:
        if target.name in values:
            guessed = in_range(target, values[target.name])
            count = np.maximum(inputs.upper_bound(target) - guessed, 0) if target.bound else guessed
            spreads[target.name] = np.sqrt(1 + count)
    return Guesses(values, spreads)


class Graph:
    """An ONNX graph, run on one thread and `chunk` rows at a time, so that memory stays level."""

    def __init__(self, content: bytes, chunk: int = 256) -> None:
        onnxruntime.disable_telemetry_events()  # Some builds for Windows pass over ORT_DISABLE_TELEMETRY.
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
                wanted.name: array[start : start + self._chunk].astype(_TENSORS[wanted.type])
                for wanted, array in zip(self._inputs, arrays, strict=True)
            }
            parts.append(self._session.run(None, feed))
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    def column(self, matrix: Array) -> Array:
        """Run a graph that gives one number a row."""
        return self.run(matrix)[0].ravel()


class FeaturesModel(Model):
    """Our own pipelines without scikit-learn: for each target, a normalisation and then a regressor's graph."""

    def __init__(self, features: list[str], graphs: list[GraphCard], read: Reader) -> None:
        self._features = features
        self._graphs = {card["gives"][0]: (card["scaling"], Graph(read(card["file"]))) for card in graphs}

    def _guesses_at(self, target: str, table: Array) -> Array:
        scaling, graph = self._graphs[target]
        low, high = np.array([scaling["low"], scaling["high"]])
        return graph.column(normalise(table, low, high, scaling["normalisation"]))

    def guess(self, inputs: Inputs) -> Guesses:
        table = inputs.columns(self._features)
        return regressed(inputs, {target: self._guesses_at(target, table) for target in self._graphs})

    def regressor(self, target: str) -> Regressor:
        return Regressor(
            self._features, lambda inputs: inputs.columns(self._features), partial(self._guesses_at, target)
        )


def network_guesses(targets: Sequence[Target], answers: Mapping[str, Array]) -> Guesses:
    return Guesses(
        values={target.name: answers[target.name] for target in targets},
        spreads={target.name: answers[f"{target.name}_spread"] for target in targets if not target.is_chance},
        cards=answers["cards"],
    )


class NetworkModel(Model):
    """One graph takes the decks, and any features that the card names, and gives everything."""

    batch = 32
    can_be_exact = True

    def __init__(self, features: list[str], graphs: list[GraphCard], read: Reader) -> None:
        [card] = graphs
        self._features = features
        self._gives = card["gives"]
        self._graph = Graph(read(card["file"]), _NETWORK_CHUNK)

    def guess(self, inputs: Inputs) -> Guesses:
        outputs = self._graph.run(inputs.decks, *inputs.columns(self._features).T)
        return network_guesses(inputs.subject.targets, dict(zip(self._gives, outputs, strict=True)))
