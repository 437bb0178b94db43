"""A user's own code: the file that defines a model, and what a stored pipeline may name.

Opening a model runs no code that came with it. A stored pipeline only names functions and classes, and each must be
a harmless part of a library, or else code that the user has already run: a file that they named, or their script.
"""

import inspect
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from numbers import Number
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from patience_ml._errors import SettingError
from patience_ml.learning.store import NAME

_LIBRARY_CLASSES = (
    "sklearn.",
    "scipy.stats.",
    "scipy.interpolate.",
    "numpy.random.",
    "patience_ml.learning.transformers.",
    "patience_ml.learning.walk.",
    "patience_ml.learning.rules.",
)
_LIBRARY_FUNCTIONS = ("sklearn.metrics.", "sklearn.feature_selection.")
_LIBRARY_VALUES = (
    "numpy.dtype",
    "builtins.type",
    "collections.OrderedDict",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
)


def is_file(model: object) -> bool:
    return isinstance(model, str | os.PathLike) and os.fspath(model).endswith(".py")


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise SettingError(
            f"{name!r} will not do as the name of a model, or of its file: give a small letter and up to 39 more "
            "small letters, digits, _ or -, and do not begin with ranks-, suits- or pack-"
        )
    return name


def parts_of(whole: Any) -> Iterator[Any]:
    """Yield an estimator and all that its parameters hold, however deeply."""
    yield whole
    if hasattr(whole, "get_params") and not isinstance(whole, type):
        whole = whole.get_params(deep=False)
    if isinstance(whole, Mapping | list | tuple):
        for part in whole.values() if isinstance(whole, Mapping) else whole:
            yield from parts_of(part)


def recipe_of(part: Any) -> Any:
    """Return an estimator's classes and settings as JSON, but for those that differ between machines."""
    if hasattr(part, "get_params") and not isinstance(part, type):
        return {type(part).__name__: recipe_of(part.get_params(deep=False))}
    if isinstance(part, Mapping):
        return {str(name): recipe_of(value) for name, value in part.items() if name not in ("n_jobs", "memory")}
    if isinstance(part, list | tuple | range | np.ndarray):
        return [recipe_of(value) for value in part]
    if isinstance(part, float):
        return f"{part:.9g}"
    return str(part) if isinstance(part, str | Number) else type(part).__name__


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


def run_file(path: Path) -> ModuleType:
    """Run a file that the user has named, and return what it defines."""
    module = ModuleType(f"{checked_name(path.stem)}_py")
    module.__file__ = str(path)
    sys.path.append(folder := str(path.parent.absolute()))  # Last, so that its neighbours hide no library.
    try:
        with imported({module.__name__: module}):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise SettingError(f"{path} does not run: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    for number, part in enumerate(parts_of(getattr(module, "model", None))):
        if isinstance(part, FunctionType) and "<" in part.__qualname__:  # A lambda, or a function made by another.
            part.__name__ = part.__qualname__ = f"function_{number}"
            setattr(module, part.__name__, part)
    return module


def name_and_code(model: str | Path) -> tuple[str, ModuleType | None]:
    """Return the name of a model that is asked for, and what its file defines if it is named by its file."""
    if is_file(model):
        return Path(model).stem, run_file(Path(model))
    return checked_name(model), None


def _is_installed(module_name: str) -> bool:
    package = module_name.partition(".")[0]
    folders = Path(getattr(sys.modules.get(package), "__file__", None) or "").parts
    is_standard = package in sys.stdlib_module_names or package == "patience_ml"
    return package != "__main__" and (is_standard or not {"site-packages", "dist-packages"}.isdisjoint(folders))


def _defined(module: ModuleType | None, name: str) -> Any:
    """Return a function or a class that a module itself defines, and has not merely imported."""
    found = vars(module).get(name) if module else None
    return found if isinstance(found, FunctionType | type) and module and found.__module__ == module.__name__ else None


def is_harmless(wanted: str, beside: list[str]) -> bool:
    """Tell whether a library's class or function can do nothing but learn and predict.

    Another library's classes can be trusted if the user has imported it, and `beside` names an estimator of its.
    """
    module_name, _, name = wanted.rpartition(".")
    if wanted.startswith(_LIBRARY_CLASSES) and "test" not in module_name and "__main__" not in module_name:
        found = _defined(import_module(module_name), name)
        return inspect.isclass(found) or (found is not None and wanted.startswith(_LIBRARY_FUNCTIONS))
    package = module_name.partition(".")[0]
    classes = {
        one: _defined(sys.modules.get(one.rpartition(".")[0]), one.rpartition(".")[2])
        for one in beside
        if one.startswith(f"{package}.") and package not in ("sklearn", "patience_ml") and _is_installed(package)
    }
    has_estimators = any(hasattr(found, "get_params") for found in classes.values())
    return wanted in _LIBRARY_VALUES or (has_estimators and inspect.isclass(classes[wanted]))


def users_own(wanted: str, code: ModuleType | None) -> Any:
    """Find a function or a class of the user's: in the file that they named, or in code that they have run."""
    module_name, _, name = wanted.rpartition(".")
    if _is_installed(module_name):
        return None
    lent = vars(code).get(name) if code else None  # The file may have imported it from a neighbour.
    if isinstance(lent, FunctionType | type) and not _is_installed(lent.__module__):
        return lent
    return _defined(sys.modules.get(module_name), name) or _defined(sys.modules.get("__main__"), name)
