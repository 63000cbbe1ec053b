"""Operators that pick elements by their indices."""

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import COMPLEXES, EVERYTHING, INDICES, NUMBERS
from foothill.operators.families.positions import ANY_INDEX, along, element_key, require_within, with_axis
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_INDEX = {"index": INDICES}


@operator("IndexSelect", "index_select", EVERYTHING, other_dtypes=_INDEX, moves=["self"])
def index_select(self: Input, dim: int, index: Input, out: Output) -> Compute:
    index.require_rank(0, 1)
    return gather_slices(self, dim, index, out)


@operator("GatherV2", "gather_v2", NUMBERS, other_dtypes=_INDEX, moves=["self"])
def gather_slices(self: Input, dim: int, index: Input, out: Output) -> Compute:
    axis = self.axis(dim)
    require(self.rank or index.size == 1, f"{index} has {index.size} elements, but must have 1, as {self} has no axes")
    out.expect(with_axis(self.shape, axis, *(index.shape or (1,))) if self.rank else (), self.dtype)
    return lambda: _take(self, axis, index, out)


@operator("GatherV3", "gather_v3", NUMBERS, other_dtypes=_INDEX, moves=["self"])
def gather_slices_v3(self: Input, dim: int, index: Input, batch_dims: int, mode: int, out: Output) -> Compute:
    """Modes 0 and 1 differ only in speed."""
    require(0 <= mode <= 2, f"`mode` is {mode}, but must be from 0 to 2")
    if batch_dims or mode == 2:
        raise unsupported("aclnnGatherV3 with `batchDims` other than 0, or with `mode` 2")
    return gather_slices(self, dim, index, out)


@operator("Embedding", "embedding", NUMBERS, other_dtypes={"indices": INDICES}, moves=["weight"])
def embedding(weight: Input, indices: Input, out: Output) -> Compute:
    weight.require_rank(2)
    out.expect((*indices.shape, weight.shape[1]), weight.dtype)
    return lambda: _take(weight, 0, indices, out)


def _take(source: Input, axis: int, index: Input, out: Output) -> None:
    array = np.atleast_1d(source.array)
    out.set(array[along(axis, index.indices(array.shape[axis]).ravel())].reshape(out.shape))


@operator("Take", "take", EVERYTHING, other_dtypes=_INDEX, moves=["self"])
def take(self: Input, index: Input, out: Output) -> Compute:
    require(self.size or not index.size, f"{self} is empty, but {index} is not")
    out.expect(index.shape, self.dtype)
    return lambda: out.set(self.array.ravel()[index.indices(self.size, negative=True)])


@operator("Gather", "gather", EVERYTHING - COMPLEXES, other_dtypes=ANY_INDEX, moves=["self"])
def gather_elements(self: Input, dim: int, index: Input, out: Output) -> Compute:
    axis = self.axis(dim)
    index.require_rank(*([self.rank] if self.rank > 1 else [0, 1]))  # even if it is empty, unlike in PyTorch
    require_within(index, self, axis)
    out.expect(index.shape, self.dtype)

    def compute() -> None:
        if index.size:
            out.set(np.atleast_1d(self.array)[element_key(self, axis, index, negative=True)].reshape(out.shape))

    return compute
