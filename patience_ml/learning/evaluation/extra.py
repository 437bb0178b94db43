"""A user's own scikit-learn estimator: fitted, calibrated and judged as ours are, and never stored."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.calibration import applying, fitting
from patience_ml.learning.evaluation.judging import JudgedExtra, judge_target
from patience_ml.learning.evaluation.metrics import r2
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.model import Guesses, Inputs
from patience_ml.learning.rules.estimator import RuleLearner
from patience_ml.learning.rules.finding import GAMES_WATCHED
from patience_ml.learning.store.card import Calibration, CurvePoint
from patience_ml.learning.transformers import takes_decks

_FEWEST_ON_A_CURVE = 50

log = logging.getLogger("patience_ml")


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
                estimate = applying.estimate(subject, target, fitted, guesses, inputs)
                results.append(judge_target(subject, target, fitted, inputs, tests.labels, estimate))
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
    calibrations = fitting.calibrate(game.subject, _guess(extra, game, clones, inputs), inputs, held_out.labels)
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
            predicted = applying.point_estimate(game.subject, target, guesses, inputs)
            curve.append(CurvePoint(decks=size, r2=r2(true[known], predicted[known])))
    return curve
