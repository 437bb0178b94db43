"""Compiling kernels with numba, and keeping them in its cache."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.extending import lower_builtin, type_callable, typeof_impl

from patience_ml import _waiting
from patience_ml._kernels import marks
from patience_ml._kernels.marks import Kernel, Step


class _HealingCache(FunctionCache):
    """A cache whose troubles cost a compilation, and never the answer."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # Damaged pickles fail in many ways.
            found = None
            with suppress(OSError):
                self.flush()
        if found is None:
            _announce()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def is_cached(dispatcher: Any) -> bool:
    with suppress(Exception):  # There may be no cache, or a damaged one.
        return bool(dispatcher._cache._cache_file._load_index())
    return False


def _announce() -> None:
    _waiting.announce("Compiling, which takes some seconds the first time that a job needs it.")


def _sources(name: str, found: set[str]) -> set[str]:
    """Gather a module's name and those of all the modules that its kernels may draw on."""
    found.add(name)
    for value in list(vars(sys.modules[name]).values()):
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        is_ours = isinstance(home, str) and home.partition(".")[0] == name.partition(".")[0]
        if is_ours and home not in found:
            _sources(str(home), found)
    return found


@cache
def _stamp(module: str) -> str:
    digest = hashlib.sha256()
    for name in sorted(_sources(module, {__name__})):
        digest.update(Path(inspect.getfile(sys.modules[name])).read_bytes())
    return digest.hexdigest()[:12]


def dispatcher_for(marked: Step) -> Any:
    """Return what numba makes of a kernel or step. It compiles when it is first called."""
    source = marked.function
    function = FunctionType(source.__code__, source.__globals__)
    # numba's cache misses edits to a callee in another file, so the stamp is part of the name.
    function.__qualname__ = f"{source.__name__}_{_stamp(source.__module__)}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **marked.options}
    dispatcher = numba.njit(no_cpython_wrapper=not isinstance(marked, Kernel), **options)(function)
    _compile_once_for_all_constants(dispatcher)
    if isinstance(marked, Kernel):
        try:
            dispatcher._cache = _HealingCache(function)
        except RuntimeError:  # No cache folder is writable: compile in every process.
            _announce()
    return dispatcher


def _compile_once_for_all_constants(dispatcher: Any) -> None:
    """numba would compile a callee again for each constant that it is passed. LLVM folds them anyway."""
    template = dispatcher.get_call_template

    def general(kind: Any) -> Any:
        if isinstance(kind, types.BaseAnonymousTuple):
            return types.Tuple([general(part) for part in kind])
        return types.unliteral(kind)

    dispatcher.get_call_template = lambda kinds, keywords: template(tuple(map(general, kinds)), keywords)


@typeof_impl.register(Step)
def _type_of_step(marked: Step, context: Any) -> Any:
    return numba.typeof(marked.dispatcher)


def _instruction(function: Callable[[int], int], emit: Callable[[Any, Any], Any]) -> None:
    @type_callable(function)
    def signature(context: Any) -> Any:
        return lambda word: types.int64(types.int64)

    @lower_builtin(function, types.Integer)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, arguments[0])


_DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)

_instruction(marks.as_word, lambda builder, word: word)
_instruction(marks.count_bits, lambda builder, word: builder.ctpop(word))
_instruction(marks.lowest_bit, lambda builder, word: builder.cttz(word, _DEFINED_AT_ZERO))
_instruction(marks.highest_bit, lambda builder, word: builder.sub(word.type(63), builder.ctlz(word, _DEFINED_AT_ZERO)))
