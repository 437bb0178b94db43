"""A stored model with its calibration round it, and the verb that predicts. Ours need no scikit-learn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from patience_ml._errors import ModelError, one_of
from patience_ml._kernels import FEW_DECKS
from patience_ml._progress import log
from patience_ml._types import Array, Decks, Fields, Labels, Row, Value
from patience_ml.decks.shuffle import TEST_SPLIT, indices_of, splits
from patience_ml.games.game import Game
from patience_ml.games.players import Run
from patience_ml.games.subject import Target, target_words
from patience_ml.inputs import Answers, Batch, each_batch, framed, game_and_source
from patience_ml.learning import old_formats, own, store
from patience_ml.learning.calibration import CHANCE_OF_ZERO, Estimate, chances_of, estimate, with_chance_of_zero
from patience_ml.learning.card import Clusters, CurvePoint, ModelCard
from patience_ml.learning.clusters import nearest_cluster
from patience_ml.learning.model import DECIMALS, FeaturesModel, Guesses, Inputs, Model, NetworkModel
from patience_ml.learning.reasons import distance_from_usual, explain, is_patterned
from patience_ml.learning.rules.model import rules_model
from patience_ml.learning.store import FEATURES, KINDS, NETWORK, OWN, RULES, Stored

_QUICK_BATCH = 8192
_METHODS = {
    "mean": "always the mean",
    "ridge": "ridge regression",
    "boosting": "boosted trees",
    "rules": "learned rules, played out",
    "network": "neural network on the cards",
}


def method_words(card: ModelCard, last_step: str) -> str:
    """Say how a model predicts, given the name of a target's last step."""
    words = _METHODS.get(last_step, last_step)
    if card["kind"] == NETWORK.name:
        return " and the ".join([words, *map(target_words, card["features"])])
    return f"walk network, then {words}" if old_formats.learns_walk(card) and last_step != "mean" else words


class Predictions(NamedTuple):
    estimates: dict[str, Estimate]
    chances: dict[str, Array]
    """If they were asked for, `[deck, k]` for each whole number that was calibrated for them."""
    cards: Array | None
    walks: Array | None


@dataclass(frozen=True)
class Predictor:
    game: Game
    name: str
    source: str | None
    """Its folder, or "shipped", or None if it is not stored."""
    card: ModelCard
    model: Model

    @classmethod
    def of(cls, game: Game, stored: Stored, code: ModuleType | None = None) -> "Predictor":
        card = stored.card
        model: Model
        if old := old_formats.model_of(game.subject, card, stored.read):
            model = old
        elif card["kind"] == OWN.name:
            from patience_ml.learning.pipelines import open_own

            model = open_own(game, stored, code)
        elif card["kind"] == RULES.name:
            model = rules_model(game.subject, stored.read)
        else:
            of_graphs = NetworkModel if card["kind"] == NETWORK.name else FeaturesModel
            model = of_graphs(card["features"], card["graphs"], stored.read)
        return cls(game, stored.name, stored.source, card, model)

    @property
    def kind(self) -> store.Kind:
        return KINDS.get(self.card["kind"], OWN)

    @property
    def title(self) -> str:
        return store.title_of(self.name)

    @property
    def targets(self) -> list[Target]:
        return [target for target in self.game.subject.targets if target.name in self.card["calibrations"]]

    def method(self, target: str) -> str:
        return method_words(self.card, self.card["selections"][target]["model"])

    def decks_seen(self, target: str) -> int:
        return self.card["selections"][target].get("decks", self.card["training"]["train"])

    def learning_curve(self, target: str) -> list[CurvePoint]:
        """Return the R² on validation decks after so many decks seen, those of earlier runs included."""
        earlier = sum(stint["decks_seen"] for stint in self.card["training"]["stints"][:-1])
        points = self.card["selections"][target]["learning_curve"]
        return [{**point, "decks": earlier + point["decks"]} for point in points]

    def is_proved(self, only: Target | None = None) -> bool:
        return all(target.name in self.model.proved for target in ([only] if only else self.targets))

    def has_chances(self, target: Target) -> bool:
        return "misses" in self.card["calibrations"][target.name]

    def batch(self, only: Target | None = None) -> int:
        is_spared_search = only and self.model.slow and only.name not in self.model.slow
        return _QUICK_BATCH if is_spared_search else self.model.batch

    def predict(self, inputs: Inputs, only: Target | None = None, with_chances: bool = False) -> Predictions:
        guesses = self.model.guess_one(inputs, only.name) if only else self.model.guess(inputs)
        predictions = Predictions({}, {}, guesses.cards, guesses.walks)
        for target in [only] if only else self.targets:
            calibration = self.card["calibrations"][target.name]
            predictions.estimates[target.name] = estimate(target, calibration, guesses, inputs)
            if with_chances and self.has_chances(target):
                predictions.chances[target.name] = self._chances(target, guesses, inputs)
        return predictions

    def _chances(self, target: Target, guesses: Guesses, inputs: Inputs) -> Array:
        calibrations = self.card["calibrations"]
        chances = chances_of(target, calibrations[target.name], guesses, inputs)
        for win in self.targets:
            if win.name == CHANCE_OF_ZERO.get(target.name):
                return with_chance_of_zero(chances, estimate(win, calibrations[win.name], guesses, inputs).predicted)
        return chances

    def unusual(self, inputs: Inputs) -> Array:
        """Flag the decks that are unlike those trained on."""
        usual = self.card["usual"]
        is_far = distance_from_usual(inputs.columns(usual["features"]), usual) > usual["limit"]
        return is_far | is_patterned(self.game.pack, inputs.decks)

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


