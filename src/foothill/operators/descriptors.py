"""Tensors and scalars: what a caller describes to an operator."""

import importlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foothill import system
from foothill.checks.extent import Extent
from foothill.errors import unsupported
from foothill.operators.datatype import Category, DataType
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

Array = NDArray[Any]


def numpy_type(dtype: DataType) -> np.dtype[Any]:
    if dtype.numpy_name is None:
        raise unsupported(f"computing with ACL_{dtype.name}")
    if dtype is DataType.BF16:
        importlib.import_module("ml_dtypes")  # slow to load, and it teaches NumPy the name
    return np.dtype(dtype.numpy_name)


def row_major_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class View:
    """A strided view of device memory. Strides and the offset count elements."""

    dtype: DataType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    storage_shape: tuple[int, ...]
    format: int
    address: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_contiguous(self) -> bool:
        pairs = zip(self.shape, self.strides, row_major_strides(self.shape), strict=True)
        return all(length == 1 or stride == dense for length, stride, dense in pairs)

    @property
    def extent(self) -> Extent:
        return Extent.strided(self._first, self.dtype.size_bytes, self.shape, self._stride_bytes)

    def array(self) -> Array:
        """The memory itself. The caller has checked that it exists."""
        extent = self.extent
        memory = system.view(extent.start, extent.end - extent.start)
        dtype = numpy_type(self.dtype)
        return np.ndarray(self.shape, dtype, memory, self._first - extent.start, self._stride_bytes)

    @property
    def _first(self) -> int:
        return self.address + self.offset * self.dtype.size_bytes

    @property
    def _stride_bytes(self) -> list[int]:
        pairs = zip(self.shape, self.strides, strict=True)
        return [stride * self.dtype.size_bytes if length > 1 else 0 for length, stride in pairs]


class Tensor(Resource):
    noun = "tensor"
    stale_status = Status.NN_PARAM_INVALID

    def __init__(self, thread: Thread, view: View) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.view = view


class Scalar(Resource):
    noun = "scalar"
    stale_status = Status.NN_PARAM_INVALID

    def __init__(self, thread: Thread, dtype: DataType, data: bytes) -> None:
        self._value = np.frombuffer(data, numpy_type(dtype)).reshape(())
        super().__init__(thread.process.handles, thread.site)
        self.dtype = dtype

    def to(self, dtype: DataType) -> Array:
        """The value as a C cast would give it, except that a float is true from FLT_EPSILON on."""
        if dtype is DataType.BOOL and self.dtype.category is Category.FLOAT:
            return np.array(abs(float(self._value)) >= np.finfo(np.float32).eps)
        return self._value.astype(numpy_type(dtype))
