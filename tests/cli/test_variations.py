"""Every record of a changed game says so, and so does every view for people."""

from pathlib import Path

import pytest

import patience_ml as pm
from tests.conftest import rows, run


@pytest.mark.parametrize(
    "command",
    [
        "play --seed 1",
        "solve --seed 1 --count 5",
        "solve --seed 1 --moves deal",
        "advise --seed 1 --moves deal",
        "advise --seed 1 --game no-deal --peek",
        "grade --seed 1",
        "find --winnable",
        "simulate --count 10",
        "winnability --count 10",
        "forecast --after-deal 1 --score 0 --count 500",
        "forecast --transitions --count 10",
        "forecast --check --count 500",
        "paths --seed 1",
        "paths --examples cycle",
        "paths --shares --count 100",
    ],
)
def test_a_changed_game_is_named(command):
    arguments = *command.split(), "--ranks", 4
    assert {row["variation"] for row in rows(*arguments)} == {"ranks=4"}
    assert "ranks=4" in run(*arguments).stdout


def test_a_history_names_a_changed_game_only():
    assert set(pm.history(seed=1, ranks=4)["variation"]) == {"ranks=4"}
    assert not {"game", "variation"} & set(pm.history(seed=1))


def test_a_plain_game_has_no_variation():
    assert "variation" not in rows("play", "--seed", 1, "--ranks", 13)[0]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize("game", ["patience", "no-deal"])
def test_records_of_a_changed_game_read_back(game, form):
    rules = "--game", game, "--ranks", 4, "--suits", 3
    Path("played").write_text(run("play", "--seed", 1, "--count", 3, *rules, "--format", form).stdout, encoding="utf-8")
    again = run("play", "played", *rules, "--format", form)
    assert (again.stdout, again.stderr) == (Path("played").read_text(encoding="utf-8"), "")
