"""Figures of a model's accuracy and of its clusters."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from patience_ml._types import Array, Record
from patience_ml.games.record import Game
from patience_ml.report.style import BLUE, COLOURS, GREY, ORANGE, PALE, dress, new_figure, single


def _edges(values: Array, whole: bool) -> Array:
    if whole:
        return np.arange(values.min() - 0.5, values.max() + 1)
    return np.linspace(values.min() - 0.01, values.max() + 0.01, 50)


def _against_truth(name: str, true: Array, predicted: Array, r2: float) -> Figure:
    figure, axes = single(f"{name}: predicted against true (R² {r2:.2f})", "predicted", "true")
    bins = [_edges(predicted, False), _edges(true, bool((true == true.round()).all()))]
    shown = axes.hist2d(predicted, true, bins=bins, cmap="Blues", norm="log", cmin=1, vmin=0.3)[3]
    axes.axline((true.mean(), true.mean()), slope=1, color=ORANGE, linewidth=1, label="a perfect prediction")
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    figure.colorbar(shown, label="decks", format="%g")
    return figure


def _residuals(name: str, true: Array, predicted: Array, baseline: float) -> Figure:
    figure, axes = single(f"{name}: residuals", "true minus predicted", "decks")
    whole = bool((true == true.round()).all())
    for values, colour, label in ((true - baseline, PALE, "always the mean"), (true - predicted, BLUE, "the model")):
        bins = _edges(true, whole) - baseline
        axes.hist(
            values,
            bins=bins.tolist(),
            color=colour,
            label=label,
            histtype="stepfilled" if colour == PALE else "step",
            linewidth=1.6,
        )
    axes.legend(frameon=False, fontsize=9)
    return figure


def _calibration(targets: dict[str, Record]) -> Figure:
    figure, axes = single("Do the 80% intervals hold?", "mean width, in fifths of the decks", "true value inside")
    axes.axhline(0.8, color=GREY, linewidth=1, linestyle="--")
    for (name, target), colour in zip(targets.items(), COLOURS, strict=False):
        if groups := target.get("coverage_by_width"):
            axes.plot([g["width"] for g in groups], [g["coverage"] for g in groups], "o-", color=colour, label=name)
    axes.set_ylim(0.5, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, fontsize=9)
    return figure


def _reliability(name: str, groups: list[Record]) -> Figure:
    figure, axes = single(f"Is the chance of {name} honest?", "predicted chance", "share that were")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    axes.plot([g["predicted"] for g in groups], [g["observed"] for g in groups], "o-", color=BLUE)
    return figure


def _importance(name: str, families: dict[str, Record]) -> Figure:
    figure, axes = single(f"{name}: families of features", "R²")
    names = sorted(families, key=lambda family: families[family]["r2_alone"])
    rows = np.arange(len(names))
    axes.barh(rows + 0.2, [families[n]["r2_alone"] for n in names], 0.38, color=BLUE, label="reached alone (ridge)")
    axes.barh(rows - 0.2, [families[n]["r2_lost"] for n in names], 0.38, color=ORANGE, label="lost when scrambled")
    axes.set_yticks(rows, names)
    figure.legend(frameon=False, fontsize=9, loc="outside lower center", ncols=2)
    return figure


def _learning_curve(targets: dict[str, Record]) -> Figure:
    figure, axes = single("Learning curve", "training decks", "R² on validation decks")
    for (name, target), colour in zip(targets.items(), COLOURS, strict=False):
        curve = target["learning_curve"]
        axes.semilogx(
            [point["decks"] for point in curve], [point["r2"] for point in curve], "o-", color=colour, label=name
        )
    axes.set_xticks([point["decks"] for point in curve])
    axes.xaxis.set_major_formatter(lambda value, _: EngFormatter(sep="")(float(f"{value:.2g}")))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False, fontsize=9)
    return figure


def clusters_figure(game: Game, clusters: Record) -> Figure:
    """Draw each cluster's outcome, above the features that set it apart."""
    descriptions, outcome = clusters["descriptions"], game.facts.targets[0].name
    figure = new_figure(6.4, 6.4)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 3])
    dress(above, f"{game.facts.title}: {outcome} by cluster (10% to 90%)", up=outcome)
    numbers = [cluster["cluster"] for cluster in descriptions]
    low, lower, median, upper, high = np.array([cluster["quantiles"] for cluster in descriptions]).T
    above.vlines(numbers, low, high, color=BLUE, linewidth=1.2)
    above.vlines(numbers, lower, upper, color=BLUE, linewidth=min(10, 100 / len(numbers)))
    above.plot(numbers, median, "_", color="white", markersize=10)
    names = list(descriptions[0]["z_scores"])
    scores = np.array([list(cluster["z_scores"].values()) for cluster in descriptions]).T
    rows = np.argsort(-scores.std(axis=1))[:10]
    dress(below, "What sets each apart", "cluster")
    shown = below.pcolormesh(numbers, range(len(rows)), scores[rows], cmap="RdBu_r", vmin=-2, vmax=2)
    below.set_yticks(range(len(rows)), [names[row] for row in rows])
    below.invert_yaxis()
    below.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    figure.colorbar(shown, ax=below, label="SDs from the average deck", location="bottom", shrink=0.7)
    return figure


def evaluation_figures(
    game: Game, result: Record, truths: dict[str, Array], predictions: dict[str, Array]
) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with the name of its file."""
    for name, target in result["targets"].items():
        true, predicted = truths[name].astype(float), predictions[name]
        if "reliability" in target:
            yield f"{name}_reliability", _reliability(name, target["reliability"])
            continue
        yield f"{name}_predicted", _against_truth(name, true, predicted, target["r2"])
        yield f"{name}_residuals", _residuals(name, true, predicted, float(true.mean()))
        yield f"{name}_importance", _importance(name, target["importance"])
    yield "calibration", _calibration(result["targets"])
    yield "learning_curve", _learning_curve(result["targets"])
    yield "clusters", clusters_figure(game, result["clusters"])
