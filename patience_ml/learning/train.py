"""The verb that trains: a kind's trainer fits a model, and `calibrated` and `store.save` finish any of them.

The trainers' libraries are slow to import, so they wait until they are wanted.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from patience_ml._errors import (
    DatasetError,
    ModelError,
    SettingError,
    count_of,
    one_of,
    one_or_more,
    path_of,
    whole_number,
)
from patience_ml._files import check_writable, sole_writer
from patience_ml._progress import log
from patience_ml._types import Json, Progress, Row, frame
from patience_ml._version import __version__
from patience_ml._workers import Workers, each_game, fitting_workers
from patience_ml.datasets import Dataset, LabelledDecks
from patience_ml.games.catalogue import describe, games_of, heading
from patience_ml.games.game import Game
from patience_ml.learning import own, store
from patience_ml.learning.calibration import calibrate
from patience_ml.learning.card import ModelCard, Stint, Training
from patience_ml.learning.model import Examples, Inputs, Splits, Trained
from patience_ml.learning.predict import method_words
from patience_ml.learning.reasons import fit_usual
from patience_ml.learning.rules.model import RULES_FILE
from patience_ml.learning.rules.training import train_rules
from patience_ml.learning.store import CONTROL, FEATURES, KINDS, NETWORK, OWN, RULES, Kind
from patience_ml.scaling import NORMALISATIONS

if TYPE_CHECKING:
    import pandas as pd

    from patience_ml.learning.pipelines import Own

FEWEST_DECKS = 200
MOST_TRAINING_DECKS = 300_000
"""Ridge and boosting have stopped improving long before this."""
_MOST_DECKS = 1_000_000
_USUAL_DECKS = 40_000
_LIBRARIES = {RULES.name: ["numpy"], NETWORK.name: ["numpy", "torch", "onnx", "onnxscript"]}
_OPTIONS = {
    "count": (RULES, FEATURES, OWN),
    "normalisation": (FEATURES,),
    "k": (FEATURES,),
    "decks_seen": (NETWORK,),
    "start_from": (NETWORK,),
    "device": (NETWORK,),
}
"""The kinds that take each option which not every kind does."""


@dataclass(frozen=True)
class _Request:
    data_dir: Path
    models_dir: Path
    count: int
    candidates: list[str]
    normalisations: list[str]
    k: int | None
    shuffle_labels: bool
    pipelines: bool
    network: dict[str, Any]
    """The options that only a network takes."""


class _Wanted(NamedTuple):
    """A model to train."""

    name: str
    kind: str
    given: Own | None = None


def examples_of(game: Game, decks: LabelledDecks) -> Examples:
    known = dict(zip(game.subject.features.names, decks.features.T, strict=True))
    return Examples(Inputs(game.subject, decks.decks(game.pack), known), decks.labels)


def record_of(splits: Splits, seed: int, count: int, shuffled: bool = False) -> Training:
    """Say which decks a model has seen: those of a seed's first `count` that are not for testing."""
    train, validation, calibration = map(len, splits)
    return Training(
        seed=seed,
        count=count,
        train=train,
        validation=validation,
        calibration=calibration,
        labels_shuffled=shuffled,
        stints=[Stint(seed=seed, count=count, spares_test_split=True, decks_seen=train, hardware=None, command=None)],
    )


def calibrated(game: Game, kind: str, trained: Trained, training: Training | None, usual: Inputs) -> ModelCard:
    """Calibrate a fitted model of any kind, and return its card. `usual` are shuffles like those that it saw."""
    libraries = _LIBRARIES.get(kind, ["numpy", "scikit-learn"])
    card: Json = {
        "kind": kind,
        "game": game.name,
        "rules": game.settings,
        "features": [],
        "graphs": [],
        "pipelines": {},
        "clusters": None,
        "training": training,
        "calibrations": calibrate(trained.model, trained.held_out),
        "usual": fit_usual(usual),
        "versions": {"patience-ml": __version__} | {name: version(name) for name in libraries},
    }
    return cast(ModelCard, card | trained.card)


