"""An evaluation as flat rows, which `evaluate` returns and the ladder is drawn from."""

from collections.abc import Iterator
from typing import NamedTuple

from patience_ml._types import Fields
from patience_ml.games.catalogue import heading
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning import metrics
from patience_ml.learning.judging import Evaluation, Judged, JudgedExtra, TargetResult
from patience_ml.learning.metrics import Measures
from patience_ml.learning.model import Proof
from patience_ml.learning.words import proof_words

MODEL, BASELINE, EXTRA, BESIDE = "model", "baseline", "extra", "beside"
"""The values of `predictor`."""


class _Entrant(NamedTuple):
    game: Game
    decks: int
    model: str
    models: str | None
    method: str
    training_decks: int | None


def _with_interval(metric: str, measures: Measures) -> Fields:
    value, low, high = measures.get(metric, (None, None, None))
    return {metric: value, f"{metric}_low": low, f"{metric}_high": high}


def _proof(proof: Proof | None) -> Fields:
    return {
        "proof": proof.verdict if proof else None,
        "arrangements": proof.arrangements if proof else None,
        "differing": proof.differing if proof else None,
        "proof_text": proof_words(proof) if proof else None,
    }


def _row(entrant: _Entrant, target: str, predictor: str, measures: Measures) -> Fields:
    fields: Fields = {**heading(entrant.game), "target": target, "predictor": predictor, "decks": entrant.decks}
    for metric in (*metrics.ERRORS, *metrics.CHANCE_ERRORS):
        fields |= _with_interval(metric, measures)
    fields |= {"coverage": None, "ceiling": None, "models": entrant.models, "model": entrant.model}
    fields |= _with_interval("ceiling", measures) | _with_interval("exact", measures)
    fields |= {"baseline": None, "undecided": None}
    return fields | {"method": entrant.method, "training_decks": entrant.training_decks} | _proof(None)


def _accuracy(entrant: _Entrant, predictor: str, result: TargetResult) -> Fields:
    coverage = result.coverage.share if result.coverage else None
    row = _row(entrant, result.target.name, predictor, result.accuracy)
    return row | {"coverage": coverage, "undecided": result.undecided}


def _baseline(entrant: _Entrant, result: TargetResult) -> Fields:
    simple = entrant._replace(method=result.baseline_name, training_decks=None)
    row = _row(simple, result.target.name, BASELINE, result.baseline)
    return row | {"baseline": simple.method, "undecided": result.undecided}


def _yours(game: Game, extras: list[JudgedExtra]) -> Iterator[tuple[_Entrant, TargetResult]]:
    for extra in extras:
        for result in extra.targets:
            yield _Entrant(game, extra.decks, extra.name, None, extra.method, extra.training_decks), result


def _ours(judged: Judged) -> Iterator[Fields]:
    predictor = judged.predictor
    for result in judged.targets:
        name = result.target.name
        entrant = _Entrant(
            game=predictor.game,
            decks=result.decks,
            model=predictor.kind.name,
            models=predictor.stored.source,
            method=predictor.method(name),
            training_decks=predictor.decks_seen(name),
        )
        yield _accuracy(entrant, MODEL, result) | _proof(judged.proofs.get(name))
        yield _baseline(entrant, result)
        if single := result.single_games:
            yield _row(entrant, single.label, f"{name} model", single.accuracy | {"ceiling": single.ceiling})


def rows(evaluation: Evaluation) -> list[Fields]:
    """Return the rows of the model that answers, then those of the user's own, and then the other kinds'."""
    found = list(_ours(evaluation.judged))
    game = evaluation.judged.predictor.game
    found += [_accuracy(entrant, EXTRA, result) for entrant, result in _yours(game, evaluation.extras)]
    return found + [row | {"predictor": BESIDE} for row in rows_beside(evaluation) if row["predictor"] == MODEL]


def rows_alone(game: Game, extras: list[JudgedExtra]) -> list[Fields]:
    """Return the rows of the user's own models and of each target's baseline, where we have no model."""
    yours = list(_yours(game, extras))
    baselines = {result.target.name: _baseline(entrant, result) for entrant, result in yours}
    return [*baselines.values(), *(_accuracy(entrant, EXTRA, result) for entrant, result in yours)]


def rows_beside(evaluation: Evaluation) -> list[Fields]:
    return [row for other in evaluation.beside for row in _ours(other)]


def about(target: Target | None, rows: list[Fields]) -> list[Fields]:
    return [row for row in rows if target is None or row["target"] in (target.name, target.mean_of)]
