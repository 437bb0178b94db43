"""Predict, solve and study Patience (Aces Up) and No-Deal Solitaire.

The names in `__all__` are the whole public interface. Every module beneath this one is private, but `plot`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from patience_ml._errors import DatasetError, DeckError, ModelError, PatienceError, SchedulerError, SettingError
from patience_ml._version import __version__

if TYPE_CHECKING:
    from patience_ml import plot
    from patience_ml._api.clustering import clusters
    from patience_ml._api.data import dataset, features, label, load_dataset
    from patience_ml._api.evaluating import evaluate
    from patience_ml._api.exporting import export
    from patience_ml._api.grading import find, grade
    from patience_ml._api.models import load_pipeline
    from patience_ml._api.playing import advise, history, play, read_decks, solve
    from patience_ml._api.predicting import predict
    from patience_ml._api.studying import (
        check_forecast,
        forecast,
        path_examples,
        path_shares,
        paths,
        reproduce,
        simulate,
        transitions,
        winnability,
    )
    from patience_ml._api.training import train
    from patience_ml.learning.rules.estimator import RuleLearner
    from patience_ml.learning.transformers import DeckFeatures, Normaliser, WalkFeatures

__all__ = [
    "DatasetError", "DeckError", "DeckFeatures", "ModelError", "Normaliser", "PatienceError", "RuleLearner",
    "SchedulerError",
    "SettingError", "WalkFeatures", "__version__", "advise", "check_forecast", "clusters", "dataset", "evaluate",
    "export", "features", "find", "forecast", "grade", "history", "label", "load_dataset", "load_pipeline",
    "path_examples", "path_shares", "paths", "play", "plot", "predict", "read_decks", "reproduce", "simulate", "solve",
    "train", "transitions", "winnability",
]  # fmt: skip

# A name is imported only when it is used, so that `--help` need not wait for NumPy.
_HOMES = {
    "_api.clustering": "clusters",
    "_api.data": "dataset features label load_dataset",
    "_api.evaluating": "evaluate",
    "_api.exporting": "export",
    "_api.grading": "find grade",
    "_api.models": "load_pipeline",
    "_api.playing": "advise history play read_decks solve",
    "_api.predicting": "predict",
    "_api.studying": "check_forecast forecast path_examples path_shares paths reproduce simulate transitions "
    "winnability",
    "_api.training": "train",
    "learning.rules.estimator": "RuleLearner",
    "learning.transformers": "DeckFeatures Normaliser WalkFeatures",
}


def __getattr__(name: str) -> object:
    if name == "plot":
        return import_module(f"{__name__}.plot")
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
