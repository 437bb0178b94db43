"""Kernels: interpreted and compiled alike, and a cache that can be trusted."""

import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import patience_ml as pm
from patience_ml import _kernels, _workers
from patience_ml.games.no_deal import expectation
from tests.conftest import HERE


def interpreted(monkeypatch, job):
    """Run a job with every lazy kernel interpreted, however large it is."""
    with monkeypatch.context() as patch:
        never = threading.Event()
        never.set = lambda: None
        patch.setattr(_kernels, "large_job", never)
        for module in [module for name, module in sys.modules.items() if name.startswith("patience_ml.")]:
            for value in vars(module).values():
                if isinstance(value, _kernels.Kernel) and value.plain:
                    patch.setattr(value, "calls_left", 10**9)
                    patch.setattr(value, "few_nodes", 2**62, raising=False)
                    patch.setitem(vars(value), "dispatcher", None)
        return job()


@pytest.mark.parametrize(
    "job",
    [
        lambda: pm.read_decks(seed=2**63 - 1, count=50, game="no-deal", ranks=32),
        lambda: pm.label("patience", 60, seed=1),
        lambda: pm.label("no-deal", 8, seed=1),
        lambda: pm.play(seed=2, count=40, game="aces-up"),
        lambda: pm.play(seed=2, count=4, game="aces-up", policy="careful"),
        lambda: pm.solve(seed=3, count=40),
        lambda: pm.solve(seed=3, count=15, game="aces-up"),
        lambda: pm.solve(seed=3, count=10, game="aces-up", max_nodes=30),
        lambda: pm.solve(seed=3, count=10, game="aces-up", ranks=4, compulsory_discards=False),
        lambda: pm.solve(seed=3, count=5, game="aces-up-app", ranks=5, suits=3),
        lambda: pm.play(seed=4, count=40, game="no-deal", policy="forward-biased", policy_seed=2**62),
        lambda: pm.play(seed=4, count=10, game="no-deal", policy="less-visited", ranks=32, flip_rank=3, repeats=2),
        lambda: pm.solve(seed=5, count=6, game="no-deal", policy="forward-biased"),
        lambda: pm.solve(seed=5, count=2, game="no-deal", ranks=21, suits=3, max_nodes=20_000),
        lambda: pm.solve(seed=5, count=10, game="no-deal", ranks=4, suits=3, flip_rank=2, repeats=1),
        lambda: pm.solve(seed=5, count=3, game="no-deal", pack="uno", max_nodes=3000),
        lambda: pm.advise(seed=6, game="no-deal", moves="FB"),
        lambda: pm.predict(seed=7, count=2, game="no-deal", model="rules", truth=False),
    ],
)
def test_interpreted_kernels_give_the_compiled_answers(job, monkeypatch):
    compiled = job()
    assert interpreted(monkeypatch, job).to_json(double_precision=12) == compiled.to_json(double_precision=12)


def test_the_plain_mean_runs_out_of_budget_at_the_same_node():
    deck = np.array([[1, 2, 3, 1, 2, 3, 4, 4, 5, 5]], np.uint8)
    forms = expectation.mean_lengths, expectation.mean_lengths.plain
    compiled, plain = ([np.isnan(form(deck, 0.5, budget)[0]) for budget in range(300)] for form in forms)
    assert compiled == plain
    assert compiled[0] != compiled[-1]


def test_a_search_is_compiled_when_it_needs_many_nodes_or_has_been_called_often(monkeypatch):
    monkeypatch.setattr(_kernels, "large_job", threading.Event())

    def search():
        marked = _kernels.lazy_search(10, is_settled=bool)(lambda needed, budget: needed <= budget and "interpreted")
        marked.dispatcher = lambda needed, budget: "compiled"
        return marked

    hard = search()
    assert [hard(10, 99), hard(11, 5), hard(11, 99), hard(1, 99)] == ["interpreted", False, "compiled", "compiled"]
    easy = search()
    assert [easy(1, 99) for _ in range(_kernels.FEW_CALLS + 1)] == ["interpreted"] * _kernels.FEW_CALLS + ["compiled"]


@pytest.mark.parametrize(("count", "form"), [(8, "interpreted"), (9, "compiled")])
@pytest.mark.parametrize("route", ["decks", "count", "tasks"])
def test_nobody_has_to_say_that_a_job_is_large(route, count, form, monkeypatch):
    monkeypatch.setattr(_kernels, "large_job", threading.Event())
    monkeypatch.setattr(_workers, "large_job", _kernels.large_job)
    by_decks = _kernels.lazy_kernel(lambda seed, decks: "interpreted")
    by_count = _kernels.lazy_kernel(lambda seed, count: "interpreted")
    by_decks.dispatcher = by_count.dispatcher = lambda *_: "compiled"
    if route == "tasks":
        with _workers.workers(1) as on:
            *_, found = on.map(by_decks, [(99, ["deck"])] * count)
    else:
        found = by_decks(99, ["deck"] * count) if route == "decks" else by_count(99, count)
    assert found == by_count(99, 1) == form


