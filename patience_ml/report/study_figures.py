"""Figures of simulations, of the sources' results and of a No-Deal graph."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, pairwise

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats

from patience_ml._types import Array
from patience_ml.games.no_deal.graph import targets_of
from patience_ml.report.style import BLUE, COLOURS, GREY, INK, ORANGE, PALE, dress, new_figure, single
from patience_ml.studies.sources import Reproduction


def histogram(title: str, outcome: str, distributions: Mapping[str, Mapping[int, int]]) -> Figure:
    figure, axes = single(title, outcome, "share of games")
    for (label, counts), colour in zip(distributions.items(), cycle(COLOURS)):
        values = np.arange(min(counts), max(counts) + 2)
        shares = np.array([counts.get(value, 0) for value in values[:-1]]) / sum(counts.values())
        axes.stairs(shares, values - 0.5, color=colour, label=label, fill=len(distributions) == 1, linewidth=1.6)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(distributions) > 1:
        axes.legend(frameon=False, fontsize=9)
    return figure


def _walks(walks: Array) -> Figure:
    figure = new_figure()
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    dress(left, f"Patience: {len(walks):,} random walks", "deal", "score")
    deals = np.arange(1, walks.shape[1] + 1)
    left.plot(deals, walks.T, color=BLUE, alpha=min(0.5, 2 / len(walks) ** 0.6), linewidth=0.7)
    left.plot(deals, walks.mean(axis=0), color=ORANGE, linewidth=2, label="mean")
    left.legend(frameon=False, fontsize=9, loc="upper left")
    left.set_xticks(deals[::2])
    dress(right, "final score", "games")
    right.barh(*np.unique(walks[:, -1], return_counts=True), height=1, color=BLUE)
    return figure


def _probability_plot(title: str, outcome: str, counts: Counter[int]) -> Figure:
    figure, axes = single(title, "normal quantile", outcome)
    values, weights = np.array(sorted(counts.items()), float).T
    quantiles = stats.norm.ppf((np.cumsum(weights) - weights / 2) / weights.sum())
    mean = np.average(values, weights=weights)
    sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    axes.plot(quantiles, mean + sd * quantiles, color=ORANGE, linewidth=1, label="a normal distribution")
    axes.plot(quantiles, values, "o", color=BLUE, markersize=3.5)
    axes.legend(frameon=False, fontsize=9)
    return figure


def source_figures(result: Reproduction) -> Iterator[tuple[str, Figure]]:
    """Yield each of the sources' figures with the name of its file."""
    for count in (10**3, 10**4):
        yield f"walks_{count}", _walks(result.walks[:count])
    scores = Counter(result.walks[:, -1].tolist())
    yield "probability_scores", _probability_plot("Patience: normal probability plot", "final score", scores)
    for number, (policy, counts) in enumerate(result.lengths.items(), 1):
        yield f"strategy_{number}", histogram(f"No-Deal strategy {number}: {policy}", "length", {policy: counts})
    first = next(iter(result.lengths.values()))
    yield "probability_lengths", _probability_plot("No-Deal strategy 1: normal probability plot", "length", first)


def graph_figure(deck: Array, path: Sequence[int]) -> Figure:
    """Draw the cards in a circle, clockwise from the top, with every arrow pale and one path bold."""
    figure = new_figure(7.5, 7.8)
    axes = figure.subplots()
    angles = 2 * np.pi * np.arange(len(deck)) / len(deck)
    points = np.column_stack([np.sin(angles), np.cos(angles)])

    def arrow(start: int, end: int, colour: str, width: float) -> None:
        side = 1 if (end - start) % len(deck) <= len(deck) / 2 else -1
        chord = max(float(np.linalg.norm(points[start] - points[end])), 0.01)
        bend = f"arc3,rad={side * min(1.3, 0.22 / chord + 0.12)}"
        ends = tuple(points[start]), tuple(points[end])
        style = {"arrowstyle": "-|>", "mutation_scale": 10, "shrinkA": 10, "shrinkB": 10, "connectionstyle": bend}
        axes.add_patch(FancyArrowPatch(*ends, color=colour, linewidth=width, **style))  # type: ignore[arg-type]

    for card, targets in enumerate(targets_of(deck).tolist()):
        for target in set(targets) - {card}:
            arrow(card, target, PALE, 0.8)
    for start, end in pairwise(path):
        arrow(start, end, BLUE, 1.4)
    for card, (x, y) in enumerate(points):
        turned = card in path
        fill = ORANGE if card == path[0] else BLUE if turned else "white"
        axes.plot(x, y, "o", markersize=19, color=fill, markeredgecolor=fill if turned else GREY)
        axes.text(x, y, str(deck[card]), ha="center", va="center", fontsize=8, color="white" if turned else INK)
        if turned:
            axes.text(1.11 * x, 1.11 * y, str(path.index(card) + 1), ha="center", va="center", fontsize=7, color=GREY)
    axes.set(xlim=(-1.18, 1.18), ylim=(-1.18, 1.18), aspect="equal")
    axes.set_title(
        f"The longest game turns {len(path)} of {len(deck)} cards; the outer numbers give its order", fontsize=11
    )
    axes.axis("off")
    return figure
