"""The exported file, run with nothing but onnxruntime."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import patience_ml as pm
from tests.conftest import DEAL_1, HERE, run


def opened(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return session, session.get_modelmeta().custom_metadata_map


def coded(metadata, decks):
    codes = json.loads(metadata["card_codes"])
    return np.array([[codes[card] for card in deck.split()] for deck in decks])


@pytest.mark.parametrize("game", ["patience", "aces-up", "aces-up-app"])
def test_the_file_gives_what_predict_gives(game):
    path = pm.export(game)
    onnx.checker.check_model(path, full_check=True)
    session, metadata = opened(path)
    predicted = pm.predict(seed=11, count=48, game=game, model="network", truth=False, explain=True)
    names = [output.name for output in session.get_outputs()]
    assert names == [name for name in predicted if name.endswith(("_predicted", "_low", "_high", "cards"))]
    for name, values in zip(names, session.run(None, {"decks": coded(metadata, predicted["deck"])}), strict=True):
        assert values == pytest.approx(np.array(predicted[name].tolist()), abs=0.0021), name


def test_the_metadata_says_what_the_file_is():
    run("export", "--game", "aces-up-app", "--out", "hints.onnx")
    _, metadata = opened("hints.onnx")
    card = json.loads((Path(pm.__file__).parent / "_models" / "aces-up-app.network" / "card.json").read_text("utf-8"))
    [measured] = card["selections"]["best_score"]["candidates"]
    assert metadata["game"] == "aces-up-app"
    assert metadata["licence"].startswith("MIT")
    assert coded(metadata, ["AC AD 2C KS"]).tolist() == [[0, 1, 4, 51]]
    assert json.loads(metadata["accuracy"])["best_score"]["r2"] == pytest.approx(measured["r2"], abs=1e-4)


def test_a_row_that_is_not_a_deck_gets_no_answer():
    session, metadata = opened(pm.export())
    decks = coded(metadata, [DEAL_1, DEAL_1.replace("JD", "JC")])
    for good, bad in session.run(None, {"decks": decks}):
        assert np.isfinite(good).all()
        assert np.isnan(bad).all()


def test_the_manuals_code_runs(capsys):
    pm.export("aces-up-app", "aces.onnx")
    for code in re.findall(r"```python\n(.*?)```", (HERE.parent / "docs" / "apps.md").read_text("utf-8"), re.DOTALL):
        exec(code, {})
    hint, prediction = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"(deal|discard ..|move .. \d) 0", hint)
    assert re.fullmatch(r"Best play ends near \d+\.\d, and wins with a chance of \d+%\.", prediction)


def test_only_an_untouched_export_is_replaced():
    path = pm.export("patience", "mine.onnx")
    assert opened(pm.export("aces-up", path))[1]["game"] == "aces-up"
    changed = onnx.load(path)
    changed.doc_string = "tuned by its owner"
    for content in (changed.SerializeToString(), b"notes", b""):
        path.write_bytes(content)
        assert "mine.onnx exists" in run("export", "--out", path, code=2).stderr
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--game no-deal", "needs the feature cover_bound"),
        ("--model features", "the features model cannot stand alone"),
        ("--model rules", "the rules model cannot stand alone"),
        ("--out .", "exists"),
        ("--out absent/model.onnx", f"{Path('absent/model.onnx')}: No such file"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_reason(options, cause):
    assert cause in run("export", *options.split(), code=2).stderr
    assert not list(Path().iterdir())
