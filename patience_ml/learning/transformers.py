"""The public scikit-learn transformers. Stored pipelines name this module, so it stays."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from patience_ml._errors import SettingError, one_of, whole_number
from patience_ml._types import Array, Decks
from patience_ml.decks.pack import PILES
from patience_ml.decks.reader import columns_in, decks_of_rows
from patience_ml.games.catalogue import describe, game_named
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.learning.walk import WalkForecast, untrained_walk
from patience_ml.scaling import NORMALISATIONS, normalise, restore

DeckFunction = Callable[[list[Any]], float | Sequence[float] | Array]
"""It is given a deck's cards, the first dealt first."""
OWN_FAMILY = "your own"
_FLOATS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


def feature_names(game: Game, wanted: Iterable[str]) -> list[str]:
    """Return the features that some names of features or of families stand for."""
    chosen = []
    for one in wanted:
        if callable(one):
            raise SettingError("features takes names: give a function of your own as extra={'its name': function}")
        names = [feature.name for feature in game.subject.features.columns if one in (feature.name, feature.family)]
        if one == "default":
            names = game.subject.features.default
        if not names:
            raise SettingError(f"{game.name} has no feature or family {one!r}: see `patience-ml features`")
        chosen += names
    return list(dict.fromkeys(chosen))


def standard_walks(game: Game, decks: Decks) -> Array:
    """Play the decks by the default policy, and return the score after each deal, a deck a row."""
    return np.array([played.walk for played in game.player(None).results(decks, Run())], np.int8)


class _OfOnePack(TransformerMixin, BaseEstimator):
    game: str
    encoding: str | None
    # These defaults, and the subclasses', serve the pipelines that were stored without them.
    ranks: int | None = None
    suits: int | None = None
    pack: str | None = None

    def chosen_game(self) -> Game:
        return game_named(self.game, ranks=self.ranks, suits=self.suits, pack=self.pack)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def _decks(self, X: Any) -> Decks:
        game = self.chosen_game()
        if isinstance(X, pd.DataFrame) and "deck" not in X and not set(X).isdisjoint(game.subject.features.names):
            raise SettingError(
                f"{type(self).__name__} takes decks, and this is a table of features: "
                "give it the `deck` column, or give the features to the steps after it, as in pipeline[1:]"
            )
        return decks_of_rows(game.pack, X, self.encoding)


class DeckFeatures(_OfOnePack):
    """Turn decks into named features. It learns nothing from the decks that it is fitted on.

    Parameters
    ----------
    game : the game whose features are wanted.
    features : names of features or of their families, or "default" for those that our own pipeline uses.
        Without it, all.
    encoding : the program whose integer card codes the decks use, if they are integers.
    extra : features of your own, by name. Each is a function from a list of cards to a number, or to
        several, which become the columns `name_1`, `name_2` and so on. The first dealt card comes
        first, as in ["JD", "2D", ...], or in No-Deal [11, 2, ...].
    ranks, suits, pack : another pack than the usual 52 cards.
    """

    extra: Mapping[str, DeckFunction] | None = None

    def __init__(
        self,
        game: str = "patience",
        features: list[str] | None = None,
        encoding: str | None = None,
        extra: Mapping[str, DeckFunction] | None = None,
        *,
        ranks: int | None = None,
        suits: int | None = None,
        pack: str | None = None,
    ) -> None:
        self.game = game
        self.features = features
        self.encoding = encoding
        self.extra = extra
        self.ranks = ranks
        self.suits = suits
        self.pack = pack

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters, and fix the columns, so that a pickle outlives later features."""
        self.feature_names_out_ = self._names(X)
        if X is not None:
            self.n_features_in_ = columns_in(X)
        return self

    def _ours(self, game: Game) -> list[str]:
        wanted = [self.features] if isinstance(self.features, str) or callable(self.features) else self.features
        return game.subject.features.names if wanted is None else feature_names(game, wanted)

    def _names(self, X: Any) -> list[str]:
        game = self.chosen_game()
        ours = self._ours(game)
        if self.extra is None:
            return [*ours]
        # Only a deck shows how many numbers each function gives.
        decks = game.pack.shuffles(0, 0, 1) if X is None else self._decks(X)
        return [*ours, *own_columns(game, self.extra, decks[:1], taken=ours)]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(getattr(self, "feature_names_out_", None) or self._names(None), object)

    def functions(self) -> dict[str, str]:
        """Return, for each column that a function in `extra` gives, that function's name."""
        ours = self._ours(self.chosen_game())
        columns = [name for name in self.get_feature_names_out() if name not in ours]
        return {name: name if name in (self.extra or {}) else name.rpartition("_")[0] for name in columns}

    def transform(self, X: Any) -> Array:
        """Return a row for each row given, which is one deck: text, a row of cards, or a DataFrame's `deck`."""
        game = self.chosen_game()
        features = game.subject.features
        decks = self._decks(X)
        ours = self._ours(game)
        own = {} if self.extra is None else own_columns(game, self.extra, decks, taken=ours)
        if fitted := getattr(self, "feature_names_out_", None):
            ours = [name for name in fitted if name in features.names and name not in own]
            if [*ours, *own] != fitted:
                raise SettingError("the features in extra give other columns than they gave in fit: fit again")
        return np.column_stack([features.compute(decks, ours), *own.values()]).astype(float)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class WalkFeatures(_OfOnePack):
    """Turn decks into the named features, with a small network's guess at each deal in place of the single cards.

    The walk is the score after each deal. `fit` plays its decks to get their walks, and trains the
    network to predict each deal's step from the cards. `transform` plays nothing: it gives the named
    features, the predicted steps and their sum.

    Parameters
    ----------
    game : "patience" or "aces-up". No-Deal has no walk.
    encoding : the program whose integer card codes the decks use, if they are integers.
    layers : the widths of the network's hidden layers: (128, 64), or from 500,000 decks (256, 128, 64).
    passes : how often it sees each deck: 2, or from 500,000 decks 1.
    batch : the deals in a step of training: 520, or from 500,000 decks 1,040.
    ranks, suits, pack : another pack than the usual 52 cards.
    """

    layers: Sequence[int] | None = None
    passes: int | None = None
    batch: int | None = None
    forecast_: WalkForecast

    def __init__(
        self,
        game: str = "patience",
        encoding: str | None = None,
        *,
        layers: Sequence[int] | None = None,
        passes: int | None = None,
        batch: int | None = None,
        ranks: int | None = None,
        suits: int | None = None,
        pack: str | None = None,
    ) -> None:
        self.game = game
        self.encoding = encoding
        self.layers = layers
        self.passes = passes
        self.batch = batch
        self.ranks = ranks
        self.suits = suits
        self.pack = pack

    def _size(self) -> dict[str, Any]:
        """Return the parts of the network's size that were given, checked."""
        size: dict[str, Any] = {}
        if self.layers is not None:
            widths = self.layers if isinstance(self.layers, Iterable) else [self.layers]
            size["layers"] = tuple(whole_number("a width in layers", width, 1, 4096) for width in widths)
        if self.passes is not None:
            size["passes"] = whole_number("passes", self.passes, 1, 1000)
        if self.batch is not None:
            size["batch"] = whole_number("batch", self.batch, 1)
        return size

    def fit(self, X: Any, y: Any = None) -> Self:
        game = self.chosen_game()
        features = game.subject.features
        if not game.pack.suited:
            raise SettingError(f"{self.game} has no deals, and so no walk: use DeckFeatures")
        if features.card_grid is None or len(game.pack) % PILES:
            raise SettingError(
                f"WalkFeatures needs whole deals of {PILES} cards, unlike {describe(game)}: use DeckFeatures"
            )
        size = self._size()
        decks = self._decks(X)
        forecast = untrained_walk(features, decks=len(decks)).set_params(**size)
        return self.adopt(forecast.fit(features.compute(decks), standard_walks(game, decks)), features.names)

    def adopt(self, forecast: WalkForecast, names: list[str]) -> Self:
        """Become fitted, with a forecast that was trained on the features of these names."""
        self.forecast_ = forecast
        self.features_ = names
        self.deals_ = len(forecast.cards[0]) // PILES
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        others = np.delete(self.features_, np.ravel(self.forecast_.cards)).tolist()
        steps = [f"predicted_step_{deal}" for deal in range(1, self.deals_ + 1)]
        return np.array([*others, *steps, "predicted_steps"], object)

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.forecast_.transform(self.chosen_game().subject.features.compute(self._decks(X), self.features_))


