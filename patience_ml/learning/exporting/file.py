"""The exported file: whether a model can make one, its metadata, and writing it."""

import json
import os
from pathlib import Path

import onnx

from patience_ml._errors import ModelError, SettingError
from patience_ml._files import checksum, write_whole
from patience_ml._version import __version__
from patience_ml.games.catalogue import describe
from patience_ml.learning.exporting.graph import calibrated_graph
from patience_ml.learning.predictor import Predictor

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


def write_export(predictor: Predictor, path: Path) -> None:
    _check_stands_alone(predictor)
    if os.path.lexists(path) and not _is_export(path):
        raise SettingError(f"{path} exists, and is not as `export` wrote it: move it, or give another --out")
    model = calibrated_graph(predictor)
    model.producer_name = "patience-ml"
    model.producer_version = __version__
    onnx.helper.set_model_props(model, _metadata(predictor))
    content = model.SerializeToString()
    write_whole(path, content + _seal(content))
