"""Holding much of a file in little memory. An object for each card would take a hundred times its text."""

import marshal
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_CHUNK = 64


def _unpack(chunk: bytes) -> list[Any]:
    return marshal.loads(zlib.decompress(chunk))


_unpack_again = lru_cache(64)(_unpack)  # A deck's 52 rows may lie in as many chunks.


class Packed:
    """A list of plain Python values, which is kept compressed."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._latest: list[Any] = []

    def append(self, value: Any) -> None:
        if len(self._latest) == _CHUNK:
            self._chunks.append(zlib.compress(marshal.dumps(self._latest), level=1))
            self._latest = []
        self._latest.append(value)

    def __getitem__(self, index: int) -> Any:
        chunk, place = divmod(index, _CHUNK)
        values = self._latest if chunk == len(self._chunks) else _unpack_again(self._chunks[chunk])
        return values[place]

    def __iter__(self) -> Iterator[Any]:
        return chain(chain.from_iterable(map(_unpack, self._chunks)), self._latest)


class Peekable(Generic[T]):
    """An iterator that can show its next few values."""

    def __init__(self, values: Iterable[T]) -> None:
        self._values = iter(values)
        self._ahead: deque[T] = deque()

    def __iter__(self) -> "Peekable[T]":
        return self

    def __next__(self) -> T:
        return self._ahead.popleft() if self._ahead else next(self._values)

    def peek(self, count: int) -> list[T]:
        self._ahead.extend(islice(self._values, max(0, count - len(self._ahead))))
        return list(islice(self._ahead, count))
