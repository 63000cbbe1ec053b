"""Operators that update elements by their indices. Where indices repeat, the last one wins, as on a CPU."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import BOOLEAN, COMPLEXES, FLOATS, INDICES, NUMBERS, DataType, spelled
from foothill.operators.descriptors import Array
from foothill.operators.families.positions import (
    ANY_INDEX,
    NON_COMPLEX,
    Key,
    along,
    element_key,
    require_within,
    update,
    with_axis,
)
from foothill.operators.operands import InOut, Input, Number, Output, require
from foothill.operators.operator import Compute, Ints, Uint64, operator

_INDEX = {"index": INDICES}
_FILLED = FLOATS | INDICES | BOOLEAN


@operator("IndexCopy", "index_copy", NUMBERS, other_dtypes=_INDEX, in_place=True, moves=["self", "source"])
def index_copy(self: Input, dim: int, index: Input, source: Input, out: Output) -> Compute:
    key = _slices(self, dim, index, source, out)
    return lambda: update(self, out, key(), source.array)


@operator("IndexAdd", "index_add", NON_COMPLEX, other_dtypes=_INDEX, moves=["self"])
def index_add(self: Input, dim: int, index: Input, source: Input, alpha: Number, out: Output) -> Compute:
    key = _slices(self, dim, index, source, out)
    return lambda: update(self, out, key(), alpha.to(self.dtype) * source.values, np.add)


@operator("IndexAddV2", "index_add_v2", NON_COMPLEX, other_dtypes=_INDEX, moves=["self"])
def index_add_v2(self: Input, dim: int, index: Input, source: Input, alpha: Number, mode: int, out: Output) -> Compute:
    if mode == 0:
        self.require_dtype(*sorted(FLOATS), DataType.INT16, DataType.INT32)
        require(self.rank == 2 and self.axis(dim) == 0, f"with `mode` 0, `dim` must name the rows of a matrix {self}")
        if alpha.value != 1:  # a card ignores it, unless it is set to be deterministic
            raise unsupported("aclnnIndexAddV2 with `mode` 0 and `alpha` other than 1")
    return index_add(self, dim, index, source, alpha, out)


def _slices(self: Input, dim: int, index: Input, source: Input, out: Output) -> Callable[[], Key]:
    """`source` has a slice of `self` for each index. The result gives their places once there is data."""
    axis, shape = self.axis(dim), self.shape or (1,)
    index.require_rank(0, 1)
    source.require_dtype(self.dtype)
    if (source.shape or (1,)) != (wanted := with_axis(shape, axis, index.size)):
        source.require_shape(wanted)
    out.expect(self.shape, self.dtype)
    return lambda: along(axis, index.indices(shape[axis]).ravel())


@operator("IndexFill", "index_fill", _FILLED, other_dtypes=_INDEX, in_place=True, moves=["self"])
def index_fill(self: Input, dim: int, index: Input, value: Number, out: Output) -> Compute:
    axis, length = _filled_axis(self, dim, value, out)
    return lambda: update(self, out, along(axis, index.indices(length, negative=True)), value.to(self.dtype))


@operator("IndexFillTensor", "index_fill_tensor", _FILLED, in_place=True, moves=["self"])
def index_fill_from_host(self: Input, dim: int, index: Ints, value: Number, out: Output) -> Compute:
    axis, length = _filled_axis(self, dim, value, out)
    for each in index:
        require(-length <= each < length, f"`index` holds {each}, and the axis has {length} elements")
    return lambda: update(self, out, along(axis, np.array(index, int)), value.to(self.dtype))


def _filled_axis(self: Input, dim: int, value: Number, out: Output) -> tuple[int, int]:
    _require_no_imaginary_part(value, self)
    out.expect(self.shape, self.dtype)
    return self.axis(dim), (self.shape or (1,))[dim]


def _require_no_imaginary_part(value: Number, self: Input) -> None:
    require(self.dtype in COMPLEXES or value.dtype not in COMPLEXES, f"{value} is complex, but {self} is not")


class _Reduce(IntEnum):
    NONE = 0
    ADD = 1
    MUL = 2
    MAX = 3
    MIN = 4
    MEAN = 5


_COMBINE: dict[int, np.ufunc] = {
    _Reduce.ADD: np.add,
    _Reduce.MUL: np.multiply,
    _Reduce.MAX: np.maximum,
    _Reduce.MIN: np.minimum,
    _Reduce.MEAN: np.add,
}


@operator("Scatter", "scatter", NUMBERS, other_dtypes=ANY_INDEX, in_place=True, moves=["self", "src"])
def scatter(self: Input, dim: int, index: Input, src: Input, reduce: int, out: Output) -> Compute:
    return scatter_reduce(self, dim, index, src, reduce, True, out)


@operator("ScatterAdd", "scatter_add", NUMBERS, other_dtypes=ANY_INDEX, moves=["self"])
def scatter_add(self: Input, dim: int, index: Input, src: Input, out: Output) -> Compute:
    return scatter_reduce(self, dim, index, src, _Reduce.ADD, True, out)


@operator("ScatterReduce", "scatter_reduce", NUMBERS, other_dtypes=ANY_INDEX, in_place=True, moves=["self", "src"])
def scatter_reduce(
    self: Input, dim: int, index: Input, src: Input, reduce: int, include_self: bool, out: Output
) -> Compute:
    src.require_dtype(self.dtype)
    require_within(index, src)
    used = tuple(map(slice, index.shape or (1,)))
    return _scatter(self, dim, index, lambda: np.atleast_1d(src.array)[used], reduce, include_self, out)


@operator("ScatterValue", "scatter", NUMBERS, other_dtypes=ANY_INDEX, in_place=True, moves=["self"])
def scatter_value(self: Input, dim: int, index: Input, value: Number, reduce: int, out: Output) -> Compute:
    _require_no_imaginary_part(value, self)
    return _scatter(self, dim, index, lambda: value.to(self.dtype), reduce, True, out)


def _scatter(
    self: Input, dim: int, index: Input, values: Callable[[], Array], reduce: int, include_self: bool, out: Output
) -> Compute:
    require(_Reduce.NONE <= reduce <= _Reduce.MEAN, f"`reduce` is {reduce}, but must be from 0 to 5")
    undefined = BOOLEAN if reduce == _Reduce.MEAN else COMPLEXES if reduce > _Reduce.MUL else frozenset()
    require(self.dtype not in undefined, f"`reduce` is {reduce}, which has no meaning for {spelled(self.dtype)}")
    axis, combine = self.axis(dim), _COMBINE.get(reduce)
    require_within(index, self, axis)
    out.expect(self.shape, self.dtype)

    def compute() -> None:
        if not index.size:
            return out.set(self.array)
        key = element_key(self, axis, index)
        if combine is None:
            return update(self, out, key, values())
        result = np.array(self.values, ndmin=1)
        updates = values().astype(result.dtype)
        if not include_self:
            result[key] = updates if combine.identity is None else combine.identity
        combine.at(result, key, updates)
        if reduce == _Reduce.MEAN:
            counts = np.full(result.shape, int(include_self))
            np.add.at(counts, key, 1)
            result = (np.floor_divide if result.dtype.kind in "iu" else np.divide)(result, counts.clip(1))
        return out.set(result.reshape(out.shape))

    return compute


@operator("InplacePut", "put", NUMBERS, other_dtypes=_INDEX, moves=["selfRef", "source"])
def put(self_ref: InOut, index: Input, source: Input, accumulate: bool) -> Compute:
    source.require_dtype(self_ref.dtype)
    require(source.size == index.size, f"{source} has {source.size} elements, but {index} has {index.size}")
    require(self_ref.size or not index.size, f"{self_ref} is empty, but {index} is not")

    def compute() -> None:
        key = np.unravel_index(index.indices(self_ref.size, negative=True).ravel(), self_ref.shape or (1,))
        update(self_ref, self_ref, key, source.array.ravel(), np.add if accumulate else None)

    return compute


@operator("EmbeddingDenseBackward", "embedding_dense_backward", FLOATS, other_dtypes={"indices": NON_COMPLEX})
def embedding_gradient(
    grad: Input, indices: Input, num_weights: Uint64, padding_idx: Uint64, scale_grad_by_freq: bool, out: Output
) -> Compute:
    """A negative `paddingIdx` arrives as a huge one, and so names no row."""
    message = f"{grad} has the shape {list(grad.shape)}, but must have a row for each of the {indices.size} indices"
    require(grad.rank and grad.size == indices.size * grad.shape[-1], message)
    out.expect((num_weights, grad.shape[-1]), grad.dtype)

    def compute() -> None:
        rows, result = indices.indices(num_weights).ravel(), np.zeros(out.shape, np.float32)
        np.add.at(result, rows, grad.values.reshape(len(rows), grad.shape[-1]))
        if scale_grad_by_freq:
            result /= np.bincount(rows, minlength=num_weights).clip(1)[:, None]
        result[padding_idx : padding_idx + 1] = 0
        out.set(result)

    return compute


@operator(
    "CoalesceSparse",
    "coalesce_sparse",
    {DataType.FLOAT, DataType.FLOAT16, DataType.INT32},
    other_dtypes=dict.fromkeys(("uniqueLen", "uniqueIndices", "indices", "newIndices"), INDICES),
    moves=["indices", "newIndices"],
    generated=True,
)
def coalesce_sparse(
    unique_len: Input, unique_indices: Input, indices: Input, values: Input, new_indices: InOut, new_values: InOut
) -> Compute:
    """Adds each entry of a sparse tensor to the one that `uniqueIndices` names. The caller zeroes `newValues`."""
    unique_len.leave_alone()
    indices.require_rank(2)
    new_indices.require_rank(2)
    (entries, axes), merged = indices.shape, new_indices.shape[0]
    unique_indices.require_shape((entries,))
    values.require_shape((entries, *values.shape[1:]))
    new_indices.expect((merged, axes), indices.dtype)
    new_values.expect((merged, *values.shape[1:]), values.dtype)

    def compute() -> None:
        key = (unique_indices.indices(merged),)
        update(new_indices, new_indices, key, indices.array)
        update(new_values, new_values, key, values.array, np.add)

    return compute
