"""The verb that judges models, and writes the report. Each game's process imports the slow libraries for itself."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from patience_ml._errors import (
    DatasetError,
    ModelError,
    PatienceError,
    SettingError,
    count_of,
    one_of,
    path_of,
    seed_of,
    whole_number,
)
from patience_ml._files import checksum
from patience_ml._progress import log
from patience_ml._types import Fields, Json, Progress, frame
from patience_ml._workers import Workers, each_game, fitting_workers
from patience_ml.datasets import Dataset, LabelledDecks, fresh_tables, usual_fresh_decks
from patience_ml.games.catalogue import GAMES, folder_name, game_named, games_of, heading
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Target
from patience_ml.learning import judging, store
from patience_ml.learning.card import ModelCard
from patience_ml.learning.judging import BESIDE, EXTRA, MODEL, Judged
from patience_ml.learning.model import Examples, Splits
from patience_ml.learning.predict import Choice, Predictor, method_words
from patience_ml.learning.store import FEATURES, KINDS, NETWORK, OWN
from patience_ml.learning.train import FEWEST_DECKS, MOST_TRAINING_DECKS, calibrated, examples_of, record_of
from patience_ml.report import page

if TYPE_CHECKING:
    from patience_ml.learning.pipelines import Own

_MOST_TEST_DECKS = 1_000_000
"""They are all held in memory, at about 1 kB each."""
_FEWEST_DECKS = 10
_MOST_SEARCHED_DECKS = 10_000
_NETWORK_BESIDE = 1000
"""A network is slow, so beside another model it is judged on only so many decks."""
_MOST_HELD_OUT = 10_000
_DISCARDING = "discards-only"


@dataclass(frozen=True)
class _Request:
    choice: Choice
    seed: int | None
    count: int | None
    extras: list[Own]
    extra_count: int | None
    data_dir: Path
    reports_dir: Path | None


class _Tests(NamedTuple):
    decks: LabelledDecks
    seed: int
    origin: str


def extras_of(given: object, count: int | None) -> list[Own]:
    if count is not None:
        whole_number("extra_count", count, FEWEST_DECKS, _MOST_TEST_DECKS)
        if not given:
            raise SettingError("extra_count is the number of decks that `extra` models learn from, and there are none")
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise SettingError(
            f"extra takes names and estimators, as in extra={{'mine': model}}, not {type(given).__name__}"
        )
    from patience_ml.learning.pipelines import Own

    return [Own(name, estimator) for name, estimator in given.items()]


def splits_for_extras(game: Game, tests: Path | int, count: int | None, jobs: int | None, update: Progress) -> Splits:
    """Return decks to learn from, none of which is a test deck. `tests` is the folder of datasets, or a seed."""
    if isinstance(tests, Path):
        dataset = Dataset.open(game, tests, quietly=True)
        count = count or MOST_TRAINING_DECKS
        train = dataset.split("train", 2 * count).head(count)  # Twice as many decks surely hold that many for training.
        parts = [train, *(dataset.split(name, 10 * _MOST_HELD_OUT) for name in ("validation", "calibration"))]
        if min(map(len, parts)) < _FEWEST_DECKS:
            raise DatasetError(f"{dataset.folder} is too small to fit and calibrate an extra model on: add decks to it")
    else:  # Other seeds, so that no part can share a deck with the test, whatever the counts.
        count = count or usual_fresh_decks(game)
        held_out = int(np.clip(count // 7, FEWEST_DECKS, _MOST_HELD_OUT))
        train, others = (
            LabelledDecks.of(game, fresh_tables(game, seed, size, jobs, update))
            for seed, size in ((tests ^ 1, count), (tests ^ 2, held_out))
        )
        parts = [train, others, others]  # Nothing is chosen on the validation decks, so they may calibrate too.
    return Splits(*(examples_of(game, part) for part in parts))


def _fitted_extras(
    game: Game, target: Target | None, request: _Request, on: Workers, update: Progress
) -> list[Predictor]:
    if not request.extras:
        return []
    from patience_ml.learning.regression import train_own

    tests = request.data_dir if request.seed is None else request.seed
    splits = splits_for_extras(game, tests, request.extra_count, on.slots, update)
    predictors = []
    for extra in request.extras:
        log.info(f"Fitting {extra.name!r} on {len(splits.train):,} {game.name} decks (extra_count sets this).")
        trained = train_own(extra, game, splits, on, target)
        card = calibrated(game, OWN.name, trained, record_of(splits, -1, 0), splits.calibration.inputs)
        predictors.append(Predictor(game, extra.name, None, card, trained.model))
    return predictors


def _check(game: Game, request: _Request) -> None:
    """Raise now whatever can be known to stop a game's evaluation later."""
    choice = request.choice
    answering = None if request.extras and choice.is_missing(game) else choice.predictor(game)
    if answering:
        choice.others(answering)
    if request.seed is not None:
        if answering and answering.trained_on(request.seed):
            raise SettingError(
                f"the models of {game.name} were trained on seed {request.seed}: fresh decks need another"
            )
        return
    if game.subject.storage is None:
        raise SettingError(f"{game.name} has no datasets: give a --seed for fresh decks")
    dataset = Dataset.open(game, request.data_dir, quietly=True)
    seed = dataset.manifest.seed
    if answering and answering.trained_on(seed, test_split=True):
        raise DatasetError(f"{dataset.folder} is of seed {seed}, which this model was trained on: give another --seed")
    dataset.verify(request.count or _MOST_TEST_DECKS)
    if (found := len(dataset.split("test", min(request.count or 1000, 1000)))) < _FEWEST_DECKS:
        raise DatasetError(f"{dataset.folder} gives {found} test decks, and evaluating needs {_FEWEST_DECKS}")


