"""Against a real Dask scheduler and two worker processes, all on loopback."""

import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest

import patience_ml as pm
from tests.conftest import run

pytestmark = pytest.mark.cluster


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def started(*arguments):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster():
    from distributed import Client

    port, dashboard = free_port(), f"127.0.0.1:{free_port()}"
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(
            started("dask", "scheduler", "--host", "127.0.0.1", "--port", port, "--dashboard-address", dashboard)
        )
        worker = (
            "dask",
            "worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            1,
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        )
        workers = [stack.enter_context(started(*worker)) for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=90, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        yield address, dashboard, workers, client


def test_a_cluster_gives_what_local_cores_give(cluster):
    address, dashboard, _, _ = cluster
    pd.testing.assert_frame_equal(pm.dataset("no-deal", 2500, scheduler=address), pm.label("no-deal", 2500))
    for verb in (pm.simulate, pm.winnability):
        pd.testing.assert_frame_equal(
            verb("no-deal", 250_000, ranks=7, scheduler=address), verb("no-deal", 250_000, ranks=7, jobs=1)
        )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{dashboard}/status", timeout=30
    ) as page:
        assert b"Bokeh" in page.read()


def test_a_worker_killed_midway_changes_nothing(cluster):
    address, _, workers, _ = cluster
    with started("patience_ml", "dataset", "--game", "aces-up", "--count", 160_000, "--scheduler", address) as job:
        while not list(Path("data/aces-up").glob("*.parquet")) and job.poll() is None:
            time.sleep(0.01)
        assert job.poll() is None
        workers[0].kill()
        assert job.wait(timeout=300) == 0
    pd.testing.assert_frame_equal(pm.load_dataset("aces-up"), pm.label("aces-up", 160_000))


def test_a_worker_of_another_version_is_refused(cluster):
    address, _, _, client = cluster

    def pretend():
        from patience_ml import _version

        _version.__version__ = "0.0.1"

    client.run(pretend, workers=list(client.nthreads())[:1])
    assert "has 0.0.1 of patience-ml" in run("simulate", "--scheduler", address, code=2).stderr


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as silent:  # Ours, and bound but not listening.
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"cannot reach a Dask scheduler at {address}" in run("dataset", "--scheduler", address, code=2).stderr
    assert not Path("data").exists()
