import json
import pickle
import re
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

import patience_ml as pm
from patience_ml._files import checksum
from patience_ml._workers import fitting_workers
from patience_ml.datasets import Manifest
from patience_ml.games.catalogue import game_named
from patience_ml.learning import metrics, pipelines, store
from patience_ml.learning.card import FEATURES, RULES
from patience_ml.learning.choice import Choice
from patience_ml.learning.model import Examples, FeaturesModel, Inputs, Splits
from patience_ml.learning.own import pickles
from patience_ml.learning.regression import REGRESSORS, linear_gain, our_candidate
from tests.conftest import DEAL_1, HERE, as_released, run


def by_target(table):
    return table.query("predictor not in ('baseline', 'beside')").set_index("target")


def test_the_main_job_learns_and_reports(trained):
    table = pm.evaluate(["aces-up", "no-deal"], **trained)
    scores = by_target(table)
    assert (scores["r2"][["score", "best_score", "expected_length", "best_length"]] > [0.999, 0.998, 0.997, 0.99]).all()
    assert scores["auc"]["winnable"] > 0.99
    assert 0.72 < scores["coverage"]["expected_length"] < 0.92
    baselines = table.query("predictor == 'baseline'").set_index("target")
    assert baselines["r2"].drop("best_length").dropna().abs().max() < 0.03
    tests = pm.load_dataset("no-deal", split="test", data_dir=trained["data_dir"])
    assert baselines["mae"]["best_length"] == pytest.approx((tests["cover_bound"] - tests["best_length"]).mean())
    gaps = tests["cover_bound"] - tests["best_length"]
    assert baselines["r2"]["best_length"] == pytest.approx(1 - gaps.var() / tests["best_length"].var(), abs=1e-5)
    between = tests["expected_length"].var(ddof=0)
    within = ((tests["length"] - tests["expected_length"]) ** 2).mean()
    assert scores["ceiling"]["length"] == pytest.approx(between / (between + within))
    assert scores["ceiling_low"]["length"] < scores["ceiling"]["length"] < scores["ceiling_high"]["length"]
    assert scores["r2"]["length"] == pytest.approx(
        metrics.r2(
            tests["length"].to_numpy(float),
            pm.predict(tests, "no-deal", models_dir=trained["models_dir"])["expected_length_predicted"],
        )
    )
    assert (scores["exact"]["score"], scores["proof"]["score"]) == (1, "proved")
    beside = table.query("predictor == 'beside' and target == 'score'").set_index("model")["r2"]
    assert (beside["network"] > 0.98, 0.25 < beside["features"] < 0.45) == (True, True)
    predicted = pm.predict(tests, "no-deal", models_dir=trained["models_dir"])["best_length_predicted"]
    written = json.loads(Path("reports/no-deal/evaluation.json").read_text(encoding="utf-8"))
    [row] = [row for row in written["rows"] if (row["target"], row["predictor"]) == ("best_length", "model")]
    assert row["mae"] == pytest.approx((predicted - tests["best_length"]).abs().mean())
    assert (
        Path("reports/report.html").read_text(encoding="utf-8").count("data:image/png")
        == len(list(Path("reports").rglob("*.png")))
        > 15
    )


@pytest.mark.parametrize("model", [None, "rules"])
@pytest.mark.parametrize(("game", "target"), [("aces-up", "score"), ("no-deal", "expected_length")])
def test_shuffled_labels_teach_nothing_and_replace_nothing(trained, game, target, model):
    shutil.copytree(trained["models_dir"], "models")
    before = {path: path.read_bytes() for path in Path("models").glob("*/*")}
    pm.train(game, model=model, count=3000, shuffle_labels=True, data_dir=trained["data_dir"])
    assert before == {path: path.read_bytes() for path in before}
    assert pm.predict(seed=9, game=game)["model"][0] == "rules"
    predicted = pm.predict(seed=9, count=300, game=game, model="control", target=target)
    assert metrics.r2(*predicted[[target, f"{target}_predicted"]].to_numpy(float).T) < 0.08


def test_a_control_that_an_earlier_release_stored_does_not_answer():
    stored = store.open_shipped(game_named("patience"), FEATURES)
    card = {**stored.card, "training": {**stored.card["training"], "labels_shuffled": True}}
    store.save(Path("models/patience"), card, stored.contents)
    assert pm.predict(seed=1)["models"][0] == "shipped"