class Choice:
    """Which model is to answer. One that is named by its file has that file run, once."""

    def __init__(
        self, models_dir: str | Path | None = None, model: str | Path | None = None, shipped: bool = False
    ) -> None:
        self.models_dir = models_dir
        self.name: str | None = None
        self.code: ModuleType | None = None
        if model is not None:
            self.name, self.code = own.name_and_code(model)
        self.shipped = shipped

    def stored(self, game: Game, *names: str) -> Stored | None:
        return store.first_of(game, list(names), self.models_dir, self.shipped)

    def predictor(self, game: Game) -> Predictor:
        return Predictor.of(game, store.find(game, self.models_dir, self.name, self.shipped), self.code)

    def is_missing(self, game: Game) -> bool:
        """Tell whether we have no model of a game at all, as with a short pack before `train`."""
        return self.name is None and not self.stored(game, *(kind.name for kind in store.kinds_of(game)))

    def others(self, answering: Predictor) -> list[Predictor]:
        """Return our other kinds of model, which people are shown beside the one that answers."""
        game = answering.game
        found = (self.stored(game, kind.name) for kind in store.kinds_of(game) if kind.name != answering.name)
        return [Predictor.of(game, stored) for stored in found if stored]

    def clusters(self, game: Game) -> Clusters | None:
        """Return the clusters that `patience-ml clusters` describes, which come with the features model."""
        stored = self.stored(game, FEATURES.name)
        return stored.card["clusters"] if stored else None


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
    estimates, chances, cards, walks = predictor.predict(inputs, wanted.only, wanted.chances)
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
        if wanted.explain and (summary := predictor.card["calibrations"][name]["reasons"]):
            columns[f"{name}_reasons"] = explain(summary, inputs, estimates[name].predicted)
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
        raise ModelError(f"the {predictor.title} of {predictor.game.name} has no {name}: give another --model")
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
        names = " or the ".join(predictor.title for predictor in doubted)
        log.warning(f"{which} unusual, far from the shuffles learned from: do not trust the {names} there.")


def predicted_decks(
    decks: Any = None,
    game: str | None = None,
    *,
    model: str | Path | None = None,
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

    `model` is "rules", "network" or "features", or the name or the file of one of your own. Without it, the first of
    those three in `models_dir` (by default `models`) answers, or if there is none or `shipped` is true, the first
    that is shipped. `chances` adds the chance of each value of a whole number. `explain` adds reasons, each card's
    chance of being left, and the rules model's rules and walk. With a `target`, only that one is worked out.
    `decks` and `options` are those of `read_decks`.
    """
    beside = options.pop("_beside", False)  # The command's table shows our other kinds of model too.
    chosen, source = game_and_source(game, decks, **options)
    choice = Choice(models_dir, model, shipped)
    answering = choice.predictor(chosen)
    if chances and not any(map(answering.has_chances, answering.targets)):
        raise ModelError(f"{answering.source} is from a release that gave no chances: train it again, or use --shipped")
    predictors = [answering, *choice.others(answering)] if beside and model is None else [answering]
    only = None if target is None else _target_of(answering, target)
    predictors = [predictor for predictor in predictors if only is None or only in predictor.targets]
    doubted = [predictor for predictor in predictors if not predictor.is_proved(only)]
    wanted = _Wanted(only, explain, chances, choice.clusters(chosen))

    def records(batch: Batch) -> list[Row]:
        inputs = Inputs(chosen.subject, batch.decks)
        labels = _labels(chosen, batch.decks, only) if truth else {}
        answers = [_answers(predictor, inputs, labels, wanted) for predictor in predictors]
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
