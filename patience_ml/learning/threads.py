"""Running scikit-learn on our own threads.

BLAS and OpenMP threads spin while they wait for each other, so one busy neighbour can stall them
all. Here each task gets one thread, and the cores are filled by running tasks side by side.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from threadpoolctl import ThreadpoolController

from patience_ml._workers import Workers, workers


@contextmanager
def fitting_workers(jobs: int | None) -> Iterator[Workers]:
    import sklearn.ensemble  # noqa: F401 - only the thread pools that are loaded can be limited.

    pools = ThreadpoolController()
    openmp = pools.select(user_api="openmp")

    def alone(function: Callable[..., Any], *task: Any) -> Any:
        with openmp.limit(limits=1):  # Unlike BLAS's, this limit is each thread's own.
            return function(*task)

    with pools.limit(limits=1), workers(jobs) as on:
        yield replace(on, submit=lambda function, *task: on.submit(alone, function, *task))
