"""Many games, kept only as counts, so that memory stays constant."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._errors import count_of, path_of, seed_of
from patience_ml._progress import log, shown
from patience_ml._types import Array, Fields, Progress, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.games.catalogue import describe, game_of, heading, run_of
from patience_ml.games.game import Game, Policy
from patience_ml.games.players import Player, Run
from patience_ml.studies import simulation
from patience_ml.studies.winnability import Z, wilson


@dataclass(frozen=True)
class Moments:
    """A distribution's summary, from how often each value came."""

    count: int
    mean: float
    sd: float
    mean_error: float
    sd_error: float

    @classmethod
    def of(cls, counts: Counter[int]) -> "Moments":
        values, weights = np.array(sorted(counts.items()), float).T
        count = counts.total()
        mean = float(values @ weights / count)
        second, fourth = (float((values - mean) ** power @ weights / count) for power in (2, 4))
        sd = math.sqrt(second * count / max(count - 1, 1))
        # The delta method, as these outcomes are far from normal.
        sd_error = math.sqrt(max(fourth - second**2, 0) / count) / (2 * sd) if sd else 0.0
        return cls(count, mean, sd, sd / math.sqrt(count), sd_error)


@dataclass
class Tally:
    """One policy's games."""

    outcomes: Counter[int] = field(default_factory=Counter)
    differences: Counter[int] = field(default_factory=Counter)  # From the first policy, deck by deck.
    events: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.outcomes += other.outcomes
        self.differences += other.differences
        self.events += other.events

    def explains(self, first: "Tally") -> float | None:
        """Return the share of the first policy's variance that a straight line through these outcomes explains."""
        ours, theirs, apart = (Moments.of(one).sd ** 2 for one in (self.outcomes, first.outcomes, self.differences))
        covariance = (ours + theirs - apart) / 2
        return covariance**2 / (ours * theirs) if ours and theirs else None

    def summary(self, first: "Tally") -> Fields:
        outcome = Moments.of(self.outcomes)
        difference = Moments.of(self.differences)
        low, high = wilson(self.events["won"], outcome.count, self.events["undecided"])
        record: Fields = {"games": outcome.count}
        for name, value, error in (
            ("mean", outcome.mean, outcome.mean_error),
            ("sd", outcome.sd, outcome.sd_error),
            ("difference", difference.mean, difference.mean_error),
        ):
            record |= {name: value, f"{name}_low": value - Z * error, f"{name}_high": value + Z * error}
        return {
            **record,
            "wins": self.events["won"],
            "win_rate": self.events["won"] / outcome.count,
            "win_rate_low": low,
            "win_rate_high": high,
            "undecided": self.events["undecided"],
            "unproven": self.events["unproven"],
            "distribution": dict(sorted(self.outcomes.items())),
            "same": self.differences[0] / outcome.count,
            "variance_explained": self.explains(first),
        }


def counted(values: Array) -> Counter[int]:
    lowest = int(values.min())
    counts = np.bincount(values.astype(np.int64) - lowest)
    return Counter({lowest + int(value): int(counts[value]) for value in np.flatnonzero(counts)})


def _batch(game: Game, players: Sequence[Player], seed: int, run: Run, count: int) -> list[Tally]:
    decks = game.pack.shuffles(seed, run.first, count)
    played = [player.outcomes(decks, run) for player in players]
    return [
        Tally(
            counted(values),
            counted(values - played[0].values),
            Counter(won=int(won.sum()), undecided=int((may_win & ~won).sum()), unproven=int((~proven).sum())),
        )
        for values, won, may_win, proven in played
    ]


def tallies_of(
    game: Game, players: Sequence[Player], seed: int, count: int, run: Run, on: Workers, progress: Progress
) -> list[Tally]:
    """Let each player play the same shuffles of a seed."""
    size = min(player.batch for player in players)
    tallies = [Tally() for _ in players]
    tasks = ((game, players, seed, run._replace(first=start), some) for start, some in spans(0, count, size))
    for batch in on.map(_batch, tasks):
        for tally, part in zip(tallies, batch, strict=True):
            tally.add(part)
        progress(f"Playing {game.name}", tallies[0].outcomes.total(), count)
    return tallies


def simulate(
    game: str = "patience",
    count: int | None = None,
    *,
    policy: Policy | Sequence[Policy] | None = None,
    seed: int = 0,
    policy_seed: int = 0,
    figure: str | Path | None = None,
    max_nodes: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Play the same shuffles by one or more policies, and return a row for each, with 95% intervals.

    A policy is a name or a function, as in `play`. `difference` is from the first policy, deck by
    deck. `same` is the share of decks on which the two end alike, and `variance_explained` the share of the
    first's variance that a straight line through this one explains.

    By default `count` is as many as take some seconds. `figure` is a file for the histogram.
    """
    chosen = game_of(game, **rules)
    policies: list[Any] = (list(policy) if isinstance(policy, list | tuple) else [policy]) or [None]
    players = [chosen.player(one) for one in policies]
    names = [getattr(one, "__name__", "function") if callable(one) else chosen.policy_name(one) for one in policies]
    usual = min(10_000 if callable(one) else 100 * player.batch for one, player in zip(policies, players, strict=True))
    count = count_of(count, min(1_000_000, usual), 2)
    run = run_of(chosen, max_nodes, policy_seed)
    with workers(1 if any(map(callable, policies)) else jobs, scheduler) as on, shown(progress) as update:
        tallies = simulation.tallies_of(chosen, players, seed_of(seed), count, run, on, update)
    if figure is not None:
        from patience_ml.report import study_figures, style

        distributions = [(name, tally.outcomes) for name, tally in zip(names, tallies, strict=True)]
        drawn = study_figures.histogram(f"{describe(chosen)}: {count:,} games", chosen.outcome_name, distributions)
        log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    return frame(
        {**heading(chosen), "policy": name, "outcome": chosen.outcome_name, **tally.summary(tallies[0])}
        for name, tally in zip(names, tallies, strict=True)
    )
