"""One table of models, from one run, on decks that none can have seen."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import patience_ml as pm
from patience_ml.learning.rules.model import PilesModel
from patience_ml.report import figures
from tests.conftest import rows, run

PEEKING = """
from sklearn.base import BaseEstimator, RegressorMixin
import patience_ml as pm

class Peek(RegressorMixin, BaseEstimator):
    def __init__(self, reader=None):
        self.reader = reader
    def fit(self, X, y):
        self.scores_ = dict(pm.load_dataset()[["deck", "score"]].values)
        return self
    def predict(self, X):
        return [self.scores_.get(deck, 13) for deck in X]

model = Peek(pm.DeckFeatures())
"""


class Fragile(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return [1 / (not Path("broken").exists())] * len(X)


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranking") / "data"
    pm.dataset("patience", 3000, data_dir=folder, load=False)
    return folder


@pytest.fixture(autouse=True)
def _two_models_and_quick_reports(decks, _in_an_empty_folder, monkeypatch):
    shutil.copytree(decks, "data")
    monkeypatch.setattr(figures, "evaluation_figures", lambda *_: [])
    monkeypatch.setattr(PilesModel, "prove", lambda *_: {})
    pm.train(model={name: make_pipeline(pm.DeckFeatures(features=name), Ridge()) for name in ("aces", "unmet")})


def on_the_page():
    [table] = re.findall(r'<table class="ranking">(.*?)</table>', Path("reports/report.html").read_text("utf-8"), re.S)
    return [re.findall(r"<td>(.*?)</td>", row) for row in table.split("<tr>")[2:]]


def test_every_stored_model_is_ranked_on_the_same_decks_in_every_form():
    table = pm.evaluate("patience").query("target == 'score'")
    order = ["rules", "network", "features", "unmet", "baseline", "aces"]
    assert (table["model"].tolist(), table["rank"].tolist()) == (order, [1, 2, 3, 4, 5, 6])
    assert table["mae"].is_monotonic_increasing
    assert set(table["decks"]) == {300}
    scores = table.set_index("model")
    others = scores.drop("features")
    for name in ("mae", "r2"):
        assert others[f"{name}_difference"].tolist() == pytest.approx(others[name] - scores[name]["features"])
    assert others["verdict"][["rules", "aces", "baseline"]].tolist() == ["better", "worse", "worse"]
    assert [(cells[1].split()[0], float(cells[2])) for cells in on_the_page()] == list(scores["mae"].round(3).items())
    command = ["evaluate", "--game", "patience", "--model", "aces", "--model", "unmet"]
    named = ["features", "unmet", "baseline", "aces"]
    assert re.findall(r"^\d +(\w+)", run(*command).stdout, re.MULTILINE) == named
    for found in (rows(*command), list(csv.DictReader(io.StringIO(run(*command, "--format", "csv").stdout)))):
        assert [(row["model"], float(row["mae"])) for row in found[:4]] == list(scores["mae"][named].items())


def test_one_named_model_leads_its_rows():
    assert pm.evaluate("patience", model="aces", target="score")["model"].tolist() == ["aces", "features", "baseline"]


@pytest.mark.parametrize("options", [{}, {"seed": 0, "count": 300}])
def test_a_model_that_reads_the_dataset_gains_nothing(options):
    Path("peek.py").write_text(PEEKING, "utf-8")
    pm.train(model="peek.py", target="score")
    [r2] = pm.evaluate(model="peek", **options).query("model == 'peek'")["r2"]
    assert r2 < 0.01
    extra = {"peek": pm.load_pipeline(model="peek")}
    table = pm.evaluate("patience", model="features", target="score", extra=extra, extra_count=200, **options)
    assert table.set_index("model")["r2"]["peek"] < 0.01
    assert set(table["origin"]) == {"decks of seed 0 that no dataset holds"}


def test_no_row_is_carried_over_from_an_earlier_run():
    pm.evaluate(model="aces", seed=1, count=30)
    shutil.rmtree("models/patience.unmet")
    Path("models/patience.aces/score.pickle").write_bytes(b"cut")
    table = pm.evaluate("patience", seed=2, count=50)
    [reason] = table.query("model == 'aces'")["reason"]
    assert "score.pickle is damaged" in reason
    assert [cells[1].split()[0] for cells in on_the_page()] == ["rules", "network", "features", "baseline"]
    assert "aces is not judged" in Path("reports/report.html").read_text("utf-8")


def test_a_model_that_fails_is_named_and_stops_no_other():
    pm.train("patience", model={"fragile": Fragile()}, count=300)
    Path("broken").touch()
    table = pm.evaluate("patience", seed=1, count=20, target="score").set_index("model")
    assert "ZeroDivisionError" in table["reason"]["fragile"]
    assert table["rank"].count() == 6
    named = pm.evaluate(model=["fragile", "aces"], target="score").set_index("model")
    assert named["rank"].isna().to_dict() == {"features": False, "baseline": False, "aces": False, "fragile": True}
    with pytest.raises(pm.SettingError, match="ZeroDivisionError"):
        pm.evaluate(model="fragile")


def test_naming_a_users_model_makes_only_the_ranking_again(monkeypatch):
    pm.evaluate("patience", seed=1, count=20)
    section = Path("reports/patience/evaluation.json").read_bytes()
    assert "from a later run" not in Path("reports/report.html").read_text("utf-8")
    monkeypatch.setattr(PilesModel, "guess", None)
    pm.evaluate(model=["aces"])
    assert "from a later run" in Path("reports/report.html").read_text("utf-8")
    assert Path("reports/patience/evaluation.json").read_bytes() == section
    assert [cells[1].split()[0] for cells in on_the_page()] == ["features", "baseline", "aces"]
    assert json.loads(Path("reports/patience/ranking/ranking.json").read_text("utf-8"))["decks"] == 300
