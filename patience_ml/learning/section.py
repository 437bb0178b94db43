"""A game's section of the report: all that is worked out for it, besides the ranking."""

from typing import Any

import numpy as np

from patience_ml._types import Array
from patience_ml.datasets import LabelledDecks
from patience_ml.games.catalogue import rules_in_words
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Target
from patience_ml.learning.card import FEATURES, OURS, Clusters
from patience_ml.learning.clusters import views
from patience_ml.learning.judging import Judged, low_value
from patience_ml.learning.model import Examples, Inputs
from patience_ml.learning.predictor import Predictor
from patience_ml.report import figures
from patience_ml.report.record import Evaluation, Importance, ModelNotes, Ranking, TargetNotes

_IMPORTANCE_DECKS = 3000
_DEPENDENCE_DECKS = 300
_STRONGEST = 4
_DISCARDING = "discards-only"


def _notes(predictor: Predictor) -> ModelNotes:
    card = predictor.card
    targets = {
        name: TargetNotes(
            candidates=[
                {**one, "method": predictor.kind.method(card, one["model"])} for one in selection["candidates"]
            ],
            learning_curve=[dict(point) for point in predictor.learning_curve(name)],
            linear_gain=selection.get("linear_gain"),
        )
        for name, selection in card["selections"].items()
    }
    return ModelNotes(
        name=predictor.name,
        title=predictor.title,
        told=predictor.kind.told,
        source=predictor.source,
        features=len(card["features"]),
        is_control=card["training"]["labels_shuffled"],
        rules=predictor.model.rules(),
        targets=targets,
    )


def _guess_with(predictor: Predictor, target: Target, inputs: Inputs, name: str, values: Array) -> Array:
    """Predict as if one feature had other values."""
    changed = Inputs(inputs.subject, inputs.decks, inputs.known | {name: values})
    return predictor.model.guess_one(changed, target.name).values[target.name]


def importances(predictor: Predictor, target: Target, tests: Examples) -> list[Importance]:
    """Return how much the mean miss grows when each feature is swapped between decks, the greatest first.

    The strongest also have their partial dependence: the mean prediction, if every deck had each of some values.
    """
    tests = tests[:_IMPORTANCE_DECKS]
    inputs = tests.inputs
    true = tests.truth(target.name)
    names = predictor.card["features"]
    columns = dict(zip(names, inputs.columns(names).T, strict=True))
    misses = abs(true - predictor.model.guess_one(inputs, target.name).values[target.name])
    found = []
    for name, values in columns.items():
        growth = abs(true - _guess_with(predictor, target, inputs, name, np.roll(values, 1))) - misses
        error = 1.96 * growth.std() / np.sqrt(len(growth))
        found.append(Importance(feature=name, growth=float(growth.mean()), error=float(error)))
    found.sort(key=lambda one: -one["growth"])
    few = inputs[:_DEPENDENCE_DECKS]
    for one in found[:_STRONGEST]:
        grid = np.unique(np.quantile(columns[one["feature"]], np.linspace(0.02, 0.98, 12), method="nearest"))
        guesses = (_guess_with(predictor, target, few, one["feature"], np.full(len(few), value)) for value in grid)
        one["values"] = grid.tolist()
        one["means"] = [float(some.mean()) for some in guesses]
    return found


def _share_of_moves(game: Game, tests: Examples) -> float | None:
    """Return the share of the score's variance that is left open by playing with every discard and no move."""
    if _DISCARDING not in game.players or "score" not in tests.labels:
        return None
    scores = np.array([tests.truth("score"), game.player(_DISCARDING).outcomes(tests.inputs.decks, Run()).values])
    return float(1 - np.corrcoef(scores)[0, 1] ** 2) if scores.var(axis=1).all() else None


def _cluster_views(game: Game, clusters: Clusters | None, decks: LabelledDecks) -> dict[str, Any]:
    features = game.subject.features
    found: dict[str, Any] = views.cluster_views(game, clusters and views.measured(game.subject, clusters, decks), decks)
    if view := found.get("decks"):
        titles = [features[name].title for name in view["on"]]
        typical = game.pack.decks_of([cluster["typical_deck"] for cluster in view["clusters"]])
        for cluster, counts in zip(view["clusters"], features.compute(typical, view["on"]), strict=True):
            cluster["counts"] = dict(zip(titles, counts.tolist(), strict=True))
    return found


def section_of(
    ranking: Ranking, stored: list[Judged], clusters: Clusters | None, decks: LabelledDecks, tests: Examples
) -> tuple[Evaluation, list[tuple[str, Any]]]:
    """Return the section's record and its figures. The first of the `stored` models is the one that answers."""
    game = stored[0].predictor.game
    features = next((judged for judged in stored if judged.predictor.name == FEATURES), None)
    # A user's own model is the one that they came to see. Otherwise it is the pipeline, and not a reference.
    shown = features if features and stored[0].predictor.name in OURS else stored[0]
    record: Evaluation = {
        **ranking,
        "models": [_notes(judged.predictor) for judged in stored],
        "shown": shown.predictor.name,
        "low_values": {name: low_value(tests.truth(name)) for name in shown.targets},
        "importances": importances(features.predictor, game.subject.targets[0], tests) if features else [],
        "share_of_moves": _share_of_moves(game, tests),
        "clusters": _cluster_views(game, clusters, decks),
        "sentences": list(rules_in_words(game)),
    }
    drawn = list(figures.evaluation_figures(game, record, shown.targets))
    for view in record["clusters"].values():
        del view["cloud"]  # It is in the figures.
    return record, drawn