class _School:
    """The decks of a game's dataset that models learn from. The test decks are never read here."""

    def __init__(self, game: Game, request: _Request) -> None:
        dataset = Dataset.open(game, request.data_dir)
        count = min(dataset.manifest.count, request.count)
        if count < dataset.manifest.count:
            log.info(f"Sampling: the first {count:,} of the {dataset.manifest.count:,} decks (--count sets this).")
        self.train = dataset.split("train", count).head(MOST_TRAINING_DECKS)
        self.validation = dataset.split("validation", min(count, _MOST_DECKS))
        calibration = dataset.split("calibration", min(count, _MOST_DECKS))
        splits = [examples_of(game, decks) for decks in (self.train, self.validation, calibration)]
        self.splits = Splits(*map(_shuffled, splits) if request.shuffle_labels else splits)
        self.record = record_of(self.splits, dataset.manifest.seed, count, request.shuffle_labels)


def _shuffled(examples: Examples) -> Examples:
    return replace(examples, labels=examples[np.random.default_rng(0).permutation(len(examples))].labels)


def _fit_on_dataset(game: Game, wanted: _Wanted, school: _School, request: _Request, on: Workers) -> Trained:
    from patience_ml.learning import pipelines, regression
    from patience_ml.learning.clusters.fitting import fit_stored

    if wanted.kind == RULES.name:
        return train_rules(game, school.splits, request.shuffle_labels, on)
    if wanted.given:
        return pipelines.kept(wanted.given, game, regression.train_own(wanted.given, game, school.splits, on))
    normalisations = request.normalisations or list(NORMALISATIONS)
    clustering = None
    if wanted.name != CONTROL:
        clustering = on.submit(fit_stored, game, school.train, school.validation, request.k, normalisations[0])
    trained = regression.train_features(game, school.splits, request.candidates, normalisations, request.pipelines, on)
    return trained._replace(card=trained.card | {"clusters": clustering and on.wait(clustering)})


def _train_game(
    game: Game, models: list[_Wanted], request: _Request, jobs: int | None, progress: Progress
) -> list[tuple[list[Row], Json]]:
    """Return each model's candidates, and a summary of it."""
    school = _School(game, request) if any(wanted.kind != NETWORK.name for wanted in models) else None
    results = []
    for done, wanted in enumerate(models):
        progress(f"Training {game.name}", done, len(models))
        folder = store.folder_of(request.models_dir, game, wanted.name)
        with sole_writer(folder, ModelError), fitting_workers(jobs) as on:
            if school and wanted.kind != NETWORK.name:
                trained = _fit_on_dataset(game, wanted, school, request, on)
                usual = school.splits.train.inputs[:_USUAL_DECKS]
            else:
                from patience_ml.learning.network import training

                trained = training.train_network(game, folder, training.Request(**request.network), on, progress)
                shuffles = game.pack.shuffles(trained.card["training"]["seed"], 0, 4 * len(trained.held_out))
                usual = Inputs(game.subject, shuffles)
            card = on.run(calibrated, game, wanted.kind, trained, school and school.record, usual)
            store.save(folder, card, trained.files)
            if trained.checkpoint:
                trained.checkpoint.unlink(missing_ok=True)
        summary = {
            **heading(game),
            "model": wanted.name,
            "folder": str(folder),
            "features": len(card["features"]),
            "clusters": card["clusters"] and card["clusters"]["k"],
            "decks": next(iter(card["selections"].values())).get("decks", card["training"]["train"]),
            "rules": trained.model.rules(),
        }
        results.append((list(_candidates(game, wanted.name, card)), summary))
    return results


def _candidates(game: Game, name: str, card: ModelCard) -> Iterator[Row]:
    for target, selection in card["selections"].items():
        kept = selection["model"], selection["normalisation"]
        for candidate in selection["candidates"]:
            yield {
                **heading(game),
                "target": target,
                **candidate,
                "chosen": (candidate["model"], candidate["normalisation"]) == kept,
                "method": method_words(card, candidate["model"]),
                "kind": name,
            }


