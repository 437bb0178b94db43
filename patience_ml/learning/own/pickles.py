"""Storing a user's fitted model whole, with their functions and classes, and opening it again."""

import dis
import functools
import io
import pickle
import platform
from importlib.metadata import version
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from patience_ml._errors import ModelError, PatienceError
from patience_ml.games.game import Game
from patience_ml.learning.own import format_4, source, trust
from patience_ml.learning.own.estimator import PipelineModel, blamed
from patience_ml.learning.store import Stored

_CachedFunction = type(functools.cache(len))


def _is_users_cached_function(part: Any) -> bool:
    if not isinstance(part, _CachedFunction):
        return False
    return part.__module__ == "__main__" or source.is_users(getattr(part.__wrapped__, "__globals__", {}))


class _Pickler(cloudpickle.Pickler):
    """It mends or refuses what cloudpickle would leave for another process to find in the user's files."""

    def reducer_override(self, part: Any) -> Any:
        if _is_users_cached_function(part):
            is_bounded = part.cache_info().maxsize is not None
            return functools.lru_cache if is_bounded else functools.cache, (part.__wrapped__,)
        if isinstance(part, CodeType):
            imports = {step.argval for step in dis.get_instructions(part) if step.opname == "IMPORT_NAME"}
            if imports and (late := imports & source.users_modules().keys()):
                raise ValueError(
                    f"{part.co_name} imports your file {min(late)} only when it runs: import it at the top"
                )
        return super().reducer_override(part)


def pickled(name: str, estimator: Any) -> bytes:
    """A library's functions and classes are stored by name, and the user's own as code."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in source.users_modules().items() if name not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        with blamed(name, "to be stored"):
            content = io.BytesIO()
            _Pickler(content).dump(estimator)
            return content.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def python_needed(files: dict[str, bytes]) -> dict[str, str]:
    """Stored code runs only on the Python that compiled it. Pickles that hold none never mention cloudpickle."""
    holds_code = any(b"cloudpickle" in content for content in files.values())
    return {"Python": platform.python_version()} if holds_code else {}


def _check_versions(stored: Stored) -> None:
    for name, ours in {"Python": platform.python_version(), "scikit-learn": version("scikit-learn")}.items():
        theirs = stored.card["versions"].get(name, ours)
        if theirs.split(".")[:2] != ours.split(".")[:2]:
            raise ModelError(
                f"{stored.folder} was saved by {name} {theirs}, and this is {ours}: use that version, or train it again"
            )


def open_own(game: Game, stored: Stored, file: Path | None) -> PipelineModel:
    """Open a user's model. `file` is the one that it was asked for by, if it was."""
    trust.check_trusted(stored)
    _check_versions(stored)
    try:
        if "probes" in stored.card:
            return format_4.opened(game, stored, file)
        if file:
            source.check_unchanged(stored, file)
        estimators = {target: pickle.loads(stored.read(name)) for target, name in stored.card["pipelines"].items()}
    except PatienceError:
        raise
    except ModuleNotFoundError as error:
        raise ModelError(f"{stored.folder} needs the library {error.name}, which is not installed") from error
    except Exception as error:
        raise ModelError(f"{stored.folder} does not open ({type(error).__name__}: {error}): train it again") from error
    return PipelineModel(stored.name, stored.card["features"], estimators)
