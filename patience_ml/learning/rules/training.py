"""Training a game's rules model. It watches only training decks, and the test decks are never read here."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from patience_ml._libraries import versions
from patience_ml._types import Array, Decks, Json, Progress
from patience_ml._workers import Workers
from patience_ml.datasets import LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning import store
from patience_ml.learning.calibration import calibrate
from patience_ml.learning.card import Candidate, CurvePoint, Interval, ModelCard, Selection
from patience_ml.learning.kinds import RULES, Request
from patience_ml.learning.metrics import r2, rmse
from patience_ml.learning.model import DECIMALS, Inputs, Model
from patience_ml.learning.reasons import fit_usual
from patience_ml.learning.regression import FeatureSettings, load_splits
from patience_ml.learning.rules.finding import GAMES_WATCHED, find_hops, find_policy, find_rules
from patience_ml.learning.rules.hops import Hops
from patience_ml.learning.rules.imagining import width_for
from patience_ml.learning.rules.model import EXPECTED_LENGTH, RULES_FILE, CircleModel, load
from patience_ml.learning.rules.tables import turns_of

_CURVE_GAMES = (1, 3, 10, 30, 100)
_CURVE_TRAININGS = 5
_VALIDATION_DECKS = 500
_CALIBRATION_DECKS = 500

Lesson = Callable[[slice], Array]
"""It learns from some of the games watched, and predicts the first target of the validation decks."""


def check(game: Game, request: Request) -> None:
    request.dataset(game)


def _watch_piles(game: Game, decks: Decks, unseen: Decks, shuffle_labels: bool) -> tuple[Json, Lesson]:
    turns = game.subject.turns
    assert turns is not None

    def lesson(some: slice) -> Array:
        return find_policy(*turns_of(decks[some], standard[some], shuffle_labels)).imagine(unseen).walks[:, -1]

    standard = turns.standard(decks)
    policy, choices = find_rules(decks, standard, turns.free(decks), shuffle_labels)
    return {"policy": asdict(policy), "choices": asdict(choices), "width": width_for(choices, game.pack)}, lesson


def _watch_circle(game: Game, decks: Decks, unseen: Decks, shuffle_labels: bool) -> tuple[Json, Lesson]:
    circle = game.subject.circle
    assert circle is not None

    @cache  # Most lessons find the same hops.
    def predicted(hops: Hops) -> Array:
        inputs = Inputs.of(game.subject, unseen)
        return CircleModel(circle, hops).guess_one(inputs, EXPECTED_LENGTH).values[EXPECTED_LENGTH]

    def lesson(some: slice) -> Array:
        return predicted(Hops(find_hops(decks[some], orders[some]).ways, 0, 0))

    orders = circle.turned(np.roll(decks, 1, axis=0) if shuffle_labels else decks)
    return {"hops": asdict(find_hops(decks, orders))}, lesson


def _curve(lesson: Lesson, watched: int, true: Array) -> list[CurvePoint]:
    """What a few games teach is much a matter of luck, so learn from several sets of them."""
    points = []
    for games in (games for games in _CURVE_GAMES if games < watched):
        starts = range(0, watched - games + 1, games)[:_CURVE_TRAININGS]
        scores = [r2(true, lesson(slice(start, start + games))) for start in starts]
        points.append(CurvePoint(decks=games, r2=float(np.median(scores)), low=min(scores), high=max(scores)))
    return points


def _selection(true: Array, predicted: Array, watched: int) -> Selection:
    candidate = Candidate(model=RULES.name, normalisation=None, rmse=rmse(true, predicted), r2=r2(true, predicted))
    return Selection(
        model=RULES.name,
        normalisation=None,
        candidates=[candidate],
        families_alone={},
        learning_curve=[CurvePoint(decks=watched, r2=candidate["r2"])],
        decks=watched,
    )


def _admit_doubt(interval: Interval, target: Target, model: Model) -> None:
    """A model that is seldom wrong holds 80% of the truths with no width. It may claim that only where it is sure."""
    least = 10.0**-DECIMALS if target.name in model.proved and not target.is_whole else 1.0
    interval["below"] = [min(end, -least) for end in interval["below"]]
    interval["above"] = [max(end, least) for end in interval["above"]]


def _inputs(game: Game, labelled: LabelledDecks) -> Inputs:
    return Inputs(labelled.decks(game.pack), labelled.features)


def train(game: Game, folder: Path, request: Request, on: Workers, progress: Progress) -> None:
    subject = game.subject
    settings = FeatureSettings(count=request.count or FeatureSettings.count, shuffle_labels=request.shuffle_labels)
    splits, training = load_splits(request.dataset(game), settings)
    watched = splits.train.head(GAMES_WATCHED).decks(game.pack)
    validation = splits.validation.head(_VALIDATION_DECKS)
    calibration = splits.calibration.head(_CALIBRATION_DECKS)
    validating = _inputs(game, validation)
    calibrating = _inputs(game, calibration)
    task = f"Watching {game.name}"

    progress(task, 0, 3)
    watch = _watch_circle if subject.circle else _watch_piles
    stored, lesson = on.run(watch, game, watched, validating.decks, request.shuffle_labels)
    curve = on.submit(_curve, lesson, len(watched), validation.truth(subject.targets[0].name))

    def model_with(proved: list[str]) -> tuple[Model, dict[str, bytes]]:
        files = {RULES_FILE: json.dumps(stored | {"proved": proved}, indent=1).encode()}
        return load(subject, [], [], files.__getitem__), files

    progress(task, 1, 3)
    proofs = model_with([])[0].prove(game.pack, on, calibrating.decks, calibration.labels)
    model, files = model_with([name for name, proof in proofs.items() if proof.verdict == "proved"])

    progress(task, 2, 3)
    validated, guesses = on.map(model.guess, [(validating,), (calibrating,)])
    selections = {
        name: _selection(validation.truth(name), values, len(watched)) for name, values in validated.values.items()
    }
    selections[subject.targets[0].name]["learning_curve"][:0] = on.wait(curve)
    calibrations = calibrate(subject, guesses, calibrating, calibration.labels)
    for target in subject.targets:
        calibrations[target.name]["baseline"] = float(splits.train.truth(target.name).mean())
        if interval := calibrations[target.name]["interval"]:
            _admit_doubt(interval, target, model)
    card = ModelCard(
        kind=RULES.name,
        game=game.name,
        rules=game.settings,
        features=[],
        graphs=[],
        pipelines={},
        shape=None,
        settings={"count": settings.count, "shuffle_labels": request.shuffle_labels, "games_watched": len(watched)},
        training=training | {"validation": len(validation), "calibration": len(calibration)},
        selections=selections,
        calibrations=calibrations,
        usual=fit_usual(subject.features, splits.train.features[: settings.most_held_out]),
        clusters=None,
        versions=versions("numpy"),
    )
    store.save(folder, card, files)
    progress(task, 3, 3)
