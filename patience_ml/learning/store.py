"""Stored models: their kinds and names, their folders, and which one answers.

A folder holds a card and its files, which are checked when they are read and replaced as a whole.
"""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from patience_ml._errors import ModelError, SettingError, path_of
from patience_ml._files import listing, read_listed, read_record, read_sealed, replace_result, sealed
from patience_ml._progress import log
from patience_ml.games.catalogue import describe, describe_stored, flags, folder_name, variation
from patience_ml.games.game import Game
from patience_ml.games.subject import Subject
from patience_ml.learning import old_formats
from patience_ml.learning.card import FORMAT_VERSION, ModelCard

CARD = "card.json"
CONTROL = "control"
SHIPPED = Path(__file__).parents[1] / "_models"
PACK_RULES = {"ranks", "suits", "pack"}
NAME = re.compile(r"(?!(ranks|suits|pack)-)[a-z][a-z0-9_-]{0,39}")
"""A model's name ends its folder's, so it must mean the same on every system, and not read as a pack's."""
_USUAL_FOLDER = Path("models")
_LOOKS = 25
_SECONDS_BETWEEN_LOOKS = 0.02


class Kind(NamedTuple):
    name: str
    title: str
    told: str
    """What it is told and learns from, to follow its title."""
    serves: Callable[[Subject], bool]
    needs: str
    """What a game must have for `serves` to hold."""


RULES = Kind(
    "rules",
    "rules model",
    "is told the shape of the game, and what it may ask about a card. It finds the rules by watching the course "
    "of 300 games, and predicts by playing games out under them.",
    lambda subject: bool(subject.turns or subject.circle),
    "games to watch, and a solver that labels every deck exactly",
)
NETWORK = Kind(
    "network",
    "network",
    "is told the cards and some relations between pairs of them, one of which is the test for a move. It learns "
    "what becomes of each card in a great many games.",
    lambda subject: subject.network is not None,
    "the full pack",
)
FEATURES = Kind(
    "features",
    "features model",
    "is told counts and measures of how the cards lie, none of which plays the game, and learns from one "
    "result a game.",
    lambda subject: subject.storage is not None,
    "datasets, and so a solver that labels every deck exactly",
)
OWN = FEATURES._replace(
    name="own",
    title="model of your own",
    told="is told the features that you gave it, and learns from one result a game.",
)
KINDS = {kind.name: kind for kind in (RULES, NETWORK, FEATURES)}
"""Ours, in the order in which they answer. Each is stored under its kind's name."""


def title_of(name: str) -> str:
    return KINDS[name].title if name in KINDS else f"{name} model"


def kinds_of(game: Game, wanted: Kind | None = None) -> list[Kind]:
    """Return the kinds that serve a game, or just the `wanted` one. If there is none, say what does work."""
    if variation(game).keys() - PACK_RULES:
        raise ModelError(
            f"no model is trained for {describe(game)}: models learn the plain rules, with any pack, "
            "and `solve`, `play` and `simulate` take every variation"
        )
    if variation(game):
        _ = game.storage  # Another pack's models are all trained on a dataset, so this says why it can have none.
    serving = [kind for kind in KINDS.values() if kind.serves(game.subject)]
    if wanted and not wanted.serves(game.subject):
        others = " or ".join(kind.name for kind in serving)
        raise ModelError(
            f"no {wanted.title} is trained for {describe(game)}, as that kind needs {wanted.needs}: "
            f"use --model {others}"
        )
    return [wanted] if wanted else serving


@dataclass(frozen=True)
class Stored:
    """A model as it was at one moment, held in memory, so that replacing its folder cannot mix two."""

    name: str
    folder: Path
    card: ModelCard
    contents: dict[str, bytes]
    """The files that matched their checksums."""
    remedy: str

    @property
    def source(self) -> str:
        return "shipped" if self.folder.parent == SHIPPED else str(self.folder)

    def read(self, name: str) -> bytes:
        if name not in self.contents:
            raise ModelError(f"{self.folder / name} is damaged or missing: {self.remedy}")
        return self.contents[name]


def folder_of(parent: Path, game: Game, name: str) -> Path:
    return parent / (folder_name(game) if name == FEATURES.name else f"{folder_name(game)}.{name}")


def _read_now(name: str, folder: Path, remedy: str) -> Stored:
    card_remedy = remedy if folder.parent == SHIPPED else f"move the folder away, and {remedy}"
    card = old_formats.card_of(read_sealed(folder / CARD, FORMAT_VERSION, ModelError, card_remedy))
    found = {file: read_listed(folder, file, expected) for file, expected in card["files"].items()}
    return Stored(name, folder, card, {file: content for file, content in found.items() if content}, remedy)


