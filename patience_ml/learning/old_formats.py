"""What only our own models of earlier releases need: their cards, their graphs and their pickled pipelines."""

import io
import json
import pickle
import zlib
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from patience_ml._types import Array, Decks, Json, Labels
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.games.subject import Subject, Turns
from patience_ml.learning.card import ModelCard
from patience_ml.learning.model import Graph, Guesses, Inputs, Model, Proof, Reader, in_range
from patience_ml.learning.rules.model import (
    BEST_SCORE,
    EXPECTED_LENGTH,
    RULES_FILE,
    SCORE,
    WINNABLE,
    played_by,
    policy_proof,
)
from patience_ml.learning.rules.rulebook import Rulebook

_ABOVE_ANY_SPREAD = 128.0
_PICKLED = {
    "numpy": "dtype",
    "numpy._core.multiarray": "scalar",
    "numpy.random._mt19937": "MT19937",
    "numpy.random._pcg64": "PCG64",
    "numpy.random._pickle": "__bit_generator_ctor __generator_ctor __randomstate_ctor",
    "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
    "patience_ml.learning.transformers": "DeckFeatures Normaliser",
    "patience_ml.learning.walk": "WalkForecast",
    "sklearn._loss._loss": "CyHalfSquaredError __pyx_unpickle_CyHalfSquaredError",
    "sklearn._loss.link": "IdentityLink Interval",
    "sklearn._loss.loss": "HalfSquaredError",
    "sklearn.dummy": "DummyRegressor",
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.gradient_boosting": "HistGradientBoostingRegressor",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.frozen._frozen": "FrozenEstimator",
    "sklearn.linear_model._ridge": "Ridge",
    "sklearn.neural_network._multilayer_perceptron": "MLPRegressor",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer",
    "sklearn.pipeline": "Pipeline",
}
"""All that a released pipeline names, by module. A pickle that names anything else is refused."""


def _from_format_1(old: Json) -> Json:
    """Format 1 had only the features kind, and named its files by a convention."""
    graphs = [{"file": "walk.onnx", "gives": ["columns"]}] if old["walk_network"] else []
    calibrations = {}
    for name, target in old["targets"].items():
        graphs.append({"file": f"{name}.onnx", "gives": [name]})
        if interval := target.get("interval"):
            graphs.append({"file": f"{name}_spread.onnx", "gives": [f"{name}_spread"]})
            interval.update(edges=[], below=[interval["below"]], above=[interval["above"]], holds_nearest=False)
        calibrations[name] = {"interval": interval, "curve": target.get("calibration")}
    training = old["training"]
    stint = {"seed": training["seed"], "count": training["count"], "spares_test_split": True}
    return old | {
        "kind": "features",
        "graphs": graphs,
        "pipelines": {name: f"{name}.joblib" for name in old["targets"] if f"{name}.joblib" in old["files"]},
        "training": training | {"stints": [stint | {"decks_seen": training["train"]}]},
        "selections": old["targets"],
        "calibrations": calibrations,
    }


def _from_format_4(old: Json) -> Json:
    """Intervals had no margins, and those of No-Deal's rules model had one width, whatever the spread."""
    for name, calibration in old["calibrations"].items():
        if interval := calibration["interval"]:
            interval.update(tenths=[], margins=[0.0])
            if (old["kind"], name) == ("rules", EXPECTED_LENGTH):
                below, above = (interval[side][0] / _ABOVE_ANY_SPREAD for side in ("below", "above"))
                interval.update(floor=_ABOVE_ANY_SPREAD, below=[below], above=[above])
    return old


def card_of(record: Json) -> ModelCard:
    """Return a card of any format as one of today's."""
    if record["format_version"] == 1:
        record = _from_format_1(record)
    if record["format_version"] <= 4:
        record = _from_format_4(record)
    return cast(ModelCard, record)


def learns_walk(card: ModelCard) -> bool:
    """Tell whether a features model begins with a network for the walk's steps."""
    return any(graph["gives"] in (["steps"], ["columns"]) for graph in card["graphs"])


