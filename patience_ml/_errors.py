"""The exceptions that bad input raises, and the checks of settings that several layers share."""

from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any


class PatienceError(Exception):
    """Something that the caller can put right. The message names the cause."""


class DeckError(PatienceError, ValueError):
    """A deck, a position or a list of moves cannot be read."""


class OrderError(DeckError):
    """The input leaves the order of its cards in doubt. `from_start` or `from_end` settles it."""


class SettingError(PatienceError, ValueError):
    """An argument makes no sense, alone or with the others."""


class DatasetError(PatienceError):
    """A dataset is missing, damaged, in use, or was made with other settings."""


class ModelError(PatienceError):
    """A model is missing, damaged, too new, or was trained for something else."""


class SchedulerError(PatienceError):
    """A Dask cluster cannot be reached or used."""


def whole_number(name: str, value: object, low: int = 0, high: int = 2**63 - 1) -> int:
    """Return `value` if it is a whole number in a range."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise SettingError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if not low <= number <= high:
        limit = f"at least {low:,}" if number < low else f"at most {high:,}"
        raise SettingError(f"{name} must be {limit}, not {number:,}")
    return number


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """Return `value` if it is one of the choices."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        raise SettingError(f"{name} must be one of {', '.join(known)}, not {value!r}")
    return value


def path_of(name: str, value: object) -> Path:
    """Return `value` as a path, if it is one or the text of one."""
    if not isinstance(value, str | PathLike):
        raise SettingError(f"{name} must be a path, not {value!r}")
    return Path(value)


def one_or_more(name: str, values: object) -> list[Any]:
    """Return the values of an argument that takes a name or a list of names."""
    if values is None or isinstance(values, str):
        return [values] if values else []
    if not isinstance(values, Iterable) or hasattr(values, "fit"):
        raise SettingError(f"{name} is a name or a list of names, not {type(values).__name__}")
    return list(values)


def seed_of(seed: object, name: str = "seed") -> int:
    return whole_number(name, seed)


def count_of(count: object, default: int, least: int = 1) -> int:
    return default if count is None else whole_number("count", count, least, 10**12)
