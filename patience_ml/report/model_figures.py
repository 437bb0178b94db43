"""Figures of a model's accuracy, and of what it has learned."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from textwrap import fill, shorten, wrap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator, PercentFormatter

from patience_ml._types import Array
from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import Target, target_words
from patience_ml.report import MOST_FEATURES
from patience_ml.report.record import Importance
from patience_ml.report.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    PALE,
    QUIET,
    beneath,
    count_words,
    dress,
    is_small,
    key_style,
    literal,
    new_figure,
    points,
)

Curve = Sequence[Mapping[str, Any]]
"""Points of `decks` seen and `r2`."""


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
_FIFTHS = ("surest", "", "middle", "", "least sure")


def _edges(values: Array, whole: bool) -> Array:
    if whole:
        return np.arange(values.min().round() - 0.5, values.max().round() + 1)
    return np.linspace(values.min() - 0.01, values.max() + 0.01, 50)


def draw_predicted(axes: Axes, target: Target, true: Array, predicted: Array) -> Axes:
    name = target_words(target.name)
    accuracy = f" (R² {1 - np.mean((true - predicted) ** 2) / np.var(true):.3f})" if np.var(true) else ""
    dress(axes, f"Predicted against true{accuracy}", f"predicted {name}", f"true {name}")
    bins = [_edges(predicted, target.is_whole), _edges(true, target.is_whole)]
    counts, _, _, shown = axes.hist2d(predicted, true, bins=bins, cmap="Blues", cmin=1)
    most = max(2, int(np.nanmax(counts)))
    shown.set_norm(LogNorm(0.3, most))  # The scale starts below 1 only to make a single deck visible.
    axes.axline((true.mean(), true.mean()), slope=1, color=ORANGE, linewidth=1, label="a perfect prediction")
    if not is_small(axes):
        axes.legend(loc="upper left", **key_style(axes))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4 if is_small(axes) else 8, integer=True, steps=[1, 2, 5, 10]))
    ticks = [tick for power in range(9) for tick in (10**power, 3 * 10**power) if tick <= most]
    bar = axes.figure.colorbar(shown, ax=axes, label="decks", ticks=ticks if most > 2 else [1, 2], format="{x:,.0f}")
    bar.ax.set_ylim(1, most)
    bar.ax.yaxis.set_minor_locator(NullLocator())
    bar.ax.tick_params(labelsize=points(9))
    return axes


def draw_misses(axes: Axes, target: Target, true: Array, predicted: Array) -> Axes:
    dress(axes, f"How far off is the {target_words(target.name)}?", "true minus predicted, in cards", "decks")
    simple = true - true.mean()
    ours = true - predicted
    bins = _edges(np.concatenate([simple, ours]), target.is_whole).tolist()
    axes.hist(simple, bins=bins, color=PALE, label="guessing\nthe mean", histtype="stepfilled")
    axes.hist(ours, bins=bins, color=BLUE, label="the model", histtype="step", linewidth=1.6)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(**key_style(axes))
    return axes


def _in_fifths(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the means of five equal groups of decks, in the order of a column."""
    return table.groupby((table[by].rank(method="first") - 1) * len(_FIFTHS) // len(table)).mean()


def draw_coverage(axes: Axes, tables: Mapping[str, pd.DataFrame]) -> Axes:
    """Each target's table has `true`, `low` and `high`."""
    across = "decks in five equal groups, by how sure the model is"
    dress(axes, "Do the 80% intervals hold?", across, "decks whose true value is inside")
    axes.axhline(0.8, color=GREY, linewidth=1, linestyle="--", label="the promise")
    for (name, table), colour in zip(tables.items(), COLOURS, strict=False):
        holds = table["true"].between(table["low"], table["high"])
        widths, shares = _in_fifths(
            pd.DataFrame({"width": table["high"] - table["low"], "holds": holds}), "width"
        ).T.values
        axes.plot(
            shares, "o-", color=colour, label=f"{target_words(name)}: {widths[0]:.1f} to {widths[-1]:.1f} cards wide"
        )
    axes.set_xticks(range(len(_FIFTHS)), _FIFTHS)
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower left", **key_style(axes))
    return axes


def draw_reliability(axes: Axes, event: str, happened: Array, chances: Array) -> Axes:
    dress(axes, "Do the chances hold?", f"chance given of {event}", "how often it happened")
    groups = _in_fifths(
        pd.DataFrame({"chance": np.asarray(chances), "happened": np.asarray(happened, float)}), "chance"
    )
    reach = min(1, 1.15 * groups.max(axis=None) + 0.01)
    axes.plot([0, reach], [0, reach], color=GREY, linewidth=1, linestyle="--", label="chances that hold")
    axes.plot(groups["chance"], groups["happened"], "o", color=BLUE, markersize=8, label="a fifth of the decks")
    axes.legend(loc="upper left", **key_style(axes))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return axes


def importance_figure(game: Game, importances: Sequence[Importance]) -> Figure:
    strongest = importances[:MOST_FEATURES][::-1]
    figure = new_figure(5.2, 5.2)
    axes = dress(figure.subplots(), "", "growth of the mean miss, in cards\n(lines: 95% intervals)")
    figure.suptitle("What is lost if a feature is scrambled?", x=0.02, ha="left", fontsize=points(11), color=INK)
    growths, errors = np.array([(one["growth"], one["error"]) for one in strongest]).T
    axes.barh(range(len(strongest)), growths, 0.6, xerr=errors, color=BLUE, alpha=0.75, capsize=3)
    titles = [fill(game.subject.features[one["feature"]].title, 30) for one in strongest]
    axes.set_yticks(range(len(strongest)), titles, fontsize=points(10))
    return figure


def dependence_figure(game: Game, importances: Sequence[Importance]) -> Figure:
    figure = new_figure(5.2, 5.2)
    title = f"The mean predicted {target_words(game.subject.targets[0].name)}, as one feature changes"
    figure.suptitle(title, x=0.02, ha="left", fontsize=points(11), color=INK)
    for axes, one in zip(figure.subplots(2, 2, sharey=True).flat, importances, strict=False):
        dress(axes, "", game.subject.features[one["feature"]].title)
        axes.plot(one["values"], one["means"], "o-", color=BLUE, markersize=3)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    return figure


def draw_learning_curves(axes: Axes, title: str, curves: Mapping[str, Curve]) -> Axes:
    """Draw each named curve of R² against games seen. One that falls below 0 is drawn at 0."""
    up = "validation R²" if is_small(axes) else "R² on validation decks (1 is exact)"
    dress(axes, title, "games seen in training", up)
    for (name, curve), colour in zip(curves.items(), cycle(COLOURS)):
        games = [point["decks"] for point in curve]
        scores, lows, highs = (
            np.array([point.get(part, point["r2"]) for point in curve], float).clip(0) for part in ("r2", "low", "high")
        )
        if (lows < highs).any():
            axes.fill_between(games, lows, highs, color=colour, alpha=0.2, linewidth=0)
            name += "" if is_small(axes) else " (shaded: worst to best training)"
        axes.plot(games, scores, "o-", color=colour, markersize=4, clip_on=False, label=literal(name))
    seen = [point["decks"] for curve in curves.values() for point in curve]
    if max(seen) > 10 * min(seen):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.03))
    axes.legend(**beneath(axes), **key_style(axes))
    return axes


