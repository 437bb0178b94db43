"""Every choice that training a features model makes. The model's card keeps a copy."""

import io
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

from patience_ml._errors import DatasetError
from patience_ml._libraries import versions, working_together
from patience_ml._progress import log
from patience_ml._types import Array, Labels, Progress
from patience_ml._workers import Workers
from patience_ml.datasets import Dataset, LabelledDecks
from patience_ml.games.catalogue import variation
from patience_ml.games.game import Game
from patience_ml.games.subject import FeatureSet, Target
from patience_ml.learning import store
from patience_ml.learning.calibration import calibrate
from patience_ml.learning.card import Candidate, CurvePoint, GraphCard, ModelCard, Selection, Stint, Training
from patience_ml.learning.clusters.fitting import fit_stored
from patience_ml.learning.graphs import Graph
from patience_ml.learning.kinds import FEATURES, Request
from patience_ml.learning.metrics import r2, rmse
from patience_ml.learning.model import Inputs, in_range
from patience_ml.learning.pipelines import estimator_graph, try_exporting
from patience_ml.learning.reasons import fit_usual
from patience_ml.learning.transformers import DeckFeatures, Normaliser
from patience_ml.scaling import NORMALISATIONS

ESTIMATORS = ("mean", "ridge", "boosting")


@dataclass(frozen=True)
class FeatureSettings:
    count: int = 1_000_000
    """The most decks to take from the dataset."""
    estimators: tuple[str, ...] = ESTIMATORS
    normalisations: tuple[str, ...] = NORMALISATIONS
    shuffle_labels: bool = False
    pipelines: bool = True

    fewest_decks: int = 200
    most_rows: int = 300_000
    """Ridge and boosting have stopped improving long before this."""
    most_held_out: int = 100_000
    ridge_alpha: float = 0.1
    boosting_rounds: int = 200
    boosting_leaf: int = 50
    spread_rounds: int = 60
    spread_leaves: int = 8
    spread_leaf: int = 100
    family_decks: int = 50_000
    curve_shares: tuple[int, ...] = (64, 16, 4)
    """The learning curve trains again on one in so many of the decks."""


class Splits(NamedTuple):
    train: LabelledDecks
    validation: LabelledDecks
    calibration: LabelledDecks


def _shuffled(decks: LabelledDecks) -> LabelledDecks:
    order = np.random.default_rng(0).permutation(len(decks))
    return replace(decks, labels={name: values[order] for name, values in decks.labels.items()})


def load_splits(dataset: Dataset, settings: FeatureSettings) -> tuple[Splits, Training]:
    held = dataset.manifest.count
    count = min(held, settings.count)
    if count < settings.fewest_decks:
        raise DatasetError(
            f"training needs at least {settings.fewest_decks} decks, and has {count} from {dataset.folder}"
        )
    if count < held:
        log.info(f"Sampling: the first {count:,} of the {held:,} decks in {dataset.folder} (--count sets this).")
    held_out_from = min(count, 10 * settings.most_held_out)
    splits = Splits(
        train=dataset.split("train", count).head(settings.most_rows),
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
    return Splits(*map(_shuffled, splits)) if settings.shuffle_labels else splits, training


class Sample(NamedTuple):
    """What the last estimator sees of some decks, and their labels."""

    columns: Array
    labels: Labels

    def truth(self, name: str) -> Array:
        return self.labels[name].astype(float)

    def head(self, count: int) -> "Sample":
        return Sample(self.columns[:count], {name: values[:count] for name, values in self.labels.items()})


@dataclass(frozen=True)
class Fitter:
    features: FeatureSet
    settings: FeatureSettings

    def pipeline(self, estimator: str, normalisation: str) -> Pipeline:
        estimators = {
            "mean": DummyRegressor(),
            "ridge": Ridge(alpha=self.settings.ridge_alpha, solver="cholesky"),
            "boosting": HistGradientBoostingRegressor(
                max_iter=self.settings.boosting_rounds,
                min_samples_leaf=self.settings.boosting_leaf,
                early_stopping=True,
                random_state=0,
            ),
        }
        return Pipeline([("normalise", Normaliser(normalisation)), ("model", estimators[estimator])])

    @property
    def names(self) -> list[str]:
        return self.features.default

    def sample(self, decks: LabelledDecks) -> Sample:
        columns = decks.features[:, self.features.indices(self.names)]
        return Sample(columns.astype(float), decks.labels)  # Ridge needs double precision to be well conditioned.

    def candidate(
        self, target: Target, estimator: str, normalisation: str, train: Sample, check: Sample
    ) -> tuple[Pipeline, Candidate]:
        fitted = self.pipeline(estimator, normalisation).fit(train.columns, train.truth(target.name))
        predicted = np.clip(fitted.predict(check.columns), target.low, target.high)
        true = check.truth(target.name)
        return fitted, Candidate(
            model=estimator, normalisation=normalisation, rmse=rmse(true, predicted), r2=r2(true, predicted)
        )

    def spread(self, columns: Array, predicted: Array, true: Array) -> HistGradientBoostingRegressor:
        """Learn the size of the error from decks that the prediction was not fitted to."""
        model = HistGradientBoostingRegressor(
            max_iter=self.settings.spread_rounds,
            max_leaf_nodes=self.settings.spread_leaves,
            min_samples_leaf=self.settings.spread_leaf,
            early_stopping=False,
        )
        return model.fit(np.column_stack([columns, predicted]), np.abs(true - predicted))

    def families_alone(self, name: str, train: LabelledDecks, check: LabelledDecks) -> dict[str, float]:
        """Return the R² of ridge on each family of features by itself."""
        train = train.head(self.settings.family_decks)
        scores = {}
        for family, columns in self.features.families(self.names).items():
            fitted = self.pipeline("ridge", "linear").fit(train.features[:, columns].astype(float), train.truth(name))
            scores[family] = r2(check.truth(name), fitted.predict(check.features[:, columns].astype(float)))
        return scores


def score_anew(pipeline: Pipeline, name: str, train: Sample, check: Sample) -> float:
    fitted = clone(pipeline).fit(train.columns, train.truth(name))
    return r2(check.truth(name), fitted.predict(check.columns))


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
    clustering = on.submit(fit_stored, game, splits.train, splits.validation, None, settings.normalisations[0])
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
    store.save(folder, card, fitted.files)
    progress(f"Training {game.name}", len(targets), len(targets))
