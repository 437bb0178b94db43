"""Training a game's features model. The rules model fits its other targets with the same steps."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import joblib
from sklearn.pipeline import Pipeline

from patience_ml._libraries import versions, working_together
from patience_ml._types import Progress
from patience_ml._workers import Workers
from patience_ml.games.catalogue import variation
from patience_ml.games.game import Game
from patience_ml.games.subject import Target
from patience_ml.learning.calibration.fitting import calibrate, fit_usual
from patience_ml.learning.clusters.fitting import fit as fit_clusters
from patience_ml.learning.features.export import estimator_graph, try_exporting
from patience_ml.learning.features.fitting import Fitter, Sample, score_anew
from patience_ml.learning.features.settings import FeatureSettings
from patience_ml.learning.features.splits import Splits, load_splits
from patience_ml.learning.graphs import Graph
from patience_ml.learning.kinds import FEATURES, Kind, Request
from patience_ml.learning.model import Inputs, in_range
from patience_ml.learning.store import folders
from patience_ml.learning.store.card import CurvePoint, GraphCard, ModelCard, Selection, Training
from patience_ml.learning.transformers import DeckFeatures


@dataclass
class Fitted:
    """A model's files, and what its card says of them."""

    files: dict[str, bytes] = field(default_factory=dict)
    graphs: list[GraphCard] = field(default_factory=list)
    pipelines: dict[str, str] = field(default_factory=dict)
    selections: dict[str, Selection] = field(default_factory=dict)

    def add_graph(self, content: bytes, takes: list[str], gives: str) -> None:
        self.files[f"{gives}.onnx"] = content
        self.graphs.append(GraphCard(file=f"{gives}.onnx", takes=takes, gives=[gives]))

    def add_pipeline(self, target: str, features: DeckFeatures, pipeline: Pipeline) -> None:
        buffer = io.BytesIO()
        joblib.dump(Pipeline([("features", features.fit()), *pipeline.steps]), buffer, compress=3)
        self.pipelines[target] = f"{target}.joblib"
        self.files[self.pipelines[target]] = buffer.getvalue()


def _graphs(fitter: Fitter, target: Target, pipeline: Pipeline, check: Sample) -> tuple[bytes, bytes | None]:
    """Return the graph of a target, and that of its spread."""
    graph = estimator_graph(pipeline, pipeline.n_features_in_)
    if target.is_chance:
        return graph, None
    predicted = in_range(target, Graph(graph).column(check.columns))
    spread = fitter.spread(check.columns, predicted, check.truth(target.name))
    return graph, estimator_graph(spread, spread.n_features_in_)


def fit_targets(
    game: Game, fitter: Fitter, targets: Sequence[Target], train: Sample, check: Sample, on: Workers, progress: Progress
) -> Fitted:
    """Keep for each target the candidate with the least error on `check`."""
    settings = fitter.settings
    choices = [("mean", settings.normalisations[0])]
    choices += [(name, kind) for name in settings.estimators if name != "mean" for kind in settings.normalisations]
    sizes = [size for share in settings.curve_shares if (size := len(train.columns) // share) >= settings.fewest_decks]
    trying = [[on.submit(fitter.candidate, target, *choice, train, check) for choice in choices] for target in targets]
    fitted = Fitted()
    progress(f"Training {game.name}", 0, len(targets))
    for done, (target, tasks) in enumerate(zip(targets, trying, strict=True), 1):
        tried = [on.wait(task) for task in tasks]
        pipeline, best = min(tried, key=lambda pair: pair[1]["rmse"])
        exporting = on.submit(_graphs, fitter, target, pipeline, check)
        scores = on.map(score_anew, ((pipeline, target.name, train.head(size), check) for size in sizes))
        curve = zip([*sizes, len(train.columns)], [*scores, best["r2"]], strict=True)
        fitted.selections[target.name] = Selection(
            model=best["model"],
            normalisation=best["normalisation"],
            candidates=[candidate for _, candidate in tried],
            families_alone={},
            learning_curve=[CurvePoint(decks=size, r2=score) for size, score in curve],
        )
        graph, spread = on.wait(exporting)
        fitted.add_graph(graph, ["columns"], target.name)
        if spread:
            fitted.add_graph(spread, ["columns", target.name], f"{target.name}_spread")
        if settings.pipelines:
            pack: dict[str, Any] = dict(variation(game))
            fitted.add_pipeline(target.name, DeckFeatures(game.name, fitter.names, **pack), pipeline)
        progress(f"Training {game.name}", done, len(targets))
    return fitted


def calibrated_card(
    kind: Kind, game: Game, fitter: Fitter, fitted: Fitted, splits: Splits, training: Training
) -> ModelCard:
    subject = game.subject
    # The graphs' single precision moves a few predictions, so it is the graphs that are calibrated.
    model = kind.load(subject, fitter.names, fitted.graphs, fitted.files.__getitem__)
    inputs = Inputs(splits.calibration.decks(game.pack), splits.calibration.features)
    return ModelCard(
        kind=kind.name,
        game=game.name,
        rules=game.settings,
        features=fitter.names,
        graphs=fitted.graphs,
        pipelines=fitted.pipelines,
        shape=None,
        settings=asdict(fitter.settings),
        training=training,
        selections=fitted.selections,
        calibrations=calibrate(subject, model.guess(inputs), inputs, splits.calibration.labels),
        usual=fit_usual(subject.features, splits.train.features[: fitter.settings.most_held_out]),
        clusters=None,
        versions=versions("numpy", "scikit-learn", "skl2onnx", "onnx", "onnxruntime"),
    )


def check(game: Game, request: Request) -> None:
    request.dataset(game)
    with working_together(*FEATURES.libraries):
        try_exporting()


def train(game: Game, folder: Path, request: Request, on: Workers, progress: Progress) -> None:
    subject = game.subject
    settings = FeatureSettings(
        count=request.count or FeatureSettings.count,
        estimators=request.estimators or FeatureSettings.estimators,
        normalisations=request.normalisations or FeatureSettings.normalisations,
        shuffle_labels=request.shuffle_labels,
        pipelines=request.pipelines,
    )
    splits, training = load_splits(request.dataset(game), settings)
    learning = splits.train, splits.validation
    views = subject.features.cluster_views
    clustering = on.submit(fit_clusters, subject, *learning, views, settings.cluster_counts, settings.normalisations[0])
    fitter = Fitter(subject.features, settings)
    targets = [target for target in subject.targets if not target.is_rare]
    families = {target.name: on.submit(fitter.families_alone, target.name, *learning) for target in targets}
    train, check = map(fitter.sample, learning)
    fitted = fit_targets(game, fitter, targets, train, check, on, progress)
    for name, selection in fitted.selections.items():
        selection["families_alone"] = on.wait(families[name])
    card = calibrated_card(FEATURES, game, fitter, fitted, splits, training)
    card["clusters"] = on.wait(clustering)
    folders.save(folder, card, fitted.files)
