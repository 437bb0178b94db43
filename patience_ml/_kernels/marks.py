"""Kernels: functions that numba compiles, but only once a job is large enough to repay it.

Compiling takes seconds, and a few decks take Python milliseconds. So a small job runs the same
source in the interpreter, and numba is not even imported. `compiler` does the compiling.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

from patience_ml._kernels import stamp

F = TypeVar("F", bound=Callable[..., Any])

FEW_DECKS = 8
ALLOWANCE_SECONDS = 1.0
"""How long, in all, a process interprets one kernel before it loads it from numba's cache."""
_SECONDS_TO_SPARE_COMPILING = 2.5
"""How much longer it goes on if the cache does not hold the kernel."""


class _Interpreter(threading.local):
    kernel: "Kernel | None" = None  # The one that this thread is interpreting.
    deadline = 0.0


class _OutOfTime(Exception):
    pass


_interpreter = _Interpreter()
_large_job = threading.Event()


def expect_decks(count: int) -> None:
    """Compile from now on if there are many decks, though a kernel may be handed them one by one."""
    if count > FEW_DECKS:
        _large_job.set()


def expect_long_search() -> None:
    """Compile from now on, since one deck has proved hard."""
    _large_job.set()


def check_time() -> None:
    """Give up interpreting if it has taken too long."""
    if _interpreter.kernel is not None and time.perf_counter() > _interpreter.deadline:
        _interpreter.deadline = _interpreter.kernel.extend_deadline()


class Step:
    """A function that compiled kernels call. From Python, it is always interpreted."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = options

    def __reduce__(self) -> str:
        return self.function.__name__  # A worker of a cluster uses its own.

    @cached_property
    def dispatcher(self) -> Any:
        from patience_ml._kernels import compiler

        return compiler.dispatcher_for(self.function, self.options)

    @property
    def _numba_type_(self) -> Any:
        """Let a compiled kernel call this."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        check_time()
        return self.function(*arguments)


class Kernel(Step):
    """A function that Python calls. It runs compiled, unless it has a `plain` form and the job is small."""

    def __init__(self, function: Callable[..., Any], plain: Callable[..., Any] | None = None) -> None:
        super().__init__(function)
        self.plain = plain
        self.seconds_left = ALLOWANCE_SECONDS
        self.may_extend = True

    @cached_property
    def dispatcher(self) -> Any:
        from patience_ml._kernels import compiler

        return compiler.dispatcher_for(self.function, {"no_cpython_wrapper": False}, stamp.if_unchanged())

    def __call__(self, *arguments: Any) -> Any:
        if _interpreter.kernel is not None:
            return super().__call__(*arguments)
        if self.plain and self.seconds_left > 0 and not _large_job.is_set():
            with suppress(_OutOfTime):
                return self._interpret(self.plain, arguments)
        return self.dispatcher(*arguments)

    def _interpret(self, plain: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        _interpreter.kernel = self
        _interpreter.deadline = time.perf_counter() + self.seconds_left
        try:
            with np.errstate(over="ignore"):  # Words wrap round, as they do when compiled.
                return plain(*arguments)
        finally:
            _interpreter.kernel = None
            self.seconds_left = _interpreter.deadline - time.perf_counter()

    def extend_deadline(self) -> float:
        """Return a later deadline, once, if the alternative is to compile. Otherwise stop the interpreter."""
        from patience_ml._kernels import compiler

        if not self.may_extend or compiler.is_cached(self.dispatcher):
            raise _OutOfTime
        self.may_extend = False
        return time.perf_counter() + _SECONDS_TO_SPARE_COMPILING


def kernel(function: F) -> F:
    """Mark a serial function that is compiled at its first call, and releases the GIL."""
    return cast(F, Kernel(function))


def lazy_kernel(function: F) -> F:
    """Mark a kernel that small jobs interpret. A call that takes too long starts again, compiled."""
    return cast(F, Kernel(function, function))


def kernel_or(plain: F) -> Callable[[F], F]:
    """Mark a kernel that is too slow to interpret, and name the function that small jobs use instead."""
    return lambda function: cast(F, Kernel(function, plain))


def inner_kernel(function: F) -> F:
    """Mark a function for kernels to call. It allocates nothing, and so need not count references."""
    return cast(F, Step(function, _nrt=False))


def step(function: F) -> F:
    """Mark a small `inner_kernel` that is inlined into its callers."""
    return cast(F, Step(function, _nrt=False, forceinline=True))
