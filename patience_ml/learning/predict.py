"""A stored model with its calibration round it, and the verb that predicts. It never imports scikit-learn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import ModelError, one_of
from patience_ml._kernels import FEW_DECKS
from patience_ml._progress import log
from patience_ml._types import Array, Decks, Fields, Labels, Row, Value
from patience_ml.decks.shuffle import TEST_SPLIT, indices_of, splits
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Target
from patience_ml.inputs import Answers, Batch, each_batch, framed, game_and_source
from patience_ml.learning import store
from patience_ml.learning.calibration import Estimate, estimate
from patience_ml.learning.card import Clusters, CurvePoint
from patience_ml.learning.clusters import nearest_cluster
from patience_ml.learning.kinds import FEATURES, KINDS, Kind, kind_named, kinds_of
from patience_ml.learning.model import DECIMALS, Inputs
from patience_ml.learning.reasons import distance_from_usual, explain, is_patterned
from patience_ml.learning.store import Stored

_QUICK_BATCH = 8192


class Predictions(NamedTuple):
    estimates: dict[str, Estimate]
    cards: Array | None
    walks: Array | None = None


class Predictor:
    def __init__(self, game: Game, stored: Stored) -> None:
        self.game = game
        self.stored = stored
        self.card = stored.card
        self.kind = KINDS[self.card["kind"]]
        self.targets = [target for target in game.subject.targets if target.name in self.card["calibrations"]]
        self.model = self.kind.load(game.subject, self.card["features"], self.card["graphs"], stored.read)

    def method(self, target: str) -> str:
        return self.kind.method(self.card, self.card["selections"][target]["model"])

    def decks_seen(self, target: str) -> int:
        return self.card["selections"][target].get("decks", self.card["training"]["train"])

    def learning_curve(self, target: str) -> list[CurvePoint]:
        """Return the R² on validation decks after so many decks seen, those of earlier runs included."""
        earlier = sum(stint["decks_seen"] for stint in self.card["training"]["stints"][:-1])
        points = self.card["selections"][target]["learning_curve"]
        return [{**point, "decks": earlier + point["decks"]} for point in points]

    def is_proved(self, only: Target | None = None) -> bool:
        return all(target.name in self.model.proved for target in ([only] if only else self.targets))

    def batch(self, only: Target | None = None) -> int:
        is_spared_search = only and self.model.slow and only.name not in self.model.slow
        return _QUICK_BATCH if is_spared_search else self.model.batch

    def predict(self, inputs: Inputs, only: Target | None = None) -> Predictions:
        guesses = self.model.guess_one(inputs, only.name) if only else self.model.guess(inputs)
        calibrations = self.card["calibrations"]
        estimates = {
            target.name: estimate(self.game.subject, target, calibrations[target.name], guesses, inputs)
            for target in ([only] if only else self.targets)
        }
        return Predictions(estimates, guesses.cards, guesses.walks)

    def reasons(self, name: str, inputs: Inputs, predicted: Array) -> list[list[str]] | None:
        summary = self.card["calibrations"][name]["reasons"]
        return explain(self.game.subject.features, summary, inputs, predicted) if summary else None

    def unusual(self, inputs: Inputs) -> Array:
        """Flag the decks that are unlike those trained on."""
        usual = self.card["usual"]
        if usual is None:
            return np.zeros(len(inputs), bool)
        values = inputs.features[:, self.game.subject.features.indices(usual["features"])]
        return (distance_from_usual(values, usual) > usual["limit"]) | is_patterned(self.game.pack, inputs.decks)

    def trained_on(self, seed: int, test_split: bool = False) -> bool:
        """Tell whether training used a seed's shuffles, or with `test_split` even those that a dataset tests on."""
        stints = [stint for stint in self.card["training"]["stints"] if stint["seed"] == seed]
        return any(not (test_split and stint["spares_test_split"]) for stint in stints)

    def first_seen(self, decks: Decks) -> tuple[int, int] | None:
        """Return the row and the seed of one of a few decks that was used in training, if any was."""
        for stint in self.card["training"]["stints"]:
            for row, index in enumerate(indices_of(self.game.pack.array, decks, stint["seed"], stint["count"])):
                if index is None or (stint["spares_test_split"] and splits(stint["seed"], index, 1)[0] == TEST_SPLIT):
                    continue
                return row, stint["seed"]
        return None


@dataclass(frozen=True)
class Choice:
    """Which model is to answer."""

    models_dir: str | Path | None = None
    model: str | None = None
    shipped: bool = False

    def predictor(self, game: Game) -> Predictor:
        kind = None if self.model is None else kind_named(self.model)
        predictor = Predictor(game, store.find(game, self.models_dir, kind, self.shipped))
        if predictor.card["training"]["labels_shuffled"]:
            log.warning(
                f"{predictor.stored.source} was trained on shuffled labels: it is a control, and knows nothing."
            )
        return predictor

    def is_missing(self, game: Game) -> bool:
        """Tell whether we have no model of a game at all, as with a short pack before `train`."""
        return self.model is None and not store.first_of(game, kinds_of(game), self.models_dir, self.shipped)

    def _stored(self, game: Game, kind: Kind) -> Stored | None:
        return store.first_of(game, [kind], self.models_dir, self.shipped)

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
        measures = inputs.features[:, predictor.game.subject.features.indices(clusters["features"])]
        columns["cluster"] = nearest_cluster(measures, clusters)[0].tolist()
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


def predicted_decks(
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


predict = framed(predicted_decks, "predict")
