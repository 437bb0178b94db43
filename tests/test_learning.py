import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import patience_ml as pm
from patience_ml._files import checksum
from patience_ml.datasets.manifest import Manifest
from patience_ml.learning import metrics, store, training
from patience_ml.learning.export import estimator_graph
from patience_ml.learning.predictor import open_graph
from tests.conftest import DEAL_1, HERE, reference, run


def by_target(table):
    return table.query("predictor != 'baseline'").set_index("target")


def test_the_main_job_learns_and_reports(trained):
    table = pm.evaluate(["aces-up", "no-deal"], **trained)
    scores = by_target(table)
    assert (scores["r2"][["score", "best_score", "expected_length", "best_length"]] > [0.25, 0.3, 0.85, 0.93]).all()
    assert scores["auc"]["winnable"] > 0.8
    assert scores["r2"]["length"] < 2 * scores["ceiling"]["length"]
    assert scores["coverage"].dropna().between(0.72, 0.88).all()
    assert table.query("predictor == 'baseline'")["r2"].dropna().abs().max() < 0.03
    tests = pm.load_dataset("no-deal", split="test", data_dir=trained["data_dir"])
    predicted = pm.predict(tests, "no-deal", models_dir=trained["models_dir"])["best_length_predicted"]
    written = json.loads(Path("reports/no-deal/evaluation.json").read_text())
    assert written["targets"]["best_length"]["mae"] == pytest.approx((predicted - tests["best_length"]).abs().mean())
    assert (
        Path("reports/report.html").read_text().count("data:image/png")
        == len(list(Path("reports").rglob("*.png")))
        > 15
    )


def test_shuffled_labels_teach_nothing(trained):
    games = ["aces-up", "no-deal"]
    pm.train(games, count=3000, shuffle_labels=True, normalisation="linear", data_dir=trained["data_dir"])
    for game, target in zip(games, ("score", "best_length"), strict=True):
        predicted = pm.predict(seed=9, count=500, game=game)
        assert abs(metrics.r2(predicted[target].to_numpy(), predicted[f"{target}_predicted"].to_numpy())) < 0.08


def test_the_test_decks_never_touch_the_models():
    def graphs():
        pm.train("patience", model="ridge", pipelines=False)
        return json.loads(Path("models/patience/card.json").read_text())

    table, folder = pm.dataset(count=600), Path("data/patience")
    honest, manifest = graphs(), Manifest.read(folder)
    table.loc[table["split"] == "test", ["score", "best_score", "unmet"]] = 99
    path = folder / manifest.shards[0].file
    table.to_parquet(path, schema=pq.read_schema(path))
    manifest.shards = [manifest.shards[0]._replace(sha256=checksum(path.read_bytes()))]
    manifest.write(folder)
    assert graphs() == honest


@pytest.mark.parametrize(("game", "target"), [("aces-up", "score"), ("no-deal", "expected_length")])
def test_the_graphs_agree_with_the_pipelines(trained, game, target):
    predicted = pm.predict(seed=8, count=300, game=game, models_dir=trained["models_dir"])
    pipeline = pm.load_pipeline(game, target, models_dir=trained["models_dir"])
    gaps = (pipeline.predict(predicted["deck"]).clip(0) - predicted[f"{target}_predicted"]).abs()
    assert gaps.quantile(0.9) < 0.002


@pytest.mark.parametrize("model", training.MODELS)
@pytest.mark.parametrize("kind", ["linear", "log-uniform"])
def test_every_candidate_converts(model, kind):
    values = np.random.default_rng(0).normal(size=(400, 3)) * [1, 50, 0]
    pipeline = training._pipeline(model, kind).fit(values[:300], values[:300].sum(axis=1))
    assert open_graph(estimator_graph(pipeline, 3))(values[300:])[:, 0] == pytest.approx(
        pipeline.predict(values[300:]), abs=1e-3
    )


def test_transformers_work_in_a_users_grid_search():
    table = pm.label("patience", 600)
    pipeline = make_pipeline(pm.DeckFeatures(), pm.Normaliser(), Ridge())
    grid = {
        "deckfeatures__features": [["aces"], ["unmet", "beaten in own deal"]],
        "normaliser__kind": ["linear", "log-uniform"],
    }
    search = GridSearchCV(pipeline, grid, cv=2).fit(table["deck"], table["score"])
    assert search.best_params_["deckfeatures__features"][0] == "unmet"
    assert pickle.loads(pickle.dumps(search)).predict([DEAL_1]).shape == (1,)
    named = pm.DeckFeatures().set_output(transform="pandas").fit_transform(table[["deck"]])
    pd.testing.assert_frame_equal(named, table[pm.features()["name"]], check_dtype=False)
    check_estimator(pm.Normaliser(), on_skip=None)


def test_auc_matches_scikit_learn():
    generator = np.random.default_rng(1)
    true = generator.integers(2, size=300)
    predicted = (true + generator.normal(size=300)).round(1)
    assert metrics.auc(true, predicted) == pytest.approx(roc_auc_score(true, predicted))


