"""Tensors and scalars: what a caller describes to an operator."""

import importlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from foothill import system
from foothill.checks.extent import Extent
from foothill.errors import AclError, unsupported
from foothill.findings import rules
from foothill.findings.site import Site
from foothill.operators.datatype import EVERYTHING, DataType
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

Array = NDArray[Any]
Shape = tuple[int, ...]
T = TypeVar("T")
D = TypeVar("D", bound="Descriptor")

FORMAT_ND, FORMAT_NZ = 2, 29  # of aclFormat
_OWNERSHIP = "a list destroys its items: give each place in a list a descriptor of its own, and destroy only the list"


@cache
def numpy_type(dtype: DataType) -> np.dtype[Any]:
    if dtype.numpy_name is None:
        raise unsupported(f"computing with ACL_{dtype.name}")
    if dtype is DataType.BF16 or dtype not in EVERYTHING:
        importlib.import_module("ml_dtypes")  # slow to load, and it teaches NumPy the names
    return np.dtype(dtype.numpy_name)


def row_major_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@lru_cache(maxsize=4096, typed=True)
def _geometry(dtype: DataType, shape: Shape, strides: Shape) -> tuple[int, bool, Shape, Extent]:
    """What follows for a view whose first element is at address 0. A descriptor may hold a type that is none."""
    bits = dtype.bits if isinstance(dtype, DataType) else 0
    axes = list(zip(shape, strides, row_major_strides(shape), strict=True))
    contiguous = all(length == 1 or stride == dense for length, stride, dense in axes)
    stride_bytes = tuple(stride * bits // 8 if length > 1 else 0 for length, stride, _ in axes)
    if bits % 8 == 0:
        return math.prod(shape), contiguous, stride_bytes, Extent.strided(0, bits // 8, shape, stride_bytes)
    in_bits = Extent.strided(0, bits, shape, [each * bits for each in strides])
    if any(stride % 8 for _, stride in in_bits.axes):  # runs that start within bytes count with their gaps
        in_bits = Extent(in_bits.start, in_bits.end - in_bits.start)
    outer = tuple((count, stride // 8) for count, stride in in_bits.axes)
    extent = Extent(in_bits.start // 8, (in_bits.start % 8 + in_bits.run + 7) // 8, outer)
    return math.prod(shape), contiguous, stride_bytes, extent


@dataclass(slots=True)
class View:
    """A strided view of device memory, which is never changed. Strides and the offset count elements."""

    dtype: DataType
    shape: Shape
    strides: Shape
    offset: int
    storage_shape: Shape
    format: int
    address: int
    # These follow from the rest.
    size: int = field(init=False, compare=False)
    is_contiguous: bool = field(init=False, compare=False)
    first: int = field(init=False, compare=False)  # the address of the first element
    extent: Extent = field(init=False, compare=False)
    stride_bytes: Shape = field(init=False, compare=False)

    def __post_init__(self) -> None:
        self.size, self.is_contiguous, self.stride_bytes, extent = _geometry(self.dtype, self.shape, self.strides)
        has_offset = self.offset and isinstance(self.dtype, DataType)
        self.first = self.address + self.offset * self.dtype.bits // 8 if has_offset else self.address
        self.extent = extent.shifted(self.first)

    def changed(self, **fields: Any) -> "View":
        return replace(self, **fields)

    def array(self) -> Array:
        """The memory itself, or a copy if its type is packed. The caller has checked that it exists."""
        if not self.size:
            return np.empty(self.shape, numpy_type(self.dtype))
        extent = self.extent
        memory = system.view(extent.start, extent.end - extent.start)
        dtype = numpy_type(self.dtype)
        if self.dtype.is_packed:
            before, skipped_bits = divmod(8 * (self.first - extent.start), self.dtype.bits)
            codes = _unpacked(np.frombuffer(memory, np.uint8), self.dtype.bits, skipped_bits)
            return np.ndarray(self.shape, dtype, codes, before, self.strides)
        return np.ndarray(self.shape, dtype, memory, self.first - extent.start, self.stride_bytes)


def _unpacked(data: Array, bits: int, skipped_bits: int) -> Array:
    """A byte for each element."""
    if bits == 4:  # far faster, and the size of real weights
        return np.stack((data & 0xF, data >> 4), axis=-1)
    stream = np.unpackbits(data, bitorder="little")[skipped_bits:]
    return np.packbits(stream[: stream.size // bits * bits].reshape(-1, bits), axis=-1, bitorder="little")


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
        super().__init__(thread)
        self.dtype = dtype
        self._data = data

    @property
    def value(self) -> Array:
        return np.frombuffer(self._data, numpy_type(self.dtype)).reshape(())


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

    def require_live_items(self, name: str) -> None:
        for at, item in enumerate(self.items):
            if item and item.destroyed_at:
                refusal = item.refuse_stale(f"{name}[{at}]", item.destroyed_at)
                refusal.help = _OWNERSHIP
                raise refusal

    def destroy(self, site: Site) -> None:
        super().destroy(site)
        items = [item for item in self.items if item]
        try:
            self.require_live_items("array")
        finally:
            for item in items:
                item.destroy(site)
        if len(set(items)) < len(items):
            message = f"`array` holds one {items[0].noun} twice, and so destroys it twice"
            raise AclError(self.stale_status, message, help=_OWNERSHIP, rule=rules.INVALID_HANDLE)


class TensorList(DescriptorList[Tensor]):
    noun = "list of tensors"


class ScalarList(DescriptorList[Scalar]):
    noun = "list of scalars"
