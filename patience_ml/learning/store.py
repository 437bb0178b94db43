"""Stored models: their names and their folders.

A folder holds a card and its files, which are checked when they are read and replaced as a whole.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from patience_ml._errors import ModelError, SettingError, path_of
from patience_ml._files import listing, read_listed, read_record, read_sealed, replace_result, sealed
from patience_ml.games.catalogue import describe, describe_stored, flags, folder_name
from patience_ml.games.game import Game
from patience_ml.learning import old_formats
from patience_ml.learning.card import FEATURES, FORMAT_VERSION, OURS, ModelCard

CARD = "card.json"
SHIPPED = Path(__file__).parents[1] / "_models"
PACK_RULES = {"ranks", "suits", "pack"}
_NAME = re.compile(r"(?!(ranks|suits|pack)-)[a-z][a-z0-9_-]{0,39}")
"""A model's name ends its folder's, so it must mean the same on every system, and not read as a pack's."""
USUAL_FOLDER = Path("models")
_LOOKS = 25
_SECONDS_BETWEEN_LOOKS = 0.02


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


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SettingError(
            f"{name!r} will not do as the name of a model, or of its file: give a small letter and up to 39 more "
            "small letters, digits, _ or -, and do not begin with ranks-, suits- or pack-"
        )
    return name


def folder_of(parent: Path, game: Game, name: str) -> Path:
    return parent / (folder_name(game) if name == FEATURES else f"{folder_name(game)}.{name}")


def _read_now(name: str, folder: Path, remedy: str) -> Stored:
    card_remedy = remedy if folder.parent == SHIPPED else f"move the folder away, and {remedy}"
    card = old_formats.card_of(read_sealed(folder / CARD, FORMAT_VERSION, ModelError, card_remedy))
    found = {file: read_listed(folder, file, expected) for file, expected in card["files"].items()}
    return Stored(name, folder, card, {file: content for file, content in found.items() if content}, remedy)


def read_folder(folder: Path, name: str, remedy: str) -> Stored:
    """If a file does not match the card, another process may have just replaced the model: look again."""
    for _ in range(_LOOKS):
        with suppress(PermissionError):  # On Windows, a file that is being renamed.
            stored = _read_now(name, folder, remedy)
            if stored.contents.keys() == stored.card["files"].keys():
                return stored
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return _read_now(name, folder, remedy)


def open_folder(game: Game, folder: Path, name: str) -> Stored:
    training = f"run `patience-ml train {flags(game)} --model {name}`" if name in OURS else "train it again"
    stored = read_folder(folder, name, "install the package again" if folder.parent == SHIPPED else training)
    card = stored.card
    if card["game"] != game.name or card["rules"] != game.settings:
        held = describe_stored(card["game"], card["rules"])
        raise ModelError(f"{folder} holds models trained for {held}, not for the rules of {describe(game)}")
    if name in OURS and card["kind"] != name:
        raise ModelError(f"{folder} holds a model of the {card['kind']} kind, not {name}")
    if unknown := set(card["features"]) - set(game.subject.features.names):
        raise ModelError(f"{folder} needs the feature {min(unknown)!r}, which this release lacks: upgrade patience-ml")
    return stored


def open_shipped(game: Game, name: str) -> Stored:
    return open_folder(game, folder_of(SHIPPED, game, name), name)


def save(folder: Path, card: ModelCard, files: dict[str, bytes]) -> None:
    """Replace a folder's model. The caller holds the folder's lock."""
    record = sealed({**card, "format_version": FORMAT_VERSION, "files": listing(files)})
    old = read_record(folder / CARD, "format_version", "checksum", "files")
    replace_result(folder, CARD, {**files, CARD: record}, old and old["files"], ModelError)


def parent_of(models_dir: str | Path | None) -> Path:
    """Return the folder that holds the user's models."""
    parent = USUAL_FOLDER if models_dir is None else path_of("models_dir", models_dir)
    if parent != USUAL_FOLDER and not parent.is_dir():
        raise ModelError(f"no models in {parent}: there is no such folder")
    if models_dir is not None and (parent / CARD).exists():
        raise ModelError(f"{parent} holds one game's models: give the folder above it")
    return parent


def own_names(game: Game, models_dir: str | Path | None) -> list[str]:
    """Return the names of the user's own models of a game, and of the control."""
    start = f"{folder_name(game)}."
    names = (card.parent.name.removeprefix(start) for card in parent_of(models_dir).glob(f"{start}*/{CARD}"))
    return sorted(name for name in names if _NAME.fullmatch(name) and name not in OURS)
