import csv
import json
import os
from pathlib import Path

# Two test processes share the cores, and spinning thread pools would fight over them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from click.testing import CliRunner

import patience_ml as pm
from patience_ml import _kernels
from patience_ml.cli import commands

_kernels.large_job.set()  # Test the compiled kernels. `test_kernels` holds the interpreted ones to them.

HERE = Path(__file__).parent


def reference(name):
    with (HERE / "reference" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


DEAL_1 = reference("pysol_deals")[0]["deck"]


def run(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(
        commands, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False
    )
    assert result.exit_code == code, result.output
    return result


def rows(*arguments, stdin=None):
    return [json.loads(line) for line in run(*arguments, "--format", "jsonl", stdin=stdin).stdout.splitlines()]


def move_home(monkeypatch, folder):
    """Give this process and its children another record of trusted models."""
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(Path(folder).absolute()))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    move_home(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Return the folders of a small main job, for aces-up and no-deal."""
    folder = tmp_path_factory.mktemp("job")
    folders = {"data_dir": folder / "data", "models_dir": folder / "models"}
    for game, count in (("aces-up", 6000), ("no-deal", 3000)):
        pm.dataset(game, count, data_dir=folders["data_dir"], load=False)
        pm.train(game, **folders)
    return folders


def as_released(old, new):
    """Hold a record to a released one, but for its reasons, its other sentences' words, and passing the bound."""
    if "best_length_high" in old:
        [[bound]] = pm.DeckFeatures("no-deal", ["cover_bound"]).transform([old["deck"]])
        old |= {
            name: min(old[name], float(bound))
            for name in ("best_length_predicted", "best_length_low", "best_length_high")
        }
    for name, value in old.items():
        if name.endswith("_reasons"):
            assert not set(value) & set(new[name])  # Those were of a line fitted to the model, and not its own.
        elif name == "description":
            assert [line.split(": ")[-1] for line in new[name]] == [line.split(": ")[-1] for line in value]
        elif isinstance(value, float):
            close = 0.01 if "models" in old else 1e-9 * abs(value)
            assert new[name] == pytest.approx(value, abs=close), name
        elif name != "models":
            assert new[name] == value, name