class _Regressions(Model):
    """A features model before format 4: for each target, a graph for its value and another for its spread."""

    def __init__(self, card: ModelCard, read: Reader) -> None:
        self.features = card["features"]
        self._graphs = {graph["gives"][0]: Graph(read(graph["file"])) for graph in card["graphs"]}

    def guess(self, inputs: Inputs) -> Guesses:
        columns = inputs.columns(self.features)
        if "columns" in self._graphs:  # Format 1 worked the walk's windows out inside the graph.
            [columns] = self._graphs["columns"].run(columns)
        elif "steps" in self._graphs:
            from patience_ml.learning.walk import walk_columns

            grid = inputs.subject.features.card_grid or ()
            card_columns = [[self.features.index(name) for name in names] for names in grid]
            columns = walk_columns(columns, card_columns, self._graphs["steps"].column)
        return self.from_columns(inputs.subject, columns)

    def why_no_reasons(self) -> str:
        return "an earlier release stored it, so train it again"

    def from_columns(self, subject: Subject, columns: Array) -> Guesses:
        values = {}
        spreads = {}
        for target in (target for target in subject.targets if target.name in self._graphs):
            values[target.name] = self._graphs[target.name].column(columns)
            if spread := self._graphs.get(f"{target.name}_spread"):
                spreads[target.name] = spread.column(np.column_stack([columns, in_range(target, values[target.name])]))
        return Guesses(values, spreads)


@dataclass
class _PolicyModel(Model):
    """A rules model of format 2. It knows only the policy, and has boosted trees for the other targets."""

    turns: Turns
    policy: Rulebook
    trees: _Regressions

    def guess(self, inputs: Inputs) -> Guesses:
        played = played_by(self.policy, inputs.decks)
        first_rule = Rulebook(self.policy.rules[:1], self.policy.piles, 0, 0)
        assert played.walks is not None
        columns = [played.walks, first_rule.imagine(inputs.decks).walks, inputs.columns(self.trees.features)]
        others = self.trees.from_columns(inputs.subject, np.hstack(columns))
        score = played.values[SCORE]
        limits = {BEST_SCORE: (np.zeros(len(score)), score), WINNABLE: (score == 0, np.ones(len(score)))}
        return played._replace(
            values={**played.values, **others.values},
            spreads=others.spreads,
            limits=limits if self.policy.explains_all else {},
        )

    def rules(self) -> list[str]:
        return self.policy.sentences()

    def prove(self, pack: Pack, on: Workers, decks: Decks, labels: Labels) -> dict[str, Proof]:
        return {SCORE: policy_proof(self.policy, self.turns, pack, on, decks, labels)}


def features_model(card: ModelCard, read: Reader) -> Model | None:
    """Return None if the card is of format 4 or later."""
    return None if "scaling" in card["graphs"][0] else _Regressions(card, read)


def rules_model(subject: Subject, card: ModelCard, read: Reader) -> Model | None:
    """Return None if the card is of format 3 or later."""
    if not (card["graphs"] and subject.turns):
        return None
    return _PolicyModel(subject.turns, Rulebook.of(json.loads(read(RULES_FILE))), _Regressions(card, read))


def _unpickled(content: bytes) -> Any:
    """Read a file of joblib's, which as it stands would run whatever the file told it to."""
    from joblib.numpy_pickle import NumpyArrayWrapper, NumpyUnpickler

    class Numbers(NumpyArrayWrapper):
        def read(self, *arguments: Any) -> Array:
            if not isinstance(self.dtype, np.dtype) or self.dtype.hasobject:  # Those are pickles within the pickle.
                raise pickle.UnpicklingError("it holds an array of objects")
            return self.read_array(*arguments)

    class Unpickler(NumpyUnpickler):
        def find_class(self, module: str, name: str) -> Any:
            stand_ins = {"joblib.numpy_pickle.NumpyArrayWrapper": Numbers, "numpy.ndarray": object}
            if name in _PICKLED.get(module, "").split():
                return super().find_class(module, name)
            if stand_in := stand_ins.get(f"{module}.{name}"):
                return stand_in
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which no pipeline of ours holds")

    return Unpickler("", io.BytesIO(zlib.decompress(content)), ensure_native_byte_order=True).load()


def pickled_pipeline(content: bytes) -> Any:
    """Return a pickled pipeline that predicts the same, names its columns, and refits whole when it is cloned.

    Some hold a frozen walk network, which has seen the results of the decks that a cross-validation
    holds out. It and the step before it become one fitted `WalkFeatures`.
    """
    from sklearn.pipeline import Pipeline

    from patience_ml.learning.transformers import WalkFeatures

    steps = dict(_unpickled(content).steps)
    if "walk" in steps:
        forecast = steps.pop("walk").estimator
        named = steps["features"]
        walk = WalkFeatures(named.game, layers=forecast.layers, passes=forecast.passes, batch=forecast.batch)
        steps["features"] = walk.adopt(forecast, named.feature_names_out_)
    for step in list(steps.values())[1:]:
        step.feature_names_in_ = steps["features"].get_feature_names_out()
    return Pipeline(list(steps.items())).set_output(transform="pandas")
