"""Fitting the parts of a features model with scikit-learn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

from patience_ml._types import Array, Labels, Progress, silent
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.feature_set import FeatureSet
from patience_ml.games.subject import Target
from patience_ml.learning.evaluation.metrics import r2, rmse
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.store.card import Candidate
from patience_ml.learning.transformers import Normaliser
from patience_ml.learning.walk import WalkForecast, untrained_walk


class Sample(NamedTuple):
    """What the last estimator sees of some decks, and their labels."""

    columns: Array
    labels: Labels

    def truth(self, name: str) -> Array:
        return self.labels[name].astype(float)


@dataclass(frozen=True)
class Fitter:
    features: FeatureSet
    settings: FeatureSettings

    def pipeline(self, estimator: str, normalisation: str) -> Pipeline:
        estimators = {
            "mean": DummyRegressor(),
            "ridge": Ridge(alpha=self.settings.ridge_alpha, solver="cholesky"),
            "boosting": HistGradientBoostingRegressor(
                max_iter=self.settings.boosting_rounds,
                min_samples_leaf=self.settings.boosting_leaf,
                early_stopping=True,
                random_state=0,
            ),
        }
        return Pipeline([("normalise", Normaliser(normalisation)), ("model", estimators[estimator])])

    def walk(self, train: LabelledDecks, progress: Progress = silent) -> WalkForecast | None:
        if self.features.card_grid is None:
            return None
        walk = untrained_walk(self.features, self.settings, len(train))
        return walk.fit(train.features, train.labels["walk"], progress)

    def sample(self, walk: WalkForecast | None, decks: LabelledDecks) -> Sample:
        decks = decks.head(self.settings.most_rows)
        columns = walk.transform(decks.features) if walk else decks.features
        return Sample(columns.astype(float), decks.labels)  # Ridge needs double precision to be well conditioned.

    def candidate(
        self, target: Target, estimator: str, normalisation: str, train: Sample, check: Sample
    ) -> tuple[Pipeline, Candidate]:
        fitted = self.pipeline(estimator, normalisation).fit(train.columns, train.truth(target.name))
        predicted = np.clip(fitted.predict(check.columns), target.low, target.high)
        true = check.truth(target.name)
        return fitted, Candidate(
            model=estimator, normalisation=normalisation, rmse=rmse(true, predicted), r2=r2(true, predicted)
        )

    def spread(self, columns: Array, predicted: Array, true: Array) -> HistGradientBoostingRegressor:
        """Learn the size of the error from decks that the prediction was not fitted to."""
        model = HistGradientBoostingRegressor(
            max_iter=self.settings.spread_rounds,
            max_leaf_nodes=self.settings.spread_leaves,
            min_samples_leaf=self.settings.spread_leaf,
            early_stopping=False,
        )
        return model.fit(np.column_stack([columns, predicted]), np.abs(true - predicted))

    def families_alone(self, name: str, train: LabelledDecks, check: LabelledDecks) -> dict[str, float]:
        """Return the R² of ridge on each family of features by itself."""
        train = train.head(self.settings.family_decks)
        scores = {}
        for family, columns in self.features.families().items():
            fitted = self.pipeline("ridge", "linear").fit(train.features[:, columns].astype(float), train.truth(name))
            scores[family] = r2(check.truth(name), fitted.predict(check.features[:, columns].astype(float)))
        return scores

    def samples_anew(self, train: LabelledDecks, check: LabelledDecks) -> tuple[Sample, Sample]:
        """Learn the walk from nothing, for a point of the learning curve."""
        walk = self.walk(train)
        return self.sample(walk, train), self.sample(walk, check)


def score_anew(pipeline: Pipeline, name: str, train: Sample, check: Sample) -> float:
    fitted = clone(pipeline).fit(train.columns, train.truth(name))
    return r2(check.truth(name), fitted.predict(check.columns))