def draw_games_seen(axes: Axes, game: Game, target: str, curves: Mapping[str, Curve]) -> Axes:
    return draw_learning_curves(axes, f"{title_of(game)}: learning the {target_words(target)}", curves)


class Rung(NamedTuple):
    name: str
    note: str
    colour: str
    value: float
    low: float
    high: float


def rungs_of(rows: Sequence[Mapping[str, Any]], metric: str) -> list[Rung]:
    """Return the rungs of a ladder, the worst first, from the rows of results for one game and target."""
    rungs = []
    for row in rows:
        note = shorten(row["method"], 50, placeholder=" ...")
        if row["predictor"] == "baseline":
            name, colour = "baseline", GREY
        else:
            name, colour = row["model"], BLUE if row["model"] in ("features", "rules", "network") else ORANGE
            note += f"\nlearned from {count_words(int(row['training_decks']))} decks"
        rungs.append(Rung(name, note, colour, row[metric], row[f"{metric}_low"], row[f"{metric}_high"]))
    return sorted(rungs, key=lambda rung: rung.value, reverse=not SCALES[metric].higher_is_better)


def height_of(rungs: Sequence[Rung]) -> float:
    """Return the inches that a ladder needs."""
    return 1.1 + 0.76 * len(rungs)


def _on_short_lines(name: str) -> str:
    lines = wrap(name.replace("_", "_ "), 14, max_lines=3, placeholder="...")
    return "\n".join(lines).replace("_ ", "_")


def draw_ladder(axes: Axes, game: str, first_row: Mapping[str, Any], metric: str, rungs: Sequence[Rung]) -> Axes:
    """Draw the baseline, our models and a user's own on one chart, the best at the top."""
    scale = SCALES[metric]
    title = f"{game}: {target_words(first_row['target'])} on {first_row['decks']:,} unseen decks"
    dress(axes, title, f"{scale.words}\n(lines: 95% intervals)")
    left = min(0, *(rung.low for rung in rungs))
    right = max(0.01, *(rung.high for rung in rungs))
    beside: dict[str, Any] = {"textcoords": "offset points", "annotation_clip": False}
    for step, rung in enumerate(rungs):
        axes.barh(step, rung.value, 0.26, color=rung.colour, alpha=0.75)
        axes.plot([rung.low, rung.high], [step, step], "|-", color=INK, linewidth=1.2, markersize=6)
        shown = f"{round(rung.value, scale.digits) + 0:.{scale.digits}f}"  # Adding 0 turns -0 into 0.
        axes.annotate(shown, (max(rung.high, 0), step), (5, 0), va="center", fontsize=points(10), color=INK, **beside)
        if not is_small(axes):
            above = (left, step + 0.13)
            axes.annotate(literal(rung.note), above, (4, 2), va="bottom", fontsize=points(9.5), color=QUIET, **beside)
    names = [_on_short_lines(rung.name) for rung in rungs]
    axes.set_yticks(range(len(rungs)), [literal(name) for name in names], fontsize=points(10))
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(left, right + (0.45 if is_small(axes) else 0.16) * (right - left)), ylim=(-0.35, len(rungs) - 0.25))
    return axes
