"""Figures of simulations, of the sources' results and of a No-Deal graph."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from scipy import stats

from patience_ml._types import Array
from patience_ml.games.no_deal.graph import targets_of
from patience_ml.report.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    PALE,
    dress,
    is_small,
    key_style,
    literal,
    new_axes,
    new_figure,
    points,
)

Distribution = tuple[str, Mapping[int, int]]
"""A name, and how many games had each outcome."""
Figures = Iterator[tuple[str, Axes]]
"""Each with the name of its file."""
SOURCE_TITLES = (
    "walks_1000",
    "walks_10000",
    "probability_scores",
    "strategy_1",
    "strategy_2",
    "strategy_3",
    "probability_lengths",
)


def _legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str], place: Any = "best") -> None:
    legend = axes.legend(handles, ["name"] * len(names), loc=place, **key_style(axes, 9))
    # Given at first, a name that starts with an underscore would be left out.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(literal(name))


def draw_distributions(axes: Axes, title: str, outcome: str, distributions: Sequence[Distribution]) -> Axes:
    dress(axes, title, outcome, "share of games")
    is_alone = len(distributions) == 1
    outlines = []
    for (_, counts), colour in zip(distributions, cycle(COLOURS)):
        values = np.arange(min(counts), max(counts) + 2)
        shares = np.array([counts.get(value, 0) for value in values[:-1]]) / sum(counts.values())
        outlines.append(
            axes.stairs(shares, values - 0.5, color=colour, fill=is_alone, linewidth=0 if is_alone else 1.6)
        )
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if not is_alone:
        _legend(axes, outlines, [name for name, _ in distributions])
    return axes


def histogram(title: str, outcome: str, distributions: Sequence[Distribution]) -> Axes:
    return draw_distributions(new_axes(), title, outcome, distributions)


def draw_walks(axes: Axes, title: str, policies: Sequence[tuple[str, Array]]) -> Axes:
    """Draw the walks of the same decks under each named policy. Several decks are faint, beneath their mean."""
    count, length = policies[0][1].shape
    games = "the score after each deal" if count == 1 else f"{count:,} games"
    dress(axes, f"{title}: {games}", "deal", "score")
    deals = np.arange(1, length + 1)
    lines = []
    names = []
    for (name, walks), colour in zip(policies, cycle(COLOURS)):
        if count > 1:
            paths = np.stack(np.broadcast_arrays(deals, walks), axis=2)
            faint = float(np.clip(1.2 / count**0.6, 0.012, 0.4))  # Any fainter, and rounding shifts the colour.
            axes.add_collection(LineCollection(list(paths), color=colour, alpha=faint, linewidth=0.7))
        mean = walks.mean(axis=0)
        rim = [withStroke(linewidth=4, foreground="white")]
        lines += axes.plot(deals, mean, "o-", color=colour, linewidth=2, markersize=4, path_effects=rim)
        ending = f"{mean[-1]:.0f}" if count == 1 else f"{mean[-1]:.1f} on average"
        names.append(name if is_small(axes) else f"{name}: ends on {ending}")
    _legend(axes, lines, names, "upper left")
    axes.set_xticks(deals[:: 2 if is_small(axes) else 1])
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return axes


def _walks_and_ends(walks: Array) -> Axes:
    left, right = new_figure(5.8).subplots(1, 2, sharey=True, width_ratios=[3, 1])
    dress(right, "final score", "games")
    right.barh(*np.unique(walks[:, -1], return_counts=True), height=1, color=BLUE)
    return draw_walks(left, "Patience", [("standard", walks)])


def _probability_plot(title: str, outcome: str, counts: Counter[int]) -> Axes:
    axes = dress(new_axes(), title, "normal quantile", outcome)
    values, weights = np.array(sorted(counts.items()), float).T
    quantiles = stats.norm.ppf((np.cumsum(weights) - weights / 2) / weights.sum())
    mean = np.average(values, weights=weights)
    sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    axes.plot(quantiles, mean + sd * quantiles, color=ORANGE, linewidth=1, label="a normal distribution")
    axes.plot(quantiles, values, "o", color=BLUE, markersize=3.5)
    axes.legend(**key_style(axes, 9))
    return axes


def source_figures(walks: Array, lengths: Mapping[str, Counter[int]]) -> Figures:
    for count in (10**3, 10**4):
        yield f"walks_{count}", _walks_and_ends(walks[:count])
    scores = Counter(walks[:, -1].tolist())
    yield "probability_scores", _probability_plot("Patience: normal probability plot", "final score", scores)
    for number, (policy, counts) in enumerate(lengths.items(), 1):
        yield f"strategy_{number}", histogram(f"No-Deal strategy {number}: {policy}", "length", [(policy, counts)])
    first = next(iter(lengths.values()))
    yield "probability_lengths", _probability_plot("No-Deal strategy 1: normal probability plot", "length", first)


def graph_figure(deck: Array, path: Sequence[int]) -> Figure:
    """Draw the cards in a circle, clockwise from the top, with every arrow pale and one path bold."""
    figure = new_figure(7.5, 7.8)
    axes = figure.subplots()
    angles = 2 * np.pi * np.arange(len(deck)) / len(deck)
    places = np.column_stack([np.sin(angles), np.cos(angles)])

    def arrow(start: int, end: int, colour: str, width: float) -> None:
        side = 1 if (end - start) % len(deck) <= len(deck) / 2 else -1
        chord = max(float(np.linalg.norm(places[start] - places[end])), 0.01)
        bend = f"arc3,rad={side * min(1.3, 0.22 / chord + 0.12)}"
        ends = tuple(places[start]), tuple(places[end])
        style = {"arrowstyle": "-|>", "mutation_scale": 10, "shrinkA": 10, "shrinkB": 10, "connectionstyle": bend}
        axes.add_patch(FancyArrowPatch(*ends, color=colour, linewidth=width, **style))  # type: ignore[arg-type]

    for card, targets in enumerate(targets_of(deck).tolist()):
        for target in set(targets) - {card}:
            arrow(card, target, PALE, 0.8)
    for start, end in pairwise(path):
        arrow(start, end, BLUE, 1.4)
    for card, (x, y) in enumerate(places):
        turned = card in path
        fill = ORANGE if card == path[0] else BLUE if turned else "white"
        axes.plot(x, y, "o", markersize=19, color=fill, markeredgecolor=fill if turned else GREY)
        axes.text(x, y, str(deck[card]), ha="center", va="center", fontsize=points(8), color="white" if turned else INK)
        if turned:
            axes.text(
                1.11 * x, 1.11 * y, str(path.index(card) + 1), ha="center", va="center", fontsize=points(7), color=GREY
            )
    axes.set(xlim=(-1.18, 1.18), ylim=(-1.18, 1.18), aspect="equal")
    axes.set_title(
        f"The longest game turns {len(path)} of {len(deck)} cards; the outer numbers give its order",
        fontsize=points(11),
    )
    axes.axis("off")
    return figure
