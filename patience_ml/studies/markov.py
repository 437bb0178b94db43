"""The score from deal to deal as a Markov chain, as "Solving Patience" proposes."""

from dataclasses import dataclass

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Record
from patience_ml._workers import spans
from patience_ml.games.patience import lanes
from patience_ml.games.patience.cards import CODES, PILES
from patience_ml.games.patience.game import Patience
from patience_ml.learning.metrics import r2

_BATCH = 100_000


@dataclass(frozen=True)
class Chain:
    """`counts[d, a, b]` games went from `scores[a]` after deal d to `scores[b]` after the next."""

    scores: Array
    counts: Array

    @classmethod
    def fit(cls, game: Patience, seed: int, count: int) -> "Chain":
        """Count the standard policy's steps. Before the first deal the table is empty."""
        scores, deals = np.arange(len(game.pack) + 1) - game.suits, -(-len(game.pack) // 4)
        counts = np.zeros((deals, len(scores) ** 2), np.int64)
        for span in spans(0, count, _BATCH):
            left = np.pad(game.walks(game.pack.shuffles(seed, *span)).astype(int) + game.suits, ((0, 0), (1, 0)))
            for deal in range(deals):
                counts[deal] += np.bincount(left[:, deal] * len(scores) + left[:, deal + 1], minlength=counts.shape[1])
        return cls(scores, counts.reshape(deals, len(scores), len(scores)))

    @property
    def transitions(self) -> Array:
        """Return each deal's transition matrix. A score that never came has a row of zeros."""
        return self.counts / np.maximum(self.counts.sum(axis=2, keepdims=True), 1)

    def finals(self, deal: int) -> Array:
        """Return the chance of each final score from each score after a deal."""
        matrix = np.eye(len(self.scores))
        for transition in self.transitions[deal:]:
            matrix = matrix @ transition
        return matrix

    def forecast(self, deal: int, score: int) -> tuple[Array, int]:
        """Return the chance of each final score, and how many games were in this state."""
        seen = self.counts[deal - 1].sum(axis=0)
        if score not in self.scores[seen > 0]:
            low, high = self.scores[seen > 0][[0, -1]]
            raise SettingError(
                f"no game of {seen.sum():,} had a score of {score} after deal {deal}: they ran from {low} to {high}"
            )
        state = score - self.scores[0]
        return self.finals(deal)[state], int(seen[state])


def _gain(states: Array, finals: Array) -> float:
    """Return the R² on the second half of some games of a model fitted on the first."""
    from sklearn.ensemble import HistGradientBoostingRegressor  # Slow to import, and a forecast needs none.

    half = len(states) // 2
    model = HistGradientBoostingRegressor(max_iter=40, learning_rate=0.25, early_stopping=False, min_samples_leaf=200)
    return r2(finals[half:], model.fit(states[:half], finals[:half]).predict(states[half:]))


def check(game: Patience, chain: Chain, seed: int, start: int, count: int) -> list[Record]:
    """Test the chain on unseen games, and measure what the score alone leaves out."""
    heights = lanes.cards_left(game.pack.shuffles(seed, start, count), CODES, game.rules.any_card_moves, PILES)
    walks = np.pad(heights.sum(axis=2), ((0, 0), (1, 0))) - game.suits
    finals, rows, half = walks[:, -1].astype(float), [], count // 2
    for deal in range(1, walks.shape[1] - 1):
        states, ends, matrix = walks[:, deal] + game.suits, walks[:, -1] + game.suits, chain.finals(deal)
        below = (np.cumsum(matrix, axis=1) - matrix)[states, ends]
        # The share of each game's probability step that lies between 10% and 90%, as scores are whole.
        step = np.maximum(matrix[states, ends], 1e-12)
        inside = (np.clip(below + step, 0.1, 0.9) - np.clip(below, 0.1, 0.9)) / step
        score, previous, piles = walks[:, [deal]], walks[:, [deal - 1]], np.sort(heights[:, deal - 1], axis=1)
        rows.append(
            {
                "deal": deal,
                "r2_chain": r2(finals[half:], (matrix @ chain.scores)[states][half:]),
                "coverage": float(inside.mean()),
                "r2_score": _gain(score, finals),
                "r2_with_previous": _gain(np.hstack([score, previous]), finals),
                "r2_with_heights": _gain(np.hstack([score, piles]), finals),
            }
        )
    return rows