def test_clusters_rise_with_the_outcome_and_refit(trained):
    for k in (None, 3):
        table = pm.clusters("aces-up", k=k, figure="clusters.png", **trained)
        assert table["mean"].is_monotonic_increasing
        assert table["share"].sum() == pytest.approx(1)
        assert "continuum" in table.attrs["verdict"]
    assert len(table) == 3
    stored = pm.clusters("no-deal", **trained)
    assert (
        pm.predict(stored["typical_deck"], "no-deal", models_dir=trained["models_dir"])["cluster"].tolist()
        == stored["cluster"].tolist()
    )


@pytest.mark.parametrize(
    ("game", "count", "least"),
    [
        ("patience", 4000, {"score": 0.51}),
        ("aces-up", 2000, {"best_score": 0.5}),
        ("no-deal", 1500, {"best_length": 0.95, "expected_length": 0.8}),
    ],
)
def test_the_shipped_models_on_fresh_decks(game, count, least):
    table = pm.predict(seed=77, count=count, game=game)
    assert set(table["models"]) == {"shipped"}
    assert table["unusual"].mean() < 0.005
    for name, r2 in least.items():
        true, predicted, low, high = (table[name + end].to_numpy(float) for end in ("", "_predicted", "_low", "_high"))
        assert metrics.r2(true, predicted) > r2
        assert 0.77 < np.mean((low <= true) & (true <= high)) < 0.86
        errors, wide = abs(true - predicted), high - low > np.median(high - low)
        assert errors[wide].mean() > errors[~wide].mean()


def test_the_shipped_models_are_small():
    assert sum(path.stat().st_size for path in (Path(pm.__file__).parent / "_models").rglob("*")) < 8_000_000


def test_constructed_decks_get_a_warning(caplog):
    by_rank = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"]
    packs = [by_rank, sorted(by_rank, key=lambda card: card[1])]
    assert pm.predict(packs)["unusual"].all()
    chathams = [row["deck"] for row in reference("no_deal")[:2]]
    assert pm.predict([*map(" ".join, packs), *chathams], "no-deal")["unusual"].all()
    assert "unusual" in caplog.text


def test_reasons_add_up_to_the_prediction():
    for row in pm.predict(seed=1, count=20, explain=True, truth=False).to_dict("records"):
        assert "score" not in row
        assert sum(float(reason.split()[0]) for reason in row["score_reasons"]) == pytest.approx(
            row["score_predicted"], abs=0.31
        )


def test_predicting_needs_no_scikit_learn():
    script = "import sys, patience_ml as pm; pm.predict(seed=1); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    "options",
    [
        {"ranks": 7},
        {"any_card_moves": True},
        {"game": "aces-up-app"},
        {"policy": "careful"},
        {"game": "no-deal", "repeats": 1},
    ],
)
def test_a_model_refuses_what_it_was_not_trained_for(options):
    with pytest.raises(pm.ModelError, match="trained for"):
        pm.predict(seed=1, **options)


def test_fresh_decks_cannot_be_the_training_decks():
    with pytest.raises(pm.SettingError, match="trained on seed 1000"):
        pm.evaluate("patience", seed=1000)


@pytest.mark.parametrize(
    ("name", "harm", "cause"),
    [
        ("score.onnx", lambda text: text[:-5], "damaged"),
        ("card.json", lambda text: text[:50], "damaged"),
        ("card.json", lambda text: text.replace(b'"coverage": 0.8', b'"coverage": 0.9'), "damaged"),
        ("card.json", lambda text: text.replace(b'"format_version": 1', b'"format_version": 2'), "format version 2"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(trained, name, harm, cause):
    shutil.copytree(trained["models_dir"], "models")
    path = Path("models/aces-up", name)
    path.write_bytes(harm(path.read_bytes()))
    message = run("predict", "--game", "aces-up", "--seed", 1, code=2).stderr
    assert str(path) in message
    assert cause in message


def test_an_interrupted_training_leaves_the_old_models(trained, monkeypatch):
    shutil.copytree(trained["models_dir"], "models")
    Path("models/no-deal/notes.txt").write_text("mine")
    before = pm.predict(seed=1, game="no-deal")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(store, "write_sealed", interrupt)
        with pytest.raises(KeyboardInterrupt):
            pm.train("no-deal", count=300, model="mean", data_dir=trained["data_dir"])
    pd.testing.assert_frame_equal(pm.predict(seed=1, game="no-deal"), before)
    pm.train("no-deal", count=300, model="mean", data_dir=trained["data_dir"])
    assert pm.predict(seed=1, count=5, game="no-deal")["best_length_predicted"].nunique() == 1
    assert Path("models/no-deal/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("version", sorted((HERE / "stored").iterdir()), ids=lambda path: path.name)
@pytest.mark.parametrize("game", ["aces-up", "no-deal"])
def test_everything_ever_stored_still_opens(version, game):
    table = pm.load_dataset(game, data_dir=version / "data")
    pd.testing.assert_frame_equal(table, pm.label(game, 200), rtol=1e-5)
    expected = pd.read_json(version / f"{game}.jsonl", lines=True).drop(columns="models")
    predicted = pm.predict(table.head(3), game, explain=True, models_dir=version / "models")
    pd.testing.assert_frame_equal(predicted[list(expected)], expected, atol=0.01, check_dtype=False)
