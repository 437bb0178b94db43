"""One hash of all that kernels are made from. numba's cache misses edits to a callee, so entries are named by it."""

import hashlib
from pathlib import Path

_FOLDERS = ("_kernels", "decks", "games", "learning/rules")


def _hash() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for folder in _FOLDERS:
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_AT_IMPORT = _hash()


def if_unchanged() -> str | None:
    """Return the hash, unless the files have changed under this process: it may then hold some of each version."""
    try:
        return _AT_IMPORT if _hash() == _AT_IMPORT else None
    except OSError:  # An upgrade is under way.
        return None
