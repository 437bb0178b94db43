"""The verbs that train, judge and inspect models."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from patience_ml._api import common
from patience_ml._api.data import fresh_tables
from patience_ml._api.predicting import open_predictor
from patience_ml._api.progress import shown
from patience_ml._errors import DatasetError, ModelError, SettingError, one_of, whole_number
from patience_ml._files import current, write_json
from patience_ml._types import Progress, Record, silent
from patience_ml.datasets.loading import Dataset, Rows
from patience_ml.games.catalogue import trainable
from patience_ml.games.record import Game
from patience_ml.learning import clusters as clustering
from patience_ml.learning import evaluation, metrics, store
from patience_ml.learning.predictor import Predictor
from patience_ml.learning.scaling import NORMALISATIONS
from patience_ml.report import page, style
from patience_ml.report.model_figures import clusters_figure, evaluation_figures

_MOST_TEST_DECKS = 100_000
_FEWEST_TEST_DECKS = 10
_FRESH_DECKS = 20_000


def _some_of(name: str, values: str | Sequence[str] | None, choices: Sequence[str]) -> list[str]:
    return [one_of(name, value, choices) for value in ([values] if isinstance(values, str) else values or choices)]


def train(
    game: str | Sequence[str] | None = None,
    *,
    count: int | None = None,
    model: str | Sequence[str] | None = None,
    normalisation: str | Sequence[str] | None = None,
    shuffle_labels: bool = False,
    pipelines: bool = True,
    data_dir: str | Path = "data",
    models_dir: str | Path = "models",
    progress: bool = False,
) -> pd.DataFrame:
    """Train and store models, by default for patience and no-deal. Return every candidate's validation score.

    Training takes the dataset's first `count` decks, by default a million at most. `model` and
    `normalisation` narrow the candidates. `shuffle_labels` is a control that should learn nothing.
    """
    from patience_ml.learning import training  # skl2onnx is slow to import, and only this needs it.

    recipe = training.Recipe(
        None if count is None else common.count_of(count, 0),
        _some_of("model", model, training.MODELS),
        _some_of("normalisation", normalisation, NORMALISATIONS),
        shuffle_labels,
        pipelines,
    )
    rows = []
    for stored in [Dataset.open(chosen, Path(data_dir)) for chosen in common.games_of(game)]:
        with shown(progress) as update:
            card = training.train(stored, Path(models_dir) / stored.game.name, recipe, update)
        for name, target in card["targets"].items():
            for candidate in target["candidates"]:
                chosen = all(candidate[key] == target[key] for key in ("model", "normalisation"))
                rows.append({"game": card["game"], "target": name, **candidate, "chosen": chosen})
    return common.frame(rows)


def _test_rows(
    predictor: Predictor, seed: int | None, count: int | None, data_dir: Path, update: Progress
) -> tuple[Rows, str]:
    game = predictor.game
    if seed is not None:
        if common.seed_of(seed) == predictor.card["training"]["seed"]:
            raise SettingError(f"the models of {game.name} were trained on seed {seed}: fresh decks need another")
        tables = fresh_tables(game, seed, common.count_of(count, _FRESH_DECKS, _FEWEST_TEST_DECKS), None, update)
        return Rows.of(game, tables), f"fresh decks of seed {seed}"
    stored = Dataset.open(game, data_dir)
    rows = stored.rows("test", common.count_of(count, 10 * _MOST_TEST_DECKS))
    if len(rows) < _FEWEST_TEST_DECKS:
        raise DatasetError(f"{stored.folder} gives {len(rows)} test decks, and evaluating needs {_FEWEST_TEST_DECKS}")
    return rows, f"test decks of seed {stored.manifest.seed}"


def _summary(result: Record) -> Iterator[Record]:
    def row(target: str, predictor: str, measured: Record) -> Record:
        record = {"game": result["game"], "target": target, "predictor": predictor, "decks": result["decks"]}
        for metric in (*metrics.ERRORS, *metrics.CHANCE_ERRORS):
            low, high = measured.get(f"{metric}_interval", (None, None))
            record |= {metric: measured.get(metric), f"{metric}_low": low, f"{metric}_high": high}
        return record | {
            "coverage": measured.get("coverage"),
            "ceiling": measured.get("ceiling"),
            "models": result["models"],
        }

    for name, target in result["targets"].items():
        yield row(name, "model", target)
        yield row(name, "baseline", target["baseline"])
        if single := target.get("single_games"):
            yield row(single["label"], f"{name} model", single)


def evaluate(
    game: str | Sequence[str] | None = None,
    *,
    seed: int | None = None,
    count: int | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
    reports_dir: str | Path = "reports",
    progress: bool = False,
) -> pd.DataFrame:
    """Judge the stored models on the dataset's test decks, or on `count` fresh decks of `seed`.

    JSON, figures and `report.html` go to `reports_dir`. The metrics are returned with 95% intervals.
    """
    rows: list[Record] = []
    for predictor in [open_predictor(chosen, models_dir) for chosen in common.games_of(game)]:
        name = predictor.game.name
        with shown(progress) as update:
            tests, origin = _test_rows(predictor, seed, count, Path(data_dir), update)
            update(f"Evaluating {name}", 0, 2)
            result, estimates = evaluation.evaluate(predictor, tests, origin)
            update(f"Evaluating {name}", 1, 2)
            predictions = {target: estimate.predicted for target, estimate in estimates.items()}
            for title, figure in evaluation_figures(predictor.game, result, tests.labels, predictions):
                style.save(figure, Path(reports_dir) / name / f"{title}.png")
        write_json(Path(reports_dir) / name / page.EVALUATION, result)
        rows += _summary(result)
    common.log.info("Wrote %s, with its JSON and figures beside it.", page.write_report(Path(reports_dir)))
    return common.frame(rows)


def _refit(game: Game, stored: Record, k: int, data_dir: Path) -> Record:
    if current(data_dir / game.name).exists():
        dataset = Dataset.open(game, data_dir)
        fitting, checking = dataset.rows("train", 40_000), dataset.rows("validation", 40_000)
    else:
        count = 3 * game.facts.shard_size
        common.log.info("There is no dataset in %s, so %s fresh decks are labelled for this.", data_dir, f"{count:,}")
        tables = fresh_tables(game, 0, count, None, silent)
        fitting, checking = Rows.of(game, tables[2:]), Rows.of(game, tables[:2])
    if len(checking) < _FEWEST_TEST_DECKS:
        raise DatasetError(f"the dataset of {game.name} in {data_dir} is too small to cluster")
    return clustering.fit(game, fitting, checking, {stored["view"]: stored["features"]}, [k], stored["normalisation"])


def clusters(
    game: str = "patience",
    *,
    k: int | None = None,
    figure: str | Path | None = None,
    data_dir: str | Path = "data",
    models_dir: str | Path | None = None,
) -> pd.DataFrame:
    """Describe the models' clusters, or fit `k` new ones for this call alone, and draw them to `figure`.

    `attrs["verdict"]` says what the clusters are worth, and `attrs["evidence"]` how they were chosen.
    """
    chosen = trainable(game)
    fitted = store.find(chosen, models_dir).card["clusters"]
    if k is not None:
        fitted = _refit(chosen, fitted, whole_number("k", k, 2, 50), Path(data_dir))
    if figure is not None:
        common.log.info("Wrote %s.", style.save(clusters_figure(chosen, fitted), Path(figure)))
    outcome = chosen.facts.targets[0].name
    fields = ("cluster", "size", "share", "mean", "sd", "description", "typical_deck")
    table = common.frame(
        {"game": game, "outcome": outcome} | {f: cluster[f] for f in fields} for cluster in fitted["descriptions"]
    )
    table.attrs = {"verdict": clustering.verdict(fitted, outcome), "evidence": fitted["evidence"]}
    return table


def load_pipeline(game: str = "patience", target: str | None = None, *, models_dir: str | Path = "models") -> Any:
    """Return the fitted scikit-learn pipeline that `train` saved. It takes decks.

    This unpickles a file, which can run code: load only models that you trust.
    """
    import joblib

    stored = store.find(trainable(game), models_dir)
    targets = list(stored.card["targets"])
    name = f"{one_of('target', target or targets[0], targets)}.joblib"
    if name not in stored.card["files"]:
        raise ModelError(f"the {stored.source} models of {game} come without pipelines: run `patience-ml train`")
    content = stored.read(name)
    try:
        return joblib.load(io.BytesIO(content))
    except Exception as error:
        raise ModelError(
            f"{stored.folder / name} was saved by scikit-learn {stored.card['versions']['scikit-learn']} and does not "
            f"load in this one ({error}): `predict` still works, and `train` makes a new pipeline"
        ) from error
