"""Which models answer: those that are named, or else the first of ours that the user has, or that is shipped."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from patience_ml._errors import ModelError, SettingError, one_or_more
from patience_ml._progress import log
from patience_ml.games.catalogue import describe, flags
from patience_ml.games.game import Game
from patience_ml.learning import store
from patience_ml.learning.card import FEATURES, OURS, Clusters
from patience_ml.learning.kinds import kinds_of, title_of
from patience_ml.learning.own.source import is_file
from patience_ml.learning.predictor import Predictor
from patience_ml.learning.store import CARD, SHIPPED, Stored

Models = str | Path | Sequence[str | Path] | None
"""One model or several, each by its name or by its file."""


def _name_and_file(model: str | Path) -> tuple[str, Path | None]:
    if not is_file(model):
        return store.checked_name(model), None
    file = Path(model)
    if file.stem in OURS:
        raise SettingError(f"{file} cannot hold a model of yours, as {file.stem!r} is one of ours: rename the file")
    return store.checked_name(file.stem), file


class Choice:
    def __init__(self, models_dir: str | Path | None = None, model: Models = None, shipped: bool = False) -> None:
        self.models_dir = models_dir
        self.shipped = shipped
        self.named: dict[str, Path | None] = {}
        """The models that are asked for, each with the file that it is asked for by, if it is."""
        if isinstance(model, Mapping):
            raise SettingError("model takes names: `train` stores an estimator, and `evaluate(extra=)` tries one")
        for name, file in map(_name_and_file, [model] if isinstance(model, Path) else one_or_more("model", model)):
            if self.named.setdefault(name, file) != file:
                raise SettingError(f"two models have the name {name!r}")

    def own_names(self, game: Game) -> list[str]:
        return [] if self.shipped else store.own_names(game, self.models_dir)

    def first_of(self, game: Game, names: Sequence[str]) -> Stored | None:
        """Read the first of some models that the user has, or else the first that is shipped."""
        for parent in [SHIPPED] if self.shipped else [store.parent_of(self.models_dir), SHIPPED]:
            for name in names:
                folder = store.folder_of(parent, game, name)
                if (folder / CARD).exists():
                    stored = store.open_folder(game, folder, name)
                    if name not in OURS or not stored.card["training"]["labels_shuffled"]:
                        return stored
                    log.warning(f"{folder} learned from shuffled labels, and is passed over: train it again.")
                elif any(folder.glob("[!._]*")):
                    log.warning(f"{folder} has no {CARD}, so no model. To train one there, move its files away first.")
        return None

    def find(self, game: Game, name: str | None = None) -> Stored:
        """Read the model of a name, or else the one that answers."""
        name = name or next(iter(self.named), None)
        ours = [kind.name for kind in kinds_of(game, name if name in OURS else None)]
        stored = self.first_of(game, [name] if name else ours)
        if stored is None and name and name not in OURS:
            folder = store.folder_of(store.parent_of(self.models_dir), game, name)
            raise SettingError(
                f"model must be one of {', '.join([*ours, *self.own_names(game)])}, not {name!r}: "
                f"give its --game, train it, or put its folder at {folder}"
            )
        if stored is None:
            raise ModelError(
                f"no {title_of(name) if name else 'model'} is {'shipped' if self.shipped else 'trained'} for "
                f"{describe(game)}: make one with `patience-ml dataset {flags(game)}` and "
                f"`patience-ml train {flags(game)}`"
            )
        is_stand_in = stored.source == "shipped" and not self.shipped
        if is_stand_in and (parent := store.parent_of(self.models_dir)) != store.USUAL_FOLDER:
            log.warning(f"{parent} has no models of {game.name}: using the shipped ones.")
        return stored

    def predictor(self, game: Game, name: str | None = None) -> Predictor:
        stored = self.find(game, name)
        return Predictor.of(game, stored, self.named.get(stored.name))

    def is_missing(self, game: Game) -> bool:
        """Tell whether we have no model of a game at all, as with a short pack before `train`."""
        return not self.named and not self.first_of(game, [kind.name for kind in kinds_of(game)])

    def predictors(self, game: Game) -> list[Predictor]:
        """Open the models that are named, or else the one that answers and then our other kinds."""
        if self.named:
            return [self.predictor(game, name) for name in self.named]
        answering = self.predictor(game)
        others = (self.first_of(game, [kind.name]) for kind in kinds_of(game) if kind.name != answering.name)
        return [answering, *(Predictor.of(game, stored) for stored in others if stored)]

    def clusters(self, game: Game) -> Clusters | None:
        """Return the clusters that `patience-ml clusters` describes, which come with the features model."""
        stored = self.first_of(game, [FEATURES])
        return stored.card["clusters"] if stored else None
