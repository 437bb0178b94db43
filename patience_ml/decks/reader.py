"""The one reader behind every command and library call."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.files import read_stream
from patience_ml.decks.frames import read_frame, read_series
from patience_ml.decks.grouping import Entry, group
from patience_ml.decks.notation import tokenise
from patience_ml.decks.values import value_rows

_ENDINGS = {".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx"}


def _is_path(text: str) -> bool:
    """Tell a file's name from cards. A missing file is still told by its ending."""
    if "\n" in text or len(text) > 4096 or "\0" in text:
        return False
    if text == "-" or Path(text).suffix.lower() in _ENDINGS:
        return True
    return len(tokenise(text)) < 8 and os.path.isfile(text)  # noqa: PTH113


def _read_path(path: str, reading: Reading) -> Iterator[Entry | DeckError]:
    try:
        if path == "-":
            yield from read_stream(sys.stdin.buffer, "standard input", reading)
        else:
            with Path(path).open("rb") as file:
                yield from read_stream(file, path, reading)
    except OSError as error:
        raise DeckError(f"cannot read {path}: {error.strerror}") from None


def _read_open_file(file: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    name = str(getattr(file, "name", "input"))
    try:
        # A text file reads ahead of its caller, so its bytes may be taken only while it is untouched.
        is_untouched = hasattr(file, "buffer") and file.seekable() and file.buffer.tell() == 0
        yield from read_stream(file.buffer if is_untouched else file, name, reading)
    except DeckError:
        raise
    except (OSError, ValueError) as error:
        raise DeckError(f"cannot read {name}: {error}") from None


def _read_any(source: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        return _read_path(os.fsdecode(source), reading)
    if isinstance(source, str | bytes):
        return read_stream(io.StringIO(source) if isinstance(source, str) else io.BytesIO(source), "input", reading)
    if isinstance(source, type):
        raise DeckError(f"{source.__name__} is a class, not a deck")
    if hasattr(source, "iloc"):
        return read_series(source, reading) if source.ndim == 1 else read_frame(source, reading)
    if hasattr(source, "read"):
        return _read_open_file(source, reading)
    if hasattr(source, "columns") or not (isinstance(source, Iterable) or hasattr(source, "cards")):
        raise DeckError(f"decks are text, a path, a list, an array or a pandas DataFrame, not {type(source).__name__}")
    return group(value_rows(source, "input", reading), reading)


def read_decks(source: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck of a source, or the error in its stead. Trouble with the whole source raises."""
    entries = _read_any(source, replace(reading))  # A copy has noted nothing yet.
    first = next(entries, None)
    if first is None:
        raise DeckError("the input is empty: it holds no cards")
    yield first
    yield from entries


def read_text(text: str, reading: Reading) -> Iterator[Entry | DeckError]:
    """Read a string as `read_decks` reads a file. It is never taken as a path, or as standard input."""
    if not isinstance(text, str):
        raise DeckError(f"decks are given here as text, not {type(text).__name__}")
    return read_decks(io.StringIO(text), reading)
