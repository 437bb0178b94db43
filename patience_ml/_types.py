"""Type names that every layer uses."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Record = dict[str, Any]
Progress = Callable[[str, int, int], None]
"""Called with a task's name, the amount done and the total."""


def silent(task: str, done: int, total: int) -> None:
    """Show no progress."""
