"""The verb that predicts. It stays apart from training, so that it never imports scikit-learn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from patience_ml._api.common import Row, log
from patience_ml._api.deck_inputs import Answers, Batch, each_batch, framed, game_and_source
from patience_ml._errors import ModelError, one_of
from patience_ml._kernels.marks import FEW_DECKS
from patience_ml._types import Array, Decks, Fields, Labels, Value
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Target
from patience_ml.learning.clusters.assigning import nearest_cluster
from patience_ml.learning.kinds import FEATURES, Kind, kind_named, kinds_of
from patience_ml.learning.model import DECIMALS, Inputs
from patience_ml.learning.predictor import Predictor
from patience_ml.learning.store import choosing
from patience_ml.learning.store.card import Clusters
from patience_ml.learning.store.folders import Stored


@dataclass(frozen=True)
class Choice:
    """Which model is to answer."""

    models_dir: str | Path | None = None
    model: str | None = None
    shipped: bool = False

    def predictor(self, game: Game) -> Predictor:
        kind = None if self.model is None else kind_named(self.model)
        predictor = Predictor(game, choosing.find(game, self.models_dir, kind, self.shipped))
        if predictor.card["training"]["labels_shuffled"]:
            log.warning(
                f"{predictor.stored.source} was trained on shuffled labels: it is a control, and knows nothing."
            )
        return predictor

    def is_missing(self, game: Game) -> bool:
        """Tell whether we have no model of a game at all, as with a short pack before `train`."""
        return self.model is None and not choosing.first_of(game, kinds_of(game), self.models_dir, self.shipped)

    def _stored(self, game: Game, kind: Kind) -> Stored | None:
        return choosing.first_of(game, [kind], self.models_dir, self.shipped)

    def others(self, answering: Predictor) -> list[Predictor]:
        """Return the other kinds of model that there are, which people are shown beside the one that answers."""
        game = answering.game
        found = (self._stored(game, kind) for kind in kinds_of(game) if kind is not answering.kind)
        return [Predictor(game, stored) for stored in found if stored]

    def clusters(self, answering: Predictor) -> Clusters | None:
        """Return the clusters that `patience-ml clusters` describes, which come with the features model."""
        if answering.card["clusters"]:
            return answering.card["clusters"]
        stored = self._stored(answering.game, FEATURES)
        return stored.card["clusters"] if stored else None


def _truths(target: Target, values: Array) -> list[Value]:
    """Return exact labels as they are printed, with None for the undecided."""
    kind = bool if target.is_chance else int if target.is_whole else float
    return [None if np.isnan(value) else kind(round(value, 9)) for value in values.astype(float).tolist()]


def _answers(
    predictor: Predictor, inputs: Inputs, only: Target | None, labels: Labels, explain: bool, clusters: Clusters | None
) -> list[Fields]:
    estimates, cards, walks = predictor.predict(inputs, only)
    if only and only != predictor.targets[0]:  # They tell the course of the first target's game.
        cards = walks = None
    columns: dict[str, Iterable[Value]] = {}
    for target in [only] if only else predictor.targets:
        estimate = estimates[target.name]
        for part, values in estimate._asdict().items():
            if values is not None:
                columns[f"{target.name}_{part}"] = values.tolist()
        if labels:
            columns[target.name] = _truths(target, labels[target.name])
        if explain and (reasons := predictor.reasons(target.name, inputs, estimate.predicted)):
            columns[f"{target.name}_reasons"] = reasons
    if explain and cards is not None:
        columns["cards"] = cards.astype(float).round(DECIMALS).tolist()
    if explain and walks is not None:
        columns["walk_predicted"] = walks.tolist()
    if explain and (rules := predictor.model.rules()):
        columns["rules"] = [rules] * len(inputs)
    if clusters:
        columns["cluster"] = nearest_cluster(predictor.game.subject.features, inputs.features, clusters)[0].tolist()
    columns["unusual"] = predictor.unusual(inputs).tolist()
    origin: Fields = {"models": predictor.stored.source, "model": predictor.kind.name}
    return [dict(zip(columns, values, strict=True)) | origin for values in zip(*columns.values(), strict=True)]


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
            f"Deck {row + 1} is among the shuffles of seed {seed} that this model was trained on, "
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
        raise ModelError(f"the {predictor.kind.title} of {predictor.game.name} has no {name}: give another --model")
    return target


def _noting_unusual(records: Iterable[Row], doubted: list[Predictor]) -> Iterator[Row]:
    count = 0
    first = 0
    for number, record in enumerate(records, 1):
        if record["unusual"]:
            count += 1
            first = first or number
        yield record
    if count and doubted:
        which = f"{count:,} decks (the first is number {first}) are" if count > 1 else f"Deck {first} is"
        names = " or the ".join(predictor.kind.title for predictor in doubted)
        log.warning(f"{which} unusual, far from the shuffles learned from: do not trust the {names} there.")


@framed
def predict(
    decks: Any = None,
    game: str | None = None,
    *,
    model: str | None = None,
    shipped: bool = False,
    truth: bool = True,
    explain: bool = False,
    target: str | None = None,
    policy: str | None = None,
    models_dir: str | Path | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Answers:
    """Predict each target with an 80% interval, beside its true value, and give each deck's cluster.

    `model` is "network", "rules" or "features". Your own in `models_dir` (by default `models`) answers,
    in that order, unless there is none or `shipped` is true. `explain` adds reasons, each card's chance
    of being left, and the rules model's rules and walk. With a `target`, only that one is worked out.
    `decks` and `options` are those of `read_decks`.
    """
    beside = options.pop("_beside", False)  # The command's table shows the other kinds of model too.
    chosen, source = game_and_source(game, decks, **options)
    choice = Choice(models_dir, model, shipped)
    answering = choice.predictor(chosen)
    if chosen.policy_name(policy) != chosen.policy_name(None):
        raise ModelError(
            f"the models of {chosen.name} are trained for the {chosen.policy_name(None)} policy, not {policy}"
        )
    predictors = [answering, *choice.others(answering)] if beside else [answering]
    only = None if target is None else _target_of(answering, target)
    predictors = [predictor for predictor in predictors if only is None or only in predictor.targets]
    doubted = [predictor for predictor in predictors if not predictor.is_proved(only)]
    clusters = choice.clusters(answering)

    def records(batch: Batch) -> list[Row]:
        inputs = Inputs.of(chosen.subject, batch.decks)
        labels = _labels(chosen, batch.decks, only) if truth else {}
        answers = [_answers(predictor, inputs, only, labels, explain, clusters) for predictor in predictors]
        return [
            {**heading, **first, "beside": others} if beside else {**heading, **first}
            for heading, first, *others in zip(batch.headings(chosen), *answers, strict=True)
        ]

    size = min(predictor.batch(only) for predictor in predictors)
    batches = source.batches(chosen, min(size, chosen.solver.batch) if truth else size)
    if answering in doubted:
        batches = _noting_training_decks(answering, batches)
    return Answers(chosen, source, _noting_unusual(each_batch(records, batches, jobs), doubted))
