"""Which figures an evaluation has."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from patience_ml.learning.evaluation.judging import Evaluation
from patience_ml.learning.words import learns_walk
from patience_ml.report import cluster_figures, ladder, model_figures, summary
from patience_ml.report.rules import draw_rules
from patience_ml.report.style import SQUARE, new_axes

Named = Iterator[tuple[str, Axes]]


def _ladders(evaluation: Evaluation) -> Named:
    judged = evaluation.judged
    rows = summary.rows(evaluation) + summary.rows_beside(evaluation)
    for result in judged.targets:
        name = result.target.name
        metric = "auc" if result.target.is_chance else "r2"
        rungs = ladder.rungs_of([row for row in rows if row["target"] == name], metric)
        axes = new_axes(height=ladder.height_of(rungs))
        yield f"{name}_ladder", ladder.draw_ladder(axes, judged.predictor.game.title, name, metric, judged.decks, rungs)


def _accuracy(evaluation: Evaluation) -> Named:
    predictor = evaluation.judged.predictor
    features = predictor.game.subject.features
    walked = features[features.card_grid[0][0]].family if features.card_grid and learns_walk(predictor.card) else None
    for result in evaluation.judged.targets:
        name = result.target.name
        if result.reliability:
            yield f"{name}_reliability", model_figures.draw_reliability(new_axes(), name, result.reliability)
            continue
        yield (
            f"{name}_predicted",
            model_figures.draw_predicted(new_axes(), result.target, result.true, result.predicted),
        )
        yield f"{name}_residuals", model_figures.draw_misses(new_axes(), result)
        if lost := evaluation.importances[name]:
            alone = predictor.card["selections"][name]["families_alone"]
            yield f"{name}_importance", model_figures.draw_importance(new_axes(), name, alone, lost, walked)
    yield "calibration", model_figures.draw_coverage(new_axes(), evaluation.judged.targets)
    yield "learning_curve", model_figures.draw_learning_curve(new_axes(), predictor.card)


def _clusters(evaluation: Evaluation) -> Named:
    game = evaluation.judged.predictor.game
    if view := evaluation.cluster_views.get("decks"):
        yield "clusters", cluster_figures.draw_by_cluster(new_axes(), game, view)
        yield "clusters_outcome", cluster_figures.draw_by_outcome(new_axes(), game, view)
    if view := evaluation.cluster_views.get("walks"):
        yield "kinds_of_game", cluster_figures.draw_mean_walks(new_axes(), game, view)


def evaluation_figures(evaluation: Evaluation) -> Named:
    """Yield each figure with the name of its file."""
    yield "rules", draw_rules(new_axes(*SQUARE), evaluation.judged.predictor.game)
    yield from _ladders(evaluation)
    yield from _accuracy(evaluation)
    yield from _clusters(evaluation)
