"""Fitted estimators as ONNX graphs."""

from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper, parser
from skl2onnx import to_onnx, update_registered_converter
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.common.data_types import FloatTensorType
from sklearn.dummy import DummyRegressor

from patience_ml._types import Array
from patience_ml.learning import walk
from patience_ml.learning.scaling import spans
from patience_ml.learning.transformers import Normaliser

_OPSET = 18
_IR_VERSION = 8


def _same_shape(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType(operator.inputs[0].type.shape)


def _one_column(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType([None, 1])


def _convert_normaliser(scope: Any, operator: Any, container: Any) -> None:
    fitted, version = operator.raw_operator, {"op_version": _OPSET}
    low, high = fitted.low_.astype(np.float32), fitted.high_.astype(np.float32)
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


def estimator_graph(estimator: Any, width: int) -> bytes:
    """Convert an estimator or pipeline that takes `width` columns."""
    update_registered_converter(Normaliser, "PatienceNormaliser", _same_shape, _convert_normaliser)
    update_registered_converter(DummyRegressor, "PatienceMean", _one_column, _convert_mean)
    inputs = [("features", FloatTensorType([None, width]))]
    model = to_onnx(estimator, initial_types=inputs, name="model", target_opset={"": _OPSET, "ai.onnx.ml": 3})
    return bytes(model.SerializeToString())


_WINDOWS = """
    ranks = Gather <axis = 1> (features, rank_columns)
    suits = Gather <axis = 1> (features, suit_columns)
    beaten = Gather <axis = 1> (features, beaten_columns)
    suit_numbers = Add (suits, one)
    suit_bases = Mul (suit_numbers, suit_gap)
    all_codes = Add (suit_bases, ranks)
    unbeaten = Sub (one, beaten)
    codes = Mul (all_codes, unbeaten)
    padded = Pad (codes, pads)
    unsorted = Gather <axis = 1> (padded, places)
    unsorted_blank = Equal (unsorted, zero)
    blank_numbers = Cast <to = 1> (unsorted_blank)
    blank_weights = MatMul (row_weights, blank_numbers)
    keys = Sub (blank_weights, pile_numbers)
    sorted_keys, order = TopK (keys, piles)
    window_shape = Shape (unsorted)
    orders = Expand (order, window_shape)
    sorted = GatherElements <axis = 3> (unsorted, orders)
    cards = Reshape (sorted, flat_windows)
    later_cards = Gather <axis = 2> (cards, later)
    earlier_cards = Gather <axis = 2> (cards, earlier)
    gaps = Sub (later_cards, earlier_cards)
    sizes = Abs (gaps)
    close = Less (sizes, thirteen)
    rises = Greater (gaps, zero)
    falls = Less (gaps, zero)
    later_higher = And (close, rises)
    later_lower = And (close, falls)
    blank = Equal (cards, zero)
    rank = Mod <fmod = 1> (cards, suit_gap)
    is_ace = Equal (rank, ace)
    flags = Concat <axis = 2> (later_higher, later_lower, blank, is_ace)
    flag_numbers = Cast <to = 1> (flags)
    scaled_rank = Div (rank, sixteen)
    layer0 = Concat <axis = 2> (flag_numbers, scaled_rank)
"""
_OUTPUT = """
    steps = Reshape (sum{last}, flat_steps)
    total = ReduceSum (steps, columns_axis)
    kept = Gather <axis = 1> (features, kept_columns)
    columns = Concat <axis = 1> (kept, steps, total)
"""


def walk_graph(forecast: walk.WalkForecast, width: int) -> bytes:
    """Write `WalkForecast.transform` as a graph."""
    deals = len(forecast.cards[0]) // walk.PILES
    weights, biases = list(forecast.network_.coefs_), list(forecast.network_.intercepts_)
    # The inputs that name the deal amount to a bias for each deal.
    weights[0], biases[0] = weights[0][:-deals], weights[0][-deals:] + biases[0]
    biases[-1] = biases[-1] + forecast.mean_step_
    body = _WINDOWS
    for layer in range(len(weights)):
        body += f"layer{layer} = Relu (sum{layer - 1})\n" if layer else ""
        body += (
            f"product{layer} = MatMul (layer{layer}, weights{layer})\nsum{layer} = Add (product{layer}, bias{layer})\n"
        )
    model = parser.parse_model(
        f'<ir_version: {_IR_VERSION}, opset_import: ["" : {_OPSET}]>\n'
        f"walk (float[N, {width}] features) => (float[N, {len(forecast.kept_) + deals + 1}] columns)\n"
        f"{{{body}{_OUTPUT.format(last=len(weights) - 1)}}}"
    )
    indices: dict[str, Any] = dict(zip(("rank_columns", "suit_columns", "beaten_columns"), forecast.cards, strict=True))
    indices |= {
        "pads": [0, (walk.WINDOW - 1) * walk.PILES, 0, 0],
        "places": walk.window_places(deals),
        "piles": [walk.PILES],
        "flat_windows": [-1, deals, walk.WINDOW * walk.PILES],
        "flat_steps": [-1, deals],
        "later": walk.LATER,
        "earlier": walk.EARLIER,
        "columns_axis": [1],
        "kept_columns": forecast.kept_,
    }
    numbers: dict[str, Array | int] = {
        "zero": 0,
        "one": 1,
        "thirteen": 13,
        "ace": walk.ACE,
        "sixteen": 16,
        "suit_gap": 32,
    }
    numbers |= {"row_weights": walk.ROW_WEIGHTS[None], "pile_numbers": np.arange(walk.PILES)}
    numbers |= {f"weights{layer}": values for layer, values in enumerate(weights)}
    numbers |= {f"bias{layer}": values for layer, values in enumerate(biases)}
    for constants, dtype in ((indices, np.int64), (numbers, np.float32)):
        model.graph.initializer.extend(
            numpy_helper.from_array(np.array(v, dtype), name) for name, v in constants.items()
        )
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())
