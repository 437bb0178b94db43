"""The verb that judges models, and writes the report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from patience_ml._errors import DatasetError, SettingError, count_of, one_of, path_of, seed_of, whole_number
from patience_ml._progress import log, shown
from patience_ml._types import Array, Fields, Progress, frame, silent
from patience_ml._workers import fitting_workers, workers
from patience_ml.datasets import Dataset, LabelledDecks, fresh_tables, usual_fresh_decks
from patience_ml.games.catalogue import games_of
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning import calibration, judging
from patience_ml.learning.calibration import estimate, point_estimate
from patience_ml.learning.card import Calibration, CurvePoint
from patience_ml.learning.clusters.views import (
    cluster_views,
    measured,
)
from patience_ml.learning.judging import Evaluation, JudgedExtra, judge_target
from patience_ml.learning.metrics import r2
from patience_ml.learning.model import Guesses, Inputs
from patience_ml.learning.predict import Choice, Predictor
from patience_ml.learning.regression import FeatureSettings
from patience_ml.learning.rules.estimator import RuleLearner
from patience_ml.learning.rules.finding import GAMES_WATCHED
from patience_ml.learning.transformers import takes_decks
from patience_ml.report import page, results, summary

_FEWEST_ON_A_CURVE = 50


class Schooling(NamedTuple):
    """All the decks that an extra model learns from. None of them is a test deck."""

    train: LabelledDecks
    held_out: LabelledDecks


@dataclass(frozen=True)
class Extra:
    name: str
    estimator: Any

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise SettingError(f"the name of an extra model is some text, not {self.name!r}")
        if isinstance(self.estimator, type):
            raise SettingError(f"the extra model {self.name!r} is a class: give {self.estimator.__name__}()")
        if not all(hasattr(self.estimator, needed) for needed in ("get_params", "fit", "predict")):
            raise SettingError(
                f"the extra model {self.name!r} must be a scikit-learn estimator or pipeline, "
                f"with get_params, fit and predict, and this {type(self.estimator).__name__} is not"
            )

    @property
    def parts(self) -> list[object]:
        return [self.estimator, *self.estimator.get_params(deep=True).values()]

    @property
    def takes_decks(self) -> bool:
        return self.learns_rules or any(map(takes_decks, self.parts))

    @property
    def learns_rules(self) -> bool:
        return any(isinstance(part, RuleLearner) for part in self.parts)

    @property
    def method(self) -> str:
        steps = [step for _, step in self.estimator.steps] if isinstance(self.estimator, Pipeline) else [self.estimator]
        return ", ".join(type(step).__name__ for step in steps if hasattr(step, "fit"))

    def decks_used(self, train: LabelledDecks) -> int:
        return min(len(train), GAMES_WATCHED) if self.learns_rules else len(train)

    def given(self, game: Game, inputs: Inputs) -> pd.Series | pd.DataFrame:
        """Return what the estimator is told. No label is ever in it."""
        if self.takes_decks:
            return pd.Series(game.pack.texts(inputs.decks), name="deck")
        return pd.DataFrame(inputs.features.astype(float), columns=game.subject.features.names)

    @contextmanager
    def blamed(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            told = "decks as text" if self.takes_decks else "named features (begin with DeckFeatures to get decks)"
            raise SettingError(
                f"the extra model {self.name!r}, which is given {told}, failed {doing}: {type(error).__name__}: {error}"
            ) from error


def _predict(estimator: Any, given: pd.Series | pd.DataFrame) -> Array:
    """A classifier's guess is the mean of its classes, weighted by their chances."""
    if is_classifier(estimator) and hasattr(estimator, "predict_proba"):
        values = estimator.predict_proba(given) @ estimator.classes_
    else:
        values = estimator.predict(given)
    values = np.asarray(values, float).ravel()
    if len(values) != len(given) or not np.isfinite(values).all():
        raise ValueError("it must give one finite number a deck")
    return values


def _guess(extra: Extra, game: Game, clones: dict[str, BaseEstimator], inputs: Inputs) -> Guesses:
    with extra.blamed(f"to predict {game.name}"):
        values = {name: _predict(estimator, extra.given(game, inputs)) for name, estimator in clones.items()}
    # An estimator says nothing of its own error, so its intervals have one width.
    return Guesses(values, spreads=dict.fromkeys(values, np.ones(len(inputs))))


