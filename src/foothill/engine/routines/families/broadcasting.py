"""Broadcast, whose older name is BroadCast."""

import math

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TMP, UNARY
from foothill.engine.routines.figures import of_rank, require_2201, require_type_size
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, PLATFORM, Shape
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.rounding import round_up

kernel.declared_in("pad/broadcast pad/broadcast_utils")
host.declared_in("pad/broadcast_tiling pad/broadcast_tiling_intf")


def _need(source_count: int, shape: Shape, axis: int, type_size: int) -> tuple[int, int]:
    """The most bytes and the least. Single bytes are broadcast as halves."""
    count, size = math.prod(shape), max(type_size, 2)
    block = BLOCK_BYTES // size
    halves = 2 * (round_up(source_count, block) + round_up(count, block)) if type_size == 1 else 0
    if source_count in (1, count):
        return halves, halves
    rows, columns = shape
    if axis == 0:
        require_multiple("the length of a row", columns, block)
        return halves + BLOCK_BYTES, halves + BLOCK_BYTES
    padded_row = round_up(columns, block) * size if columns % block else 0
    return halves + round_up(rows, 8) * BLOCK_BYTES + rows * padded_row, halves + block * (BLOCK_BYTES + padded_row)


def _mismatch(src_shape: Shape, dst_shape: Shape, how: str = "") -> Exception:
    message = f"the shape {list(src_shape)} cannot be broadcast to {list(dst_shape)}{how}"
    return refusal(message, "give the source a size of 1 on the axis that grows, and the same size on the other")


@host(
    f"void GetBroadCastMaxMinTmpSize({PLATFORM}, const TensorShape& src_shape, const TensorShape& dst_shape, "
    f"uint32_t type_size, bool reuse, {LIMITS})"
)
def sizes(arch: int, src_shape: Shape, dst_shape: Shape, type_size: int) -> tuple[int, int]:
    require_2201(arch)
    require_type_size(type_size, 1, 2, 4)
    of_rank(src_shape, len(of_rank(dst_shape, 1, 2)))
    if any(size not in (1, grown) for size, grown in zip(src_shape, dst_shape, strict=True)):
        raise _mismatch(src_shape, dst_shape)
    count = math.prod(src_shape)
    most, least = _need(count, dst_shape, int(src_shape[-1] == 1), type_size)
    spare = BLOCK_BYTES if type_size == 1 and count in (1, math.prod(dst_shape)) else 0
    return most + spare, least + spare


@kernel(
    *(
        f"template <typename T, int32_t rank, int32_t axis, bool reuse = false> void {name}({UNARY}, "
        f"const uint32_t dst_shape[rank], const uint32_t src_shape[rank], {TMP})"
        for name in ("Broadcast", "BroadCast")
    ),
    optional=["tmp"],
)
def broadcast(dst: Tensor, src: Tensor, dst_shape: Shape, src_shape: Shape, tmp: Tensor, axis: int) -> None:
    """The result's rows have no padding."""
    src.require("int8_t", "uint8_t", "int16_t", "uint16_t", "half", "bfloat16_t", "int32_t", "uint32_t", "float")
    require_range("dim", len(dst_shape), 1, 2)
    require_range("axis", axis, 0, 1)
    source_count, count = math.prod(src_shape), math.prod(dst_shape)
    if count == 0:
        return
    dst.expect(count)
    if source_count in (1, count):
        dst.write(np.broadcast_to(src.read(source_count), count))
    elif len(dst_shape) == 2 and (source_count == dst_shape[1 - axis] or (src_shape[axis] == 1 and source_count)):
        dst.write(np.broadcast_to(np.expand_dims(src.read(dst_shape[1 - axis]), axis), dst_shape))
    else:
        raise _mismatch(src_shape, dst_shape, f" along axis {axis}")
    most, least = _need(source_count, dst_shape, axis, src.dtype.itemsize)
    # Only a column that takes several passes can be overwritten before it is read.
    dst.keep_apart(src, may_coincide=tmp.bytes >= most)
    tmp.borrow(least, most)
