"""Results on standard output: CSV, JSON, JSON Lines, or columns for people."""

import csv
import io
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from patience_ml.decks import FORMULA_START

Record = Mapping[str, Any]
"""A result as it is written in JSON. The views for people read the same."""

FORMATS = ("table", "csv", "jsonl", "json")
_ROWS_AT_A_TIME = 500


def records(frame: Any) -> list[Record]:
    """Return a DataFrame's rows, with None for what is missing."""
    rows: list[Record] = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return rows


def _csv_cell(name: str, value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | dict):
        return json.dumps(value)
    # An apostrophe keeps a spreadsheet from running an id. The reader takes it off again.
    return FORMULA_START.sub(r"'\1", value) if name == "id" and value else value


class _Lines:
    """Ends each row with a line feed. The csv module quotes the other separators only if it ends rows with them."""

    SEPARATORS = ";\t\r\n"

    def write(self, row: str) -> None:
        sys.stdout.write(row.removesuffix(self.SEPARATORS) + "\n")


def _write_csv(rows: Iterable[Record]) -> None:
    writer = csv.writer(_Lines(), lineterminator=_Lines.SEPARATORS)
    names = None
    for row in rows:
        if names is None:
            names = list(row)
            writer.writerow(names)
        writer.writerow([_csv_cell(name, row[name]) for name in names])


def _json_array(rows: Iterable[Record]) -> Iterator[str]:
    before = "[\n"
    for row in rows:
        yield before + json.dumps(row)
        before = ",\n"
    yield "\n]\n" if before == ",\n" else "[]\n"


def emit(rows: Iterable[Record], form: str, view: Callable[[Iterable[Record]], None]) -> None:
    """Print records as data, as they come, or hand them to `view` for people."""
    if form == "table":
        view(rows)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):  # Data is the same bytes on every system.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    if form == "csv":
        _write_csv(rows)
    elif form == "json":
        sys.stdout.writelines(_json_array(rows))
    else:
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)


def game_in(row: Record) -> str:
    return f"{row['game']} ({row['variation']})" if row.get("variation") else row["game"]


def cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    if isinstance(value, int):
        return f"{value:,}"
    return " ".join(map(cell, value)) if isinstance(value, list) else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def columns(rows: Iterable[Record]) -> None:
    """Print the columns that hold anything, a screenful of rows at a time."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)
    rest = iter(rows)
    while some := list(islice(rest, _ROWS_AT_A_TIME)):
        names = [name for name in max(some, key=len) if any(row.get(name) is not None for row in some)]
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in names:
            numeric = all(isinstance(row.get(name), int | float | None) for row in some)
            grid.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
        for row in some:
            grid.add_row(*(Text(cell(row.get(name))) for name in names))
        console.print(grid)


def wrapped(text: str, indent: int = 0, hanging: int = 0) -> str:
    """Wrap a paragraph to the terminal. Lines after the first are indented by `hanging` more."""
    wrapper = textwrap.TextWrapper(
        width=min(100, shutil.get_terminal_size((100, 24)).columns),
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + hanging),
        break_on_hyphens=False,
    )
    return wrapper.fill(text)


def say(text: str = "", indent: int = 0, hanging: int = 0) -> None:
    print(wrapped(text, indent, hanging))


def between(row: Record, name: str, digits: int = 3) -> str | None:
    """Show a figure with its interval."""
    if row[name] is None:
        return None
    value, low, high = (round(row[name + end], digits) + 0 for end in ("", "_low", "_high"))
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def bars(heading: str, shares: dict[str, dict[int, float]]) -> None:
    """Print a histogram for each series, side by side."""
    tallest = max(max(series.values()) for series in shares.values())
    values = [value for series in shares.values() for value, share in series.items() if share >= 0.0005]
    width = 48 // len(shares)
    block = "█" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else "#"
    columns(
        {heading: value}
        | {
            name: f"{series.get(value, 0):6.1%} {block * round(width * series.get(value, 0) / tallest)}"
            for name, series in shares.items()
        }
        for value in range(min(values), max(values) + 1)
    )
