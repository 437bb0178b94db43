"""Results on standard output: CSV, JSON Lines, or tables for people."""

import csv
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any

from patience_ml._types import Record

_ROWS_A_TABLE = 500


def records(table: Any) -> list[Record]:
    """Return a DataFrame's rows, with None for what is missing."""
    rows: list[Record] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows


def _csv_cell(name: str, value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        return json.dumps(value)
    # A spreadsheet would run such an id as a formula. The reader takes the apostrophe off again.
    return f"'{value}" if name == "id" and value and value.lstrip("'").startswith(tuple("=+-@\t\r")) else value


def _names(rows: list[Record]) -> list[str]:
    """Return the fields of the fullest row."""
    return max((list(row) for row in rows), key=len, default=[])


def emit(rows: Iterable[Record], form: str, view: Callable[[Iterable[Record]], None]) -> None:
    """Print records as they come, or hand them to `view` for people."""
    if form == "table":
        view(rows)
    elif form == "jsonl":
        for row in rows:
            sys.stdout.write(json.dumps(row) + "\n")
    else:
        rest = iter(rows)
        first = list(islice(rest, _ROWS_A_TABLE))  # An id may be missing from the first few.
        names = _names(first)
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([names] if names else [])
        writer.writerows([_csv_cell(name, row.get(name)) for name in names] for row in chain(first, rest))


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


def table(rows: Iterable[Record]) -> None:
    """Print the columns that hold anything, a screenful of rows at a time."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, rest = Console(width=None if sys.stdout.isatty() else 400, highlight=False), iter(rows)
    while some := list(islice(rest, _ROWS_A_TABLE)):
        names = [n for n in _names(some) if any(row.get(n) is not None for row in some)]
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in names:
            numeric = all(isinstance(row.get(name), int | float | None) for row in some)
            grid.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
        for row in some:
            grid.add_row(*(Text(cell(row.get(name))) for name in names))
        console.print(grid)


def say(text: str = "", indent: int = 0) -> None:
    """Print a paragraph, wrapped to the terminal."""
    width = min(100, shutil.get_terminal_size((100, 24)).columns)
    print(
        textwrap.fill(text, width, initial_indent=" " * indent, subsequent_indent=" " * indent, break_on_hyphens=False)
    )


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
    table(
        {heading: value}
        | {
            name: f"{series.get(value, 0):6.1%} {'█' * round(width * series.get(value, 0) / tallest)}"
            for name, series in shares.items()
        }
        for value in range(min(values), max(values) + 1)
    )
