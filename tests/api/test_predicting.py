"""The shipped models, and which model answers."""

import io
import json
import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import patience_ml as pm
from patience_ml import _kernels
from patience_ml.games import players, position
from patience_ml.learning import metrics
from tests.conftest import DEAL_1, HERE, reference, rows, run

GAMES = ["patience", "aces-up", "aces-up-app", "no-deal"]
SHIPPED = Path(pm.__file__).parent / "_models"


@cache
def labelled(game):
    return pm.label(game, 1500 if game == "no-deal" else 4000, seed=77)


@pytest.mark.parametrize(
    ("game", "model", "count", "least"),
    [
        ("patience", "features", 4000, {"score": 0.39, "best_score": 0.42}),
        ("aces-up", "features", 4000, {"score": 0.33, "best_score": 0.45, "winnable": 0.82}),
        ("no-deal", "features", 1500, {"expected_length": 0.915, "best_length": 0.96}),
        ("patience", "network", 600, {"score": 0.995, "best_score": 0.955, "winnable": 0.965}),
        ("aces-up", "network", 600, {"score": 0.99, "best_score": 0.95, "winnable": 0.96}),
        ("no-deal", "network", 600, {"expected_length": 0.965, "best_length": 0.968}),
    ],
)
def test_the_shipped_models_on_fresh_decks(game, model, count, least):
    known = labelled(game).head(count)
    table = pm.predict(known["deck"], game, model=model, truth=False)
    assert set(zip(table["models"], table["model"], strict=True)) == {("shipped", model)}
    assert table["unusual"].mean() < 0.006
    for name, figure in least.items():
        true, predicted = known[name].to_numpy(float), table[f"{name}_predicted"].to_numpy()
        if name == "winnable":
            assert metrics.auc(true, predicted) > figure
            assert predicted.mean() == pytest.approx(true.mean(), abs=0.02)
            continue
        assert metrics.r2(true, predicted) > figure
        low, high = table[f"{name}_low"], table[f"{name}_high"]
        assert np.mean((low <= true) & (true <= high)) > 0.77
        assert (high - low).mean() < 3.5 * metrics.rmse(true, predicted)
        errors, wide = abs(true - predicted), high - low > np.median(high - low)
        assert errors[wide].mean() > errors[~wide].mean()
    if game == "no-deal":
        bounds = pm.DeckFeatures(game, ["cover_bound"]).transform(table)[:, 0]
        assert (table[["best_length_predicted", "best_length_low", "best_length_high"]].max(axis=1) <= bounds).all()


def test_the_shipped_network_of_the_apps():
    known = reference("aces_up_app")
    table = pm.predict([row["deck"] for row in known], "aces-up-app", truth=False)
    assert metrics.r2(np.array([float(row["best_score"]) for row in known]), table["best_score_predicted"]) > 0.9
    assert ((table["winnable_predicted"] > 0.5) == [row["best_score"] == "0" for row in known]).mean() > 0.9


def test_an_undecided_truth_says_so(monkeypatch):
    monkeypatch.setattr("patience_ml.games.patience.solver.PatienceSolver.budget", 10)
    [row] = rows("predict", "--game", "aces-up-app", "--deal", 1)
    assert row["best_score"] is row["winnable"] is None
    assert "undecided" in run("predict", "--game", "aces-up-app", "--deal", 1).stdout


def test_undecided_decks_are_counted_and_left_out_of_the_figures(monkeypatch):
    monkeypatch.setattr("patience_ml.games.patience.solver.PatienceSolver.budget", 3000)
    table = pm.evaluate("aces-up-app", seed=5, count=40).query("predictor == 'model'").set_index("target")
    solved = pm.solve(seed=5, count=40, game="aces-up-app", no_moves=True)
    assert table["undecided"].tolist() == pytest.approx([1 - solved["proven"].mean(), solved["winnable"].isna().mean()])
    assert table["undecided"].min() > 0
    proven = solved.query("proven")
    errors = pm.predict(proven, "aces-up-app", truth=False)["best_score_predicted"] - proven["best_score"]
    assert table["mae"]["best_score"] == pytest.approx(errors.abs().mean(), abs=1e-3)


def test_the_cards_expected_to_stay_are_those_that_do():
    right = []
    for row in pm.predict(seed=78, count=40, explain=True, truth=False, model="network").itertuples():
        end = pm.history(row.deck).iloc[-1]
        left = " ".join(end[f"pile_{n}"] for n in range(1, 5)).split()
        right.append([chance > 0.5 for chance in row.cards] == [card in left for card in row.deck.split()])
    assert np.mean(right) > 0.85


