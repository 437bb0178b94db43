"""Which figures an evaluation has."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patience_ml.games.catalogue import title_of, variation
from patience_ml.games.game import Game
from patience_ml.report import cluster_figures, model_figures
from patience_ml.report.cards import draw_rules
from patience_ml.report.record import Evaluation
from patience_ml.report.style import SQUARE, new_axes

Named = Iterator[tuple[str, Axes | Figure]]


def _comparisons(game: Game, record: Evaluation) -> Named:
    for target in game.subject.targets:
        if rows := [row for row in record["rows"] if row["target"] == target.name]:
            metric = "auc" if target.is_chance else "mae" if pd.isna(rows[0]["r2"]) else "r2"
            rungs = model_figures.rungs_of(rows, metric)
            axes = new_axes(height=model_figures.height_of(rungs))
            yield f"{target.name}_ladder", model_figures.draw_ladder(axes, title_of(game), rows[0], metric, rungs)
    first = game.subject.targets[0].name
    if not pd.isna(record["rows"][0]["r2"]):
        models = [one for one in record["models"] if first in one["targets"]]
        # A user's model has only one point, and many would crowd out the key.
        models = [one for one in models if one["name"] in ("features", "rules", "network", record["shown"])]
        curves = {one["title"]: one["targets"][first]["learning_curve"] for one in models}
        yield "learning_curve", model_figures.draw_games_seen(new_axes(), game, first, curves)


def _checks(game: Game, record: Evaluation, predictions: Mapping[str, pd.DataFrame]) -> Named:
    targets = [target for target in game.subject.targets if target.name in predictions]
    tables = {target.name: predictions[target.name].dropna() for target in targets}
    first = tables[targets[0].name]
    yield "predicted", model_figures.draw_predicted(new_axes(), targets[0], first["true"], first["predicted"])
    yield "misses", model_figures.draw_misses(new_axes(), targets[0], first["true"], first["predicted"])
    yield (
        "coverage",
        model_figures.draw_coverage(new_axes(), {name: one for name, one in tables.items() if "low" in one}),
    )
    if name := next((name for name, table in tables.items() if "chance" in table), None):
        under = record["low_values"][name]
        happened = tables[name]["true"] < under
        event = f"a {name.replace('_', ' ')} under {under}"
        yield "chances", model_figures.draw_reliability(new_axes(), event, happened, tables[name]["chance"])
    if (wins := tables.get("winnable")) is not None:
        yield "wins", model_figures.draw_reliability(new_axes(), "a winnable deck", wins["true"], wins["predicted"])


def evaluation_figures(game: Game, record: Evaluation, predictions: Mapping[str, pd.DataFrame]) -> Named:
    """Yield each figure with the name of its file. `predictions` are one model's, by target, a test deck a row."""
    if not variation(game):
        yield "rules", draw_rules(lambda: new_axes(*SQUARE), game)
    yield from _comparisons(game, record)
    yield from _checks(game, record, predictions)
    if record["importances"]:
        yield "importance", model_figures.importance_figure(game, record["importances"])
        yield "dependence", model_figures.dependence_figure(game, record["importances"])
    if view := record["clusters"].get("decks"):
        yield "clusters", cluster_figures.draw_by_cluster(new_axes(), game, view)
        yield "clusters_outcome", cluster_figures.draw_by_outcome(new_axes(), game, view)
        if trials := [point | {"stored": point["k"] == len(view["clusters"])} for point in view["elbow"]]:
            yield "elbow", cluster_figures.draw_elbow(new_axes(), game, trials)
    if view := record["clusters"].get("walks"):
        yield "kinds_of_game", cluster_figures.draw_mean_walks(new_axes(), game, view)
