"""A stored model as the scikit-learn pipeline that it was fitted as, for users to inspect."""

from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline

from patience_ml._errors import ModelError, one_of
from patience_ml.games.catalogue import describe, game_named, variation
from patience_ml.learning import old_formats, pipelines
from patience_ml.learning.card import OWN
from patience_ml.learning.choice import Choice
from patience_ml.learning.clusters.fitting import k_means_pipeline
from patience_ml.learning.own.pickles import open_own
from patience_ml.learning.regression import REGRESSORS
from patience_ml.learning.store import Stored
from patience_ml.learning.transformers import DeckFeatures


def _our_pipeline(stored: Stored, file: str) -> Any:
    content = stored.read(file)
    try:
        if file.endswith(".joblib"):
            pipeline = old_formats.pickled_pipeline(content)
        else:
            pipeline = pipelines.opened(content, REGRESSORS.values())
    except Exception as error:
        saver = f"scikit-learn {stored.card['versions']['scikit-learn']}"
        raise ModelError(
            f"{stored.folder / file}, saved by {saver}, does not open ({error}): {stored.remedy}"
        ) from error
    for part in pipelines.parts_of(pipeline):
        if hasattr(part, "memory"):  # Fitting it again would unpickle whatever is in the folder that this names.
            part.memory = None
    return pipeline


def load_pipeline(
    game: str = "patience",
    target: str | None = None,
    *,
    model: str | Path = "features",
    models_dir: str | Path = "models",
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved for a target. It takes decks.

    `model` is "features", or the name or the file of one of your own. The target "clusters" gives a pipeline
    that ends in `KMeans`.
    """
    chosen = game_named(game, ranks=ranks, suits=suits, pack=pack)
    choice = Choice(models_dir, [model])
    stored = choice.find(chosen)
    card = stored.card
    targets = [*card["calibrations"], *(["clusters"] if card["clusters"] else [])]
    target = one_of("target", target or targets[0], targets)
    if target == "clusters" and card["clusters"]:
        return k_means_pipeline(chosen, card["clusters"])
    if target not in card["pipelines"]:
        raise ModelError(
            f"the {stored.name} model of {describe(chosen)} ({stored.source}) has no pipelines: "
            "`patience-ml train` stores them for the features model, and for your own"
        )
    if card["kind"] == OWN:
        estimator = open_own(chosen, stored, choice.named[stored.name]).estimators[target]
    else:
        estimator = _our_pipeline(stored, card["pipelines"][target])
    if not card["features"] or card["pipelines"][target].endswith(".joblib"):
        return estimator
    changes: dict[str, Any] = dict(variation(chosen))
    features = DeckFeatures(game, card["features"], **changes).set_output(transform="pandas").fit()
    steps = estimator.steps if isinstance(estimator, Pipeline) else [("model", estimator)]
    return Pipeline([("deck_features" if "features" in dict(steps) else "features", features), *steps])
