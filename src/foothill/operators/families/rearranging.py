"""Operators that copy a whole tensor: to another type, shape or order, or several times over."""

import math

import numpy as np

from foothill.operators.datatype import COMPLEXES, DOUBLE, EVERYTHING, INDICES, NUMBERS, Category, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.positions import CORE_TYPES, with_axis
from foothill.operators.inference import require_broadcasts_to
from foothill.operators.operands import BadData, Input, Output, Shape, require
from foothill.operators.operator import Compute, Ints, operator

_NARROW_REALS = EVERYTHING - COMPLEXES - DOUBLE
_INTERLEAVED = CORE_TYPES | {DataType.INT16}
_REPEATS = {"repeats": INDICES}


@operator("Cast", "cast", EVERYTHING, moves=["self"])
def convert(self: Input, dtype: DataType, out: Output) -> Compute:
    out.expect(self.shape, dtype)
    return copy(out, self)


@operator("InplaceCopy", "copy", EVERYTHING, moves=["src"])
def copy(self_ref: Output, src: Input) -> Compute:
    require_broadcasts_to(src, self_ref.shape)
    if src.dtype.category is Category.FLOAT and self_ref.dtype.category is Category.INTEGER:
        return lambda: self_ref.set(np.where(np.isnan(src.array), 0, src.values))  # as documented for a card
    return lambda: self_ref.set(src.array)


@operator("Expand", "expand", CORE_TYPES, moves=["self"])
def expand(self: Input, size: Ints, out: Output) -> Compute:
    own = (-1,) * (len(size) - self.rank) + self.shape
    shape = tuple(kept if length == -1 else length for length, kept in zip(size, own, strict=False))
    require_broadcasts_to(self, shape)
    out.expect(shape, self.dtype)
    return lambda: out.set(self.array)


@operator("Flatten", "flatten", _NARROW_REALS, moves=["self"])
def flatten(self: Input, axis: int, out: Output) -> Compute:
    """As in ONNX, the result is a matrix."""
    axis = self.axis(axis, "axis")
    out.expect((math.prod(self.shape[:axis]), math.prod(self.shape[axis:])), self.dtype)
    return lambda: out.set(self.array.reshape(out.shape))


@operator("Permute", "permute", EVERYTHING, moves=["self"])
def permute(self: Input, dims: Ints, out: Output) -> Compute:
    require(len(dims) == self.rank, f"`dims` has {len(dims)} items, but {self} has {self.rank} axes")
    axes = self.axes(dims, "dims")
    out.expect([self.shape[axis] for axis in axes], self.dtype)
    return lambda: out.set(self.array.transpose(axes))


@operator("ConfusionTranspose", "confusion_transpose", _NARROW_REALS - {DataType.BOOL}, moves=["x"])
def confusion_transpose(x: Input, perm: Ints, shape: Ints, transpose_first: bool, out: Output) -> Compute:
    """A transposition and a change of shape, in either order."""
    fits = math.prod(shape) == x.size and min(shape, default=0) >= 0
    require(fits, f"`shape` is {list(shape)}, but {x} has {x.size} elements")
    before = x.shape if transpose_first else shape
    require(
        sorted(perm) == list(range(len(before))), f"`perm` is {list(perm)}, which is no order of {len(before)} axes"
    )
    out.expect(shape if transpose_first else [shape[axis] for axis in perm], x.dtype)
    return lambda: out.set(x.array.reshape(before).transpose(perm).reshape(out.shape))


