"""Which models of a user's may open: those that they trained, or have said that they trust.

The record lies in the user's own data folder, which nothing that comes with a model can write to. It has an empty file
for each model, named by the checksum of the model's files.
"""

import json
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from patience_ml._errors import ModelError, path_of
from patience_ml._files import Listing, checksum
from patience_ml._progress import log
from patience_ml.learning import store
from patience_ml.learning.card import OWN


def _record() -> Path:
    return platformdirs.user_data_path("patience-ml", appauthor=False) / "trusted"


def _entry(files: Listing) -> Path:
    return _record() / checksum(json.dumps(files, sort_keys=True).encode())


@contextmanager
def _writing() -> Iterator[None]:
    try:
        _record().mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ModelError(
            f"a model of your own opens only once it is recorded in {_record()}, which cannot be written "
            f"({error.strerror}): make it writable, or on Linux set XDG_DATA_HOME to a folder that is"
        ) from None


def check_can_record() -> None:
    with _writing():
        tempfile.TemporaryFile(dir=_record()).close()


def record(files: Listing) -> None:
    with _writing():
        _entry(files).touch()


def check_trusted(stored: store.Stored) -> None:
    if not _entry(stored.card["files"]).is_file():
        raise ModelError(
            f"{stored.folder} is code, which runs when it is opened, and there is no record that you trained it: "
            f"if you trust where it came from, run `patience-ml trust {shlex.quote(stored.folder.as_posix())}`"
        )


def trust(folder: str | Path) -> None:
    """Let a model that was trained elsewhere open, such as a colleague's `models/patience.forest`.

    Opening it runs its code, which can do whatever you can. The trust is in its files as they are now.
    """
    path = path_of("folder", folder)
    if not (path / store.CARD).is_file():
        raise ModelError(f"{path} has no {store.CARD}: give the folder of one model, such as models/patience.forest")
    stored = store.read_folder(path, path.name, "copy it again")
    if stored.card["kind"] != OWN:
        log.info(f"{path} holds one of our own kinds of model, which run no code and need no trust.")
        return
    for name in stored.card["files"]:
        stored.read(name)
    record(stored.card["files"])
    log.info(f"{path} is trusted, for as long as its files stay as they are.")
