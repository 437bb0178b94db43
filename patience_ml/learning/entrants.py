"""Which models an evaluation ranks, and which it cannot."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from patience_ml._errors import ModelError, SettingError, whole_number
from patience_ml._progress import log
from patience_ml._types import Progress
from patience_ml._workers import Workers
from patience_ml.datasets import usual_fresh_decks
from patience_ml.games.game import Game
from patience_ml.learning.card import FEATURES, OURS, OWN
from patience_ml.learning.choice import Choice
from patience_ml.learning.job import FEWEST_DECKS, MOST_DECKS, FreshSchool, Job, Options, School
from patience_ml.learning.kinds import KINDS, kinds_of
from patience_ml.learning.predictor import Predictor
from patience_ml.learning.train import calibrated
from patience_ml.report.record import BESIDE, EXTRA, MODEL, Unjudged

if TYPE_CHECKING:
    from patience_ml.learning.own.estimator import Own


class Entrant(NamedTuple):
    predictor: Predictor
    role: str


def _names(game: Game, choice: Choice) -> dict[str, str]:
    """Return the stored models to rank, each with its role."""
    ours = [kind.name for kind in kinds_of(game)]
    own = choice.own_names(game)
    if choice.named:
        asked = [name for name in choice.named if name in (*OURS, *own)]
        beside = [name for name in ours if name == FEATURES]
    else:
        asked = [choice.find(game).name]
        beside = [*ours, *own]
    return dict.fromkeys(asked, MODEL) | {name: BESIDE for name in beside if name not in asked}


def stored_entrants(game: Game, choice: Choice) -> tuple[list[Entrant], list[Unjudged]]:
    """Open the models that are named and the features model, or else all. At least one that is asked for must open."""
    entrants = []
    unjudged = []
    for name, role in _names(game, choice).items():
        try:
            if role == MODEL:
                entrants.append(Entrant(choice.predictor(game, name), role))
            elif stored := choice.first_of(game, [name]):
                entrants.append(Entrant(Predictor.of(game, stored), role))
        except (ModelError, SettingError) as error:
            unjudged.append(Unjudged(name=name, reason=str(error)))
        if role == BESIDE and not any(entrant.role == MODEL for entrant in entrants):
            break
    if not any(entrant.role == MODEL for entrant in entrants):
        raise ModelError("; ".join(one["reason"] for one in unjudged))
    return entrants, unjudged


def extras_of(given: object, count: int | None) -> list[Own]:
    if count is not None:
        whole_number("extra_count", count, FEWEST_DECKS, MOST_DECKS)
        if not given:
            raise SettingError("extra_count is the number of decks that `extra` models learn from, and there are none")
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise SettingError(
            f"extra takes names and estimators, as in extra={{'mine': model}}, not {type(given).__name__}"
        )
    from patience_ml.learning.own.estimator import Own

    return [Own(name, estimator) for name, estimator in given.items()]


def school_for_extras(game: Game, data_dir: Path, seed: int | None, count: int | None, target: str | None) -> School:
    """They learn from the dataset or, if the test is on a `seed`, from fresh decks."""
    options = Options(data_dir, target=target)
    if seed is not None:
        return FreshSchool(game, options, count or usual_fresh_decks(game), seed)
    return School(game, options, count) if count else School(game, options)


def extra_entrant(own: Own, school: School, on: Workers, progress: Progress) -> Entrant:
    """Train a user's estimator as `train` does, but store nothing."""
    game = school.game
    log.info(f"Fitting {own.name!r} on {len(school.splits.train):,} {game.name} decks (extra_count sets this).")
    trained = KINDS[OWN].fit(Job(own.name, school, None, own), on, progress)
    return Entrant(Predictor(game, own.name, None, calibrated(game, KINDS[OWN], trained), trained.model), EXTRA)
