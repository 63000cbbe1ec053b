"""Powers, logarithms and angles of two terms."""

import numpy as np

from foothill.formulas import numbers, special
from foothill.operators.datatype import BOOLEAN, COMPLEXES, DOUBLE, FLOATS, NUMBERS, DataType
from foothill.operators.families.elementwise import (
    ANYTHING,
    ORDERED,
    WIDE_UNSIGNED,
    Function,
    Term,
    mapped,
    require_alike,
    require_among,
    weakly_promoted,
)
from foothill.operators.inference import floating, promoted
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import Compute, operator


def _raised(dtype: DataType, base: Term, exponent: Term, out: Output) -> Compute:
    require_among(NUMBERS, base, exponent)
    require({base.dtype, exponent.dtype} != BOOLEAN, f"{base} and {exponent} are both ACL_BOOL")
    return mapped(numbers.power, dtype, base, exponent, out=out)


@operator("PowTensorTensor", "pow_tensor_tensor", NUMBERS, in_place=True)
def power(self: Input, exponent: Input, out: Output) -> Compute:
    return _raised(promoted(self, exponent), self, exponent, out)


@operator("PowTensorScalar", "pow", NUMBERS, in_place=True)
def power_by_scalar(self: Input, exponent: Number, out: Output) -> Compute:
    in_float = exponent.dtype is DataType.DOUBLE and out.dtype is DataType.FLOAT and self.dtype not in COMPLEXES
    return _raised(DataType.FLOAT if in_float else weakly_promoted(self, exponent), self, exponent, out)


@operator("PowScalarTensor", "pow", NUMBERS)
def power_of_scalar(self: Number, exponent: Input, out: Output) -> Compute:
    return _raised(weakly_promoted(exponent, self), self, exponent, out)


def _declare_log_add_exp(name: str, function: Function) -> None:
    @operator(name, name.lower(), ORDERED | WIDE_UNSIGNED, other_dtypes={"out": FLOATS})
    def plan(self: Input, other: Input, out: Output) -> Compute:
        return mapped(function, out.dtype, self, other, out=out)


_declare_log_add_exp("LogAddExp", np.logaddexp)
_declare_log_add_exp("LogAddExp2", np.logaddexp2)


@operator("XLogYTensor", "x_log_y_tensor", ORDERED - DOUBLE, in_place=True)
def x_log_y(self: Input, other: Input, out: Output) -> Compute:
    return mapped(special("xlogy"), floating(promoted(self, other)), self, other, out=out, holds=ANYTHING)


def _x_log_y_with_scalar(self: Term, other: Term, out: Output) -> Compute:
    require_among(ORDERED, self, other)
    dtype = promoted(self, other)
    return mapped(special("xlogy"), dtype if dtype in FLOATS else DataType.FLOAT, self, other, out=out)


@operator("XLogYScalarOther", "x_log_y_scalar_other", ORDERED - DOUBLE, in_place=True)
def x_log_scalar(self: Input, other: Number, out: Output) -> Compute:
    return _x_log_y_with_scalar(self, other, out)


@operator("XLogYScalarSelf", "x_log_y_scalar_self", ORDERED - DOUBLE)
def scalar_log_y(self: Number, other: Input, out: Output) -> Compute:
    return _x_log_y_with_scalar(self, other, out)


@operator("Xlog1py", "xlog1py", FLOATS)
def x_log_1_plus_y(x: Input, y: Input, z: Output) -> Compute:
    require_alike(x, y, z)
    return mapped(special("xlog1py"), x.dtype, x, y, out=z)


@operator("Atan2", "atan2", ORDERED, in_place=True)
def arctangent(self: Input, other: Input, out: Output) -> Compute:
    return mapped(np.arctan2, floating(promoted(self, other)), self, other, out=out, holds=ANYTHING)
