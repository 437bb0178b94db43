"""The verb that predicts. It stays apart from training, so that it never imports scikit-learn."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from patience_ml._api import common
from patience_ml._api.common import Item, Source
from patience_ml._errors import ModelError
from patience_ml._types import Record
from patience_ml.games.record import Game
from patience_ml.learning import store
from patience_ml.learning.predictor import Predictor

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 512


def open_predictor(game: Game, models_dir: str | Path | None) -> Predictor:
    return Predictor(game, store.find(game, models_dir))


def predict_records(
    game: Game,
    source: Source,
    policy: str | None,
    truth: bool,
    explain: bool,
    models_dir: str | Path | None,
    jobs: int | None,
) -> Iterator[Record]:
    predictor = open_predictor(game, models_dir)
    if game.policy(policy) != game.policy(None):
        raise ModelError(f"the models of {game.name} are trained for the {game.policy(None)} policy, not {policy}")

    def fields(items: list[Item]) -> Iterator[Record]:
        decks = np.array([item.deck for item in items])
        features, labels = game.facts.features.compute(decks), game.labels(decks, 0, 0) if truth else {}
        columns: Record = {}
        for name, estimate in predictor.estimates(features).items():
            columns |= {
                f"{name}_{part}": values.tolist() for part, values in estimate._asdict().items() if values is not None
            }
            if truth:
                columns[name] = (labels[name].round(9) if labels[name].dtype == float else labels[name]).tolist()
            if explain and estimate.low is not None:
                columns[f"{name}_reasons"] = predictor.reasons(features, name, estimate.predicted)
        columns["cluster"] = predictor.clusters(features).tolist()
        columns["unusual"] = predictor.unusual(decks, features).tolist()
        for values in zip(*columns.values(), strict=True):
            yield dict(zip(columns, values, strict=True)) | {"models": predictor.stored.source}

    unusual = []
    for number, record in enumerate(common.each_deck(game, source.items(game), fields, _BATCH, jobs), 1):
        if record["unusual"]:
            unusual.append(number)
        yield record
    if unusual:
        which = (
            f"{len(unusual):,} decks (the first is number {unusual[0]}) are" if unusual[1:] else f"Deck {unusual[0]} is"
        )
        common.log.warning(
            "%s unusual: far from the shuffles that the models learned from, so trust neither prediction nor interval.",
            which,
        )


def predict(
    decks: Any = None,
    game: str = "patience",
    *,
    truth: bool = True,
    explain: bool = False,
    policy: str | None = None,
    models_dir: str | Path | None = None,
    jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Predict each target with an 80% interval, beside its true value, and give each deck's cluster.

    The models are those in `models_dir` (by default `models`), or else the shipped ones. `decks`
    and `options` are those of `read_decks`.
    """
    chosen, source = common.game_and_source(game, decks, options)
    return common.frame(predict_records(chosen, source, policy, truth, explain, models_dir, jobs), decks)
