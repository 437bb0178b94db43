"""Stored models: ONNX graphs and a JSON card in a folder, found, checked and replaced whole."""

import logging
import shutil
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from patience_ml._errors import ModelError
from patience_ml._files import beside, checksum, current, read_sealed, swap_in, write_sealed, write_whole
from patience_ml._types import Record
from patience_ml.games.catalogue import describe, variation
from patience_ml.games.record import Game

FORMAT_VERSION = 1
CARD = "card.json"
_USUAL_FOLDER = Path("models")


@dataclass(frozen=True)
class Stored:
    """A game's models on disk."""

    folder: Path
    card: Record
    shipped: bool

    @property
    def source(self) -> str:
        return "shipped" if self.shipped else str(self.folder)

    def read(self, name: str) -> bytes:
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if checksum(content) != self.card["files"].get(name):
            raise ModelError(f"{path} is damaged or missing: {_remedy(self.card['game'], self.shipped)}")
        return content


def _remedy(game: str, shipped: bool) -> str:
    return "install the package again" if shipped else f"run `patience-ml train --game {game}`, or delete the folder"


def find(game: Game, models_dir: str | Path | None) -> Stored:
    """Open the user's own models of a game if there are any, and otherwise the shipped ones."""
    if variation(game) or not game.facts.targets:
        raise ModelError(f"no model is trained for {describe(game)}: use `solve` or `play`")
    parent = _USUAL_FOLDER if models_dir is None else Path(models_dir)
    if parent != _USUAL_FOLDER and not parent.is_dir():
        raise ModelError(f"no models in {parent}: there is no such folder")
    if models_dir is not None and (parent / CARD).exists():
        raise ModelError(f"{parent} holds one game's models: give the folder above it")
    folder = current(parent / game.name)
    shipped = not (folder.is_dir() and any(folder.iterdir()))
    if shipped:
        if parent != _USUAL_FOLDER:
            logging.getLogger("patience_ml").warning(
                "%s has no models of %s: using the shipped ones.", parent, game.name
            )
        folder = Path(str(resources.files("patience_ml") / "_models" / game.name))
    try:
        card = read_sealed(folder / CARD, FORMAT_VERSION, ModelError, _remedy(game.name, shipped))
    except FileNotFoundError:
        raise ModelError(f"{folder / CARD} is missing: {_remedy(game.name, shipped)}") from None
    if card["game"] != game.name or card["rules"] != game.settings():
        raise ModelError(f"{folder} holds models trained for {card['game']}, not for the rules of {game.name}")
    if unknown := set(card["features"]) - set(game.facts.features.names):
        raise ModelError(f"{folder} needs the feature {min(unknown)!r}, which this release lacks: upgrade patience-ml")
    return Stored(folder, card, shipped)


def save(folder: Path, card: Record, files: dict[str, bytes]) -> None:
    """Replace a folder's models. The caller holds the folder's lock."""
    staging = beside(folder, "new")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    for name, content in files.items():
        write_whole(staging / name, content)
    checksums = {name: checksum(content) for name, content in files.items()}
    write_sealed(staging / CARD, {"format_version": FORMAT_VERSION, **card, "files": checksums})
    for other in folder.glob("*"):  # Whatever else the user keeps here stays.
        if other.name != CARD and other.suffix not in (".onnx", ".joblib"):
            (shutil.copytree if other.is_dir() else shutil.copy2)(other, staging / other.name)
    swap_in(staging, folder)
