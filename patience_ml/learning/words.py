"""Features, targets and models in a reader's words, for figures and pages."""

from patience_ml.games.feature_set import Feature
from patience_ml.learning.store.card import NETWORK, ModelCard

_ESTIMATORS = {"ridge": "ridge regression", "boosting": "boosted trees"}


def feature_words(feature: Feature) -> str:
    return feature.phrase or feature.meaning[0].lower() + feature.meaning[1:]


def target_words(name: str) -> str:
    return name.replace("_", " ")


def learns_walk(card: ModelCard) -> bool:
    """Tell whether a features model begins with the small network that predicts the walk's steps."""
    return any(graph["gives"] in (["steps"], ["columns"]) for graph in card["graphs"])


def method(card: ModelCard, estimator: str) -> str:
    """Name a whole model, of which a card's `model` names only the last step."""
    if card["kind"] == NETWORK:
        return " and the ".join(["neural network on the cards", *map(target_words, card["features"])])
    if estimator not in _ESTIMATORS:
        return "always the mean"
    return f"walk network, then {_ESTIMATORS[estimator]}" if learns_walk(card) else _ESTIMATORS[estimator]
