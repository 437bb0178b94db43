"""A user's own estimator, kept and served as ours are."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import ensemble, feature_selection, linear_model, neighbors, neural_network, preprocessing, svm
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning import store
from patience_ml.learning.rules.model import PilesModel
from patience_ml.report import figures
from tests.conftest import HERE, rows, run

LINE = """
from pathlib import Path
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
import patience_ml as pm

Path("ran").touch()
LAST = 12

def kings(cards):
    return sum(card[0] == "K" for card in cards[-LAST:])

class Line(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.ridge_ = Ridge().fit(X, y)
        return self
    def predict(self, X):
        return self.ridge_.predict(X)

extra = {"kings": kings, "top": lambda cards: cards[0][0] == "A", "bottom": lambda cards: cards[-1][0] == "A"}
model = make_pipeline(pm.DeckFeatures("patience", ["unmet"], extra=extra), Line())
"""


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "data"
    pm.dataset("patience", 1500, data_dir=folder, load=False)
    return folder


@pytest.fixture(autouse=True)
def _a_dataset_and_quick_reports(decks, _in_an_empty_folder, monkeypatch):
    shutil.copytree(decks, "data")
    monkeypatch.setattr(figures, "evaluation_figures", lambda *_: [])
    monkeypatch.setattr(PilesModel, "prove", lambda *_: {})


def predicted(model, **options):
    return pm.predict(seed=1, count=20, model=model, truth=False, **options)["score_predicted"].tolist()


def test_the_example_is_trained_judged_and_served():
    example = HERE.parent / "examples" / "forest.py"
    assert "patience.forest" in run("train", "--model", example).stdout
    assert "Against the features model" in " ".join(run("evaluate", "--model", example).stdout.split())
    [row] = rows("predict", "--seed", 7, "--model", example, "--chances")
    assert (row["model"], sum(row["score_chances"])) == ("forest", pytest.approx(1))
    assert row["score_low"] < row["score_predicted"] < row["score_high"]
    assert pm.load_pipeline(model=example).predict([row["deck"]]) == pytest.approx([row["score_predicted"]], abs=1e-3)
    assert rows("predict", "--seed", 7)[0]["models"] == "shipped"


def test_a_search_keeps_its_best_parameters_and_finds_its_decks_however_deep():
    choices = [pm.DeckFeatures("patience", [family]) for family in ("aces", "unmet")]
    search = GridSearchCV(make_pipeline("passthrough", linear_model.Ridge()), {"passthrough": choices}, cv=2)
    pm.train(model={"search": search})
    assert [path.name for path in Path("models").iterdir()] == ["patience.search"]
    assert pm.load_pipeline(model="search").best_params_["passthrough"].features == ["unmet"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.GradientBoostingRegressor(n_estimators=3),
        ensemble.RandomForestClassifier(3, max_depth=3),
        ensemble.StackingRegressor([("near", neighbors.KNeighborsRegressor()), ("svr", svm.SVR())], cv=2),
        make_pipeline(preprocessing.StandardScaler(), neural_network.MLPRegressor(hidden_layer_sizes=(3,), max_iter=3)),
        make_pipeline(feature_selection.SelectKBest(feature_selection.f_regression), linear_model.PoissonRegressor()),
        make_pipeline(make_column_transformer((preprocessing.SplineTransformer(), ["unmet"])), linear_model.Ridge()),
        make_pipeline(preprocessing.FunctionTransformer(np.sqrt), linear_model.Lasso()),
        RandomizedSearchCV(linear_model.Ridge(), {"alpha": stats.loguniform(1, 9)}, n_iter=2, cv=2, scoring="r2"),
        make_pipeline(pm.WalkFeatures(layers=(2,), passes=1), linear_model.Ridge()),
        pm.RuleLearner(),
    ],
    ids=lambda estimator: " ".join(str(estimator).split())[:60],
)
def test_any_estimator_opens_and_predicts_as_its_pipeline_does(estimator):
    pm.train("patience", model={"mine": estimator}, count=300)
    table = pm.predict(seed=1, count=5, model="mine", truth=False)
    pipeline = pm.load_pipeline(model="mine")
    if hasattr(pipeline, "predict_proba"):
        by_hand = pipeline.predict_proba(table["deck"]) @ pipeline.classes_
    else:
        by_hand = pipeline.predict(table["deck"]).clip(0, 48)
    assert table["score_predicted"].tolist() == pytest.approx(by_hand, abs=1e-3)


def test_the_difference_from_the_features_model_is_of_the_same_decks():
    pm.train(
        "patience", model=["ridge", {"aces": make_pipeline(pm.DeckFeatures(features="aces"), linear_model.Ridge())}]
    )
    scores = pm.evaluate("patience").query("target == 'score' and baseline.isna()").set_index("model")
    mine = scores.loc["aces"]
    assert mine["mae_difference"] == pytest.approx(mine["mae"] - scores["mae"]["features"])
    assert mine["r2_difference"] == pytest.approx(mine["r2"] - scores["r2"]["features"])
    assert 0 < mine["mae_difference_low"] < mine["mae_difference"] < mine["mae_difference_high"]


def test_a_colleague_needs_the_file_and_it_runs_only_when_named():
    Path("line.py").write_text(LINE, "utf-8")
    pm.train(model="line.py")
    expected = predicted("line.py")
    Path("ran").unlink()
    with pytest.raises(pm.ModelError, match=r"needs .*kings.*--model line\.py"):
        predicted("line")
    assert "line is not judged" in Path(pm.evaluate("patience").attrs["report"]).read_text("utf-8")
    assert not Path("ran").exists()
    shutil.copytree("models", "theirs/models")
    shutil.copy("line.py", "theirs")
    command = [
        sys.executable,
        "-m",
        "patience_ml",
        "predict",
        "--seed=1",
        "--count=20",
        "--model=line.py",
        "--format=json",
    ]
    printed = subprocess.check_output(command, cwd="theirs")
    assert [row["score_predicted"] for row in json.loads(printed)] == expected


def test_a_model_with_code_stays_in_the_report_until_it_is_trained_again():
    def its_row(**options):
        table = pm.evaluate("patience", **options).query("target == 'score' and model == 'line' and baseline.isna()")
        return table[["mae", "mae_difference"]].to_numpy().tolist()

    Path("line.py").write_text(LINE, "utf-8")
    pm.train(model="line.py")
    [judged] = its_row(model="line.py")
    assert its_row() == its_row() == [judged]
    assert "line (DeckFeatures, Line) misses" in Path("reports/report.html").read_text("utf-8")
    pm.train(model="line.py", count=500)
    assert its_row() == []


def test_functions_of_the_running_script_work_and_then_serve_as_its_file():
    Path("line.py").write_text(LINE.replace(LINE[LINE.index(', "top"') : LINE.index("}\nmodel")], ""), "utf-8")
    script = Path("line.py").read_text("utf-8") + (
        "pm.train(model={'line': model})\nprint(pm.predict(seed=1, count=20, model='line')['score_predicted'].tolist())"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == predicted("line.py")


def test_a_change_of_code_or_of_scikit_learn_is_refused_but_a_comment_is_not():
    Path("line.py").write_text(LINE, "utf-8")
    pm.train(model="line.py")
    expected = predicted("line.py")
    Path("line.py").write_text(f"# Mine.\n{LINE}", "utf-8")
    assert predicted("line.py") == expected
    Path("line.py").write_text(LINE.replace("LAST = 12", "LAST = 8"), "utf-8")
    with pytest.raises(pm.ModelError, match="changed since training"):
        predicted("line.py")
    for old, new, cause in [
        ("Line())", "Ridge())", "line.py has changed since"),
        ('["unmet"]', '["met"]', "line.py has changed since"),
        ("kings", "queens", "needs kings, which line.py does not define"),
    ]:
        Path("line.py").write_text(LINE.replace(old, new), "utf-8")
        with pytest.raises(pm.ModelError, match=cause):
            predicted("line.py")
    stored = store.find(game_named("patience"), None, "line")
    store.save(stored.folder, {**stored.card, "versions": {"scikit-learn": "1.2.0"}}, stored.contents)
    with pytest.raises(pm.ModelError, match=r"saved by scikit-learn 1\.2\.0"):
        predicted("line.py")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("rules.py", LINE, "one of our models"),
        ("ranks-9.py", LINE, "do not begin with ranks-"),
        ("My Model.py", LINE, "small letter"),
        ("line.py", "forest = 1", "defines no `model`"),
        ("line.py", "model = (", "does not run: SyntaxError"),
        ("line.py", "raise SystemExit(1)", "does not run"),
        ("line.py", "model = 5", "must be a scikit-learn estimator"),
        ("line.py", LINE.replace("Ridge().fit", "Ridge(-1).fit"), "failed to learn score.*alpha"),
        ("line.py", LINE.replace('"patience", ["unmet"]', '"no-deal", []'), "reads decks of no-deal"),
    ],
)
def test_a_bad_file_is_named_and_loses_nothing(name, text, cause):
    pm.train("patience", model={"line": linear_model.Ridge()}, count=300)
    before = {path: path.read_bytes() for path in Path("models").glob("*/*")}
    Path(name).write_text(text, "utf-8")
    with pytest.raises(pm.SettingError, match=cause):
        pm.train("patience", model=name)
    assert before == {path: path.read_bytes() for path in Path("models").glob("*/*")}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (linear_model.Ridge(), "needs a name"),
        ([linear_model.Ridge()], "needs a name"),
        ({"../up": linear_model.Ridge()}, "will not do"),
        ("nowhere.py", "nowhere.py does not run: FileNotFoundError"),
        ({"mine": make_pipeline(pm.DeckFeatures(extra={"size": lambda cards: 1}), linear_model.Ridge())}, "with def"),
    ],
)
def test_what_could_not_be_kept_is_refused_before_training(model, cause):
    with pytest.raises(pm.SettingError, match=cause):
        pm.train(model=model)
    assert not Path("models").exists()
