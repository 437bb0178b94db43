"""Figures of a model's accuracy."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from textwrap import shorten, wrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator, PercentFormatter

from patience_ml._types import Array
from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import Target, target_words
from patience_ml.learning import metrics
from patience_ml.learning.card import CurvePoint
from patience_ml.learning.judging import ChanceGroup, TargetResult
from patience_ml.learning.kinds import KINDS
from patience_ml.learning.metrics import Measure
from patience_ml.learning.predict import Predictor
from patience_ml.report.style import BLUE, COLOURS, GREY, INK, ORANGE, PALE, QUIET, count_words, dress, literal
from patience_ml.report.summary import BASELINE, BESIDE, EXTRA, MODEL

_FIFTHS = ("surest", "", "middle", "", "least sure")


def _edges(values: Array, whole: bool) -> Array:
    if whole:
        return np.arange(values.min().round() - 0.5, values.max().round() + 1)
    return np.linspace(values.min() - 0.01, values.max() + 0.01, 50)


def draw_predicted(axes: Axes, target: Target, true: Array, predicted: Array) -> Axes:
    name = target_words(target.name)
    accuracy = f" (R² {metrics.r2(true, predicted):.3f})" if true.var() else ""
    dress(axes, f"Predicted against true{accuracy}", f"predicted {name}", f"true {name}")
    bins = [_edges(predicted, target.is_whole), _edges(true, target.is_whole)]
    counts, _, _, shown = axes.hist2d(predicted, true, bins=bins, cmap="Blues", cmin=1)
    most = max(2, int(np.nanmax(counts)))
    shown.set_norm(LogNorm(0.3, most))  # The scale starts below 1 only to make a single deck visible.
    axes.axline((true.mean(), true.mean()), slope=1, color=ORANGE, linewidth=1, label="a perfect prediction")
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    ticks = [tick for power in range(9) for tick in (10**power, 3 * 10**power) if tick <= most]
    bar = axes.figure.colorbar(shown, ax=axes, label="decks", ticks=ticks if most > 2 else [1, 2], format="{x:,.0f}")
    bar.ax.set_ylim(1, most)
    bar.ax.yaxis.set_minor_locator(NullLocator())
    bar.ax.tick_params(labelsize=9)
    return axes


def draw_misses(axes: Axes, result: TargetResult) -> Axes:
    dress(axes, f"How far off is the {target_words(result.target.name)}?", "true minus predicted, in cards", "decks")
    simple = result.true - result.baseline_predicted
    ours = result.true - result.predicted
    bins = _edges(np.concatenate([simple, ours]), result.target.is_whole).tolist()
    axes.hist(simple, bins=bins, color=PALE, label=result.baseline_name, histtype="stepfilled")
    axes.hist(ours, bins=bins, color=BLUE, label="the model", histtype="step", linewidth=1.6)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(frameon=False, fontsize=9)
    return axes


def draw_coverage(axes: Axes, results: Sequence[TargetResult]) -> Axes:
    across = "decks in five equal groups, by how sure the model is"
    dress(axes, "Do the 80% intervals hold?", across, "decks whose true value is inside")
    axes.axhline(0.8, color=GREY, linewidth=1, linestyle="--", label="the promise")
    lowest = 0.5
    for result, colour in zip(results, COLOURS, strict=False):
        if result.coverage:
            widths, shares = zip(*result.coverage.by_width, strict=True)
            label = f"{target_words(result.target.name)}: {widths[0]:.1f} to {widths[-1]:.1f} cards wide"
            axes.plot(shares, "o-", color=colour, label=label)
            lowest = min(lowest, min(shares) - 0.15)
    axes.set_xticks(range(len(_FIFTHS)), _FIFTHS)
    axes.set_ylim(max(lowest, -0.02), 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, fontsize=9, loc="lower left")
    return axes


def draw_reliability(axes: Axes, name: str, groups: Sequence[ChanceGroup]) -> Axes:
    dress(axes, "Are the chances honest?", f"predicted chance that a deck is {name}", "share of those decks that were")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    predicted, observed, decks = np.array(groups).T
    # A group of a few decks strays by luck alone, so it should not catch the eye.
    axes.scatter(predicted, observed, 6 + 140 * np.sqrt(decks / decks.max()), BLUE, label="larger dots are more decks")
    axes.legend(frameon=False, fontsize=9, loc="upper left", markerscale=0.6)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return axes


def draw_importance(axes: Axes, name: str, alone: Mapping[str, float], lost: Mapping[str, float]) -> Axes:
    dress(axes, f"What predicts the {target_words(name)}?", "R²")
    families = sorted(lost, key=lambda family: alone.get(family) or 0)
    rows = np.arange(len(families))
    reached = [alone.get(family) or 0 for family in families]
    axes.barh(rows + 0.2, reached, 0.38, color=BLUE, label="a straight line on it alone")
    axes.barh(
        rows - 0.2,
        [lost[family] for family in families],
        0.38,
        color=ORANGE,
        label="the model's loss if it is scrambled",
    )
    axes.set_yticks(rows, families)
    axes.figure.legend(frameon=False, fontsize=9, loc="outside lower center", ncols=2)
    return axes


def draw_learning_curves(axes: Axes, title: str, curves: Mapping[str, Sequence[CurvePoint]]) -> Axes:
    """Draw each named curve of R² against games seen. One that falls below 0 is drawn at 0."""
    dress(axes, title, "games seen in training", "R² on validation decks (1 is exact)")
    for (name, curve), colour in zip(curves.items(), cycle(COLOURS)):
        games = [point["decks"] for point in curve]
        scores, lows, highs = (
            np.array([point.get(part, point["r2"]) for point in curve], float).clip(0) for part in ("r2", "low", "high")
        )
        if (lows < highs).any():
            axes.fill_between(games, lows, highs, color=colour, alpha=0.2, linewidth=0)
            name += " (shaded: worst to best training)"
        axes.plot(games, scores, "o-", color=colour, markersize=4, clip_on=False, label=literal(name))
    seen = [point["decks"] for curve in curves.values() for point in curve]
    if max(seen) > 10 * min(seen):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.03))
    axes.legend(frameon=False, fontsize=9, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)
    return axes


def draw_games_seen(
    axes: Axes, game: Game, predictors: Sequence[Predictor], target: str, extras: Mapping[str, Sequence[CurvePoint]]
) -> Axes:
    """Draw one target's learning curves, for each kind of model that has it and for a user's own."""
    ordered = sorted(predictors, key=lambda predictor: list(KINDS).index(predictor.kind.name))
    curves = {one.kind.title: one.learning_curve(target) for one in ordered if target in one.card["selections"]}
    yours = {f"{name} (yours)": curve for name, curve in extras.items()}
    title = f"{title_of(game)}: learning the {target_words(target)}"
    return draw_learning_curves(axes, title, {**curves, **yours})


class Scale(NamedTuple):
    words: str
    higher_is_better: bool
    digits: int = 3


SCALES = {
    "r2": Scale("R²: the share of the variance that is predicted", True),
    "mae": Scale("mean miss, in cards", False, 2),
    "rmse": Scale("root mean squared miss, in cards", False, 2),
    "exact": Scale("share of decks that round to the truth", True),
    "auc": Scale("AUC: 0.5 is guessing, 1 is perfect", True),
    "brier": Scale("Brier score: 0 is perfect", False),
}
_COLOURS = {BASELINE: GREY, MODEL: BLUE, BESIDE: BLUE, EXTRA: ORANGE}


class Rung(NamedTuple):
    name: str
    note: str
    colour: str
    measure: Measure


def rungs_of(rows: Sequence[Mapping[str, Any]], metric: str) -> list[Rung]:
    """Return the rungs, the worst first, among the summary rows of one game and target."""
    rungs = []
    for row in (row for row in rows if row["predictor"] in _COLOURS):
        is_baseline = row["predictor"] == BASELINE
        note = shorten(row["method"], 60, placeholder=" ...")
        if not is_baseline:
            note += f"\nlearned from {count_words(row['training_decks'])} decks"
        if row["decks"] != rows[0]["decks"]:
            note += f", tested on {row['decks']:,}"
        measure = Measure(row[metric], row[f"{metric}_low"], row[f"{metric}_high"])
        rungs.append(Rung(BASELINE if is_baseline else row["model"], note, _COLOURS[row["predictor"]], measure))
    return sorted(rungs, key=lambda rung: rung.measure.value, reverse=not SCALES[metric].higher_is_better)


def height_of(rungs: Sequence[Rung]) -> float:
    """Return the inches that a ladder needs."""
    return 1.1 + 0.72 * len(rungs)


def draw_ladder(axes: Axes, game: str, target: str, metric: str, decks: int, rungs: Sequence[Rung]) -> Axes:
    scale = SCALES[metric]
    dress(axes, f"{game}: {target_words(target)} on {decks:,} unseen decks", f"{scale.words}\n(lines: 95% intervals)")
    left = min(0, *(rung.measure.low for rung in rungs))
    right = max(0.01, *(rung.measure.high for rung in rungs))
    beside = {"textcoords": "offset points", "annotation_clip": False}
    for step, rung in enumerate(rungs):
        value, low, high = rung.measure
        axes.barh(step, value, 0.26, color=rung.colour, alpha=0.75)
        axes.plot([low, high], [step, step], "|-", color=INK, linewidth=1.2, markersize=6)
        shown = f"{round(value, scale.digits) + 0:.{scale.digits}f}"  # Adding 0 turns -0 into 0.
        axes.annotate(shown, (max(high, 0), step), (5, 0), va="center", fontsize=9, color=INK, **beside)  # type: ignore[arg-type]
        axes.annotate(literal(rung.note), (left, step + 0.13), (4, 2), va="bottom", fontsize=8, color=QUIET, **beside)  # type: ignore[arg-type]
    names = ["\n".join(wrap(rung.name, 14, max_lines=3, placeholder="...")) for rung in rungs]
    axes.set_yticks(range(len(rungs)), [literal(name) for name in names], fontsize=10)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(left, right + 0.14 * (right - left)), ylim=(-0.35, len(rungs) - 0.3))
    return axes
