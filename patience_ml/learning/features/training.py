"""Training a game's features model. The test decks are never read here."""

import io
import logging
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from patience_ml._errors import DatasetError
from patience_ml._libraries import versions
from patience_ml._types import Progress
from patience_ml._workers import Workers
from patience_ml.datasets.loading import Dataset, LabelledDecks
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.calibration import fitting
from patience_ml.learning.clusters import fitting as clusters
from patience_ml.learning.features.export import estimator_graph
from patience_ml.learning.features.fitting import Fitter, Sample, score_anew
from patience_ml.learning.features.model import FeaturesModel
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.graphs import Graph
from patience_ml.learning.model import Inputs, in_range
from patience_ml.learning.store.card import FEATURES, CurvePoint, GraphCard, ModelCard, Selection, Stint, Training
from patience_ml.learning.transformers import DeckFeatures
from patience_ml.learning.walk import WalkForecast

log = logging.getLogger("patience_ml")


class _Splits(NamedTuple):
    train: LabelledDecks
    validation: LabelledDecks
    calibration: LabelledDecks


@dataclass
class _Files:
    """A model's files, and what the card says of them."""

    contents: dict[str, bytes] = field(default_factory=dict)
    graphs: list[GraphCard] = field(default_factory=list)
    pipelines: dict[str, str] = field(default_factory=dict)

    def add_graph(self, estimator: Any, takes: list[str], gives: str) -> bytes:
        file = f"{gives}.onnx"
        self.contents[file] = estimator_graph(estimator, estimator.n_features_in_)
        self.graphs.append(GraphCard(file=file, takes=takes, gives=[gives]))
        return self.contents[file]

    def add_pipeline(self, game: Game, target: str, walk: WalkForecast | None, pipeline: Pipeline) -> None:
        steps: list[tuple[str, Any]] = [("features", DeckFeatures(game.name).fit())]
        if walk:
            steps.append(("walk", FrozenEstimator(walk)))
        buffer = io.BytesIO()
        joblib.dump(Pipeline(steps + pipeline.steps), buffer, compress=3)
        self.pipelines[target] = f"{target}.joblib"
        self.contents[self.pipelines[target]] = buffer.getvalue()


def _shuffled(decks: LabelledDecks) -> LabelledDecks:
    order = np.random.default_rng(0).permutation(len(decks))
    return replace(decks, labels={name: values[order] for name, values in decks.labels.items()})


def _load(dataset: Dataset, settings: FeatureSettings) -> tuple[_Splits, Training]:
    held = dataset.manifest.count
    count = min(held, settings.count)
    if count < settings.fewest_decks:
        raise DatasetError(
            f"training needs at least {settings.fewest_decks} decks, and has {count} from {dataset.folder}"
        )
    if count < held:
        log.info(f"Sampling: the first {count:,} of the {held:,} decks in {dataset.folder} (--count sets this).")
    held_out_from = min(count, 10 * settings.most_held_out)
    splits = _Splits(
        train=dataset.split("train", count),
        validation=dataset.split("validation", held_out_from),
        calibration=dataset.split("calibration", held_out_from),
    )
    seed = dataset.manifest.seed
    training = Training(
        seed=seed,
        count=count,
        train=len(splits.train),
        validation=len(splits.validation),
        calibration=len(splits.calibration),
        labels_shuffled=settings.shuffle_labels,
        stints=[
            Stint(
                seed=seed,
                count=count,
                spares_test_split=True,
                decks_seen=len(splits.train),
                hardware=None,
                command=None,
            )
        ],
    )
    return _Splits(*map(_shuffled, splits)) if settings.shuffle_labels else splits, training


def _choose(fitter: Fitter, target: Target, train: Sample, check: Sample, on: Workers) -> tuple[Pipeline, Selection]:
    """Fit every candidate, and keep the best on the validation decks. The baseline is always one."""
    normalisations = fitter.settings.normalisations
    choices = [("mean", normalisations[0])]
    choices += [(name, kind) for name in fitter.settings.estimators if name != "mean" for kind in normalisations]
    fitted = list(on.map(fitter.candidate, ((target, *choice, train, check) for choice in choices)))
    pipeline, best = min(fitted, key=lambda pair: pair[1]["rmse"])
    return pipeline, Selection(
        model=best["model"],
        normalisation=best["normalisation"],
        candidates=[candidate for _, candidate in fitted],
        families_alone={},
        learning_curve=[],
    )


