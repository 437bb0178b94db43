"""The public scikit-learn transformers. Stored pipelines name this module, so it stays."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from patience_ml._errors import DeckError, SettingError, one_of
from patience_ml._jit import expect_decks
from patience_ml._types import Array, Decks
from patience_ml.decks.check import Reading
from patience_ml.decks.reader import read_decks
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.scaling import NORMALISATIONS, normalise
from patience_ml.learning.walk import WalkForecast, untrained_walk

DeckFunction = Callable[[list[Any]], float]
"""From a deck's cards, the first dealt first, to a number."""


def feature_names(game: Game, wanted: Iterable[str]) -> list[str]:
    """Return the features that some names of features or of families stand for."""
    chosen = []
    for one in wanted:
        if callable(one):
            raise SettingError("features takes names: give a function of your own as extra={'its name': function}")
        names = [feature.name for feature in game.subject.features.columns if one in (feature.name, feature.family)]
        if not names:
            raise SettingError(f"{game.name} has no feature or family {one!r}: see `patience-ml features`")
        chosen += names
    return list(dict.fromkeys(chosen))


def standard_walks(game: Game, decks: Decks) -> Array:
    """Play the decks by the default policy, and return the score after each deal, a deck a row."""
    expect_decks(len(decks))
    return np.array([played.walk for played in game.player(None).results(decks, Run())], np.int8)


def decks_of_rows(game: Game, given: Any, encoding: str | None) -> Decks:
    decks = []
    source = given.to_frame("deck") if isinstance(given, pd.Series) else given
    for entry in read_decks(source, Reading(game.pack, encoding)):
        if isinstance(entry, DeckError):
            raise entry
        decks.append(entry.cards)
    return np.array(decks, np.uint8)


def _own_column(name: str, function: DeckFunction, decks: list[list[Any]]) -> list[float]:
    column: list[float] = []
    for number, cards in enumerate(decks, 1):
        value: object = function(cards.copy())  # It may sort or pop them.
        if not isinstance(value, Real | np.bool_):
            raise SettingError(f"the feature {name!r} must return one number, and gave {value!r:.40} for deck {number}")
        column.append(float(value))
    return column


class _TakesDecks(TransformerMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def takes_decks(part: object) -> bool:
    return isinstance(part, _TakesDecks)


class DeckFeatures(_TakesDecks):
    """Turn decks into named features. It learns nothing from the decks that it is fitted on.

    Parameters
    ----------
    game : the game whose features are wanted.
    features : names of features or of their families; by default, all.
    encoding : the program whose integer card codes the decks use, if they are integers.
    extra : features of your own, by name. Each is a function from a list of cards to a number. The
        first dealt card comes first, as in ["JD", "2D", ...], or in No-Deal [11, 2, ...].
    """

    extra: Mapping[str, DeckFunction] | None = None  # For the pipelines that were stored without one.

    def __init__(
        self,
        game: str = "patience",
        features: list[str] | None = None,
        encoding: str | None = None,
        extra: Mapping[str, DeckFunction] | None = None,
    ) -> None:
        self.game = game
        self.features = features
        self.encoding = encoding
        self.extra = extra

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters, and fix the columns, so that a pickle outlives later features."""
        self.feature_names_out_ = self._chosen()
        return self

    def _chosen(self) -> list[str]:
        game = game_named(self.game)
        wanted = [self.features] if isinstance(self.features, str) or callable(self.features) else self.features
        ours = game.subject.features.names if wanted is None else feature_names(game, wanted)
        extra = {} if self.extra is None else self.extra
        if not isinstance(extra, Mapping) or not all(isinstance(n, str) and callable(f) for n, f in extra.items()):
            raise SettingError("extra takes names and functions of a deck, as in extra={'kings': count_kings}")
        if taken := set(extra) & set(ours):
            raise SettingError(f"{self.game} already has a feature {min(taken)!r}: give yours another name")
        return [*ours, *extra]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(getattr(self, "feature_names_out_", None) or self._chosen(), object)

    def transform(self, X: Any) -> Array:
        """Return a row for each deck: text, a row of cards, or a DataFrame's `deck` column."""
        game = game_named(self.game)
        features = game.subject.features
        names = self.get_feature_names_out()
        extra = self.extra or {}
        decks = decks_of_rows(game, X, self.encoding)
        values = features.compute(decks)[:, features.indices(name for name in names if name not in extra)]
        if extra:
            cards = [text.split() for text in game.pack.texts(decks)] if game.pack.suited else decks.tolist()
            values = np.column_stack([values, *(_own_column(name, extra[name], cards) for name in extra)])
        return values.astype(np.float32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class WalkFeatures(_TakesDecks):
    """Turn decks into the columns that our own features model ends on, so that yours can start level with it.

    The walk is the score after each deal. `fit` plays its decks to get their walks, and trains a small
    network to predict each deal's step from the cards. `transform` plays nothing: it gives the named
    features, with the 13 predicted steps and their sum in place of the single cards.

    Parameters
    ----------
    game : "patience" or "aces-up". No-Deal has no walk.
    encoding : the program whose integer card codes the decks use, if they are integers.
    """

    forecast_: WalkForecast

    def __init__(self, game: str = "patience", encoding: str | None = None) -> None:
        self.game = game
        self.encoding = encoding

    def fit(self, X: Any, y: Any = None) -> Self:
        game = game_named(self.game)
        features = game.subject.features
        if features.card_grid is None:
            raise SettingError(f"{self.game} has no deals, and so no walk: use DeckFeatures")
        decks = decks_of_rows(game, X, self.encoding)
        walks = standard_walks(game, decks)
        self.forecast_ = untrained_walk(features, FeatureSettings(), len(decks)).fit(features.compute(decks), walks)
        self.features_ = features.names
        self.deals_ = walks.shape[1]
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        others = np.delete(self.features_, np.ravel(self.forecast_.cards)).tolist()
        steps = [f"predicted_step_{deal}" for deal in range(1, self.deals_ + 1)]
        return np.array([*others, *steps, "predicted_steps"], object)

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        game = game_named(self.game)
        features = game.subject.features
        values = features.compute(decks_of_rows(game, X, self.encoding))
        return self.forecast_.transform(values[:, features.indices(self.features_)])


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
