"""Values put at the places that a tensor of positions or counts gives them."""

import math

import numpy as np

from foothill.operators.datatype import FLOATS, INDICES, REALS, DataType
from foothill.operators.families.layer_checks import require_size, store
from foothill.operators.families.windows import per_axis
from foothill.operators.operands import BadData, InOut, Input, Output, require
from foothill.operators.operator import Compute, Ints, operator

_INDEXED = {"indices": INDICES}
_UNPOOLED = REALS - {DataType.BF16}
_UPDATED = FLOATS | {DataType.INT8, DataType.UINT8, DataType.INT32}


def _unpool(x: Input, indices: Input, size: Ints, rank: int, out: Output) -> Compute:
    x.require_rank(rank + 1, rank + 2)
    indices.require_shape(x.shape)
    require(len(size) == rank, f"`outputSize` has {len(size)} items, but must have {rank}")
    out.expect((*x.shape[:-rank], *size), x.dtype)
    planes, given, room = math.prod(x.shape[:-rank]), math.prod(x.shape[-rank:]), math.prod(size)
    require(room >= given, f"`outputSize` is {list(size)}, which is less than the {given} elements of a plane of {x}")

    def compute() -> None:
        result = np.zeros((planes, room), x.array.dtype)
        np.put_along_axis(result, indices.indices(room).reshape(planes, given), x.array.reshape(planes, given), 1)
        store((out, result))

    return compute


@operator("MaxUnpool2d", "max_unpool2d", _UNPOOLED, other_dtypes=_INDEXED, moves=["self"], scratch=True)
def unpool_2d(self: Input, indices: Input, output_size: Ints, out: Output) -> Compute:
    return _unpool(self, indices, output_size, 2, out)


@operator("MaxUnpool3d", "max_unpool3d", _UNPOOLED, other_dtypes=_INDEXED, moves=["self"], scratch=True)
def unpool_3d(self: Input, indices: Input, output_size: Ints, stride: Ints, padding: Ints, out_ref: Output) -> Compute:
    """`stride` and `padding` do not affect the result."""
    per_axis("stride", stride, 3)
    require(len(padding) == 3, f"`padding` has {len(padding)} items, but must have 3")
    return _unpool(self, indices, output_size, 3, out_ref)


@operator("InplaceScatterUpdate", "scatter_update", _UPDATED, other_dtypes=_INDEXED, moves=["data", "updates"])
def update_runs(data: InOut, indices: Input, updates: Input, axis: int) -> Compute:
    """Each sample of `updates` goes to a start along `axis`. A pair of indices names the sample in `data` first."""
    along = data.axis(axis, "axis")
    require(along, f"`axis` is {axis}, but may not be the first axis of {data}")
    require(data.size and updates.size, f"neither {data} nor {updates} may be empty")
    updates.require_dtype(data.dtype)
    updates.require_rank(data.rank)
    batch, run = (min(updates.shape[each], data.shape[each]) for each in (0, along))
    updates.require_shape((batch, *data.shape[1:along], run, *data.shape[along + 1 :]))
    indices.require_rank(0, 1, 2)
    indices.require_shape((batch, 2) if indices.rank == 2 else (batch,) if indices.rank or batch > 1 else ())

    def compute() -> None:
        given = indices.array.reshape(batch, -1).astype(np.int64)
        samples, starts = given[:, :1] if indices.rank == 2 else np.arange(batch)[:, None], given[:, -1:]
        if samples.min() < 0 or samples.max() >= data.shape[0]:
            raise BadData(f"{indices} names a sample that is not among the {data.shape[0]} of {data}")
        if (wild := starts[(starts < 0) | (starts > data.shape[along] - run)]).size:
            raise BadData(f"{indices} starts {run} elements at {wild[0]}, and the axis has {data.shape[along]}")
        np.moveaxis(data.array, along, 1)[samples, starts + np.arange(run)] = np.moveaxis(updates.array, along, 1)

    return compute


@operator("RepeatInterleaveGrad", "repeat_interleave_grad", FLOATS, other_dtypes={"repeats": INDICES}, generated=True)
def sum_runs(y_grad: Input, repeats: Input, axis: int, out: Output) -> Compute:
    """`out` may have any shape of the right size."""
    along, shape = y_grad.axis(axis, "axis"), y_grad.shape or (1,)
    repeats.require_rank(0, 1)
    require(repeats.size, f"{repeats} is empty")
    out.require_dtype(y_grad.dtype)
    others = math.prod(shape[:along] + shape[along + 1 :])
    runs = out.size // others if repeats.size == 1 and others else repeats.size
    require_size(runs * others, out)

    def compute() -> None:
        counts = np.broadcast_to(repeats.array, runs)
        if out.size and (counts.min() < 0 or counts.sum(dtype=float) != shape[along]):
            raise BadData(f"the counts in {repeats} do not divide the {shape[along]} elements of the axis of {y_grad}")
        if out.size:
            slices = np.moveaxis(y_grad.values.reshape(shape), along, 0)
            sums = np.zeros((runs, *slices.shape[1:]), np.float32)
            np.add.at(sums, np.arange(runs).repeat(counts), slices)
            store((out, np.moveaxis(sums, 0, along)))

    return compute
