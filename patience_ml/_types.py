"""Type names that every layer uses."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any  # `--help` should not wait for NumPy.

Record = dict[str, Any]
Progress = Callable[[str, int, int], None]
"""Called with a task's name, the amount done and the total."""


def silent(task: str, done: int, total: int) -> None:
    """Show no progress."""
