"""Models against the exact answers, on decks that training never saw: the one table of results."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from patience_ml._types import Array, Json, Progress
from patience_ml._workers import Workers, spans
from patience_ml.games.catalogue import heading
from patience_ml.games.game import Game
from patience_ml.games.subject import Target, target_words
from patience_ml.learning import metrics
from patience_ml.learning.card import FEATURES
from patience_ml.learning.metrics import Measures, measure
from patience_ml.learning.model import Examples, Proof
from patience_ml.learning.predictor import Predictor
from patience_ml.report.record import BASELINE, EXTRA, MODEL, UNJUDGED, Unjudged

_MEASURES = (
    *("mae", "rmse", "r2", "auc", "brier", "ceiling", "exact", "rps"),
    *("mae_difference", "r2_difference", "brier_difference"),
)
_NOTES = (
    *("coverage", "baseline", "undecided", "method", "training_decks"),
    *("proof", "arrangements", "differing", "proof_text", "origin", "reason"),
)


class Judged(NamedTuple):
    predictor: Predictor
    role: str
    targets: dict[str, pd.DataFrame]
    """A row for each test deck: `true` and `predicted`, and as far as the target has them `low`,
    `high`, the ranked probability score `rps`, and the `chance` of a value under `low_value`."""
    proofs: dict[str, Proof]


def low_value(true: Array) -> int:
    """Return the whole number that about a quarter of the decks fall below, by which chances are checked."""
    return max(int(np.nanquantile(true, 0.25)), int(np.nanmin(true)) + 1)


def _batch(predictor: Predictor, tests: Examples, cuts: dict[str, int]) -> dict[str, pd.DataFrame]:
    estimates, chances, _, _ = predictor.predict(tests.inputs, with_chances=True)
    tables = {}
    for name, estimate in estimates.items():
        columns = {part: values for part, values in estimate._asdict().items() if values is not None}
        columns["true"] = tests.truth(name)
        if name in chances:
            columns["rps"] = metrics.ranked_probability_scores(tests.truth(name), chances[name])
            columns["chance"] = chances[name][:, : cuts[name]].sum(axis=1)
        tables[name] = pd.DataFrame(columns, dtype=float)
    return tables


def judge(predictor: Predictor, role: str, tests: Examples, on: Workers, progress: Progress) -> Judged:
    cuts = {target.name: low_value(tests.truth(target.name)) for target in predictor.targets}
    size = predictor.batch()
    batches = ((predictor, tests[start : start + count], cuts) for start, count in spans(0, len(tests), size))
    task = f"Judging the {predictor.title} of {predictor.game.name}"
    parts = []
    for part in on.map(_batch, batches):
        parts.append(part)
        progress(task, min(len(parts) * size, len(tests)), len(tests))
    targets = {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}
    proofs = predictor.model.prove(predictor.game.pack, on, tests.inputs.decks, tests.labels)
    return Judged(predictor, role, targets, proofs)


def _mean_rps(scores: Array) -> Measures:
    return measure({"rps": lambda _, some: float(some.mean())}, scores, scores)


def _measures(target: Target, true: Array, predicted: Array, rival: Array | None) -> Measures:
    """`rival` has the features model's predictions for the same decks, if they are to be compared."""
    if target.is_chance:
        wanted, compared = metrics.CHANCE_ERRORS, ["brier"]
    else:
        wanted, compared = metrics.WHOLE_ERRORS if target.is_whole else metrics.ERRORS, ["mae", "r2"]
    measures = measure(wanted, true, predicted)
    if rival is not None:
        measures |= {
            f"{name}_difference": metrics.difference(wanted[name], true, predicted, rival) for name in compared
        }
    return measures


def _verdict(measures: Measures) -> str | None:
    gap = measures.get("mae_difference") or measures.get("brier_difference")
    if gap is None:
        return None
    return "better" if gap.high < 0 else "worse" if gap.low > 0 else "too close to call"


