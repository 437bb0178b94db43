"""The kinds of model. Each says which games it serves, how it is fitted, and how it is opened.

The trainers' libraries are slow to import, so they wait until they are wanted.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from patience_ml._errors import ModelError
from patience_ml._types import Progress
from patience_ml._workers import Workers
from patience_ml.games.catalogue import describe, variation
from patience_ml.games.game import Game
from patience_ml.games.subject import Subject, target_words
from patience_ml.learning import old_formats
from patience_ml.learning.card import FEATURES, NETWORK, OURS, OWN, RULES, ModelCard
from patience_ml.learning.model import FeaturesModel, Model, NetworkModel, Trained
from patience_ml.learning.rules.model import RULES_FILE, rules_model
from patience_ml.learning.store import PACK_RULES, Stored

if TYPE_CHECKING:
    from patience_ml.learning.job import Job


class Kind(ABC):
    name: str
    title: str
    told: str
    """What it is told and learns from, to follow its title."""
    needs = "datasets, and so a solver that labels every deck exactly"
    """What a game must have for `serves` to hold."""
    options: tuple[str, ...]
    """Those that it takes, of the options of `train` that not every kind does."""
    libraries: tuple[str, ...] = ("numpy", "scikit-learn")
    """Those whose versions go on its card."""
    can_train_apart = True
    """Whether each game may have a process of its own."""

    def serves(self, subject: Subject) -> bool:
        return subject.storage is not None

    @abstractmethod
    def check(self, job: Job) -> list[str]:
        """Raise now whatever can be known to stop its training later, and return the files that it will store."""

    @abstractmethod
    def fit(self, job: Job, on: Workers, progress: Progress) -> Trained: ...

    @abstractmethod
    def open(self, game: Game, stored: Stored, file: Path | None) -> Model:
        """`file` is the one that a user's model was asked for by, if it was."""

    @abstractmethod
    def method(self, card: ModelCard, candidate: str) -> str:
        """Say how it predicts, if a candidate of this name is the one that is kept."""


class _Features(Kind):
    name = FEATURES
    title = "features model"
    told = (
        "is told counts and measures of how the cards lie, none of which plays the game, and learns from one "
        "result a game."
    )
    options = ("count", "normalisation", "k")

    def check(self, job: Job) -> list[str]:
        job.school.check()
        endings = ["onnx", "skops"] if job.options.pipelines else ["onnx"]
        return [f"{target.name}.{ending}" for target in job.game.subject.targets for ending in endings]

    def fit(self, job: Job, on: Workers, progress: Progress) -> Trained:
        from patience_ml.learning.regression import train_features

        return train_features(job, on)

    def open(self, game: Game, stored: Stored, file: Path | None) -> Model:
        card = stored.card
        return old_formats.features_model(card, stored.read) or FeaturesModel(
            card["features"], card["graphs"], stored.read
        )

    def method(self, card: ModelCard, candidate: str) -> str:
        words = _REGRESSORS.get(candidate, candidate)
        return f"walk network, then {words}" if old_formats.learns_walk(card) and candidate != "mean" else words


class _Rules(Kind):
    name = RULES
    title = "rules model"
    told = (
        "is told how the cards are laid out, and how it may compare them. It finds the rules by watching a few "
        "hundred games, and predicts by playing games out under them."
    )
    needs = "games to watch, and a solver that labels every deck exactly"
    options = ("count",)
    libraries = ("numpy",)

    def serves(self, subject: Subject) -> bool:
        return bool(subject.turns or subject.circle)

    def check(self, job: Job) -> list[str]:
        job.school.check()
        return [RULES_FILE]

    def fit(self, job: Job, on: Workers, progress: Progress) -> Trained:
        from patience_ml.learning.rules.training import train_rules

        return train_rules(job, on)

    def open(self, game: Game, stored: Stored, file: Path | None) -> Model:
        return old_formats.rules_model(game.subject, stored.card, stored.read) or rules_model(game.subject, stored.read)

    def method(self, card: ModelCard, candidate: str) -> str:
        return _REGRESSORS.get(candidate, "learned rules, played out")  # Format 2 had regressors for some targets.


class _Network(Kind):
    name = NETWORK
    title = "network"
    told = (
        "is told the cards and some relations between pairs of them, one of which is the test for a move. It learns "
        "what becomes of each card in a great many games."
    )
    needs = "the full pack"
    options = ("decks_seen", "start_from", "device")
    libraries = ("numpy", "torch", "onnx", "onnxscript")
    can_train_apart = False  # One network fills every core.

    def serves(self, subject: Subject) -> bool:
        return subject.network is not None

    def check(self, job: Job) -> list[str]:
        if not (find_spec("torch") and find_spec("onnxscript")):
            raise ModelError(
                "training a network needs torch and onnxscript, which are the network extra: "
                "in a clone, run `make network`, or `pip install '.[network]'`"
            )
        from patience_ml.learning.network import training

        return training.check(job.game, job.options)

    def fit(self, job: Job, on: Workers, progress: Progress) -> Trained:
        from patience_ml.learning.network.training import train_network

        assert job.folder is not None
        return train_network(job.game, job.folder, job.options, on, progress)

    def open(self, game: Game, stored: Stored, file: Path | None) -> Model:
        return NetworkModel(stored.card["features"], stored.card["graphs"], stored.read)

    def method(self, card: ModelCard, candidate: str) -> str:
        return " and the ".join(["neural network on the cards", *map(target_words, card["features"])])


class _Own(Kind):
    name = OWN
    title = "model of your own"
    told = "is told the features that you gave it, and learns from one result a game."
    options = ("count", "target")
    can_train_apart = False  # The user's code has been run only in this process.

    def check(self, job: Job) -> list[str]:
        from patience_ml.learning.own import training

        files = training.check(job)
        job.school.check()
        return files

    def fit(self, job: Job, on: Workers, progress: Progress) -> Trained:
        from patience_ml.learning.own.training import train_own

        return train_own(job, on)

    def open(self, game: Game, stored: Stored, file: Path | None) -> Model:
        from patience_ml.learning.own.pickles import open_own

        return open_own(game, stored, file)

    def method(self, card: ModelCard, candidate: str) -> str:
        return candidate


_REGRESSORS = {"mean": "always the mean", "ridge": "ridge regression", "boosting": "boosted trees"}
KINDS: dict[str, Kind] = {kind.name: kind for kind in (_Rules(), _Network(), _Features(), _Own())}


def title_of(name: str) -> str:
    """Return what people call the model of a name."""
    return KINDS[name].title if name in OURS else f"{name} model"


def kinds_of(game: Game, wanted: str | None = None) -> list[Kind]:
    """Return our kinds that serve a game. If there is none, or the `wanted` one does not, say what does work."""
    if variation(game).keys() - PACK_RULES:
        raise ModelError(
            f"no model is trained for {describe(game)}: models learn the plain rules, with any pack, "
            "and `solve`, `play` and `simulate` take every variation"
        )
    if variation(game):
        _ = game.storage  # Another pack's models are all trained on a dataset, so this says why it can have none.
    serving = [KINDS[name] for name in OURS if KINDS[name].serves(game.subject)]
    if wanted and not KINDS[wanted].serves(game.subject):
        others = " or ".join(kind.name for kind in serving)
        raise ModelError(
            f"no {KINDS[wanted].title} is trained for {describe(game)}, as that kind needs {KINDS[wanted].needs}: "
            f"use --model {others}"
        )
    return serving
