"""Which figures an evaluation has."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from patience_ml.games.catalogue import title_of, variation
from patience_ml.learning.judging import Evaluation
from patience_ml.report import cluster_figures, model_figures, summary
from patience_ml.report.cards import draw_rules
from patience_ml.report.style import SQUARE, new_axes

Named = Iterator[tuple[str, Axes]]


def _ladders(evaluation: Evaluation) -> Named:
    judged = evaluation.judged
    title = title_of(judged.predictor.game)
    rows = summary.rows(evaluation)
    for result in judged.targets:
        name = result.target.name
        metric = "auc" if result.target.is_chance else "r2" if result.true.var() else "mae"
        rungs = model_figures.rungs_of([row for row in rows if row["target"] == name], metric)
        axes = new_axes(height=model_figures.height_of(rungs))
        yield f"{name}_ladder", model_figures.draw_ladder(axes, title, name, metric, result.decks, rungs)


def _learning(evaluation: Evaluation) -> Named:
    everyone = [evaluation.judged, *evaluation.beside]
    first = evaluation.judged.targets[0]
    if not first.true.var():  # It has no R².
        return
    name = first.target.name
    predictors = [judged.predictor for judged in everyone]
    yield "learning_curve", model_figures.draw_games_seen(new_axes(), predictors[0].game, predictors, name, {})
    if judged := next((judged for judged in everyone if judged.importances[name]), None):
        alone = judged.predictor.card["selections"][name]["families_alone"]
        yield f"{name}_importance", model_figures.draw_importance(new_axes(), name, alone, judged.importances[name])


def _checks(evaluation: Evaluation) -> Named:
    """A target that is never missed has nothing to show here."""
    missed = [result for result in evaluation.judged.targets if (result.true != result.predicted).any()]
    for result in missed:
        name = result.target.name
        if result.reliability:
            yield f"{name}_reliability", model_figures.draw_reliability(new_axes(), name, result.reliability)
            continue
        yield (
            f"{name}_predicted",
            model_figures.draw_predicted(new_axes(), result.target, result.true, result.predicted),
        )
        yield f"{name}_residuals", model_figures.draw_misses(new_axes(), result)
    if any(result.coverage for result in missed):
        yield "calibration", model_figures.draw_coverage(new_axes(), missed)


def _clusters(evaluation: Evaluation) -> Named:
    game = evaluation.judged.predictor.game
    if view := evaluation.cluster_views.get("decks"):
        yield "clusters", cluster_figures.draw_by_cluster(new_axes(), game, dict(view))
        yield "clusters_outcome", cluster_figures.draw_by_outcome(new_axes(), game, dict(view))
    if view := evaluation.cluster_views.get("walks"):
        yield "kinds_of_game", cluster_figures.draw_mean_walks(new_axes(), game, dict(view))


def evaluation_figures(evaluation: Evaluation) -> Named:
    """Yield each figure with the name of its file."""
    game = evaluation.judged.predictor.game
    if not variation(game):
        yield "rules", draw_rules(lambda: new_axes(*SQUARE), game)
    yield from _ladders(evaluation)
    yield from _learning(evaluation)
    yield from _checks(evaluation)
    yield from _clusters(evaluation)
