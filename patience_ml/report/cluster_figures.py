"""Figures of clusters: the cloud of decks, by cluster or by outcome, the mean walks, and the choice of k."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from patience_ml._types import Json
from patience_ml.games.catalogue import title_of
from patience_ml.games.game import Game
from patience_ml.games.subject import target_words
from patience_ml.report.style import (
    BLUE,
    INK,
    QUIET,
    USUAL,
    beneath,
    dress,
    is_small,
    key_style,
    literal,
    new_figure,
    points,
)

COLOURS = ("#0072b2", "#009e73", "#e69f00", "#cc79a7", "#d55e00", "#56b4e9", "#b8ac1c", "#777777")
"""The board's, which it too repeats."""
_WIDTH = 4.4
_TEXT = 10
"""In a figure of that many inches, shown 350 pixels wide, text of this size is 11 pixels high."""
_LETTERS = 46
_MOST_NUMBERED = 12
_DOTS: dict[str, Any] = {"s": 9, "linewidths": 0, "alpha": 0.8}


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def _head(axes: Axes, game: Game, title: str, note: str, across: str, up: str) -> None:
    title = f"{title_of(game)}: {title}"
    dress(axes, title, literal(across), literal(up))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4 if is_small(axes) else 6, integer=True, steps=[1, 2, 5, 10]))
    if is_small(axes):
        return
    size = points(_TEXT)
    note = fill(note, _LETTERS)
    pad = 1.25 * size * len(note.splitlines()) + 8
    axes.set_title(fill(title, 42), loc="left", fontsize=points(_TEXT + 1), color=INK, pad=pad)
    axes.annotate(note, (0, 1), (0, 5), xycoords="axes fraction", textcoords="offset points", size=size, color=QUIET)
    axes.tick_params(labelsize=size)


def _fit_a_phone(axes: Axes, key_lines: int = 0) -> None:
    """Narrow our own usual figure, and make room for a key beneath. A user's own figure keeps its size."""
    figure = axes.figure.figure
    if tuple(figure.get_size_inches()) == USUAL:
        figure.set_size_inches(_WIDTH, 4 + 0.2 * key_lines)


def _ring(axes: Axes, x: float, y: float, number: int) -> None:
    ring = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": _colour(number), "linewidth": 1.5}
    axes.text(x, y, str(number), ha="center", va="center", fontsize=points(_TEXT), color=INK, bbox=ring, zorder=3.5)


def _keyed(view: Json) -> list[Json]:
    """Return the clusters to name. Of more than there are colours, those are the best and the worst."""
    return [cluster for cluster in view["clusters"] if cluster["standing"] or len(view["clusters"]) <= len(COLOURS)]


def _tight_key(axes: Axes) -> dict[str, Any]:
    return key_style(axes, _TEXT) | {"handlelength": 1, "handletextpad": 0.4, "borderpad": 0}


def _dot(cluster: Json, label: str) -> Line2D:
    return Line2D([], [], marker="o", linestyle="", color=_colour(cluster["cluster"]), label=label)


def _key(axes: Axes, view: Json, letters: int) -> dict[str, Any]:
    handles = []
    for cluster in _keyed(view):
        standing = f", the {cluster['standing']}" if cluster["standing"] else ""
        label = literal(fill(f"{cluster['cluster']}  {cluster['name']} ({cluster['mean']:.1f}{standing})", letters))
        handles.append(_dot(cluster, label))
    title = fill(f"In brackets, the mean {target_words(view['outcome'])}. {view['direction']}", letters)
    return {
        "handles": handles,
        "title": title,
        "title_fontsize": points(_TEXT),
        "alignment": "left",
        **_tight_key(axes),
    }


def _key_beneath(axes: Axes, view: Json) -> Axes:
    if is_small(axes):
        ends = [_dot(one, f"{one['cluster']}, the {one['standing']}") for one in view["clusters"] if one["standing"]]
        axes.legend(handles=ends, ncols=2, columnspacing=1, **beneath(axes), **_tight_key(axes))
        return axes
    key = _key(axes, view, _LETTERS)
    texts = [key["title"], *(handle.get_label() for handle in key["handles"])]
    _fit_a_phone(axes, sum(len(text.splitlines()) for text in texts))
    axes.legend(**beneath(axes, left=3 * _TEXT), **key)
    return axes


def _cloud(axes: Axes, game: Game, view: Json) -> None:
    _head(axes, game, f"{len(view['cloud']):,} decks, by cluster", view["caption"], view["x_label"], view["y_label"])
    for number in sorted({point["cluster"] for point in view["cloud"]}):
        x, y = np.array([(point["x"], point["y"]) for point in view["cloud"] if point["cluster"] == number]).T
        axes.scatter(x, y, color=_colour(number), **_DOTS)
        _ring(axes, x.mean(), y.mean(), number)


