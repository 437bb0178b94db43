"""A network and its calibration as one ONNX file that needs nothing of ours."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from patience_ml._errors import ModelError, SettingError, path_of
from patience_ml._files import checksum, write_whole
from patience_ml._progress import log
from patience_ml._version import __version__
from patience_ml.games.catalogue import describe, game_of
from patience_ml.games.subject import Target
from patience_ml.learning.card import NETWORK, Interval
from patience_ml.learning.choice import Choice
from patience_ml.learning.model import DECIMALS
from patience_ml.learning.predictor import Predictor

_DECKS = "decks"
_CARDS = "cards"


class _Nodes:
    """Adds to a graph. A value is a name, and anything else is a constant. The sums are in doubles, as NumPy's are."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name = f"calibration_constant_{len(self.graph.initializer)}"
        array = value if isinstance(value, np.ndarray) else np.array(value, float)
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def __call__(self, operator: str, *inputs: Any, results: int = 1, **attributes: Any) -> str:
        """Add a node, and return its first result."""
        outputs = [f"calibration_{len(self.graph.node)}_{number}" for number in range(results)]
        self.graph.node.append(helper.make_node(operator, list(map(self._name, inputs)), outputs, **attributes))
        return outputs[0]

    def double(self, values: str) -> str:
        return self("Cast", values, to=TensorProto.DOUBLE)

    def rounded(self, values: str, decimals: int) -> str:
        return self("Div", self("Round", self("Mul", values, 10**decimals)), 10**decimals)

    def column(self, values: str) -> str:
        return self("Unsqueeze", values, np.array([1]))

    def edges_below(self, values: str, edges: list[float]) -> str:
        is_below = self("Cast", self("Greater", self.column(values), edges), to=TensorProto.INT64)
        return self("ReduceSum", is_below, np.array([1]), keepdims=0)


def _in_range(add: _Nodes, target: Target, values: str) -> str:
    return add.rounded(add("Clip", values, target.low, target.high), DECIMALS)


def _number(add: _Nodes, target: Target, interval: Interval) -> dict[str, str]:
    predicted = _in_range(add, target, add.double(target.name))
    spreads = add("Max", add.double(f"{target.name}_spread"), interval["floor"])
    group = add.edges_below(spreads, [*interval["edges"], np.inf])
    low = add("Add", predicted, add("Mul", add("Gather", interval["below"], group), spreads))
    high = add("Add", predicted, add("Mul", add("Gather", interval["above"], group), spreads))
    if interval["holds_nearest"]:
        low = add("Min", low, add("Round", predicted))
        high = add("Max", high, add("Round", predicted))
    margins = add("Gather", interval["margins"], add.edges_below(predicted, [*interval["tenths"], np.inf]))
    low = add("Sub", low, margins)
    high = add("Add", high, margins)
    return {"predicted": predicted, "low": _in_range(add, target, low), "high": _in_range(add, target, high)}


def _chance(add: _Nodes, target: Target, curve: list[list[float]]) -> dict[str, str]:
    """Go along the stretch of the curve that each of the model's outputs falls in."""
    starts, chances = curve
    slopes = np.append(np.diff(chances) / np.diff(starts), 0)
    outputs = add("Max", add.double(target.name), starts[0])
    stretch = add.edges_below(outputs, [*starts[1:], np.inf])
    rise = add("Mul", add("Gather", slopes, stretch), add("Sub", outputs, add("Gather", starts, stretch)))
    return {"predicted": add.rounded(add("Add", add("Gather", chances, stretch), rise), DECIMALS + 1)}


def _is_whole_pack(add: _Nodes, cards: np.ndarray) -> str:
    in_order = add("TopK", _DECKS, np.array([len(cards)]), results=2, largest=0)
    matches = add("Cast", add("Equal", in_order, cards.astype(np.int64)), to=TensorProto.INT32)
    return add("Cast", add("ReduceMin", matches, np.array([1]), keepdims=0), to=TensorProto.BOOL)


