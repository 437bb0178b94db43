"""Figures of clusters: the cloud of decks, by cluster or by outcome, and the mean walks."""

from textwrap import fill

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from patience_ml.games.game import Game
from patience_ml.learning.clusters.cloud import ClusterView
from patience_ml.learning.words import target_words
from patience_ml.report.style import COLOURS, INK, dress, new_figure

_DOTS = {"s": 9, "linewidths": 0, "alpha": 0.8}


def _colours(view: ClusterView) -> list[str]:
    """Return a colour for each cluster's number."""
    count = view.clusters[-1].cluster + 1
    if count <= len(COLOURS):
        return list(COLOURS)
    return [to_hex(colour) for colour in colormaps["turbo"](np.linspace(0.05, 0.95, count))]


def _dress(axes: Axes, title: str, view: ClusterView) -> None:
    dress(axes, title, fill(view.x_label, 52), fill(view.y_label, 36))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))


def draw_by_cluster(axes: Axes, game: Game, view: ClusterView) -> Axes:
    _dress(axes, f"{game.title}: {len(view.cloud):,} decks, by cluster", view)
    colours = _colours(view)
    for number in sorted({point.cluster for point in view.cloud}):
        x, y = np.array([(point.x, point.y) for point in view.cloud if point.cluster == number]).T
        axes.scatter(x, y, color=colours[number], **_DOTS)  # type: ignore[arg-type]
        ring = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colours[number], "linewidth": 1.5}
        axes.text(x.mean(), y.mean(), str(number), ha="center", va="center", fontsize=9, color=INK, bbox=ring)
    return axes


def draw_by_outcome(axes: Axes, game: Game, view: ClusterView) -> Axes:
    outcome = target_words(view.outcome)
    _dress(axes, f"{game.title}: {len(view.cloud):,} decks, by {outcome}", view)
    x, y, outcomes = np.array([(point.x, point.y, point.outcome) for point in view.cloud]).T
    dots = axes.scatter(x, y, c=outcomes, cmap="viridis", **_DOTS)  # type: ignore[arg-type]
    bar = axes.figure.colorbar(dots, ax=axes, label=outcome, ticks=MaxNLocator(6, integer=True))
    bar.ax.tick_params(labelsize=9)
    return axes


def draw_mean_walks(axes: Axes, game: Game, view: ClusterView) -> Axes:
    dress(axes, f"{game.title}: {len(view.clusters)} kinds of game", "deal", "mean score after the deal")
    colours = _colours(view)
    for cluster in reversed(view.clusters):  # The legend then runs in the order in which the lines end.
        walk = cluster.walk or []
        label = f"{cluster.cluster}: ends near {cluster.mean:.0f} ({cluster.share:.0%} of games)"
        axes.plot(range(1, len(walk) + 1), walk, "o-", markersize=3, color=colours[cluster.cluster], label=label)
        axes.set_xticks(range(1, len(walk) + 1))
    if len(view.clusters) <= len(COLOURS):
        axes.legend(frameon=False, fontsize=8, loc="upper left")
    return axes


def has_walks(view: ClusterView) -> bool:
    return view.clusters[0].walk is not None


def clusters_figure(game: Game, view: ClusterView) -> Figure:
    """Draw the cloud by cluster, beside the mean walks or else the same cloud by outcome."""
    figure = new_figure(10.4, 4)
    left, right = figure.subplots(1, 2)
    draw_by_cluster(left, game, view)
    (draw_mean_walks if has_walks(view) else draw_by_outcome)(right, game, view)
    return figure
