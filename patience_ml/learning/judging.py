"""Models against the exact answers, on decks that training never saw: the one table of results."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from patience_ml._types import Array, Fields, Json, Progress
from patience_ml._workers import Workers, spans
from patience_ml.games.catalogue import heading
from patience_ml.games.subject import Target
from patience_ml.learning import metrics
from patience_ml.learning.metrics import Measures, measure
from patience_ml.learning.model import Examples, Inputs, Proof
from patience_ml.learning.predict import Predictor

MODEL, BASELINE, EXTRA, BESIDE = "model", "baseline", "extra", "beside"
"""The values of a row's `predictor`."""

_MEASURES = ("mae", "rmse", "r2", "auc", "brier", "ceiling", "exact", "rps", "mae_difference", "r2_difference")
_IMPORTANCE_DECKS = 3000
_DEPENDENCE_DECKS = 300
_STRONGEST = 4


class Judged(NamedTuple):
    predictor: Predictor
    targets: dict[str, pd.DataFrame]
    """A row for each test deck, from the first: `true` and `predicted`, and as far as the target has them `low`,
    `high`, the ranked probability score `rps`, and the `chance` of a value under `low_value`."""
    proofs: dict[str, Proof]


def low_value(true: Array) -> int:
    """Return the whole number that about a quarter of the decks fall below, by which chances are checked."""
    return max(int(np.nanquantile(true, 0.25)), int(np.nanmin(true)) + 1)


def _batch(predictor: Predictor, tests: Examples, only: Target | None, cuts: dict[str, int]) -> dict[str, pd.DataFrame]:
    estimates, chances, _, _ = predictor.predict(tests.inputs, only, with_chances=True)
    tables = {}
    for name, estimate in estimates.items():
        columns = {part: values for part, values in estimate._asdict().items() if values is not None}
        columns["true"] = tests.truth(name)
        if name in chances:
            columns["rps"] = metrics.ranked_probability_scores(tests.truth(name), chances[name])
            columns["chance"] = chances[name][:, : cuts[name]].sum(axis=1)
        tables[name] = pd.DataFrame(columns, dtype=float)
    return tables


def judge(predictor: Predictor, tests: Examples, most: int, most_slow: int, on: Workers, progress: Progress) -> Judged:
    """Predict each target on the first `most` test decks, or if it takes a search on the first `most_slow`."""
    cuts = {target.name: low_value(tests.truth(target.name)) for target in predictor.targets}

    def predicted(some: Examples, only: Target | None = None) -> dict[str, pd.DataFrame]:
        size = predictor.batch(only)
        batches = ((predictor, some[start : start + count], only, cuts) for start, count in spans(0, len(some), size))
        parts = []
        for part in on.map(_batch, batches):
            parts.append(part)
            progress(
                f"Judging the {predictor.title} of {predictor.game.name}", min(len(parts) * size, len(some)), len(some)
            )
        return {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}

    tests = tests[:most]
    first = tests[:most_slow] if predictor.model.slow else tests
    targets = predicted(first)
    for target in predictor.targets:
        if len(tests) > len(first) and target.name not in predictor.model.slow:
            targets |= predicted(tests, target)
    return Judged(predictor, targets, predictor.model.prove(predictor.game.pack, on, first.inputs.decks, first.labels))


def _metrics_of(target: Target) -> dict[str, metrics.Metric]:
    return metrics.CHANCE_ERRORS if target.is_chance else metrics.WHOLE_ERRORS if target.is_whole else metrics.ERRORS


def _mean_rps(scores: Array) -> Measures:
    return measure({"rps": lambda _, some: float(some.mean())}, scores, scores)


def _row(predictor: Predictor, target: str, role: str, decks: int, measures: Measures) -> Fields:
    fields: Fields = {**heading(predictor.game), "target": target, "predictor": role, "decks": decks}
    for name in _MEASURES:
        value, low, high = measures.get(name, (None, None, None))
        fields |= {name: value, f"{name}_low": low, f"{name}_high": high}
    fields |= {"models": predictor.source, "model": predictor.name}
    unknown = ("coverage", "baseline", "undecided", "method", "training_decks")
    return fields | dict.fromkeys([*unknown, "proof", "arrangements", "differing", "proof_text"])


