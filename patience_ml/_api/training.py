"""The verb that trains. The libraries that it needs are slow to import, so they wait until they are wanted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from patience_ml._api import common
from patience_ml._api.common import Row
from patience_ml._api.data import with_datasets
from patience_ml._api.progress import shown
from patience_ml._errors import ModelError, SettingError, one_of, path_of, whole_number
from patience_ml._files import sole_writer
from patience_ml._libraries import working_together
from patience_ml.datasets.loading import Dataset
from patience_ml.games.game import Game
from patience_ml.learning.features.settings import ESTIMATORS, FeatureSettings
from patience_ml.learning.network.settings import NetworkRequest
from patience_ml.learning.scaling import NORMALISATIONS
from patience_ml.learning.store import folders
from patience_ml.learning.store.card import FEATURES, KINDS, NETWORK, ModelCard
from patience_ml.learning.threads import fitting_workers
from patience_ml.learning.words import method

_NETWORK_EXTRA = ("torch", "onnxscript")


def _some_of(name: str, values: object, choices: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one_of(name, value, choices) for value in common.one_or_more(name, values)))


def _refuse_estimators(model: object) -> None:
    given = (
        list(model.values()) if isinstance(model, Mapping) else model if isinstance(model, list | tuple) else [model]
    )
    if any(hasattr(one, "fit") for one in given):
        raise SettingError(
            "train takes the name of one of our models: to fit and score an estimator of your own, "
            "use evaluate(game, extra={'its name': estimator})"
        )


def _train_features(
    datasets: list[Dataset], settings: FeatureSettings, models_dir: Path, jobs: int | None, progress: bool
) -> Iterator[ModelCard]:
    with working_together("scikit-learn", "skl2onnx", "onnx", "onnxruntime", "protobuf"):
        from patience_ml.learning.features import export, training

        export.try_exporting()
    for dataset in datasets:
        folder = folders.folder_of(models_dir, dataset.game.name, FEATURES)
        with sole_writer(folder, ModelError), fitting_workers(jobs) as on, shown(progress) as update:
            card, files = training.train(dataset, settings, on, update)
            folders.save(folder, card, files)
        yield card


def _train_networks(
    games: list[Game], request: NetworkRequest, models_dir: Path, jobs: int | None, progress: bool
) -> Iterator[ModelCard]:
    if not all(map(find_spec, _NETWORK_EXTRA)):
        raise ModelError(
            "training a network needs PyTorch, which is the network extra: in a clone, run `make network`, "
            "or `pip install '.[network]'`"
        )
    with working_together(*_NETWORK_EXTRA, "onnx", "onnxruntime"):
        from patience_ml.learning.network import training
    for game in games:
        folder = folders.folder_of(models_dir, game.name, NETWORK)
        with sole_writer(folder, ModelError), fitting_workers(jobs) as on, shown(progress) as update:
            card = training.train(game, folder, request, on, update)
        yield card


def _candidates(card: ModelCard) -> Iterator[Row]:
    for target, selection in card["selections"].items():
        kept = selection["model"], selection["normalisation"]
        for candidate in selection["candidates"]:
            is_kept = (candidate["model"], candidate["normalisation"]) == kept
            whole = method(card, candidate["model"])
            yield {"game": card["game"], "target": target, **candidate, "chosen": is_kept, "method": whole}


def train(
    game: str | Sequence[str] | None = None,
    *,
    count: int | None = None,
    model: str | Sequence[str] | None = None,
    normalisation: str | Sequence[str] | None = None,
    shuffle_labels: bool = False,
    pipelines: bool = True,
    decks_seen: int | None = None,
    start_from: str | Path | None = None,
    device: str | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path = "models",
    jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Train and store models, by default for patience and no-deal. Return every candidate's validation score.

    A features model, the default, takes the dataset's first `count` decks, a million at most unless
    you say. `model` ("mean", "ridge" or "boosting") and `normalisation` narrow its candidates.
    For an estimator of your own, see `extra` in `evaluate`.

    `model="network"` labels `decks_seen` decks of its own, and resumes if it was stopped. It begins
    from nothing, or `start_from` a folder or "shipped", on a PyTorch `device`.

    `shuffle_labels` is a control that should learn nothing.
    """
    _refuse_estimators(model)
    games = common.games_of(game)
    models = _some_of("model", model, (*KINDS, *ESTIMATORS))
    normalisations = _some_of("normalisation", normalisation, NORMALISATIONS)
    if NETWORK not in models:
        if (decks_seen, start_from, device) != (None, None, None):
            raise SettingError("--decks-seen, --start-from and --device are for --model network")
        settings = FeatureSettings(
            estimators=ESTIMATORS if FEATURES in models else models or ESTIMATORS,
            normalisations=normalisations or NORMALISATIONS,
            shuffle_labels=bool(shuffle_labels),
            pipelines=bool(pipelines),
        )
        settings = replace(settings, count=common.count_of(count, settings.count))
        datasets = [Dataset.open(chosen, path_of("data_dir", data_dir)) for chosen in with_datasets(games)]
        cards = list(_train_features(datasets, settings, path_of("models_dir", models_dir), jobs, progress))
    elif len(models) > 1 or normalisations or count is not None:
        raise SettingError("a network is trained by itself, on no dataset: --decks-seen sets its budget")
    else:
        budget = None if decks_seen is None else whole_number("decks_seen", decks_seen, 1, 10**12)
        request = NetworkRequest(path_of("data_dir", data_dir), budget, start_from, device, bool(shuffle_labels))
        cards = list(_train_networks(games, request, path_of("models_dir", models_dir), jobs, progress))
    return common.frame(row for card in cards for row in _candidates(card))