@operator("ChannelShuffle", "channel_shuffle", NUMBERS, moves=["self"])
def channel_shuffle(self: Input, groups: int, out: Output) -> Compute:
    self.require_rank(3, 4, 5, 6, 7)
    channels = self.shape[1]
    require(groups > 0 and channels % groups == 0, f"`groups` is {groups}, but must divide the {channels} channels")
    out.expect(self.shape, self.dtype)

    def compute() -> None:
        member, group = np.divmod(np.arange(channels), groups)
        out.set(self.array[:, group * (channels // groups) + member])

    return compute


@operator("Flip", "flip", NUMBERS, moves=["self"])
def flip(self: Input, dims: Ints, out: Output) -> Compute:
    axes = self.axes(dims, "dims")
    out.expect(self.shape, self.dtype)
    return lambda: out.set(np.flip(self.array, axes[: self.rank]))


@operator("Roll", "roll", CORE_TYPES | {DataType.INT16, DataType.UINT32}, moves=["x"])
def roll(x: Input, shifts: Ints, dims: Ints, out: Output) -> Compute:
    """Without `dims`, it rolls the flattened tensor."""
    require(len(shifts) == max(1, len(dims)), f"`shifts` has {len(shifts)} items, but `dims` has {len(dims)}")
    require(x.rank or not dims, f"`dims` must be empty, as {x} has no axes")
    axes = tuple(x.axis(dim, "dims") for dim in dims)
    out.expect(x.shape, x.dtype)
    return lambda: out.set(np.roll(x.array, shifts, axes or None))


@operator("Repeat", "repeat", EVERYTHING - {DataType.UINT16}, moves=["self"])
def repeat(self: Input, repeats: Ints, out: Output) -> Compute:
    require(len(repeats) >= self.rank, f"`repeats` has {len(repeats)} items, but {self} has {self.rank} axes")
    require(min(repeats, default=0) >= 0, f"`repeats` is {list(repeats)}, but may not be negative")
    shape = (1,) * (len(repeats) - self.rank) + self.shape
    out.expect([length * count for length, count in zip(shape, repeats, strict=True)], self.dtype)
    return lambda: out.set(np.tile(self.array, repeats)) if out.size else None


@operator("RepeatInterleave", "repeat_interleave", _INTERLEAVED, other_dtypes=_REPEATS, moves=["self"])
def repeat_interleave(self: Input, repeats: Input, output_size: int, out: Output) -> Compute:
    return _interleave(self, (self.size,), 0, repeats, output_size, out)


@operator("RepeatInterleaveWithDim", "repeat_interleave", _INTERLEAVED, other_dtypes=_REPEATS, moves=["self"])
def repeat_interleave_with_dim(self: Input, repeats: Input, dim: int, output_size: int, out: Output) -> Compute:
    return _interleave(self, self.shape, self.axis(dim), repeats, output_size, out)


@operator("RepeatInterleaveInt", "repeat_interleave", _INTERLEAVED, moves=["self"])
def repeat_interleave_int(self: Input, repeats: int, output_size: int, out: Output) -> Compute:
    return _interleave(self, (self.size,), 0, repeats, output_size, out)


@operator("RepeatInterleaveIntWithDim", "repeat_interleave", _INTERLEAVED, moves=["self"])
def repeat_interleave_int_with_dim(self: Input, repeats: int, dim: int, output_size: int, out: Output) -> Compute:
    return _interleave(self, self.shape, self.axis(dim), repeats, output_size, out)


@operator("RepeatInterleaveTensor", "repeat_interleave", INDICES)
def repeat_positions(repeats: Input, output_size: int, out: Output) -> Compute:
    repeats.require_rank(1)
    out.expect((output_size,), repeats.dtype)
    return lambda: out.set(np.arange(repeats.size).repeat(_counts(repeats, repeats.size, output_size)))


def _interleave(self: Input, shape: Shape, axis: int, repeats: Input | int, output_size: int, out: Output) -> Compute:
    """Repeats each slice of `self`, seen as having `shape`, along an axis."""
    require(shape, f"{self} has no axis for `dim` to name")
    length = shape[axis]
    if isinstance(repeats, Input):
        repeats.require_rank(0, 1)
        require(repeats.size in (1, length), f"{repeats} has {repeats.size} elements, but must have 1 or {length}")
    else:
        require(repeats >= 0, f"`repeats` is {repeats}, but may not be negative")
        if repeats == 1 or not self.size:  # a card ignores it then
            output_size = length * repeats
        require(output_size == length * repeats, f"`outputSize` is {output_size}, but must be {length * repeats}")
    out.expect(with_axis(shape, axis, output_size), self.dtype)

    def compute() -> None:
        counts = _counts(repeats, length, output_size) if isinstance(repeats, Input) else repeats
        out.set(self.array.reshape(shape).repeat(counts, axis))

    return compute


def _counts(repeats: Input, length: int, total: int) -> Array:
    counts = np.broadcast_to(repeats.array, length)
    if (counts < 0).any():
        raise BadData(f"{repeats} holds the negative count {counts.min()}")
    if (found := counts.sum(dtype=float)) != total:  # integers could wrap around to the right sum
        raise BadData(f"the counts in {repeats} add up to {found:.0f}, but `outputSize` is {total}")
    return counts
