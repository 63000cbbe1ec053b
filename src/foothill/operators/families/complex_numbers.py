"""Complex numbers from their parts, and parts of them."""

from typing import Any

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import DOUBLE, NUMBERS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.elementwise import mapped, require_alike
from foothill.operators.inference import floating
from foothill.operators.operands import Input, Output
from foothill.operators.operator import Compute, operator

_WHOLES = {
    DataType.FLOAT16: DataType.COMPLEX32,
    DataType.FLOAT: DataType.COMPLEX64,
    DataType.DOUBLE: DataType.COMPLEX128,
}
_PARTS = {whole: part for part, whole in _WHOLES.items()}


def _joined(real: Array, imaginary: Array) -> Any:
    """Not as `real + 1j * imaginary`, in which an infinite part makes the other NaN."""
    joined = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.result_type(real, np.complex64))
    joined.real, joined.imag = real, imaginary
    return joined


@operator("Complex", "complex", _WHOLES, moves=["real", "imag"])
def from_parts(real: Input, imag: Input, out: Output) -> Compute:
    require_alike(real, imag)
    out.require_dtype(_WHOLES[real.dtype])
    return mapped(_joined, real.dtype, real, imag, out=out, result=out.dtype)


@operator("Polar", "polar", {DataType.FLOAT}, other_dtypes={"out": {DataType.COMPLEX64}})
def from_polar(input: Input, angle: Input, out: Output) -> Compute:
    def joined(radius: Array, phase: Array) -> Any:
        return _joined(radius * np.cos(phase), radius * np.sin(phase))

    return mapped(joined, input.dtype, input, angle, out=out, result=out.dtype)


@operator("Real", "real", {*_PARTS, DataType.FLOAT, DataType.FLOAT16}, moves=["self"])
def real_part(self: Input, out: Output) -> Compute:
    if self.dtype is DataType.COMPLEX32:
        raise unsupported("tensors of ACL_COMPLEX32")
    out.require_dtype(_PARTS.get(self.dtype, self.dtype))
    return mapped(np.real, self.dtype, self, out=out, result=out.dtype)


def _angle(values: Array) -> Any:
    if values.dtype.kind == "c":
        return np.angle(values)
    return np.where(np.isnan(values), values, np.pi * (values < 0))


@operator("AngleV2", "angle_v2", NUMBERS - DOUBLE - {DataType.COMPLEX128}, generated=True)
def phase_angle(x: Input, out: Output) -> Compute:
    dtype = floating(x.dtype)
    out.require_dtype(_PARTS.get(dtype, dtype))
    return mapped(_angle, dtype, x, out=out, result=out.dtype)