def test_the_test_decks_never_touch_the_models():
    def graphs():
        pm.train("patience", model=["ridge", "rules"], pipelines=False)
        return [Path("models", name, "card.json").read_bytes() for name in ("patience", "patience.rules")]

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
    predicted = pm.predict(seed=8, count=300, game=game, model="features", models_dir=trained["models_dir"])
    pipeline = pm.load_pipeline(game, target, models_dir=trained["models_dir"])
    gaps = (pipeline.predict(predicted["deck"]).clip(0) - predicted[f"{target}_predicted"]).abs()
    assert gaps.quantile(0.9) < 0.002


def test_a_saved_pipeline_refits_whole_and_names_its_columns(trained):
    pipeline = pm.load_pipeline("aces-up", models_dir=trained["models_dir"])
    decks = pm.load_dataset("aces-up", split="train", count=600, data_dir=trained["data_dir"])
    names = pipeline[:-1].get_feature_names_out().tolist()
    assert names == game_named("aces-up").subject.features.default
    found = cross_val_score(pipeline, decks["deck"], decks["score"], cv=2)
    assert found == pytest.approx(cross_val_score(clone(pipeline[1:]), decks[names], decks["score"], cv=2), abs=1e-3)
    refitted = clone(pipeline).set_output(transform="pandas").fit(decks["deck"], decks["score"])
    assert refitted[:-1].transform(decks["deck"]).columns.tolist() == names


@pytest.mark.parametrize("model", REGRESSORS)
@pytest.mark.parametrize("kind", ["linear", "log-uniform"])
def test_every_candidate_converts(model, kind):
    subject = game_named("patience").subject
    inputs = Inputs(subject, subject.features.pack.shuffles(1, 0, 400))
    table = pipelines.given_to(["met", "ace_deals"], inputs)
    pipeline = our_candidate(model, kind).estimator.fit(table[:300], table[:300].sum(axis=1))
    card, content = pipelines.as_graph(pipeline, "score")
    guesses = FeaturesModel(list(table), [card], lambda name: content).guess(inputs)
    assert guesses.values["score"] == pytest.approx(pipeline.predict(table), abs=1e-3)


def test_a_new_candidate_is_one_line(trained, monkeypatch):
    monkeypatch.setitem(REGRESSORS, "lasso", Lasso(0.01))
    table = pm.train("no-deal", model="lasso", count=600, data_dir=trained["data_dir"])
    assert set(table.query("chosen")["method"]) == {"lasso"}
    assert set(table.query("model == 'lasso'")["normalisation"]) == {"linear", "log-uniform"}
    [row] = pm.predict(seed=1, game="no-deal").itertuples()
    assert row.expected_length_predicted == pytest.approx(pm.load_pipeline("no-deal").predict([row.deck])[0], abs=1e-3)


