"""The libraries that we stand on: their versions, and what to say when they do not fit together."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from types import ModuleType

from patience_ml._errors import ModelError
from patience_ml._version import __version__

REINSTALL = "install patience-ml again in a new virtual environment, so that pip chooses versions that fit together"


def versions(*names: str) -> dict[str, str]:
    return {"patience-ml": __version__} | {name: metadata.version(name) for name in names}


def _installed(name: str) -> str:
    try:
        return f"{name} {metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return f"{name} (missing)"


@contextmanager
def placeholders(module: ModuleType, *names: str) -> Iterator[None]:
    """Lend a module an empty class for each name that it lacks, while another library imports them."""
    missing = [name for name in names if not hasattr(module, name)]
    for name in missing:
        setattr(module, name, type(name, (), {}))
    try:
        yield
    finally:
        for name in missing:
            delattr(module, name)


@contextmanager
def working_together(*names: str) -> Iterator[None]:
    """Blame these libraries for any failure. Keep it to imports and self-tests, which no input can spoil."""
    try:
        yield
    except Exception as error:
        cause = (str(error) or type(error).__name__).splitlines()[0][:200]
        raise ModelError(f"{', '.join(map(_installed, names))} do not work together ({cause}): {REINSTALL}") from error
