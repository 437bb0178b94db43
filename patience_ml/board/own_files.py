"""The visitor's own models and datasets, which `train` or `dataset` may replace while the board runs."""

from contextlib import suppress
from pathlib import Path

from patience_ml._files import checksum

DATA = Path("data")
_MODELS = Path("models")


def stamp() -> str:
    """Return text that changes with any model or dataset, as its card or manifest is then written anew."""
    files = []
    for folder in (_MODELS, DATA):
        for path in sorted(folder.glob("[!.]*/*.json")):
            with suppress(OSError):  # It is being replaced, and the next stamp will differ from this one.
                status = path.stat()
                files.append((path, status.st_ino, status.st_mtime_ns))
    return checksum(repr(files).encode())
