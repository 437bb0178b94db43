"""Users' own models and features."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import patience_ml as pm
from patience_ml.datasets import BEYOND_DATASETS, LabelledDecks, labelled_table
from patience_ml.games.catalogue import game_named
from patience_ml.learning import train as training
from patience_ml.learning.rules.model import PilesModel
from patience_ml.learning.walk import untrained_walk
from patience_ml.report import figures
from tests.conftest import DEAL_1

PATIENCE = game_named("patience")
FITTED_ON = set()


class Spy(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        FITTED_ON.update(X)
        return self

    def transform(self, X):
        return X


class Unsure(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), np.nan)


@pytest.fixture(autouse=True)
def _no_figures_or_proofs(monkeypatch):
    monkeypatch.setattr(figures, "evaluation_figures", lambda *_: [])
    monkeypatch.setattr(PilesModel, "prove", lambda *_: {})


def unseen(seed, count):
    return labelled_table(PATIENCE, seed, BEYOND_DATASETS, count).to_pandas()


def evaluate(**options):
    return pm.evaluate("patience", model="features", jobs=1, **options)


@pytest.mark.parametrize("seed", [None, 0])
def test_an_extra_model_is_neither_fitted_nor_calibrated_on_a_test_deck(monkeypatch, seed):
    decks = pm.dataset("patience", 400)
    calibrated_on = set()
    calibrate = training.calibrate

    def spying(model, held_out):
        calibrated_on.update(PATIENCE.pack.texts(held_out.inputs.decks))
        return calibrate(model, held_out)

    monkeypatch.setattr(training, "calibrate", spying)
    FITTED_ON.clear()
    spy = make_pipeline(Spy(), pm.DeckFeatures("patience", ["unmet"]), Ridge())
    # Seed 0 is the dataset's own, so its training decks would be test decks here.
    fresh = {} if seed is None else {"seed": seed, "count": 30, "extra_count": 200}
    [row, _] = evaluate(extra={"spy": spy}, **fresh).query("predictor == 'extra'").itertuples()
    tests = set(unseen(0, 40 if seed is None else 30)["deck"])
    assert (row.decks, row.training_decks) == (len(tests), len(FITTED_ON))
    assert calibrated_on
    assert not tests & (FITTED_ON | calibrated_on)
    assert not FITTED_ON & calibrated_on
    assert seed is not None or set(decks.query("split == 'train'")["deck"]) == FITTED_ON


def test_extra_models_are_scored_as_by_hand_reported_as_text_and_not_kept():
    decks = pm.dataset("patience", 500)
    train = decks.query("split == 'train'")
    tests = unseen(0, 50)
    names = pm.features()["name"]
    ridge = Ridge(300)
    scores = evaluate(extra={"<b>$ridge$</b>": ridge, "bayes": GaussianNB()})
    rows = scores.query("predictor == 'extra' and target == 'score'").set_index("model")
    by_hand = clone(ridge).fit(train[names], train["score"]).predict(tests[names]).clip(0, 48)
    mine = rows.loc["<b>$ridge$</b>"]
    assert mine["r2"] == pytest.approx(r2_score(tests["score"], by_hand), abs=1e-3)
    assert mine["r2_low"] < mine["r2"] < mine["r2_high"]
    assert 0.6 < mine["coverage"] <= 1
    bayes = GaussianNB().fit(train[names], train["score"])
    weighted = bayes.predict_proba(tests[names]) @ bayes.classes_
    assert rows["r2"]["bayes"] == pytest.approx(r2_score(tests["score"], weighted), abs=1e-3)
    assert not hasattr(ridge, "coef_")
    assert {path.name for path in Path().iterdir()} == {"data", "reports"}
    page = Path("reports/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$ridge$&lt;/b&gt;" in page
    written = json.loads(Path("reports/patience/ranking/ranking.json").read_text(encoding="utf-8"))
    assert next(row["r2"] for row in written["rows"] if row["model"] == mine.name) == mine["r2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extra": Ridge()}, "names and estimators"),
        ({"extra": {"mine": Ridge}}, r"give Ridge\(\)"),
        ({"extra": {"mine": pm.Normaliser()}}, "'mine' must be a scikit-learn estimator"),
        ({"extra": {1: Ridge()}}, "is some text"),
        ({"extra": {"mine": Ridge(alpha=-1)}}, "'mine'.*failed to learn score.*alpha"),
        ({"extra": {"mine": Unsure()}}, "'mine'.*one finite number a deck"),
        ({"extra": None}, "there are none"),
    ],
)
def test_a_bad_extra_model_is_named(options, cause):
    with pytest.raises(pm.SettingError, match=cause):
        evaluate(seed=1, count=10, extra_count=200, **options)


@pytest.mark.parametrize("wrap", [lambda frozen: frozen, lambda frozen: make_pipeline(pm.Normaliser(), frozen)])
def test_an_estimator_that_may_have_seen_the_test_decks_is_refused(wrap):
    tests = pm.label("patience", 50, seed=1)
    cheat = KNeighborsRegressor(1).fit(tests[pm.features()["name"]], tests["score"])
    with pytest.raises(pm.SettingError, match="may have seen the test decks"):
        evaluate(seed=1, count=50, extra={"cheat": wrap(FrozenEstimator(cheat))})


def test_a_target_is_fitted_once_and_alone_has_rows(monkeypatch):
    fitted = []
    monkeypatch.setattr(Unsure, "fit", lambda self, X, y: fitted.append(y.max()))
    monkeypatch.setattr(Unsure, "predict", lambda self, X: np.zeros(len(X)))
    options = {"seed": 1, "count": 20, "extra_count": 200}
    table = pm.evaluate(target="winnable", extra={"mine": Unsure()}, **options)
    assert (fitted, set(table["target"]), set(table["game"])) == ([1], {"winnable"}, {"patience"})
    with pytest.raises(pm.SettingError, match="one of score, best_score, winnable, not 'length'"):
        evaluate(target="length", seed=1)


def test_a_rule_learner_is_judged_on_the_score_alone():
    options = {"extra": {"mine": pm.RuleLearner()}, "seed": 1, "count": 50, "extra_count": 400}
    [row] = evaluate(**options).query("predictor == 'extra'").itertuples()
    assert (row.target, row.exact, row.training_decks) == ("score", 1, 300)
    with pytest.raises(pm.SettingError, match="can predict score, and not best_score"):
        evaluate(target="best_score", **options)


def test_a_users_learning_curve_is_drawn_beside_ours():
    decks = pm.dataset("patience", 600)
    train, check = (decks[decks["split"] == split] for split in ("train", "validation"))
    axes = pm.plot.learning_curve(extra={"mine": Ridge(3000)}, ax=Figure().subplots())
    curves = {line.get_label(): dict(line.get_xydata().tolist()) for line in axes.lines}
    assert [name.split(" (shaded")[0] for name in curves] == [
        "rules model",
        "network",
        "features model",
        "mine (yours)",
    ]
    assert list(curves["mine (yours)"]) == [len(train) // 4, len(train)]
    names = pm.features()["name"]
    by_hand = Ridge(3000).fit(train[names], train["score"]).score(check[names], check["score"])
    assert curves["mine (yours)"][len(train)] == pytest.approx(by_hand, abs=1e-3)
    assert by_hand > 0


def first_value(cards):
    return cards.pop(0)


def test_a_users_function_joins_the_features():
    own = {"late": lambda cards: cards.index("KH"), "red top": lambda cards: cards[0][1] in "DH"}
    features = clone(pm.DeckFeatures("patience", ["unmet"], extra=own)).set_output(transform="pandas")
    [row] = features.fit_transform([DEAL_1]).to_dict("records")
    [[unmet]] = pm.DeckFeatures("patience", ["unmet"]).transform([DEAL_1])
    assert row == {"unmet": unmet, "late": 14, "red top": 1}
    twice = pickle.loads(pickle.dumps(pm.DeckFeatures("no-deal", [], extra={"a": first_value, "b": first_value})))
    assert twice.transform([DEAL_1]).tolist() == [[11, 11]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extra": {"top": first_value}}, "'top' must return one number, and gave 'JD'"),
        ({"extra": {"unmet": len}}, "already has a feature 'unmet'"),
        ({"extra": [len]}, "names and functions"),
        ({"features": ["unmet", len]}, "extra="),
    ],
)
def test_a_bad_feature_is_named(options, cause):
    with pytest.raises(pm.SettingError, match=cause):
        pm.DeckFeatures(**options).fit_transform([DEAL_1])


def test_the_public_walk_is_learned_from_the_datasets_walks():
    decks = LabelledDecks.of(PATIENCE, [labelled_table(PATIENCE, 3, 0, 200)])
    forecast = untrained_walk(PATIENCE.subject.features, len(decks)).fit(decks.features, decks.labels["walk"])
    ours = forecast.transform(decks.features)
    public = pm.WalkFeatures().set_output(transform="pandas").fit_transform(pd.Series(decks.texts.to_pylist()))
    np.testing.assert_array_equal(public, ours)
    np.testing.assert_allclose(public.filter(like="predicted_step_").sum(axis=1), public["predicted_steps"], atol=1e-4)
    with pytest.raises(pm.SettingError, match="no walk"):
        pm.WalkFeatures("no-deal").fit([DEAL_1])


def test_a_short_pack_needs_no_model_of_ours():
    options = {"ranks": 7, "extra": {"mine": Ridge()}, "extra_count": 400, "target": "score"}
    scores = pm.evaluate("patience", seed=1, count=100, **options)
    assert scores["predictor"].tolist() == ["extra", "baseline"]
    assert scores["r2"][0] > scores["r2"][1]
    assert len(pm.plot.ladder(scores, ax=Figure().subplots()).patches) == 2
    [line] = pm.plot.learning_curve(ax=Figure().subplots(), **options).lines
    assert line.get_label() == "mine (yours)"
    assert not list(Path().iterdir())
