"""The decks that a model is trained, chosen and calibrated on. The test decks are never read here."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from patience_ml._errors import DatasetError
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.store.card import Stint, Training

log = logging.getLogger("patience_ml")


class Splits(NamedTuple):
    train: LabelledDecks
    validation: LabelledDecks
    calibration: LabelledDecks


def _shuffled(decks: LabelledDecks) -> LabelledDecks:
    order = np.random.default_rng(0).permutation(len(decks))
    return replace(decks, labels={name: values[order] for name, values in decks.labels.items()})


def load_splits(dataset: Dataset, settings: FeatureSettings) -> tuple[Splits, Training]:
    held = dataset.manifest.count
    count = min(held, settings.count)
    if count < settings.fewest_decks:
        raise DatasetError(
            f"training needs at least {settings.fewest_decks} decks, and has {count} from {dataset.folder}"
        )
    if count < held:
        log.info(f"Sampling: the first {count:,} of the {held:,} decks in {dataset.folder} (--count sets this).")
    held_out_from = min(count, 10 * settings.most_held_out)
    splits = Splits(
        train=dataset.split("train", count).head(settings.most_rows),
        validation=dataset.split("validation", held_out_from),
        calibration=dataset.split("calibration", held_out_from),
    )
    seed = dataset.manifest.seed
    training = Training(
        seed=seed,
        count=count,
        train=len(splits.train),
        validation=len(splits.validation),
        calibration=len(splits.calibration),
        labels_shuffled=settings.shuffle_labels,
        stints=[
            Stint(
                seed=seed,
                count=count,
                spares_test_split=True,
                decks_seen=len(splits.train),
                hardware=None,
                command=None,
            )
        ],
    )
    return Splits(*map(_shuffled, splits)) if settings.shuffle_labels else splits, training
