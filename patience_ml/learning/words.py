"""Features, targets and models in a reader's words, for figures and pages."""

from collections.abc import Iterable, Mapping
from typing import Any

from patience_ml.games.subject import target_words
from patience_ml.learning.card import ModelCard
from patience_ml.learning.model import CHOICES, HOPS, POLICY, Proof

_ESTIMATORS = {"mean": "always the mean", "ridge": "ridge regression", "boosting": "boosted trees"}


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


_PROOFS = {
    POLICY: ("takes the engine's step", "arrangements of top cards"),
    CHOICES: ("allows just the engine's legal moves", "arrangements of top cards"),
    HOPS: ("makes just the engine's hops", "arrangements of ranks and places"),
}


def proof_words(proof: Proof) -> str:
    agrees, cases = _PROOFS[proof.of]
    arrangements = f"{proof.arrangements:,} {cases}"
    if example := proof.example:
        return (
            f"Not proved: it differs from the engine on {proof.differing:,} of the {arrangements}. "
            f"On {example.piles} it would {example.model}, and the engine would {example.engine}."
        )
    if proof.missed:
        return f"Not proved: it {agrees} on all {arrangements}, but it is wrong on {proof.missed:,} of these decks."
    if not proof.is_exhaustive:
        return (
            f"Not proved: it {agrees} on all {arrangements}, but it also looks at colours, tall piles or "
            "covered cards, which they do not show."
        )
    claim = "exact" if proof.of == POLICY else "to have the right rules"
    return f"Proved {claim} on every deck: it {agrees} on all {arrangements}."


def candidates_shown(candidates: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Show boosted trees once, since both normalisations give the same trees."""
    shown: list[dict[str, Any]] = []
    for candidate in candidates:
        if shown and shown[-1]["model"] == candidate["model"] == "boosting":
            shown[-1]["normalisation"] = "either (the same trees)"
        else:
            shown.append(dict(candidate))
    return shown
