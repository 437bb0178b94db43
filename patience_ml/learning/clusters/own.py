"""Clustering on a user's own functions, by adding their columns to a game's features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from patience_ml._errors import SettingError
from patience_ml._types import Array, Decks
from patience_ml.datasets.loading import LabelledDecks
from patience_ml.games.feature_set import Feature
from patience_ml.games.game import Game
from patience_ml.games.subject import Subject
from patience_ml.learning.features.own import OWN_FAMILY, DeckFunction, own_columns


@dataclass(frozen=True)
class OwnFeatures:
    game: Game
    functions: Mapping[str, DeckFunction]
    names: list[str]
    """Those of the functions' columns."""

    @classmethod
    def of(cls, game: Game, functions: Mapping[str, DeckFunction]) -> "OwnFeatures":
        """Try the functions on one deck, to learn their columns."""
        columns = own_columns(game, functions, game.pack.shuffles(0, 0, 1), taken=game.subject.features.names)
        return cls(game, functions, list(columns))

    def _beside(self, ours: Array, decks: Decks) -> Array:
        columns = own_columns(self.game, self.functions, decks)
        if list(columns) != self.names:
            raise SettingError("a feature must return as many numbers for every deck")
        for name, column in columns.items():
            if (bad := ~np.isfinite(column)).any():
                deck = self.game.pack.text(decks[bad.argmax()])
                raise SettingError(f"clusters need finite numbers, and {name!r} gave {column[bad][0]} for {deck}")
        return np.column_stack([ours, *columns.values()])

    def subject(self) -> Subject:
        ours = self.game.subject.features
        own = [Feature(name, OWN_FAMILY, meaning=name, phrase=name) for name in self.names]
        features = replace(
            ours, columns=(*ours.columns, *own), compute=lambda decks: self._beside(ours.compute(decks), decks)
        )
        return replace(self.game.subject, features=features)

    def added_to(self, decks: LabelledDecks) -> LabelledDecks:
        if not self.names:
            return decks
        return replace(decks, features=self._beside(decks.features, decks.decks(self.game.pack)))
