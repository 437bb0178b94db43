"""Compiling kernels with numba, and keeping them in its cache."""

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.extending import lower_builtin, type_callable

from patience_ml import _progress
from patience_ml._errors import SettingError
from patience_ml._kernels import words

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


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


def _announce() -> None:
    _progress.announce("Compiling, which takes some seconds the first time that a job needs it.")


def dispatcher_for(source: Callable[..., Any], options: dict[str, bool], stamp: str | None = None) -> Any:
    """Return what numba makes of a function. It compiles when it is first called, and is cached if it has a stamp."""
    if numba.config.DISABLE_JIT:
        raise SettingError("NUMBA_DISABLE_JIT is set, but this job is too large to run uncompiled: unset it")
    function = FunctionType(source.__code__, source.__globals__)
    function.__qualname__ = f"{source.__name__}_{stamp}"
    dispatcher = numba.njit(**_OPTIONS | options)(function)
    _compile_once_for_all_constants(dispatcher)
    if stamp:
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


def _instruction(function: Callable[[int], int], emit: Callable[[Any, Any], Any]) -> None:
    @type_callable(function)
    def signature(context: Any) -> Any:
        return lambda word: types.int64(types.int64)

    @lower_builtin(function, types.Integer)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, arguments[0])


_DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)

_instruction(words.as_word, lambda builder, word: word)
_instruction(words.count_bits, lambda builder, word: builder.ctpop(word))
_instruction(words.lowest_bit, lambda builder, word: builder.cttz(word, _DEFINED_AT_ZERO))
_instruction(words.highest_bit, lambda builder, word: builder.sub(word.type(63), builder.ctlz(word, _DEFINED_AT_ZERO)))
_instruction(words.only_lowest_bit, lambda builder, word: builder.and_(word, builder.neg(word)))
_instruction(words.without_lowest_bit, lambda builder, word: builder.and_(word, builder.sub(word, word.type(1))))
