"""Putting a prediction into sentences that name the deck's own cards."""

import numpy as np

from patience_ml._types import Array
from patience_ml.games.feature_set import FeatureSet
from patience_ml.learning.model import Inputs
from patience_ml.learning.store.card import Reasons

_MOST_REASONS = 4
_LEAST_EFFECT = 0.05


def explain(features: FeatureSet, summary: Reasons, inputs: Inputs, predicted: Array) -> list[list[str]]:
    """Split each prediction into the mean, its main reasons and the rest. Each sentence starts with its share."""
    explained = []
    matrix = inputs.features[:, features.indices(summary["features"])]
    for deck, values, total in zip(inputs.decks, matrix, predicted, strict=True):
        effects = (values - summary["means"]) * summary["weights"]
        main = [index for index in np.argsort(-abs(effects))[:_MOST_REASONS] if abs(effects[index]) >= _LEAST_EFFECT]
        counted = features.counted_cards(deck)
        sentences = [f"{summary['base']:.1f} for an average deck"]
        for index in main:
            name = summary["features"][index]
            average = f"{summary['means'][index]:.3g}"
            clause = features.reasons[name].format(f"{values[index]:.3g}") + f" (on average {average})"
            if values[index] == 0 and name in features.reasons_at_zero:
                clause = features.reasons_at_zero[name].format(average)
            cards = f": {', '.join(counted[name])}" if counted.get(name) else ""
            sentences.append(f"{effects[index]:+.1f} because {clause}{cards}")
        rest = total - summary["base"] - effects[main].sum()
        explained.append([*sentences, f"{rest:+.1f} for the finer arrangement of the cards"])
    return explained
