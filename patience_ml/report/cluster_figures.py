"""Figures of clusters: the cloud of decks, by cluster or by outcome, and the mean walks."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import target_words
from patience_ml.learning.clusters.views import Cluster, ClusterView
from patience_ml.report.style import COLOURS, INK, QUIET, USUAL, dress, literal, new_figure

_DOTS = {"s": 9, "linewidths": 0, "alpha": 0.8}
_KEY: dict[str, Any] = {"frameon": False, "fontsize": 8, "handletextpad": 0.4, "labelspacing": 0.35}


def _colours(view: ClusterView) -> list[str]:
    """Return a colour for each cluster's number."""
    count = view.clusters[-1]["cluster"] + 1
    if count <= len(COLOURS):
        return list(COLOURS)
    return [to_hex(colour) for colour in colormaps["turbo"](np.linspace(0.05, 0.95, count))]


def _head(axes: Axes, game: Game, title: str, note: str, across: str, up: str) -> None:
    dress(axes, "", literal(fill(across, 52)), literal(fill(up, 36)))
    axes.set_title(f"{title_of(game)}: {title}", loc="left", fontsize=11, color=INK, pad=17)
    axes.annotate(note, (0, 1), (0, 5), xycoords="axes fraction", textcoords="offset points", size=8, color=QUIET)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))


def _ring(axes: Axes, x: float, y: float, number: int, colour: str) -> None:
    ring = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colour, "linewidth": 1.5}
    axes.text(x, y, str(number), ha="center", va="center", fontsize=9, color=INK, bbox=ring)


def _label(cluster: Cluster) -> str:
    standing = f", the {cluster['standing']}" if cluster["standing"] else ""
    return literal(fill("{cluster}  {name} (mean {mean:.1f}{0})".format(standing, **cluster), 76))


def _keyed(view: ClusterView) -> list[Cluster]:
    """Return the clusters to name. Of more than fit, those are the best and the worst."""
    return [cluster for cluster in view.clusters if cluster["standing"] or len(view.clusters) <= len(COLOURS)]


def _key(view: ClusterView, **style: Any) -> list[Line2D]:
    colours = _colours(view)
    return [
        Line2D([], [], marker="o", color=colours[cluster["cluster"]], label=_label(cluster), **style)
        for cluster in _keyed(view)
    ]


def _cloud(axes: Axes, game: Game, view: ClusterView) -> None:
    _head(axes, game, f"{len(view.cloud):,} decks, by cluster", view.caption, view.x_label, view.y_label)
    colours = _colours(view)
    for number in sorted({point.cluster for point in view.cloud}):
        x, y = np.array([(point.x, point.y) for point in view.cloud if point.cluster == number]).T
        axes.scatter(x, y, color=colours[number], **_DOTS)  # type: ignore[arg-type]
        _ring(axes, x.mean(), y.mean(), number, colours[number])


def _cloud_key(game: Game, view: ClusterView) -> dict[str, Any]:
    mean = f"mean {target_words(view.outcome)}, by the {game.policy_name(None)} policy"
    title = f"With each cluster's {mean}.\n{view.direction}"
    handles = _key(view, linestyle="", markersize=5)
    return {"handles": handles, "title": title, "title_fontsize": 8, "alignment": "left", **_KEY}


def draw_by_cluster(axes: Axes, game: Game, view: ClusterView) -> Axes:
    _cloud(axes, game, view)
    figure = axes.figure.figure
    if tuple(figure.get_size_inches()) == USUAL:  # Our own usual figure has no room for a key beneath.
        figure.set_size_inches(USUAL[0] + 0.4, USUAL[1] + 0.6 + 0.16 * len(_keyed(view)))
    under_the_label = 4 + 1.5 * axes.get_xlabel().count("\n")  # In the legend's font size.
    shift = offset_copy(axes.transAxes, figure, y=-under_the_label * _KEY["fontsize"], units="points")
    axes.legend(loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=shift, **_cloud_key(game, view))
    return axes


def draw_by_outcome(axes: Axes, game: Game, view: ClusterView) -> Axes:
    outcome = target_words(view.outcome)
    _head(axes, game, f"{len(view.cloud):,} decks, by {outcome}", game.direction, view.x_label, view.y_label)
    x, y, outcomes = np.array([(point.x, point.y, point.outcome) for point in view.cloud]).T
    dots = axes.scatter(x, y, c=outcomes, cmap="viridis", **_DOTS)  # type: ignore[arg-type]
    bar = axes.figure.colorbar(dots, ax=axes, label=outcome, ticks=MaxNLocator(6, integer=True))
    bar.ax.tick_params(labelsize=9)
    return axes


def _ring_the_ends(axes: Axes, clusters: list[Cluster], colours: list[str]) -> None:
    """Put each line's number beside its end, raised where it would hide the one below."""
    low, high = axes.get_ylim()
    left, right = axes.get_xlim()
    height = -np.inf
    for cluster in clusters:
        height = max(cluster["mean"], height + 0.07 * (high - low))
        _ring(axes, right, height, cluster["cluster"], colours[cluster["cluster"]])
    axes.set_xlim(left, right + 0.04 * (right - left))


def draw_mean_walks(axes: Axes, game: Game, view: ClusterView) -> Axes:
    _head(
        axes, game, f"{len(view.clusters)} kinds of game", game.direction, "deal", "mean score, by the standard policy"
    )
    colours = _colours(view)
    for cluster in reversed(view.clusters):
        walk = cluster["walk"] or []
        deals = range(1, len(walk) + 1)
        axes.plot(deals, walk, "o-", markersize=3, color=colours[cluster["cluster"]])
        axes.set_xticks(deals)
    key = _key(view, markersize=3)[::-1]  # It runs in the order in which the lines end.
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + (high - low) * 0.06 * len(key))
    _ring_the_ends(axes, _keyed(view), colours)
    axes.legend(handles=key, loc="upper left", **_KEY)
    return axes


def has_walks(view: ClusterView) -> bool:
    return view.clusters[0]["walk"] is not None


def clusters_figure(game: Game, view: ClusterView) -> Figure:
    """Draw the cloud by cluster, beside the mean walks or else the same cloud by outcome."""
    figure = new_figure(10.4, 4.2 if has_walks(view) else 5.2)
    left, right = figure.subplots(1, 2)
    _cloud(left, game, view)
    if has_walks(view):
        draw_mean_walks(right, game, view)
    else:
        draw_by_outcome(right, game, view)
        figure.legend(loc="outside lower left", ncols=2, **_cloud_key(game, view))
    return figure
