"""Pad and UnPad, which fill a matrix's rows up to whole blocks and cut them back."""

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TMP, UNARY
from foothill.engine.routines.figures import of_rank, require_2201, require_type_size
from foothill.engine.routines.records import I32, U16, U32, Record, Tiling
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, PLATFORM, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.rounding import pieces, round_up

kernel.declared_in("pad/pad pad/kernel_operator_pad_intf")
host.declared_in("pad/pad_tiling pad/pad_tiling_intf pad/pad_tilingdata")

_TYPES = "int16_t", "uint16_t", "half", "int32_t", "uint32_t", "float"
# To shift a row, a card gives each element a block, and transposes 16 blocks at a time between two buffers.
_BLOCKS = 16
_STEP_BYTES = 2 * _BLOCKS * BLOCK_BYTES
_MAX_REPEATS, _MAX_BRCB_REPEATS = 255, 254


class PadParams(Record, constructor=True):
    leftPad: U16 = 0
    rightPad: U16 = 0
    padValue: I32 = 0


class UnPadParams(Record, constructor=True):
    leftPad: U16 = 0
    rightPad: U16 = 0


class PadTiling(Tiling):
    srcHeight: U32 = 0
    srcWidth: U32 = 0
    srcOriWidth: U32 = 0
    widthWithoutLastBlock: U32 = 0
    blocksPerRow: U32 = 0
    heightTiling: U32 = 0
    heightFractal: U32 = 0
    heightFractalTail: U32 = 0
    mainLoopOffset: U32 = 0
    tailBlockOffset: U32 = 0
    tmpBuffer1BlockNum: U32 = 0
    tmpBuffer1RowNum: U32 = 0
    tmpBuffer2Offset: U32 = 0
    widthTiling: U32 = 0
    widthFractal: U32 = 0
    widthFractalTail: U32 = 0
    widthFractalTailAlingned: U32 = 0
    brcbTiling: U32 = 0
    brcbFractal: U32 = 0
    brcbFractalTail: U32 = 0
    maxRepeatTimes: U32 = 0
    brcbTilingRepeatTimes: U32 = 0
    brcbTilingRepeatTimesTail: U32 = 0
    brcbFractalTailRepeatTimes: U32 = 0
    brcbFractalTailRepeatTimesTail: U32 = 0
    reserved: U32 = 0


class UnPadTiling(Tiling):
    srcHeight: U32 = 0
    srcWidth: U32 = 0
    tmpBuffer1BlockNum: U32 = 0
    tmpBuffer1RowNum: U32 = 0
    tmpBuffer2Offset: U32 = 0
    widthTiling: U32 = 0
    widthFractal: U32 = 0
    widthFractalTail: U32 = 0


def _plan_buffers(tiling: PadTiling | UnPadTiling, room: int, type_size: int) -> int:
    """Returns the elements of one pass."""
    require_range("the size of the temporary buffer", room, _STEP_BYTES)
    tiling.tmpBuffer1BlockNum = room // _STEP_BYTES
    tiling.tmpBuffer1RowNum = tiling.widthTiling = _BLOCKS * tiling.tmpBuffer1BlockNum
    tiling.tmpBuffer2Offset = tiling.widthTiling * BLOCK_BYTES // type_size
    return tiling.widthTiling


@host(f"void GetPadMaxMinTmpSize({SHAPE}, uint32_t type_size, {LIMITS})")
def pad_sizes(shape: Shape) -> tuple[int, int]:
    return pieces(elements_of(of_rank(shape, 2)), _BLOCKS) * _STEP_BYTES, _STEP_BYTES


