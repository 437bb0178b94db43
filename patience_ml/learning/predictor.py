"""A stored model with its calibration around it."""

from typing import NamedTuple

import numpy as np

from patience_ml._types import Array, Decks
from patience_ml.decks.shuffle import TEST_SPLIT, splits
from patience_ml.decks.tracing import indices_of
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.calibration import applying, reasons
from patience_ml.learning.calibration.applying import Estimate
from patience_ml.learning.calibration.unusual import distance_from_usual, is_patterned
from patience_ml.learning.kinds import KINDS
from patience_ml.learning.model import Inputs
from patience_ml.learning.store.card import CurvePoint
from patience_ml.learning.store.folders import Stored

_QUICK_BATCH = 8192


class Predictions(NamedTuple):
    estimates: dict[str, Estimate]
    cards: Array | None
    walks: Array | None = None


class Predictor:
    def __init__(self, game: Game, stored: Stored) -> None:
        self.game = game
        self.stored = stored
        self.card = stored.card
        self.kind = KINDS[self.card["kind"]]
        self.targets = [target for target in game.subject.targets if target.name in self.card["calibrations"]]
        self.model = self.kind.load(game.subject, self.card["features"], self.card["graphs"], stored.read)

    def method(self, target: str) -> str:
        return self.kind.method(self.card, self.card["selections"][target]["model"])

    def decks_seen(self, target: str) -> int:
        return self.card["selections"][target].get("decks", self.card["training"]["train"])

    def learning_curve(self, target: str) -> list[CurvePoint]:
        """Return the R² on validation decks after so many decks seen, those of earlier runs included."""
        earlier = sum(stint["decks_seen"] for stint in self.card["training"]["stints"][:-1])
        points = self.card["selections"][target]["learning_curve"]
        return [{**point, "decks": earlier + point["decks"]} for point in points]

    def is_proved(self, only: Target | None = None) -> bool:
        return all(target.name in self.model.proved for target in ([only] if only else self.targets))

    def batch(self, only: Target | None = None) -> int:
        is_spared_search = only and self.model.slow and only.name not in self.model.slow
        return _QUICK_BATCH if is_spared_search else self.model.batch

    def predict(self, inputs: Inputs, only: Target | None = None) -> Predictions:
        guesses = self.model.guess_one(inputs, only.name) if only else self.model.guess(inputs)
        calibrations = self.card["calibrations"]
        estimates = {
            target.name: applying.estimate(self.game.subject, target, calibrations[target.name], guesses, inputs)
            for target in ([only] if only else self.targets)
        }
        return Predictions(estimates, guesses.cards, guesses.walks)

    def reasons(self, name: str, inputs: Inputs, predicted: Array) -> list[list[str]] | None:
        summary = self.card["calibrations"][name]["reasons"]
        return reasons.explain(self.game.subject.features, summary, inputs, predicted) if summary else None

    def unusual(self, inputs: Inputs) -> Array:
        """Flag the decks that are unlike those trained on."""
        usual = self.card["usual"]
        if usual is None:
            return np.zeros(len(inputs), bool)
        values = inputs.features[:, self.game.subject.features.indices(usual["features"])]
        return (distance_from_usual(values, usual) > usual["limit"]) | is_patterned(self.game.pack, inputs.decks)

    def trained_on(self, seed: int, test_split: bool = False) -> bool:
        """Tell whether training used a seed's shuffles, or with `test_split` even those that a dataset tests on."""
        stints = [stint for stint in self.card["training"]["stints"] if stint["seed"] == seed]
        return any(not (test_split and stint["spares_test_split"]) for stint in stints)

    def first_seen(self, decks: Decks) -> tuple[int, int] | None:
        """Return the row and the seed of one of a few decks that was used in training, if any was."""
        for stint in self.card["training"]["stints"]:
            for row, index in enumerate(indices_of(self.game.pack, decks, stint["seed"], stint["count"])):
                if index is None or (stint["spares_test_split"] and splits(stint["seed"], index, 1)[0] == TEST_SPLIT):
                    continue
                return row, stint["seed"]
        return None
