"""Writing files and folders so that a reader sees the old one or the new one, whole."""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from patience_ml._errors import PatienceError
from patience_ml._types import Json

_TEMPORARY = re.compile(r"\.(.+)\.[0-9]+\.tmp")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def rename(old: Path, new: Path) -> None:
    """Windows refuses while a reader or a virus scanner has a file open, which is never for long."""
    for _ in range(20):
        with suppress(PermissionError):
            old.replace(new)
            return
        time.sleep(0.1)
    old.replace(new)


def write_whole(path: Path, content: bytes) -> None:
    """Write under a hidden name, flush to disk, then rename."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def final_name(path: Path) -> str:
    """Return a file's name or, if `write_whole` was killed while writing it, the name that it would have got."""
    temporary = _TEMPORARY.fullmatch(path.name)
    return temporary[1] if temporary else path.name


def _without_nan(record: Json) -> Json:
    """JSON has no NaN, so a figure that is not defined becomes null."""
    return dict(json.loads(json.dumps(record), parse_constant=lambda _: None))


def json_bytes(record: Json) -> bytes:
    return (json.dumps(_without_nan(record), indent=1) + "\n").encode()


def _seal(record: Json) -> str:
    return checksum(json.dumps(record, sort_keys=True).encode())


def sealed(record: Json) -> bytes:
    """Return JSON with a checksum of its own content, so that damage which still parses is seen."""
    return json_bytes(record | {"checksum": _seal(_without_nan(record))})


def read_sealed(path: Path, newest_format: int, error: type[PatienceError], remedy: str) -> Json:
    """Read what `sealed` made, refusing by name a file that is damaged or of a later format."""
    try:
        record: Json = json.loads(path.read_bytes())
        if record["format_version"] > newest_format:
            raise error(
                f"{path} has format version {record['format_version']}, newer than this release "
                f"reads ({newest_format}): upgrade patience-ml"
            )
        intact = record.pop("checksum") == _seal(record)
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise error(f"{path} is damaged: {remedy}")
    return record


def beside(folder: Path, role: str) -> Path:
    """Name a hidden sibling of a folder."""
    return folder.with_name(f".{folder.name}.{role}")


def current(folder: Path) -> Path:
    """Return where a folder's content is: a crash in the middle of `swap_in` leaves it aside."""
    aside = beside(folder, "old")
    return aside if aside.is_dir() and not folder.exists() else folder


def clear_old(folder: Path, is_ours: Callable[[Path], bool]) -> None:
    """Finish a `swap_in`: of what the folder held before, delete what is ours and bring back the rest."""
    aside = beside(folder, "old")
    if aside.is_symlink() or not aside.is_dir():
        return
    for path in list(aside.iterdir()):
        if not is_ours(path) and not os.path.lexists(folder / path.name):
            rename(path, folder / path.name)
    if all(map(is_ours, aside.iterdir())):
        shutil.rmtree(aside, ignore_errors=True)


def swap_in(new: Path, folder: Path, is_ours: Callable[[Path], bool] = lambda path: True) -> None:
    """Replace a folder by a finished one. Whatever is not ours in it stays."""
    if folder.exists():
        clear_old(folder, is_ours)
        rename(folder, beside(folder, "old"))
    rename(new, folder)
    clear_old(folder, is_ours)


def replace_files(folder: Path, files: Mapping[str, bytes], ours: Iterable[str], error: type[PatienceError]) -> None:
    """Put some files in a folder in place of those that are `ours`, all at once. The caller holds its lock."""
    old_names = set(ours)
    for name in files:
        if name not in old_names and os.path.lexists(folder / name):
            raise error(f"{folder / name} would be replaced, and patience-ml has no record of writing it: move it away")
    staging = beside(folder, "new")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    for name, content in files.items():
        write_whole(staging / name, content)
    swap_in(staging, folder, lambda path: path.name in old_names)


@contextmanager
def sole_writer(folder: Path, error: type[PatienceError]) -> Iterator[None]:
    """Hold a folder against other writers. The system frees the lock if the process dies."""
    if folder.parent.is_file():
        raise error(f"{folder.parent} is a file, not a folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(beside(folder, "lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise error(f"another run is writing {folder}: wait for it to end") from None
    try:
        if current(folder) != folder:
            rename(current(folder), folder)
        yield
    finally:
        lock.release()
