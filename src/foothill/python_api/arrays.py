"""Arrays in device memory."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, NoReturn, SupportsIndex

import ml_dtypes  # noqa: F401  (it teaches NumPy the name "bfloat16")
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from foothill.card.link import Argument
from foothill.python_api.streams import Work

Shape = int | Sequence[int]
Index = SupportsIndex | slice | EllipsisType
_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2


class _Allocation:
    def __init__(self, work: Work, size: int) -> None:
        work.sweep()
        self.address = work.session.own(self, work.session.get("aclrtMalloc", None, max(1, size), 0), "aclrtFree")


def _template(shape: Shape, dtype: DTypeLike) -> NDArray[Any]:
    """An array without memory, so that shapes and types follow NumPy's rules and get its errors."""
    dtype = np.dtype(dtype)
    if dtype.hasobject or dtype.kind in "SUT" or not dtype.isnative:
        raise TypeError(f"a card cannot hold elements of {dtype}")
    return np.broadcast_to(np.zeros((), dtype), shape)


def allocate(work: Work, shape: Shape, dtype: DTypeLike) -> Array:
    template = _template(shape, dtype)
    memory = _Allocation(work, template.nbytes)
    return Array(work, memory, memory.address, template.shape, template.dtype)


def upload(work: Work, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    given = np.asarray(values, dtype)
    array = allocate(work, given.shape, given.dtype)
    array._write(given)
    return array


class Array:
    """Contiguous elements on the card. The memory lasts for as long as a view, queued work or a graph uses it."""

    def __init__(self, work: Work, owner: object, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._work = work
        self._owner = owner
        self._address = address
        self._shape = shape
        self._dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return len(_template(self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"<Array {self.dtype}{list(self.shape)}>"

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError("the array is on the card: its numpy() waits for it, and gives the values")

    def numpy(self) -> NDArray[Any]:
        """Synchronizes the current stream, and gives a copy."""
        self._work.stream().synchronize()
        data = ctypes.create_string_buffer(self.nbytes)
        self._copy(data, self._address, _DEVICE_TO_HOST)
        self._work.session.report()
        return np.ndarray(self.shape, self.dtype, memoryview(data))

    def __getitem__(self, index: Index) -> Array:
        """A view of one row, or of a run of rows."""
        if index is ...:
            return self
        rows = range(len(self))[index if isinstance(index, slice) else operator.index(index)]
        if isinstance(rows, range) and rows.step != 1:
            raise IndexError("a view must be contiguous, so a slice can have no step")
        first, shape = (rows.start, (len(rows), *self.shape[1:])) if isinstance(rows, range) else (rows, self.shape[1:])
        address = self._address + first * math.prod(self.shape[1:]) * self.dtype.itemsize
        return Array(self._work, self._owner, address, shape, self.dtype)

    def __setitem__(self, index: Index, values: ArrayLike) -> None:
        """Synchronizes the current stream, and stores values that broadcast to the view."""
        view = self[index]
        given = np.broadcast_to(np.asarray(values, self.dtype), view.shape)
        self._work.stream().synchronize()
        view._write(given)
        self._work.session.report()

    def reshape(self, shape: Shape) -> Array:
        """A view with another shape."""
        shape = _template(self.shape, self.dtype).reshape(shape).shape
        return Array(self._work, self._owner, self._address, shape, self.dtype)

    def view(self, dtype: DTypeLike) -> Array:
        """The same bytes as another type. As in NumPy, the last axis makes up for a change of size."""
        row = np.empty(self.shape[-1:], self.dtype).view(_template((), dtype).dtype)
        return Array(self._work, self._owner, self._address, self.shape[:-1] + row.shape, row.dtype)

    def _write(self, values: NDArray[Any]) -> None:
        dense = np.ascontiguousarray(values)
        self._copy(self._address, dense.ctypes.data, _HOST_TO_DEVICE)

    def _copy(self, destination: Argument, source: int, kind: int) -> None:
        if self.nbytes:
            self._work.session.call("aclrtMemcpy", destination, self.nbytes, source, self.nbytes, kind)


def own_array(work: Work, value: object, name: str) -> Array:
    if not isinstance(value, Array):
        hint = ": upload it with card.array()" if isinstance(value, np.ndarray | list) else ""
        raise TypeError(f"{name} must be an array on the card, not {type(value).__name__}{hint}")
    if value._work is not work:
        raise TypeError(f"{name} is an array of another card")
    return value
