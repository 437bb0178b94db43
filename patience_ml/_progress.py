"""What a user is told on standard error: notes, progress, and why nothing is happening yet."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from patience_ml._types import Progress, silent

if TYPE_CHECKING:
    pass


log = logging.getLogger("patience_ml")


explained = threading.Event()
"""Set once a note or a display of progress has accounted for the wait."""
_given: set[str] = set()


def announce(reason: str) -> None:
    explained.set()
    if reason not in _given:
        _given.add(reason)
        logging.getLogger("patience_ml").info(reason)


_SECONDS_BETWEEN_LINES = 5


@contextmanager
def shown(enabled: bool | Progress) -> Iterator[Progress]:
    """A process that works for another is given the function that reports to it."""
    if callable(enabled) or not enabled:
        yield enabled or silent
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield _lines()
        return
    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn())
    bars = progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, transient=True, redirect_stdout=False
    )
    tasks: dict[str, progress.TaskID] = {}

    def update(task: str, done: int, total: int) -> None:
        explained.set()
        if task not in tasks:
            tasks[task] = bars.add_task(task)
        bars.update(tasks[task], completed=done, total=total)

    with bars:
        yield update


def _lines() -> Progress:
    last = time.monotonic()

    def update(task: str, done: int, total: int) -> None:
        nonlocal last
        if not done or time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            explained.set()
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    return update