def _export(fitter: Fitter, target: Target, pipeline: Pipeline, check: Sample, files: _Files) -> None:
    graph = Graph(files.add_graph(pipeline, ["columns"], target.name))
    if not target.is_chance:
        predicted = in_range(target, graph.column(check.columns))
        spread = fitter.spread(check.columns, predicted, check.truth(target.name))
        files.add_graph(spread, ["columns", target.name], f"{target.name}_spread")


def _fit(
    game: Game, splits: _Splits, settings: FeatureSettings, on: Workers, progress: Progress
) -> tuple[_Files, dict[str, Selection]]:
    fitter = Fitter(game.subject.features, settings)
    targets = [target for target in game.subject.targets if not target.is_rare]
    sizes = [len(splits.train) // share for share in settings.curve_shares]
    # The walk is the longest task, so all that does not need it is done meanwhile.
    learning_walk = on.submit(fitter.walk, splits.train, progress)
    curve_samples = {
        size: on.submit(fitter.samples_anew, splits.train.head(size), splits.validation)
        for size in sizes
        if size >= settings.fewest_decks
    }
    families = {t.name: on.submit(fitter.families_alone, t.name, splits.train, splits.validation) for t in targets}
    walk = on.wait(learning_walk)
    progress(f"Training {game.name}", 0, len(targets))
    train, check = on.map(fitter.sample, [(walk, splits.train), (walk, splits.validation)])
    files = _Files()
    if walk:
        files.add_graph(walk.step_network(), ["windows"], "steps")
    selections = {}
    for done, target in enumerate(targets, 1):
        pipeline, selection = _choose(fitter, target, train, check, on)
        anew = ((pipeline, target.name, *on.wait(samples)) for samples in curve_samples.values())
        scores = dict(zip(curve_samples, on.map(score_anew, anew), strict=True))
        scores[len(splits.train)] = max(candidate["r2"] for candidate in selection["candidates"])
        selection["learning_curve"] = [CurvePoint(decks=size, r2=score) for size, score in scores.items()]
        selection["families_alone"] = on.wait(families[target.name])
        selections[target.name] = selection
        on.run(_export, fitter, target, pipeline, check, files)
        if settings.pipelines:
            files.add_pipeline(game, target.name, walk, pipeline)
        progress(f"Training {game.name}", done, len(targets))
    return files, selections


def train(
    dataset: Dataset, settings: FeatureSettings, on: Workers, progress: Progress
) -> tuple[ModelCard, dict[str, bytes]]:
    """Return a calibrated model's card and files."""
    game = dataset.game
    subject = game.subject
    splits, training = _load(dataset, settings)
    views = subject.features.cluster_views
    clustering = on.submit(
        clusters.fit,
        subject,
        splits.train,
        splits.validation,
        views,
        settings.cluster_counts,
        settings.normalisations[0],
    )
    files, selections = _fit(game, splits, settings, on, progress)
    # The graphs' single precision moves a few predictions, so it is the graphs that are calibrated.
    model = FeaturesModel(subject, subject.features.names, files.graphs, files.contents.__getitem__)
    inputs = Inputs(splits.calibration.decks(game.pack), splits.calibration.features)
    card = ModelCard(
        kind=FEATURES,
        game=game.name,
        rules=game.settings,
        features=subject.features.names,
        graphs=files.graphs,
        pipelines=files.pipelines,
        shape=None,
        settings=asdict(settings),
        training=training,
        selections=selections,
        calibrations=fitting.calibrate(subject, model.guess(inputs), inputs, splits.calibration.labels),
        usual=fitting.fit_usual(subject.features, splits.train.features[: settings.most_held_out]),
        clusters=on.wait(clustering),
        versions=versions("numpy", "scikit-learn", "skl2onnx", "onnx", "onnxruntime"),
    )
    return card, files.contents
