"""DropOut, and Select by a mask of whole elements, whose older name is SelectWithBytesMask."""

import math

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import REALS, TMP, UNARY
from foothill.engine.routines.figures import require_type_size
from foothill.engine.routines.records import U32, Record
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, PASS_ELEMENTS, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import Array
from foothill.rounding import round_up

kernel.declared_in(
    "filter/dropout filter/kernel_operator_dropout_intf "
    "select/selectwithbytesmask select/kernel_operator_selectwithbytesmask_intf"
)
host.declared_in(
    "filter/dropout_tiling filter/dropout_tiling_intf "
    "select/selectwithbytesmask_tiling select/selectwithbytesmask_tiling_intf"
)


class DropOutShapeInfo(Record):
    firstAxis: U32 = 0
    srcLastAxis: U32 = 0
    maskLastAxis: U32 = 0


class SelectWithBytesMaskShapeInfo(Record):
    firstAxis: U32 = 0
    srcLastAxis: U32 = 0
    maskLastAxis: U32 = 0


def _packed(mask: Tensor, rows: int, width: int, stride: int, in_place: bool) -> Array:
    """The mask without the padding of its rows, which a card may squeeze out `in_place`."""
    if rows > 1 and stride != width:
        require_range("maskLastAxis", stride, width)
        require_multiple("maskLastAxis", stride, mask.block)
        require_multiple("the number of bytes in use in a row of `mask`", width * mask.dtype.itemsize, 2)
        if in_place:
            mask.undefine((rows - 1) * width, offset=width)
    return mask.read(rows, width, strides=(stride, 1)).ravel()


_BYTES_PADDED, _BYTES, _BITS, _BITS_PADDED = range(1, 5)
kernel.define(
    f"constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = {_BYTES_PADDED}, DROPOUT_MODE_BYTE_ALIGN = {_BYTES}, "
    f"DROPOUT_MODE_BIT_ALIGN = {_BITS}, DROPOUT_MODE_BIT_MISALIGN = {_BITS_PADDED};\n"
    "// On a card these load a register with the zero that DropOut selects. Here it needs none.\n"
    "inline void DropOutBitModeInit() {}\n"
    "template <typename T> void DropOutBitModeInit(const LocalTensor<T>&) {}"
)
_OF_DROPOUT = f"{SHAPE}, uint32_t type_size, bool reuse"


@host(f"uint32_t GetDropOutMinTmpSize({_OF_DROPOUT})")
def dropout_least() -> int:
    return 2 * REPEAT_BYTES


@host(f"uint32_t GetDropOutMaxTmpSize({_OF_DROPOUT})")
def dropout_most(shape: Shape) -> int:
    return max(8 * elements_of(shape), dropout_least())


@host(f"void GetDropOutMaxMinTmpSize({_OF_DROPOUT}, {LIMITS})")
def dropout_sizes(shape: Shape) -> tuple[int, int]:
    return dropout_most(shape), dropout_least()