def calibrated_graph(predictor: Predictor, content: bytes) -> onnx.ModelProto:
    """Return a graph from decks to the fields of `predict`. They are NaN for a row that is not the whole pack."""
    [card] = predictor.card["graphs"]
    pack = predictor.game.pack
    model = onnx.load_from_string(content)
    graph = model.graph
    for node in graph.node:  # The calibrated chances take this name.
        for names in (node.input, node.output):
            names[:] = [f"raw_{name}" if name == _CARDS else name for name in names]
    del graph.output[:]
    add = _Nodes(graph)
    is_deck = _is_whole_pack(add, pack.array)

    def give(name: str, values: str, *width: int) -> None:
        single = add("Cast", values, to=TensorProto.FLOAT)
        checked = add("Where", add.column(is_deck) if width else is_deck, single, np.array(np.nan, np.float32))
        graph.node.append(helper.make_node("Identity", [checked], [name]))
        graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["count", *width]))

    for target in predictor.targets:
        calibration = predictor.card["calibrations"][target.name]
        if interval := calibration["interval"]:
            parts = _number(add, target, interval)
        else:
            parts = _chance(add, target, calibration["curve"] or [])
        for part, values in parts.items():
            give(f"{target.name}_{part}", values)
    if _CARDS in card["gives"]:
        give(_CARDS, add.rounded(add.double(f"raw_{_CARDS}"), DECIMALS), len(pack))
    return model


_LICENCE = "MIT. Copyright (c) 2026 The patience-ml authors."
_MOST_BYTES = 2**28
"""No export is as large, so a larger file need not be read to know that it is somebody else's."""


def _check_stands_alone(predictor: Predictor) -> None:
    bounds = [target.bound for target in predictor.targets if target.bound]
    if features := [*predictor.card["features"], *bounds]:
        raise ModelError(
            f"the model of {describe(predictor.game)} cannot stand alone: besides the deck it needs the feature "
            f"{features[0]}, which only this package computes"
        )


def _accuracy(predictor: Predictor) -> dict[str, object]:
    accuracy: dict[str, object] = {"validation_decks": predictor.card["training"]["validation"]}
    for target in predictor.targets:
        kept = min(predictor.card["selections"][target.name]["candidates"], key=lambda tried: tried["rmse"])
        accuracy[target.name] = {"rmse": round(kept["rmse"], 4), "r2": round(kept["r2"], 4)}
    return accuracy


def _metadata(predictor: Predictor) -> dict[str, str]:
    game = predictor.game
    meanings = {target.name: target.meaning for target in predictor.targets}
    return {
        "game": game.name,
        "rules": json.dumps(game.settings),
        "input": "decks: int64, a deck a row, the first card dealt first",
        "card_codes": json.dumps({game.pack.name(card): card for card in game.pack.cards}),
        "outputs": "T_predicted for each target T; T_low and T_high bound an 80% interval; "
        f"cards is each card's chance of being {game.subject.card_meaning}",
        "targets": json.dumps(meanings),
        "accuracy": json.dumps(_accuracy(predictor)),
        "licence": _LICENCE,
    }


def _seal(content: bytes) -> bytes:
    """Return a checksum as one more entry of metadata. Protocol buffers merge when one follows another."""
    entry = onnx.StringStringEntryProto(key="checksum", value=checksum(content))
    return onnx.ModelProto(metadata_props=[entry]).SerializeToString()


def _is_export(path: Path) -> bool:
    """Tell whether a file is an export, with no change since."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > _MOST_BYTES:
        return False
    content = path.read_bytes()
    return content.endswith(_seal(content[: -len(_seal(b""))]))


def _write(predictor: Predictor, graph: bytes, path: Path) -> None:
    _check_stands_alone(predictor)
    if os.path.lexists(path) and not _is_export(path):
        raise SettingError(f"{path} exists, and is not as `export` wrote it: move it, or give another --out")
    model = calibrated_graph(predictor, graph)
    model.producer_name = "patience-ml"
    model.producer_version = __version__
    onnx.helper.set_model_props(model, _metadata(predictor))
    content = model.SerializeToString()
    write_whole(path, content + _seal(content))


def export(
    game: str = "patience",
    out: str | Path | None = None,
    *,
    model: str = "network",
    shipped: bool = False,
    models_dir: str | Path | None = None,
) -> Path:
    """Write a Patience game's network as one ONNX file that needs nothing of this package, and return its path.

    `out` is by default GAME.onnx. The graph takes `decks` and gives the predictions and intervals
    of `predict`. Your own network comes before the shipped one, as there. Only an earlier export is
    ever replaced.
    """
    chosen = game_of(game)
    path = path_of("out", f"{game}.onnx" if out is None else out)
    if model != NETWORK:
        raise ModelError(f"the {model} model cannot stand alone, as it needs code of this package: export the network")
    stored = Choice(models_dir, model, shipped).find(chosen)
    _write(Predictor.of(chosen, stored), stored.read(stored.card["graphs"][0]["file"]), path)
    log.info("Wrote %s, from the network (%s).", path, stored.source)
    return path
