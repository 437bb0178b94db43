"""A network that learns the walk's steps. Stored pipelines name this module, so it stays.

One small network, shared by all deals, sees how the cards of a deal and of the four before it
compare, and predicts that deal's step. The walk gives it thirteen labels a deck where the score
gives one, and each is far less noisy. It holds no piles: it sees pairs of cards, and nothing else.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.neural_network import MLPRegressor

from patience_ml._types import Array, Progress, silent

WINDOW, PILES = 5, 4
ACE = 14
_CHUNK = 2000

EARLIER, LATER = np.nonzero(np.arange(WINDOW * PILES)[:, None] // PILES < np.arange(WINDOW * PILES) // PILES)
"""Every pair of places in a window that belong to different deals."""
ROW_WEIGHTS = PILES * 2.0 ** np.arange(WINDOW)


def window_places(deals: int) -> Array:
    """Return `[deal, row, pile]`: indices into a deck with four deals of blanks before it."""
    rows = np.arange(deals)[:, None] + np.arange(WINDOW)
    return rows[:, :, None] * PILES + np.arange(PILES)


def windows(ranks: Array, suits: Array, beaten: Array) -> Array:
    """Return the network's input, a row for each deal of each deck. `export` has its ONNX twin."""
    count, deals = len(ranks), ranks.shape[1] // PILES
    # Suits lie 32 apart, and a card beaten in its own deal is a blank.
    codes = ((32 * (suits.astype(np.int16) + 1) + ranks) * (1 - beaten)).astype(np.int16)
    cards = np.pad(codes, ((0, 0), ((WINDOW - 1) * PILES, 0)))[:, window_places(deals)]
    # The piles are nearly interchangeable, so sorting them spares the network 24 copies of each pattern.
    keys = ((cards == 0) * ROW_WEIGHTS[:, None]).sum(axis=2) - np.arange(PILES)
    cards = np.take_along_axis(cards, np.argsort(-keys)[:, :, None], axis=3).reshape(count * deals, -1)
    gaps, rank = cards.take(LATER, axis=1) - cards.take(EARLIER, axis=1), cards % 32
    close = np.abs(gaps) < 13
    parts = [close & (gaps > 0), close & (gaps < 0), cards == 0, rank == ACE, rank / np.float32(16)]
    return np.concatenate([*parts, np.tile(np.eye(deals, dtype=bool), (count, 1))], axis=1, dtype=np.float32)


class WalkForecast(TransformerMixin, BaseEstimator):
    """Replace the single cards' columns by the predicted steps of the walk, and their sum.

    `cards` holds the columns of the cards' ranks, suits and beaten flags.
    """

    def __init__(
        self, cards: tuple[tuple[int, ...], ...], layers: tuple[int, ...] = (128, 64), passes: int = 2
    ) -> None:
        self.cards = cards
        self.layers = layers
        self.passes = passes

    def _windows(self, features: Array) -> Array:
        return windows(*(features[:, columns] for columns in self.cards))

    def fit(self, X: Array, y: Array, progress: Progress = silent) -> Self:
        """Fit on features and walks, a few thousand decks at a time."""
        steps = np.diff(y, axis=1, prepend=np.int8(-PILES))
        self.kept_ = np.setdiff1d(np.arange(X.shape[1]), self.cards)
        self.mean_step_ = float(steps.mean())
        size = min(_CHUNK, max(1, len(X) // 20))
        starts = list(range(0, len(X), size)) * self.passes
        network = MLPRegressor(
            hidden_layer_sizes=self.layers, alpha=0, learning_rate_init=1.5e-3, shuffle=False, random_state=0
        )
        sums: list[Any] = []
        settling = max(1, len(starts) // 8)
        for done, start in enumerate(starts, 1):
            targets = steps[start : start + size].ravel().astype(np.float32) - self.mean_step_
            network.set_params(batch_size=min(len(targets), 520 if len(X) < 500_000 else 1040))
            network.partial_fit(self._windows(X[start : start + size]), targets)
            # scikit-learn's Adam keeps one step size; averaging the last weights stands in for its decay.
            if done > len(starts) - settling:
                weights = network.coefs_ + network.intercepts_
                sums = [total + new for total, new in zip(sums or [0] * len(weights), weights, strict=True)]
            progress("Learning the walk", done, len(starts))
        means, layers = [total / settling for total in sums], len(network.coefs_)
        network.coefs_, network.intercepts_ = means[:layers], means[layers:]
        self.network_ = network
        return self

    def transform(self, X: Array) -> Array:
        chunks = [self.network_.predict(self._windows(X[start : start + _CHUNK])) for start in range(0, len(X), _CHUNK)]
        steps = np.concatenate(chunks).reshape(len(X), -1) + self.mean_step_
        return np.concatenate([X[:, self.kept_], steps, steps.sum(axis=1, keepdims=True)], axis=1, dtype=np.float32)