def test_the_comparison_finds_the_normalisation_that_fits():
    subject = game_named("patience").subject
    inputs = Inputs(subject, subject.features.pack.shuffles(3, 0, 600))
    column = inputs.columns(["rising_pairs"])[:, 0]
    bent = np.log1p(np.maximum(column - column[:300].min(), 0))
    examples = Examples(inputs, {"score": column, "best_score": bent})
    splits = Splits(examples[:300], examples[300:], None)
    straight, curved = (linear_gain(["rising_pairs"], target, splits) for target in subject.targets[:2])
    assert straight[1] > 0 > curved[2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_stored_pipelines_can_be_inspected_without_a_warning(trained, output):
    decks = pm.predict(seed=1, count=50, game="aces-up", models_dir=trained["models_dir"])
    with config_context(transform_output=output):
        pipeline = pm.load_pipeline("aces-up", models_dir=trained["models_dir"])
        table = pipeline[0].transform(decks["deck"])
        assert pipeline[1:].predict(table).tolist() == pipeline.predict(decks["deck"]).tolist()
        assert np.ptp(partial_dependence(pipeline[1:], table, ["stranded"])["average"]) > 0
        k_means = pm.load_pipeline("aces-up", "clusters", models_dir=trained["models_dir"])
        assert isinstance(k_means[-1], KMeans)
        assert k_means.predict(decks["deck"]).tolist() == decks["cluster"].tolist()


def test_train_stores_as_many_clusters_as_are_asked_for(trained):
    pm.train("no-deal", model="mean", count=600, k=4, data_dir=trained["data_dir"])
    assert len(pm.clusters("no-deal")) == 4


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
    ("name", "harm", "cause"),
    [
        ("score.onnx", lambda text: text[:-5], "damaged"),
        ("card.json", lambda text: text[:50], "damaged"),
        ("card.json", lambda text: b"[" * 100_000, "damaged"),
        ("card.json", lambda text: text.replace(b'"coverage": 0.8', b'"coverage": 0.9'), "damaged"),
        ("card.json", lambda text: text.replace(b'"format_version": 5', b'"format_version": 6'), "format version 6"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(trained, name, harm, cause):
    shutil.copytree(trained["models_dir"], "models")
    path = Path("models/aces-up", name)
    path.write_bytes(harm(path.read_bytes()))
    message = run("predict", "--game", "aces-up", "--seed", 1, "--model", "features", code=2).stderr
    assert str(path) in message
    assert cause in message


def test_a_model_can_be_read_while_it_is_replaced(trained):
    game = game_named("no-deal")
    versions = [Choice(trained["models_dir"], FEATURES).find(game), store.open_shipped(game, FEATURES)]
    folder = Path("models/no-deal")
    shutil.copytree(trained["models_dir"] / "no-deal", folder)
    done = threading.Event()

    def keep_replacing():
        while not done.is_set():
            for version in versions:
                store.save(folder, version.card, version.contents)
                done.wait(0.005)

    writer = threading.Thread(target=keep_replacing)
    writer.start()
    try:
        found = [Choice().find(game) for _ in range(150)]
    finally:
        done.set()
        writer.join()
    assert not any(stored.source == "shipped" for stored in found)
    assert all(stored.contents in [version.contents for version in versions] for stored in found)
    assert len({stored.card["training"]["seed"] for stored in found}) == 2


def test_what_training_reports_is_what_it_measured(trained):
    card = Choice(trained["models_dir"], FEATURES).find(game_named("no-deal")).card
    decks = pm.load_dataset("no-deal", data_dir=trained["data_dir"])
    train, check = (decks[decks["split"] == split] for split in ("train", "validation"))
    assert [card["training"][split] for split in ("train", "validation")] == [len(train), len(check)]
    selection = card["selections"]["expected_length"]
    pipeline = pm.load_pipeline("no-deal", models_dir=trained["models_dir"])
    kept = pipeline.score(check["deck"], check["expected_length"])
    assert max(candidate["r2"] for candidate in selection["candidates"]) == pytest.approx(kept, abs=1e-4)
    part = train.head(len(train) // 4)
    anew = clone(pipeline).fit(part["deck"], part["expected_length"]).score(check["deck"], check["expected_length"])
    assert [tuple(point.values()) for point in selection["learning_curve"]][-2:] == [
        (len(part), pytest.approx(anew, abs=2e-3)),
        (len(train), pytest.approx(kept, abs=1e-4)),
    ]
    calibration = decks[decks["split"] == "calibration"]
    predicted = pm.predict(calibration, "no-deal", model="features", models_dir=trained["models_dir"])
    inside = predicted["expected_length"].between(predicted["expected_length_low"], predicted["expected_length_high"])
    assert 0.8 + 0.8 / len(calibration) ** 0.5 < inside.mean() < 0.97  # With 30 decks a tenth, each must aim high.


def test_clusters_describe_their_decks(trained):
    decks = pm.load_dataset("no-deal", split="train", data_dir=trained["data_dir"])
    members = decks.groupby(pm.predict(decks, "no-deal", truth=False, models_dir=trained["models_dir"])["cluster"])
    table = pm.clusters("no-deal", **trained)
    assert table["size"].tolist() == members.size().tolist()
    assert table["mean"].tolist() == pytest.approx(members["expected_length"].mean().tolist())
    for row in table.itertuples():
        for line in row.description:
            level, here, usual = re.fullmatch(r".*: (.*) \((.*) against (.*)\)", line).groups()
            assert level == "about average" or ("high" in level) == (float(here) > float(usual))


def test_training_is_the_same_on_any_number_of_threads_and_leaves_each_task_one(trained):
    pm.train("no-deal", count=1000, data_dir=trained["data_dir"], jobs=1, pipelines=False, models_dir="one")
    pm.train("no-deal", count=1000, data_dir=trained["data_dir"], jobs=3, pipelines=False, models_dir="three")
    assert Path("one/no-deal/card.json").read_bytes() == Path("three/no-deal/card.json").read_bytes()
    with threadpool_limits(2), fitting_workers(2) as on:
        assert {pool["num_threads"] for pool in on.run(threadpool_info)} == {1}


def test_without_pytorch_training_a_network_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install '.[network]'" in run("train", "--model", "network", code=2).stderr


@pytest.mark.parametrize("version", sorted((HERE / "stored").glob("format-?")), ids=lambda path: path.name)
@pytest.mark.parametrize("game", ["aces-up", "no-deal"])
def test_everything_ever_stored_still_opens(version, game):
    table = pm.load_dataset(game, data_dir=HERE / "stored" / "format-1" / "data")
    pd.testing.assert_frame_equal(table, pm.label(game, 200), rtol=1e-5)
    expected = [json.loads(line) for line in (version / f"{game}.jsonl").read_text("utf-8").splitlines()]
    predicted = pm.predict(table.head(3), game, explain=True, models_dir=version / "models")
    for old, new in zip(expected, predicted.to_dict("records"), strict=True):
        as_released(old, new)
    assert len(pm.clusters(game, models_dir=version / "models")) > 1


def test_a_pipeline_of_format_1_still_predicts():
    models = HERE / "stored" / "format-1-pipelines"
    expected = json.loads((models / "score.json").read_text("utf-8"))
    assert pm.load_pipeline(models_dir=models).predict(list(expected)) == pytest.approx(
        list(expected.values()), abs=1e-4
    )


@pytest.mark.parametrize("version", ["format-4", "format-5"])
def test_the_pipelines_of_later_formats_still_predict(monkeypatch, version):
    stored = HERE / "stored" / version
    card = json.loads((stored / "models" / "aces-up.mine" / "card.json").read_text("utf-8"))
    monkeypatch.setattr(pickles, "version", card["versions"].get)  # Another scikit-learn would refuse a user's model.
    pm.trust(stored / "models" / "aces-up.mine")
    decks = pm.read_decks(seed=0, count=3)["deck"]
    for model, expected in json.loads((stored / "pipelines.json").read_text("utf-8")).items():
        pipeline = pm.load_pipeline("aces-up", "score", model=model, models_dir=stored / "models")
        assert pipeline.predict(decks) == pytest.approx(expected)


def test_the_pickled_pipelines_of_format_2_still_predict():
    models = HERE / "stored" / "format-2-pipelines"
    for target, expected in json.loads((models / "predictions.json").read_text("utf-8")).items():
        pipeline = pm.load_pipeline("aces-up", target, models_dir=models)
        assert pipeline.predict(list(expected)) == pytest.approx(list(expected.values()), abs=1e-4)
    with pytest.raises(pm.ModelError, match="gave no chances: train it again"):
        pm.predict(seed=1, game="aces-up", chances=True, models_dir=models)


def test_a_rules_model_of_format_2_still_predicts_but_never_against_its_exact_score():
    models = HERE / "stored" / "format-2-rules"
    expected = [json.loads(line) for line in (models / "aces-up.jsonl").read_text("utf-8").splitlines()]
    predicted = pm.predict([row["deck"] for row in expected], "aces-up", explain=True, models_dir=models)
    for old, new in zip(expected, predicted.to_dict("records"), strict=True):
        as_released(old | {"best_score_high": min(old["best_score_high"], float(old["score"]))}, new)
    table = pm.predict(seed=99, count=3000, game="aces-up", truth=False, models_dir=models)
    assert (table["best_score_high"] <= table["score_predicted"]).all()
    assert set(table.query("score_predicted == 0")["winnable_predicted"]) == {1}


def test_a_question_of_a_later_release_is_named():
    game = game_named("patience")
    stored = store.open_shipped(game, RULES)
    rules = stored.read("rules.json").replace(b'"rank"', b'"phase of the moon"')
    Path("models").mkdir()
    store.save(Path("models/patience.rules"), stored.card, {"rules.json": rules})
    with pytest.raises(pm.ModelError, match=r"phase of the moon.*upgrade"):
        pm.predict(seed=1)


def test_a_target_that_never_varies_has_no_r2():
    pack = {"suits": 1}
    pm.dataset("aces-up", 600, load=False, **pack)
    pm.train("aces-up", **pack)
    assert pm.evaluate("aces-up", **pack)["r2"].isna().all()
    assert "is the same on all" in Path("reports/report.html").read_text(encoding="utf-8")
