"""How games end and how often they can be won, with 95% intervals. Only sums are kept, so memory stays level."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patience_ml._errors import count_of, one_of, path_of, seed_of
from patience_ml._progress import log, shown
from patience_ml._types import Array, Fields, Progress, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.games.catalogue import describe, game_of, heading, run_of
from patience_ml.games.game import Game, Policy
from patience_ml.games.players import Player, Run, WinCounter

Z = 1.959964
_FEW_HITS = {1: 0.051, 2: 0.355, 3: 0.818}
"""The Poisson means that give so many hits, or more, one time in 20. Wilson's end is too near for so few."""
_LEAST_HITS = 5
"""With fewer wins or losses, their share has no standard error that can be trusted."""
_LEAST_WORTH = 75
"""Nor has an importance sample that is worth fewer equal decks. A few large weights carry it, and it may lack them."""
_AMPLE_WORTH = 2000
_TRIAL_START = 2**61
_LARGEST_TRIAL = 1_000_000

Weigh = Callable[[int, int, int], Any]
"""From a seed, start and count to the sums of those decks' weights, and of their squares."""


def wilson(hits: int, count: int, undecided: int = 0) -> tuple[float, float]:
    """Return Wilson's interval for a share. Undecided trials count as misses below and as hits above."""

    def lowest(hits: int) -> float:
        spread = Z * math.sqrt(hits * (count - hits) / count + Z * Z / 4)
        end = (hits + Z * Z / 2 - spread) / (count + Z * Z)
        return min(end, _FEW_HITS.get(hits, count) / count) if hits else 0.0

    return lowest(hits), 1 - lowest(count - hits - undecided)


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
        tallies = tallies_of(chosen, players, seed_of(seed), count, run, on, update)
    if figure is not None:
        from patience_ml.report import study_figures, style

        distributions = [(name, tally.outcomes) for name, tally in zip(names, tallies, strict=True)]
        drawn = study_figures.histogram(f"{describe(chosen)}: {count:,} games", chosen.outcome_name, distributions)
        log.info("Wrote %s.", style.save(drawn, path_of("figure", figure)))
    return frame(
        {**heading(chosen), "policy": name, "outcome": chosen.outcome_name, **tally.summary(tallies[0])}
        for name, tally in zip(names, tallies, strict=True)
    )


def _sums(weigh: Weigh, seed: int, decks: range, batch: int, on: Workers, progress: Progress, task: str) -> Array:
    sums = np.array(0.0)
    for batches, part in enumerate(on.map(weigh, ((seed, *span) for span in spans(decks.start, decks.stop, batch))), 1):
        sums = sums + part
        progress(task, min(len(decks), batches * batch), len(decks))
    return sums


def _worth(sums: Array) -> Array:
    """Return how many decks of equal weight would be as good as a sample."""
    return sums[0] ** 2 / np.where(sums[1] > 0, sums[1], 1)


def sampled(weigh: Weigh, seed: int, count: int, batch: int, on: Workers, progress: Progress) -> tuple[Array, Array]:
    """Return the mean weights of an importance sample, and their standard errors, NaN where it is too small."""
    sums = _sums(weigh, seed, range(count), batch, on, progress, "Sampling")
    worth = _worth(sums)
    if np.any(worth < _AMPLE_WORTH):
        # A sample looks best when it has missed the large weights, and is too low. So other decks judge its size.
        trial = range(_TRIAL_START, _TRIAL_START + min(4 * count, _LARGEST_TRIAL))
        judged = _worth(_sums(weigh, 0, trial, batch, on, progress, "Checking the error")) * count / len(trial)
        worth = np.where(worth < _AMPLE_WORTH, judged, worth)
    if np.any(worth < _LEAST_WORTH):
        log.warning("Where an error is missing, the sample is too small for one that can be trusted: raise --count.")
    means = sums[0] / count
    errors = np.sqrt(np.maximum(sums[1] / count - means**2, 0) / count)
    return means, np.where(worth < _LEAST_WORTH, np.nan, errors)


def estimate(counter: WinCounter, seed: int, count: int, budget: int, on: Workers, progress: Progress) -> Fields:
    """Return the share of decks that can be won, with its standard error and interval where they can be trusted."""
    weigh = partial(counter.tally, budget=budget)
    if counter.weighted:
        wins = None
        undecided = 0
        share, error = map(float, sampled(weigh, seed, count, counter.batch, on, progress))
        low, high = np.clip([share - Z * error, share + Z * error], 0, 1).tolist()
    else:
        wins, _, undecided = map(int, _sums(weigh, seed, range(count), counter.batch, on, progress, "Counting wins"))
        share = wins / count
        error = math.sqrt(share * (1 - share) / count) if min(wins, count - wins) >= _LEAST_HITS else math.nan
        low, high = wilson(wins, count, undecided)
    doubts: Fields = {"standard_error": error, "low": low, "high": high}
    return {"decks": count, "wins": wins, "undecided": undecided, "winnable": share} | doubts


def winnability(
    game: str = "patience",
    count: int | None = None,
    *,
    method: str | None = None,
    seed: int = 0,
    max_nodes: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **rules: Any,
) -> pd.DataFrame:
    """Estimate the share of decks that best play can win, by each method, with a 95% interval.

    Plain No-Deal has two methods, "screening" and "sampling". All else has "solving", where
    undecided decks widen the interval. An error or an interval that cannot be trusted is missing.
    """
    chosen = game_of(game, **rules)
    counters = chosen.solver.win_counters()
    methods = list(counters) if method is None else [one_of("method", method, counters)]
    budget = run_of(chosen, max_nodes).budget
    rows = []
    with workers(jobs, scheduler) as on, shown(progress) as update:
        for one in methods:
            decks = count_of(count, counters[one].default_count)
            found = estimate(counters[one], seed_of(seed), decks, budget, on, update)
            rows.append({**heading(chosen), "method": one, **found})
    return frame(rows)
