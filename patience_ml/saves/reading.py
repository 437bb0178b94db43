"""Reading a saved game, whichever app wrote it."""

from patience_ml._errors import DeckError
from patience_ml.saves import kpatience, pysol
from patience_ml.saves.tables import SavedGame, replay

MOST_BYTES = 1_000_000
_APPS = {".kpat": ("KPatience", kpatience.tables), ".pso": ("PySolFC", pysol.tables)}


def is_save(name: str) -> bool:
    return name.lower().endswith(tuple(_APPS))


def read_save(name: str, content: bytes) -> SavedGame:
    """Return the deck of a saved game and its moves up to where play stands, checked under the apps' rules."""
    if not is_save(name):
        raise DeckError(f"{name} is not a saved game: KPatience's end in .kpat, and PySolFC's in .pso")
    if len(content) > MOST_BYTES:
        raise DeckError(f"{name} is too large for a saved game: the limit is {MOST_BYTES:,} bytes")
    app, tables = _APPS[name[name.rindex(".") :].lower()]
    try:
        return replay(tables(content))
    except DeckError as error:
        raise DeckError(f"{name} {error}") from None
    except (ValueError, LookupError, TypeError, OverflowError, StopIteration):
        raise DeckError(f"{name} is damaged, or was not saved by {app}") from None
