"""The two sources' figures beside ours. Nothing here is fixed but what they print."""

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from patience_ml._errors import count_of, path_of, seed_of, whole_number
from patience_ml._progress import log, shown
from patience_ml._types import Array, Progress, frame
from patience_ml._workers import Workers, spans, workers
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.games.no_deal.steps import POLICIES
from patience_ml.games.players import Run
from patience_ml.report import page
from patience_ml.report.study_figures import SOURCE_TITLES, Figures, source_figures
from patience_ml.studies.markov import walker
from patience_ml.studies.simulation import Moments, counted, tallies_of

PAPER, TALK, SOLVER = "Solving Patience", "Chatham 2006", "matssson/aces-up"
WINNING_DECK = (13, 11, 9, 7, 5, 3, 1, 2, 4, 6, 8, 10, 12, 12, 10, 8, 6, 4, 2, 13, 1, 3, 5, 7, 9, 11) * 2
LOSING_DECK = (13, 11, 9, 7, 5, 3, 1, 2, 4, 6, 8, 10, 12, 13, 10, 8, 6, 4, 2, 12, 1, 3, 5, 7, 9, 11) * 2

_STRATEGIES = ((18.747456, 6.316), (18.787904, 6.218), (19.148144, 5.874))
_TALK_GAMES = 10**6
_SHAPIRO_LIMIT = 5000  # SciPy's p-value is not to be trusted on more.
_TOLERANCE = 3  # Standard errors. With some twenty claims, two would cry wolf.

Pair = tuple[float, float]


class Claim(NamedTuple):
    """One published statement, and ours."""

    source: str
    claim: str
    published: float | None
    published_error: float | None
    ours: float
    our_error: float | None
    verdict: str
    explanation: str


class Games(NamedTuple):
    """The games whose claims are checked. Tests put a wrong rule in."""

    patience: Game
    aces_up: Game
    no_deal: Game
    conceding: Game


def _compare(source: str, claim: str, published: Pair, ours: Pair, rounding: float = 0, why: str = "") -> Claim:
    """Compare two figures, each given with its standard error, allowing for the printed rounding."""
    gap = max(0.0, abs(ours[0] - published[0]) - rounding)
    error = math.hypot(published[1], ours[1])
    if gap <= _TOLERANCE * error:
        return Claim(source, claim, *published, *ours, "agrees", "")
    distance = f"{gap / error:.1f} standard errors apart, beyond rounding" if error else "not the same"
    return Claim(source, claim, *published, *ours, "differs", f"The figures are {distance}. {why}".strip())


def _share(hits: float, count: int) -> Pair:
    share = hits / count
    return share, math.sqrt(share * (1 - share) / count)


def _moment_claims(
    source: str, names: tuple[str, str], published: Pair, roundings: Pair, games: int, counts: Counter[int]
) -> list[Claim]:
    """Compare a mean and an SD. Their published errors are ours, in a sample of the source's size."""
    ours = Moments.of(counts)
    scale = math.sqrt(ours.count / games)
    moments = (ours.mean, ours.mean_error), (ours.sd, ours.sd_error)
    return [
        _compare(source, name, (theirs, error * scale), (value, error), rounding)
        for name, theirs, (value, error), rounding in zip(names, published, moments, roundings, strict=True)
    ]


def _rejects(source: str, claim: str, level: float, p_value: float, method: str) -> Claim:
    verdict = "agrees" if p_value < level else "differs"
    return Claim(source, claim, level, None, float(f"{p_value:.2g}"), None, verdict, method)


def residuals(walks: Array) -> Array:
    """Return the walk's steps, standardised deal by deal."""
    steps = np.diff(walks.astype(float), axis=1, prepend=-4)
    return (steps - steps.mean(axis=0)) / np.maximum(steps.std(axis=0), 1e-12)


def _paper_claims(walks: Array) -> list[Claim]:
    scores = walks[:, -1]
    count = len(walks)
    wins = _share(int(np.sum(scores == 0)), count)
    claims = _moment_claims(PAPER, ("mean score", "SD of the score"), (13.5, 5.6), (0.05, 0.05), 10**4, counted(scores))
    for won, games in ((2, 10**3), (34, 10**4)):
        error = math.sqrt(wins[0] * (1 - wins[0]) / games)
        claims.append(_compare(PAPER, f"share of games won, {won} of {games:,}", (won / games, error), wins))
    middle = _share(int(np.sum((scores >= 8) & (scores <= 19))), count)
    halves = middle[0] - np.mean((scores == 8) | (scores == 19)) / 2
    why = f"Ours includes both ends. Counting half of each, as an area under a curve would, gives {halves:.3f}."
    claims.append(_compare(PAPER, "share of scores from 8 to 19", _share(6700, 10**4), middle, 0.005, why))
    # One step from each game, so that the values are independent.
    sample = residuals(walks[:_SHAPIRO_LIMIT])
    steps = sample[np.arange(len(sample)), np.arange(len(sample)) % sample.shape[1]]
    for name, values in (("final scores", scores[:_SHAPIRO_LIMIT]), ("normalised residuals", steps)):
        test = stats.shapiro(values.astype(float))
        method = f"Shapiro-Wilk on {len(values):,} values: W = {test.statistic:.4f}."
        claims.append(_rejects(PAPER, f"{name} are not normal (p below)", 0.01, test.pvalue, method))
    floor = "A suit's highest card is never discarded, so at least one card stays and the floor is -3."
    return [
        *claims,
        _compare(PAPER, "largest rise in one deal", (4, 0), (int(np.diff(walks, axis=1).max()), 0)),
        _compare(PAPER, "lowest score on the way", (-4, 0), (int(walks.min()), 0), why=floor),
    ]


