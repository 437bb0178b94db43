"""The score from deal to deal as a Markov chain, as "Solving Patience" proposes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._errors import SettingError, count_of, seed_of, whole_number
from patience_ml._progress import log
from patience_ml._types import Array, Row, frame
from patience_ml._workers import fitting_workers, spans
from patience_ml.decks.pack import PILES
from patience_ml.games.catalogue import game_of, heading
from patience_ml.games.game import Game
from patience_ml.games.patience.policies import StandardPlayer
from patience_ml.learning.metrics import r2

_BATCH = 100_000
_GAMES = 2_000_000


def walker(game: Game) -> StandardPlayer:
    """Return the player whose score after each deal makes the walk."""
    player = game.player(None)
    if not isinstance(player, StandardPlayer):
        raise SettingError(f"{game.name} has no deals, so it has no walk to forecast")
    return player


@dataclass(frozen=True)
class Chain:
    """`counts[d, a, b]` games went from `scores[a]` after deal d to `scores[b]` after the next."""

    scores: Array
    counts: Array

    @classmethod
    def fit(cls, game: Game, seed: int, count: int | None) -> "Chain":
        """Count the standard policy's steps. Before the first deal the table is empty."""
        player = walker(game)
        scores = np.arange(len(game.pack) + 1) - player.suits
        deals = -(-len(game.pack) // PILES)
        counts = np.zeros((deals, len(scores) ** 2), np.int64)
        for span in spans(0, count_of(count, _GAMES), _BATCH):
            walks = player.walks(game.pack.shuffles(seed_of(seed), *span))
            left = np.pad(walks.astype(int) + player.suits, ((0, 0), (1, 0)))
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


def _checks(game: Game, chain: Chain, seed: int, start: int, count: int) -> Iterator[Row]:
    """Test the chain on unseen games, and measure what the score alone leaves out."""
    player = walker(game)
    heights = player.heights(game.pack.shuffles(seed, start, count), PILES)
    left = np.pad(heights.sum(axis=2), ((0, 0), (1, 0)))
    walks = left - player.suits
    finals = walks[:, -1].astype(float)
    half = count // 2
    for deal in range(1, walks.shape[1] - 1):
        matrix = chain.finals(deal)
        came = left[:, deal], left[:, -1]
        below = (np.cumsum(matrix, axis=1) - matrix)[came]
        # The share of each game's probability step that lies between 10% and 90%, as scores are whole.
        step = np.maximum(matrix[came], 1e-12)
        inside = (np.clip(below + step, 0.1, 0.9) - np.clip(below, 0.1, 0.9)) / step
        score = walks[:, [deal]]
        yield {
            **heading(game),
            "deal": deal,
            "r2_chain": r2(finals[half:], (matrix @ chain.scores)[left[half:, deal]]),
            "coverage": float(inside.mean()),
            "r2_score": _gain(score, finals),
            "r2_with_previous": _gain(np.hstack([score, walks[:, [deal - 1]]]), finals),
            "r2_with_heights": _gain(np.hstack([score, np.sort(heights[:, deal - 1], axis=1)]), finals),
        }


def transitions(game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any) -> pd.DataFrame:
    """Return the transition matrices of the standard policy's score, a row for each entry above zero."""
    chosen = game_of(game, **rules)
    chain = Chain.fit(chosen, seed, count)
    deals, befores, afters = entries = np.nonzero(chain.counts)
    columns = {"deal": deals + 1, "score_before": chain.scores[befores], "score_after": chain.scores[afters]}
    return pd.DataFrame(
        {**heading(chosen), **columns, "probability": chain.transitions[entries], "games": chain.counts[entries]}
    )


def forecast(
    after_deal: int, score: int, game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any
) -> pd.DataFrame:
    """Return the chance of each final score, given the score after a deal, under the standard policy."""
    chosen = game_of(game, **rules)
    chain = Chain.fit(chosen, seed, count)
    chances, seen = chain.forecast(
        whole_number("the deal", after_deal, 1, len(chain.counts)), whole_number("score", score, -4, 52)
    )
    if seen < 100:
        log.warning("Only %d of the games were in this state: raise --count for a steadier forecast.", seen)
    possible = chances > 0
    finals = pd.DataFrame({**heading(chosen), "final_score": chain.scores[possible], "probability": chances[possible]})
    return finals.assign(at_most=finals["probability"].cumsum().clip(upper=1))


def check_forecast(game: str = "patience", *, count: int | None = None, seed: int = 0, **rules: Any) -> pd.DataFrame:
    """Test the chain on unseen games, deal by deal, and measure how far the score is from a Markov state."""
    chosen = game_of(game, **rules)
    chain = Chain.fit(chosen, seed, count)
    fitted = int(chain.counts[0].sum())
    with fitting_workers(1) as on:
        return on.run(frame, _checks(chosen, chain, seed, fitted, max(1000, min(400_000, fitted // 5))))
