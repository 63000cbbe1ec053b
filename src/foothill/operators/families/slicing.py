"""Operators that cut tensors into regular pieces, or join them."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from foothill.errors import AclError
from foothill.operators.datatype import DOUBLE, EVERYTHING, FLOATS, INDICES, NUMBERS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.positions import CORE_TYPES, Key, along, with_axis
from foothill.operators.inference import promoted
from foothill.operators.operands import InOut, Input, Output, Shape, cast, invalid, require
from foothill.operators.operator import Compute, Ints, Uint64, operator
from foothill.rounding import pieces
from foothill.status import Status


@operator("Slice", "slice", CORE_TYPES, moves=["self"])
def slice_axis(self: Input, dim: int, start: int, end: int, step: int, out: Output) -> Compute:
    require(step > 0, f"`step` is {step}, but must be positive")
    return _cut(self, along(self.axis(dim), slice(start, end, step)), out)


@operator("SliceV2", "slice_v2", CORE_TYPES, moves=["self"])
def slice_axes(self: Input, starts: Ints, ends: Ints, axes: Ints, steps: Ints, out: Output) -> Compute:
    _require_equally_long(starts=starts, ends=ends, axes=axes, steps=steps)
    require(min(steps, default=1) > 0, f"`steps` is {list(steps)}, but must be positive")
    return _cut(self, _slices(self, self.axes(axes, "axes"), starts, ends, steps), out)


@operator("StridedSlice", "strided_slice", EVERYTHING - DOUBLE - {DataType.COMPLEX128}, moves=["self"])
def strided_slice(
    self: Input,
    begin: Ints,
    end: Ints,
    strides: Ints,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
    out: Output,
) -> Compute:
    """TensorFlow's encoding of a Python subscript, where each mask has a bit for each item."""
    _require_equally_long(begin=begin, end=end, strides=strides)
    require(all(strides), f"`strides` is {list(strides)}, but may not hold 0")
    require(ellipsis_mask.bit_count() <= 1, f"`ellipsisMask` is {ellipsis_mask:#b}, but may have only one bit set")

    def item(at: int) -> object:
        bit = 1 << at
        if ellipsis_mask & bit:
            return ...
        if new_axis_mask & bit:
            return np.newaxis
        if shrink_axis_mask & bit:
            require(strides[at] > 0, f"`strides[{at}]` must be positive, as `shrinkAxisMask` drops that axis")
            return begin[at]
        return slice(None if begin_mask & bit else begin[at], None if end_mask & bit else end[at], strides[at])

    return _cut(self, tuple(map(item, range(len(begin)))), out)


@operator(
    "StridedSliceAssignV2",
    "strided_slice_assign_v2",
    FLOATS | DOUBLE | INDICES | {DataType.INT8},
    moves=["varRef", "inputValue"],
    generated=True,
)
def assign_slice(
    var_ref: InOut, input_value: Input, begin: Ints, end: Ints, strides: Ints, axes_optional: Ints | None
) -> Compute:
    axes = axes_optional or range(len(begin))
    _require_equally_long(begin=begin, end=end, strides=strides, axesOptional=axes)
    require(min(strides, default=1) > 0, f"`strides` is {list(strides)}, but must be positive")
    key = _slices(var_ref, var_ref.axes(axes, "axesOptional"), begin, end, strides)
    if key[-1].step not in (None, 1):
        raise AclError(Status.NN_INNER_TILING_ERROR, f"`strides` must be 1 for the last axis of {var_ref}")
    input_value.require_dtype(var_ref.dtype)
    input_value.require_shape(_sliced_shape(var_ref, key))
    return lambda: np.copyto(var_ref.array[key], input_value.array)


def _require_equally_long(**arrays: Sequence[int]) -> None:
    lengths = ", ".join(f"`{name}` has {len(items)}" for name, items in arrays.items())
    require(len(set(map(len, arrays.values()))) == 1, f"the arrays must have as many items each, but {lengths}")


def _slices(tensor: Input, axes: Shape, starts: Ints, ends: Ints, steps: Ints) -> Key:
    given = dict(zip(axes, map(slice, starts, ends, steps), strict=True))
    return tuple(given.get(axis, slice(None)) for axis in range(max(1, tensor.rank)))


def _sliced_shape(tensor: Input, key: Key) -> Shape:
    try:
        return tuple(np.broadcast_to(False, tensor.shape)[key].shape)
    except (IndexError, ValueError) as error:
        raise invalid(f"the slice does not fit {tensor} of shape {list(tensor.shape)}: {error}") from None


