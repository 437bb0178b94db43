"""Training a game's rules model. It watches only training decks, and the test decks are never read here."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache

import numpy as np

from patience_ml._types import Array, Decks, Json
from patience_ml._workers import Workers
from patience_ml.games.game import Game
from patience_ml.learning.card import RULES, CurvePoint
from patience_ml.learning.job import Job
from patience_ml.learning.metrics import r2, selection, trial
from patience_ml.learning.model import Inputs, Trained
from patience_ml.learning.rules.finding import GAMES_WATCHED, find_hops, find_policy, find_rules
from patience_ml.learning.rules.hops import Hops
from patience_ml.learning.rules.imagining import width_for
from patience_ml.learning.rules.model import EXPECTED_LENGTH, RULES_FILE, CircleModel, rules_model
from patience_ml.learning.rules.tables import turns_of

_CURVE_GAMES = (1, 3, 10, 30, 100)
_CURVE_TRAININGS = 5
_VALIDATION_DECKS = 500
_CALIBRATION_DECKS = 2000

Lesson = Callable[[slice], Array]
"""It learns from some of the games watched, and predicts the first target of the validation decks."""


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
        inputs = Inputs(game.subject, unseen)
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


def train_rules(job: Job, on: Workers) -> Trained:
    game = job.game
    splits = job.school.splits
    subject = game.subject
    first = subject.targets[0].name
    watched = splits.train.inputs.decks[:GAMES_WATCHED]
    validation = splits.validation[:_VALIDATION_DECKS]
    held_out = splits.calibration[:_CALIBRATION_DECKS]
    watch = _watch_circle if subject.circle else _watch_piles
    learned, lesson = on.run(watch, game, watched, validation.inputs.decks, job.options.shuffle_labels)
    curve = on.submit(_curve, lesson, len(watched), validation.truth(first))

    def files_with(proved: list[str]) -> dict[str, bytes]:
        return {RULES_FILE: json.dumps(learned | {"proved": proved}, indent=1).encode()}

    proofs = rules_model(subject, files_with([]).__getitem__).prove(
        game.pack, on, held_out.inputs.decks, held_out.labels
    )
    files = files_with([name for name, proof in proofs.items() if proof.verdict == "proved"])
    model = rules_model(subject, files.__getitem__)
    guesses = on.run(model.guess, validation.inputs)
    trials = {name: trial(RULES, None, validation.truth(name), values) for name, values in guesses.values.items()}
    selections = {name: selection(one, [one], len(watched)) for name, one in trials.items()}
    selections[first]["learning_curve"][:0] = on.wait(curve)
    return job.school.trained(model, {"selections": selections}, files)._replace(held_out=held_out)