@dataclass(frozen=True)
class FittedExtra:
    extra: Extra
    game: Game
    clones: dict[str, BaseEstimator]
    """A fitted estimator for each target."""
    calibrations: dict[str, Calibration]
    training_decks: int

    def judge(self, tests: LabelledDecks) -> JudgedExtra:
        subject = self.game.subject
        inputs = _inputs(self.game, tests)
        guesses = _guess(self.extra, self.game, self.clones, inputs)
        results = []
        for target in subject.targets:
            if fitted := self.calibrations.get(target.name):
                estimated = estimate(subject, target, fitted, guesses, inputs)
                results.append(judge_target(subject, target, fitted, inputs, tests.labels, estimated))
        return JudgedExtra(self.extra.name, self.extra.method, self.training_decks, len(inputs), results)


def _targets(extra: Extra, game: Game, wanted: Target | None) -> list[Target]:
    """Return the one wanted or else those of our features model, less any that the estimator has no way to learn."""
    with extra.blamed("to say what kind of estimator it is"):
        needs_classes = is_classifier(extra.estimator)
    targets = game.subject.targets
    possible = targets[:1] if extra.learns_rules else [one for one in targets if one.is_whole or not needs_classes]
    if wanted is None:
        return [target for target in possible if not target.is_rare]
    if wanted not in possible:
        names = " and ".join(target.name for target in possible)
        raise SettingError(f"the extra model {extra.name!r} can predict {names}, and not {wanted.name}")
    return [wanted]


def _inputs(game: Game, decks: LabelledDecks) -> Inputs:
    return Inputs(decks.decks(game.pack), decks.features)


def _fitted_clone(extra: Extra, game: Game, target: Target, train: LabelledDecks) -> BaseEstimator:
    true = train.truth(target.name)
    known = ~np.isnan(true)
    with extra.blamed(f"to learn {target.name} of {game.name}"):
        fitted = clone(extra.estimator)
        fitted.fit(extra.given(game, _inputs(game, train))[known], true[known])
    return fitted


def _warn_of_earlier_fits(extra: Extra) -> None:
    if any(isinstance(part, FrozenEstimator) for part in extra.parts):
        log.warning(f"{extra.name!r} has a frozen step, which is not fitted again: be sure that it saw no test deck.")
    elif any(getattr(part, "_saw_own_tables", False) for part in extra.parts):
        log.warning(
            f"{extra.name!r} learned your own tables, but the copy that is judged here is fitted again on our game: "
            "its figures say nothing of yours, for which see its held_out_."
        )


def fit(extra: Extra, game: Game, schooling: Schooling, wanted: Target | None = None) -> FittedExtra:
    """Fit a clone for each target on the training decks, and calibrate them on the decks held out."""
    train, held_out = schooling
    _warn_of_earlier_fits(extra)
    clones = {target.name: _fitted_clone(extra, game, target, train) for target in _targets(extra, game, wanted)}
    inputs = _inputs(game, held_out)
    calibrations = calibration.calibrate(game.subject, _guess(extra, game, clones, inputs), inputs, held_out.labels)
    return FittedExtra(extra, game, clones, calibrations, extra.decks_used(train))


