"""Nothing leaks, nobody else's code runs, and nothing is begun that cannot be finished."""

import io
import os
import pickle
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import zlib
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import patience_ml as pm
from patience_ml.games.catalogue import game_named
from patience_ml.learning import pipelines, store
from tests.conftest import run

SCRIPT = [shutil.which("patience-ml", path=sysconfig.get_path("scripts"))]
MODULE = [sys.executable, "-m", "patience_ml"]


def test_predicting_leaves_no_id_and_no_queue_of_events():
    home = Path("home").resolve()
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    script = """
import os, sys
def check(event, arguments):
    assert not event.startswith("socket.connect")
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(check)
import patience_ml as pm
pm.predict(seed=1, model="network")
"""
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment | {"HOME": str(home)}, text=True)
    assert printed.split() == ["1"]
    assert not list(home.iterdir())


@pytest.mark.parametrize("command", [SCRIPT, MODULE], ids=["script", "module"])
def test_no_process_imports_from_the_current_folder(command):
    for name in ("signal", "random", "threading", "pickle", "numpy", "joblib"):
        Path(f"{name}.py").write_text("open('ran', 'w').close()", "utf-8")
    subprocess.run([*command, "dataset", "--count", "5", "--jobs", "2"], check=True, capture_output=True)
    assert not Path("ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("delay", [0, 0.05, 0.2])
def test_ctrl_c_while_the_children_start_prints_no_traceback(delay):
    command = [*SCRIPT, "dataset", "--count", "2e6", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(children.read_text("utf-8").split()) < 3:
            time.sleep(0.005)
        time.sleep(delay)
        while process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.1)
        said = process.stderr.read()
    assert (process.returncode, "Traceback" in said, "Warning" in said) == (130, False, False)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def as_joblib(value):
    buffer = io.BytesIO()
    joblib.dump(value, buffer, compress=3)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("score.joblib", lambda: as_joblib(Trap())),
        ("score.joblib", lambda: as_joblib(np.array([Trap()], object))),
        ("score.joblib", lambda: pickle.dumps(Trap())),
        ("score.joblib", lambda: zlib.compress(pickle.dumps(make_pipeline(FunctionTransformer(os.mkdir))))),
        ("score.pickle", lambda: pickle.dumps(Trap())),
        ("score.skops", lambda: as_joblib(Trap())),
        ("score.skops", lambda: pipelines.saved(Ridge(stats.uniform()))),
        ("score.skops", lambda: pipelines.saved(make_pipeline(StandardScaler(), Ridge()))),
        ("score.skops", lambda: pipelines.saved(FunctionTransformer(os.makedirs))),
        ("score.skops", lambda: pipelines.saved(FunctionTransformer(np.load))),
        ("score.skops", lambda: pipelines.saved(FunctionTransformer(subprocess.Popen))),
        ("score.skops", lambda: pipelines.saved(FunctionTransformer(store.save))),
    ],
)
def test_a_pipeline_of_ours_holds_only_the_classes_that_we_write(name, content):
    shipped = store.open_shipped(game_named("patience"), "features")
    card = {**shipped.card, "pipelines": {"score": name}}
    store.save(Path("models/patience"), card, {**shipped.contents, name: content()})
    with pytest.raises(pm.ModelError, match="does not open"):
        pm.load_pipeline()
    assert not Path("ran").exists()


def test_an_opened_pipeline_reads_no_cache_from_its_folder():
    shipped = store.open_shipped(game_named("patience"), "features")
    content = pipelines.saved(make_pipeline(make_pipeline(pm.Normaliser(), memory="models/patience/cache"), Ridge()))
    card = {**shipped.card, "pipelines": {"score": "score.skops"}}
    store.save(Path("models/patience"), card, {**shipped.contents, "score.skops": content})
    assert pm.load_pipeline()[1].memory is None


def lose_card():
    shutil.copytree(store.SHIPPED / "no-deal.rules", "models/no-deal.rules")
    Path("models/no-deal.rules/card.json").unlink()


def lose_record():
    Path("reports/no-deal").mkdir(parents=True)
    Path("reports/no-deal/rules.png").touch()


def cut_shard():
    next(Path("data/no-deal").glob("*.parquet")).write_bytes(b"cut")


@pytest.mark.parametrize(
    ("verb", "harm", "cause"),
    [
        ("train", lambda: shutil.rmtree("data/no-deal"), "no dataset"),
        ("train", cut_shard, "is damaged"),
        ("train", lose_card, "no record of writing"),
        ("evaluate", lambda: shutil.rmtree("data/no-deal"), "no dataset"),
        ("evaluate", cut_shard, "is damaged"),
        ("evaluate", lose_record, "no record of writing"),
    ],
)
def test_a_fault_of_the_second_game_is_found_before_any_work_on_the_first(trained, verb, harm, cause):
    shutil.copytree(trained["data_dir"], "data")
    harm()
    assert cause in run(verb, "--game", "aces-up", "--game", "no-deal", code=2).stderr
    assert not [*Path("models").glob("aces-up*"), *Path("reports").glob("aces-up*")]
