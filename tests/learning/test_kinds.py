"""One contract for every kind of model."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import patience_ml as pm
from patience_ml.games.catalogue import GAMES, game_named
from patience_ml.learning import store
from patience_ml.learning.choice import Choice
from patience_ml.learning.kinds import kinds_of
from patience_ml.learning.model import Inputs
from tests.conftest import run

SERVED = [(name, kind.name) for name in GAMES for kind in kinds_of(game_named(name))]


@pytest.mark.parametrize(("name", "kind"), SERVED)
def test_every_kind_keeps_the_contract(name, kind):
    game = game_named(name)
    predictor = Choice(model=kind).predictor(game)
    card = predictor.card
    assert (card["kind"], card["format_version"], predictor.source) == (kind, 5, "shipped")
    inputs = Inputs(game.subject, game.pack.shuffles(1, 0, 12))
    estimates, chances, _, _ = predictor.predict(inputs, with_chances=True)
    assert predictor.targets[0] == game.subject.targets[0]
    for target in predictor.targets:
        predicted, low, high = estimates[target.name]
        assert ((target.low <= predicted) & (predicted <= target.high)).all()
        assert target.is_chance or ((low <= predicted) & (predicted <= high)).all()
        assert (target.name in chances) == (target.is_whole and not target.is_chance)
        if target.name in chances:
            assert chances[target.name].min() >= 0
            assert chances[target.name].sum(axis=1) == pytest.approx(1)
            assert chances[target.name] @ np.arange(target.high + 1) == pytest.approx(predicted, abs=2.5)
        assert "always the mean" not in predictor.method(target)
        assert predictor.learning_curve(target.name)[-1]["decks"] == predictor.decks_seen(target.name)
    assert predictor.trained_on(card["training"]["seed"])


def test_features_are_computed_only_for_a_model_that_asks():
    game = game_named("patience")
    inputs = Inputs(game.subject, game.pack.shuffles(1, 0, 2))
    Choice(model="network").predictor(game).predict(inputs)
    assert not inputs.known
    Choice(model="features").predictor(game).predict(inputs)
    assert list(inputs.known) == game.subject.features.default


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("dataset --pack uno", "76 cards is too large to label exactly.*`solve`"),
        ("predict --seed 1 --game no-deal --ranks 16", "too large to label exactly"),
        ("dataset --game patience --ranks 2", "only 1,680 different decks.*`simulate`"),
        ("train --game aces-up-app --model rules", "needs games to watch.*--model network"),
        ("train --game patience --ranks 9 --model network", "needs the full pack.*--model rules or features"),
        ("train --game aces-up-app", "needs datasets.*--model network"),
        ("predict --seed 1 --game aces-up-app --ranks 9", "cannot label every deck exactly"),
        ("train --decks-seen 5", "--decks-seen is for --model network"),
        ("train --target score", "--target is for --model FILE.py"),
        ("train --model network --count 500", "--count is for --model rules or features"),
    ],
)
def test_what_no_model_serves_gets_one_sentence(command, advice):
    assert pd.Series(run(*command.split(), code=2).stderr.splitlines()).str.contains(advice).tolist() == [True]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "pack", [{"ranks": 10, "suits": 3}, {"ranks": 13, "suits": 1}, {"ranks": 5, "suits": 4}, {"pack": "rook"}]
)
def test_the_cover_bound_is_a_bound_in_every_pack(pack):
    table = pm.label("no-deal", 300, **pack)
    assert (table["best_length"] <= table["cover_bound"]).all()
    assert np.isfinite(table[pm.features("no-deal", **pack)["name"]]).all(axis=None)


def test_training_replaces_only_the_files_that_the_card_lists(trained):
    shutil.copytree(trained["models_dir"], "models")
    folder = Path("models/no-deal")
    mine = [folder / name for name in ("my_forest.skops", "mine.onnx", ".git/HEAD", "notes/a.txt")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text(path.name)
    options = {"count": 300, "model": "mean", "data_dir": trained["data_dir"]}
    pm.train("no-deal", pipelines=False, **options)
    assert [path.name for path in folder.glob("*.skops")] == ["my_forest.skops"]
    mine.append(folder / "best_length.skops")
    mine[-1].write_text(mine[-1].name)
    with pytest.raises(pm.ModelError, match=r"best_length\.skops would be replaced"):
        pm.train("no-deal", **options)
    assert all(path.read_text("utf-8") == path.name for path in mine)


def test_a_card_that_is_too_new_is_refused_without_looking_again(monkeypatch):
    Path("models/patience").mkdir(parents=True)
    Path("models/patience/card.json").write_text('{"format_version": 99}', encoding="utf-8")
    monkeypatch.setattr(store.time, "sleep", lambda seconds: 1 / 0)
    with pytest.raises(pm.ModelError, match="format version 99"):
        pm.predict(seed=1)
