"""Training a game's features model."""

import io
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
from patience_ml.learning.kinds import FEATURES, Request
from patience_ml.learning.model import Inputs, in_range
from patience_ml.learning.store import folders
from patience_ml.learning.store.card import Candidate, CurvePoint, GraphCard, ModelCard, Selection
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

    def add(self, other: "Fitted") -> None:
        self.files |= other.files
        self.graphs += other.graphs
        self.pipelines |= other.pipelines
        self.selections |= other.selections


def _try_all(fitter: Fitter, target: Target, train: Sample, check: Sample) -> list[tuple[Pipeline, Candidate]]:
    first, *others = fitter.settings.normalisations
    tried = [fitter.candidate(target, "mean", first, train, check)]
    for estimator in (name for name in fitter.settings.estimators if name != "mean"):
        pipeline, candidate = fitter.candidate(target, estimator, first, train, check)
        tried.append((pipeline, candidate))
        for other in others:
            if estimator == "boosting":  # Trees see only the order of values, which no normalisation changes.
                tried.append((pipeline, {**candidate, "normalisation": other}))
            else:
                tried.append(fitter.candidate(target, estimator, other, train, check))
    return tried


def _fit_target(game: Game, fitter: Fitter, target: Target, splits: Splits) -> Fitted:
    """Keep the candidate with the least error on the validation decks."""
    settings = fitter.settings
    train = fitter.sample(splits.train)
    check = fitter.sample(splits.validation)
    tried = _try_all(fitter, target, train, check)
    pipeline, best = min(tried, key=lambda pair: pair[1]["rmse"])
    sizes = [size for share in settings.curve_shares if (size := len(splits.train) // share) >= settings.fewest_decks]
    curve = [CurvePoint(decks=size, r2=score_anew(pipeline, target.name, train.head(size), check)) for size in sizes]
    fitted = Fitted()
    fitted.selections[target.name] = Selection(
        model=best["model"],
        normalisation=best["normalisation"],
        candidates=[candidate for _, candidate in tried],
        families_alone=fitter.families_alone(target.name, splits.train, splits.validation),
        learning_curve=[*curve, CurvePoint(decks=len(splits.train), r2=best["r2"])],
    )
    graph = estimator_graph(pipeline, pipeline.n_features_in_)
    fitted.add_graph(graph, ["columns"], target.name)
    if not target.is_chance:
        predicted = in_range(target, Graph(graph).column(check.columns))
        spread = fitter.spread(check.columns, predicted, check.truth(target.name))
        fitted.add_graph(
            estimator_graph(spread, spread.n_features_in_), ["columns", target.name], f"{target.name}_spread"
        )
    if settings.pipelines:
        pack: dict[str, Any] = dict(variation(game))
        fitted.add_pipeline(target.name, DeckFeatures(game.name, fitter.names, **pack), pipeline)
    return fitted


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
    fitter = Fitter(subject.features, settings)
    targets = [target for target in subject.targets if not target.is_rare]
    fitting = [on.submit(_fit_target, game, fitter, target, splits) for target in targets]
    views = subject.features.cluster_views
    clustering = on.submit(
        fit_clusters,
        subject,
        splits.train,
        splits.validation,
        views,
        settings.cluster_counts,
        settings.normalisations[0],
    )
    fitted = Fitted()
    for done, task in enumerate(fitting):
        progress(f"Training {game.name}", done, len(targets))
        fitted.add(on.wait(task))
    # The graphs' single precision moves a few predictions, so it is the graphs that are calibrated.
    model = FEATURES.load(subject, fitter.names, fitted.graphs, fitted.files.__getitem__)
    inputs = Inputs(splits.calibration.decks(game.pack), splits.calibration.features)
    card = ModelCard(
        kind=FEATURES.name,
        game=game.name,
        rules=game.settings,
        features=fitter.names,
        graphs=fitted.graphs,
        pipelines=fitted.pipelines,
        shape=None,
        settings=asdict(settings),
        training=training,
        selections=fitted.selections,
        calibrations=calibrate(subject, model.guess(inputs), inputs, splits.calibration.labels),
        usual=fit_usual(subject.features, splits.train.features[: settings.most_held_out]),
        clusters=on.wait(clustering),
        versions=versions("numpy", "scikit-learn", "skl2onnx", "onnx", "onnxruntime"),
    )
    folders.save(folder, card, fitted.files)
    progress(f"Training {game.name}", len(targets), len(targets))
