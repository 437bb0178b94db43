"""Where the decks come from that users' own models learn from."""

from collections.abc import Mapping
from pathlib import Path

from patience_ml._api import common
from patience_ml._api.data import fresh_tables
from patience_ml._errors import DatasetError, SettingError
from patience_ml._types import Progress
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.games.game import Game
from patience_ml.learning.evaluation.extra import Extra, FittedExtra, Schooling, fit
from patience_ml.learning.features.settings import FeatureSettings

_FRESH_DECKS = 20_000
_DEAR_FRESH_DECKS = 500
_MOST_CALIBRATING = 10_000
_FEWEST_CALIBRATING = 10
_TRAINING_TO_CALIBRATING = 7
"""As in a dataset."""


def extras_of(given: object) -> list[Extra]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise SettingError(
            f"extra takes names and estimators, as in extra={{'mine': model}}, not {type(given).__name__}"
        )
    return [Extra(name, estimator) for name, estimator in given.items()]


def _from_dataset(game: Game, data_dir: Path, count: int | None) -> Schooling:
    dataset = Dataset.open(game, data_dir)
    count = count or FeatureSettings.most_rows
    train = dataset.split("train", 2 * count).head(count)  # Twice as many decks surely hold that many for training.
    calibration = dataset.split("calibration", 10 * _MOST_CALIBRATING)
    if min(len(train), len(calibration)) < _FEWEST_CALIBRATING:
        raise DatasetError(f"{dataset.folder} is too small to fit and calibrate an extra model on: add decks to it")
    return Schooling(train, calibration)


def _fresh(game: Game, test_seed: int, count: int | None, jobs: int | None, update: Progress) -> Schooling:
    """Use two other seeds, so that neither part can share a deck with the test, whatever the counts."""
    count = count or (_FRESH_DECKS if game.subject.storage else _DEAR_FRESH_DECKS)
    calibrating = min(max(count // _TRAINING_TO_CALIBRATING, FeatureSettings.fewest_decks), _MOST_CALIBRATING)
    return Schooling(
        train=LabelledDecks.of(game, fresh_tables(game, test_seed ^ 1, count, jobs, update)),
        calibration=LabelledDecks.of(game, fresh_tables(game, test_seed ^ 2, calibrating, jobs, update)),
    )


def fit_extras(
    extras: list[Extra], game: Game, tests: Path | int, count: int | None, jobs: int | None, update: Progress
) -> list[FittedExtra]:
    """Fit each on the same decks. `tests` is where the test decks are from: the folder of datasets, or a seed."""
    if not extras:
        return []
    schooling = (
        _from_dataset(game, tests, count) if isinstance(tests, Path) else _fresh(game, tests, count, jobs, update)
    )
    fitted = []
    for extra in extras:
        common.log.info(
            f"Fitting {extra.name!r} on {len(schooling.train):,} {game.name} decks (extra_count sets this)."
        )
        fitted.append(fit(extra, game, schooling))
    return fitted
