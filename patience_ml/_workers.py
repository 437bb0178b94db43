"""Spreading tasks over local cores or a Dask cluster. Results come back in order either way."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from patience_ml._errors import SchedulerError, whole_number
from patience_ml._kernels import FEW_DECKS, large_job
from patience_ml._progress import explained, in_lines, log, noting, shown
from patience_ml._version import __version__

T = TypeVar("T")
_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Workers:
    """Somewhere to run tasks."""

    submit: Callable[..., Any]
    slots: int
    wait: Callable[[Any], Any]

    def run(self, function: Callable[..., T], *task: Any) -> T:
        """Return `function(*task)`. Unlike a direct call of a kernel, the wait can be interrupted."""
        return next(self.map(function, [task]))

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Yield `function(*task)` for each task. Few are in flight, so memory stays level."""
        pending: deque[Any] = deque()
        for number, task in enumerate(tasks, 1):
            if number > FEW_DECKS:  # Though a kernel may be handed the decks one by one.
                large_job.set()
            pending.append(self.submit(function, *task))
            if len(pending) > 8 * self.slots:
                yield self.wait(pending.popleft())
        while pending:
            yield self.wait(pending.popleft())


def spans(start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
    """Cut a range at the multiples of `size`, into pairs of start and count."""
    while start < stop:
        end = min(stop, (start // size + 1) * size)
        yield start, end - start
        start = end


def _result(future: futures.Future[T]) -> T:
    while not future.done():  # On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
        futures.wait([future], timeout=0.2)
    return future.result()


def threads_for(jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if jobs is None else whole_number("jobs", jobs, 1, 4096)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Open the cluster at `scheduler`, or else `jobs` threads (default: one a core)."""
    if scheduler is not None:
        with _cluster(scheduler) as cluster:
            yield cluster
        return
    threads = threads_for(jobs)
    # Even one job gets a thread: kernels cannot be interrupted, but a caller that waits can.
    pool = futures.ThreadPoolExecutor(threads)
    try:
        yield Workers(pool.submit, threads, _result)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _check_versions(client: Any, address: str) -> None:
    def installed() -> str:  # Nested, so that it travels whole to a worker without the package.
        try:
            from patience_ml._version import __version__ as theirs
        except ImportError:
            return "no version"
        return theirs

    versions = client.run(installed, on_error="ignore")
    for worker, version in versions.items():
        if version != __version__:
            raise SchedulerError(
                f"worker {worker} of {address} has {version} of patience-ml and this is {__version__}: "
                "install the same version on every worker"
            )


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise SchedulerError("a scheduler needs the cluster extra: in a clone, pip install '.[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SchedulerError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def checked(function: Callable[..., T], version: str, *task: Any) -> T:
        from patience_ml._version import __version__ as theirs

        if theirs != version:  # A worker that joined after the first check.
            raise SchedulerError(f"a worker has version {theirs} of patience-ml and this is {version}")
        return function(*task)

    def submit(function: Callable[..., T], *task: Any) -> Any:
        return client.submit(checked, function, __version__, *task, pure=False)

    def wait(future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=6 * _TIMEOUT_SECONDS)
            except TimeoutError:
                if not client.nthreads():
                    raise SchedulerError(f"the cluster at {address} has no workers left") from None

    try:
        try:
            client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
        except TimeoutError:
            raise SchedulerError(f"the scheduler at {address} has no workers: start one with `dask worker`") from None
        _check_versions(client, address)
        threads = sum(client.nthreads().values())
        log.info("Using %d threads of the cluster at %s (dashboard: %s).", threads, address, client.dashboard_link)
        yield Workers(submit, threads, wait)
    except (distributed.CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
        raise SchedulerError(f"the cluster at {address} failed: {error}") from None
    finally:
        client.close(timeout=1)


@contextmanager
def fitting_workers(jobs: int | None) -> Iterator[Workers]:
    """Open threads on which scikit-learn starts none of its own."""
    import sklearn.ensemble  # noqa: F401 - only the thread pools that are loaded can be limited.

    pools = ThreadpoolController()
    openmp = pools.select(user_api="openmp")

    def alone(function: Callable[..., Any], *task: Any) -> Any:
        with openmp.limit(limits=1):  # Unlike BLAS's, this limit is each thread's own.
            return function(*task)

    with pools.limit(limits=1), workers(jobs) as on:
        yield replace(on, submit=lambda function, *task: on.submit(alone, function, *task))


def _follow(parent: int) -> None:
    """Make this process leave as soon as its parent has, however that ended. Stored things survive any stop."""

    def leave_with_parent() -> None:
        if sys.platform == "win32":  # There an orphan keeps its parent's number.
            multiprocessing.parent_process().join()
        while sys.platform != "win32" and os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _as_child(folder: Path, job: Callable[..., T], *task: Any) -> T:
    os.chdir(folder)  # joblib keeps its processes, and the parent may have moved since.
    with noting():
        return job(*task, in_lines())


def each_game(
    job: Callable[..., T], tasks: Sequence[tuple[Any, ...]], jobs: int | None, progress: bool, is_apart: bool
) -> list[T]:
    """Return each `job(*task, jobs, update)`. Apart, each has a process, since numba compiles on one thread of each."""
    if not is_apart or not 1 < len(tasks) <= threads_for(jobs):
        with shown(progress) as update:
            return [job(*task, jobs, update) for task in tasks]
    from joblib import Parallel, delayed

    # Unless `jobs` sets a limit, each process may use every core, so that the last to end has them all.
    each = jobs and jobs // len(tasks)
    explained.set()
    # The children inherit this, so Ctrl-C cannot catch them before they are ready for it.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        parallel = Parallel(len(tasks), return_as="generator", initializer=_follow, initargs=(os.getpid(),))
        results = parallel(delayed(_as_child)(Path.cwd(), job, *task, each) for task in tasks)
    finally:
        signal.signal(signal.SIGINT, handler)
    return list(results)
