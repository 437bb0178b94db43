"""Training a game's models. The test decks are never read here."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline

from patience_ml._errors import DatasetError, ModelError
from patience_ml._files import sole_writer
from patience_ml._types import Array, Progress, Record, silent
from patience_ml._version import __version__
from patience_ml.datasets.loading import Dataset, Rows
from patience_ml.games.record import Game, Target
from patience_ml.learning import clusters, store, uncertainty
from patience_ml.learning.export import estimator_graph, walk_graph
from patience_ml.learning.metrics import ERRORS
from patience_ml.learning.predictor import WALK_GRAPH, open_graph, point_estimate
from patience_ml.learning.transformers import DeckFeatures, Normaliser
from patience_ml.learning.walk import WalkForecast

MODELS = ("mean", "ridge", "boosting")
DEFAULT_DECKS = 1_000_000
_FEWEST_DECKS = 200
_MOST_ROWS = 300_000  # Ridge and boosting have stopped improving long before this.
_MOST_HELD_OUT = 100_000
_LARGE = 500_000
_CURVE = (64, 16, 4)

log = logging.getLogger("patience_ml")


@dataclass(frozen=True)
class Recipe:
    """The choices that training is given."""

    count: int | None
    models: Sequence[str]
    normalisations: Sequence[str]
    shuffle_labels: bool = False
    pipelines: bool = True


def _pipeline(model: str, kind: str) -> Pipeline:
    estimators = {
        "mean": DummyRegressor(),
        "ridge": Ridge(alpha=0.1, solver="cholesky"),
        "boosting": HistGradientBoostingRegressor(
            max_iter=200, min_samples_leaf=50, early_stopping=True, random_state=0
        ),
    }
    return Pipeline([("normalise", Normaliser(kind)), ("model", estimators[model])])


def _fit_walk(game: Game, train: Rows, progress: Progress) -> WalkForecast | None:
    features = game.facts.features
    if features.card_grid is None:
        return None
    cards = tuple(tuple(features.positions(names)) for names in features.card_grid)
    forecast = WalkForecast(cards, (256, 128, 64), passes=1) if len(train) >= _LARGE else WalkForecast(cards)
    return forecast.fit(train.features, train.labels["walk"], progress)


def _columns(forecast: WalkForecast | None, rows: Rows) -> Array:
    """Return what the last model sees, in double precision so that ridge is well conditioned."""
    features = rows.features[:_MOST_ROWS]
    return (forecast.transform(features) if forecast else features).astype(float)


def _truth(rows: Rows, name: str) -> Array:
    return rows.labels[name][:_MOST_ROWS].astype(float)


def _shuffled(rows: Rows) -> Rows:
    order = np.random.default_rng(0).permutation(len(rows))
    return replace(rows, labels={name: values[order] for name, values in rows.labels.items()})


def _load(dataset: Dataset, recipe: Recipe) -> tuple[int, Rows, Rows, Rows]:
    held = dataset.manifest.count
    count = min(held, recipe.count or DEFAULT_DECKS)
    if count < _FEWEST_DECKS:
        raise DatasetError(f"training needs at least {_FEWEST_DECKS} decks, and has {count} from {dataset.folder}")
    if count < held:
        log.info(
            "Sampling: the first %s of the %s decks in %s (--count sets this).",
            f"{count:,}",
            f"{held:,}",
            dataset.folder,
        )
    parts = [dataset.rows("train", count)]
    parts += [dataset.rows(split, min(count, 10 * _MOST_HELD_OUT)) for split in ("validation", "calibration")]
    train, validation, calibration = map(_shuffled, parts) if recipe.shuffle_labels else parts
    return count, train, validation, calibration


def _choose(
    target: Target, recipe: Recipe, train: tuple[Array, Array], check: tuple[Array, Array]
) -> tuple[Pipeline, Record]:
    """Fit every candidate, and keep the best on the validation decks. The baseline is always one."""
    fitted, candidates = [], []
    for model in dict.fromkeys(["mean", *recipe.models]):
        for kind in recipe.normalisations[:1] if model == "mean" else recipe.normalisations:
            fitted.append(_pipeline(model, kind).fit(*train))
            predicted = np.clip(fitted[-1].predict(check[0]), target.low, target.high)
            error = ERRORS["rmse"](check[1], predicted)
            candidates.append(
                {"model": model, "normalisation": kind, "rmse": error, "r2": r2_score(check[1], predicted)}
            )
    best = min(range(len(fitted)), key=lambda index: candidates[index]["rmse"])
    chosen = {key: candidates[best][key] for key in ("model", "normalisation")}
    return fitted[best], chosen | {"validation_r2": candidates[best]["r2"], "candidates": candidates}


def _families_alone(game: Game, target: Target, train: Rows, check: Rows) -> dict[str, float]:
    """Return the R² of ridge on each family of features by itself."""
    train, scores = train.head(50_000), {}
    for family, columns in game.facts.features.families().items():
        fitted = _pipeline("ridge", "linear").fit(train.features[:, columns].astype(float), _truth(train, target.name))
        scores[family] = float(fitted.score(check.features[:, columns].astype(float), _truth(check, target.name)))
    return scores


def _learning_curves(game: Game, chosen: dict[str, Pipeline], train: Rows, check: Rows) -> dict[str, list[Record]]:
    """Train the chosen pipelines again, from nothing, on the first parts of the training decks."""
    curves: dict[str, list[Record]] = {name: [] for name in chosen}
    for size in [len(train) // part for part in _CURVE if len(train) // part >= _FEWEST_DECKS]:
        part = train.head(size)
        forecast = _fit_walk(game, part, silent)
        columns, check_columns = _columns(forecast, part), _columns(forecast, check)
        for name, pipeline in chosen.items():
            fitted = clone(pipeline).fit(columns, _truth(part, name))
            curves[name].append({"decks": size, "r2": float(fitted.score(check_columns, _truth(check, name)))})
    return curves


def _pickled(game: Game, forecast: WalkForecast | None, pipeline: Pipeline) -> bytes:
    steps: list[tuple[str, Any]] = [("features", DeckFeatures(game.name).fit())]
    steps += [("walk", FrozenEstimator(forecast))] if forecast else []
    buffer = io.BytesIO()
    joblib.dump(Pipeline(steps + pipeline.steps), buffer, compress=3)
    return buffer.getvalue()


def train(dataset: Dataset, folder: Path, recipe: Recipe, progress: Progress) -> Record:
    """Train, calibrate and store a game's models, and return their card."""
    with sole_writer(folder, ModelError):
        card, files = _train(dataset, recipe, progress)
        store.save(folder, card, files)
    return card


