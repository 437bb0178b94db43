"""The paper's two normalisations, without scikit-learn, so that predicting need not import it."""

import numpy as np

from patience_ml._types import Array

NORMALISATIONS = ("linear", "log-uniform")


def spans(low: Array, high: Array, kind: str) -> Array:
    """Return what each column is divided by. A constant column comes out as 0."""
    width = np.log1p(high - low) if kind == "log-uniform" else high - low
    return np.where(width > 0, width, 1)


def normalise(values: Array, low: Array, high: Array, kind: str) -> Array:
    """Map each column's range onto [0, 1], and clip what lies outside it."""
    shifted = np.clip(values, low, high) - low
    return (np.log1p(shifted) if kind == "log-uniform" else shifted) / spans(low, high, kind)


def restore(points: Array, low: Array, high: Array, kind: str) -> Array:
    """Undo `normalise`."""
    stretched = points * spans(low, high, kind)
    return low + (np.expm1(stretched) if kind == "log-uniform" else stretched)