def baseline_row(predictor: Predictor, target: Target, tests: Examples) -> Fields:
    """Judge the strongest simple guess: the bound, or else these very decks' mean. Its chances are their histogram."""
    decided = tests.decided(target.name)
    true = decided.truth(target.name)
    simple = decided.inputs.upper_bound(target) if target.bound else np.full(len(true), true.mean())
    measures = measure(_metrics_of(target), true, simple)
    if target.bound:  # Each figure gets the stronger form: the bound is most often exact, but too high on average.
        measures |= measure({"rmse": metrics.rmse, "r2": metrics.r2}, true, simple - (simple - true).mean())
    if target.is_whole and not target.is_chance:
        misses = (true - simple.round()).astype(int)
        values = np.arange(np.ptp(misses) + 1)
        histogram = np.bincount(misses - misses.min()) / len(misses)
        measures |= _mean_rps(metrics.ranked_probability_scores(values, histogram[None])[misses - misses.min()])
    name = f"the {target.bound.replace('_', ' ')}" if target.bound else "always the mean"
    row = _row(predictor, target.name, BASELINE, len(tests), measures)
    return row | {"baseline": name, "method": name, "undecided": 1 - len(decided) / len(tests)}


def model_rows(judged: Judged, target: Target, role: str, tests: Examples, rival: Judged | None) -> Iterator[Fields]:
    """Yield a model's row for one target, with its difference from any `rival` on the same decks."""
    predictor = judged.predictor
    table = judged.targets[target.name]
    known = table.dropna()
    true = known["true"].to_numpy()
    predicted = known["predicted"].to_numpy()
    measures = measure(_metrics_of(target), true, predicted)
    if "rps" in known:
        measures |= _mean_rps(known["rps"].to_numpy())
    if rival and target.name in rival.targets and not target.is_chance:
        theirs = rival.targets[target.name]["predicted"].to_numpy()[known.index]
        measures["mae_difference"] = metrics.difference(metrics.mae, true, predicted, theirs)
        measures["r2_difference"] = metrics.difference(metrics.r2, true, predicted, theirs)
    row = _row(predictor, target.name, role, len(table), measures)
    row["undecided"] = 1 - len(known) / len(table)
    row["method"] = predictor.method(target.name)
    row["training_decks"] = predictor.decks_seen(target.name)
    if "low" in known:
        row["coverage"] = float(known["true"].between(known["low"], known["high"]).mean())
    if proof := judged.proofs.get(target.name):
        row.update(proof=proof.verdict, arrangements=proof.arrangements, differing=proof.differing)
        row["proof_text"] = proof.text
    yield row
    if target.mean_of and role == MODEL:  # How the prediction of a mean does against one random game on each deck.
        single = tests.truth(target.mean_of)[known.index]
        measures = measure(metrics.ERRORS, single, predicted) | measure({"ceiling": metrics.ceiling}, single, true)
        yield _row(predictor, target.mean_of, f"{target.name} model", len(table), measures)


def _guess_with(predictor: Predictor, target: Target, inputs: Inputs, name: str, values: Array) -> Array:
    """Predict as if one feature had other values."""
    changed = Inputs(inputs.subject, inputs.decks, inputs.known | {name: values})
    return predictor.model.guess_one(changed, target.name).values[target.name]


def importances(predictor: Predictor, target: Target, tests: Examples) -> list[Json]:
    """Return how much the mean miss grows when each feature is swapped between decks, the greatest first.

    The strongest also have their partial dependence: the mean prediction, if every deck had each of some values.
    """
    tests = tests[:_IMPORTANCE_DECKS]
    inputs = tests.inputs
    true = tests.truth(target.name)
    names = predictor.card["features"]
    columns = dict(zip(names, inputs.columns(names).T, strict=True))
    misses = abs(true - predictor.model.guess_one(inputs, target.name).values[target.name])
    found: list[Json] = []
    for name, values in columns.items():
        growth = abs(true - _guess_with(predictor, target, inputs, name, np.roll(values, 1))) - misses
        error = 1.96 * growth.std() / np.sqrt(len(growth))
        found.append({"feature": name, "growth": float(growth.mean()), "error": float(error)})
    found.sort(key=lambda one: -one["growth"])
    few = inputs[:_DEPENDENCE_DECKS]
    for one in found[:_STRONGEST]:
        grid = np.unique(np.quantile(columns[one["feature"]], np.linspace(0.02, 0.98, 12), method="nearest"))
        guesses = (_guess_with(predictor, target, few, one["feature"], np.full(len(few), value)) for value in grid)
        one["values"] = grid.tolist()
        one["means"] = [float(some.mean()) for some in guesses]
    return found
