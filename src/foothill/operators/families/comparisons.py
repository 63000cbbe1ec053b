"""Comparisons of elements, and tests of what kind of number an element is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.operators.datatype import BOOLEAN, DOUBLE, EVERYTHING, FLOATS, NUMBERS, REALS, Category, DataType, widened
from foothill.operators.descriptors import Array
from foothill.operators.families.elementwise import (
    ORDERED,
    WIDE_UNSIGNED,
    Function,
    Term,
    mapped,
    require_alike,
    require_among,
    rounded,
    weakly_promoted,
)
from foothill.operators.inference import promoted
from foothill.operators.operands import Input, Number, Output
from foothill.operators.operator import OPERATORS, Compute, DataTypes, operator

_ALL_ORDERED = ORDERED | WIDE_UNSIGNED
_FEW_TEST_ELEMENTS = 10
_MISMATCH_STATUS = 503


def _tested(function: Function, dtype: DataType, *terms: Term, out: Output) -> Compute:
    return mapped(function, dtype, *terms, out=out, result=DataType.BOOL)


def _dtype_for_less(tensor: Input, number: Number) -> DataType:
    if tensor.dtype.category is Category.FLOAT:
        return tensor.dtype
    return DataType.FLOAT if number.dtype is DataType.DOUBLE else promoted(tensor, number)


def _dtype_for_greater(tensor: Input, number: Number) -> DataType:
    """A scalar counts as a tensor, unless it is a double that the tensor's type holds to within FLT_EPSILON."""
    if number.dtype is DataType.DOUBLE and tensor.dtype.category is Category.FLOAT:
        error = abs(float(rounded(number.value, tensor.dtype)) - number.value)
        if error <= float(np.finfo(np.float32).eps):
            return tensor.dtype
    return promoted(tensor, number)


def _declare_comparison(
    stem: str,
    function: Function,
    dtypes: DataTypes,
    out_dtypes: DataTypes,
    with_scalar: Callable[[Input, Number], DataType],
) -> None:
    @operator(f"{stem}Tensor", f"{stem.lower()}_tensor", dtypes, other_dtypes={"out": out_dtypes}, in_place=True)
    def of_tensors(self: Input, other: Input, out: Output) -> Compute:
        return _tested(function, promoted(self, other), self, other, out=out)

    @operator(f"{stem}Scalar", f"{stem.lower()}_scalar", dtypes, other_dtypes={"out": out_dtypes}, in_place=True)
    def of_scalar(self: Input, other: Number, out: Output) -> Compute:
        require_among(dtypes, other)
        return _tested(function, with_scalar(self, other), self, other, out=out)


_declare_comparison("Eq", np.equal, NUMBERS, NUMBERS, weakly_promoted)
_declare_comparison("Ne", np.not_equal, NUMBERS, NUMBERS, weakly_promoted)
_declare_comparison("Gt", np.greater, _ALL_ORDERED, EVERYTHING, _dtype_for_greater)
_declare_comparison("Ge", np.greater_equal, _ALL_ORDERED, EVERYTHING, _dtype_for_greater)
_declare_comparison("Lt", np.less, _ALL_ORDERED, EVERYTHING, _dtype_for_less)
_declare_comparison("Le", np.less_equal, ORDERED | {DataType.UINT16}, EVERYTHING, _dtype_for_less)


def _declare_test(name: str, function: Function, dtypes: DataTypes, out_dtypes: DataTypes = BOOLEAN) -> None:
    @operator(name, name.lower(), dtypes, other_dtypes={"out": out_dtypes})
    def plan(self: Input, out: Output) -> Compute:
        return _tested(function, self.dtype, self, out=out)


_declare_test("IsFinite", np.isfinite, ORDERED)
_declare_test("IsNegInf", np.isneginf, ORDERED - DOUBLE)
_declare_test("IsPosInf", np.isposinf, ORDERED - DOUBLE)
# The vendor documents that -0.0 has the bit, but before the 950 its code compares with zero.
_declare_test("Signbit", lambda values: values < 0, _ALL_ORDERED, _ALL_ORDERED)


@operator("IsInf", "is_inf", ORDERED, other_dtypes={"out": BOOLEAN}, generated=True)
def is_infinite(x: Input, out: Output) -> Compute:
    return _tested(np.isinf, x.dtype, x, out=out)


@operator("IsClose", "isclose", ORDERED)
def is_close(self: Input, other: Input, rtol: float, atol: float, equal_nan: bool, out: Output) -> Compute:
    def close(first: Array, second: Array) -> Any:
        return np.isclose(first, second, np.float32(rtol), np.float32(atol), equal_nan)

    require_alike(self, other)
    return _tested(close, self.dtype, self, other, out=out)


@operator("Equal", "equal", _ALL_ORDERED)
def all_equal(self: Input, other: Input, out: Output) -> Compute:
    dtype = widened(promoted(self, other))
    out.expect((1,), DataType.BOOL)
    return lambda: out.set(np.array_equal(self.to(dtype), other.to(dtype)))


@operator("PrecisionCompare", "precision_compare", FLOATS)
def compare_with_golden(golden: Input, realdata: Input, out: Output) -> Compute:
    """That it compares bits, so that NaN matches itself, is a guess: its purpose is to find faulty hardware."""
    require_alike(golden, realdata)
    realdata.require_shape(golden.shape)
    out.expect((), DataType.UINT32)
    return lambda: out.set(0 if golden.array.tobytes() == realdata.array.tobytes() else _MISMATCH_STATUS)


@operator("IsInTensorScalar", "isin_tensor_scalar", REALS, other_dtypes={"out": BOOLEAN})
def is_the_scalar(element: Input, test_element: Number, assume_unique: bool, invert: bool, out: Output) -> Compute:
    """`assumeUnique` is a promise that allows a faster search, and changes no result."""
    require_among(REALS, test_element)
    dtype = weakly_promoted(element, test_element)
    return _tested(np.not_equal if invert else np.equal, dtype, element, test_element, out=out)


@operator("IsInScalarTensor", "isin", REALS, scratch=True)
def is_in_tensor(element: Number, test_elements: Input, assume_unique: bool, invert: bool, out: Output) -> Compute:
    require_among(REALS, element)
    dtype = (weakly_promoted if test_elements.size < _FEW_TEST_ELEMENTS else promoted)(test_elements, element)
    out.expect((), DataType.BOOL)
    return lambda: out.set((test_elements.to(dtype) == rounded(element.to(dtype), dtype)).any() != invert)


@operator("LessScalar", "le_scalar", REALS | BOOLEAN)
def at_most(self: Input, other: Number, out: Output) -> Compute:
    """The vendor has no such operator. torch-npu asks for it to compute `other >= self`, so it is true for equals."""
    return OPERATORS["LeScalar"].plan(self, other, out)
