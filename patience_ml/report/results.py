"""An evaluation on disk: its JSON and its figures, which the page is then made from."""

from dataclasses import asdict
from pathlib import Path

from patience_ml._files import write_json
from patience_ml._types import Json
from patience_ml.learning.clusters.cloud import ClusterView
from patience_ml.learning.evaluation.judging import Evaluation, Judged, JudgedExtra, TargetResult
from patience_ml.learning.evaluation.metrics import Measures
from patience_ml.learning.words import learns_walk, method
from patience_ml.report import page, style
from patience_ml.report.figures import evaluation_figures


def _measures(measures: Measures) -> Json:
    written: Json = {}
    for name, (value, low, high) in measures.items():
        written[name] = value
        written[f"{name}_interval"] = [low, high]
    return written


def _target(result: TargetResult) -> Json:
    written = {"meaning": result.target.meaning, "undecided": result.undecided} | _measures(result.accuracy)
    written["baseline"] = {"name": result.baseline_name} | _measures(result.baseline)
    if result.reliability:
        written["reliability"] = [group._asdict() for group in result.reliability]
    if result.coverage:
        written["coverage"] = result.coverage.share
        written["mean_width"] = result.coverage.mean_width
        written["coverage_by_width"] = [group._asdict() for group in result.coverage.by_width]
    if single := result.single_games:
        measures = _measures(single.accuracy | {"ceiling": single.ceiling})
        written["single_games"] = measures | {"label": single.label, "exact_r2": single.exact_r2}
    return written


def _judged(judged: Judged) -> Json:
    predictor = judged.predictor
    card = predictor.card
    targets = {result.target.name: _target(result) for result in judged.targets}
    for name, target in targets.items():
        target["method"] = method(card, card["selections"][name]["model"])
    return {
        "game": predictor.game.name,
        "model": predictor.kind,
        "models": predictor.stored.source,
        "decks": judged.decks,
        "training": card["training"],
        "targets": targets,
        "learns_walk": learns_walk(card),
    }


def _extra(extra: JudgedExtra) -> Json:
    return extra._asdict() | {"targets": {result.target.name: _target(result) for result in extra.targets}}


def _view(view: ClusterView) -> Json:
    """The cloud is in the figures."""
    return {"verdict": view.verdict, "clusters": [asdict(cluster) for cluster in view.clusters]}


def save(evaluation: Evaluation, reports_dir: Path) -> None:
    card = evaluation.judged.predictor.card
    folder = reports_dir / card["game"]
    figures = [style.save(axes, folder / f"{title}.png").stem for title, axes in evaluation_figures(evaluation)]
    written = _judged(evaluation.judged)
    for name, target in written["targets"].items():
        target |= card["selections"][name]
        target["candidates"] = [{**one, "method": method(card, one["model"])} for one in target["candidates"]]
        alone = target.pop("families_alone")
        target["importance"] = {
            family: {"r2_lost": lost, "r2_alone": alone.get(family, 0.0)}
            for family, lost in evaluation.importances[name].items()
        }
        if reasons := card["calibrations"][name]["reasons"]:
            target["reasons"] = reasons
    written["origin"] = evaluation.origin
    written["beside"] = [_judged(other) for other in evaluation.beside]
    written["extra"] = [_extra(extra) for extra in evaluation.extras]
    written["normalisations"] = [one._asdict() | {"r2": _measures(one.r2)} for one in evaluation.normalisations]
    written["clusters"] = evaluation.clusters
    written["cluster_views"] = {name: _view(view) for name, view in evaluation.cluster_views.items()}
    written["figures"] = figures
    written["microseconds"] = evaluation.microseconds
    write_json(folder / page.EVALUATION, written)