def _own_model(name: object, estimator: Any, code: Any = None) -> _Wanted:
    from patience_ml.learning.pipelines import Own, check_can_be_kept
    from patience_ml.learning.regression import CANDIDATES

    name = own.checked_name(name)
    if name in (*KINDS, *CANDIDATES, CONTROL):
        raise SettingError(f"{name!r} is the name of one of our models: give yours another, such as my_{name}")
    given = Own(name, estimator, code)
    check_can_be_kept(given, estimator)
    return _Wanted(name, OWN.name, given)


def _named(model: object) -> tuple[list[_Wanted], list[str]]:
    """Return the models that `model` asks for, and the candidates that it narrows the features model to."""
    if hasattr(model, "fit"):
        raise SettingError("an estimator needs a name to be stored under, as in model={'forest': estimator}")
    wanted = []
    candidates = []
    for one in [model] if isinstance(model, Mapping | Path) else one_or_more("model", model):
        if isinstance(one, Mapping) or hasattr(one, "fit"):
            wanted += [_own_model(*pair) for pair in one.items()] if isinstance(one, Mapping) else _named(one)[0]
        elif own.is_file(one):
            code = own.run_file(Path(one))
            if not hasattr(code, "model"):
                raise SettingError(f"{one} defines no `model`: give that name to a scikit-learn estimator in it")
            wanted.append(_own_model(Path(one).stem, code.model, code))
        elif one in KINDS:
            wanted.append(_Wanted(one, one))
        else:
            from patience_ml.learning.regression import CANDIDATES

            candidates.append(one_of("model", one, [*KINDS, *CANDIDATES, "FILE.py"]))
    if _Wanted(FEATURES.name, FEATURES.name) in wanted:
        candidates = []
    elif candidates:
        wanted.append(_Wanted(FEATURES.name, FEATURES.name))
    names = [one.name for one in wanted if one.given]
    if len(set(names)) < len(names):
        raise SettingError(f"two models have the name {max(names, key=names.count)!r}")
    return list({one.name: one for one in wanted}.values()), candidates


def _models_of(game: Game, named: list[_Wanted], shuffle_labels: bool) -> list[_Wanted]:
    usual = [FEATURES] if shuffle_labels or RULES not in store.kinds_of(game) else [FEATURES, RULES]
    models = named or [_Wanted(kind.name, kind.name) for kind in usual]
    for wanted in models:
        store.kinds_of(game, KINDS.get(wanted.kind, OWN))
    if shuffle_labels and len(models) > 1:
        raise SettingError(f"--shuffle-labels stores one model, named {CONTROL}: give only one --model")
    return [models[0]._replace(name=CONTROL)] if shuffle_labels else models


def _check(game: Game, models: list[_Wanted], request: _Request) -> None:
    """Raise now whatever can be known to stop a game's training later."""
    targets = [target.name for target in game.subject.targets]
    pipelines = [f"{target}.skops" for target in targets]
    for wanted in models:
        files = {RULES.name: [RULES_FILE], NETWORK.name: ["network.onnx", "weights.npz"], OWN.name: pipelines}
        graphs = [f"{target}.onnx" for target in targets]
        names = files.get(wanted.kind, [*graphs, *pipelines] if request.pipelines else graphs)
        check_writable(store.folder_of(request.models_dir, game, wanted.name), store.CARD, ModelError, names)
        for reader in wanted.given.readers if wanted.given else []:
            if (theirs := reader.chosen_game()).pack != game.pack:
                raise SettingError(f"{wanted.name!r} reads decks of {describe(theirs)}, not of {describe(game)}")
        if wanted.kind == NETWORK.name:
            if not (find_spec("torch") and find_spec("onnxscript")):
                raise ModelError(
                    "training a network needs torch and onnxscript, which are the network extra: "
                    "in a clone, run `make network`, or `pip install '.[network]'`"
                )
            from patience_ml.learning.network import training

            training.check(game, training.Request(**request.network))
    if any(wanted.kind != NETWORK.name for wanted in models):
        dataset = Dataset.open(game, request.data_dir, quietly=True)
        count = min(dataset.manifest.count, request.count)
        if count < FEWEST_DECKS:
            raise DatasetError(f"training needs at least {FEWEST_DECKS} decks, and has {count} from {dataset.folder}")
        dataset.verify(count)


