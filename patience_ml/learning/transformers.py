"""The public scikit-learn transformers. Stored pipelines name this module, so it stays."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml._types import Array
from patience_ml.decks.check import Reading
from patience_ml.decks.reader import read_decks
from patience_ml.games.catalogue import game_named
from patience_ml.learning.scaling import NORMALISATIONS, normalise


class DeckFeatures(TransformerMixin, BaseEstimator):
    """Turn decks into named features. It learns nothing from the decks that it is fitted on.

    Parameters
    ----------
    game : the game whose features are wanted.
    features : names of features or of their families; by default, all.
    encoding : the program whose integer card codes the decks use, if they are integers.
    """

    def __init__(self, game: str = "patience", features: list[str] | None = None, encoding: str | None = None) -> None:
        self.game = game
        self.features = features
        self.encoding = encoding

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters, and fix the columns, so that a pickle outlives later features."""
        self.feature_names_out_ = self._chosen()
        return self

    def _chosen(self) -> list[str]:
        columns = game_named(self.game).subject.features.columns
        if self.features is None:
            return [feature.name for feature in columns]
        chosen = []
        for wanted in [self.features] if isinstance(self.features, str) else self.features:
            names = [feature.name for feature in columns if wanted in (feature.name, feature.family)]
            if not names:
                raise SettingError(f"{self.game} has no feature or family {wanted!r}: see `patience-ml features`")
            chosen += names
        return list(dict.fromkeys(chosen))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(getattr(self, "feature_names_out_", None) or self._chosen(), object)

    def transform(self, X: Any) -> Array:
        """Return a row for each deck: text, a row of cards, or a DataFrame's `deck` column."""
        game = game_named(self.game)
        decks = []
        source = X.to_frame("deck") if isinstance(X, pd.Series) else X
        for entry in read_decks(source, Reading(game.pack, self.encoding)):
            if isinstance(entry, DeckError):
                raise entry
            decks.append(entry.cards)
        features = game.subject.features
        values = features.compute(np.array(decks, np.uint8))
        return values[:, features.indices(self.get_feature_names_out())].astype(np.float32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        return tags


class Normaliser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale each column to [0, 1] between the lowest and highest values seen in `fit`.

    Parameters
    ----------
    kind : "linear" for (x - low) / (high - low), or "log-uniform" for
        log(1 + x - low) / log(1 + high - low).
    """

    def __init__(self, kind: str = "linear") -> None:
        self.kind = kind

    def fit(self, X: Any, y: Any = None) -> Self:
        one_of("kind", self.kind, NORMALISATIONS)
        values = validate_data(self, X, dtype=[np.float64, np.float32])
        self.low_, self.high_ = values.min(axis=0), values.max(axis=0)
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return normalise(values, self.low_, self.high_, self.kind)
