"""An evaluation on disk: its JSON and its figures, which the page is then made from."""

from pathlib import Path

from patience_ml._types import Json
from patience_ml.games.catalogue import folder_name, heading
from patience_ml.learning.clusters.views import ClusterView
from patience_ml.learning.judging import Evaluation, Judged, JudgedExtra, TargetResult
from patience_ml.learning.metrics import Measures
from patience_ml.learning.model import Proof
from patience_ml.learning.words import learns_walk, proof_words
from patience_ml.report import page
from patience_ml.report.figures import evaluation_figures


def _measures(measures: Measures) -> Json:
    written: Json = {}
    for name, (value, low, high) in measures.items():
        written[name] = value
        written[f"{name}_interval"] = [low, high]
    return written


def _target(result: TargetResult) -> Json:
    written = {"meaning": result.target.meaning, "tested": result.decks, "undecided": result.undecided}
    written |= _measures(result.accuracy)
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


def _training(judged: Judged, name: str) -> Json:
    """Return what training found for a target."""
    predictor = judged.predictor
    card = predictor.card
    written: Json = {"method": predictor.method(name), **card["selections"][name], "decks": predictor.decks_seen(name)}
    candidates = written["candidates"]
    written["candidates"] = [{**one, "method": predictor.kind.method(card, one["model"])} for one in candidates]
    alone = written.pop("families_alone")
    written["importance"] = {
        family: {"r2_lost": lost, "r2_alone": alone.get(family, 0.0)}
        for family, lost in judged.importances[name].items()
    }
    if reasons := card["calibrations"][name]["reasons"]:
        written["reasons"] = reasons
    return written


def _proof(proof: Proof) -> Json:
    example = proof.example._asdict() if proof.example else None
    return proof._asdict() | {"example": example, "verdict": proof.verdict, "text": proof_words(proof)}


def _judged(judged: Judged) -> Json:
    predictor = judged.predictor
    proofs = {name: _proof(proof) for name, proof in judged.proofs.items()}
    return {
        **heading(predictor.game),
        "model": predictor.kind.name,
        "title": predictor.kind.title,
        "told": predictor.kind.told,
        "models": predictor.stored.source,
        "decks": judged.decks,
        "training": predictor.card["training"],
        "targets": {one.target.name: _target(one) | _training(judged, one.target.name) for one in judged.targets},
        "learns_walk": learns_walk(predictor.card),
        "rules": predictor.model.rules(),
        "proof": proofs.get(judged.targets[0].target.name),
        "proofs": proofs,
    }


def _extra(extra: JudgedExtra) -> Json:
    return extra._asdict() | {"targets": {result.target.name: _target(result) for result in extra.targets}}


def _view(view: ClusterView) -> Json:
    """The cloud is in the figures."""
    return {name: part for name, part in view.items() if name != "cloud"}


def save(evaluation: Evaluation, reports_dir: Path) -> None:
    game = evaluation.judged.predictor.game
    written = _judged(evaluation.judged)
    written["origin"] = evaluation.origin
    written["beside"] = [_judged(other) for other in evaluation.beside]
    written["extra"] = [_extra(extra) for extra in evaluation.extras]
    written["normalisations"] = [one._asdict() | {"r2": _measures(one.r2)} for one in evaluation.normalisations]
    written["clusters"] = evaluation.clusters
    written["cluster_views"] = {name: _view(view) for name, view in evaluation.cluster_views.items()}
    written["microseconds"] = evaluation.microseconds
    page.save(reports_dir / folder_name(game), page.EVALUATION, written, evaluation_figures(evaluation))
