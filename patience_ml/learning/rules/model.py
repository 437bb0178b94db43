"""The rules kind of model, run from its data and graphs alone: no scikit-learn, and no pickles."""

from collections.abc import Callable

import numpy as np

from patience_ml._types import Array, Decks, FeatureMatrix
from patience_ml._workers import Workers
from patience_ml.decks.pack import Pack
from patience_ml.games.subject import Subject
from patience_ml.learning.features.model import Regressions
from patience_ml.learning.model import Guesses, Inputs, Model, Proof
from patience_ml.learning.rules import proof
from patience_ml.learning.rules.rulebook import Rulebook
from patience_ml.learning.store.card import GraphCard

RULES_FILE = "rules.json"


def columns_of(book: Rulebook, decks: Decks, walks: Array, features: FeatureMatrix) -> Array:
    """Return what the other targets are predicted from.

    The walk under the first rule alone shows how much hangs on the later ones, where better play differs.
    """
    return np.hstack([walks, book.first(1).imagine(decks).walks, features], dtype=np.float32)


class RulesModel(Model):
    """It gets the game's first target by playing the deck out. Each other target has a graph on the walks."""

    batch = 2048

    def __init__(
        self, subject: Subject, features: list[str], graphs: list[GraphCard], read: Callable[[str], bytes]
    ) -> None:
        self._subject = subject
        self._columns = subject.features.indices(features)
        self._regressions = Regressions(subject.targets, graphs, read)
        self.book = Rulebook.from_json(read(RULES_FILE))

    def guess(self, inputs: Inputs) -> Guesses:
        walks, ends = self.book.imagine(inputs.decks)
        others = self._regressions.guess(columns_of(self.book, inputs.decks, walks, inputs.features[:, self._columns]))
        played = self._subject.targets[0].name
        return Guesses(
            values={played: walks[:, -1], **others.values},
            spreads={played: np.ones(len(inputs)), **others.spreads},
            cards=ends.hold(inputs.decks),
            walks=walks,
        )

    def rules(self) -> list[str]:
        return self.book.sentences()

    def prove(self, pack: Pack, on: Workers) -> Proof | None:
        turns = self._subject.turns
        return proof.check(self.book, turns.step, pack, on) if turns else None
