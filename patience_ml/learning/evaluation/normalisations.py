"""Which of the paper's two normalisations is better: one experiment on the same decks, with intervals."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.subject import Subject
from patience_ml.learning.evaluation.metrics import Measures, Metric, measure, r2
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.scaling import NORMALISATIONS
from patience_ml.learning.transformers import Normaliser

_MOST_DECKS = 20_000
_FEWEST_DECKS = 500
_LINEAR, _LOG_UNIFORM = NORMALISATIONS
_SCORES: dict[str, Metric] = {
    _LINEAR: lambda true, both: r2(true, both[:, 0]),
    _LOG_UNIFORM: lambda true, both: r2(true, both[:, 1]),
    "difference": lambda true, both: r2(true, both[:, 0]) - r2(true, both[:, 1]),
}


class Comparison(NamedTuple):
    target: str
    fitted: int
    tested: int
    r2: Measures
    """By normalisation, and the `difference`, linear minus log-uniform, resampled deck by deck."""


def compare(subject: Subject, decks: LabelledDecks) -> list[Comparison]:
    """Fit ridge regression on half of some decks under each normalisation, and test it on the other half.

    Only the candidate that training keeps is stored, so the two have to be fitted again.
    """
    if len(decks) < _FEWEST_DECKS:
        return []
    decks = decks.head(_MOST_DECKS)
    features = subject.features
    columns = decks.features[:, features.indices(features.amounts)].astype(float)
    comparisons = []
    for target in subject.targets:
        if target.is_chance:
            continue
        true = decks.truth(target.name)
        fitting, testing = np.array_split(np.flatnonzero(~np.isnan(true)), 2)
        predictions = []
        for kind in NORMALISATIONS:
            pipeline = make_pipeline(Normaliser(kind), Ridge(FeatureSettings.ridge_alpha, solver="cholesky"))
            predictions.append(pipeline.fit(columns[fitting], true[fitting]).predict(columns[testing]))
        scores = measure(_SCORES, true[testing], np.column_stack(predictions))
        comparisons.append(Comparison(target.name, len(fitting), len(testing), scores))
    return comparisons
