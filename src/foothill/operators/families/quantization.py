"""Between floats and small integers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.errors import unsupported
from foothill.formulas.integers import saturated
from foothill.operators.datatype import FLOATS, INDICES, DataType, spelled
from foothill.operators.descriptors import Array, numpy_type
from foothill.operators.families.layer_checks import chosen, present, require_alike, store
from foothill.operators.operands import BadData, Input, Output, Shape, require
from foothill.operators.operator import Compute, Int32, operator

# The cube takes a scale and an offset in one word: the first 19 bits of a float32, and 9 bits of an integer.
PACKED_SCALES = DataType.UINT64, DataType.INT64
_SCALE_BITS, _DROPPED_BITS = 0xFFFFE000, 13
_OFFSET_BITS, _OFFSET_SHIFT = 0x1FF, 37
_SIGNED_RESULT = 1 << 46

_HALVES = FLOATS - {DataType.FLOAT}
_ROUNDINGS = {"round": np.rint, "ceil": np.ceil, "floor": np.floor, "trunc": np.trunc}


def rounded(values: Array, dtype: DataType, rounding: Callable[[Array], Any] = np.rint) -> Array:
    return saturated(values, numpy_type(dtype), rounding)


def by_rows(values: Array) -> tuple[Array, Array]:
    """As int8, with the scale that makes each row fill that range."""
    scale = np.abs(values).max(-1, keepdims=True, initial=0) / 127
    return rounded(values / scale, DataType.INT8), scale


def unpacked(scales: Array) -> tuple[Array, Any]:
    """The scales and the offsets. Those of a floating type have no offset."""
    if scales.dtype.kind not in "iu":
        return scales.astype(np.float32), 0
    words = scales.astype(np.int64)
    offsets = (words >> _OFFSET_SHIFT & _OFFSET_BITS ^ 256) - 256
    return (words & _SCALE_BITS).astype(np.uint32).view(np.float32), offsets


def _require_int8(dst_type: int) -> None:
    if dst_type in (DataType.INT32, DataType.INT4, DataType.HIFLOAT8, DataType.FLOAT8_E5M2, DataType.FLOAT8_E4M3FN):
        raise unsupported(f"quantizing to {spelled(DataType(dst_type))}")
    require(dst_type == DataType.INT8, f"`dstType` is {dst_type}, which is no type to quantize to")


def _lined_up(x: Input, scale: Input, offset: Input | None, axis: int) -> Shape:
    """The shape in which `scale` and `offset` broadcast along an axis of `x`."""
    if offset:
        offset.require_shape(scale.shape)
    if scale.size == 1:
        return ()
    along = x.axis(axis, "axis")
    shape = tuple(length if each == along else 1 for each, length in enumerate(x.shape))
    scale.require_shape(shape if scale.rank > 1 else x.shape[along : along + 1])
    return shape


@operator(
    "Quantize",
    "quantize",
    FLOATS,
    other_dtypes={"zeroPoints": FLOATS | {DataType.INT8, DataType.UINT8, DataType.INT32}},
)
def quantize(x: Input, scales: Input, zero_points: Input | None, dtype: DataType, axis: Int32, out: Output) -> Compute:
    shape = _lined_up(x, scales, zero_points, axis)
    out.require_dtype(DataType.INT8, DataType.UINT8, DataType.INT32)
    require(dtype == out.dtype, f"`dtype` is {spelled(dtype)}, but {out} is {spelled(out.dtype)}")
    out.expect(x.shape)

    def compute() -> None:
        shift = zero_points.to(DataType.FLOAT).reshape(shape) if zero_points else 0
        out.set(rounded(x.values / scales.values.reshape(shape) + shift, out.dtype))

    return compute


@operator("AscendQuantV3", "ascend_quant_v3", FLOATS)
def ascend_quant_v3(
    x: Input,
    scale: Input,
    offset: Input | None,
    sqrt_mode: bool,
    round_mode: str,
    dst_type: Int32,
    axis: Int32,
    y: Output,
) -> Compute:
    _require_int8(dst_type)
    shape, rounding = _lined_up(x, scale, offset, axis), chosen("roundMode", round_mode, _ROUNDINGS)
    y.expect(x.shape, DataType.INT8)

    def compute() -> None:
        scaled = x.values * scale.values.reshape(shape) ** (1 + sqrt_mode)
        y.set(rounded(scaled + offset.values.reshape(shape) if offset else scaled, y.dtype, rounding))

    return compute


@operator("AscendQuant", "ascend_quant", FLOATS)
def ascend_quant(
    x: Input, scale: Input, offset: Input | None, sqrt_mode: bool, round_mode: str, dst_type: Int32, y: Output
) -> Compute:
    return ascend_quant_v3(x, scale, offset, sqrt_mode, round_mode, dst_type, -1, y)


@operator(
    "AscendAntiQuant",
    "ascend_anti_quant",
    [DataType.FLOAT, DataType.BF16],
    other_dtypes={"x": [DataType.INT8, DataType.INT4, DataType.INT32]},
)
def dequantize(x: Input, scale: Input, offset: Input | None, dst_type: int, sqrt_mode: bool, y: Output) -> Compute:
    if x.dtype is not DataType.INT8:
        raise unsupported(f"4-bit integers in {x}")
    shape = _lined_up(x, scale, offset, -1)
    y.expect(x.shape, chosen("dstType", dst_type, {each.value: each for each in sorted(_HALVES)}))

    def compute() -> None:
        shifted = x.to(DataType.FLOAT) + (offset.values.reshape(shape) if offset else 0)
        y.set(shifted * scale.values.reshape(shape) ** (1 + sqrt_mode))

    return compute


@operator("DynamicQuantV2", "dynamic_quant_v2", _HALVES, other_dtypes={"groupIndexOptional": INDICES})
def dynamic_quant_v2(
    x: Input,
    smooth_scales_optional: Input | None,
    group_index_optional: Input | None,
    dst_type: int,
    y_out: Output,
    scale_out: Output,
    offset_out: Output | None,
) -> Compute:
    """The rows may be in groups, each with smoothing of its own. The index says where each group ends."""
    smooth, ends = smooth_scales_optional, group_index_optional
    _require_int8(dst_type)
    x.require_rank(*range(2, 9))
    y_out.expect(x.shape, DataType.INT8)
    scale_out.expect(x.shape[:-1], DataType.FLOAT)
    require_alike(scale_out, offset_out)
    if ends:
        ends.require_rank(1)
        present("smoothScalesOptional", smooth, f"{ends} is not")
    if smooth:
        smooth.require_dtype(x.dtype)
        smooth.require_shape((ends.size, x.shape[-1]) if ends else x.shape[-1:])

    def compute() -> None:
        values, rows = x.values, scale_out.size
        if smooth and ends:
            counts = np.diff(ends.array, prepend=0)
            if (counts < 0).any() or counts.sum() != rows:
                raise BadData(f"{ends} must ascend from 0 to {rows}, but holds {ends.array.tolist()}")
            values = values * smooth.values.repeat(counts, 0).reshape(x.shape)
        elif smooth:
            values = values * smooth.values
        if not offset_out:
            store(*zip((y_out, scale_out), by_rows(values), strict=True))
            return
        top = values.max(-1, keepdims=True, initial=-np.inf)
        scale = (top - values.min(-1, keepdims=True, initial=np.inf)) / 255
        offset = 127 - top / scale
        store((y_out, rounded(values / scale + offset, y_out.dtype)), (scale_out, scale), (offset_out, offset))

    return compute


@operator("DynamicQuant", "dynamic_quant", _HALVES)
def dynamic_quant(x: Input, smooth_scales_optional: Input | None, y_out: Output, scale_out: Output) -> Compute:
    return dynamic_quant_v2(x, smooth_scales_optional, None, y_out.dtype, y_out, scale_out, None)


@operator("TransQuantParamV3", "trans_quant_param_v3", [DataType.FLOAT])
def pack_scales_v3(scale: Input, offset: Input | None, round_mode: int, out: Output) -> Compute:
    to_nearest = chosen("roundMode", round_mode, {0: False, 1: True})
    scale.require_rank(1, 2)
    out.require_dtype(*PACKED_SCALES)
    if offset and offset.size > 1 and scale.shape != (1,):
        offset.require_shape(scale.shape)
    out.expect(offset.shape if offset and scale.shape == (1,) else scale.shape)

    def compute() -> None:
        bits = scale.array.view(np.uint32).astype(np.int64)
        if to_nearest:  # ties go to even
            bits += (1 << _DROPPED_BITS - 1) - 1 + (bits >> _DROPPED_BITS & 1)
        offsets = rounded(offset.values.clip(-256, 255), DataType.INT64) if offset else 0
        out.set(bits & _SCALE_BITS | (offsets & _OFFSET_BITS) << _OFFSET_SHIFT | _SIGNED_RESULT)

    return compute


@operator("TransQuantParamV2", "trans_quant_param_v2", [DataType.FLOAT])
def pack_scales(scale: Input, offset: Input | None, out: Output) -> Compute:
    return pack_scales_v3(scale, offset, 0, out)
