"""Transpose with a tiling, whose older name is ConfusionTranspose: it moves the heads of attention between layouts.

Shapes are [batches, heads, tokens, head size]. A matrix in NZ is a series of strips of 16 columns.
"""

from enum import IntEnum

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TMP, UNARY
from foothill.engine.routines.figures import of_rank, require_type_size
from foothill.engine.routines.records import U32, Tiling
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import Array
from foothill.rounding import pieces, round_up

kernel.declared_in("transpose/confusion_transpose transpose/kernel_operator_confusion_transpose_intf")
host.declared_in(
    "transpose/confusion_transpose_tiling transpose/confusion_transpose_tiling_intf "
    "transpose/confusion_transpose_tilingdata"
)
kernel.define("enum class TransposeType : uint8_t;")

_STRIP = 16
_FRACTAL = _STRIP * _STRIP
_NAMES = "Transpose", "ConfusionTranspose"


class _Move(IntEnum):
    """The values of TransposeType that apply here."""

    SWAP_TO_ND, SWAP_TO_NZ, SPLIT_TO_NZ, SPLIT_TO_ND, MERGE_TO_ND, MERGE_TO_NZ, MATRIX = range(1, 8)

    @classmethod
    def of(cls, number: int) -> "_Move":
        require_range("the TransposeType", number, min(cls).value, max(cls).value)
        return cls(number)


_SWAPS, _SPLITS = (_Move.SWAP_TO_ND, _Move.SWAP_TO_NZ), (_Move.SPLIT_TO_NZ, _Move.SPLIT_TO_ND)


class ConfusionTransposeTiling(Tiling):
    param0: U32 = 0
    param1: U32 = 0
    param2: U32 = 0
    param3: U32 = 0
    param4: U32 = 0
    param5: U32 = 0
    param6: U32 = 0
    param7: U32 = 0
    param8: U32 = 0
    param9: U32 = 0
    param10: U32 = 0
    param11: U32 = 0
    param12: U32 = 0
    param13: U32 = 0
    param14: U32 = 0
    param15: U32 = 0
    param16: U32 = 0
    param17: U32 = 0


@host(*(f"void Get{name}MaxMinTmpSize({SHAPE}, uint32_t type_size, uint32_t kind, {LIMITS})" for name in _NAMES))
def sizes(shape: Shape, type_size: int, kind: int) -> tuple[int, int]:
    fractal = _FRACTAL * type_size
    if _Move.of(kind) in _SWAPS:
        return pieces(of_rank(shape, 4)[2], _STRIP) * fractal, fractal
    return (0, 0) if kind == _Move.MATRIX else (2 * fractal, 2 * fractal)


_ASKED = f"{SHAPE}, uint32_t room, uint32_t type_size"


