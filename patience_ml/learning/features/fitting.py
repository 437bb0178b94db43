"""Fitting the parts of a features model with scikit-learn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

from patience_ml._types import Array, Labels
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.feature_set import FeatureSet
from patience_ml.games.subject import Target
from patience_ml.learning.evaluation.metrics import r2, rmse
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.store.card import Candidate
from patience_ml.learning.transformers import Normaliser


class Sample(NamedTuple):
    """What the last estimator sees of some decks, and their labels."""

    columns: Array
    labels: Labels

    def truth(self, name: str) -> Array:
        return self.labels[name].astype(float)

    def head(self, count: int) -> "Sample":
        return Sample(self.columns[:count], {name: values[:count] for name, values in self.labels.items()})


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

    @property
    def names(self) -> list[str]:
        return self.features.amounts

    def sample(self, decks: LabelledDecks) -> Sample:
        columns = decks.features[:, self.features.indices(self.names)]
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
        for family, columns in self.features.families(self.names).items():
            fitted = self.pipeline("ridge", "linear").fit(train.features[:, columns].astype(float), train.truth(name))
            scores[family] = r2(check.truth(name), fitted.predict(check.features[:, columns].astype(float)))
        return scores


def score_anew(pipeline: Pipeline, name: str, train: Sample, check: Sample) -> float:
    fitted = clone(pipeline).fit(train.columns, train.truth(name))
    return r2(check.truth(name), fitted.predict(check.columns))
