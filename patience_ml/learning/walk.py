"""A small network that learns the walk's steps. Stored pipelines name this module, so it stays.

It is shared by all deals, and predicts each one's step from its window. The walk gives it a label
a deal where the score gives one a deck, and each is far less noisy. It holds no piles.
"""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.neural_network import MLPRegressor

from patience_ml._types import Array, FeatureMatrix, Progress, silent
from patience_ml.decks.pack import ACE, PILES
from patience_ml.games.subject import FeatureSet

_CHUNK = 2000
_RATE = 1.5e-3
_AVERAGED_SHARE = 8


class WalkSize(NamedTuple):
    layers: tuple[int, ...]
    passes: int
    batch: int


_SMALL = WalkSize((128, 64), passes=2, batch=520)
_LARGE = WalkSize((256, 128, 64), passes=1, batch=1040)
_LARGE_FROM = 500_000


class WalkForecast(TransformerMixin, BaseEstimator):
    """Replace the single cards' columns by the predicted steps of the walk, and their sum.

    `cards` holds the columns of the cards' ranks, suits and beaten flags.
    """

    batch = 520  # For the pipelines that were stored without one.

    def __init__(
        self, cards: tuple[tuple[int, ...], ...], layers: tuple[int, ...] = (128, 64), passes: int = 2, batch: int = 520
    ) -> None:
        self.cards = cards
        self.layers = layers
        self.passes = passes
        self.batch = batch

    def fit(self, X: FeatureMatrix, y: Array, progress: Progress = silent) -> Self:
        """Fit on features and walks, a few thousand decks at a time."""
        steps = np.diff(y, axis=1, prepend=np.int8(-PILES))
        self.mean_step_ = float(steps.mean())
        size = min(_CHUNK, max(1, len(X) // 20))
        starts = list(range(0, len(X), size)) * self.passes
        network = MLPRegressor(
            hidden_layer_sizes=self.layers, alpha=0, learning_rate_init=_RATE, shuffle=False, random_state=0
        )
        # scikit-learn's Adam keeps one step size; averaging the last weights stands in for its decay.
        averaged = max(1, len(starts) // _AVERAGED_SHARE)
        last_weights = []
        for done, start in enumerate(starts, 1):
            targets = steps[start : start + size].ravel().astype(np.float32) - self.mean_step_
            network.set_params(batch_size=min(len(targets), self.batch))
            network.partial_fit(windows(X[start : start + size], self.cards), targets)
            if done > len(starts) - averaged:
                last_weights.append([weights.copy() for weights in network.coefs_ + network.intercepts_])
            progress("Learning the walk", done, len(starts))
        means = [sum(versions) / averaged for versions in zip(*last_weights, strict=True)]
        layers = len(network.coefs_)
        network.coefs_ = means[:layers]
        network.intercepts_ = means[layers:]
        self.network_ = network
        return self

    def step_network(self) -> MLPRegressor:
        """Return the network with the mean step added to its output."""
        network = copy.copy(self.network_)
        network.intercepts_ = [*network.intercepts_[:-1], network.intercepts_[-1] + self.mean_step_]
        return network

    def transform(self, X: FeatureMatrix) -> Array:
        return walk_columns(X, self.cards, self.step_network().predict)


def untrained_walk(features: FeatureSet, decks: int) -> WalkForecast:
    """Return a forecast of the size that suits so many training decks."""
    cards = tuple(tuple(features.indices(names)) for names in features.card_grid or ())
    return WalkForecast(cards, *(_LARGE if decks >= _LARGE_FROM else _SMALL))


_WINDOW = 5
_DECKS_AT_A_TIME = 256

_DEAL_OF = np.arange(_WINDOW * PILES) // PILES
_EARLIER, _LATER = np.nonzero(_DEAL_OF[:, None] < _DEAL_OF)
"""Every pair of places in a window that belong to different deals."""
_DEAL_WEIGHTS = PILES * 2.0 ** np.arange(_WINDOW)

CardColumns = Sequence[Sequence[int]]
"""The columns of the cards' ranks, of their suits and of their beaten flags."""


def windows(features: FeatureMatrix, card_columns: CardColumns) -> Array:
    """Return a row for each deal of each deck."""
    ranks, suits, beaten = (features[:, columns].astype(np.int16) for columns in card_columns)
    count = len(features)
    deals = ranks.shape[1] // PILES
    codes = (32 * (suits + 1) + ranks) * (1 - beaten)  # Suits lie 32 apart, and a beaten card is a blank.
    padded = np.pad(codes, ((0, 0), ((_WINDOW - 1) * PILES, 0))).reshape(count, -1, PILES)
    cards = padded[:, np.arange(deals)[:, None] + np.arange(_WINDOW)]  # [deck, deal, deal of its window, pile]
    # The piles are nearly interchangeable, so sorting them spares the network 24 copies of each pattern.
    keys = ((cards == 0) * _DEAL_WEIGHTS[:, None]).sum(axis=2) - np.arange(PILES)
    cards = np.take_along_axis(cards, np.argsort(-keys)[:, :, None], axis=3).reshape(count * deals, -1)
    rises = cards.take(_LATER, axis=1) - cards.take(_EARLIER, axis=1)
    same_suit = np.abs(rises) < 13
    rank = cards % 32
    which_deal = np.tile(np.eye(deals, dtype=bool), (count, 1))
    parts = [same_suit & (rises > 0), same_suit & (rises < 0), cards == 0, rank == ACE, rank / np.float32(16)]
    return np.concatenate([*parts, which_deal], axis=1, dtype=np.float32)


def walk_columns(features: FeatureMatrix, card_columns: CardColumns, step_of: Callable[[Array], Array]) -> Array:
    """Replace the single cards' columns by each deal's predicted step, and their sum."""
    chunks = np.split(features, range(_DECKS_AT_A_TIME, len(features), _DECKS_AT_A_TIME))
    steps = np.concatenate([step_of(windows(chunk, card_columns)) for chunk in chunks]).reshape(len(features), -1)
    others = np.delete(features, np.ravel(card_columns), axis=1)
    return np.concatenate([others, steps, steps.sum(axis=1, keepdims=True)], axis=1, dtype=np.float32)
