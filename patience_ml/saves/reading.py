"""Reading a saved game, whichever app wrote it."""

import re

from patience_ml._errors import DeckError
from patience_ml.saves import kpatience, pysol
from patience_ml.saves.tables import SavedGame, replay

MOST_BYTES = 1_000_000
_APPS = {
    "KPatience": (rb"\W*(?:<\?xml[^>]*>\s*)?<(?:kpat-game|!DOCTYPE kpat)", ".kpat", kpatience.tables),
    "PySolFC": (rb"(?s:\x80.{1,10})?[XU\x8c]\x07\0*PySolFC", ".pso", pysol.tables),
}
"""How each app's saves begin, and the ending that tells even a damaged one."""


def app_of(name: str, content: bytes) -> str | None:
    by_content = (app for app, (start, _, _) in _APPS.items() if re.match(start, content[:200]))
    by_ending = (app for app, (_, ending, _) in _APPS.items() if name.lower().endswith(ending))
    return next(by_content, None) or next(by_ending, None)


def read_save(name: str, content: bytes) -> SavedGame:
    """Return the deck of a saved game and its moves up to where play stands, checked under the apps' rules."""
    app = app_of(name, content)
    if app is None:
        raise DeckError(f"{name} is not a saved game of KPatience or PySolFC")
    if len(content) > MOST_BYTES:
        raise DeckError(f"{name} is too large for a saved game: the limit is {MOST_BYTES:,} bytes")
    _, _, tables = _APPS[app]
    try:
        return replay(*tables(content))
    except DeckError as error:
        raise DeckError(f"{name} {error}") from None
    except (ValueError, LookupError, TypeError, OverflowError, StopIteration):
        raise DeckError(f"{name} is damaged, or was not saved by {app}") from None
