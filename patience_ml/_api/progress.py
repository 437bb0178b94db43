"""Progress on standard error: bars on a terminal or in a notebook, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from patience_ml import _waiting
from patience_ml._types import Progress, silent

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
        _waiting.explained.set()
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
            _waiting.explained.set()
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    return update
