"""The board's slow work: searches, forecasts, models and clusters.

A kernel cannot be interrupted, so no request runs one. It waits a moment for a job that all who ask share, and the page
then asks again. Once a page has gone, nobody asks, and no further job starts.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")

EFFORTS = {"short": 1 / 8, "long": 1, "longest": 8}
"""Each as a multiple of the solver's usual nodes. Someone is waiting, and each legal move needs its own search."""
MOST_WAITING = 8
_MOST_KEPT = 20_000

_QUEUES = {name: ThreadPoolExecutor(1) for name in (*EFFORTS, "forecasts", "models", "clusters")}
"""One job of each kind runs at a time, so a short search never waits for a long one."""
_SEATS = threading.Semaphore(MOST_WAITING)
_LOCK = threading.Lock()
_jobs: dict[Hashable, Future[Any]] = {}


class NotReadyError(Exception):
    """The answer needs more time, so the page must ask again."""


class Waiter:
    """One request's wait for its jobs, which takes at most so many seconds in all."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    @cached_property
    def _deadline(self) -> float:
        """It counts from the first wait, so that a request gets further than the last one did."""
        return time.monotonic() + self.seconds

    def result(self, queue: str, about: Hashable, work: Callable[[], T]) -> T:
        key = (queue, about)
        with _LOCK:
            if key not in _jobs or _jobs[key].cancelled():
                _jobs[key] = _QUEUES[queue].submit(work)
            job = _jobs[key]
            if len(_jobs) > _MOST_KEPT:
                del _jobs[next(iter(_jobs))]
        if not job.done() and _SEATS.acquire(blocking=False):
            with suppress(TimeoutError, CancelledError):
                job.exception(self._deadline - time.monotonic())
            _SEATS.release()
        if job.cancel() or not job.done():  # A job that has yet to start leaves the queue with its request.
            raise NotReadyError
        if job.exception():  # Its cause may be mended before the next try.
            with _LOCK:
                _jobs.pop(key, None)
        found: T = job.result()
        return found