def _train(dataset: Dataset, recipe: Recipe, progress: Progress) -> tuple[Record, dict[str, bytes]]:
    game, features = dataset.game, dataset.game.facts.features
    count, train, validation, calibration = _load(dataset, recipe)
    forecast = _fit_walk(game, train, progress)
    task, stages = f"Training {game.name}", len(game.facts.targets) + 2
    progress(task, 0, stages)
    files = {WALK_GRAPH: walk_graph(forecast, len(features.columns))} if forecast else {}
    columns = [_columns(forecast, rows) for rows in (train, validation, calibration)]
    targets, chosen = {}, {}
    for done, target in enumerate(game.facts.targets, 1):
        name = target.name
        fitting, *held_out = zip(
            columns, (_truth(rows, name) for rows in (train, validation, calibration)), strict=True
        )
        chosen[name], record = _choose(target, recipe, fitting, held_out[0])
        record |= {"range": [target.low, target.high], "baseline": float(fitting[1].mean())}
        files[f"{name}.onnx"] = estimator_graph(chosen[name], columns[0].shape[1])
        # The graph's single precision moves a few predictions, so it is the graph that is calibrated.
        graph = open_graph(files[f"{name}.onnx"])
        samples = [(values, point_estimate(graph, values, record), true) for values, true in held_out]
        if target.is_chance:
            record["calibration"] = uncertainty.fit_chance(*samples[1][1:])
        else:
            files[f"{name}_spread.onnx"], record["interval"] = uncertainty.fit_interval(*samples)
            record["reasons"] = uncertainty.fit_reasons(features, validation.features, samples[0][1])
        if recipe.pipelines:
            files[f"{name}.joblib"] = _pickled(game, forecast, chosen[name])
        targets[name] = record | {"families_alone": _families_alone(game, target, train, validation)}
        progress(task, done, stages)
    del columns, fitting, held_out, samples
    for name, curve in _learning_curves(game, chosen, train, validation).items():
        targets[name]["learning_curve"] = [*curve, {"decks": len(train), "r2": targets[name]["validation_r2"]}]
    progress(task, stages - 1, stages)
    sizes = {"train": len(train), "validation": len(validation), "calibration": len(calibration)}
    libraries = ("numpy", "scikit-learn", "skl2onnx", "onnx", "onnxruntime")
    card = {
        "game": game.name,
        "rules": game.settings(),
        "features": features.names,
        "training": {"seed": dataset.manifest.seed, "count": count, **sizes, "labels_shuffled": recipe.shuffle_labels},
        "walk_network": forecast and {"layers": list(forecast.layers), "passes": forecast.passes},
        "targets": targets,
        "clusters": clusters.fit(
            game, train, validation, {**features.cluster_views}, clusters.CANDIDATE_KS, recipe.normalisations[0]
        ),
        "usual": uncertainty.fit_usual(features, train.features[:_MOST_HELD_OUT]),
        "versions": {"patience-ml": __version__} | {name: metadata.version(name) for name in libraries},
    }
    progress(task, stages, stages)
    return card, files
