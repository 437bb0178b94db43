"""Training a game's network, so that stopping at any moment loses half a minute at most."""

import json
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from patience_ml._errors import SettingError, path_of
from patience_ml._files import beside, checksum
from patience_ml._progress import log
from patience_ml._types import Progress
from patience_ml._workers import Workers, spans
from patience_ml.games.catalogue import game_named
from patience_ml.games.game import Game
from patience_ml.learning import metrics, store
from patience_ml.learning.card import NETWORK, CurvePoint, Selection, Stint, Training, Trial
from patience_ml.learning.job import Options
from patience_ml.learning.model import Examples, Guesses, Inputs, NetworkModel, Trained, network_guesses
from patience_ml.learning.network import lessons as defaults
from patience_ml.learning.network.layers import design_of
from patience_ml.learning.network.learner import Learner, network_graph
from patience_ml.learning.network.lessons import Lessons, NetworkSettings, Teacher
from patience_ml.learning.store import Stored

WEIGHTS = "weights.npz"
_SECONDS_BETWEEN_CHECKPOINTS = 30
_BATCHES_AT_A_TIME = 16
_FEWEST_HELD_OUT = 100


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise SettingError(f"cannot train on the device {name!r}: {str(error).splitlines()[0][:200]}") from None


def _starting_point(game: Game, options: Options) -> Stored | None:
    if options.start_from is None:
        parent = design_of(game.subject).parent
        return store.open_shipped(game_named(parent), NETWORK) if parent and not options.shuffle_labels else None
    if options.shuffle_labels:
        raise SettingError("a control with shuffled labels starts from nothing: leave --start-from out")
    if options.start_from == "shipped":
        return store.open_shipped(game, NETWORK)
    given = path_of("start_from", options.start_from)
    for folder in (given, store.folder_of(given, game, NETWORK)):
        if (folder / store.CARD).exists():
            return store.open_folder(game, folder, NETWORK)
    raise SettingError(f"{given} holds no network of {game.name} to start from: give a folder, or shipped")


