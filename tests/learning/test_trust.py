"""A user's model is code, and opens only for someone who trained it or has trusted it."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning import store
from patience_ml.learning.choice import Choice
from patience_ml.learning.own import pickles
from patience_ml.report import figures
from tests.cli.test_safety import Trap
from tests.conftest import HERE, as_released, move_home, rows, run

DATA = HERE / "stored" / "format-1" / "data"
FOLDER = "models/aces-up.mine"


def predicted(model="mine"):
    return rows("predict", "--game", "aces-up", "--seed", 0, "--count", 3, "--model", model)


def test_a_folder_in_another_home_opens_only_once_it_is_trusted(monkeypatch):
    pm.train("aces-up", model={"mine": Ridge()}, data_dir=DATA)
    expected = predicted()
    move_home(monkeypatch, "colleague")
    with pytest.raises(pm.ModelError, match=f"is code.*`patience-ml trust {FOLDER}`"):
        pm.load_pipeline("aces-up", model="mine")
    run("trust", FOLDER)
    assert predicted() == expected


def test_no_command_runs_a_model_that_has_changed_since_it_was_trusted(monkeypatch):
    monkeypatch.setattr(figures, "evaluation_figures", lambda *_: [])
    pm.train("no-deal", model={"mine": Ridge()}, data_dir=DATA)
    stored = Choice(model="mine").find(game_named("no-deal"))
    store.save(stored.folder, stored.card, dict.fromkeys(stored.contents, pickle.dumps(Trap())))
    game = ["--game", "no-deal", "--seed", 1]
    for verb in ("predict", "evaluate"):
        assert "patience-ml trust" in run(verb, *game, "--model", "mine", code=2).stderr
    assert "mine is not judged" in run("evaluate", *game, "--count", 10).stdout
    run("trust", stored.folder)
    assert not Path("ran").exists()
    run("predict", *game, "--model", "mine", code=2)
    assert Path("ran").exists()


def test_a_record_that_cannot_be_written_is_named_before_any_training(monkeypatch):
    Path("home").touch()
    move_home(monkeypatch, "home")
    with pytest.raises(pm.ModelError, match=r"home.*cannot be written"):
        pm.train("aces-up", model=["rules", {"mine": Ridge()}], data_dir=DATA)
    assert not Path("models").exists()


def test_only_one_whole_models_folder_can_be_trusted():
    shutil.copytree(HERE / "stored" / "format-5" / "models", "models")
    assert "has no card.json" in run("trust", "models", code=2).stderr
    assert "need no trust" in run("trust", "models/aces-up").stderr
    Path(FOLDER, "score.pickle").write_bytes(b"cut")
    assert "score.pickle is damaged" in run("trust", FOLDER, code=2).stderr


def test_a_model_of_format_4_opens_once_it_is_trusted_and_its_probes_are_checked(monkeypatch):
    shutil.copytree(HERE / "stored" / "format-4-code", ".", dirs_exist_ok=True)
    card = json.loads(Path("models/aces-up.line/card.json").read_text("utf-8"))
    monkeypatch.setattr(pickles, "version", card["versions"].get)  # Another scikit-learn would refuse it.
    options = {"seed": 0, "game": "aces-up"}
    with pytest.raises(pm.ModelError, match="patience-ml trust"):
        pm.predict(model="line.py", **options)
    pm.trust("models/aces-up.line")
    for old, new in zip(Path("aces-up.jsonl").read_text("utf-8").splitlines(), predicted("line.py"), strict=True):
        as_released(json.loads(old), new)
    with pytest.raises(pm.ModelError, match=r"needs .*--model line\.py"):
        pm.predict(model="line", **options)
    for name, old, new in [("counts.py", "LAST = 12", "LAST = 8"), ("line.py", "Line())", "Line(2))")]:
        text = Path(name).read_text("utf-8")
        Path(name).write_text(text.replace(old, new), "utf-8")
        with pytest.raises(pm.ModelError, match="changed since training"):
            pm.predict(model="line.py", **options)
        Path(name).write_text(text, "utf-8")
