"""Features, targets and models in a reader's words, for figures and pages."""

from patience_ml.games.feature_set import Feature
from patience_ml.learning.model import Proof
from patience_ml.learning.store.card import ModelCard

_ESTIMATORS = {"mean": "always the mean", "ridge": "ridge regression", "boosting": "boosted trees"}


def feature_words(feature: Feature) -> str:
    return feature.phrase or feature.meaning[0].lower() + feature.meaning[1:]


def target_words(name: str) -> str:
    return name.replace("_", " ")


def learns_walk(card: ModelCard) -> bool:
    """Tell whether a features model, as earlier releases trained it, begins with a network for the walk's steps."""
    return any(graph["gives"] in (["steps"], ["columns"]) for graph in card["graphs"])


def features_method(card: ModelCard, estimator: str) -> str:
    last_step = _ESTIMATORS[estimator]
    return f"walk network, then {last_step}" if learns_walk(card) and estimator != "mean" else last_step


def rules_method(card: ModelCard, estimator: str) -> str:
    if estimator not in _ESTIMATORS:
        return "learned rules, played out"
    last_step = _ESTIMATORS[estimator]
    return last_step if estimator == "mean" else f"learned rules, then {last_step}"


def network_method(card: ModelCard, estimator: str) -> str:
    return " and the ".join(["neural network on the cards", *map(target_words, card["features"])])


def proof_words(proof: Proof) -> str:
    arrangements = f"{proof.arrangements:,} arrangements of top cards"
    if example := proof.example:
        return (
            f"Not proved: its step differs from the engine's on {proof.differing:,} of the {arrangements}. "
            f"On {example.piles} it would {example.model}, and the engine would {example.engine}."
        )
    if not proof.is_exhaustive:
        return (
            f"Not proved: it takes the engine's step on all {arrangements}, but it also looks at colours or at "
            "the heights of tall piles, which they do not cover."
        )
    return f"Proved exact on every deck: it takes the engine's step on all {arrangements}."
