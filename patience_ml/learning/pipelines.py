"""scikit-learn estimators in and out: what they are given, and how they are saved, opened and converted."""

import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from patience_ml._errors import ModelError, PatienceError, SettingError, one_of
from patience_ml._types import Array
from patience_ml.games.catalogue import describe, game_named, variation
from patience_ml.games.game import Game
from patience_ml.learning import old_formats, own, store
from patience_ml.learning.card import GraphCard, Scaling
from patience_ml.learning.clusters import fitting as k_means
from patience_ml.learning.model import Guesses, Inputs, Model, Trained, regressed
from patience_ml.learning.rules.estimator import RuleLearner
from patience_ml.learning.rules.finding import GAMES_WATCHED
from patience_ml.learning.transformers import DeckFeatures, WalkFeatures

_OPSETS = {"": 18, "ai.onnx.ml": 3}
_PROBE_SEED = 2**41
_PROBES = 200


def given_to(features: list[str], inputs: Inputs) -> pd.DataFrame | pd.Series:
    """Return what an estimator is told: some named features, or if there are none the decks. Never a label."""
    if features:
        return pd.DataFrame(inputs.columns(features), columns=features)
    return pd.Series(inputs.subject.features.pack.texts(inputs.decks), name="deck")


def guesses_of(fitted: Any, features: list[str], inputs: Inputs) -> Array:
    """A classifier's guess is the mean of its classes, weighted by their chances."""
    given = given_to(features, inputs)
    if is_classifier(fitted) and hasattr(fitted, "predict_proba"):
        values = fitted.predict_proba(given) @ fitted.classes_
    else:
        values = fitted.predict(given)
    values = np.asarray(values, float).ravel()
    if len(values) != len(given) or not np.isfinite(values).all():
        raise ValueError("it must give one finite number a deck")
    return values


