"""A user's estimator: what it must be, what it is given, and how it predicts once it is fitted."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from patience_ml._errors import SettingError
from patience_ml._types import Array
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.model import Guesses, Inputs, Model, Regressor, regressed
from patience_ml.learning.own.source import described
from patience_ml.learning.pipelines import given_to, guesses_of, parts_of
from patience_ml.learning.rules.estimator import RuleLearner
from patience_ml.learning.rules.finding import GAMES_WATCHED
from patience_ml.learning.transformers import DeckFeatures, WalkFeatures


@contextmanager
def blamed(name: str, doing: str) -> Iterator[None]:
    """Turn whatever a user's code raises into an error that names their model."""
    try:
        yield
    except Exception as error:
        problem = f"the model {name!r} failed {doing}: {described(error)}"
        if isinstance(error, ModuleNotFoundError):
            problem += ": install it, or if it is a file of yours, import it at the top"
        raise SettingError(problem) from error


@dataclass(frozen=True)
class Own:
    """A user's estimator, not yet fitted."""

    name: str
    estimator: Any
    sources: dict[str, str] = field(default_factory=dict)
    """The checksums of the files that define it, if any do."""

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
        with blamed(self.name, "to be cloned"):
            cloned = [part for part in parts_of(clone(self.estimator)) if hasattr(part, "get_params")]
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
        return [part for part in parts_of(self.estimator) if isinstance(part, kinds)]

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

    def targets(self, game: Game, wanted: str | None = None) -> list[Target]:
        """Return the one wanted or else those of our features model, less any that it has no way to learn."""
        with blamed(self.name, "to say what kind of estimator it is"):
            needs_classes = is_classifier(self.estimator)
        targets = game.subject.targets
        possible = targets[:1] if self.learns_rules else [one for one in targets if one.is_whole or not needs_classes]
        names = [target.name for target in possible]
        if wanted is None:
            return [target for target in possible if not target.is_rare]
        if wanted not in names:
            raise SettingError(f"the model {self.name!r} can predict {' and '.join(names)}, and not {wanted}")
        return [possible[names.index(wanted)]]

    def learning(self, game: Game, target: Target) -> AbstractContextManager[None]:
        told = "decks as text" if self.readers else "named features, as it has no DeckFeatures"
        return blamed(self.name, f"to learn {target.name} of {game.name} (it is given {told})")


def _steps_of(fitted: Any) -> list[Any]:
    """Return the steps that a fitted estimator predicts by, looking inside pipelines and searches."""
    if isinstance(fitted, Pipeline):
        return [inner for _, step in fitted.steps if step not in (None, "passthrough") for inner in _steps_of(step)]
    return _steps_of(fitted.best_estimator_) if hasattr(fitted, "best_estimator_") else [fitted]


@dataclass
class PipelineModel(Model):
    """A user's model: a fitted estimator for each target."""

    name: str
    features: list[str]
    estimators: Mapping[str, Any]
    batch = 2048

    def _guesses(self, fitted: Any, given: Any) -> Array:
        with blamed(self.name, "to predict"):
            return guesses_of(fitted, given)

    def guess(self, inputs: Inputs) -> Guesses:
        given = given_to(self.features, inputs)
        # Each has a copy, since a user's step may change what it is given.
        return regressed(inputs, {name: self._guesses(one, given.copy()) for name, one in self.estimators.items()})

    def why_no_reasons(self) -> str | None:
        if any(map(self.regressor, self.estimators)):
            return None
        return "it is given the decks and does not begin with DeckFeatures, so it has no named inputs"

    def regressor(self, target: str) -> Regressor | None:
        fitted = self.estimators[target]
        if self.features:
            return Regressor(
                self.features,
                lambda inputs: inputs.columns(self.features),
                lambda table: self._guesses(fitted, pd.DataFrame(table, columns=self.features)),
            )
        reader, *others = _steps_of(fitted)
        if not isinstance(reader, DeckFeatures):
            return None
        names = reader.get_feature_names_out().tolist()
        rest = Pipeline([(f"step{number}", step) for number, step in enumerate(others)])
        pack = reader.chosen_game().pack
        has_names = hasattr(reader.transform([pack.text(pack.array)]), "columns")  # As `set_output` decides.

        def table_of(inputs: Inputs) -> Array:
            with blamed(self.name, "to predict"):
                return np.asarray(reader.transform(given_to([], inputs)))

        def guesses(table: Array) -> Array:
            return self._guesses(rest, pd.DataFrame(table, columns=names) if has_names else table)

        return Regressor(names, table_of, guesses, reader.functions())
