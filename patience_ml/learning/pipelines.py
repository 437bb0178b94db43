"""Fitted estimators as ONNX graphs."""

import io
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn import linear_model
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor

from patience_ml._errors import ModelError, one_of
from patience_ml._libraries import placeholders
from patience_ml.datasets import with_datasets
from patience_ml.games.catalogue import game_named
from patience_ml.learning import store
from patience_ml.learning.graphs import Graph
from patience_ml.learning.kinds import FEATURES
from patience_ml.learning.transformers import Normaliser, thawed
from patience_ml.scaling import spans

# skl2onnx 1.20 imports two classes that scikit-learn 1.10 removed, and that we never convert.
with placeholders(linear_model, "PassiveAggressiveClassifier", "PassiveAggressiveRegressor"):
    from skl2onnx import to_onnx, update_registered_converter
    from skl2onnx.algebra import onnx_ops as ops
    from skl2onnx.common.data_types import FloatTensorType

_OPSET = 18


def _same_shape(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType(operator.inputs[0].type.shape)


def _one_column(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType([None, 1])


def _convert_normaliser(scope: Any, operator: Any, container: Any) -> None:
    fitted = operator.raw_operator
    version = {"op_version": _OPSET}
    low = fitted.low_.astype(np.float32)
    high = fitted.high_.astype(np.float32)
    clipped = ops.OnnxMin(ops.OnnxMax(operator.inputs[0], low, **version), high, **version)
    shifted = ops.OnnxSub(clipped, low, **version)
    if fitted.kind == "log-uniform":
        shifted = ops.OnnxLog(ops.OnnxAdd(shifted, np.ones(1, np.float32), **version), **version)
    widths = spans(low, high, fitted.kind).astype(np.float32)
    ops.OnnxDiv(shifted, widths, output_names=operator.outputs[:1], **version).add_to(scope, container)


def _convert_mean(scope: Any, operator: Any, container: Any) -> None:
    zeros = np.zeros((operator.inputs[0].type.shape[1], 1), np.float32)
    nothing = ops.OnnxMatMul(operator.inputs[0], zeros, op_version=_OPSET)
    mean = operator.raw_operator.constant_.astype(np.float32)
    ops.OnnxAdd(nothing, mean, op_version=_OPSET, output_names=operator.outputs[:1]).add_to(scope, container)


update_registered_converter(Normaliser, "PatienceNormaliser", _same_shape, _convert_normaliser)
update_registered_converter(DummyRegressor, "PatienceMean", _one_column, _convert_mean)


def estimator_graph(estimator: Any, width: int) -> bytes:
    """Convert an estimator or pipeline that takes `width` columns."""
    inputs = [("features", FloatTensorType([None, width]))]
    model = to_onnx(estimator, initial_types=inputs, name="model", target_opset={"": _OPSET, "ai.onnx.ml": 3})
    return bytes(model.SerializeToString())


def try_exporting() -> None:
    """Convert and run a tiny model of trees, which is what mismatched libraries break on."""
    values = np.arange(100.0)[:, None]
    trees = HistGradientBoostingRegressor(max_iter=1).fit(values, values[:, 0])
    Graph(estimator_graph(trees, 1)).column(values)


def load_pipeline(
    game: str = "patience",
    target: str | None = None,
    *,
    models_dir: str | Path = "models",
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved. It takes decks.

    This unpickles a file, which can run code: load only models that you trust.
    """
    [chosen] = with_datasets([game_named(game, ranks=ranks, suits=suits, pack=pack)])
    stored = store.find(chosen, models_dir, FEATURES)
    targets = list(stored.card["calibrations"])
    name = stored.card["pipelines"].get(one_of("target", target or targets[0], targets))
    if name is None:
        raise ModelError(f"the {stored.source} models of {game} come without pipelines: run `patience-ml train`")
    content = stored.read(name)
    try:
        return thawed(joblib.load(io.BytesIO(content)))
    except Exception as error:
        raise ModelError(
            f"{stored.folder / name} was saved by scikit-learn {stored.card['versions']['scikit-learn']} and does not "
            f"load in this one ({error}): `predict` still works, and `train` makes a new pipeline"
        ) from error
