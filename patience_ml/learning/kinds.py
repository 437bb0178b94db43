"""The one table of the kinds of model. A new kind is a folder and a record here, and nothing else knows its name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from patience_ml._errors import SettingError, one_of
from patience_ml.games.catalogue import describe, variation
from patience_ml.games.game import Game
from patience_ml.games.subject import Subject
from patience_ml.learning.card import ModelCard
from patience_ml.learning.graphs import FeaturesModel, NetworkModel
from patience_ml.learning.model import Model
from patience_ml.learning.rules import model as rules_model
from patience_ml.learning.words import features_method, network_method, rules_method

if TYPE_CHECKING:
    from patience_ml.datasets import Dataset

_EXPORTERS = ("scikit-learn", "skl2onnx", "onnx", "onnxruntime", "protobuf")
PACK_RULES = {"ranks", "suits", "pack"}


@dataclass(frozen=True)
class Request:
    """What a user asks of training. Each kind's settings follow from it."""

    data_dir: Path
    shuffle_labels: bool = False
    pipelines: bool = True
    count: int | None = None
    estimators: tuple[str, ...] = ()
    normalisations: tuple[str, ...] = ()
    decks_seen: int | None = None
    start_from: str | Path | None = None
    """A network's folder, the folder above it, or "shipped"."""
    device: str | None = None
    _opened: dict[str, "Dataset"] = field(default_factory=dict, init=False)

    def dataset(self, game: Game) -> "Dataset":
        from patience_ml.datasets import Dataset

        if describe(game) not in self._opened:
            self._opened[describe(game)] = Dataset.open(game, self.data_dir)
        return self._opened[describe(game)]


@dataclass(frozen=True)
class Kind:
    name: str
    ending: str
    """What follows the game's name in the name of its folder."""
    title: str
    told: str
    """What it is told and learns from, to follow "The TITLE"."""
    method: Callable[[ModelCard, str], str]
    """Words for a whole model, from its card and the name of a target's last step."""
    serves: Callable[[Subject], bool]
    needs: str
    """What a game must have for `serves` to hold."""
    load: Callable[..., Model]
    trainer: str
    """A module with `check(game, request)` and `train(game, folder, request, workers, progress)`, which stores it."""
    options: tuple[str, ...] = ()
    """The arguments of `train` that it takes, of those that not every kind does."""
    libraries: tuple[str, ...] = ()
    """Those that must work together for it to be trained."""
    extra: tuple[str, ...] = ()
    """The modules that it needs from the package's extra of its name. Plain `train` makes the kinds that need none."""
    decks_beside: int | None = None
    """If it is slow, the most test decks that it is judged on when another model answers."""
    format_version: int = 2
    cannot_export: str | None = None
    """Why it is more than one graph from decks to guesses, if it is."""


NETWORK = Kind(
    name="network",
    ending=".network",
    title="network",
    told="is told the cards and some relations between pairs of them, one of which is the test for a move. It learns "
    "what becomes of each card in millions of games.",
    method=network_method,
    serves=lambda subject: subject.network is not None,
    needs="the full pack",
    load=NetworkModel,
    trainer="patience_ml.learning.network.training",
    options=("decks_seen", "start_from", "device"),
    libraries=("torch", "onnxscript", "onnx", "onnxruntime"),
    extra=("torch", "onnxscript"),
    decks_beside=1000,
)
RULES = Kind(
    name="rules",
    ending=".rules",
    title="rules model",
    told="is told the shape of the game, and what it may ask about a card. It finds the rules by watching the course "
    "of 300 games, and predicts by playing games out under them.",
    method=rules_method,
    serves=lambda subject: bool(subject.turns or subject.circle),
    needs="games to watch, and a solver that labels every deck exactly",
    load=rules_model.load,
    trainer="patience_ml.learning.rules.training",
    options=("count", "normalisation"),
    format_version=3,
    cannot_export="it plays the deck out in code of this package",
)
FEATURES = Kind(
    name="features",
    ending="",
    title="features model",
    told="is told counts and measures of how the cards lie, none of which plays the game, and learns from one "
    "result a game.",
    method=features_method,
    serves=lambda subject: subject.storage is not None,
    needs="datasets, and so a solver that labels every deck exactly",
    load=FeaturesModel,
    trainer="patience_ml.learning.regression",
    options=("count", "normalisation"),
    libraries=_EXPORTERS,
    cannot_export="only this package computes its features",
)
KINDS = {kind.name: kind for kind in (NETWORK, RULES, FEATURES)}
"""In the order in which they answer."""


def kind_named(name: object) -> Kind:
    return KINDS[one_of("model", name, KINDS)]


def kinds_of(game: Game, wanted: Kind | None = None) -> list[Kind]:
    """Return the kinds that serve a game, or just the `wanted` one. If there is none, say what does work."""
    if variation(game).keys() - PACK_RULES:
        raise SettingError(
            f"no model is trained for {describe(game)}: models learn the plain rules, with any pack, "
            "and `solve`, `play` and `simulate` take every variation"
        )
    if variation(game):
        _ = game.storage  # Another pack's models are all trained on a dataset, so this says why it can have none.
    serving = [kind for kind in KINDS.values() if kind.serves(game.subject)]
    if wanted is None:
        return serving
    if wanted not in serving:
        others = " or ".join(kind.name for kind in serving)
        raise SettingError(
            f"no {wanted.title} is trained for {describe(game)}, as that kind needs {wanted.needs}: "
            f"use --model {others}"
        )
    return [wanted]