def _test_decks(game: Game, request: _Request, jobs: int | None, update: Progress) -> _Tests:
    if (seed := request.seed) is not None:
        tables = fresh_tables(game, seed, request.count or usual_fresh_decks(game), jobs, update)
        return _Tests(LabelledDecks.of(game, tables), seed, f"fresh decks of seed {seed}")
    dataset = Dataset.open(game, request.data_dir)
    seed = dataset.manifest.seed
    return _Tests(dataset.split("test", request.count or _MOST_TEST_DECKS), seed, f"test decks of seed {seed}")


def _identity(card: ModelCard) -> str:
    """Return text that changes whenever a model's predictions do."""
    return checksum(json.dumps(card["calibrations"]).encode())


def _named_models(answering: Predictor, choice: Choice) -> tuple[list[Predictor], list[Json]]:
    """Return the user's other stored models: those that open, and what is known of those that do not."""
    game = answering.game
    opened = []
    closed = []
    for name in [] if choice.shipped else store.own_names(game, choice.models_dir):
        stored = None
        try:
            if name != answering.name and (stored := choice.stored(game, name)):
                opened.append(Predictor.of(game, stored))
        except PatienceError as error:
            closed.append({"name": name, "identity": stored and _identity(stored.card), "reason": str(error)})
    return opened, closed


def _described(predictor: Predictor) -> Json:
    """Return what the report says of a model, besides its rows."""
    card = predictor.card
    return {
        "name": predictor.name,
        "title": predictor.title,
        "told": predictor.kind.told,
        "source": predictor.source,
        "identity": _identity(card),
        "features": len(card["features"]),
        "is_control": card["training"]["labels_shuffled"],
        "rules": predictor.model.rules(),
        "targets": {
            name: {
                "candidates": [one | {"method": method_words(card, one["model"])} for one in selection["candidates"]],
                "learning_curve": predictor.learning_curve(name),
                "linear_gain": selection.get("linear_gain"),
            }
            for name, selection in card["selections"].items()
        },
    }


def _carry_over(record: Json, closed: list[Json], last: Json | None) -> None:
    """A model whose code was not named keeps the rows of its last evaluation, if it is still the same model."""

    def identity(some: Json | None, name: str) -> str | None:
        return next((one["identity"] for one in (some or {}).get("models", []) if one["name"] == name), None)

    for model in closed:
        name = model["name"]
        if not last or not model["identity"] or identity(last, name) != model["identity"]:
            record["unjudged"].append(model)
            log.warning(f"{name!r} is not judged: {model['reason']}")
            continue
        record["models"] += [one for one in last["models"] if one["name"] == name]
        for row in last["rows"]:
            if row["model"] == name and row["predictor"] in (MODEL, BESIDE):
                if identity(last, FEATURES.name) != identity(record, FEATURES.name):
                    row |= dict.fromkeys(field for field in row if "_difference" in field)
                record["rows"].append(row | {"predictor": BESIDE})


