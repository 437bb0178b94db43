"""A model of any kind with its calibration round it. Ours need no scikit-learn."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from patience_ml._types import Array, Decks
from patience_ml.decks.shuffle import TEST_SPLIT, indices_of, splits
from patience_ml.games.game import Game
from patience_ml.games.subject import Target, target_words
from patience_ml.learning.accounts import account
from patience_ml.learning.calibration import CHANCE_OF_ZERO, Estimate, chances_of, estimate, with_chance_of_zero
from patience_ml.learning.card import FEATURES, OWN, CurvePoint, ModelCard
from patience_ml.learning.kinds import KINDS, Kind, title_of
from patience_ml.learning.model import Guesses, Inputs, Model
from patience_ml.learning.reasons import reasons
from patience_ml.learning.splitting import Splitter, profile_of
from patience_ml.learning.store import Stored
from patience_ml.learning.unusual import distance_from_usual, is_patterned

_QUICK_BATCH = 8192


class Predictions(NamedTuple):
    estimates: dict[str, Estimate]
    chances: dict[str, Array]
    """If they were asked for, `[deck, k]` for each whole number that was calibrated for them."""
    cards: Array | None
    walks: Array | None


@dataclass(frozen=True)
class Predictor:
    game: Game
    name: str
    source: str | None
    """Its folder, or "shipped", or None if it is not stored."""
    card: ModelCard
    model: Model
    _splitters: dict[str, Splitter] = field(default_factory=dict)

    @classmethod
    def of(cls, game: Game, stored: Stored, file: Path | None = None) -> "Predictor":
        model = KINDS[stored.card["kind"]].open(game, stored, file)
        return cls(game, stored.name, stored.source, stored.card, model)

    @property
    def kind(self) -> Kind:
        return KINDS[self.card["kind"]]

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def targets(self) -> list[Target]:
        return [target for target in self.game.subject.targets if target.name in self.card["calibrations"]]

    def method(self, target: Target) -> str:
        words = self.kind.method(self.card, self.card["selections"][target.name]["model"])
        if target.bound and self.kind.name in (FEATURES, OWN):  # The rules never pass it, and the network names it.
            return f"{words}, capped at the {target_words(target.bound)}"
        return words

    def decks_seen(self, target: str) -> int:
        return self.card["selections"][target].get("decks", self.card["training"]["train"])

    def learning_curve(self, target: str) -> list[CurvePoint]:
        """Return the R² on validation decks after so many decks seen, those of earlier runs included."""
        earlier = sum(stint["decks_seen"] for stint in self.card["training"]["stints"][:-1])
        points = self.card["selections"][target]["learning_curve"]
        return [{**point, "decks": earlier + point["decks"]} for point in points]

    def is_proved(self, only: Target | None = None) -> bool:
        return all(target.name in self.model.proved for target in ([only] if only else self.targets))

    def has_chances(self, target: Target) -> bool:
        return "misses" in self.card["calibrations"][target.name]

    def batch(self, only: Target | None = None) -> int:
        is_spared_search = only and self.model.slow and only.name not in self.model.slow
        return _QUICK_BATCH if is_spared_search else self.model.batch

    def predict(self, inputs: Inputs, only: Target | None = None, with_chances: bool = False) -> Predictions:
        guesses = self.model.guess_one(inputs, only.name) if only else self.model.guess(inputs)
        predictions = Predictions({}, {}, guesses.cards, guesses.walks)
        for target in [only] if only else self.targets:
            calibration = self.card["calibrations"][target.name]
            predictions.estimates[target.name] = estimate(target, calibration, guesses, inputs)
            if with_chances and self.has_chances(target):
                predictions.chances[target.name] = self._chances(target, guesses, inputs)
        return predictions

    def _chances(self, target: Target, guesses: Guesses, inputs: Inputs) -> Array:
        calibrations = self.card["calibrations"]
        chances = chances_of(target, calibrations[target.name], guesses, inputs)
        for win in self.targets:
            if win.name == CHANCE_OF_ZERO.get(target.name):
                return with_chance_of_zero(chances, estimate(win, calibrations[win.name], guesses, inputs).predicted)
        return chances

    def _splitter(self, target: str) -> Splitter | None:
        subject = self.game.subject
        if target not in self._splitters and (regressor := self.model.regressor(target)):
            profile = self.card.get("profiles", {}).get(target) or profile_of(subject, regressor)
            self._splitters[target] = Splitter(subject, regressor, profile)
        return self._splitters.get(target)

    def reasons(self, inputs: Inputs, target: Target, predictions: Predictions) -> list[list[str]]:
        """Return this model's own reasons for each of its predictions of a number: none, if it has none."""
        if splitter := self._splitter(target.name):
            return reasons(splitter, target, inputs, predictions.estimates[target.name].predicted)
        if predictions.cards is None or target != self.targets[0]:  # The cards tell the first target's game.
            return [[] for _ in inputs.decks]
        walks = [None] * len(inputs) if predictions.walks is None else list(predictions.walks)
        games = zip(inputs.decks, predictions.cards, walks, strict=True)
        return [[*account(self.game.pack, *one), *self._typical(target)] for one in games]

    def _typical(self, target: Target) -> list[str]:
        """Give the median of its predictions for the calibration decks, if its card has all nine of their tenths."""
        interval = self.card["calibrations"][target.name]["interval"]
        if interval is None or len(interval["tenths"]) < 9:
            return []
        return [f"For comparison, it predicts {interval['tenths'][4]:.3g} for a typical shuffle."]

    def unusual(self, inputs: Inputs) -> Array:
        """Flag the decks that are unlike those trained on."""
        usual = self.card["usual"]
        is_far = distance_from_usual(inputs.columns(usual["features"]), usual) > usual["limit"]
        return is_far | is_patterned(self.game.pack, inputs.decks)

    def trained_on(self, seed: int, test_split: bool = False) -> bool:
        """Tell whether training used a seed's shuffles, or with `test_split` even those that a dataset tests on."""
        stints = [stint for stint in self.card["training"]["stints"] if stint["seed"] == seed]
        return any(not (test_split and stint["spares_test_split"]) for stint in stints)

    def first_seen(self, decks: Decks) -> tuple[int, int] | None:
        """Return the row and the seed of one of a few decks that was used in training, if any was."""
        for stint in self.card["training"]["stints"]:
            for row, index in enumerate(indices_of(self.game.pack.array, decks, stint["seed"], stint["count"])):
                if index is None or (stint["spares_test_split"] and splits(stint["seed"], index, 1)[0] == TEST_SPLIT):
                    continue
                return row, stint["seed"]
        return None
