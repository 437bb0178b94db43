"""A user's own estimator, kept and served as ours are."""

import json
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import cluster, ensemble, feature_selection, linear_model, neighbors, neural_network, preprocessing, svm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning import store
from patience_ml.learning.choice import Choice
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
LOCK = threading.Lock()


class Centre(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.means_ = X.mean()
        return self

    def transform(self, X):
        return X - self.means_


def late(cards, rank):
    return sum(card[0] == rank for card in cards[-12:])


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
    assert re.search(r"\n\d +forest .* to .*(worse|too close)", run("evaluate", "--model", example).stdout)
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
        ensemble.HistGradientBoostingRegressor(max_iter=3, categorical_features=["dead_deals"]),
        make_pipeline(Centre(), linear_model.Ridge()),
        make_pipeline(cluster.FeatureAgglomeration(8), linear_model.Ridge()),
        RandomizedSearchCV(
            neighbors.KNeighborsRegressor(), {"n_neighbors": stats.randint(2, 6)}, n_iter=2, cv=KFold(2)
        ),
        make_pipeline(preprocessing.KBinsDiscretizer(3, strategy="uniform"), neighbors.KNeighborsRegressor()),
        make_pipeline(pm.DeckFeatures(features="aces", extra={"kings": partial(late, rank="K")}), linear_model.Ridge()),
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


def in_a_new_process(model):
    command = [sys.executable, "-m", "patience_ml", "predict", "--seed=1", "--count=20", "--no-truth", "--format=json"]
    return [row["score_predicted"] for row in json.loads(subprocess.check_output([*command, "--model", model]))]


def test_a_model_is_stored_whole_with_its_neighbours_and_its_file_is_not_run_again():
    Path("mine").mkdir()
    Path("mine/counts.py").write_text("def queens(cards):\n    return cards.index('QH')\n", "utf-8")
    text = "import counts\n" + LINE.replace('"kings": kings', '"kings": kings, "queen": lambda c: counts.queens(c)')
    Path("mine/line.py").write_text(text, "utf-8")
    pm.train(model="mine/line.py")
    Path("ran").unlink()
    expected = predicted("mine/line.py")
    Path("mine/counts.py").write_text("def queens(cards):\n    return cards.index('QS')\n", "utf-8")
    with pytest.raises(pm.ModelError, match=r"counts\.py has changed since"):
        predicted("mine/line.py")
    shutil.rmtree("mine")
    assert in_a_new_process("line") == expected
    assert not Path("ran").exists()


def test_a_scripts_lambdas_and_helpers_are_stored_too():
    Path("counts.py").write_text(LINE, "utf-8")
    script = """
import counts, patience_ml as pm
counts.extra["second"] = lambda cards: cards[1][0] == "A"
pm.train(model={"line": counts.model})
print(pm.predict(seed=1, count=20, model="line", truth=False)["score_predicted"].tolist())
"""
    expected = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    Path("counts.py").rename("line.py")
    assert predicted("line") == expected
    with pytest.raises(pm.ModelError, match=r"not trained from line\.py"):
        predicted("line.py")


@pytest.mark.parametrize("decorator", ["cache", "lru_cache(8)"])
def test_a_cached_function_is_stored_too(decorator):
    cached = f"""
import functools

@functools.{decorator}
def count(cards):
    return count(cards[1:]) + (cards[0][0] == "K") if cards else 0

def kings(cards):
    return count(tuple(cards[-LAST:]))

class Line"""
    Path("line.py").write_text(LINE, "utf-8")
    Path("cached.py").write_text(LINE.replace("class Line", cached) + "pm.train(model={'script': model})", "utf-8")
    subprocess.run([sys.executable, "cached.py"], check=True)
    pm.train(model=["line.py", "cached.py"])
    Path("cached.py").unlink()
    assert predicted("cached") == predicted("script") == predicted("line")


def test_a_neighbour_that_is_imported_inside_a_function_is_refused_with_the_cure():
    Path("helper.py").touch()
    Path("line.py").write_text(LINE.replace("    return sum(", "    import helper\n    return sum("), "utf-8")
    with pytest.raises(pm.SettingError, match=r"'helper' \(line.py, line 12\).*import it at the top"):
        pm.train(model="line.py")
    script = "import line, patience_ml as pm; pm.train(model={'line': line.model})"
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False).stderr
    assert "kings imports your file helper only when it runs: import it at the top" in errors
    assert not Path("models/patience.line/card.json").exists()


