"""The verb that predicts."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import ModelError, one_of
from patience_ml._kernels import FEW_DECKS
from patience_ml._progress import log
from patience_ml._types import Array, Decks, Fields, Labels, Row, Value
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Target
from patience_ml.inputs import Answers, Batch, each_batch, framed, game_and_source
from patience_ml.learning.card import Clusters
from patience_ml.learning.choice import Choice, Models
from patience_ml.learning.clusters import nearest_cluster
from patience_ml.learning.model import DECIMALS, Inputs
from patience_ml.learning.predictor import Predictor


class _Wanted(NamedTuple):
    only: Target | None
    explain: bool
    chances: bool
    clusters: Clusters | None


def _truths(target: Target, values: Array) -> list[Value]:
    """Return exact labels as they are printed, with None for the undecided."""
    kind = bool if target.is_chance else int if target.is_whole else float
    return [None if np.isnan(value) else kind(round(value, 9)) for value in values.astype(float).tolist()]


def _answers(predictor: Predictor, inputs: Inputs, labels: Labels, wanted: _Wanted) -> list[Fields]:
    predictions = predictor.predict(inputs, wanted.only, wanted.chances)
    estimates, chances, cards, walks = predictions
    columns: dict[str, Iterable[Value]] = {}
    for target in [wanted.only] if wanted.only else predictor.targets:
        name = target.name
        for part, values in estimates[name]._asdict().items():
            if values is not None:
                columns[f"{name}_{part}"] = values.tolist()
        if name in chances:
            columns[f"{name}_chances"] = chances[name].tolist()
        if labels:
            columns[name] = _truths(target, labels[name])
        if wanted.explain and not target.is_chance:
            columns[f"{name}_reasons"] = predictor.reasons(inputs, target, predictions)
    if wanted.explain and wanted.only in (None, predictor.targets[0]):  # These tell the first target's game.
        if cards is not None:
            columns["cards"] = cards.astype(float).round(DECIMALS).tolist()
        if walks is not None:
            columns["walk_predicted"] = walks.tolist()
    if wanted.explain and (rules := predictor.model.rules()):
        columns["rules"] = [rules] * len(inputs)
    if wanted.clusters:
        members, _ = nearest_cluster(inputs.columns(wanted.clusters["features"]), wanted.clusters)
        columns["cluster"] = members.tolist()
    columns["unusual"] = predictor.unusual(inputs).tolist()
    origin: Fields = {"models": predictor.source, "model": predictor.name}
    return [dict(zip(columns, values, strict=True)) | origin for values in zip(*columns.values(), strict=True)]


def _aligned(answers: Iterable[Fields]) -> list[Fields]:
    """Give several models' answers the same fields, with None for what a model does not predict."""
    rows = list(answers)
    fields = dict.fromkeys(chain(*sorted(rows, key=len, reverse=True)))
    return [fields | row for row in rows]


def _noting_training_decks(predictor: Predictor, batches: Iterator[Batch]) -> Iterator[Batch]:
    """Look among the training decks for the first few of the input."""
    held = []
    for batch in batches:
        held.append(batch)
        if batch.first + len(batch.decks) >= FEW_DECKS:
            break
    if held and (seen := predictor.first_seen(np.concatenate([batch.decks for batch in held])[:FEW_DECKS])):
        row, seed = seen
        log.warning(
            f"Deck {row + 1} is among the shuffles of seed {seed} that the {predictor.title} was trained on, "
            "so it may do better here than on new decks."
        )
    return chain(held, batches)


def _labels(game: Game, decks: Decks, only: Target | None) -> Labels:
    if only and (label := game.subject.lone_labels.get(only.name)):
        return {only.name: label(decks)}
    return game.subject.labels(decks, Run())