def _refuse_unused(kinds: list[Kind], **options: object) -> None:
    for option, value in options.items():
        if value is not None and set(kinds).isdisjoint(_OPTIONS[option]):
            takers = " or ".join(kind.name for kind in _OPTIONS[option] if kind is not OWN)
            raise SettingError(f"--{option.replace('_', '-')} is for --model {takers}")


def train(
    game: str | Sequence[str] | None = None,
    *,
    count: int | None = None,
    model: str | Path | Mapping[str, Any] | Sequence[Any] | None = None,
    normalisation: str | Sequence[str] | None = None,
    k: int | None = None,
    shuffle_labels: bool = False,
    pipelines: bool = True,
    decks_seen: int | None = None,
    start_from: str | Path | None = None,
    device: str | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path = "models",
    jobs: int | None = None,
    side_by_side: bool = False,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Train and store models, by default for patience and no-deal. Return every candidate's validation score.

    Unless `model` says otherwise, it trains a features model with `k` clusters and, where the game has one, a rules
    model, whose sentences are in `attrs["rules"]`. They take the dataset's first `count` decks. `model` ("mean",
    "ridge" or "boosting") and `normalisation` narrow the features model's candidates.

    `model={"forest": estimator}`, or the path of a file that defines `model`, trains a scikit-learn estimator of
    your own. If it holds a `DeckFeatures`, that names the game unless you do.

    `model="network"` labels `decks_seen` decks of its own, and resumes if it was stopped. It begins
    from nothing, or `start_from` a folder or "shipped", on a PyTorch `device`.

    `shuffle_labels` stores a model named "control", which should learn nothing. `side_by_side` gives each game
    a process of its own.
    """
    named, candidates = _named(model)
    readers = [reader for wanted in named if wanted.given for reader in wanted.given.readers]
    if readers and not (game or ranks or suits or pack):
        games = [readers[0].chosen_game()]
    else:
        games = games_of(game, ranks=ranks, suits=suits, pack=pack)
    kinds = [one_of("normalisation", kind, NORMALISATIONS) for kind in one_or_more("normalisation", normalisation)]
    network = {
        "decks_seen": None if decks_seen is None else whole_number("decks_seen", decks_seen, 1, 10**12),
        "start_from": start_from,
        "device": device,
    }
    request = _Request(
        data_dir=path_of("data_dir", data_dir),
        models_dir=path_of("models_dir", models_dir),
        count=count_of(count, _MOST_DECKS),
        candidates=candidates,
        normalisations=list(dict.fromkeys(kinds)),
        k=None if k is None else whole_number("k", k, 2, 50),
        shuffle_labels=bool(shuffle_labels),
        pipelines=bool(pipelines),
        network=network | {"data_dir": Path(data_dir), "shuffle_labels": bool(shuffle_labels)},
    )
    tasks = [(chosen, _models_of(chosen, named, request.shuffle_labels), request) for chosen in games]
    trained_kinds = [KINDS.get(wanted.kind, OWN) for _, models, _ in tasks for wanted in models]
    _refuse_unused(trained_kinds, count=count, normalisation=kinds or None, k=k, **network)
    for task in tasks:
        _check(*task)
    # One network fills every core, and a user's code has been run only in this process.
    is_apart = side_by_side and {NETWORK, OWN}.isdisjoint(trained_kinds)
    trained = [one for some in each_game(_train_game, tasks, jobs, progress, is_apart) for one in some]
    result = frame(row for rows, _ in trained for row in rows)
    summaries = [summary for _, summary in trained]
    result.attrs = {"models": summaries, "rules": [summary for summary in summaries if summary["rules"]]}
    return result
