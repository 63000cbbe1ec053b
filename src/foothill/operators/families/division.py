"""Elementwise quotients and remainders."""

from enum import IntEnum
from typing import Any

import numpy as np

from foothill.operators.datatype import (
    BOOLEAN,
    COMPLEXES,
    DOUBLE,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    REALS,
    Category,
    DataType,
    widened,
)
from foothill.operators.descriptors import Array
from foothill.operators.families.elementwise import (
    ANYTHING,
    ORDERED,
    WIDE_UNSIGNED,
    Term,
    mapped,
    require_among,
    require_promoted_among,
    rounded,
    weakly_promoted,
)
from foothill.operators.inference import broadcast, floating, promoted
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import Compute, Int32, operator

_REMAINDER = FLOATS | DOUBLE | INDICES
_FMOD = REALS - {DataType.INT16}


class _Mode(IntEnum):
    TRUE = 0
    TRUNCATE = 1
    FLOOR = 2


def truncated_quotient(dividend: Array, divisor: Array) -> Any:
    """Of integers."""
    return (dividend - np.fmod(dividend, divisor)) // divisor


def _floored_quotient(dividend: Array, divisor: Array) -> Any:
    """Floats by the vendor's formula, in which 1 // 0.1 is 10. It is 9 in Python."""
    return np.floor(dividend / divisor) if dividend.dtype.kind == "f" else dividend // divisor


def _divided(
    mode: _Mode, dtype: DataType, self: Input, other: Term, out: Output, *, holds: DataType, exact: bool = False
) -> Compute:
    """With `exact`, a scalar is not rounded to a half type."""

    def truncated(dividend: Array, divisor: Array) -> Any:
        if dtype.category is Category.INTEGER:
            return truncated_quotient(dividend, divisor)
        return np.trunc(rounded(dividend / divisor, dtype))

    function = (np.divide, truncated, _floored_quotient)[mode]
    return mapped(function, widened(dtype) if exact else dtype, self, other, out=out, result=dtype, holds=holds)


def _mode(mode: int, self: Input, other: Term) -> _Mode:
    require(mode in tuple(_Mode), f"`mode` is {mode}, but must be 0 (no rounding), 1 (truncate) or 2 (floor)")
    if mode != _Mode.TRUE:
        require_among(ORDERED, self, other)
    return _Mode(mode)


def _floored_dtype(self: Input, other: Term) -> DataType:
    dtype = promoted(self, other)
    return DataType.FLOAT if dtype is DataType.BOOL else dtype


def _moded_dtype(mode: _Mode, dtype: DataType, self: Input, other: Term) -> DataType:
    """Unless it is floored, even a quotient of doubles or of 64-bit integers is computed in float."""
    if mode is _Mode.FLOOR:
        return _floored_dtype(self, other)
    if mode is _Mode.TRUNCATE and self.dtype is other.dtype is DataType.INT32:
        return DataType.INT32
    return dtype if dtype in FLOATS | COMPLEXES else DataType.FLOAT


def _dtype_with_scalar(self: Input, other: Number) -> DataType:
    return promoted(self, other) if other.dtype in COMPLEXES else floating(self.dtype)


@operator("Div", "div", NUMBERS, in_place=True)
def divide(self: Input, other: Input, out: Output) -> Compute:
    dtype = promoted(self, other)
    return _divided(_Mode.TRUE, floating(dtype), self, other, out, holds=dtype)


@operator("Divs", "div", NUMBERS, in_place=True)
def divide_by_scalar(self: Input, other: Number, out: Output) -> Compute:
    require_among(NUMBERS, other)
    exact = other.dtype in FLOATS or (self.dtype is DataType.BF16 and other.dtype is DataType.DOUBLE)
    return _divided(_Mode.TRUE, _dtype_with_scalar(self, other), self, other, out, holds=self.dtype, exact=exact)


@operator("DivMod", "div", NUMBERS, in_place=True)
def divide_with_mode(self: Input, other: Input, mode: Int32, out: Output) -> Compute:
    rounding, dtype = _mode(mode, self, other), promoted(self, other)
    return _divided(rounding, _moded_dtype(rounding, dtype, self, other), self, other, out, holds=dtype)


@operator("DivMods", "div", NUMBERS, in_place=True)
def divide_by_scalar_with_mode(self: Input, other: Number, mode: Int32, out: Output) -> Compute:
    require_among(NUMBERS, other)
    rounding = _mode(mode, self, other)
    dtype = _moded_dtype(rounding, _dtype_with_scalar(self, other), self, other)
    return _divided(rounding, dtype, self, other, out, holds=self.dtype, exact=other.dtype in FLOATS)


@operator("FloorDivide", "floor_divide", ORDERED, in_place=True)
def floor_divide(self: Input, other: Input, out: Output) -> Compute:
    return _divided(_Mode.FLOOR, _floored_dtype(self, other), self, other, out, holds=ANYTHING)


@operator("FloorDivides", "floor_divide", ORDERED, in_place=True)
def floor_divide_by_scalar(self: Input, other: Number, out: Output) -> Compute:
    require_among(ORDERED, other)
    return _divided(_Mode.FLOOR, _floored_dtype(self, other), self, other, out, holds=ANYTHING)


@operator("RemainderTensorTensor", "remainder", ORDERED, in_place=True)
def remainder(self: Input, other: Input, out: Output) -> Compute:
    dtype = promoted(self, other)
    require_promoted_among(_REMAINDER, dtype, self, other)
    if {broadcast(self, other), out.shape} == {(), (1,)} and out.view is not self.view:  # either stands for the other
        out.expect(out.shape, cast_from=dtype)
        return lambda: out.set(np.remainder(self.to(dtype), other.to(dtype)))
    return mapped(np.remainder, dtype, self, other, out=out)


@operator("RemainderTensorScalar", "remainder", ORDERED, in_place=True)
def remainder_by_scalar(self: Input, other: Number, out: Output) -> Compute:
    dtype = weakly_promoted(self, other)
    require_promoted_among(_REMAINDER, dtype, self, other)
    return mapped(np.remainder, dtype, self, other, out=out)


@operator("RemainderScalarTensor", "remainder", ORDERED, other_dtypes={"out": _REMAINDER})
def remainder_of_scalar(self: Number, other: Input, out: Output) -> Compute:
    require(self.dtype not in COMPLEXES, f"{self} is complex")
    return mapped(np.remainder, out.dtype, self, other, out=out, holds=other.dtype)


def _fmod(self: Input, other: Term, out: Output) -> Compute:
    dtype = promoted(self, other)
    require_promoted_among(_FMOD, dtype, self, other)
    return mapped(np.fmod, dtype, self, other, out=out, holds=ANYTHING)


@operator("FmodTensor", "fmod_tensor", _FMOD, other_dtypes={"out": _FMOD}, in_place=True)
def fmod(self: Input, other: Input, out: Output) -> Compute:
    return _fmod(self, other, out)


@operator("FmodScalar", "fmod_scalar", _FMOD, other_dtypes={"out": _FMOD}, in_place=True)
def fmod_by_scalar(self: Input, other: Number, out: Output) -> Compute:
    require_among(_FMOD, other)
    return _fmod(self, other, out)


@operator("Gcd", "gcd", INTEGERS | BOOLEAN, other_dtypes={"out": INTEGERS | WIDE_UNSIGNED})
def greatest_common_divisor(self: Input, other: Input, out: Output) -> Compute:
    dtype = promoted(self, other)
    require_promoted_among(INDICES | {DataType.INT16}, dtype, self, other)
    return mapped(np.gcd, dtype, self, other, out=out)
