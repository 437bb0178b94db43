"""The one way in which kernels are compiled, and the bit tricks that they share."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

_stamps: dict[str, str] = {}


class _Notice(event.Listener):
    """Tell a person at a terminal, once, why nothing is happening yet."""

    given = False

    def on_start(self, compiling: Any) -> None:
        if not self.given and compiling.data["dispatcher"].__module__ in _stamps and sys.stderr and sys.stderr.isatty():
            self.given = True
            logging.getLogger("patience_ml").info("Compiling kernels, on this first use only.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _stamp(function: Callable[..., Any]) -> str:
    """Name the source that a kernel is built from: its module and the kernels imported there."""
    module = function.__module__
    if module not in _stamps:
        callees = {value.__module__ for value in function.__globals__.values() if hasattr(value, "py_func")}
        parts = [_digest(__file__), _digest(inspect.getfile(function))]
        parts += [_stamps.get(name, "") for name in sorted(callees)]
        _stamps[module] = hashlib.sha256("".join(parts).encode()).hexdigest()[:12]
    return _stamps[module]


def _compile(function: F, **options: Any) -> F:
    # numba's cache misses edits to a callee in another file, so the stamp is part of its name.
    function.__qualname__ += f"_{_stamp(function)}"
    options.update(nogil=True, error_model="numpy")
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable: compile in every process.
        return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compile a serial function that releases the GIL."""
    return _compile(function)


def inner_kernel(function: F) -> F:
    """Compile a kernel that allocates nothing, and so need not count references to its arrays."""
    return _compile(function, _nrt=False)


def step(function: F) -> F:
    """Compile a small `inner_kernel` that is inlined into its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def _int64_intrinsic(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def typer(_context: Any, bits: Any) -> Any:
        signature = numba.int64(numba.int64)
        return signature, lambda _context, builder, _signature, args: emit(builder, args[0])

    return cast(Callable[[int], int], intrinsic(typer))


_DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)

count_bits = _int64_intrinsic(lambda builder, bits: builder.ctpop(bits))
lowest_bit = _int64_intrinsic(lambda builder, bits: builder.cttz(bits, _DEFINED_AT_ZERO))
highest_bit = _int64_intrinsic(lambda builder, bits: builder.sub(bits.type(63), builder.ctlz(bits, _DEFINED_AT_ZERO)))
