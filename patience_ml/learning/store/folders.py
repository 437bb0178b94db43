"""Stored models: a card and its files in a folder, found, checked and replaced whole."""

import logging
import shutil
import time
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from patience_ml._errors import ModelError, path_of
from patience_ml._files import beside, checksum, current, read_sealed, swap_in, write_sealed, write_whole
from patience_ml.games.catalogue import describe, variation
from patience_ml.games.game import Game
from patience_ml.learning.store.card import FEATURES, FORMAT_VERSION, KINDS, Kind, ModelCard, card_of

CARD = "card.json"
_USUAL_FOLDER = Path("models")
_OUR_ENDINGS = (".onnx", ".joblib")
_LOOKS = 25
_SECONDS_BETWEEN_LOOKS = 0.02


@dataclass(frozen=True)
class Stored:
    """A model as it was at one moment, held in memory, so that replacing its folder cannot mix two."""

    folder: Path
    card: ModelCard
    contents: dict[str, bytes]
    """The files that matched their checksums."""
    shipped: bool

    @property
    def source(self) -> str:
        return "shipped" if self.shipped else str(self.folder)

    def read(self, name: str) -> bytes:
        if name not in self.contents:
            remedy = _remedy(self.card["game"], self.card["kind"], self.shipped)
            raise ModelError(f"{self.folder / name} is damaged or missing: {remedy}")
        return self.contents[name]


def folder_of(parent: Path, game: str, kind: Kind) -> Path:
    return parent / (game if kind == FEATURES else f"{game}.{kind}")


def kinds_of(game: Game) -> tuple[Kind, ...]:
    """A features model is trained on a dataset, which not every game has."""
    return tuple(kind for kind in KINDS if kind != FEATURES or game.subject.storage)


def _remedy(game: str, kind: Kind, shipped: bool) -> str:
    if shipped:
        return "install the package again"
    return f"run `patience-ml train --game {game} --model {kind}`, or delete the folder"


def _read_now(folder: Path, remedy: str, shipped: bool) -> Stored:
    held = current(folder)
    try:
        card = card_of(read_sealed(held / CARD, FORMAT_VERSION, ModelError, remedy))
    except FileNotFoundError:
        raise ModelError(f"{folder / CARD} is missing: {remedy}") from None
    contents = {}
    for name, expected in card["files"].items():
        try:
            content = (held / name).read_bytes()
        except FileNotFoundError:
            continue
        if checksum(content) == expected:
            contents[name] = content
    return Stored(folder, card, contents, shipped)


def _read(folder: Path, remedy: str, shipped: bool) -> Stored:
    """What looks like damage may be another process swapping the folder, so look again before believing it."""
    for _ in range(_LOOKS):
        try:
            stored = _read_now(folder, remedy, shipped)
            if stored.contents.keys() == stored.card["files"].keys():
                return stored
        except (ModelError, PermissionError):
            pass
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return _read_now(folder, remedy, shipped)


def open_folder(game: Game, folder: Path, kind: Kind, shipped: bool = False) -> Stored:
    stored = _read(folder, _remedy(game.name, kind, shipped), shipped)
    card = stored.card
    if card["game"] != game.name or card["rules"] != game.settings:
        raise ModelError(f"{folder} holds models trained for {card['game']}, not for the rules of {game.name}")
    if card["kind"] != kind:
        raise ModelError(f"{folder} holds a model of the {card['kind']} kind, not {kind}")
    if unknown := set(card["features"]) - set(game.subject.features.names):
        raise ModelError(f"{folder} needs the feature {min(unknown)!r}, which this release lacks: upgrade patience-ml")
    return stored


def open_shipped(game: Game, kind: Kind) -> Stored:
    parent = Path(str(resources.files("patience_ml") / "_models"))
    return open_folder(game, folder_of(parent, game.name, kind), kind, shipped=True)


def _holds_anything(folder: Path) -> bool:
    # A swap moves the content aside and then brings the new one in, so three looks in this order cannot all miss.
    return any(next(place.glob("*"), None) for place in (folder, beside(folder, "old"), folder))


def _parent(models_dir: str | Path | None) -> Path:
    parent = _USUAL_FOLDER if models_dir is None else path_of("models_dir", models_dir)
    if parent != _USUAL_FOLDER and not parent.is_dir():
        raise ModelError(f"no models in {parent}: there is no such folder")
    if models_dir is not None and (parent / CARD).exists():
        raise ModelError(f"{parent} holds one game's models: give the folder above it")
    return parent


def find(
    game: Game, models_dir: str | Path | None, kind: Kind | None = None, shipped: bool = False, warn: bool = True
) -> Stored:
    """Open the user's own model of a game, of the given kind or else a network first; or else the shipped one."""
    if variation(game):
        raise ModelError(f"no model is trained for {describe(game)}: use `solve` or `play`")
    kinds = [other for other in kinds_of(game) if kind in (None, other)]
    if not kinds:
        raise ModelError(f"no {kind} model is trained for {game.name}, as it has no datasets: use --model network")
    if not shipped:
        parent = _parent(models_dir)
        for own in kinds:
            if _holds_anything(folder := folder_of(parent, game.name, own)):
                return open_folder(game, folder, own)
        if warn and parent != _USUAL_FOLDER:
            logging.getLogger("patience_ml").warning(f"{parent} has no models of {game.name}: using the shipped ones.")
    return open_shipped(game, kinds[0])


def save(folder: Path, card: ModelCard, files: dict[str, bytes]) -> None:
    """Replace a folder's model. The caller holds the folder's lock."""
    staging = beside(folder, "new")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    for name, content in files.items():
        write_whole(staging / name, content)
    checksums = {name: checksum(content) for name, content in files.items()}
    write_sealed(staging / CARD, {"format_version": FORMAT_VERSION, **card, "files": checksums})
    for other in folder.glob("*"):  # Whatever else the user keeps here stays.
        is_ours = other.name == CARD or other.name in files or other.suffix in _OUR_ENDINGS
        if not is_ours:
            (shutil.copytree if other.is_dir() else shutil.copy2)(other, staging / other.name)
    swap_in(staging, folder)
