"""The file that defines a user's model: running it, and telling whether its code has changed."""

import ast
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from patience_ml._errors import ModelError, SettingError
from patience_ml._files import checksum
from patience_ml.learning.store import Stored, checked_name


class Source(NamedTuple):
    """A file that has been run."""

    module: ModuleType
    neighbours: dict[str, ModuleType]
    """The modules of the user's that it imported from its own folder."""
    checksums: dict[str, str]
    """Of the code of the file and of those neighbours, by their paths from that folder."""


def is_file(model: object) -> bool:
    return isinstance(model, str | os.PathLike) and os.fspath(model).endswith(".py")


def is_users(names: Mapping[str, Any]) -> bool:
    """Tell, by its global names, whether a module is a file that is not Python's, ours or installed."""
    package = names.get("__name__", "").partition(".")[0]
    if package in sys.stdlib_module_names or package == "patience_ml" or not is_file(names.get("__file__")):
        return False
    return {"site-packages", "dist-packages"}.isdisjoint(Path(names["__file__"]).parts)


def described(error: BaseException) -> str:
    """Say what a user's code raised, and at which line of theirs."""
    words = f"{type(error).__name__}: {error}"
    places = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_users(frame.f_globals)]
    for frame, line in places[-1:]:
        words += f" ({Path(frame.f_code.co_filename).name}, line {line})"
    return words


def users_modules() -> dict[str, ModuleType]:
    """Return the imported modules that are Python files of the user's."""
    modules = {name: module for name, module in sys.modules.copy().items() if isinstance(module, ModuleType)}
    return {name: module for name, module in modules.items() if name == module.__name__ and is_users(vars(module))}


@contextmanager
def imported(modules: Mapping[str, Any]) -> Iterator[None]:
    """Let some modules be found by these names for a while."""
    before = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]
        sys.modules.update(before)


def _code_checksum(path: Path) -> str:
    """Comments and layout are left out, as they change no prediction."""
    content = path.read_bytes()
    try:
        return checksum(ast.unparse(ast.parse(content)).encode())
    except (SyntaxError, ValueError):
        return checksum(content)


def run_file(path: Path) -> Source:
    """Run a file that the user has named."""
    module = ModuleType(f"{checked_name(path.stem)}_py")
    module.__file__ = str(path)
    folder = path.parent.absolute()
    earlier = set(sys.modules)
    sys.path.append(str(folder))  # Last, so that its neighbours hide no library.
    try:
        with imported({module.__name__: module}):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise SettingError(f"{path} does not run: {described(error)}") from error
    finally:
        sys.path.remove(str(folder))
        files = {name: Path(str(one.__file__)) for name, one in users_modules().items() if name not in earlier}
        files = {name: file for name, file in files.items() if file.is_relative_to(folder)}
        # They are forgotten, so that another model's neighbour of the same name is not taken for one of these.
        neighbours = {name: sys.modules.pop(name) for name in files}
    paths = [folder / path.name, *files.values()]
    return Source(module, neighbours, {one.relative_to(folder).as_posix(): _code_checksum(one) for one in paths})


def check_unchanged(stored: Stored, path: Path) -> None:
    """Refuse a model that is asked for by a file which no longer describes it. The file is read, and not run."""
    by_name = f"give --model {stored.name} for the model as it was stored"
    sources = stored.card["sources"]
    if not path.is_file():
        raise ModelError(f"there is no file {path}: {by_name}")
    if path.name not in sources:
        raise ModelError(f"{stored.folder} was not trained from {path}: train it from that file, or {by_name}")
    for name, expected in sources.items():
        file = path.parent / name
        if file.exists() and _code_checksum(file) != expected:
            raise ModelError(f"{file} has changed since {stored.folder} was trained: train it again, or {by_name}")
