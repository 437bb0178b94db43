"""What a trainer is given: a model to train, the options, and the decks to learn from. None is a test deck."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from patience_ml._errors import DatasetError
from patience_ml._progress import log
from patience_ml._types import Json, silent
from patience_ml.datasets import Dataset, LabelledDecks, fresh_tables
from patience_ml.games.game import Game
from patience_ml.learning.card import Stint, Training
from patience_ml.learning.model import Examples, Inputs, Model, Splits, Trained

if TYPE_CHECKING:
    from patience_ml.learning.own.estimator import Own

FEWEST_DECKS = 200
MOST_DECKS = 1_000_000
_MOST_TRAINING_DECKS = 300_000
"""Ridge and boosting have stopped improving long before this."""
_USUAL_DECKS = 40_000


@dataclass(frozen=True)
class Options:
    """Those of `train`, checked. Each kind of model reads the ones that it takes."""

    data_dir: Path
    count: int = MOST_DECKS
    regressors: Sequence[str] = ()
    normalisations: Sequence[str] = ()
    k: int | None = None
    target: str | None = None
    shuffle_labels: bool = False
    pipelines: bool = True
    decks_seen: int | None = None
    start_from: str | Path | None = None
    device: str | None = None


class Parts(NamedTuple):
    """Decks to learn from, and where they came from: the first `drawn_from` shuffles of a seed."""

    train: LabelledDecks
    validation: LabelledDecks
    calibration: LabelledDecks
    seed: int
    drawn_from: int


def examples_of(game: Game, decks: LabelledDecks) -> Examples:
    known = dict(zip(game.subject.features.names, decks.features.T, strict=True))
    return Examples(Inputs(game.subject, decks.decks(game.pack), known), decks.labels)


def _shuffled(examples: Examples) -> Examples:
    return replace(examples, labels=examples[np.random.default_rng(0).permutation(len(examples))].labels)


@dataclass
class School:
    """The decks of a game's dataset that models learn from. They are read when they are first wanted."""

    game: Game
    options: Options
    most_training: int = _MOST_TRAINING_DECKS

    def check(self) -> None:
        dataset = Dataset.open(self.game, self.options.data_dir, quietly=True)
        count = min(dataset.manifest.count, self.options.count)
        if count < FEWEST_DECKS:
            raise DatasetError(f"training needs at least {FEWEST_DECKS} decks, and has {count} from {dataset.folder}")
        dataset.verify(count)

    def _read(self) -> Parts:
        dataset = Dataset.open(self.game, self.options.data_dir)
        count = min(dataset.manifest.count, self.options.count)
        if count < dataset.manifest.count:
            log.info(f"Sampling: the first {count:,} of the {dataset.manifest.count:,} decks (--count sets this).")
        train = dataset.split("train", count).head(self.most_training)
        validation, calibration = (dataset.split(name, min(count, MOST_DECKS)) for name in Splits._fields[1:])
        return Parts(train, validation, calibration, dataset.manifest.seed, count)

    @cached_property
    def parts(self) -> Parts:
        return self._read()

    @cached_property
    def splits(self) -> Splits:
        parts = self.parts
        splits = [examples_of(self.game, decks) for decks in (parts.train, parts.validation, parts.calibration)]
        return Splits(*map(_shuffled, splits) if self.options.shuffle_labels else splits)

    def trained(self, model: Model, card: Json, files: dict[str, bytes]) -> Trained:
        """Return a model that was fitted here, with the record of what it has seen."""
        train, validation, calibration = self.splits
        seed = self.parts.seed
        count = self.parts.drawn_from
        stint = Stint(
            seed=seed, count=count, spares_test_split=True, decks_seen=len(train), hardware=None, command=None
        )
        training = Training(
            seed=seed,
            count=count,
            train=len(train),
            validation=len(validation),
            calibration=len(calibration),
            labels_shuffled=self.options.shuffle_labels,
            stints=[stint],
        )
        return Trained(model, calibration, train.inputs[:_USUAL_DECKS], card | {"training": training}, files)


@dataclass
class FreshSchool(School):
    """For a model that is only tried: decks that are labelled on the spot, of two seeds other than the test's."""

    test_seed: int = 0

    def check(self) -> None:
        """It needs no dataset."""

    def _labelled(self, seed: int, count: int) -> LabelledDecks:
        return LabelledDecks.of(self.game, fresh_tables(self.game, seed, count, None, silent))

    def _read(self) -> Parts:
        train = self._labelled(self.test_seed ^ 1, self.most_training)
        held_out = self._labelled(self.test_seed ^ 2, int(np.clip(len(train) // 7, FEWEST_DECKS, 10_000)))
        # With one candidate nothing is chosen on the validation decks, so they may calibrate too.
        return Parts(train, held_out, held_out, self.test_seed ^ 1, len(train))


class Job(NamedTuple):
    """One model to train."""

    name: str
    school: School
    folder: Path | None
    """None for a model that is only tried."""
    own: Own | None = None

    @property
    def game(self) -> Game:
        return self.school.game

    @property
    def options(self) -> Options:
        return self.school.options
