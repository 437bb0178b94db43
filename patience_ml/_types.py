"""Type names that every layer uses, and rows of results as a DataFrame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any  # `--help` should not wait for NumPy.


Deck: TypeAlias = Array
"""Cards as bytes, the first dealt first. `decks.pack` says what a byte means."""
Decks: TypeAlias = Array
"""A deck a row."""
FeatureMatrix: TypeAlias = Array
"""A deck a row, and a column for each of the game's features, in the order of its `FeatureSet`."""
Labels: TypeAlias = Mapping[str, Array]
"""For each label's name, its exact values, a deck a row."""

Settings: TypeAlias = Mapping[str, str | int | None]
"""A game's rules in full, by the keywords that change them."""
Value: TypeAlias = str | float | Sequence[str] | Sequence[float] | Mapping[int, int] | None
Fields: TypeAlias = dict[str, Value]
"""One flat result on its way out, where the fields' names depend on the game."""
Json: TypeAlias = dict[str, Any]
"""An object that has just been read from a file, or is about to be written to one."""

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the amount done and the total."""


def silent(task: str, done: int, total: int) -> None:
    """Show no progress."""


Row = Mapping[str, object]
"""One flat result, of whatever type: a line of CSV or JSON, or a row of a DataFrame."""


def frame(records: Iterable[Row]) -> "pd.DataFrame":
    """Return records as a DataFrame. A column with gaps keeps its integers and booleans."""
    import pandas as pd

    rows = list(records)
    result = pd.DataFrame(rows)
    for name in result.columns[result.isna().any()]:
        result[name] = pd.array([row.get(name) for row in rows])
    return result
