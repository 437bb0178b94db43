"""Kernels: functions that numba compiles, but only once a job is large enough to repay it.

Compiling takes seconds, and a few decks take Python milliseconds. So a small job runs the same
source in the interpreter, and numba is not even imported. `compiler` does the compiling.

No caller has to say how large its job is. A kernel sees it in an argument that `_SIZES` names. A job
that is cut into small tasks is seen by `Workers.map`, and any other by the number of its calls.
"""

import hashlib
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

FEW_DECKS = 8
FEW_CALLS = 50
"""Many small jobs make a large one, so a process interprets a kernel only this often."""

_SOURCES = ("_kernels/*.py", "decks/pack.py", "decks/shuffle.py", "games/**/*.py", "learning/rules/hops.py")
"""All that kernels are made from."""
_WITHOUT_KERNELS = "games/patience/features.py"

_SIZES: dict[str, Callable[[Any], int]] = {"decks": len, "arrows": len, "count": int}
"""The names of the arguments that tell how many decks a kernel is given."""

large_job = threading.Event()
"""Once it is set, every kernel of this process runs compiled."""


def _stamp() -> str:
    """Hash the sources. numba's cache misses edits to a callee, so its entries are named by this."""
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in _SOURCES for path in package.glob(pattern) if not path.match(_WITHOUT_KERNELS))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


_STAMP_AT_IMPORT = _stamp()


def _unchanged_stamp() -> str | None:
    """Return the stamp, unless the files have changed under this process: it may then hold some of each version."""
    try:
        return _STAMP_AT_IMPORT if _stamp() == _STAMP_AT_IMPORT else None
    except OSError:  # An upgrade is under way.
        return None


class Step:
    """A function that compiled kernels call. From Python, it is always interpreted."""

    is_cached = False

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = options

    def __reduce__(self) -> str:
        return self.function.__name__  # A worker of a cluster uses its own.

    @cached_property
    def dispatcher(self) -> Any:
        from patience_ml._kernels import compiler

        made = compiler.dispatcher_for(self.function, self.options, _unchanged_stamp() if self.is_cached else None)
        # Two threads may get here at once. Both take the first one's, so that it is compiled once.
        return vars(self).setdefault("dispatcher", made)

    @property
    def _numba_type_(self) -> Any:
        """Let a compiled kernel call this."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class Kernel(Step):
    """A function that Python calls. It runs compiled, unless it has a `plain` form and the job is small."""

    is_cached = True

    def __init__(self, function: Callable[..., Any], plain: Any = None) -> None:
        super().__init__(function, no_cpython_wrapper=False)
        self.plain = plain
        self.calls_left = FEW_CALLS if plain else 0

    def __call__(self, *arguments: Any) -> Any:
        if not large_job.is_set() and self._decks_in(arguments) > FEW_DECKS:
            large_job.set()
        if self.calls_left <= 0 or large_job.is_set():
            return self.dispatcher(*arguments)
        self.calls_left -= 1
        with np.errstate(over="ignore"):  # Words wrap round, as they do when compiled.
            return self.for_small_job(*arguments)

    def _decks_in(self, arguments: tuple[Any, ...]) -> int:
        named = zip(self.function.__code__.co_varnames, arguments, strict=False)
        return next((_SIZES[name](value) for name, value in named if name in _SIZES), 1)

    def for_small_job(self, *arguments: Any) -> Any:
        return self.plain(*arguments)


class Search(Kernel):
    """A kernel whose last argument is a budget of nodes. A deck that needs more than a few is a large job."""

    def __init__(self, function: Any, plain: Any, few_nodes: int, is_settled: Callable[[Any], Any]) -> None:
        super().__init__(function, plain)
        self.few_nodes = few_nodes
        self.is_settled = is_settled

    def for_small_job(self, *arguments: Any) -> Any:
        *others, budget = arguments
        found = self.plain(*others, min(budget, self.few_nodes))
        if budget <= self.few_nodes or self.is_settled(found):
            return found
        self.calls_left = 0
        return self.dispatcher(*arguments)


def kernel(function: F) -> F:
    """Mark a serial function that is compiled at its first call, and releases the GIL."""
    return cast(F, Kernel(function))


def lazy_kernel(function: F) -> F:
    """Mark a kernel that small jobs interpret."""
    return cast(F, Kernel(function, function))


def kernel_or(plain: F) -> Callable[[F], F]:
    """Mark a kernel that is too slow to interpret, and name the function that small jobs use instead."""
    return lambda function: cast(F, Kernel(function, plain))


def lazy_search(few_nodes: int, is_settled: Callable[[Any], Any], plain: Any = None) -> Callable[[F], F]:
    """Mark a search that small jobs interpret for `few_nodes`. If that leaves it open, it starts again, compiled."""

    def mark(function: F) -> F:
        return cast(F, Search(function, plain or function, few_nodes, is_settled))

    return mark


def allocating_kernel(function: F) -> F:
    """Mark a function for kernels to call, which makes arrays."""
    return cast(F, Step(function))


def inner_kernel(function: F) -> F:
    """Mark one that makes none, and so need not count references."""
    return cast(F, Step(function, _nrt=False))


def step(function: F) -> F:
    """Mark a small `inner_kernel` that is inlined into its callers."""
    return cast(F, Step(function, _nrt=False, forceinline=True))