def _cut(self: Input, key: Key, out: Output) -> Compute:
    out.expect(_sliced_shape(self, key), self.dtype)
    return lambda: out.set(self.array[key])


@operator("SplitWithSize", "split_with_size", NUMBERS, moves=["self"])
def split_with_size(self: Input, split_size: Ints, dim: int, out: list[Output]) -> Compute:
    axis, length = _split_axis(self, dim)
    fits = sum(split_size) == length and min(split_size, default=0) >= 0
    require(fits, f"`splitSize` is {list(split_size)}, but must divide up the {length} elements along `dim`")
    require(len(out) == len(split_size), f"`out` has {len(out)} tensors, but `splitSize` has {len(split_size)} items")
    return _split(self, axis, split_size, out)


@operator("SplitTensor", "split_tensor", NUMBERS, moves=["self"])
def split_evenly(self: Input, split_sections: Uint64, dim: int, out: list[Output]) -> Compute:
    """`splitSections` is the length of each piece but the last."""
    axis, length = _split_axis(self, dim)
    message = f"`splitSections` is {split_sections} for {length} elements, but is 0 exactly if there are none"
    require(bool(split_sections) == bool(length), message)
    starts = range(0, length, split_sections) if length else range(1)
    require(len(out) == len(starts), f"`out` has {len(out)} tensors, but there are {len(starts)} pieces")
    return _split(self, axis, [min(split_sections, length - start) for start in starts], out)


def _split_axis(self: Input, dim: int) -> tuple[int, int]:
    require(self.rank, f"{self} has no axis to split")
    return self.axis(dim), self.shape[dim]


def _split(self: Input, axis: int, lengths: Sequence[int], outs: list[Output]) -> Compute:
    for out, length in zip(outs, lengths, strict=True):
        out.expect(with_axis(self.shape, axis, length))

    def compute() -> None:
        for out, end, length in zip(outs, itertools.accumulate(lengths), lengths, strict=True):
            out.set(self.array[along(axis, slice(end - length, end))])

    return compute


@operator("Cat", "cat", NUMBERS - {DataType.COMPLEX128}, moves=["tensors"])
def concatenate(tensors: list[Input], dim: int, out: Output) -> Compute:
    parts = [each for each in tensors if each.shape != (0,)]  # as in PyTorch, these go with any shape
    if not parts:
        require(not out.size, f"{out} has {out.size} elements, but `tensors` has none")
        return lambda: None
    first, dtype = parts[0], promoted(*parts)
    require(first.rank, f"{first} has no axis to join along")
    axis = first.axis(dim)
    for part in parts:
        part.require_rank(first.rank)
        part.require_shape(with_axis(first.shape, axis, part.shape[axis]))
    out.expect(with_axis(first.shape, axis, sum(part.shape[axis] for part in parts)), cast_from=dtype)
    return lambda: out.set(np.concatenate([cast(part.array, dtype) for part in parts], axis))


@operator("Stack", "stack", EVERYTHING, moves=["tensors"])
def stack(tensors: list[Input], dim: int, out: Output) -> Compute:
    require(tensors, "`tensors` is empty")
    shape, axis, dtype = tensors[0].shape, tensors[0].axis(dim, extra=1), promoted(*tensors)
    for part in tensors:
        part.require_shape(shape)
    out.expect((*shape[:axis], len(tensors), *shape[axis:]), cast_from=dtype)
    return lambda: out.set(np.stack([cast(part.array, dtype) for part in tensors], axis))


@operator("ChunkCat", "chunk_cat", FLOATS, other_dtypes={"out": FLOATS}, moves=["tensors"])
def concatenate_chunks(tensors: list[Input], dim: int, num_chunks: int, out: Output) -> Compute:
    """Row i of the result holds chunk i of every tensor. Zeros fill up the chunks that are short."""
    require(dim == 0, f"`dim` is {dim}, but must be 0")
    require(num_chunks > 0, f"`numChunks` is {num_chunks}, but must be positive")
    require(tensors, "`tensors` is empty")
    dtype = tensors[0].dtype
    for part in tensors:
        require(part.rank, f"{part} has no axis to split")
        part.require_dtype(dtype)
    widths = [pieces(part.shape[0], num_chunks) * math.prod(part.shape[1:]) for part in tensors]
    out.expect((num_chunks, sum(widths)), dtype if dtype is DataType.FLOAT else None)

    def chunks(part: Input, width: int) -> Array:
        return np.pad(part.array.ravel(), (0, num_chunks * width - part.size)).reshape(num_chunks, width)

    return lambda: out.set(np.hstack(list(map(chunks, tensors, widths))))
