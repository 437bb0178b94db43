"""Reading a card of format 1 as one of today's."""

from typing import cast

from patience_ml._types import Json
from patience_ml.learning.card import Calibration, GraphCard, ModelCard, Selection, Stint


def migrated(old: Json) -> ModelCard:
    """Format 1 had only the features kind, and named its files by a convention."""
    graphs = []
    if old["walk_network"]:
        graphs.append(GraphCard(file="walk.onnx", takes=["features"], gives=["columns"]))
    for name, target in old["targets"].items():
        graphs.append(GraphCard(file=f"{name}.onnx", takes=["columns"], gives=[name]))
        if "interval" in target:
            graphs.append(GraphCard(file=f"{name}_spread.onnx", takes=["columns", name], gives=[f"{name}_spread"]))
    training = old["training"]
    stint = Stint(
        seed=training["seed"],
        count=training["count"],
        spares_test_split=True,
        decks_seen=training["train"],
        hardware=None,
        command=None,
    )
    return ModelCard(
        kind="features",
        game=old["game"],
        rules=old["rules"],
        features=old["features"],
        graphs=graphs,
        pipelines={name: f"{name}.joblib" for name in old["targets"] if f"{name}.joblib" in old["files"]},
        shape=None,
        settings={"walk": old["walk_network"]},
        training=training | {"stints": [stint]},
        selections={name: _selection(target) for name, target in old["targets"].items()},
        calibrations={name: _calibration(target) for name, target in old["targets"].items()},
        usual=old["usual"],
        clusters=old["clusters"],
        versions=old["versions"],
        files=old["files"],
    )


def _selection(target: Json) -> Selection:
    return cast(Selection, {key: target[key] for key in Selection.__required_keys__})


def _calibration(target: Json) -> Calibration:
    interval = target.get("interval")
    if interval:
        interval |= {"edges": [], "below": [interval["below"]], "above": [interval["above"]], "holds_nearest": False}
    return Calibration(
        baseline=target["baseline"], interval=interval, reasons=target.get("reasons"), curve=target.get("calibration")
    )
