"""The plain data in pickles, read from their opcodes. Unpickling would run whatever a file tells it to."""

import io
import pickletools
from collections.abc import Iterator
from typing import Any

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LISTS = {"EMPTY_LIST", "LIST", "EMPTY_TUPLE", "TUPLE", "TUPLE1", "TUPLE2", "TUPLE3"}


def _take(stack: list[Any], marks: list[int], opcode: pickletools.OpcodeInfo) -> list[Any]:
    """Remove the values that an opcode works on from the stack."""
    if pickletools.markobject in opcode.stack_before:
        start = marks.pop() - opcode.stack_before.index(pickletools.markobject)
    else:
        start = len(stack) - len(opcode.stack_before)
    if start < 0:
        raise ValueError(f"{opcode.name} lacks a value")
    taken = stack[start:]
    del stack[start:]
    return taken


def _result(name: str, argument: Any, taken: list[Any]) -> Any:
    if name in _LISTS:
        return taken
    if name in ("APPEND", "APPENDS"):
        list.extend(taken[0], taken[1:])
    elif name in ("SETITEM", "SETITEMS"):
        dict.update(taken[0], zip(taken[1::2], taken[2::2], strict=True))
    elif name == "BUILD":
        return _adopt(*taken)
    elif argument is not None and not taken:  # A number or a text.
        return argument
    else:  # A class or a call is never looked up: it stands as an object with no attributes yet.
        return _CONSTANTS.get(name, {})
    return taken[0]


def _adopt(target: Any, state: Any) -> Any:
    """Give an object its attributes."""
    if isinstance(state, dict) and len(state) <= 100:  # One state can be reused without end, so copying must be cheap.
        dict.update(target, state)
    return target


def plain_values(content: bytes) -> Iterator[Any]:
    """Yield what each of a run of pickles holds. A tuple becomes a list, and an object the dict of its attributes."""
    file = io.BytesIO(content)
    memo: dict[Any, Any] = {}  # One pickler wrote them all, so they share it.
    while file.tell() < len(content):
        stack: list[Any] = []
        marks: list[int] = []
        for opcode, argument, _ in pickletools.genops(file):
            if opcode.name == "MARK":
                marks.append(len(stack))
            elif opcode.name in ("MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT"):
                memo[len(memo) if argument is None else argument] = stack[-1]
            elif opcode.name in ("GET", "BINGET", "LONG_BINGET"):
                stack.append(memo[argument])
            elif opcode.name == "STOP":
                yield stack.pop()
            else:
                taken = _take(stack, marks, opcode)
                if opcode.stack_after:
                    stack.append(_result(opcode.name, argument, taken))
