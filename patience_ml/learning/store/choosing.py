"""Which stored model answers: the user's own, in the order of the kinds, and otherwise a shipped one."""

import logging
from pathlib import Path

from patience_ml._errors import ModelError, SettingError, path_of
from patience_ml.games.catalogue import describe, flags
from patience_ml.games.game import Game
from patience_ml.learning.kinds import Kind, kinds_of
from patience_ml.learning.store.folders import CARD, SHIPPED, Stored, folder_of, open_folder

_USUAL_FOLDER = Path("models")

log = logging.getLogger("patience_ml")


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