def _read(name: str, folder: Path, remedy: str) -> Stored:
    """If a file does not match the card, another process may have just replaced the model: look again."""
    for _ in range(_LOOKS):
        with suppress(PermissionError):  # On Windows, a file that is being renamed.
            stored = _read_now(name, folder, remedy)
            if stored.contents.keys() == stored.card["files"].keys():
                return stored
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return _read_now(name, folder, remedy)


def open_folder(game: Game, folder: Path, name: str) -> Stored:
    training = f"run `patience-ml train {flags(game)} --model {name}`" if name in KINDS else "train it again"
    stored = _read(name, folder, "install the package again" if folder.parent == SHIPPED else training)
    card = stored.card
    if card["game"] != game.name or card["rules"] != game.settings:
        held = describe_stored(card["game"], card["rules"])
        raise ModelError(f"{folder} holds models trained for {held}, not for the rules of {describe(game)}")
    if name in KINDS and card["kind"] != name:
        raise ModelError(f"{folder} holds a model of the {card['kind']} kind, not {name}")
    if unknown := set(card["features"]) - set(game.subject.features.names):
        raise ModelError(f"{folder} needs the feature {min(unknown)!r}, which this release lacks: upgrade patience-ml")
    return stored


def open_shipped(game: Game, kind: Kind) -> Stored:
    return open_folder(game, folder_of(SHIPPED, game, kind.name), kind.name)


def save(folder: Path, card: ModelCard, files: dict[str, bytes]) -> None:
    """Replace a folder's model. The caller holds the folder's lock."""
    record = sealed({**card, "format_version": FORMAT_VERSION, "files": listing(files)})
    old = read_record(folder / CARD, "format_version", "checksum", "files")
    replace_result(folder, CARD, {**files, CARD: record}, old and old["files"], ModelError)


def _parent(models_dir: str | Path | None) -> Path:
    parent = _USUAL_FOLDER if models_dir is None else path_of("models_dir", models_dir)
    if parent != _USUAL_FOLDER and not parent.is_dir():
        raise ModelError(f"no models in {parent}: there is no such folder")
    if models_dir is not None and (parent / CARD).exists():
        raise ModelError(f"{parent} holds one game's models: give the folder above it")
    return parent


def own_names(game: Game, models_dir: str | Path | None) -> list[str]:
    """Return the names of the user's own models of a game, and of the control."""
    start = f"{folder_name(game)}."
    names = (card.parent.name.removeprefix(start) for card in _parent(models_dir).glob(f"{start}*/{CARD}"))
    return sorted(name for name in names if NAME.fullmatch(name) and name not in KINDS)


def first_of(game: Game, names: list[str], models_dir: str | Path | None, shipped: bool = False) -> Stored | None:
    """Open the first of some models that the user has, or else the first that is shipped."""
    for parent in [SHIPPED] if shipped else [_parent(models_dir), SHIPPED]:
        for name in names:
            folder = folder_of(parent, game, name)
            if (folder / CARD).exists():
                stored = open_folder(game, folder, name)
                if name not in KINDS or not stored.card["training"]["labels_shuffled"]:
                    return stored
                log.warning(f"{folder} learned from shuffled labels, and is passed over: train it again.")
            elif any(folder.glob("[!._]*")):
                log.warning(f"{folder} has no {CARD}, and so no model. To train one there, move its files away first.")
    return None


def find(game: Game, models_dir: str | Path | None, name: str | None = None, shipped: bool = False) -> Stored:
    """Open the model that answers for a game, or the one of a given name."""
    kind = KINDS.get(name or "")
    ours = [serving.name for serving in kinds_of(game, kind)]
    stored = first_of(game, [name] if name else ours, models_dir, shipped)
    if stored is None and name and not kind:
        known = ", ".join(ours if shipped else [*ours, *own_names(game, models_dir)])
        raise SettingError(
            f"model must be one of {known}, not {name!r}: "
            f"to add it, train it, or put its folder at {folder_of(_parent(models_dir), game, name)}"
        )
    if stored is None:
        raise ModelError(
            f"no {kind.title if kind else 'model'} is {'shipped' if shipped else 'trained'} for {describe(game)}: "
            f"make one with `patience-ml dataset {flags(game)}` and `patience-ml train {flags(game)}`"
        )
    if stored.source == "shipped" and not shipped and (parent := _parent(models_dir)) != _USUAL_FOLDER:
        log.warning(f"{parent} has no models of {game.name}: using the shipped ones.")
    return stored