def _share_of_moves(game: Game, tests: Examples) -> float | None:
    """Return the share of the score's variance that is left open by playing with every discard and no move."""
    if _DISCARDING not in game.players or "score" not in tests.labels:
        return None
    scores = np.array([tests.truth("score"), game.player(_DISCARDING).outcomes(tests.inputs.decks, Run()).values])
    return float(1 - np.corrcoef(scores)[0, 1] ** 2) if scores.var(axis=1).all() else None


def _rows(game: Game, everyone: list[tuple[Judged, str]], tests: Examples, on: Workers) -> list[Fields]:
    """Return each target's row of the first model and of its baseline, and then the other models' rows."""
    rival = next((one for one, role in everyone if one.predictor.name == FEATURES.name and role != EXTRA), None)

    def rows_of(judged: Judged, role: str, target: Target, has_baseline: bool) -> list[Fields]:
        is_yours = role == EXTRA or judged.predictor.name not in KINDS
        first, *others = judging.model_rows(judged, target, role, tests, rival if is_yours else None)
        return [first, *([judging.baseline_row(judged.predictor, target, tests)] if has_baseline else []), *others]

    tasks: list[tuple[Judged, str, Target, bool]] = []
    for judged, role in everyone:
        tasks += [(judged, role, one, one not in [task[2] for task in tasks]) for one in judged.predictor.targets]
    return [row for rows in on.map(rows_of, tasks) for row in rows]


def _evaluate_game(game: Game, target: Target | None, request: _Request, jobs: int | None, update: Progress) -> Json:
    """Return every figure of a game's part of the report, and write that part."""
    from patience_ml.learning.clusters import views

    choice = request.choice
    decks, seed, origin = _test_decks(game, request, jobs, update)
    tests = examples_of(game, decks)
    most_slow = request.count or _MOST_SEARCHED_DECKS
    answering = None if request.extras and choice.is_missing(game) else choice.predictor(game)
    named, closed = _named_models(answering, choice) if answering else ([], [])
    others = [*choice.others(answering), *named] if answering else []
    with fitting_workers(jobs) as on:
        entrants = [(answering, MODEL)] if answering else []
        # A user's estimator is the likeliest thing to fail, so it goes before the long waits.
        entrants += [(extra, EXTRA) for extra in _fitted_extras(game, target, request, on, update)]
        entrants += [(one, BESIDE) for one in others if not one.trained_on(seed, test_split=request.seed is None)]
        everyone = []
        for predictor, role in entrants:
            most = _NETWORK_BESIDE if predictor.kind is NETWORK and role == BESIDE else len(tests)
            everyone.append((judging.judge(predictor, tests, most, most_slow, on, update), role))
        clusters = choice.clusters(game) if answering else None
        record: Json = {
            **heading(game),
            "origin": origin,
            "decks": len(tests),
            "rows": [row | {"origin": origin} for row in _rows(game, everyone, tests, on)],
            "models": [_described(predictor) for predictor, role in entrants if role != EXTRA],
            "unjudged": [],
            "clusters": on.run(
                views.cluster_views, game, clusters and views.measured(game.subject, clusters, decks), decks
            ),
        }
        if answering and request.reports_dir:
            folder = request.reports_dir / folder_name(game)
            _carry_over(record, closed, page.read(folder, page.EVALUATION))
            on.run(_write_section, game, folder, record, [one for one, role in everyone if role != EXTRA], tests)
        else:
            _carry_over(record, closed, None)
    return record


def _write_section(game: Game, folder: Path, record: Json, everyone: list[Judged], tests: Examples) -> None:
    from patience_ml.report.cards import sentences
    from patience_ml.report.figures import evaluation_figures

    first = game.subject.targets[0]
    by_name = {judged.predictor.name: judged for judged in everyone}
    features = by_name.get(FEATURES.name)
    record["importances"] = judging.importances(features.predictor, first, tests) if features else []
    record["share_of_moves"] = _share_of_moves(game, tests)
    record["low_values"] = {name: judging.low_value(tests.truth(name)) for name in everyone[0].targets}
    # A user's own model is the one that they came to see. Otherwise it is the pipeline, and not a reference.
    shown = features if features and everyone[0].predictor.name in KINDS else everyone[0]
    record["shown"] = shown.predictor.name
    record["sentences"] = sentences(game)
    figures = list(evaluation_figures(game, record, shown.targets))
    for view in record["clusters"].values():
        del view["cloud"]  # It is in the figures.
    if view := record["clusters"].get("decks"):
        titles = [game.subject.features[name].title for name in view["on"]]
        typical = game.pack.decks_of([cluster["typical_deck"] for cluster in view["clusters"]])
        for cluster, counts in zip(view["clusters"], game.subject.features.compute(typical, view["on"]), strict=True):
            cluster["counts"] = dict(zip(titles, counts.tolist(), strict=True))
    page.save(folder, page.EVALUATION, record, figures)


