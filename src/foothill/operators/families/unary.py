"""Functions of one element. The tables differ in what they ask of the type of `out`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from foothill.errors import unsupported
from foothill.formulas import numbers, special
from foothill.operators.datatype import (
    BOOLEAN,
    COMPLEXES,
    DOUBLE,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    REALS,
    DataType,
)
from foothill.operators.descriptors import Array
from foothill.operators.families.elementwise import (
    ORDERED,
    WIDE_UNSIGNED,
    Function,
    mapped,
    renamed,
    require_alike,
    require_among,
)
from foothill.operators.inference import floating
from foothill.operators.operands import Input, Output
from foothill.operators.operator import Compute, DataTypes, operator

_FLOATING = FLOATS | DOUBLE
_LONG_OR_BOOL = BOOLEAN | {DataType.INT64}


class _Row(NamedTuple):
    name: str  # in lower case, also the header's
    function: Function
    dtypes: DataTypes
    in_place: bool = True
    names: tuple[str, str] = ("self", "out")
    scratch: bool = False


def _declare(plan: Callable[[_Row, Input, Output], Compute], *rows: _Row) -> None:
    def declare(row: _Row) -> None:
        @operator(row.name, row.name.lower(), row.dtypes, in_place=row.in_place, scratch=row.scratch)
        @renamed(self=row.names[0], out=row.names[1])
        def _(self: Input, out: Output) -> Compute:
            return plan(row, self, out)

    for row in rows:
        declare(row)


def _into_same_type(row: _Row, self: Input, out: Output) -> Compute:
    require_alike(self, out)
    return mapped(row.function, self.dtype, self, out=out)


def _into_floating_type(row: _Row, self: Input, out: Output) -> Compute:
    """Any floating type that it takes will do, even a real one for a complex result."""
    require_among({*row.dtypes} & (_FLOATING | COMPLEXES), out)
    return mapped(row.function, floating(self.dtype), self, out=out, holds=DataType.FLOAT)


def _into_castable_type(row: _Row, self: Input, out: Output) -> Compute:
    return mapped(row.function, floating(self.dtype), self, out=out)


def _of_floats(function: Function) -> Function:
    """Integers stay as they are."""
    return lambda values: function(values) if values.dtype.kind == "f" else values


def _sinc(values: Array) -> Any:
    return np.sinc(values.astype(np.float64))  # in float32, the product with pi loses the phase


_INPUT = ("input", "out")
_declare(
    _into_same_type,
    _Row("Ceil", np.ceil, _FLOATING),
    _Row("Digamma", special("digamma"), _FLOATING - {DataType.BF16}, in_place=False),
    _Row("Floor", _of_floats(np.floor), REALS | WIDE_UNSIGNED),
    _Row("Frac", numbers.fraction, FLOATS | INTEGERS, names=_INPUT, scratch=True),
    _Row("Lgamma", special("gammaln"), _FLOATING - {DataType.BF16}, in_place=False),
    _Row("Round", _of_floats(np.rint), _FLOATING | INDICES),
    _Row("Sign", numbers.sign, _FLOATING | COMPLEXES | INDICES | BOOLEAN, in_place=False, names=("self", "result")),
    _Row("Square", np.square, FLOATS | INDICES, in_place=False),
    _Row("Trunc", np.trunc, FLOATS),
)
_declare(
    _into_floating_type,
    _Row("Acos", np.arccos, ORDERED, names=_INPUT),
    _Row("Asin", np.arcsin, ORDERED),
    _Row("Asinh", np.arcsinh, NUMBERS, names=_INPUT),
    _Row("Atan", np.arctan, ORDERED, names=_INPUT),
    _Row("Atanh", np.arctanh, NUMBERS, names=_INPUT),
    _Row("Cos", np.cos, NUMBERS, names=_INPUT),
    _Row("Cosh", np.cosh, NUMBERS),
    _Row("Log1p", np.log1p, ORDERED),
    _Row("Reciprocal", np.reciprocal, NUMBERS),
    _Row("Rsqrt", lambda values: 1 / np.sqrt(values), NUMBERS),
    _Row("Sin", np.sin, NUMBERS),
    _Row("Sinc", _sinc, ORDERED),
    _Row("Sinh", np.sinh, NUMBERS),
)
_declare(
    _into_castable_type,
    _Row("Acosh", np.arccosh, NUMBERS),
    _Row("Erf", special("erf"), _FLOATING | _LONG_OR_BOOL),
    _Row("Erfc", special("erfc"), _FLOATING | _LONG_OR_BOOL),
    _Row("Erfinv", special("erfinv"), ORDERED - DOUBLE),
    _Row("Exp", np.exp, _FLOATING | COMPLEXES | _LONG_OR_BOOL),
    _Row("Exp2", np.exp2, ORDERED),
    _Row("Expm1", np.expm1, FLOATS | _LONG_OR_BOOL),
    _Row("Log", np.log, NUMBERS),
    _Row("Log2", np.log2, NUMBERS),
    _Row("Sqrt", np.sqrt, NUMBERS),
    _Row("Tan", np.tan, NUMBERS),
)


@operator("Log10", "log10", NUMBERS, in_place=True)
def log10(self: Input, out: Output) -> Compute:
    out.require_dtype(floating(self.dtype))
    return mapped(np.log10, out.dtype, self, out=out)


@operator("Neg", "neg", _FLOATING | COMPLEXES | INDICES | {DataType.INT8}, in_place=True)
def negate(self: Input, out: Output) -> Compute:
    return mapped(np.negative, self.dtype, self, out=out)


@operator("Abs", "abs", ORDERED | {DataType.COMPLEX64})
def absolute(self: Input, out: Output) -> Compute:
    out.require_dtype(DataType.FLOAT if self.dtype is DataType.COMPLEX64 else self.dtype)
    return mapped(np.abs, self.dtype, self, out=out, result=out.dtype)


@operator("RoundDecimals", "round", _FLOATING | INDICES, in_place=True)
def round_to_decimals(self: Input, decimals: int, out: Output) -> Compute:
    def to_decimals(values: Array) -> Any:
        if values.dtype.kind == "f":
            scale = np.power(values.dtype.type(10), abs(float(decimals)))
            return np.rint(values * scale) / scale if decimals >= 0 else np.rint(values / scale) * scale
        return values

    require_alike(self, out)
    if decimals < 0 and self.dtype in INDICES:
        raise unsupported("integers rounded to negative `decimals`")
    return mapped(to_decimals, self.dtype, self, out=out)
