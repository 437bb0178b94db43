"""The heart: decks -> features -> normalise -> regressor, and the choice among the candidates.

Our own candidates and a user's estimator are all fitted by `fit`. `train` then calibrates and stores any of them.
"""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline

from patience_ml._errors import SettingError
from patience_ml._workers import Workers
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning import metrics
from patience_ml.learning.card import Candidate, CurvePoint, Selection
from patience_ml.learning.model import Examples, FeaturesModel, Splits, Trained
from patience_ml.learning.pipelines import Own, PipelineModel, as_graph, given_to, guesses_of, saved
from patience_ml.learning.transformers import Normaliser
from patience_ml.scaling import NORMALISATIONS

CANDIDATES = {
    "mean": DummyRegressor(),
    "ridge": Ridge(alpha=0.1, solver="cholesky"),
    "boosting": HistGradientBoostingRegressor(max_iter=200, min_samples_leaf=50, early_stopping=True, random_state=0),
}
"""Any regressor that skl2onnx converts may join them."""

_BLIND_TO_SCALE = ("sklearn.dummy", "sklearn.ensemble", "sklearn.tree")
"""These see at most the order of a feature's values, which no normalisation changes."""
_CURVE_SHARES = (64, 16, 4)
_FEWEST_ON_A_CURVE = 50


def pipeline_of(candidate: str, normalisation: str) -> Pipeline:
    """The features are worked out only once, so `DeckFeatures` is put in front when the pipeline is opened."""
    steps = [("normalise", Normaliser(normalisation)), ("model", clone(CANDIDATES[candidate]))]
    return Pipeline(steps).set_output(transform="pandas")


def fit(estimator: Any, features: list[str], target: Target, examples: Examples) -> Any:
    """Fit a clone, on some named features or, if there are none, on the decks themselves."""
    examples = examples.decided(target.name)
    fitted = clone(estimator)
    fitted.fit(given_to(features, examples.inputs), examples.truth(target.name))
    return fitted


def _learning_curve(
    estimator: Any, features: list[str], target: Target, splits: Splits, sizes: list[int]
) -> list[CurvePoint]:
    """Return the R² on the validation decks, after learning from each of some numbers of training decks."""
    checking = splits.validation.decided(target.name)
    curve = []
    for size in sizes:
        guessed = guesses_of(fit(estimator, features, target, splits.train[:size]), features, checking.inputs)
        curve.append(CurvePoint(decks=size, r2=metrics.r2(checking.truth(target.name), guessed)))
    return curve