def _settings(game: Game, options: Options, start: Stored | None) -> NetworkSettings:
    design = design_of(game.subject)
    decks_seen = options.decks_seen or design.default_decks
    is_large = decks_seen >= defaults.LARGE_FROM
    shape = design.large if is_large else design.small
    rate = defaults.RATE_FROM_NOTHING
    batch = defaults.SMALL_BATCH
    if start:
        shape = start.card["shape"]
        rate = defaults.RATE_TO_GO_ON if start.card["game"] == game.name else defaults.RATE_FROM_ANOTHER_GAME
        batch = defaults.BATCH
    return NetworkSettings(
        decks_seen=decks_seen,
        shape=shape,
        batch=defaults.LARGE_BATCH if is_large else batch,
        rate=rate,
        validation=int(np.clip(decks_seen // 20, _FEWEST_HELD_OUT, design.most_validation)),
        calibration=int(np.clip(decks_seen // 4, _FEWEST_HELD_OUT, design.most_calibration)),
        first_training_deck=design.most_validation + design.most_calibration,
        label_budget=design.label_budget,
        shuffle_labels=options.shuffle_labels,
    )


def _checkpoint(folder: Path, settings: NetworkSettings, start: Stored | None) -> Path:
    """Only the same run resumes from a checkpoint, and no other run overwrites it."""
    run = json.dumps([asdict(settings), start and start.card["files"][WEIGHTS]])
    return beside(folder, f"{checksum(run.encode())[:8]}.checkpoint")


@contextmanager
def _one_thread_a_task() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _guess(game: Game, learner: Learner, lessons: Lessons, on: Workers) -> Guesses:
    return network_guesses(game.subject.targets, learner.answers(lessons.inputs, on))


def _validate(game: Game, learner: Learner, lessons: Lessons, on: Workers) -> dict[str, Trial]:
    """Log and return the figures on the validation decks, and add them to the learning curves."""
    guesses = _guess(game, learner, lessons, on)
    truth = learner.design.truth(lessons.labels)
    candidates = {}
    figures = []
    for target in game.subject.targets:
        known = ~np.isnan(truth[target.name])
        true = truth[target.name][known].astype(float)
        predicted = guesses.values[target.name][known].astype(float)
        if target.is_chance:
            figures.append(f"{target.name} AUC {metrics.auc(true, predicted):.3f}")
            predicted = (1 + np.tanh(predicted / 2)) / 2  # From a logit.
        else:
            figures.append(f"{target.name} R² {metrics.r2(true, predicted):.3f}")
        candidates[target.name] = metrics.trial(NETWORK, None, true, predicted)
        curve = learner.curves[target.name]
        if not curve or curve[-1]["decks"] < learner.decks_seen:
            curve.append(CurvePoint(decks=learner.decks_seen, r2=candidates[target.name]["r2"]))
    log.info(f"{game.name} after {learner.decks_seen:,} decks, on {len(lessons.inputs):,} others: {', '.join(figures)}")
    return candidates


def _learn(teacher: Teacher, learner: Learner, checkpoint: Path, on: Workers, progress: Progress) -> dict[str, Trial]:
    """Train to the end of the budget, and return the last validation figures."""
    game = teacher.game
    settings = learner.settings
    task = f"Training the network of {game.name}"
    progress(task, learner.decks_seen, settings.decks_seen)
    validation = teacher.lessons(0, settings.validation, on)
    saved = time.monotonic()
    for start, count in spans(learner.decks_seen, settings.decks_seen, _BATCHES_AT_A_TIME * settings.batch):
        lessons = teacher.lessons(settings.first_training_deck + start, count, on)
        for span in spans(0, count, settings.batch):
            learner.step(lessons.part(*span), on)
            progress(task, learner.decks_seen, settings.decks_seen)
        checks_before, checks = (settings.checks * seen // settings.decks_seen for seen in (start, start + count))
        if checks_before < checks < settings.checks:
            _validate(game, learner, validation, on)
        if time.monotonic() - saved >= _SECONDS_BETWEEN_CHECKPOINTS or checks == settings.checks:
            learner.save(checkpoint)
            saved = time.monotonic()
    return _validate(game, learner, validation, on)


def _record(game: Game, options: Options, learner: Learner, start: Stored | None, threads: int) -> Training:
    settings = learner.settings
    command = f"patience-ml train --model network --game {game.name} --decks-seen {settings.decks_seen}"
    if options.start_from is not None:
        command += " --start-from " + ("shipped" if options.start_from == "shipped" else "FOLDER")
    if options.shuffle_labels:
        command += " --shuffle-labels"
    hardware = f"{threads} thread{'s' * (threads > 1)} of an {platform.machine()} processor"
    if learner.device.type != "cpu":
        hardware = torch.cuda.get_device_name(learner.device) if learner.device.type == "cuda" else str(learner.device)
    stint = Stint(
        seed=settings.seed,
        count=settings.first_training_deck + settings.decks_seen,
        spares_test_split=False,
        decks_seen=settings.decks_seen,
        hardware=hardware,
        command=command,
    )
    stints = [*start.card["training"]["stints"], stint] if start else [stint]
    return Training(
        seed=settings.seed,
        count=stint["count"],
        train=sum(earlier["decks_seen"] for earlier in stints),
        validation=settings.validation,
        calibration=settings.calibration,
        labels_shuffled=options.shuffle_labels,
        stints=stints,
    )


def check(game: Game, options: Options) -> list[str]:
    """Raise now whatever can be known to stop it later, and return the files that it will store."""
    _device(options.device)
    _starting_point(game, options)
    return ["network.onnx", WEIGHTS]


def train_network(game: Game, folder: Path, options: Options, on: Workers, progress: Progress) -> Trained:
    """The checkpoints lie beside `folder`, whose lock the caller holds."""
    subject = game.subject
    start = _starting_point(game, options)
    settings = _settings(game, options, start)
    teacher = Teacher(game, settings, options.data_dir)
    learner = Learner(subject, settings, _device(options.device))
    if start:
        learner.load_weights(start.read(WEIGHTS))
    checkpoint = _checkpoint(folder, settings, start)
    if checkpoint.exists():
        learner.resume(checkpoint)
    with _one_thread_a_task():
        candidates = _learn(teacher, learner, checkpoint, on, progress)
        log.info(f"Calibrating on {settings.calibration:,} more decks, and exporting, which takes a minute or two.")
        held_out = teacher.lessons(learner.design.most_validation, settings.calibration, on)
        graph, content = network_graph(learner, held_out.inputs)
    files = {graph["file"]: content, WEIGHTS: learner.weights()}
    features = list(learner.design.features)
    card = {
        "features": features,
        "graphs": [graph],
        "shape": settings.shape,
        "settings": asdict(settings),
        "training": _record(game, options, learner, start, on.slots),
        "selections": {
            name: Selection(model=NETWORK, normalisation=None, candidates=[one], learning_curve=learner.curves[name])
            for name, one in candidates.items()
        },
    }
    examples = Examples(held_out.inputs, learner.design.truth(held_out.labels))
    usual = Inputs(subject, game.pack.shuffles(settings.seed, 0, 4 * len(examples)))
    return Trained(NetworkModel(features, [graph], files.__getitem__), examples, usual, card, files, checkpoint)