@host(
    *(f"void Get{name}TilingInfo({_ASKED}, uint32_t kind, ConfusionTransposeTiling& tiling)" for name in _NAMES),
    f"void GetConfusionTransposeOnlyTilingInfo({_ASKED}, ConfusionTransposeTiling& tiling)",
)
def plan(shape: Shape, room: int, type_size: int, kind: int = _Move.MATRIX) -> ConfusionTransposeTiling:
    """The fields are the vendor's, since kernels also fill them in themselves."""
    require_type_size(type_size, 2, 4)
    move, block = _Move.of(kind), BLOCK_BYTES // type_size
    if move is _Move.MATRIX:
        height, width = of_rank(shape, 2)
        return ConfusionTransposeTiling(block, height, width, height // _STRIP, height, width // block)

    batches, heads, tokens, size = of_rank(shape, 4)
    rows, head, whole = (round_up(each, _STRIP) for each in (tokens, size, heads * size))
    strip, split, merged, blocks = rows * _STRIP, heads * head * rows, whole * rows, _STRIP // block
    strips_of_head, gap = head // _STRIP, head - size
    if move in _SWAPS:
        require_range("the size of the temporary buffer", room, _FRACTAL * type_size)
        each = room // type_size // _FRACTAL * _FRACTAL
        fields = [head, rows, strips_of_head, each, each // _STRIP, strip, *divmod(strip, each), rows * head, split]
        fields += [heads * head, heads * _STRIP, each // _STRIP * (strip // each) * heads * head]
    elif move is _Move.SPLIT_TO_NZ:
        fields = [size, blocks, heads * size, whole // _STRIP, rows // _STRIP, whole, rows, strips_of_head, head, gap]
        fields += [strip, heads * strips_of_head, split, merged]
    else:
        fields = [size, heads * size, whole // _STRIP, rows // _STRIP, strips_of_head]
        if move is _Move.SPLIT_TO_ND:
            fields += [head, gap, strip, heads * strips_of_head, rows * head, head * _STRIP, head * block]
        else:
            fields += [whole, strip, whole * _STRIP, whole * block]
        fields += [split, merged, blocks]
    return ConfusionTransposeTiling(block, batches, heads, *fields)


@kernel(
    *(
        f"template <typename T> void {name}({UNARY}, {TMP}, TransposeType kind, const ConfusionTransposeTiling& tiling)"
        for name in _NAMES
    ),
    optional=["tmp"],
)
def transpose(dst: Tensor, src: Tensor, tmp: Tensor, kind: int, tiling: ConfusionTransposeTiling) -> None:
    src.require("int16_t", "uint16_t", "half", "int32_t", "uint32_t", "float")
    move = _Move.of(kind)
    if tiling.param0 != src.block:
        raise refusal(f"`tiling` was not made for {src.type}", "give GetTransposeTilingInfo the size of that type")
    dst.keep_apart(src)
    if move is _Move.MATRIX:
        height, width = tiling.param1, tiling.param2
        require_multiple("the height", height, src.block if tiling.param3 * _STRIP >= height else _STRIP)
        require_multiple("the width", width, src.block)
        dst.write(src.read(height, width).T)
        return

    rows = tiling.param4 if move in _SWAPS else _STRIP * (tiling.param7 if move is _Move.SPLIT_TO_NZ else tiling.param6)
    batches, heads, rows, size = of_rank((tiling.param1, tiling.param2, rows, tiling.param3), 4)
    if move in _SWAPS:
        require_multiple("the head size in `tiling`", size, _STRIP)
        strips = src.read(batches, heads, size // _STRIP, rows, _STRIP)
        dst.write(strips.transpose((0, 3, 1, 2, 4) if move is _Move.SWAP_TO_ND else (0, 3, 2, 1, 4)))
        tmp.borrow(min(tiling.param6, rows * _STRIP) * src.dtype.itemsize)
        return
    if move in _SPLITS:
        by_token = _read_strips(src, batches, rows, heads * size).reshape(batches, rows, heads, size)
        matrices = by_token.swapaxes(1, 2).reshape(batches * heads, rows, size)
    else:
        by_head = _read_strips(src, batches * heads, rows, size).reshape(batches, heads, rows, size)
        matrices = by_head.swapaxes(1, 2).reshape(batches, rows, heads * size)
    _write_padded(dst, matrices, in_strips=move in (_Move.SPLIT_TO_NZ, _Move.MERGE_TO_NZ))
    tmp.borrow(2 * _FRACTAL * src.dtype.itemsize)


def _read_strips(src: Tensor, count: int, rows: int, columns: int) -> Array:
    strips = src.read(count, pieces(columns, _STRIP), rows, _STRIP)
    return strips.swapaxes(1, 2).reshape(count, rows, round_up(columns, _STRIP))[..., :columns]


def _write_padded(dst: Tensor, matrices: Array, in_strips: bool) -> None:
    """The columns up to the next multiple of 16 get leftovers."""
    count, rows, columns = matrices.shape
    padded, whole = round_up(columns, _STRIP), columns // _STRIP
    if padded != columns:
        dst.undefine(count * rows * padded)
    row_stride, strip_stride = (_STRIP, rows * _STRIP) if in_strips else (padded, _STRIP)
    strips = matrices[..., : whole * _STRIP].reshape(count, rows, whole, _STRIP)
    dst.write(strips, strides=(rows * padded, row_stride, strip_stride, 1))
    dst.write(matrices[..., whole * _STRIP :], strides=(rows * padded, row_stride, 1), offset=whole * strip_stride)