def _fewer(count: int, fewest: int = _FEWEST_ON_A_CURVE) -> list[int]:
    return [count // share for share in _CURVE_SHARES if count // share >= fewest]


def _compare(choices: list[tuple[str, str]], features: list[str], target: Target, splits: Splits) -> list[Candidate]:
    """Fit each choice of candidate and normalisation on the training decks, and score it on the validation decks."""
    both = Examples.joined(splits.train, splits.validation)
    is_validation = np.arange(len(both)) >= len(splits.train)
    search = GridSearchCV(
        pipeline_of(*choices[0]),
        [{"model": [CANDIDATES[name]], "normalise__kind": [kind]} for name, kind in choices],
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(np.where(is_validation, 0, -1)),
        refit=False,
        error_score="raise",
    )
    errors = -fit(search, features, target, both).cv_results_["mean_test_score"]
    variance = splits.validation.truth(target.name).var() or np.nan
    return [
        Candidate(model=name, normalisation=kind, rmse=float(np.sqrt(error)), r2=float(1 - error / variance))
        for (name, kind), error in zip(choices, errors, strict=True)
    ]


def linear_gain(features: list[str], target: Target, splits: Splits) -> list[float]:
    """Compare the paper's two normalisations, by ridge regression's R² on the same validation decks."""
    fitted = [fit(pipeline_of("ridge", kind), features, target, splits.train) for kind in NORMALISATIONS]
    linear, log_uniform = (guesses_of(pipeline, features, splits.validation.inputs) for pipeline in fitted)
    return list(metrics.difference(metrics.r2, splits.validation.truth(target.name), linear, log_uniform))


def _select(
    choices: list[tuple[str, str]], features: list[str], target: Target, splits: Splits
) -> tuple[Any, Selection]:
    candidates = _compare(choices, features, target, splits)
    best = min(candidates, key=lambda candidate: candidate["rmse"])
    pipeline = pipeline_of(*choices[candidates.index(best)])
    curve = _learning_curve(pipeline, features, target, splits, _fewer(len(splits.train)))
    curve.append(CurvePoint(decks=len(splits.train), r2=best["r2"]))
    selection = Selection(
        model=best["model"], normalisation=best["normalisation"], candidates=candidates, learning_curve=curve
    )
    if not target.is_chance:
        selection["linear_gain"] = linear_gain(features, target, splits)
    return fit(pipeline, features, target, splits.train), selection


def train_features(
    game: Game, splits: Splits, candidates: list[str], normalisations: list[str], keeps_pipelines: bool, on: Workers
) -> Trained:
    """For each target, keep the candidate with the least error on the validation decks."""
    choices = []
    for name in dict.fromkeys(["mean", *(candidates or CANDIDATES)]):
        is_blind = type(CANDIDATES[name]).__module__.startswith(_BLIND_TO_SCALE)
        choices += [(name, kind) for kind in (normalisations[:1] if is_blind else normalisations)]
    features = game.subject.features.default
    targets = [target for target in game.subject.targets if not target.is_rare]
    selected = on.map(_select, [(choices, features, target, splits) for target in targets])
    card: dict[str, Any] = {"features": features, "graphs": [], "pipelines": {}, "selections": {}}
    files = {}
    for target, (pipeline, selection) in zip(targets, selected, strict=True):
        graph, content = as_graph(pipeline, target.name)
        files[graph["file"]] = content
        card["graphs"].append(graph)
        card["selections"][target.name] = selection
        if keeps_pipelines:
            card["pipelines"][target.name] = f"{target.name}.skops"
            files[f"{target.name}.skops"] = saved(pipeline)
    # The graphs' single precision moves a few predictions, so it is the graphs that are calibrated.
    return Trained(FeaturesModel(features, card["graphs"], files.__getitem__), splits.calibration, card, files)


def targets_of(own: Own, game: Game, wanted: Target | None = None) -> list[Target]:
    """Return the one wanted or else those of our features model, less any that the estimator has no way to learn."""
    with own.blamed("to say what kind of estimator it is"):
        needs_classes = is_classifier(own.estimator)
    targets = game.subject.targets
    possible = targets[:1] if own.learns_rules else [one for one in targets if one.is_whole or not needs_classes]
    if wanted and wanted not in possible:
        names = " and ".join(target.name for target in possible)
        raise SettingError(f"the model {own.name!r} can predict {names}, and not {wanted.name}")
    return [wanted] if wanted else [target for target in possible if not target.is_rare]


def train_own(own: Own, game: Game, splits: Splits, on: Workers, wanted: Target | None = None) -> Trained:
    """Fit a user's estimator for each target. It has no files until it is to be kept."""
    features = own.features(game)
    train = splits.train[: own.most_decks]

    def fitted_for(target: Target) -> tuple[Any, Selection]:
        with own.blamed(f"to learn {target.name} of {game.name}"):
            fitted = fit(own.estimator, features, target, train)
            checking = splits.validation.decided(target.name)
            guessed = guesses_of(fitted, features, checking.inputs)
        return fitted, metrics.only_choice(own.method, checking.truth(target.name), guessed, len(train))

    targets = targets_of(own, game, wanted)
    estimators = {}
    selections = {}
    for target, (fitted, selection) in zip(targets, on.map(fitted_for, [(one,) for one in targets]), strict=True):
        estimators[target.name] = fitted
        selections[target.name] = selection
    card = {"features": features, "selections": selections}
    return Trained(PipelineModel(own.name, features, estimators), splits.calibration, card, {})


def own_curve(own: Own, game: Game, target: Target, splits: Splits) -> list[CurvePoint]:
    targets_of(own, game, target)
    count = len(splits.train[: own.most_decks])
    sizes = [*_fewer(count, 1 if own.learns_rules else _FEWEST_ON_A_CURVE), count]
    with own.blamed(f"to learn {target.name} of {game.name}"):
        return _learning_curve(own.estimator, own.features(game), target, splits, sizes)
