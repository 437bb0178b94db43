"""A network's settings, and the decks that it learns from. Dear labels are kept, and made only once."""

import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from patience_ml._files import write_whole
from patience_ml._progress import log
from patience_ml._types import Labels
from patience_ml._workers import Workers, spans
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.learning.card import Shape
from patience_ml.learning.model import Inputs

SEED = 3000
"""The networks' own shuffles: first the validation decks, then the calibration decks, then those to train on."""

RATE_FROM_NOTHING = 5e-3
RATE_FROM_ANOTHER_GAME = 1.5e-3
RATE_TO_GO_ON = 2e-4
LARGE_FROM = 1_000_000
"""A run of this many decks repays the larger shape, and larger batches."""
SMALL_BATCH = 32
BATCH = 64
LARGE_BATCH = 256
_TASK = 100


@dataclass(frozen=True)
class NetworkSettings:
    decks_seen: int
    shape: Shape
    batch: int
    rate: float
    validation: int
    calibration: int
    first_training_deck: int
    label_budget: int | None
    """The nodes of each search for a label, where labels are dear."""
    shuffle_labels: bool = False
    seed: int = SEED

    warm_up_steps: int = 50
    falling_share: float = 0.8
    """The last part of the run, in which the rate falls to 0. Much of the gain comes then."""
    momentum: float = 0.93
    weight_decay: float = 0.02
    most_gradient: float = 1.0
    checks: int = 5
    """How often the validation decks are tried."""
    usual_decks: int = 40_000


class Lessons(NamedTuple):
    inputs: Inputs
    labels: Labels

    def part(self, start: int, count: int) -> "Lessons":
        rows = slice(start, start + count)
        return Lessons(self.inputs[rows], {name: values[rows] for name, values in self.labels.items()})


def joined(parts: Iterable[Labels]) -> Labels:
    listed = list(parts)
    return {name: np.concatenate([part[name] for part in listed]) for name in listed[0]}


@dataclass(frozen=True)
class Teacher:
    game: Game
    settings: NetworkSettings
    data_dir: Path

    def _make(self, start: int, count: int) -> Labels:
        run = Run(self.settings.seed, start, self.settings.label_budget or Run().budget)
        return self.game.subject.lessons(self.game.pack.shuffles(run.seed, start, count), run)

    def path(self, start: int) -> Path:
        """Name the file of the kept labels from a multiple of `_TASK` on."""
        name = f"seed-{self.settings.seed}-nodes-{self.settings.label_budget}-decks-{start:012}-{start + _TASK:012}.npz"
        return self.data_dir / f"{self.game.name}.labels" / name

    def _kept(self, start: int, count: int) -> Labels:
        first = start - start % _TASK
        path = self.path(first)
        try:
            with path.open("rb") as file:
                # Beside NumPy before 2.2, an earlier release stored a keyword as if it were a label.
                labels: Labels = {name: array for name, array in np.load(file).items() if name != "allow_pickle"}
        except (FileNotFoundError, zipfile.BadZipFile, ValueError, EOFError):
            if path.exists():
                log.warning(f"{path} is damaged: labelling its decks again.")
            labels = self._make(first, _TASK)
            buffer = io.BytesIO()
            np.savez(buffer, **labels)  # type: ignore[arg-type]
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, buffer.getvalue())
        return {name: values[start - first : start - first + count] for name, values in labels.items()}

    def lessons(self, start: int, count: int, on: Workers) -> Lessons:
        label = self._kept if self.settings.label_budget else self._make
        labels = joined(on.map(label, spans(start, start + count, _TASK)))
        if self.settings.shuffle_labels:
            order = np.random.default_rng(start).permutation(count)
            labels = {name: values[order] for name, values in labels.items()}
        decks = self.game.pack.shuffles(self.settings.seed, start, count)
        return Lessons(Inputs(self.game.subject, decks), labels)
