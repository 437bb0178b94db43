"""Writing into folders that belong to the user, so that a reader sees the old result or the new one, whole.

A result is some files and a record, in JSON, that lists them. Only a file that the record lists is ours. New files
wait in a hidden folder until one rename, that of the record, makes them the result. Then they are moved into place.
A listed file that the user has changed is theirs too: it is kept aside, and never replaced or deleted.
A record or a page is listed nowhere, so it holds its own checksum: its seal.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from patience_ml._errors import PatienceError
from patience_ml._progress import log
from patience_ml._types import Json

WAITING = ".patience-ml"
CHANGED = "_changed"
"""Where changed files are kept. `pandas.read_parquet` passes over a name that starts with an underscore."""
_LOCK = ".patience-ml.lock"
"""It lies in the folder itself, so that every link to the folder leads to the same one."""
_OUTDATED = "outdated.json"
"""It lists the old result's files, for the case that we are stopped before they are deleted."""

Listing = Mapping[str, str]
"""The name and the checksum of each file of a result."""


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
    except (ValueError, KeyError, TypeError, RecursionError):
        intact = False
    if not intact:
        raise error(f"{path} is damaged: {remedy}")
    return record


def read_record(path: Path, *keys: str) -> Json | None:
    """Return a record, even one whose seal is broken, if it has the keys that ours have."""
    with suppress(OSError, ValueError, RecursionError):
        record = json.loads(path.read_bytes())
        if isinstance(record, dict) and set(keys) <= record.keys():
            return record
    return None


def read_listed(folder: Path, name: str, expected: str) -> bytes | None:
    """Return a file of a result, even if it is still waiting, or None if it is missing or damaged."""
    for path in (folder / WAITING / name, folder / name):
        with suppress(FileNotFoundError):
            content = path.read_bytes()
            if checksum(content) == expected:
                return content
    return None


def _holds(path: Path, *checksums: str | None) -> bool:
    return checksum(path.read_bytes()) in checksums


def _place_aside(path: Path, reason: str) -> Path:
    """Return a free name for a file that has been changed, and say so."""
    (path.parent / CHANGED).mkdir(exist_ok=True)
    places = (path.parent / CHANGED / f"{path.stem}.{number}{path.suffix}" for number in count(1))
    place = next(place for place in places if not os.path.lexists(place))
    log.warning(f"{path} {reason}, so it is kept as {place}.")
    return place


def _copy_aside(path: Path) -> None:
    """Keep a record or a page whose seal does not hold. It is copied, as readers need it until it is replaced."""
    shutil.copy(path, _place_aside(path, "may have been edited"))


def write_page(path: Path, html: bytes) -> None:
    """Replace a page of ours. Its last line is the checksum of the rest, which shows whether it has been edited."""

    def seal(content: bytes) -> bytes:
        return f"<!-- {checksum(content)} -->\n".encode()

    with suppress(FileNotFoundError):
        last = path.read_bytes()
        if not last.endswith(seal(last[: -len(seal(b""))])):
            _copy_aside(path)
    write_whole(path, html + seal(html))


def settle(folder: Path, listed: Listing) -> None:
    """Move the files of the present result into place, and clear away those of the last one."""
    waiting = folder / WAITING
    arriving = {path.name for path in waiting.glob("*") if path.name in listed and _holds(path, listed[path.name])}
    outdated = (read_record(waiting / _OUTDATED, "checksums") or {}).get("checksums", {})
    leaving = arriving | (outdated.keys() - listed.keys())
    for path in [path for path in folder.glob("*") if path.name in leaving and path.is_file()]:
        if path.is_symlink():  # We write no links, so a link is never ours.
            continue
        if _holds(path, outdated.get(path.name), listed.get(path.name)):
            path.unlink()
        else:
            rename(path, _place_aside(path, "has changed since it was written"))
    for name in arriving:
        rename(waiting / name, folder / name)
    (waiting / _OUTDATED).unlink(missing_ok=True)


def refuse_foreign(folder: Path, names: Collection[str], ours: Collection[str], error: type[PatienceError]) -> None:
    foreign = [
        path for path in sorted(folder.glob("*")) if path.name in names and (path.name not in ours or path.is_symlink())
    ]
    if foreign:
        them = "it" if len(foreign) == 1 else "them"
        paths = ", ".join(map(str, foreign))
        raise error(f"{paths} would be replaced, and patience-ml has no record of writing {them}: move {them} away")


def switch(folder: Path, record: str, old: Listing | None, new: Listing, error: type[PatienceError]) -> None:
    """Make a waiting record and its files the result. `old` is None if the folder holds no record of ours."""
    waiting = folder / WAITING
    refuse_foreign(folder, {record, *new}, () if old is None else {record, *old}, error)
    if old and old.items() - new.items():
        write_whole(waiting / _OUTDATED, json_bytes({"checksums": old}))
    if (last := read_record(folder / record)) and last.pop("checksum", None) != _seal(last):
        _copy_aside(folder / record)
    rename(waiting / record, folder / record)
    settle(folder, new)
    shutil.rmtree(waiting, ignore_errors=True)


def replace_result(
    folder: Path, record: str, files: Mapping[str, bytes], old: Listing | None, error: type[PatienceError]
) -> None:
    """Replace a folder's result by some files, one of which is the record. The caller holds the folder's lock."""
    settle(folder, old or {})
    (folder / WAITING).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_whole(folder / WAITING / name, content)
    switch(folder, record, old, listing({name: files[name] for name in files if name != record}), error)


def listing(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: checksum(content) for name, content in files.items()}


def beside(folder: Path, role: str) -> Path:
    """Name a hidden sibling of a folder."""
    return folder.with_name(f".{folder.name}.{role}")


def _refuse_non_folders(folder: Path, error: type[PatienceError]) -> None:
    for path in (folder, *folder.parents):
        if os.path.lexists(path) and not path.is_dir():
            raise error(f"{path} is {'a file' if path.exists() else 'a broken link'}, not a folder")


@contextmanager
def sole_writer(folder: Path, error: type[PatienceError]) -> Iterator[None]:
    """Hold a folder against other writers. The system frees the lock if the process dies."""
    _refuse_non_folders(folder, error)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise error(f"another run is writing {folder}: wait for it to end") from None
    try:
        yield
    finally:
        lock.release()


def check_writable(folder: Path, record: str, error: type[PatienceError], names: Collection[str] = ()) -> None:
    """Raise now, and make nothing, if a record and files of these names could not be written to a folder later."""
    _refuse_non_folders(folder, error)
    if (folder / _LOCK).exists():
        with sole_writer(folder, error):
            pass
    old = read_record(folder / record, "files")
    refuse_foreign(folder, {record, *names}, {record, *old["files"]} if old else (), error)
