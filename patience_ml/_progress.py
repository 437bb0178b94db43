"""What a user is told on standard error: notes, progress, and why nothing is happening yet."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from patience_ml._types import Progress, silent

_SECONDS_BETWEEN_LINES = 5

log = logging.getLogger("patience_ml")
explained = threading.Event()
"""Set once a note or a display of progress has accounted for the wait."""
_given: set[str] = set()


def announce(reason: str) -> None:
    explained.set()
    if reason not in _given:
        _given.add(reason)
        log.info(reason)


@contextmanager
def noting() -> Iterator[None]:
    """Print the notes, as a command does."""
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def shown(enabled: bool | Progress) -> Iterator[Progress]:
    """Yield a function that shows bars on a terminal or in a notebook, or that is given in place of a flag."""
    if callable(enabled) or not enabled:
        yield enabled or silent
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield in_lines()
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


def in_lines() -> Progress:
    last = time.monotonic()

    def update(task: str, done: int, total: int) -> None:
        nonlocal last
        if not done or time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            explained.set()
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    return update
