"""Tensors and scalars: what a caller describes to an operator."""

import importlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from foothill import system
from foothill.checks.extent import Extent
from foothill.errors import unsupported
from foothill.findings.site import Site
from foothill.operators.datatype import DataType
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

Array = NDArray[Any]
T = TypeVar("T")
D = TypeVar("D", bound="Descriptor")

FORMAT_ND, FORMAT_NZ = 2, 29  # of aclFormat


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
        return Extent.strided(self.first, self.dtype.size_bytes, self.shape, self.stride_bytes)

    def changed(self, **fields: Any) -> "View":
        return replace(self, **fields)

    def array(self) -> Array:
        """The memory itself. The caller has checked that it exists."""
        if not self.size:
            return np.empty(self.shape, numpy_type(self.dtype))
        extent = self.extent
        memory = system.view(extent.start, extent.end - extent.start)
        dtype = numpy_type(self.dtype)
        return np.ndarray(self.shape, dtype, memory, self.first - extent.start, self.stride_bytes)

    @property
    def first(self) -> int:
        return self.address + self.offset * self.dtype.size_bytes

    @property
    def stride_bytes(self) -> list[int]:
        pairs = zip(self.shape, self.strides, strict=True)
        return [stride * self.dtype.size_bytes if length > 1 else 0 for length, stride in pairs]


class Descriptor(Resource):
    stale_status = Status.NN_PARAM_INVALID

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)


class Tensor(Descriptor):
    noun = "tensor"

    def __init__(self, thread: Thread, view: View) -> None:
        super().__init__(thread)
        self.view = view


class Scalar(Descriptor):
    noun = "scalar"

    def __init__(self, thread: Thread, dtype: DataType, data: bytes) -> None:
        self.value = np.frombuffer(data, numpy_type(dtype)).reshape(())
        super().__init__(thread)
        self.dtype = dtype


class Items(Descriptor, Generic[T]):
    def __init__(self, thread: Thread, items: Iterable[T]) -> None:
        self.items = tuple(items)
        super().__init__(thread)


class IntArray(Items[int]):
    noun = "array of integers"


class FloatArray(Items[float]):
    noun = "array of floats"


class BoolArray(Items[bool]):
    noun = "array of booleans"


class DescriptorList(Items[D | None]):
    """It owns its items."""

    def destroy(self, site: Site) -> None:
        super().destroy(site)
        refusals = []
        for at, item in enumerate(self.items):
            if item and item.destroyed_at:
                refusals.append(item.refuse_stale(f"array[{at}]", item.destroyed_at))
            elif item:
                item.destroy(site)
        if refusals:
            refusals[0].help = "a list destroys its items: destroy each only through one list, and not by itself"
            raise refusals[0]


class TensorList(DescriptorList[Tensor]):
    noun = "list of tensors"


class ScalarList(DescriptorList[Scalar]):
    noun = "list of scalars"
