"""What the commands printed in the first release, they still print. They may add fields."""

import json
import shlex

import pytest

from tests.conftest import HERE, as_released, rows

RECORDED = [json.loads(line) for line in (HERE / "reference" / "released.jsonl").read_text("utf-8").splitlines()]
FIRST_MODELS = ["--models-dir", HERE / "stored" / "format-1-shipped"]


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: recorded["command"])
def test_the_released_output(recorded):
    arguments = shlex.split(recorded["command"].replace("--pysol", "--app pysol"))
    found = rows(*arguments, *(FIRST_MODELS if arguments[0] in ("predict", "clusters") else []))
    assert len(found) == len(recorded["rows"])
    for old, new in zip(recorded["rows"], found, strict=True):
        assert [name for name in new if name in old] == list(old)
        if old.get("game") == "aces-up-app":  # Its solutions have been shortened, and its wins finished.
            del old["moves"]
        as_released(old, new)
