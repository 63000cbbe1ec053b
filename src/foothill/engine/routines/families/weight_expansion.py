"""AscendAntiQuant: from int8 or int4 weights to halves, as scale * (weight + offset)."""

import math

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TMP
from foothill.engine.routines.records import U32, Record
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, HALVES, Tensor
from foothill.formulas import Array

kernel.declared_in(
    "quantization/ascend_antiquant quantization/ascend_antiquant_utils "
    "quantization/kernel_operator_ascend_antiquant_intf"
)
host.declared_in("quantization/ascend_antiquant_tiling quantization/ascend_antiquant_tiling_intf")

_MAX_REPEATS = 255
_STRIP = 64  # the columns that a card holds as floats at a time
_MAX_BROADCAST_K = {"half": 4095, "bfloat16_t": 2040}  # past which it takes the scales one by one


class AntiQuantShapeInfo(Record):
    offsetHeight: U32 = 0
    offsetWidth: U32 = 0
    scaleHeight: U32 = 0
    scaleWidth: U32 = 0


_ASKED = f"{SHAPE}, const TensorShape& scale_shape, bool transposed, TensorDataType from, TensorDataType to"
_TO_HALF = {"to_half": "to == ge::DT_FLOAT16"}


@host(f"void GetAscendAntiQuantMaxMinTmpSize({_ASKED}, {LIMITS})", extra=_TO_HALF)
def sizes(shape: Shape, scale_shape: Shape, transposed: bool, to_half: bool) -> tuple[int, int]:
    copies, extra = factors(shape, scale_shape, transposed, to_half)
    return (4 * elements_of(shape), 1024) if copies else (extra, extra)


@host(f"uint32_t GetAscendAntiQuantMaxTmpSize({_ASKED})", extra=_TO_HALF)
def most(shape: Shape, scale_shape: Shape, transposed: bool, to_half: bool) -> int:
    return sizes(shape, scale_shape, transposed, to_half)[0]


@host(f"uint32_t GetAscendAntiQuantMinTmpSize({_ASKED})", extra=_TO_HALF)
def least(shape: Shape, scale_shape: Shape, transposed: bool, to_half: bool) -> int:
    return sizes(shape, scale_shape, transposed, to_half)[1]


@host(f"void GetAscendAntiQuantTmpBufferFactorSize({_ASKED}, uint32_t& copies, uint32_t& extra)", extra=_TO_HALF)
def factors(shape: Shape, scale_shape: Shape, transposed: bool, to_half: bool) -> tuple[int, int]:
    elements_of(shape)
    scales = elements_of(scale_shape or (1,))
    if to_half or scales == 1:
        return int(not to_half), 0
    return 0, (2 * BLOCK_BYTES + REPEAT_BYTES) * scales if transposed else 8 * scales + REPEAT_BYTES * shape[0]


def _prototypes(factor: str) -> list[str]:
    return [
        "template <typename S, typename T, bool transposed> void AscendAntiQuant(LocalTensor<T> dst, "
        f"LocalTensor<S> src, {middle}, uint32_t k, const AntiQuantShapeInfo& info = {{}})"
        for middle in (
            f"{factor} offset, {factor} scale, {TMP}",
            f"{factor} offset, {factor} scale",
            f"{factor} scale, {TMP}",
        )
    ]


@kernel(*_prototypes("T"))
def per_tensor(dst: Tensor, src: Tensor, offset: float | None, scale: float, tmp: Tensor) -> None:
    count = _count_of(src)
    _expand(dst, src, (count,), None if offset is None else np.array(offset), np.array(scale))
    if dst.type == "bfloat16_t":
        tmp.borrow(min(REPEAT_BYTES, 8 * count), min(4 * count, tmp.bytes // 2))


@kernel(
    *_prototypes("LocalTensor<T>"),
    key="AscendAntiQuant per channel",
    extra={"scale_shape": "scale.GetShapeInfo().shape, scale.GetShapeInfo().shapeDim"},
)
def per_channel(
    dst: Tensor,
    src: Tensor,
    offset: Tensor | None,
    scale: Tensor,
    tmp: Tensor,
    k: int,
    info: AntiQuantShapeInfo,
    scale_shape: Shape,
    transposed: bool,
) -> None:
    """The weights are [k, channels], or [channels, k] if `transposed`. Each group along k has factors of its own."""
    dst.require(*HALVES)
    require_range("k", k, 1)
    height, width, *_ = *scale_shape, 0, 0
    height, width = info.scaleHeight or height, info.scaleWidth or width
    channels = width if width and not (transposed or offset) else _count_of(src) // k
    groups = (width if transposed else height) or 1
    if transposed:
        heeds_groups = _borrow_transposed(tmp, dst.type, scale.size, 2 if offset else 1, channels, k, groups)
        of_weights = BLOCK_BYTES * (2 if src.type == "int4b_t" else 1)
        require_multiple("k", k, groups * of_weights if heeds_groups else dst.block)
    else:
        heeds_groups = not offset
        if dst.type == "bfloat16_t":
            at_once = offset and tmp.bytes >= 8 * scale.size + REPEAT_BYTES * k
            tmp.borrow(8 * channels, 8 * channels + REPEAT_BYTES * min(k, _MAX_REPEATS) if at_once else 0)
    if groups > 1 and not heeds_groups:
        if groups < k and scale.size >= groups * channels:  # else the shape is the weights', which does no harm
            message = f"`scale` has {groups} groups, but in this form a card applies one scale to a whole channel"
            scale.report(refusal(message, "make one call for each group"))
        groups = 1
    require_multiple("k", k, groups)
    shape, of_factors = (
        ((channels, groups, k // groups), (channels, groups, 1))
        if transposed
        else ((groups, k // groups, channels), (groups, 1, channels))
    )
    _expand(dst, src, shape, offset.read(*of_factors) if offset else None, scale.read(*of_factors))


def _borrow_transposed(tmp: Tensor, type: str, scales: int, factors: int, channels: int, k: int, groups: int) -> bool:
    """Returns whether a card takes the scales one by one, and so heeds groups."""
    if type == "half":
        blocks = factors * channels * BLOCK_BYTES
        one_by_one = k > _MAX_BROADCAST_K[type] or tmp.bytes < blocks
        tmp.borrow(0 if one_by_one else blocks)
    elif one_by_one := k > _MAX_BROADCAST_K[type] or k % _STRIP != 0:
        tmp.borrow(REPEAT_BYTES, min(4 * k // groups, tmp.bytes // 2))
    else:
        tmp.borrow(2 * BLOCK_BYTES * scales + REPEAT_BYTES * channels)
    return one_by_one


def _count_of(src: Tensor) -> int:
    src.require("int8_t", "int4b_t")
    return src.bytes * (2 if src.type == "int4b_t" else 1)


def _expand(dst: Tensor, src: Tensor, shape: Shape, offsets: Array | None, scales: Array) -> None:
    """Halves are rounded after each step, and bfloat16 only at the end."""
    dst.require(*HALVES)
    src.require("int8_t", "int4b_t")
    count = math.prod(shape)
    if src.type == "int4b_t":
        pairs = src.as_type("int8_t").read((count + 1) // 2)
        weights = np.stack([pairs << 4 >> 4, pairs >> 4], -1).ravel()[:count]
    else:
        weights = src.read(count)
    values: Array = weights.reshape(shape).astype(np.float16 if dst.type == "half" else np.float32)
    if offsets is not None:
        values += offsets.astype(values.dtype)
    dst.write(values * scales.astype(values.dtype))
    dst.keep_apart(src)