def draw_by_cluster(axes: Axes, game: Game, view: Json) -> Axes:
    _cloud(axes, game, view)
    return _key_beneath(axes, view)


def draw_by_outcome(axes: Axes, game: Game, view: Json) -> Axes:
    outcome = target_words(view["outcome"])
    _head(axes, game, f"{len(view['cloud']):,} decks, by {outcome}", game.direction, view["x_label"], view["y_label"])
    x, y, outcomes = np.array([(point["x"], point["y"], point["outcome"]) for point in view["cloud"]]).T
    dots = axes.scatter(x, y, c=outcomes, cmap="viridis", **_DOTS)
    axes.figure.colorbar(dots, ax=axes, label=outcome, ticks=MaxNLocator(6, integer=True))
    _fit_a_phone(axes)
    return axes


def _mean_walks(axes: Axes, game: Game, view: Json) -> None:
    _head(axes, game, f"{len(view['clusters'])} kinds of game", "Played by the standard policy.", "deal", "mean score")
    for cluster in reversed(view["clusters"]):
        deals = range(1, len(cluster["walk"]) + 1)
        axes.plot(deals, cluster["walk"], "o-", markersize=3, color=_colour(cluster["cluster"]))
        axes.set_xticks(deals[:: 2 if is_small(axes) else 1])
    low, high = axes.get_ylim()
    left, right = axes.get_xlim()
    height = -np.inf
    for cluster in _keyed(view):  # Each line's number is beside its end, raised where it would hide the one below.
        height = max(cluster["mean"], height + 0.08 * (high - low))
        _ring(axes, right, height, cluster["cluster"])
    axes.set_xlim(left, right + 0.04 * (right - left))


def draw_mean_walks(axes: Axes, game: Game, view: Json) -> Axes:
    _mean_walks(axes, game, view)
    return _key_beneath(axes, view)


def _mark(axes: Axes, decks: Sequence[Mapping[str, Any]]) -> None:
    are_few = len(decks) <= _MOST_NUMBERED
    x, y = np.array([(deck["x"], deck["y"]) for deck in decks]).T
    axes.scatter(x, y, marker="*", s=200 if are_few else 50, color=INK, edgecolors="white", linewidths=0.6, zorder=4)
    numbers: dict[tuple[float, float], list[str]] = {}
    for number, deck in enumerate(decks if are_few else [], 1):
        numbers.setdefault((deck["x"], deck["y"]), []).append(str(number))
    box = {"facecolor": "white", "linewidth": 0, "alpha": 0.8, "pad": 1}
    for place, some in numbers.items():
        axes.annotate(f"deck {', '.join(some)}", place, (7, 7), textcoords="offset points", color=INK, bbox=box)


def clusters_figure(game: Game, view: Json, marked: Sequence[Mapping[str, Any]] = ()) -> Figure:
    """Draw the cloud by cluster, with a star on each marked deck, beside the mean walks or the cloud by outcome."""
    figure = new_figure(10.4, 4.4 + 0.1 * len(_keyed(view)))
    left, right = figure.subplots(1, 2)
    _cloud(left, game, view)
    if view["clusters"][0]["walk"]:
        _mean_walks(right, game, view)
    else:
        draw_by_outcome(right, game, view)
    key = _key(left, view, 72)
    if marked:
        _mark(left, marked)
        label = f"Your decks ({len(marked):,} shown)"
        key["handles"].append(Line2D([], [], marker="*", markersize=10, linestyle="", color=INK, label=label))
    figure.legend(loc="outside lower left", ncols=2, **key)
    return figure


def draw_elbow(axes: Axes, game: Game, trials: Sequence[Json]) -> Axes:
    """Each trial has `k`, `inertia`, and whether its number is the `stored` one."""
    note = "Past a bend, more clusters add little."
    up = "inertia" if is_small(axes) else "inertia: mean squared distance\nfrom the centre"
    _head(axes, game, "the elbow", note, "clusters", up)
    axes.plot([trial["k"] for trial in trials], [trial["inertia"] for trial in trials], "o-", color=BLUE)
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    for trial in trials:
        if trial["stored"]:
            axes.axvline(trial["k"], color=QUIET, linestyle=":", label="the stored number")
            axes.legend(**_tight_key(axes))
    return axes


def comparison_figure(game: Game, trials: Sequence[Json]) -> Figure:
    figure = new_figure(10.4, 4.2)
    left, right = figure.subplots(1, 2)
    draw_elbow(left, game, trials)
    _head(right, game, "what each number is worth", "Higher is better.", "clusters", "")
    for name, colour in zip(("stability", "silhouette", "variance_between", "baseline"), COLOURS[1:], strict=False):
        values = [trial[name] for trial in trials]
        right.plot([trial["k"] for trial in trials], values, "o-", color=colour, label=target_words(name))
    right.set_yticks(np.linspace(0, 1, 6))
    right.legend(**_tight_key(right))
    return figure
