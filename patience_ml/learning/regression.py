"""The heart: decks -> features -> normalise -> regressor, and the choice among the candidates.

Our own candidates and a user's estimator all go through `choose`. `train` then calibrates and stores any of them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

from patience_ml._types import Array, Json
from patience_ml._workers import Workers
from patience_ml.games.subject import Target
from patience_ml.learning import metrics
from patience_ml.learning.card import CONTROL, CurvePoint, Selection
from patience_ml.learning.clusters.fitting import fit_stored
from patience_ml.learning.job import Job
from patience_ml.learning.model import Examples, FeaturesModel, Splits, Trained
from patience_ml.learning.pipelines import as_graph, given_to, guesses_of, saved
from patience_ml.learning.splitting import profile_of
from patience_ml.learning.transformers import Normaliser
from patience_ml.scaling import NORMALISATIONS

REGRESSORS = {
    "mean": DummyRegressor(),
    "ridge": Ridge(alpha=0.1, solver="cholesky"),
    "boosting": HistGradientBoostingRegressor(max_iter=200, min_samples_leaf=50, early_stopping=True, random_state=0),
}
"""Any regressor that skl2onnx converts may join them."""

_BLIND_TO_SCALE = ("sklearn.dummy", "sklearn.ensemble", "sklearn.tree")
"""These see at most the order of a feature's values, which no normalisation changes."""
_CURVE_SHARES = (64, 16, 4)


class Candidate(NamedTuple):
    name: str
    normalisation: str | None
    estimator: Any


class Chosen(NamedTuple):
    fitted: Any
    selection: Selection


def our_candidate(regressor: str, normalisation: str) -> Candidate:
    """The features are worked out only once, so `DeckFeatures` is put in front when the pipeline is opened."""
    steps = [("normalise", Normaliser(normalisation)), ("model", clone(REGRESSORS[regressor]))]
    return Candidate(regressor, normalisation, Pipeline(steps).set_output(transform="pandas"))


def fit(estimator: Any, features: list[str], target: Target, examples: Examples) -> Any:
    """Fit a clone, on some named features or, if there are none, on the decks themselves."""
    examples = examples.decided(target.name)
    fitted = clone(estimator)
    fitted.fit(given_to(features, examples.inputs), examples.truth(target.name))
    return fitted


def _validated(fitted: Any, features: list[str], target: Target, splits: Splits) -> tuple[Array, Array]:
    """Return the validation decks' true values, and an estimator's guesses at them."""
    checking = splits.validation.decided(target.name)
    return checking.truth(target.name), guesses_of(fitted, given_to(features, checking.inputs))


def choose(candidates: Sequence[Candidate], features: list[str], target: Target, splits: Splits) -> Chosen:
    """Fit each candidate on the training decks, and keep the one with the least error on the validation decks."""
    fitted = [fit(candidate.estimator, features, target, splits.train) for candidate in candidates]
    trials = [
        metrics.trial(candidate.name, candidate.normalisation, *_validated(one, features, target, splits))
        for candidate, one in zip(candidates, fitted, strict=True)
    ]
    best = min(trials, key=lambda trial: trial["rmse"])
    return Chosen(fitted[trials.index(best)], metrics.selection(best, trials, len(splits.train)))


def curve_sizes(count: int, fewest: int = 50) -> list[int]:
    return [count // share for share in _CURVE_SHARES if count // share >= fewest]


def learning_curve(
    estimator: Any, features: list[str], target: Target, splits: Splits, sizes: list[int]
) -> list[CurvePoint]:
    """Return the R² on the validation decks, after learning from each of some numbers of training decks."""
    curve = []
    for size in sizes:
        fitted = fit(estimator, features, target, splits.train[:size])
        curve.append(CurvePoint(decks=size, r2=metrics.r2(*_validated(fitted, features, target, splits))))
    return curve


def linear_gain(features: list[str], target: Target, splits: Splits) -> list[float]:
    """Compare the paper's two normalisations, by ridge regression's R² on the same validation decks."""
    ridges = [fit(our_candidate("ridge", kind).estimator, features, target, splits.train) for kind in NORMALISATIONS]
    (true, linear), (_, log_uniform) = (_validated(ridge, features, target, splits) for ridge in ridges)
    return list(metrics.difference(metrics.r2, true, linear, log_uniform))


def _studied(candidates: Sequence[Candidate], features: list[str], target: Target, splits: Splits) -> Chosen:
    """Choose, and add what the report shows of our own model."""
    fitted, selection = choose(candidates, features, target, splits)
    selection["learning_curve"][:0] = learning_curve(fitted, features, target, splits, curve_sizes(len(splits.train)))
    if not target.is_chance:
        selection["linear_gain"] = linear_gain(features, target, splits)
    return Chosen(fitted, selection)


def _our_candidates(regressors: Sequence[str], normalisations: Sequence[str]) -> list[Candidate]:
    candidates = []
    for name in dict.fromkeys(["mean", *regressors]):
        is_blind = type(REGRESSORS[name]).__module__.startswith(_BLIND_TO_SCALE)
        candidates += [our_candidate(name, kind) for kind in (normalisations[:1] if is_blind else normalisations)]
    return candidates


def train_features(job: Job, on: Workers) -> Trained:
    """Keep the best of our candidates for each target, and cluster the decks."""
    game = job.game
    options = job.options
    splits = job.school.splits
    normalisations = options.normalisations or NORMALISATIONS
    clustering = None
    if job.name != CONTROL:
        parts = job.school.parts
        clustering = on.submit(fit_stored, game, parts.train, parts.validation, options.k, normalisations[0])
    candidates = _our_candidates(options.regressors or list(REGRESSORS), normalisations)
    features = game.subject.features.default
    targets = [target for target in game.subject.targets if not target.is_rare]
    chosen = on.map(_studied, [(candidates, features, target, splits) for target in targets])
    card: Json = {"features": features, "graphs": [], "pipelines": {}, "selections": {}}
    files = {}
    for target, (pipeline, selection) in zip(targets, chosen, strict=True):
        graph, content = as_graph(pipeline, target.name)
        files[graph["file"]] = content
        card["graphs"].append(graph)
        card["selections"][target.name] = selection
        if options.pipelines:
            card["pipelines"][target.name] = f"{target.name}.skops"
            files[f"{target.name}.skops"] = saved(pipeline)
    card["clusters"] = clustering and on.wait(clustering)
    # The graphs' single precision moves a few predictions, so it is the graphs that are calibrated.
    model = FeaturesModel(features, card["graphs"], files.__getitem__)
    numbers = [target.name for target in targets if not target.is_chance]
    card["profiles"] = {name: on.run(profile_of, game.subject, model.regressor(name)) for name in numbers}
    return job.school.trained(model, card, files)