@contextmanager
def _blamed(name: str, doing: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SettingError(f"the model {name!r} failed {doing}: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Own:
    """A user's estimator, not yet fitted, and what its file defines if it came from one."""

    name: str
    estimator: Any
    code: ModuleType | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise SettingError(f"the name of a model is some text, not {self.name!r}")
        if isinstance(self.estimator, type):
            raise SettingError(f"the model {self.name!r} is a class: give {self.estimator.__name__}()")
        # A stack has `predict` only once it is fitted, but its class has it.
        holders = (self.estimator, type(self.estimator))
        if not all(any(hasattr(holder, name) for holder in holders) for name in ("get_params", "fit", "predict")):
            raise SettingError(
                f"the model {self.name!r} must be a scikit-learn estimator or pipeline, "
                f"with get_params, fit and predict, and this {type(self.estimator).__name__} is not"
            )
        with self.blamed("to be cloned"):
            cloned = [part for part in own.parts_of(clone(self.estimator)) if hasattr(part, "get_params")]
        for part in cloned:
            if any(attribute.endswith("_") and not attribute.startswith("_") for attribute in vars(part)):
                raise SettingError(
                    f"the model {self.name!r} holds a {type(part).__name__} that stays fitted when it is cloned, "
                    "and so may have seen the test decks: give one that is not frozen"
                )
        if any(getattr(part, "_saw_own_tables", False) for part in self._parts(RuleLearner)):
            raise SettingError(
                f"the model {self.name!r} learned your own game, and would be fitted again on ours: see its held_out_"
            )

    def _parts(self, *kinds: type) -> list[Any]:
        return [part for part in own.parts_of(self.estimator) if isinstance(part, kinds)]

    @property
    def readers(self) -> list[Any]:
        """Return its parts that take decks."""
        return self._parts(DeckFeatures, WalkFeatures, RuleLearner)

    @property
    def learns_rules(self) -> bool:
        return bool(self._parts(RuleLearner))

    @property
    def most_decks(self) -> int | None:
        return GAMES_WATCHED if self.learns_rules else None

    @property
    def method(self) -> str:
        steps = [step for _, step in self.estimator.steps] if isinstance(self.estimator, Pipeline) else [self.estimator]
        return ", ".join(type(step).__name__ for step in steps if hasattr(step, "fit"))

    def features(self, game: Game) -> list[str]:
        """Return the named features that it is given: all, or none if it works out its own."""
        return [] if self.readers else game.subject.features.names

    def blamed(self, doing: str) -> Any:
        told = "decks as text" if self.readers else "named features; begin with DeckFeatures to get decks"
        return _blamed(self.name, f"{doing} (it is given {told})")


@dataclass
class PipelineModel(Model):
    """A user's model: a fitted estimator for each target."""

    name: str
    features: list[str]
    estimators: Mapping[str, Any]
    batch = 2048

    def guess(self, inputs: Inputs) -> Guesses:
        with _blamed(self.name, "to predict"):
            values = {name: guesses_of(fitted, self.features, inputs) for name, fitted in self.estimators.items()}
        return regressed(inputs, values)

    def probes(self, game: Game) -> dict[str, list[float]]:
        guesses = self.guess(Inputs(game.subject, game.pack.shuffles(_PROBE_SEED, 0, _PROBES)))
        return {name: values.round(6).tolist() for name, values in guesses.values.items()}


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


def _opened(content: bytes, name: str, code: ModuleType | None) -> Any:
    import skops.io

    wanted = skops.io.get_untrusted_types(data=content)
    found = {one: own.users_own(one, code) for one in wanted if not own.is_harmless(one, wanted)}
    if missing := [one for one, definition in found.items() if definition is None]:
        needs = f"the model {name!r} needs {', '.join(one.removeprefix(f'{name}_py.') for one in missing)}"
        if code:
            raise ModelError(f"{needs}, which {code.__file__} does not define: define it there, or train it again")
        raise ModelError(
            f"{needs}, and runs no code unless you name it: give the file that defines that, as in --model {name}.py, "
            "or define it with def or class in the running script"
        )
    modules: dict[str, SimpleNamespace] = {}
    for one, definition in found.items():
        module_name, _, short_name = one.rpartition(".")
        setattr(modules.setdefault(module_name, SimpleNamespace()), short_name, definition)
    with own.imported(modules), warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return skops.io.loads(content, trusted=wanted)


def check_can_be_kept(given: Own, estimator: Any) -> bytes:
    """Return an estimator's file, once it has been seen to open again."""
    with given.blamed("to be saved"):
        content = saved(estimator)
    try:
        _opened(content, given.name, given.code)
    except ModelError as error:
        raise SettingError(f"it could not be opened again, so it is not stored: {error}") from None
    return content


def kept(given: Own, game: Game, trained: Trained) -> Trained:
    """Give a user's fitted model its files."""
    model = trained.model
    assert isinstance(model, PipelineModel)
    probes = model.probes(game)
    if _differ(probes, model.probes(game)):
        raise SettingError(
            f"the model {given.name!r} predicts differently each time for the same deck, and is not stored"
        )
    names = {target: f"{target}.skops" for target in model.estimators}
    files = {names[target]: check_can_be_kept(given, fitted) for target, fitted in model.estimators.items()}
    card = {"pipelines": names, "probes": probes, "recipe": own.recipe_of(given.estimator)}
    return trained._replace(card=trained.card | card, files=files)


def _differ(probes: Mapping[str, list[float]], others: Mapping[str, list[float]]) -> bool:
    return not all(np.allclose(values, others[name], atol=1e-4) for name, values in probes.items())


def _estimator(stored: store.Stored, target: str, code: ModuleType | None) -> Any:
    file = stored.card["pipelines"][target]
    content = stored.read(file)
    try:
        estimator = (
            old_formats.pipeline_of(content) if file.endswith(".joblib") else _opened(content, stored.name, code)
        )
    except PatienceError:
        raise
    except Exception as error:
        saver = f"scikit-learn {stored.card['versions']['scikit-learn']}"
        raise ModelError(
            f"{stored.folder / file}, saved by {saver}, does not open ({error}): {stored.remedy}"
        ) from error
    for part in own.parts_of(estimator):
        if hasattr(part, "memory"):  # Fitting it again would unpickle whatever is in the folder that this names.
            part.memory = None
    return estimator


def open_own(game: Game, stored: store.Stored, code: ModuleType | None) -> PipelineModel:
    """Open a user's model, unless it would now predict otherwise than it did when it was calibrated."""
    card = stored.card
    theirs = card["versions"]["scikit-learn"]
    if theirs.split(".")[:2] != version("scikit-learn").split(".")[:2]:
        raise ModelError(
            f"{stored.folder} was saved by scikit-learn {theirs}, and this is {version('scikit-learn')}: "
            "install that version, or train it again"
        )
    estimators = {target: _estimator(stored, target, code) for target in card["pipelines"]}
    if code and hasattr(code, "model") and own.recipe_of(code.model) != card["recipe"]:
        raise ModelError(
            f"the model in {code.__file__} has changed since {stored.folder} was trained: "
            "undo the change, or train it again"
        )
    model = PipelineModel(stored.name, card["features"], estimators)
    if _differ(card["probes"], model.probes(game)):
        raise ModelError(
            f"{stored.folder} no longer predicts as it did, so a function of its has changed since training: "
            "undo the change, or train it again"
        )
    return model


def load_pipeline(
    game: str = "patience",
    target: str | None = None,
    *,
    model: str | Path = "features",
    models_dir: str | Path = "models",
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved for a target. It takes decks.

    `model` is "features", or the name or the file of one of your own. The target "clusters" gives a pipeline
    that ends in `KMeans`. No code that came with the model is run.
    """
    chosen = game_named(game, ranks=ranks, suits=suits, pack=pack)
    name, code = own.name_and_code(model)
    stored = store.find(chosen, models_dir, name)
    card = stored.card
    targets = [*card["calibrations"], *(["clusters"] if card["clusters"] else [])]
    target = one_of("target", target or targets[0], targets)
    if target == "clusters" and card["clusters"]:
        return k_means.pipeline_of(chosen, card["clusters"])
    if target not in card["pipelines"]:
        raise ModelError(
            f"the {name} model of {describe(chosen)} ({stored.source}) has no pipelines: "
            "`patience-ml train` stores them for the features model, and for your own"
        )
    if card["kind"] == store.OWN.name:
        estimator = open_own(chosen, stored, code).estimators[target]
    else:
        estimator = _estimator(stored, target, code)
    if not card["features"] or card["pipelines"][target].endswith(".joblib"):
        return estimator
    changes: dict[str, Any] = dict(variation(chosen))
    features = DeckFeatures(game, card["features"], **changes).set_output(transform="pandas").fit()
    steps = estimator.steps if isinstance(estimator, Pipeline) else [("model", estimator)]
    return Pipeline([("deck_features" if "features" in dict(steps) else "features", features), *steps])
