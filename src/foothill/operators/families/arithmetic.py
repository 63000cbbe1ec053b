"""Elementwise sums, differences and products."""

import functools
from typing import Any

import numpy as np

from foothill.operators.datatype import (
    BOOLEAN,
    DOUBLE,
    FLOATS,
    INDICES,
    NUMBERS,
    REALS,
    Category,
    DataType,
    widened,
)
from foothill.operators.descriptors import Array
from foothill.operators.families.division import truncated_quotient
from foothill.operators.families.elementwise import (
    ANYTHING,
    Function,
    Term,
    mapped,
    require_alike,
    require_among,
    require_promoted_among,
    weakly_promoted,
)
from foothill.operators.inference import promoted
from foothill.operators.operands import InOut, Input, Number, Output, require
from foothill.operators.operator import Compute, Float32, operator

_BYTES = frozenset({DataType.INT8, DataType.UINT8})
_ADDCMUL = REALS - {DataType.INT16}


def _combined(function: Function, dtype: DataType, first: Term, alpha: Number, second: Term, out: Output) -> Compute:
    """The sum or difference of `first` and `alpha` times `second`."""
    alpha.require_fits(dtype)
    factor = alpha.to(dtype)
    return mapped(function if factor == 1 else lambda a, b: function(a, factor * b), dtype, first, second, out=out)


def _subtraction(dtype: DataType) -> Function:
    return np.not_equal if dtype is DataType.BOOL else np.subtract  # a guess: a difference of -1 is true


@operator("Add", "add", NUMBERS, in_place=True)
def add(self: Input, other: Input, alpha: Number, out: Output) -> Compute:
    return _combined(np.add, promoted(self, other), self, alpha, other, out)


@operator("Adds", "add", NUMBERS, in_place=True)
def add_scalar(self: Input, other: Number, alpha: Number, out: Output) -> Compute:
    return _combined(np.add, weakly_promoted(self, other, out), self, alpha, other, out)


@operator("AddV3", "add_v3", FLOATS | {DataType.INT8, DataType.INT32})
def add_to_scalar(self: Number, other: Input, alpha: Number, out: Output) -> Compute:
    return _combined(np.add, widened(weakly_promoted(other, self, out)), self, alpha, other, out)


@operator("InplaceAddV3", "add_v3", FLOATS | {DataType.INT8, DataType.INT32})
def add_to_scalar_in_place(self_ref: Number, other: InOut, alpha: Number) -> Compute:
    """Despite the names, it is `other` that is updated."""
    return add_to_scalar(self_ref, other, alpha, other)


@operator("Sub", "sub", NUMBERS, in_place=True)
def subtract(self: Input, other: Input, alpha: Number, out: Output) -> Compute:
    dtype = promoted(self, other)
    return _combined(_subtraction(dtype), dtype if alpha.value == 1 else widened(dtype), self, alpha, other, out)


@operator("Subs", "sub", NUMBERS, in_place=True)
def subtract_scalar(self: Input, other: Number, alpha: Number, out: Output) -> Compute:
    dtype = weakly_promoted(self, other, out)
    return _combined(_subtraction(dtype), dtype, self, alpha, other, out)


@operator("Rsub", "rsub", NUMBERS - BOOLEAN)
def subtract_from(self: Input, other: Input, alpha: Number, out: Output) -> Compute:
    return _combined(np.subtract, promoted(self, other), other, alpha, self, out)


@operator("Rsubs", "rsub", NUMBERS - BOOLEAN)
def subtract_from_scalar(self: Input, other: Number, alpha: Number, out: Output) -> Compute:
    require_among(NUMBERS - BOOLEAN, other)
    return _combined(np.subtract, weakly_promoted(self, other), other, alpha, self, out)


@operator("Mul", "mul", NUMBERS, other_dtypes={"out": NUMBERS}, in_place=True)
def multiply(self: Input, other: Input, out: Output) -> Compute:
    return mapped(np.multiply, promoted(self, other), self, other, out=out)


@operator("Muls", "mul", NUMBERS, other_dtypes={"out": NUMBERS}, in_place=True)
def multiply_scalar(self: Input, other: Number, out: Output) -> Compute:
    dtype = weakly_promoted(self, other, out)
    in_float = self.dtype is dtype is DataType.BF16 or (self.dtype is DataType.BOOL and dtype is DataType.DOUBLE)
    return mapped(np.multiply, DataType.FLOAT if in_float else dtype, self, other, out=out, holds=ANYTHING)


