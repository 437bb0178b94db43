"""The stored models against the exact answers, on decks that training never saw."""

import time
from collections.abc import Callable

import numpy as np

from patience_ml._types import Array, Record
from patience_ml.datasets.loading import Rows, decks_of
from patience_ml.games.record import BEST, Target
from patience_ml.learning.clusters import variance_between
from patience_ml.learning.metrics import CHANCE_ERRORS, ERRORS, measure, r2
from patience_ml.learning.predictor import Estimate, Predictor

_IMPORTANCE_DECKS = 5000
_TIMED_DECKS = 1000


def _coverage(true: Array, estimate: Estimate) -> Record:
    """Check the intervals overall, and in five groups from the narrowest to the widest."""
    assert estimate.low is not None
    assert estimate.high is not None
    covered, widths = (estimate.low <= true) & (true <= estimate.high), estimate.high - estimate.low
    groups = [group for group in np.array_split(np.argsort(widths, kind="stable"), 5) if len(group)]
    return {
        "coverage": float(covered.mean()),
        "mean_width": float(widths.mean()),
        "coverage_by_width": [{"width": float(widths[g].mean()), "coverage": float(covered[g].mean())} for g in groups],
    }


def _reliability(true: Array, chances: Array) -> list[Record]:
    tenths = np.minimum((chances * 10).astype(int), 9)
    return [
        {"predicted": float(chances[rows].mean()), "observed": float(true[rows].mean()), "decks": int(rows.sum())}
        for rows in (tenths == tenth for tenth in np.unique(tenths))
    ]


def _losses(predictor: Predictor, rows: Rows) -> dict[str, dict[str, float]]:
    """Return the R² that each target loses when a family's columns are swapped between decks."""
    rows = rows.head(_IMPORTANCE_DECKS)

    def scores(features: Array) -> dict[str, float]:
        estimates = predictor.estimates(features)
        return {name: r2(rows.labels[name].astype(float), estimate.predicted) for name, estimate in estimates.items()}

    whole = scores(rows.features)
    losses: dict[str, dict[str, float]] = {name: {} for name in whole}
    for family, columns in predictor.game.facts.features.families().items():
        features = rows.features.copy()
        features[:, columns] = np.roll(features[:, columns], 1, axis=0)
        for name, score in scores(features).items():
            losses[name][family] = whole[name] - score
    return losses


def _costs(predictor: Predictor, rows: Rows) -> dict[str, float]:
    """Time a prediction and the exact answers on the same decks, in microseconds a deck on one core."""
    game = predictor.game
    decks, budget = decks_of(game, rows.texts[:_TIMED_DECKS].to_pylist()), game.facts.budget
    jobs: dict[str, Callable[[Array], object]] = {
        "prediction": lambda some: predictor.estimates(game.facts.features.compute(some)),
        "one game": lambda some: game.outcomes(some, game.policy(None), 0, 0, budget),
        "best play": lambda some: game.outcomes(some, BEST, 0, 0, budget),
        "all labels": lambda some: game.labels(some, 0, 0),
    }
    costs = {}
    for name, job in jobs.items():
        job(decks[:2])  # Compiling is not the cost.
        began = time.thread_time()
        job(decks)
        costs[name] = (time.thread_time() - began) / len(decks) * 1e6
    return costs


def _judge(target: Target, trained: Record, rows: Rows, estimate: Estimate) -> Record:
    true, metrics = rows.labels[target.name].astype(float), CHANCE_ERRORS if target.is_chance else ERRORS
    record: Record = {"meaning": target.meaning} | measure(metrics, true, estimate.predicted)
    record["baseline"] = measure(metrics, true, np.full(len(true), trained["baseline"]))
    record |= {"reliability": _reliability(true, estimate.predicted)} if target.is_chance else _coverage(true, estimate)
    if target.mean_of:
        single = rows.labels[target.mean_of].astype(float)
        record["single_games"] = measure(ERRORS, single, estimate.predicted)
        record["single_games"] |= {"label": target.mean_of, "ceiling": target.ceiling, "exact_r2": r2(single, true)}
    keys = ("model", "normalisation", "candidates", "learning_curve", "reasons")
    return record | {key: trained[key] for key in keys if key in trained}


def evaluate(predictor: Predictor, rows: Rows, origin: str) -> tuple[Record, dict[str, Estimate]]:
    """Return every figure of the report, and the predictions behind them."""
    game, card = predictor.game, predictor.card
    estimates, losses = predictor.estimates(rows.features), _losses(predictor, rows)
    targets = {}
    for target in game.facts.targets:
        trained = card["targets"][target.name]
        targets[target.name] = _judge(target, trained, rows, estimates[target.name])
        targets[target.name]["importance"] = {
            family: {"r2_lost": lost, "r2_alone": trained["families_alone"].get(family, 0.0)}
            for family, lost in losses[target.name].items()
        }
    outcome = rows.labels[game.facts.targets[0].name].astype(float)
    record = {
        "game": game.name,
        "models": predictor.stored.source,
        "decks": len(rows),
        "origin": origin,
        "training": card["training"],
        "targets": targets,
        "clusters": card["clusters"]
        | {"variance_between": variance_between(outcome, predictor.clusters(rows.features))},
        "microseconds": _costs(predictor, rows),
    }
    return record, estimates