@kernel(
    "template <typename T, bool initialized = false, uint32_t mode = 0> "
    f"void DropOut({UNARY}, LocalTensor<uint8_t> mask, {TMP}, float keep, const DropOutShapeInfo& info)",
    optional=["tmp"],
)
def dropout(
    dst: Tensor,
    src: Tensor,
    mask: Tensor,
    tmp: Tensor,
    keep: float,
    info: DropOutShapeInfo,
    initialized: bool,
    mode: int,
) -> None:
    """A mask of bytes multiplies, so an infinity that it drops becomes NaN. One of bits selects."""
    src.require(*REALS)
    require_range("dropOutMode", mode, 0, _BITS_PADDED)
    if not 0 < keep <= 1:
        raise refusal(f"`keep` is {keep}, which is no probability above 0", "pass the share of elements that is kept")
    rows, columns, stride = info.firstAxis, info.srcLastAxis, info.maskLastAxis
    if mode == 0:
        mode = _BYTES_PADDED if columns <= stride else _BITS if columns == 8 * stride else _BITS_PADDED
    values = src.read(count := rows * columns)
    if mode in (_BYTES, _BYTES_PADDED):
        kept = values * _packed(mask, rows, columns, columns if mode == _BYTES else stride, in_place=True)
        tmp.borrow(PASS_ELEMENTS * (2 if src.type == "half" else 6), 2 * count)
    else:
        if mode == _BITS_PADDED and rows > 1:
            require_multiple("srcLastAxis", columns, 16)
            bits = _packed(mask, rows, columns // 8, stride, in_place=True)
        else:
            bits = mask.read((count + 7) // 8)
        kept = np.where(np.unpackbits(bits, count=count, bitorder="little"), values, 0)
        tmp.borrow(0 if initialized else REPEAT_BYTES)
    dst.write(kept * np.array(1 / np.float32(keep), src.dtype))
    dst.keep_apart(src, may_coincide=True)


_SELECTS = "Select", "SelectWithBytesMask"
_OF_SELECT = (
    "const TensorShape& shape0, const TensorShape& shape1, uint32_t type_size, const TensorShape& mask_shape, "
    "uint32_t mask_size, bool reuse"
)


@host(*(f"void Get{name}MaxMinTmpSize({_OF_SELECT}, {LIMITS})" for name in _SELECTS))
def select_sizes(shape0: Shape, shape1: Shape, mask_shape: Shape, mask_size: int, reuse: bool) -> tuple[int, int]:
    require_type_size(mask_size, 1, 2, 4)
    shape = shape1 if math.prod(shape0) == 1 else shape0
    count = elements_of(shape)
    elements_of(mask_shape)
    copy = 0 if reuse or mask_shape[-1] in (1, shape[-1]) else round_up(count * mask_size, BLOCK_BYTES)
    most, least = (max(2 * round_up(each, PASS_ELEMENTS) + 512, 1024) + copy for each in (count, min(count, 4096)))
    return most, least


@host(*(f"uint32_t Get{name}MaxTmpSize({_OF_SELECT})" for name in _SELECTS))
def select_most(shape0: Shape, shape1: Shape, mask_shape: Shape, mask_size: int, reuse: bool) -> int:
    return select_sizes(shape0, shape1, mask_shape, mask_size, reuse)[0]


@host(*(f"uint32_t Get{name}MinTmpSize({_OF_SELECT})" for name in _SELECTS))
def select_least(shape0: Shape, shape1: Shape, mask_shape: Shape, mask_size: int, reuse: bool) -> int:
    return select_sizes(shape0, shape1, mask_shape, mask_size, reuse)[1]


@kernel(
    *(
        f"template <typename T, typename U, bool reuse = true> void {name}(LocalTensor<T> dst, {sources}, "
        f"LocalTensor<U> mask, {TMP}, const SelectWithBytesMaskShapeInfo& info)"
        for name in _SELECTS
        for sources in ("LocalTensor<T> src0, T src1", "T src0, LocalTensor<T> src1")
    )
)
def select(
    dst: Tensor,
    src0: Tensor | float,
    src1: Tensor | float,
    mask: Tensor,
    tmp: Tensor,
    info: SelectWithBytesMaskShapeInfo,
    reuse: bool,
) -> None:
    """It takes src0 where the mask is 0. A card goes over the whole source, whatever `info` says of its size."""
    (src,) = (each for each in (src0, src1) if isinstance(each, Tensor))
    src.require(*REALS)
    mask.require("bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t")
    mask, copy = mask.as_type(f"uint{8 * mask.dtype.itemsize}_t"), 0
    if info.srcLastAxis == info.maskLastAxis:
        chosen = mask.read(src.size)
    else:
        chosen = _packed(mask, info.firstAxis, info.srcLastAxis, info.maskLastAxis, in_place=reuse)[: src.size]
        copy = 0 if reuse else mask.padded(src.size) * mask.dtype.itemsize
        dst.undefine(src.size - chosen.size, offset=chosen.size)
    first, second = (each.read(chosen.size) if isinstance(each, Tensor) else each for each in (src0, src1))
    dst.write(np.where(chosen, second, first))
    dst.keep_apart(src, may_coincide=True)
    tmp.borrow(copy + REPEAT_BYTES + 2 * PASS_ELEMENTS, copy + min(2 * src.size, 255 * REPEAT_BYTES))