def anderson(lengths: Array) -> Pair:
    """Return the Anderson-Darling statistic, and the p-value of D'Agostino and Stephens (1986).

    SciPy's p-value stops at 0.01, and no one way to call its test works in all the versions that we support.
    """
    count = len(lengths)
    scores = np.sort((lengths - lengths.mean()) / lengths.std(ddof=1))
    logs = special.log_ndtr(scores) + special.log_ndtr(-scores[::-1])
    statistic = float(-count - (2 * np.arange(count) + 1) @ logs / count)
    if statistic < 0.6:
        return statistic, 0.1  # At least; the formula is for the tail.
    capped = min(statistic, 150.0)
    return statistic, math.exp(1.2937 - 5.709 * capped + 0.0186 * capped**2)


def _talk_claims(games: Games, lengths: dict[str, Counter[int]], seed: int) -> list[Claim]:
    claims = []
    for number, (counts, moments) in enumerate(zip(lengths.values(), _STRATEGIES, strict=True), 1):
        names = f"strategy {number}: mean length", f"strategy {number}: SD"
        claims += _moment_claims(TALK, names, moments, (0, 0.0005), _TALK_GAMES, counts)
    # The statistic grows with the sample, so resample ours at the talk's size; the spread is its error.
    values, counts_of = np.array(sorted(lengths[POLICIES[0]].items()), float).T
    draws = np.random.default_rng(seed).multinomial(_TALK_GAMES, counts_of / counts_of.sum(), size=12)
    statistics, p_values = np.array([anderson(np.repeat(values, draw)) for draw in draws]).T
    error = float(statistics.std(ddof=1))
    ours = float(statistics.mean()), error * math.sqrt(_TALK_GAMES / counts_of.sum() + 1 / len(draws))
    method = "Anderson-Darling; our p is an upper bound."
    claims.append(_compare(TALK, "strategy 1: Anderson-Darling statistic", (1454.929, error), ours))
    claims.append(_rejects(TALK, "strategy 1: lengths are not normal (p below)", 0.005, p_values.max(), method))
    for claim, game, deck, published in (
        ("his winning deck: longest game", games.no_deal, WINNING_DECK, 52),
        ("his losing deck: longest game", games.no_deal, LOSING_DECK, 4),
        ("his losing deck: shortest, if one may concede", games.conceding, LOSING_DECK, 2),
    ):
        line = game.solver.best_line(game.start(np.array(deck, np.uint8)), game.solver.budget)
        claims.append(_compare(TALK, claim, (published, 0), (line.value, 0)))
    return claims


def _solver_claims(scores: Counter[int]) -> list[Claim]:
    count = scores.total()
    median = float(np.median(list(scores.elements())))
    names = "mean best score", "SD of the best score"
    lead = (scores[4] - scores[3]) / count, math.sqrt(scores[4] + scores[3]) / count
    rarer = "agrees" if lead[0] > 0 else "differs"
    return [
        _compare(SOLVER, "share winnable by best play", _share(0.23688e9, 10**9), _share(scores[0], count), 5e-6),
        *_moment_claims(SOLVER, names, (5.545, 6.227), (0.0005, 0.0005), 10**9, scores),
        _compare(SOLVER, "median best score", (3, 0), (median, 0), why="Nearly half score 3 or less."),
        Claim(SOLVER, "a best score of 3 is rarer than 4 (by)", None, None, *lead, rarer, ""),
    ]


def reproduction(games: Games, seed: int, count: int, on: Workers, progress: Progress) -> tuple[list[Claim], Figures]:
    """Play `count` games of each kind, and solve a tenth as many. Return the claims and the sources' figures."""
    shuffles = (games.patience.pack.shuffles(seed, *span) for span in spans(0, count, 100_000))
    walks = np.concatenate([walker(games.patience).walks(decks) for decks in shuffles])
    strategies = [games.no_deal.player(name) for name in POLICIES]
    tallies = tallies_of(games.no_deal, strategies, seed, count, Run(seed), on, progress)
    lengths = {policy: tally.outcomes for policy, tally in zip(POLICIES, tallies, strict=True)}
    solver = games.aces_up.solver
    [solved] = tallies_of(games.aces_up, [solver], seed, count // 10, Run(budget=solver.budget), on, progress)
    claims = _paper_claims(walks) + _talk_claims(games, lengths, seed) + _solver_claims(solved.outcomes)
    return claims, source_figures(walks[: 10**4], lengths)


def reproduce(
    count: int | None = None,
    *,
    seed: int = 0,
    reports_dir: str | Path = "reports",
    figures: str | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Check each published figure against `count` games of each kind, and draw the sources' figures.

    The claims and figures go to `reports_dir`, and into its report. With `figures="svg"` or `"pdf"`, each figure is
    also written in that format.
    """
    count = count_of(count, 4_000_000, 10_000)
    folder = path_of("reports_dir", reports_dir) / page.SOURCES
    page.check(folder.parent)
    page.check_section(folder, page.CLAIMS, SOURCE_TITLES, figures)
    games = Games(
        game_named("patience"), game_named("aces-up"), game_named("no-deal"), game_named("no-deal", lose="concede")
    )
    with workers(jobs) as on, shown(progress) as update:
        found, drawn = reproduction(games, seed_of(seed), whole_number("count", count, 0, 10**8), on, update)
    claims = [claim._asdict() for claim in found]
    page.save(folder, page.CLAIMS, {"seed": seed, "count": count, "claims": claims}, drawn, figures)
    log.info(f"Wrote the figures to {folder}, and added all this to {page.write_report(folder.parent)}.")
    return frame(claims)
