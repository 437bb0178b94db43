"""A model's folder: a card and its files, checked when they are read and replaced whole."""

import json
import time
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import cast

from patience_ml._errors import ModelError
from patience_ml._files import checksum, current, read_sealed, replace_files, sealed
from patience_ml.games.catalogue import describe, flags, folder_name
from patience_ml.games.game import Game
from patience_ml.learning.kinds import KINDS, Kind
from patience_ml.learning.store import format_1
from patience_ml.learning.store.card import FORMAT_VERSION, ModelCard

CARD = "card.json"
SHIPPED = Path(str(resources.files("patience_ml") / "_models"))
_LOOKS = 25
_SECONDS_BETWEEN_LOOKS = 0.02


@dataclass(frozen=True)
class Stored:
    """A model as it was at one moment, held in memory, so that replacing its folder cannot mix two."""

    folder: Path
    card: ModelCard
    contents: dict[str, bytes]
    """The files that matched their checksums."""
    remedy: str

    @property
    def shipped(self) -> bool:
        return self.folder.parent == SHIPPED

    @property
    def source(self) -> str:
        return "shipped" if self.shipped else str(self.folder)

    def read(self, name: str) -> bytes:
        if name not in self.contents:
            raise ModelError(f"{self.folder / name} is damaged or missing: {self.remedy}")
        return self.contents[name]


def folder_of(parent: Path, game: Game, kind: Kind) -> Path:
    return parent / (folder_name(game) + kind.ending)


def _card(folder: Path, remedy: str) -> ModelCard:
    stored = read_sealed(current(folder) / CARD, FORMAT_VERSION, ModelError, remedy)
    return format_1.migrated(stored) if stored["format_version"] == 1 else cast(ModelCard, stored)


def _read_now(folder: Path, remedy: str) -> Stored:
    card = _card(folder, remedy)
    contents = {}
    for name, expected in card["files"].items():
        try:
            content = (current(folder) / name).read_bytes()
        except FileNotFoundError:
            continue
        if checksum(content) == expected:
            contents[name] = content
    return Stored(folder, card, contents, remedy)


def _read(folder: Path, remedy: str) -> Stored:
    """A file that is missing or does not match the card may be another process swapping the folder: look again."""
    for _ in range(_LOOKS):
        try:
            stored = _read_now(folder, remedy)
            if stored.contents.keys() == stored.card["files"].keys():
                return stored
        except (FileNotFoundError, PermissionError):
            pass
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    try:
        return _read_now(folder, remedy)
    except FileNotFoundError:
        raise ModelError(f"{folder / CARD} is missing: {remedy}") from None


def open_folder(game: Game, folder: Path, kind: Kind) -> Stored:
    training = f"run `patience-ml train {flags(game)} --model {kind.name}`, or move the folder away"
    stored = _read(folder, "install the package again" if folder.parent == SHIPPED else training)
    card = stored.card
    if card["game"] != game.name or card["rules"] != game.settings:
        raise ModelError(f"{folder} holds models trained for {card['game']}, not for the rules of {describe(game)}")
    if card["kind"] != kind.name:
        raise ModelError(f"{folder} holds a model of the {card['kind']} kind, not {kind.name}")
    if unknown := set(card["features"]) - set(game.subject.features.names):
        raise ModelError(f"{folder} needs the feature {min(unknown)!r}, which this release lacks: upgrade patience-ml")
    return stored


def open_shipped(game: Game, kind: Kind) -> Stored:
    return open_folder(game, folder_of(SHIPPED, game, kind), kind)


def _written_before(folder: Path, names: list[str]) -> list[str]:
    """Return the files that the folder's card lists. If it is too damaged to say, they are those of the usual names."""
    try:
        return [CARD, *json.loads((folder / CARD).read_bytes())["files"]]
    except (FileNotFoundError, KeyError, TypeError):
        return []
    except ValueError:
        return names


def save(folder: Path, card: ModelCard, files: dict[str, bytes]) -> None:
    """Replace a folder's model. The caller holds the folder's lock."""
    checksums = {name: checksum(content) for name, content in files.items()}
    files = {**files, CARD: sealed({**card, "format_version": KINDS[card["kind"]].format_version, "files": checksums})}
    replace_files(folder, files, _written_before(folder, list(files)), ModelError)