def test_a_run_that_fails_says_what_it_stored_and_where_the_users_code_raised():
    Path("line.py").write_text(LINE, "utf-8")
    Path("bad.py").write_text(LINE.replace("Ridge().fit(X, y)", "{}['nosuch']"), "utf-8")
    errors = " ".join(run("train", "--model", "line.py", "--model", "bad.py", code=2).stderr.split())
    assert f"Stored {Path('models/patience.line')}." in errors
    assert "KeyError: 'nosuch' (bad.py, line 16)" in errors


def test_a_model_is_said_to_be_capped_at_the_cover_bound():
    options = {"model": "features", "shipped": True, "seed": 1, "count": 20, "reports_dir": None}
    methods = pm.evaluate("no-deal", **options).query("model == 'features'").set_index("target")["method"]
    assert methods["best_length"].endswith(", capped at the cover bound")
    assert "capped" not in methods["expected_length"]


def test_a_change_of_code_is_refused_but_a_comment_is_not():
    Path("line.py").write_text(LINE, "utf-8")
    pm.train(model="line.py")
    expected = predicted("line.py")
    Path("line.py").write_text(f"# Mine.\n\n{LINE}", "utf-8")
    assert predicted("line.py") == expected
    for old, new in [
        ("LAST = 12", "LAST = 8"),
        ("Line())", "Ridge())"),
        ('"kings": kings', '"kings": len'),
        ("=", "("),
    ]:
        Path("line.py").write_text(LINE.replace(old, new), "utf-8")
        with pytest.raises(pm.ModelError, match=r"line\.py has changed since"):
            predicted("line.py")
        assert predicted("line") == expected


def test_another_python_another_scikit_learn_or_a_missing_library_is_named():
    Path("line.py").write_text(LINE, "utf-8")
    pm.train("patience", model=["line.py", {"plain": linear_model.Ridge()}], count=300)
    assert "Python" not in Choice(model="plain").find(game_named("patience")).card["versions"]
    stored = Choice(model="line").find(game_named("patience"))
    for name in ("Python", "scikit-learn"):
        assert name in stored.card["versions"]
        store.save(stored.folder, {**stored.card, "versions": {name: "1.2.0"}}, stored.contents)
        with pytest.raises(pm.ModelError, match=rf"saved by {name} 1\.2\.0"):
            predicted("line")
    store.save(stored.folder, stored.card, dict.fromkeys(stored.contents, b"cabsent_boost\nModel\n."))
    pm.trust(stored.folder)
    with pytest.raises(pm.ModelError, match="needs the library absent_boost"):
        predicted("line")


def test_a_file_with_the_name_of_one_of_ours_does_not_answer_with_ours():
    Path("rules.py").write_text(LINE, "utf-8")
    assert "rename the file" in run("predict", "--seed", 1, "--model", "rules.py", code=2).stderr


def test_a_control_of_a_users_model_opens():
    Path("line.py").write_text(LINE, "utf-8")
    pm.train(model="line.py", shuffle_labels=True)
    [r2] = pm.evaluate(model="control", target="score").query("model == 'control'")["r2"]
    assert r2 < 0.05


def test_one_target_is_fitted_alone_and_its_validation_r2_is_printed():
    Path("line.py").write_text("from sklearn.linear_model import Ridge\nmodel = Ridge()", "utf-8")
    printed = run("train", "--model", "line.py", "--target", "best_score").stdout
    check = pm.load_dataset(split="validation")
    r2 = pm.load_pipeline(model="line").score(check["deck"], check["best_score"])
    assert f"(validation R² {r2:.3f} for best_score)" in " ".join(printed.split())
    assert [path.name for path in Path("models").glob("*/*.pickle")] == ["best_score.pickle"]
    assert re.search(r"best score.*\n\d +line ", run("evaluate", "--model", "line").stdout, re.DOTALL)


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
        ({"baseline": linear_model.Ridge()}, "one of our models"),
        (
            {"mine": make_pipeline(pm.DeckFeatures(extra={"a": lambda cards, lock=LOCK: 1}), linear_model.Ridge())},
            "failed to be stored.*lock",
        ),
    ],
)
def test_what_could_not_be_kept_is_refused_before_training(model, cause):
    with pytest.raises(pm.SettingError, match=cause):
        pm.train(model=model)
    assert not Path("models").exists()