def _games(names: str | Sequence[str] | None, choice: Choice, **pack: Any) -> list[Game]:
    """Unless they are named, the games of a user's own model are those that it was trained for."""
    if names or choice.name in (None, *KINDS):
        return games_of(names, **pack)
    changed = {rule for rule, value in pack.items() if value is not None}
    possible = [game_named(name, **pack) for name, listing in GAMES.items() if changed <= set(listing.options)]
    trained = [game for game in possible if choice.name in store.own_names(game, choice.models_dir)]
    if not trained:
        raise ModelError(
            f"no model is named {choice.name!r}: ours are {', '.join(KINDS)}, and `train --model` adds yours"
        )
    return trained


def _with_targets(games: list[Game], name: str | None) -> list[tuple[Game, Target | None]]:
    """Pair each game with its target of that name, and pass over the games that have none."""
    if name is None:
        return [(game, None) for game in games]
    pairs = [(game, target) for game in games for target in game.subject.targets]
    one_of("target", name, dict.fromkeys(target.name for _, target in pairs))
    return [(game, target) for game, target in pairs if target.name == name]


def evaluate(
    game: str | Sequence[str] | None = None,
    *,
    model: str | Path | None = None,
    shipped: bool = False,
    seed: int | None = None,
    count: int | None = None,
    target: str | None = None,
    extra: Mapping[str, Any] | None = None,
    extra_count: int | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    reports_dir: str | Path | None = "reports",
    jobs: int | None = None,
    side_by_side: bool = False,
    progress: bool = False,
    ranks: int | None = None,
    suits: int | None = None,
    pack: str | None = None,
) -> pd.DataFrame:
    """Judge the model that `predict` would use, on the dataset's test decks or on `count` fresh decks of `seed`.

    The metrics are returned with 95% intervals, a row for each model and target. With a `target`, there are rows
    for it alone. Every other model follows, as rows whose `predictor` is "beside", a network on only the first 1,000
    decks. A model of your own has its paired difference from the features model. Without a `count`, a target that
    takes a search is judged on at most 10,000 decks. JSON, figures and `report.html` go to `reports_dir`, unless it
    is None. `side_by_side` gives each game a process of its own.

    `extra` names scikit-learn estimators to try without storing them, as in `{"forest": RandomForestRegressor()}`.
    Each is fitted on at most `extra_count` of the dataset's training decks or, with `seed`, on 20,000 fresh decks of
    another seed. Where we have no model, as for a short pack before `train`, they are judged beside the baseline
    alone, and there is no report.
    """
    if count is not None:
        whole_number("count", count_of(count, 0), 1 if seed is None else _FEWEST_DECKS, _MOST_TEST_DECKS)
    request = _Request(
        choice=Choice(models_dir, model, shipped),
        seed=None if seed is None else seed_of(seed),
        count=count,
        extras=extras_of(extra, extra_count),
        extra_count=extra_count,
        data_dir=path_of("data_dir", data_dir),
        reports_dir=None if reports_dir is None else path_of("reports_dir", reports_dir),
    )
    pairs = _with_targets(_games(game, request.choice, ranks=ranks, suits=suits, pack=pack), target)
    for chosen, _ in pairs:
        _check(chosen, request)
    if request.reports_dir:
        page.check(request.reports_dir, [chosen for chosen, _ in pairs])
    is_apart = side_by_side and not (request.extras or request.choice.code)  # A user's code has been run only here.
    records = each_game(_evaluate_game, [(*pair, request) for pair in pairs], jobs, progress, is_apart)
    result = frame(
        row
        for (_, wanted), record in zip(pairs, records, strict=True)
        for row in record["rows"]
        if wanted is None or row["target"] in (wanted.name, wanted.mean_of)
    )
    has_report = request.reports_dir and any(record["models"] for record in records)
    result.attrs = {
        "report": str(page.write_report(request.reports_dir)) if request.reports_dir and has_report else None,
        "summaries": [page.summary(chosen, record) for (chosen, _), record in zip(pairs, records, strict=True)],
    }
    return result
