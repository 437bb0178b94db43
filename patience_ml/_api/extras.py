"""Where the decks come from that users' own models learn from."""

from collections.abc import Mapping
from pathlib import Path

from patience_ml._api import common
from patience_ml._api.data import fresh_tables, usual_fresh_decks
from patience_ml._errors import DatasetError, SettingError, whole_number
from patience_ml._types import Progress, silent
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.evaluation.extra import Extra, FittedExtra, Schooling, fit, learning_curve
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.store.card import CurvePoint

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


def count_of_extras(count: object, extras: list[Extra]) -> int | None:
    if count is None:
        return None
    checked = whole_number("extra_count", count, FeatureSettings.fewest_decks, 10**8)
    if not extras:
        raise SettingError("extra_count is the number of decks that `extra` models learn from, and there are none")
    return checked


def _from_dataset(game: Game, data_dir: Path, count: int | None, split: str) -> Schooling:
    dataset = Dataset.open(game, data_dir)
    count = count or FeatureSettings.most_rows
    train = dataset.split("train", 2 * count).head(count)  # Twice as many decks surely hold that many for training.
    held_out = dataset.split(split, 10 * _MOST_CALIBRATING)
    if min(len(train), len(held_out)) < _FEWEST_CALIBRATING:
        raise DatasetError(f"{dataset.folder} is too small to fit and calibrate an extra model on: add decks to it")
    return Schooling(train, held_out)


def _fresh(game: Game, test_seed: int, count: int | None, jobs: int | None, update: Progress) -> Schooling:
    """Use two other seeds, so that neither part can share a deck with the test, whatever the counts."""
    count = count or usual_fresh_decks(game)
    calibrating = min(max(count // _TRAINING_TO_CALIBRATING, FeatureSettings.fewest_decks), _MOST_CALIBRATING)
    return Schooling(
        train=LabelledDecks.of(game, fresh_tables(game, test_seed ^ 1, count, jobs, update)),
        held_out=LabelledDecks.of(game, fresh_tables(game, test_seed ^ 2, calibrating, jobs, update)),
    )


def fit_extras(
    extras: list[Extra],
    game: Game,
    target: Target | None,
    tests: Path | int,
    count: int | None,
    jobs: int | None,
    update: Progress,
) -> list[FittedExtra]:
    """Fit each on the same decks. `tests` is where the test decks are from: the folder of datasets, or a seed."""
    if not extras:
        return []
    schooling = (
        _from_dataset(game, tests, count, "calibration")
        if isinstance(tests, Path)
        else _fresh(game, tests, count, jobs, update)
    )
    fitted = []
    for extra in extras:
        common.log.info(
            f"Fitting {extra.name!r} on {len(schooling.train):,} {game.name} decks (extra_count sets this)."
        )
        fitted.append(fit(extra, game, schooling, target))
    return fitted


def learning_curves(
    extras: list[Extra], game: Game, target: Target, data_dir: Path, count: int | None
) -> dict[str, list[CurvePoint]]:
    """Learn from the dataset and check on its validation decks, as our own curves do, or else use fresh decks."""
    if not extras:
        return {}
    if Dataset.exists(game, data_dir):
        schooling = _from_dataset(game, data_dir, count, "validation")
    else:
        schooling = _fresh(game, 0, count, None, silent)
    return {extra.name: learning_curve(extra, game, schooling, target) for extra in extras}
