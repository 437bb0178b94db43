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
from patience_ml.cli import commands

HERE = Path(__file__).parent


def reference(name):
    with (HERE / "reference" / f"{name}.csv").open() as file:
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


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Return the folders of a small main job, for aces-up and no-deal."""
    folder = tmp_path_factory.mktemp("job")
    folders = {"data_dir": folder / "data", "models_dir": folder / "models"}
    for game, count in (("aces-up", 6000), ("no-deal", 3000)):
        pm.dataset(game, count, data_dir=folders["data_dir"], load=False)
        pm.train(game, **folders)
    return folders
