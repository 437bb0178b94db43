"""The one reader behind every command and library call."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from patience_ml._errors import DeckError
from patience_ml.decks.check import Reading
from patience_ml.decks.files import read_stream
from patience_ml.decks.grouping import Entry, group, noted
from patience_ml.decks.notation import tokenise
from patience_ml.decks.values import read_frame, read_series, value_rows


def _is_path(text: str) -> bool:
    """Tell a file's name from cards. A missing file is still told by its ending."""
    if "\n" in text or len(text) > 4096 or "\0" in text:
        return False
    if text == "-" or Path(text).suffix.lower() in (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx"):
        return True
    return len(tokenise(text)) < 8 and os.path.isfile(text)  # noqa: PTH113


def _read_file(source: Any, name: str, reading: Reading) -> Iterator[Entry | DeckError]:
    try:
        with Path(source).open("rb") if isinstance(source, str) else nullcontext(source) as file:
            # A text file reads ahead of its caller, so its bytes may be taken only while it is untouched.
            raw = getattr(file, "buffer", None)
            yield from read_stream(raw if raw and file.seekable() and raw.tell() == 0 else file, name, reading)
    except DeckError:
        raise
    except (OSError, ValueError) as error:
        raise DeckError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None


def _read_any(source: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        path = os.fsdecode(source)
        return _read_file(sys.stdin.buffer if path == "-" else path, "standard input" if path == "-" else path, reading)
    if isinstance(source, str | bytes):
        return read_stream(io.StringIO(source) if isinstance(source, str) else io.BytesIO(source), "input", reading)
    if isinstance(source, type):
        raise DeckError(f"{source.__name__} is a class, not a deck")
    if hasattr(source, "iloc"):
        return read_series(source, reading) if source.ndim == 1 else read_frame(source, reading)
    if hasattr(source, "read"):
        return _read_file(source, str(getattr(source, "name", "input")), reading)
    if hasattr(source, "columns") or not (isinstance(source, Iterable) or hasattr(source, "cards")):
        raise DeckError(f"decks are text, a path, a list, an array or a pandas DataFrame, not {type(source).__name__}")
    return group(value_rows(source, "input", reading), reading)


def read_decks(source: Any, reading: Reading) -> Iterator[Entry | DeckError]:
    """Yield each deck of a source, or the error in its stead. Trouble with the whole source raises."""
    entry = None
    reading = replace(reading)  # A copy has noted nothing yet.
    for entry in noted(_read_any(source, reading), reading):
        name = entry.id if isinstance(entry, Entry) else None
        is_broken = name and not name.isascii() and re.search("[\ud800-\udfff]", name)
        yield DeckError(f"the id {name!r:.60} holds half of a Unicode character") if is_broken else entry
    if entry is None:
        raise DeckError("the input is empty: it holds no cards")
