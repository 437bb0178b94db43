"""scikit-learn estimators in and out: what they are given, and how our own are converted, saved and opened."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.base import is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from patience_ml._types import Array
from patience_ml.learning.card import GraphCard, Scaling
from patience_ml.learning.model import Inputs

_OPSETS = {"": 18, "ai.onnx.ml": 3}
_OUR_CLASSES = {
    "_loss": "CyHalfSquaredError",  # Its name before scikit-learn 1.9.
    "builtins": "dict list str tuple",
    "numpy": "ndarray float32 float64 int64 uint64",
    "numpy.random._generator": "Generator",
    "patience_ml.learning.transformers": "Normaliser",
    "sklearn._loss._loss": "CyHalfSquaredError",
    "sklearn._loss.link": "IdentityLink Interval",
    "sklearn._loss.loss": "HalfSquaredError",
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.pipeline": "Pipeline",
}
"""All that a pipeline of ours holds besides its regressor, by module."""


def given_to(features: list[str], inputs: Inputs) -> pd.DataFrame | pd.Series:
    """Return what an estimator is told: some named features, or if there are none the decks. Never a label."""
    if features:
        return pd.DataFrame(inputs.columns(features), columns=features)
    return pd.Series(inputs.subject.features.pack.texts(inputs.decks), name="deck")


def guesses_of(fitted: Any, given: Any) -> Array:
    """A classifier's guess is the mean of its classes, weighted by their chances."""
    if is_classifier(fitted) and hasattr(fitted, "predict_proba"):
        values = fitted.predict_proba(given) @ fitted.classes_
    else:
        values = fitted.predict(given)
    values = np.asarray(values, float).ravel()
    if len(values) != len(given) or not np.isfinite(values).all():
        raise ValueError("it must give one finite number a deck, and no NaN")
    return values


def parts_of(whole: Any) -> Iterator[Any]:
    """Yield an estimator and all that its parameters hold, however deeply."""
    yield whole
    if hasattr(whole, "get_params") and not isinstance(whole, type):
        whole = whole.get_params(deep=False)
    if isinstance(whole, Mapping | list | tuple):
        for part in whole.values() if isinstance(whole, Mapping) else whole:
            yield from parts_of(part)


def as_graph(pipeline: Pipeline, target: str) -> tuple[GraphCard, bytes]:
    """Convert one of our pipelines, so that predicting needs no scikit-learn, of this version or any other."""
    # skl2onnx 1.20 imports two classes that scikit-learn 1.10 removed, and that we never convert.
    removed = {"PassiveAggressiveClassifier", "PassiveAggressiveRegressor"} - vars(linear_model).keys()
    vars(linear_model).update({name: type(name, (), {}) for name in removed})
    from skl2onnx import to_onnx

    for name in removed:
        delattr(linear_model, name)
    normaliser, regressor = pipeline
    zeros = np.zeros((1, normaliser.n_features_in_), np.float32)
    if isinstance(regressor, DummyRegressor):  # skl2onnx has no converter for it, but has one for a level line.
        regressor = linear_model.LinearRegression().fit(zeros, regressor.constant_[0])
    graph = to_onnx(regressor, zeros, name="model", target_opset=_OPSETS)
    scaling = Scaling(normalisation=normaliser.kind, low=normaliser.low_.tolist(), high=normaliser.high_.tolist())
    card = GraphCard(file=f"{target}.onnx", takes=["features"], gives=[target], scaling=scaling)
    return card, graph.SerializeToString()


def saved(estimator: Any) -> bytes:
    import skops.io  # It imports the whole of scikit-learn, so it waits until it is wanted.

    return skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def opened(content: bytes, regressors: Iterable[Any]) -> Any:
    """Open a pipeline of ours, which ends in one of some regressors. skops alone would let far more classes in."""
    import skops.io

    allowed = {f"{module}.{name}" for module, names in _OUR_CLASSES.items() for name in names.split()}
    allowed |= {f"{type(one).__module__}.{type(one).__name__}" for one in regressors}

    def checked(part: dict[str, Any]) -> dict[str, Any]:
        if "__class__" in part and (name := f"{part['__module__']}.{part['__class__']}") not in allowed:
            raise ValueError(f"it asks for {name}, which no pipeline of ours holds")
        return part

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        json.loads(archive.read("schema.json"), object_hook=checked)
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return skops.io.loads(content, trusted=sorted(allowed))
