"""Figures of a model's accuracy and of its clusters."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from patience_ml._types import Array
from patience_ml.games.game import Game
from patience_ml.learning.card import NETWORK, Clusters, ModelCard
from patience_ml.learning.evaluation import ChanceGroup, Evaluation, TargetResult
from patience_ml.report.style import BLUE, COLOURS, GREY, ORANGE, PALE, dress, new_figure, single


def _edges(values: Array, whole: bool) -> Array:
    if whole:
        return np.arange(values.min().round() - 0.5, values.max().round() + 1)
    return np.linspace(values.min() - 0.01, values.max() + 0.01, 50)


def _against_truth(result: TargetResult) -> Figure:
    true = result.true
    title = f"{result.target.name}: predicted against true (R² {result.accuracy['r2'].value:.3f})"
    figure, axes = single(title, "predicted", "true")
    bins = [_edges(result.predicted, result.target.is_whole), _edges(true, result.target.is_whole)]
    counts, _, _, shown = axes.hist2d(result.predicted, true, bins=bins, cmap="Blues", norm="log", cmin=1, vmin=0.3)
    axes.axline((true.mean(), true.mean()), slope=1, color=ORANGE, linewidth=1, label="a perfect prediction")
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    bar = figure.colorbar(shown, label="decks", format="%g")
    bar.ax.set_ylim(1, max(2, np.nanmax(counts)))  # The scale starts lower only to make a single deck visible.
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    return figure


def _residuals(result: TargetResult) -> Figure:
    figure, axes = single(f"{result.target.name}: residuals", "true minus predicted", "decks")
    simple = result.true - result.baseline_predicted
    ours = result.true - result.predicted
    bins = _edges(np.concatenate([simple, ours]), result.target.is_whole).tolist()
    axes.hist(simple, bins=bins, color=PALE, label=result.baseline_name, histtype="stepfilled")
    axes.hist(ours, bins=bins, color=BLUE, label="the model", histtype="step", linewidth=1.6)
    axes.legend(frameon=False, fontsize=9)
    return figure


def _calibration(results: list[TargetResult]) -> Figure:
    figure, axes = single(
        "Do the 80% intervals hold?", "width in cards (a point is a fifth of the decks)", "true value inside"
    )
    axes.axhline(0.8, color=GREY, linewidth=1, linestyle="--")
    for result, colour in zip(results, COLOURS, strict=False):
        if result.coverage:
            axes.plot(*zip(*result.coverage.by_width, strict=True), "o-", color=colour, label=result.target.name)
    axes.set_ylim(0.5, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, fontsize=9)
    return figure


def _reliability(name: str, groups: list[ChanceGroup]) -> Figure:
    figure, axes = single(f"Is the chance of {name} honest?", "predicted chance", "share that were")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    axes.plot([group.predicted for group in groups], [group.observed for group in groups], "o-", color=BLUE)
    return figure


def _importance(name: str, alone: dict[str, float], lost: dict[str, float]) -> Figure:
    figure, axes = single(f"{name}: families of features", "R²")
    families = sorted(lost, key=lambda family: alone.get(family, 0))
    rows = np.arange(len(families))
    axes.barh(rows + 0.2, [alone.get(f, 0) for f in families], 0.38, color=BLUE, label="reached alone (ridge)")
    axes.barh(rows - 0.2, [lost[family] for family in families], 0.38, color=ORANGE, label="lost when scrambled")
    axes.set_yticks(rows, families)
    figure.legend(frameon=False, fontsize=9, loc="outside lower center", ncols=2)
    return figure


def _learning_curve(card: ModelCard) -> Figure:
    across = "decks of its last run" if card["kind"] == NETWORK else "training decks"
    figure, axes = single("Learning curve", across, "R² on validation decks")
    for (name, selection), colour in zip(card["selections"].items(), COLOURS, strict=False):
        decks = [point["decks"] for point in selection["learning_curve"]]
        axes.semilogx(decks, [point["r2"] for point in selection["learning_curve"]], "o-", color=colour, label=name)
        axes.set_xticks(decks)
    axes.xaxis.set_major_formatter(lambda value, _: EngFormatter(sep="")(float(f"{value:.2g}")))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False, fontsize=9)
    return figure


def clusters_figure(game: Game, clusters: Clusters) -> Figure:
    """Draw each cluster's outcome, above the features that set it apart."""
    descriptions = clusters["descriptions"]
    outcome = game.subject.targets[0].name
    figure = new_figure(6.4, 6.4)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 3])
    dress(above, f"{game.title}: {outcome} by cluster (10% to 90%)", up=outcome)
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


def evaluation_figures(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with the name of its file."""
    predictor = evaluation.judged.predictor
    for result in evaluation.judged.targets:
        name = result.target.name
        if result.reliability:
            yield f"{name}_reliability", _reliability(name, result.reliability)
            continue
        yield f"{name}_predicted", _against_truth(result)
        yield f"{name}_residuals", _residuals(result)
        if lost := evaluation.importances[name]:
            yield f"{name}_importance", _importance(name, predictor.card["selections"][name]["families_alone"], lost)
    yield "calibration", _calibration(evaluation.judged.targets)
    yield "learning_curve", _learning_curve(predictor.card)
    if evaluation.clusters:
        yield "clusters", clusters_figure(predictor.game, evaluation.clusters)
