"""Floats rounded as quantizing and dequantizing them would. The mask tells which were not clipped."""

import numpy as np

from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.layer_checks import require_size
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, Float32, operator

_DTYPES = FLOATS - {DataType.BF16}
_OTHERS = {"zeroPoint": {DataType.INT32}, "out": _DTYPES}


def _fake(
    x: Input, scale: Input, zero_point: Input, shape: Shape, least: int, most: int, out: Output, mask: Output
) -> Compute:
    """`shape` lines the parameters up with `x`."""
    require(least <= most, f"`quantMin` is {least}, which exceeds `quantMax`, {most}")
    out.expect(x.shape)
    mask.expect(x.shape, DataType.BOOL)

    def compute() -> None:
        step, zero = scale.values.reshape(shape), zero_point.values.reshape(shape)
        levels = np.rint(x.values / step) + zero
        mask.set((levels >= least) & (levels <= most))
        out.set((np.clip(levels, least, most) - zero) * step)

    return compute


@operator("FakeQuantPerTensorAffineCachemask", "fake_quant_per_tensor_affine_cachemask", _DTYPES, other_dtypes=_OTHERS)
def per_tensor(
    self: Input,
    scale: Input,
    zero_point: Input,
    fake_quant_enabled: Float32,
    quant_min: int,
    quant_max: int,
    out: Output,
    mask: Output,
) -> Compute:
    require_size(1, scale, zero_point)
    fake = _fake(self, scale, zero_point, (), quant_min, quant_max, out, mask)

    def copy() -> None:
        out.set(self.array)
        mask.set(True)

    return fake if fake_quant_enabled >= 1 else copy


@operator(
    "FakeQuantPerChannelAffineCachemask", "fake_quant_per_channel_affine_cachemask", _DTYPES, other_dtypes=_OTHERS
)
def per_channel(
    self: Input, scale: Input, zero_point: Input, axis: int, quant_min: int, quant_max: int, out: Output, mask: Output
) -> Compute:
    channels = self.axis(axis, "axis")
    shape = tuple(length if each == channels else 1 for each, length in enumerate(self.shape))
    scale.require_shape(shape[channels : channels + 1] or (1,))
    zero_point.require_shape(scale.shape)
    return _fake(self, scale, zero_point, shape, quant_min, quant_max, out, mask)
