"""Operators on truth values and on bits."""

import numpy as np

from foothill.operators.datatype import BOOLEAN, EVERYTHING, INTEGERS, NUMBERS, DataType
from foothill.operators.families.elementwise import (
    ORDERED,
    WIDE_UNSIGNED,
    Function,
    mapped,
    require_alike,
    require_among,
)
from foothill.operators.inference import broadcast, promoted
from foothill.operators.operands import Input, Number, Output
from foothill.operators.operator import Compute, DataTypes, operator

_BITS = INTEGERS | BOOLEAN
_BITS_AND_UINT16 = _BITS | {DataType.UINT16}
_SHIFTABLE = INTEGERS | WIDE_UNSIGNED


def _declare_logical(stem: str, function: Function, out_dtypes: DataTypes, *, in_place: bool) -> None:
    @operator(f"Logical{stem}", f"logical_{stem.lower()}", NUMBERS, other_dtypes={"out": out_dtypes}, in_place=in_place)
    def plan(self: Input, other: Input, out: Output) -> Compute:
        return mapped(function, DataType.BOOL, self, other, out=out)


_declare_logical("And", np.logical_and, EVERYTHING, in_place=True)
_declare_logical("Or", np.logical_or, EVERYTHING, in_place=True)
_declare_logical("Xor", np.logical_xor, NUMBERS, in_place=False)


@operator("LogicalNot", "logical_not", ORDERED, other_dtypes={"out": ORDERED}, in_place=True)
def logical_not(self: Input, out: Output) -> Compute:
    return mapped(np.logical_not, DataType.BOOL, self, out=out)


def _declare_bitwise(name: str, header: str, function: Function, dtypes: DataTypes) -> None:
    @operator(name, header, dtypes, in_place=True)
    def plan(self: Input, other: Input, out: Output) -> Compute:
        return mapped(function, promoted(self, other), self, other, out=out)


def _declare_bitwise_with_scalar(name: str, header: str, function: Function, dtypes: DataTypes) -> None:
    @operator(name, header, dtypes, in_place=True)
    def plan(self: Input, other: Number, out: Output) -> Compute:
        require_among(dtypes, other)
        return mapped(function, promoted(self, other), self, other, out=out)


_declare_bitwise("BitwiseAndTensor", "bitwise_and_tensor", np.bitwise_and, _BITS_AND_UINT16)
_declare_bitwise("BitwiseAndTensorOut", "bitwiseand", np.bitwise_and, _BITS_AND_UINT16)
_declare_bitwise("BitwiseOrTensor", "bitwise_or_tensor", np.bitwise_or, _BITS | WIDE_UNSIGNED)
_declare_bitwise("BitwiseXorTensor", "bitwise_xor_tensor", np.bitwise_xor, _BITS)
_declare_bitwise_with_scalar("BitwiseAndScalar", "bitwise_and_scalar", np.bitwise_and, _BITS_AND_UINT16)
_declare_bitwise_with_scalar("BitwiseOrScalar", "bitwise_or_scalar", np.bitwise_or, _BITS_AND_UINT16)
_declare_bitwise_with_scalar("BitwiseXorScalar", "bitwise_xor_scalar", np.bitwise_xor, _BITS)


@operator("BitwiseNot", "bitwise_not", _BITS)
def bitwise_not(self: Input, out: Output) -> Compute:
    require_alike(self, out)
    return mapped(np.invert, self.dtype, self, out=out)


@operator("LeftShift", "left_shift", _SHIFTABLE, other_dtypes={"out": _SHIFTABLE})
def shift_left(self: Input, shift_bits: Input, out: Output) -> Compute:
    return mapped(np.left_shift, promoted(self, shift_bits), self, shift_bits, out=out)


@operator("LeftShifts", "left_shift", _SHIFTABLE, other_dtypes={"out": _SHIFTABLE})
def shift_left_by_scalar(self: Input, shift_bits: Number, out: Output) -> Compute:
    require_among(_SHIFTABLE, shift_bits)
    return mapped(np.left_shift, promoted(self, shift_bits), self, shift_bits, out=out)


@operator("RightShift", "right_shift", _SHIFTABLE, other_dtypes={"out": _SHIFTABLE})
def shift_right(input: Input, shift_bits: Input, out: Output) -> Compute:
    return mapped(np.right_shift, promoted(input, shift_bits), input, shift_bits, out=out)


@operator(
    "SWhere", "s_where", EVERYTHING, other_dtypes={"condition": BOOLEAN | {DataType.UINT8}}, moves=["self", "other"]
)
def where(condition: Input, self: Input, other: Input, out: Output) -> Compute:
    dtype = promoted(self, other)
    out.expect(broadcast(condition, self, other))
    return lambda: out.set(np.where(condition.array, self.to(dtype), other.to(dtype)))