@operator("Addcmul", "addcmul", _ADDCMUL, in_place=True)
def add_product(self: Input, tensor1: Input, tensor2: Input, value: Number, out: Output) -> Compute:
    dtype = promoted(self, tensor1, tensor2)
    require_promoted_among(_ADDCMUL, dtype, self, tensor1, tensor2)
    return mapped(lambda a, b, c, factor: a + factor * b * c, dtype, self, tensor1, tensor2, value, out=out)


@operator("Addcdiv", "addcdiv", FLOATS | DOUBLE | {DataType.INT64}, in_place=True)
def add_quotient(self: Input, tensor1: Input, tensor2: Input, value: Number, out: Output) -> Compute:
    dtype = promoted(self, tensor1, tensor2)
    divide = truncated_quotient if dtype.category is Category.INTEGER else np.divide  # a guess: as C divides
    return mapped(lambda a, b, c, factor: a + divide(factor * b, c), dtype, self, tensor1, tensor2, value, out=out)


def _interpolate(start: Array, end: Array, weight: Array) -> Any:
    return start + weight * (end - start)


@operator("Lerp", "lerp_tensor", FLOATS, in_place=True)
def interpolate(self: Input, end: Input, weight: Input, out: Output) -> Compute:
    require_alike(self, end, weight, out)
    return mapped(_interpolate, self.dtype, self, end, weight, out=out)


@operator("Lerps", "lerp_scalar", FLOATS, other_dtypes={"out": FLOATS | DOUBLE}, in_place=True)
def interpolate_by_scalar(self: Input, end: Input, weight: Number, out: Output) -> Compute:
    require_alike(self, end)
    return mapped(_interpolate, self.dtype, self, end, weight, out=out)


def _total(*arrays: Array) -> Any:
    return functools.reduce(np.add, arrays)


@operator("Sum", "sum", _BYTES | {DataType.FLOAT, DataType.FLOAT16, DataType.INT32})
def add_list(tensors: list[Input], out: Output) -> Compute:
    require(tensors, "`tensors` is empty")
    require_alike(*tensors, out)
    return mapped(_total, out.dtype, *tensors, out=out)


@operator("AddN", "add_n", FLOATS | INDICES)
def add_list_of_one_shape(tensors: list[Input], out: Output) -> Compute:
    for tensor in tensors:
        tensor.require_shape(tensors[0].shape)
    return add_list(tensors, out)


@operator("MaskedScale", "masked_scale", FLOATS, other_dtypes={"mask": _BYTES | {DataType.FLOAT, DataType.FLOAT16}})
def masked_scale(self: Input, mask: Input, scale: Float32, out: Output) -> Compute:
    require_alike(self, out)
    mask.require_shape(self.shape)
    return mapped(lambda x, kept: x * kept * scale, DataType.FLOAT, self, mask, out=out, result=self.dtype)


@operator("Scale", "scale", FLOATS)
def scale_along_axes(
    x: Input, scale: Input, bias: Input | None, axis: int, num_axes: int, scale_from_blob: bool, y: Output
) -> Compute:
    """Caffe's layer: `scale` and `bias` span axes of `x` from `axis` on, or are a single number."""
    require_alike(x, scale, bias, y)
    y.expect(x.shape)
    if bias is not None:
        bias.require_shape(scale.shape)
    first = x.axis(axis, "axis")
    require(num_axes >= -1, f"`numAxes` is {num_axes}, but must be at least -1")
    count = scale.rank if not scale_from_blob else x.rank - first if num_axes == -1 else num_axes
    require(first + count <= x.rank, f"{scale} spans {count} axes from `axis` {axis} on, and {x} has {x.rank}")
    if not (scale.size == 1 and count <= (0 if scale_from_blob else 1)):
        scale.require_shape(x.shape[first : first + count])
    shape = () if scale.size == 1 else scale.shape + (1,) * (x.rank - first - count)

    def compute() -> None:
        scaled = x.values * scale.values.reshape(shape)
        y.set(scaled if bias is None else scaled + bias.values.reshape(shape))

    return compute
