"""Running sums, products and extremes along an axis."""

import numpy as np

from foothill.operators.datatype import BOOLEAN, COMPLEXES, EVERYTHING, INDICES, NUMBERS, REALS, DataType
from foothill.operators.families.reducing import lanes, require_named_type
from foothill.operators.operands import InOut, Input, Number, Output, require
from foothill.operators.operator import Compute, operator

_SUMMED = NUMBERS - BOOLEAN
_MULTIPLIED = EVERYTHING - BOOLEAN - COMPLEXES


def _accumulate(function: np.ufunc, self: Input, dim: int, out: Output) -> Compute:
    axis = self.axis(dim)
    out.expect(self.shape)

    def compute() -> None:
        values = np.atleast_1d(self.to(out.dtype))
        out.set(function.accumulate(values, axis, values.dtype))

    return compute


@operator("Cumsum", "cumsum", NUMBERS, other_dtypes={"out": _SUMMED})
def running_sum(self: Input, dim: int, dtype: DataType, out: Output) -> Compute:
    require_named_type(out, dtype)
    return _accumulate(np.add, self, dim, out)


@operator("CumsumV2", "cumsum", _SUMMED)
def running_sum_v2(self: Input, dim: int, exclusive: bool, reverse: bool, out: Output) -> Compute:
    axis, step = self.axis(dim), -1 if reverse else 1
    out.expect(self.shape, self.dtype)

    def compute() -> None:
        values = lanes(self).swapaxes(0, axis)[::step]
        if exclusive:
            values = np.concatenate([np.zeros_like(values[:1]), values[:-1]])
        out.set(np.cumsum(values, 0, values.dtype)[::step].swapaxes(0, axis))

    return compute


@operator("Cumprod", "cumprod", _MULTIPLIED, other_dtypes={"out": _MULTIPLIED})
def running_product(input: Input, dim: Number, dtype: DataType, out: Output) -> Compute:
    require(type(dim.value) is int, f"{dim} is {dim.value}, but must be an integer")
    require_named_type(out, input.dtype if dtype is DataType.DT_UNDEFINED else dtype)
    return _accumulate(np.multiply, input, dim.value, out)


@operator("InplaceCumprod", "cumprod", _MULTIPLIED)
def running_product_in_place(input: InOut, dim: Number) -> Compute:
    return running_product(input, dim, input.dtype, input)


def _declare_extreme(name: str, function: np.ufunc) -> None:
    ordered = REALS | BOOLEAN

    @operator(name, name.lower(), ordered, other_dtypes={"valuesOut": ordered, "indicesOut": INDICES})
    def running_extreme(self: Input, dim: int, values_out: Output, indices_out: Output) -> Compute:
        axis = self.axis(dim)
        values_out.expect(self.shape)
        indices_out.expect(self.shape)

        def compute() -> None:
            values = lanes(self).swapaxes(axis, -1)
            extremes = function.accumulate(values, -1)
            records = (values == extremes) | np.isnan(values)  # of equals the last counts, as in PyTorch
            indices_out.set(np.maximum.accumulate(records * np.arange(values.shape[-1]), -1).swapaxes(axis, -1))
            values_out.set(extremes.swapaxes(axis, -1))

        return compute


_declare_extreme("Cummax", np.maximum)
_declare_extreme("Cummin", np.minimum)