def test_threads_that_arrive_together_share_one_dispatcher():
    marked = _kernels.step(lambda number: number)
    arrive = _kernels.Step.dispatcher.func
    assert arrive(marked) is arrive(marked) is marked.dispatcher


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | environment, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


def test_one_deck_needs_neither_numba_nor_scikit_learn_nor_pytorch():
    python(
        """
import sys, patience_ml as pm
for game in ("patience", "no-deal"):
    for model in ("network", "rules", "features"):
        pm.predict(seed=1, game=game, model=model, explain=True)
    pm.play(seed=1, game=game), pm.solve(seed=1, game=game)
pm.solve(seed=1, game="aces-up")
assert not {"numba", "sklearn", "torch"} & set(sys.modules)
"""
    )


CALLER = """
from patience_ml._kernels import lazy_search
from patience_ml.games.term import term

@lazy_search(100, is_settled=lambda result: result < 50)
def total(budget):
    result = 0
    for number in range(budget):
        result += term(number)
    return result
"""
CALL = """
import logging, sys
logging.basicConfig(level=logging.INFO)
from patience_ml.games.total import total
print(total(4), total(10**9) if "numba" not in sys.modules else "not interpreted")
"""


TERM = "from patience_ml._kernels import step\n@step\ndef term(n):\n    return {} * (n & 1)\n"


def write_kernels(factor):
    """Put two more kernels in a copy of the package, which a script run from this folder imports."""
    if not Path("patience_ml").exists():
        shutil.copytree(Path(pm.__file__).parent, "patience_ml", ignore=shutil.ignore_patterns("_models", "*cache*"))
        Path("patience_ml/games/total.py").write_text(CALLER, encoding="utf-8")
    Path("patience_ml/games/term.py").write_text(TERM.format(factor), encoding="utf-8")


def call(start=""):
    """Return the sums of a short loop and of one that is too long to interpret, and whether that was compiled anew."""
    done = python(start + CALL, NUMBA_CACHE_DIR="cache")
    return done.stdout.split(), "Compiling" in done.stderr


def test_the_cache_is_used_and_heals_and_notices_an_edited_callee():
    write_kernels(1)
    answers = ["2", "500000000"]
    assert call() == (answers, True)
    for pattern, harm in (("*.nbi", lambda _: b""), ("*.nbc", lambda content: content[:99])):
        [path] = Path("cache").rglob(pattern)
        path.write_bytes(harm(path.read_bytes()))
        assert call() == (answers, True)
    assert call() == (answers, False)
    write_kernels(10)
    assert call() == (["20", "5000000000"], True)


def test_kernels_run_where_no_cache_can_be_written():
    write_kernels(1)
    script = (
        "from patience_ml.games.total import total; import numba.core.caching as c; c.CacheImpl._locator_classes = []\n"
    )
    assert python(script + "print(total.dispatcher(10))", NUMBA_CACHE_DIR="cache").stdout == "5\n"
    assert not Path("cache").exists()


@pytest.mark.parametrize(("loaded", "answer"), [("games.total", "500000000"), ("_kernels", "5000000000")])
def test_a_process_that_outlives_an_upgrade_caches_nothing(loaded, answer):
    write_kernels(1)
    upgrade = f"import patience_ml.{loaded}; open('patience_ml/games/term.py', 'w').write({TERM.format(10)!r})"
    assert call(upgrade)[0][1] == answer
    assert not list(Path().rglob("*.nbc"))


def test_every_kernel_is_in_a_folder_that_the_stamp_covers():
    package = Path(pm.__file__).parent
    marked = [
        path
        for path in package.rglob("*.py")
        if re.search(r"^@(\w*kernel|lazy_search|step)", path.read_text("utf-8"), re.M)
    ]
    assert marked
    covered = {path for pattern in _kernels._SOURCES for path in package.glob(pattern)}
    assert set(marked) <= covered
    assert package / "decks" / "reader.py" not in covered


def test_without_the_jit_a_large_job_is_refused_in_one_line():
    command = [sys.executable, "-m", "patience_ml", "simulate", "--count", "1000"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert done.returncode == 2
    [line] = done.stderr.removeprefix("Still working; Ctrl-C stops it.\n").splitlines()  # Said on a slow start.
    assert "NUMBA_DISABLE_JIT is set" in line


HANGING = """
from patience_ml._kernels import kernel

@kernel
def spin(state):
    while state:
        state = state * 5 % 7
    return state

spin(0)

def test_spinning():
    spin(1)
"""


def test_the_time_limit_ends_a_run_that_hangs_in_a_kernel():
    Path("test_hanging.py").write_text(HANGING, encoding="utf-8")
    settings = HERE.parent / "pyproject.toml"
    command = [sys.executable, "-m", "pytest", "-c", settings, "--rootdir=.", "--timeout=1", "test_hanging.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1
    assert re.search(r"Timeout.*in test_spinning", done.stdout, re.DOTALL)