class Normaliser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale each column to [0, 1] between the lowest and highest values seen in `fit`. NaN passes through.

    Parameters
    ----------
    kind : "linear" for (x - low) / (high - low), or "log-uniform" for
        log(1 + x - low) / log(1 + high - low).
    """

    def __init__(self, kind: str = "linear") -> None:
        self.kind = kind

    def fit(self, X: Any, y: Any = None) -> Self:
        one_of("kind", self.kind, NORMALISATIONS)
        values = validate_data(self, X, **_FLOATS)
        self.low_ = np.nanmin(values, axis=0)
        self.high_ = np.nanmax(values, axis=0)
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return normalise(validate_data(self, X, reset=False, **_FLOATS), self.low_, self.high_, self.kind)

    def inverse_transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return restore(check_array(X, **_FLOATS), self.low_, self.high_, self.kind)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_)


def _values(name: str, function: DeckFunction, decks: list[list[Any]]) -> Array:
    """Return a number for each deck, or a row of them."""
    values: list[Any] = []
    for number, cards in enumerate(decks, 1):
        given: Any = function(cards.copy())  # It may sort or pop them.
        value = given.tolist() if hasattr(given, "tolist") else given
        numbers = value if isinstance(value, list | tuple) else [value]
        if not numbers or not all(map(_is_number, numbers)):
            raise SettingError(
                f"the feature {name!r} must return one number, and gave {given!r:.40} for deck {number}: "
                "for several, return a flat list"
            )
        values.append(np.array(value, float))
        if values[-1].shape != values[0].shape:
            raise SettingError(
                f"the feature {name!r} must return as many numbers for every deck, "
                f"and gave {values[0].size} for deck 1 but {given!r:.40} for deck {number}"
            )
    return np.array(values)


def own_columns(
    game: Game, functions: Mapping[str, DeckFunction], decks: Decks, taken: Collection[str] = ()
) -> dict[str, Array]:
    """Return the functions' columns by name. One that gives several numbers has `name_1`, `name_2` and so on."""
    if not isinstance(functions, Mapping) or not all(isinstance(n, str) and callable(f) for n, f in functions.items()):
        raise SettingError("features of your own are names and functions of a deck, as in {'kings': count_kings}")
    cards = [text.split() for text in game.pack.texts(decks)] if game.pack.suited else decks.tolist()
    columns: dict[str, Array] = {}
    for name, function in functions.items():
        values = _values(name, function, cards)
        new = {name: values} if values.ndim == 1 else {f"{name}_{n}": part for n, part in enumerate(values.T, 1)}
        if clashes := new.keys() & {*taken, *columns}:
            raise SettingError(f"{game.name} already has a feature {min(clashes)!r}: give yours another name")
        columns |= new
    return columns