def _row(game: Game, target: str | None, role: str, model: str, measures: Measures, **known: object) -> Json:
    """Every row has the same fields, with None for those that do not apply."""
    row: Json = {**heading(game), "target": target, "predictor": role, "decks": None}
    for name in _MEASURES:
        value, low, high = measures.get(name, (None, None, None))
        row |= {name: value, f"{name}_low": low, f"{name}_high": high}
    row |= {"models": None, "model": model, "rank": None, "verdict": _verdict(measures)}
    return row | dict.fromkeys(_NOTES) | known


def unjudged_row(game: Game, unjudged: Unjudged) -> Json:
    return _row(game, None, UNJUDGED, unjudged["name"], {}, reason=unjudged["reason"])


def _baseline_row(game: Game, target: Target, tests: Examples, rival: Array | None) -> Json:
    """Judge the strongest simple guess: the bound, or else these very decks' mean. Its chances are their histogram."""
    decided = tests.decided(target.name)
    true = decided.truth(target.name)
    simple = decided.inputs.upper_bound(target) if target.bound else np.full(len(true), true.mean())
    measures = _measures(target, true, simple, rival)
    if target.bound:  # Each figure gets the stronger form: the bound is most often exact, but too high on average.
        lowered = _measures(target, true, simple - (simple - true).mean(), rival)
        measures |= {name: figure for name, figure in lowered.items() if name.startswith(("rmse", "r2"))}
    if target.is_whole and not target.is_chance:
        misses = (true - simple.round()).astype(int)
        values = np.arange(np.ptp(misses) + 1)
        histogram = np.bincount(misses - misses.min()) / len(misses)
        measures |= _mean_rps(metrics.ranked_probability_scores(values, histogram[None])[misses - misses.min()])
    name = f"the {target_words(target.bound)}" if target.bound else "always the mean"
    return _row(game, target.name, BASELINE, BASELINE, measures, baseline=name, method=name)


def _model_row(judged: Judged, target: Target, rival: Array | None) -> Json:
    predictor = judged.predictor
    known = judged.targets[target.name].dropna()
    measures = _measures(target, known["true"].to_numpy(), known["predicted"].to_numpy(), rival)
    if "rps" in known:
        measures |= _mean_rps(known["rps"].to_numpy())
    row = _row(predictor.game, target.name, judged.role, predictor.name, measures, models=predictor.source)
    row["method"] = predictor.method(target)
    row["training_decks"] = predictor.decks_seen(target.name)
    if "low" in known:
        row["coverage"] = float(known["true"].between(known["low"], known["high"]).mean())
    if proof := judged.proofs.get(target.name):
        row.update(proof=proof.verdict, arrangements=proof.arrangements, differing=proof.differing)
        row["proof_text"] = proof.text
    return row


def _single_games_row(judged: Judged, target: Target, single: Array) -> Json:
    """Judge the prediction of a mean against one random game on each deck."""
    predictor = judged.predictor
    table = judged.targets[target.name]
    measures = measure(metrics.ERRORS, single, table["predicted"].to_numpy())
    measures |= measure({"ceiling": metrics.ceiling}, single, table["true"].to_numpy())
    role = f"{target.name} model"
    return _row(predictor.game, target.mean_of, role, predictor.name, measures, models=predictor.source)


def ranked_rows(game: Game, target: Target, everyone: list[Judged], tests: Examples) -> list[Json]:
    """Return the rows of the baseline and of each model that predicts a target, the least miss first."""
    predicting = [judged for judged in everyone if target.name in judged.targets]
    if not predicting:
        return []
    features = next((one for one in predicting if one.predictor.name == FEATURES and one.role != EXTRA), None)
    rival = features.targets[target.name].dropna()["predicted"].to_numpy() if features else None
    rows = [_model_row(judged, target, None if judged is features else rival) for judged in predicting]
    rows.append(_baseline_row(game, target, tests, rival))
    miss = "brier" if target.is_chance else "mae"
    rows.sort(key=lambda row: row[miss])
    for row in rows:
        row["rank"] = 1 + sum(other[miss] < row[miss] for other in rows)
        row["undecided"] = float(np.isnan(tests.truth(target.name)).mean())
    if target.mean_of:
        single = tests.truth(target.mean_of)
        rows += [_single_games_row(judged, target, single) for judged in predicting if judged.role == MODEL]
    return [row | {"decks": len(tests)} for row in rows]