@host(f"void PadTilingFunc({SHAPE}, const TensorShape& original, uint32_t room, uint32_t type_size, PadTiling& tiling)")
def pad_tiling(shape: Shape, original: Shape, room: int, type_size: int) -> PadTiling:
    require_type_size(type_size, 2, 4)
    (height, width), block = of_rank(shape, 2), BLOCK_BYTES // type_size
    tiling = PadTiling(height, width, of_rank(original, 2)[1], (width - block) % 2**32, width // block, _MAX_REPEATS)
    tiling.heightFractal, tiling.heightFractalTail = divmod(height, _MAX_REPEATS)
    tiling.mainLoopOffset = _MAX_REPEATS * width
    tiling.tailBlockOffset = (tiling.heightFractal * tiling.mainLoopOffset + width - block) % 2**32
    if room:
        tiling.brcbTiling = each = _plan_buffers(tiling, room, type_size)
        tiling.widthFractal, tiling.widthFractalTail = divmod(width, each)
        tiling.widthFractalTailAlingned = round_up(tiling.widthFractalTail, block)
        tiling.brcbFractal, tiling.brcbFractalTail = divmod(height * width, each)
        tiling.maxRepeatTimes = most = _MAX_BRCB_REPEATS
        tiling.brcbTilingRepeatTimes, tiling.brcbTilingRepeatTimesTail = divmod(each // 8, most)
        last = tiling.brcbFractalTail // 8
        tiling.brcbFractalTailRepeatTimes, tiling.brcbFractalTailRepeatTimesTail = divmod(last, most)
    return tiling


@kernel(
    f"template <typename T> void Pad({UNARY}, const PadParams& params, {TMP}, const PadTiling& tiling)",
    optional=["tmp"],
)
def pad(dst: Tensor, src: Tensor, params: PadParams, tmp: Tensor, tiling: PadTiling) -> None:
    """Rows of whole blocks keep their length, and get the value after their original width."""
    src.require(*_TYPES)
    height, width = of_rank((tiling.srcHeight, tiling.srcWidth), 2)
    rows, value = src.read(height, width), np.array(params.padValue).astype(src.dtype)
    aligned = width % src.block == 0
    if aligned:
        require_range("leftPad", params.leftPad, 0, 0)
        require_range("the original width", tiling.srcOriWidth, width - src.block, width)
        require_range("rightPad", params.rightPad, 0, width - tiling.srcOriWidth)
        padded = rows.copy()
        padded[:, tiling.srcOriWidth : tiling.srcOriWidth + params.rightPad] = value
    else:
        missing = src.padded(width) - width
        require_range("the sum of leftPad and rightPad", params.leftPad + params.rightPad, missing, missing)
        require_multiple("the number of elements in `src`", height * width, 8)
        if not tiling.tmpBuffer2Offset:
            raise refusal("`tiling` was made for no temporary buffer", "give PadTilingFunc that buffer's size")
        padded = np.pad(rows, ((0, 0), (params.leftPad, params.rightPad)), constant_values=value)
        tmp.borrow(2 * tiling.tmpBuffer2Offset * src.dtype.itemsize)
    dst.write(padded)
    dst.keep_apart(src, may_coincide=aligned)


@host(f"void GetUnPadMaxMinTmpSize({PLATFORM}, {SHAPE}, uint32_t type_size, {LIMITS})")
def unpad_sizes(arch: int) -> tuple[int, int]:
    require_2201(arch)
    return 0, 0


@host(f"void UnPadTilingFunc({SHAPE}, uint32_t room, uint32_t type_size, UnPadTiling& tiling)")
def unpad_tiling(shape: Shape, room: int, type_size: int) -> UnPadTiling:
    require_type_size(type_size, 2, 4)
    tiling = UnPadTiling(*of_rank(shape, 2))
    if room:
        each = _plan_buffers(tiling, room, type_size)
        tiling.widthFractal, tiling.widthFractalTail = pieces(tiling.srcWidth, each), tiling.srcWidth % each or each
    return tiling


@kernel(
    f"template <typename T> void UnPad({UNARY}, const UnPadParams& params, {TMP}, const UnPadTiling& tiling)",
    optional=["tmp"],
)
def unpad(dst: Tensor, src: Tensor, params: UnPadParams, tiling: UnPadTiling) -> None:
    """As documented, leftPad has no effect."""
    src.require(*_TYPES)
    height, width = of_rank((tiling.srcHeight, tiling.srcWidth), 2)
    require_multiple("the width", width, src.block)
    require_range("rightPad", params.rightPad, 0, width - 1)
    dst.write(src.read(height, width - params.rightPad, strides=(width, 1)))
    dst.keep_apart(src, may_coincide=True)