@pytest.mark.parametrize("game", GAMES)
def test_renaming_suits_changes_no_prediction(game):
    decks = pm.read_decks(seed=79, count=10)["deck"]
    first, second = (
        pm.predict(some, game, truth=False).drop(columns="deck")
        for some in (decks, decks.str.translate(str.maketrans("CDHS", "HSDC")))
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize(
    ("game", "model"), [*((game, "network") for game in GAMES), ("aces-up", "features"), ("aces-up", "rules")]
)
def test_predicting_without_the_truth_plays_nothing(game, model, monkeypatch):
    called = set()
    for kind in (_kernels.Step, _kernels.Kernel):
        monkeypatch.setattr(kind, "__call__", watched(kind.__call__, called))
    monkeypatch.setattr(players.Run, "__new__", forbidden)  # No player or solver works without one.
    for kind in position.Position.__subclasses__():
        monkeypatch.setattr(kind, "push", forbidden)
    pm.predict(DEAL_1, game, model=model, truth=False, explain=True)
    assert called <= {"features", "graph", "structure", "shuffle"}
    assert ("features" in called) == (game == "no-deal")
    with pytest.raises(AssertionError, match="played"):
        pm.predict(DEAL_1, game, model=model)


def watched(call, modules):
    def watcher(kernel, *arguments):
        modules.add(kernel.__module__.rpartition(".")[2])
        return call(kernel, *arguments)

    return watcher


def forbidden(*arguments):
    raise AssertionError("the game was played")


@pytest.mark.parametrize("game", GAMES)
def test_a_network_is_given_only_the_cards_and_no_deals_bound(game):
    card = json.loads((SHIPPED / f"{game}.network" / "card.json").read_text("utf-8"))
    assert [graph["takes"] for graph in card["graphs"]] == [
        ["decks", "cover_bound"] if game == "no-deal" else ["decks"]
    ]
    for seed in (3000, 5000):
        with pytest.raises(pm.SettingError, match=f"trained on seed {seed}"):
            pm.evaluate(game, model="network", seed=seed)


def test_the_shipped_models_are_small_and_name_no_path():
    contents = [path.read_bytes() for path in SHIPPED.rglob("*.*") if path.is_file()]
    assert sum(map(len, contents)) < 12_000_000
    assert not any(sign in content for content in contents for sign in (b"site-packages", b"patience_ml/", b'.py"'))


@pytest.mark.parametrize("model", ["network", "features"])
def test_constructed_decks_get_a_warning(model, caplog):
    by_rank = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"]
    packs = [by_rank, sorted(by_rank, key=lambda card: card[1])]
    assert pm.predict(packs, model=model)["unusual"].all()
    chathams = [row["deck"] for row in reference("no_deal")[:2]]
    assert pm.predict([*map(" ".join, packs), *chathams], "no-deal", model=model)["unusual"].all()
    assert "4 decks (the first is number 1) are unusual" in caplog.text


def test_a_models_own_training_decks_get_a_note(caplog):
    def is_noted(*decks, **options):
        caplog.clear()
        pm.predict(*decks, game="aces-up", truth=False, **options)
        return "was trained on" in caplog.text

    assert is_noted(seed=5000, model="network")
    assert is_noted(
        io.StringIO(f"{DEAL_1}\n{pm.read_decks(seed=3000, count=20_000)['deck'].iloc[-1]}"), model="network"
    )
    assert not is_noted(seed=0, count=10, model="network")
    stored = HERE / "stored"
    for split in ("train", "calibration", "test"):
        decks = pm.load_dataset("aces-up", split=split, data_dir=stored / "format-1" / "data").tail(8)
        assert is_noted(decks, models_dir=stored / "format-2" / "models") == (split != "test")


def test_which_model_answers():
    def answering(**options):
        return tuple(pm.predict(seed=1, game="aces-up", **options).loc[0, ["models", "model"]])

    assert answering() == ("shipped", "rules")
    for folder in ("aces-up", "aces-up.rules"):
        shutil.copytree(SHIPPED / folder, f"models/{folder}")
    features, network = str(Path("models/aces-up")), str(Path("models/aces-up.network"))
    assert answering() == (str(Path("models/aces-up.rules")), "rules")
    shutil.rmtree("models/aces-up.rules")
    assert answering() == (features, "features")
    assert answering(model="rules") == answering(shipped=True) == ("shipped", "rules")
    assert answering(model="network") == ("shipped", "network")
    shutil.copytree(SHIPPED / "aces-up.network", network)
    assert answering() == (network, "network")
    shutil.copytree(SHIPPED / "aces-up.rules", "models/aces-up.rules")
    assert answering()[1] == "rules"
    shutil.rmtree("models/aces-up.rules")
    assert answering(model="features") == (features, "features")
    assert answering(model="features", shipped=True) == ("shipped", "features")
    shutil.rmtree(features)
    Path(network).rename(features)
    with pytest.raises(pm.ModelError, match="of the network kind"):
        answering()


@pytest.mark.parametrize(
    "options",
    [{"ranks": 7}, {"any_card_moves": True}, {"game": "no-deal", "repeats": 1}],
)
def test_a_model_refuses_what_it_was_not_trained_for(options):
    with pytest.raises(pm.ModelError, match="trained for"):
        pm.predict(seed=1, **options)


def test_training_decks_are_never_tested_on():
    with pytest.raises(pm.SettingError, match="trained on seed 1000"):
        pm.evaluate("patience", model="features", seed=1000)
    pm.dataset("patience", 300, seed=5000)
    with pytest.raises(pm.DatasetError, match="was trained on seed 5000"):
        pm.evaluate("patience", model="network")
    assert set(pm.evaluate("patience").query("predictor == 'unjudged'")["model"]) == {"network"}


def test_the_chances_of_the_features_model_hold_and_beat_the_histogram():
    known = labelled("patience")
    true = known["score"].to_numpy()
    table = pm.predict(known["deck"], model="features", chances=True, truth=False, target="score")
    chances = np.array(table["score_chances"].tolist())
    histogram = np.bincount(true, minlength=49)[None] / len(true)
    assert metrics.ranked_probability_scores(true, chances).mean() < 2.55
    assert metrics.ranked_probability_scores(true, histogram).mean() > 3.1
    beside = np.pad(chances, ((0, 0), (1, 1)))
    assert ((chances > beside[:, :-2]) & (chances >= beside[:, 2:]) & (chances > 0.01)).sum(axis=1).mean() <= 1.3
    under_10 = chances[:, :10].sum(axis=1)
    for fifth in np.array_split(np.argsort(under_10), 5):
        assert under_10[fifth].mean() == pytest.approx((true[fifth] < 10).mean(), abs=0.05)


@pytest.mark.parametrize("target", [None, "best_score"])
@pytest.mark.parametrize(
    ("game", "options"),
    [
        *(("aces-up", {"model": kind}) for kind in ("features", "rules", "network")),
        ("patience", {"model": "network"}),
        ("aces-up-app", {}),
        ("aces-up", {"models_dir": HERE / "stored" / "format-4" / "models"}),
    ],
)
def test_a_win_and_a_best_score_of_0_have_one_chance(game, options, target):
    options = {"seed": 4242, "count": 17, "game": game, "truth": False, **options}
    chances = np.array(pm.predict(chances=True, target=target, **options)["best_score_chances"].tolist())
    assert chances[:, 0].tolist() == pm.predict(**options)["winnable_predicted"].tolist()
    assert chances.min() >= 0
    assert chances.sum(axis=1) == pytest.approx(1)


def test_the_rules_models_intervals_hold_for_short_games_and_for_long():
    known = pm.label("no-deal", 4000, seed=77)
    table = pm.predict(known["deck"], "no-deal", model="rules", target="expected_length", truth=False)
    holds = known["expected_length"].between(table["expected_length_low"], table["expected_length_high"])
    assert holds.groupby(pd.qcut(table["expected_length_predicted"], 10)).mean().between(0.75, 0.93).all()


def test_several_models_each_answer():
    options = ["predict", "--seed", 7, "--count", 2, "--model", "features", "--model", "rules"]
    found = rows(*options)
    assert [row["model"] for row in found] == ["features", "rules"] * 2
    assert found[1::2] == rows(*options[:5], "--model", "rules")
    assert found[0]["winnable_predicted"] is None
    assert len(run(*options, "--format", "csv").stdout.splitlines()) == 5
    assert re.search(r"target +features +rules +true", run(*options).stdout)
    decks = pd.Series([DEAL_1], index=["mine"])
    assert pm.predict(decks, model=["features", "rules"]).index.tolist() == ["mine", "mine"]


def test_an_exact_answer_has_all_the_chance():
    for row in rows("predict", "--seed", 7, "--count", 5, "--chances"):
        for name in ("score", "best_score"):
            assert row[f"{name}_chances"] == [value == row[name] for value in range(49)]


def test_a_named_model_is_shown_alone():
    shown = run("predict", "--seed", 7, "--no-truth", "--model", "features", "--chances").stdout
    assert "rules" not in shown
    assert "network" not in shown
    assert "running total" in shown


def test_too_many_test_decks_are_refused_at_once():
    with pytest.raises(pm.SettingError, match="at most 1,000,000"):
        pm.evaluate("patience", seed=1, count=10**12)