def _target_of(predictor: Predictor, name: str) -> Target:
    targets = {target.name: target for target in predictor.game.subject.targets}
    target = targets[one_of("target", name, targets)]
    if target not in predictor.targets:
        raise ModelError(f"the {predictor.title} of {predictor.game.name} has no {name}: give another --model")
    return target


def _check_gives(predictor: Predictor, chances: bool, reasons: bool) -> None:
    whole = [target for target in predictor.targets if target.is_whole and not target.is_chance]
    if chances and not whole:
        raise ModelError(f"the {predictor.title} predicts no whole number, and so gives no chances")
    if chances and not any(map(predictor.has_chances, whole)):
        raise ModelError(f"{predictor.source} is from a release that gave no chances: train it again, or use --shipped")
    if reasons and (why := predictor.model.why_no_reasons()):
        log.warning(f"The {predictor.title} has no reasons: {why}.")


def _noting_unusual(records: Iterable[Row], rows_a_deck: int, doubted: list[Predictor]) -> Iterator[Row]:
    count = 0
    first = 0
    for number, record in enumerate(records):
        if record["unusual"] and number % rows_a_deck == 0:
            count += 1
            first = first or number // rows_a_deck + 1
        yield record
    if count and doubted:
        which = f"{count:,} decks (the first is number {first}) are" if count > 1 else f"Deck {first} is"
        names = " or the ".join(predictor.title for predictor in doubted)
        log.warning(f"{which} unusual, far from the shuffles learned from: do not trust the {names} there.")


def predicted_decks(
    decks: Any = None,
    game: str | None = None,
    *,
    model: Models = None,
    shipped: bool = False,
    truth: bool = True,
    explain: bool = False,
    chances: bool = False,
    target: str | None = None,
    models_dir: str | Path | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Answers:
    """Predict each target with an 80% interval, beside its true value, and give each deck's cluster.

    `model` is "rules", "network" or "features", or the name or the file of one of your own. A list of them gives a
    row for each deck and model. Without it, the first of those three in `models_dir` (by default `models`) answers,
    or if there is none or `shipped` is true, the first that is shipped.

    `chances` adds the chance of each value of a whole number. `explain` adds the model's own reasons, each card's
    chance of being left, and the rules model's rules and walk. With a `target`, only that one is worked out.
    `decks` and `options` are those of `read_decks`.
    """
    beside = options.pop("_beside", False)  # The command's table has the models side by side.
    chosen, source = game_and_source(game, decks, **options)
    choice = Choice(models_dir, model, shipped)
    predictors = choice.predictors(chosen) if beside or choice.named else [choice.predictor(chosen)]
    answering = predictors if choice.named else predictors[:1]
    only = None
    for one in answering:
        only = None if target is None else _target_of(one, target)
        _check_gives(one, chances, explain)
    predictors = [predictor for predictor in predictors if only is None or only in predictor.targets]
    doubted = [predictor for predictor in predictors if not predictor.is_proved(only)]
    wanted = _Wanted(only, explain, chances, choice.clusters(chosen))

    def records(batch: Batch) -> list[Row]:
        inputs = Inputs(chosen.subject, batch.decks)
        labels = _labels(chosen, batch.decks, only) if truth else {}
        answers = [_answers(predictor, inputs, labels, wanted) for predictor in predictors]
        by_deck = zip(batch.headings(chosen), *answers, strict=True)
        if beside:
            return [{**heading, **first, "beside": others} for heading, first, *others in by_deck]
        return [{**heading, **answer} for heading, *some in by_deck for answer in _aligned(some)]

    size = min(predictor.batch(only) for predictor in predictors)
    batches = source.batches(chosen, min(size, chosen.solver.batch) if truth else size)
    for one in answering:
        if not one.is_proved(only):
            batches = _noting_training_decks(one, batches)
    rows_a_deck = 1 if beside else len(predictors)
    return Answers(chosen, source, _noting_unusual(each_batch(records, batches, jobs), rows_a_deck, doubted))


predict = framed(predicted_decks, "predict")