def learning_curve(extra: Extra, game: Game, schooling: Schooling, wanted: Target) -> list[CurvePoint]:
    """Return the R² on the decks held out, of clones fitted on growing shares of the training decks."""
    train, held_out = schooling
    _warn_of_earlier_fits(extra)
    [target] = _targets(extra, game, wanted)
    inputs = _inputs(game, held_out)
    true = held_out.truth(target.name)
    known = ~np.isnan(true)
    fewest = 1 if extra.learns_rules else _FEWEST_ON_A_CURVE
    curve = []
    for size in (extra.decks_used(train) // share for share in (*FeatureSettings.curve_shares, 1)):
        if size >= fewest:
            guesses = _guess(extra, game, {target.name: _fitted_clone(extra, game, target, train.head(size))}, inputs)
            predicted = point_estimate(game.subject, target, guesses, inputs)
            curve.append(CurvePoint(decks=size, r2=r2(true[known], predicted[known])))
    return curve


_MOST_CALIBRATING = 10_000
_FEWEST_CALIBRATING = 10
_TRAINING_TO_CALIBRATING = 7
"""As in a dataset."""


def extras_of(given: object) -> list[Extra]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise SettingError(
            f"extra takes names and estimators, as in extra={{'mine': model}}, not {type(given).__name__}"
        )
    return [Extra(name, estimator) for name, estimator in given.items()]


def count_of_extras(count: object, extras: list[Extra]) -> int | None:
    if count is None:
        return None
    checked = whole_number("extra_count", count, FeatureSettings.fewest_decks, 10**8)
    if not extras:
        raise SettingError("extra_count is the number of decks that `extra` models learn from, and there are none")
    return checked


def _from_dataset(game: Game, data_dir: Path, count: int | None, split: str) -> Schooling:
    dataset = Dataset.open(game, data_dir)
    count = count or FeatureSettings.most_rows
    train = dataset.split("train", 2 * count).head(count)  # Twice as many decks surely hold that many for training.
    held_out = dataset.split(split, 10 * _MOST_CALIBRATING)
    if min(len(train), len(held_out)) < _FEWEST_CALIBRATING:
        raise DatasetError(f"{dataset.folder} is too small to fit and calibrate an extra model on: add decks to it")
    return Schooling(train, held_out)


def _fresh(game: Game, test_seed: int, count: int | None, jobs: int | None, update: Progress) -> Schooling:
    """Use two other seeds, so that neither part can share a deck with the test, whatever the counts."""
    count = count or usual_fresh_decks(game)
    calibrating = min(max(count // _TRAINING_TO_CALIBRATING, FeatureSettings.fewest_decks), _MOST_CALIBRATING)
    return Schooling(
        train=LabelledDecks.of(game, fresh_tables(game, test_seed ^ 1, count, jobs, update)),
        held_out=LabelledDecks.of(game, fresh_tables(game, test_seed ^ 2, calibrating, jobs, update)),
    )


def fit_extras(
    extras: list[Extra],
    game: Game,
    target: Target | None,
    tests: Path | int,
    count: int | None,
    jobs: int | None,
    update: Progress,
) -> list[FittedExtra]:
    """Fit each on the same decks. `tests` is where the test decks are from: the folder of datasets, or a seed."""
    if not extras:
        return []
    schooling = (
        _from_dataset(game, tests, count, "calibration")
        if isinstance(tests, Path)
        else _fresh(game, tests, count, jobs, update)
    )
    fitted = []
    for extra in extras:
        log.info(f"Fitting {extra.name!r} on {len(schooling.train):,} {game.name} decks (extra_count sets this).")
        fitted.append(fit(extra, game, schooling, target))
    return fitted


def learning_curves(
    extras: list[Extra], game: Game, target: Target, data_dir: Path, count: int | None
) -> dict[str, list[CurvePoint]]:
    """Learn from the dataset and check on its validation decks, as our own curves do, or else use fresh decks."""
    if not extras:
        return {}
    if Dataset.exists(game, data_dir):
        schooling = _from_dataset(game, data_dir, count, "validation")
    else:
        schooling = _fresh(game, 0, count, None, silent)
    return {extra.name: learning_curve(extra, game, schooling, target) for extra in extras}


_MOST_TEST_DECKS = 100_000
_MOST_SEARCHED_DECKS = 10_000
_FEWEST_TEST_DECKS = 10


@dataclass(frozen=True)
class _Request:
    choice: Choice
    seed: int | None
    count: int | None
    extras: list[Extra]
    extra_count: int | None
    data_dir: Path
    jobs: int | None


class _Tests(NamedTuple):
    decks: LabelledDecks
    seed: int
    origin: str


def _test_decks(game: Game, predictor: Predictor | None, request: _Request, update: Progress) -> _Tests:
    """Return decks that the model has not seen."""
    seed = request.seed
    count = request.count
    if seed is not None:
        if predictor and predictor.trained_on(seed):
            raise SettingError(f"the models of {game.name} were trained on seed {seed}: fresh decks need another")
        count = count_of(count, usual_fresh_decks(game), _FEWEST_TEST_DECKS)
        decks = LabelledDecks.of(game, fresh_tables(game, seed, count, request.jobs, update))
        return _Tests(decks, seed, f"fresh decks of seed {seed}")
    if game.subject.storage is None:
        raise SettingError(f"{game.name} has no datasets: give a --seed for fresh decks")
    dataset = Dataset.open(game, request.data_dir)
    seed = dataset.manifest.seed
    if predictor and predictor.trained_on(seed, test_split=True):
        raise DatasetError(f"{dataset.folder} is of seed {seed}, which this model was trained on: give another --seed")
    decks = dataset.split("test", count_of(count, 10 * _MOST_TEST_DECKS))
    if len(decks) < _FEWEST_TEST_DECKS:
        raise DatasetError(f"{dataset.folder} gives {len(decks)} test decks, and evaluating needs {_FEWEST_TEST_DECKS}")
    return _Tests(decks, seed, f"test decks of seed {seed}")


def _extras(game: Game, target: Target | None, tests: _Tests, request: _Request, update: Progress) -> list[JudgedExtra]:
    source = request.data_dir if request.seed is None else tests.seed
    fitted = fit_extras(request.extras, game, target, source, request.extra_count, request.jobs, update)
    return [extra.judge(tests.decks) for extra in fitted]


def _evaluate(predictor: Predictor, target: Target | None, request: _Request, update: Progress) -> Evaluation:
    game = predictor.game
    is_dataset = request.seed is None
    unseen = _test_decks(game, predictor, request, update)
    # A user's model is the likeliest thing to fail, so it goes before the long waits.
    extras = _extras(game, target, unseen, request, update)
    tests, seed, origin = unseen
    others = [other for other in request.choice.others(predictor) if not other.trained_on(seed, test_split=is_dataset)]
    with workers(request.jobs) as on:
        most_slow = _MOST_SEARCHED_DECKS if request.count is None else len(tests)
        judged = judging.judge(predictor, tests, most_slow, on, update)
        beside = [
            judging.judge(other, tests.head(other.kind.decks_beside or len(tests)), most_slow, on, update)
            for other in others
        ]
        costs = on.run(judging.costs, predictor, tests.decks(game.pack))
    if clusters := request.choice.clusters(predictor):
        clusters = measured(game.subject, clusters, tests)
    with fitting_workers(1) as on:
        compared = on.run(judging.compare, game.subject, tests)
        views = on.run(cluster_views, game, clusters, tests)
    return Evaluation(judged, origin, beside, extras, compared, clusters, views, costs)


def _with_targets(games: list[Game], name: str | None) -> list[tuple[Game, Target | None]]:
    """Pair each game with its target of that name, and pass over the games that have none."""
    if name is None:
        return [(game, None) for game in games]
    pairs = [(game, target) for game in games for target in game.subject.targets]
    one_of("target", name, dict.fromkeys(target.name for _, target in pairs))
    return [(game, target) for game, target in pairs if target.name == name]


def evaluate(
    game: str | Sequence[str] | None = None,
    *,
    model: str | None = None,
    shipped: bool = False,
    seed: int | None = None,
    count: int | None = None,
    target: str | None = None,
    extra: Mapping[str, Any] | None = None,
    extra_count: int | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    reports_dir: str | Path | None = "reports",
    jobs: int | None = None,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Judge the models that `predict` would use, on the dataset's test decks or on `count` fresh decks of `seed`.

    JSON, figures and `report.html` go to `reports_dir`, unless it is None. The metrics are returned with 95%
    intervals. Without a `count`, a target that takes a search is judged on at most 10,000 decks.
    The other kinds of model follow, as rows whose `predictor` is "beside", a network on only the first
    1,000 decks. `attrs["beside"]` has their rows in full. With a `target`, there are rows for it alone.

    `extra` names scikit-learn estimators of your own, as in `{"forest": RandomForestRegressor()}`. For each
    target, a clone is fitted on at most `extra_count` decks, calibrated on others, judged on the same test
    decks as ours, and thrown away. It learns from the dataset's training decks or, with `seed`, from
    20,000 fresh decks of another seed. It is given the named features, or else the decks themselves
    if it has a `DeckFeatures`, a `WalkFeatures` or a `RuleLearner` in it. Where we have no model, as
    for a short pack before `train`, yours are judged beside the baseline alone, and there is no report.
    """
    extras = extras_of(extra)
    choice = Choice(models_dir, model, shipped)
    extra_count = count_of_extras(extra_count, extras)
    seed = None if seed is None else seed_of(seed)
    request = _Request(choice, seed, count, extras, extra_count, path_of("data_dir", data_dir), jobs)
    reports = None if reports_dir is None else path_of("reports_dir", reports_dir)
    games = _with_targets(games_of(game, ranks=ranks, suits=suits, pack=pack), target)
    if reports:
        page.place_in(reports)
    rows: list[Fields] = []
    beside: list[Fields] = []
    predictors = [None if extras and choice.is_missing(chosen) else choice.predictor(chosen) for chosen, _ in games]
    for (chosen, wanted), predictor in zip(games, predictors, strict=True):
        with shown(progress) as update:
            if predictor is None:
                tests = _test_decks(chosen, None, request, update)
                rows += summary.rows_alone(chosen, _extras(chosen, wanted, tests, request, update))
                continue
            found = _evaluate(predictor, wanted, request, update)
        if reports:
            results.save(found, reports)
        rows += summary.about(wanted, summary.rows(found))
        beside += summary.about(wanted, summary.rows_beside(found))
    if reports and any(predictors):
        log.info(f"Wrote {page.write_report(reports)}, with its JSON and figures beside it.")
    result = frame(rows)
    result.attrs = {"beside": beside}
    return result
