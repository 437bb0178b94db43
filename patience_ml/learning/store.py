"""A model's folder: a card and its files, checked when they are read and replaced whole."""

import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import cast

from patience_ml._errors import ModelError, SettingError, path_of
from patience_ml._files import listing, read_listed, read_record, read_sealed, replace_result, sealed
from patience_ml._progress import log
from patience_ml.games.catalogue import describe, describe_stored, flags, folder_name
from patience_ml.games.game import Game
from patience_ml.learning import old_formats
from patience_ml.learning.card import FORMAT_VERSION, ModelCard
from patience_ml.learning.kinds import KINDS, Kind, kinds_of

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


def _read_now(folder: Path, remedy: str) -> Stored:
    card_remedy = remedy if folder.parent == SHIPPED else f"move the folder away, and {remedy}"
    stored = read_sealed(folder / CARD, FORMAT_VERSION, ModelError, card_remedy)
    card = old_formats.migrated(stored) if stored["format_version"] == 1 else cast(ModelCard, stored)
    found = {name: read_listed(folder, name, expected) for name, expected in card["files"].items()}
    return Stored(folder, card, {name: content for name, content in found.items() if content is not None}, remedy)


def _read(folder: Path, remedy: str) -> Stored:
    """If a file does not match the card, another process may have just replaced the model: look again."""
    for _ in range(_LOOKS):
        with suppress(PermissionError):  # On Windows, a file that is being renamed.
            stored = _read_now(folder, remedy)
            if stored.contents.keys() == stored.card["files"].keys():
                return stored
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return _read_now(folder, remedy)


def open_folder(game: Game, folder: Path, kind: Kind) -> Stored:
    training = f"run `patience-ml train {flags(game)} --model {kind.name}`"
    stored = _read(folder, "install the package again" if folder.parent == SHIPPED else training)
    card = stored.card
    if card["game"] != game.name or card["rules"] != game.settings:
        held = describe_stored(card["game"], card["rules"])
        raise ModelError(f"{folder} holds models trained for {held}, not for the rules of {describe(game)}")
    if card["kind"] != kind.name:
        raise ModelError(f"{folder} holds a model of the {card['kind']} kind, not {kind.name}")
    if unknown := set(card["features"]) - set(game.subject.features.names):
        raise ModelError(f"{folder} needs the feature {min(unknown)!r}, which this release lacks: upgrade patience-ml")
    return stored


def open_shipped(game: Game, kind: Kind) -> Stored:
    return open_folder(game, folder_of(SHIPPED, game, kind), kind)


def save(folder: Path, card: ModelCard, files: dict[str, bytes]) -> None:
    """Replace a folder's model. The caller holds the folder's lock."""
    record = sealed({**card, "format_version": KINDS[card["kind"]].format_version, "files": listing(files)})
    old = read_record(folder / CARD, "format_version", "checksum", "files")
    replace_result(folder, CARD, {**files, CARD: record}, old and old["files"], ModelError)


_USUAL_FOLDER = Path("models")


def _parent(models_dir: str | Path | None) -> Path:
    parent = _USUAL_FOLDER if models_dir is None else path_of("models_dir", models_dir)
    if parent != _USUAL_FOLDER and not parent.is_dir():
        raise ModelError(f"no models in {parent}: there is no such folder")
    if models_dir is not None and (parent / CARD).exists():
        raise ModelError(f"{parent} holds one game's models: give the folder above it")
    return parent


def first_of(game: Game, kinds: list[Kind], models_dir: str | Path | None, shipped: bool = False) -> Stored | None:
    for parent in [SHIPPED] if shipped else [_parent(models_dir), SHIPPED]:
        for kind in kinds:
            folder = folder_of(parent, game, kind)
            if (folder / CARD).exists():
                return open_folder(game, folder, kind)
            if any(folder.glob("[!.]*")):
                log.warning(f"{folder} has no {CARD}, and so no model. To train one there, move its files away first.")
    return None


def find(game: Game, models_dir: str | Path | None, kind: Kind | None = None, shipped: bool = False) -> Stored:
    """Open the model that answers for a game, or the one of a given kind."""
    try:
        kinds = kinds_of(game, kind)
    except SettingError as error:
        raise ModelError(str(error)) from None
    stored = first_of(game, kinds, models_dir, shipped)
    if stored is None:
        raise ModelError(
            f"no {kind.title if kind else 'model'} is {'shipped' if shipped else 'trained'} for {describe(game)}: "
            f"make one with `patience-ml dataset {flags(game)}` and `patience-ml train {flags(game)}`"
        )
    if stored.shipped and not shipped and (parent := _parent(models_dir)) != _USUAL_FOLDER:
        log.warning(f"{parent} has no models of {game.name}: using the shipped ones.")
    return stored
