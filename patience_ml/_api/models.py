"""The verb that opens a stored pipeline."""

import io
from pathlib import Path
from typing import Any

import joblib

from patience_ml._api.data import with_datasets
from patience_ml._errors import ModelError, one_of
from patience_ml.games.catalogue import game_named
from patience_ml.learning.kinds import FEATURES
from patience_ml.learning.store import choosing
from patience_ml.learning.transformers import thawed


def load_pipeline(
    game: str = "patience",
    target: str | None = None,
    *,
    models_dir: str | Path = "models",
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved. It takes decks.

    This unpickles a file, which can run code: load only models that you trust.
    """
    [chosen] = with_datasets([game_named(game, ranks=ranks, suits=suits, pack=pack)])
    stored = choosing.find(chosen, models_dir, FEATURES)
    targets = list(stored.card["calibrations"])
    name = stored.card["pipelines"].get(one_of("target", target or targets[0], targets))
    if name is None:
        raise ModelError(f"the {stored.source} models of {game} come without pipelines: run `patience-ml train`")
    content = stored.read(name)
    try:
        return thawed(joblib.load(io.BytesIO(content)))
    except Exception as error:
        raise ModelError(
            f"{stored.folder / name} was saved by scikit-learn {stored.card['versions']['scikit-learn']} and does not "
            f"load in this one ({error}): `predict` still works, and `train` makes a new pipeline"
        ) from error
