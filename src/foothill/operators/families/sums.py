"""Sums, products, means and tests of truth over axes."""

import math
from collections.abc import Callable

import numpy as np

from foothill.operators.datatype import BOOLEAN, FLOATS, INTEGERS, NUMBERS, REALS, DataType, can_cast, spelled, widened
from foothill.operators.descriptors import Array, numpy_type
from foothill.operators.families.reducing import reduce_into, require_named_type
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, Ints, operator

_AVERAGED = NUMBERS - BOOLEAN
_WITHOUT_DOUBLE = FLOATS | INTEGERS | BOOLEAN


def _fold(
    function: Callable[..., Array], self: Input, axes: Shape, keep: bool, dtype: DataType, out: Output
) -> Compute:
    require_named_type(out, dtype)
    return lambda: out.set(function(self.to(dtype), axes, numpy_type(widened(dtype)), keepdims=keep))


@operator("ReduceSum", "reduce_sum", NUMBERS, other_dtypes={"out": NUMBERS}, scratch=True)
def reduce_sum(self: Input, dims: Ints, keep_dims: bool, dtype: DataType, out: Output) -> Compute:
    return _fold(np.sum, self, reduce_into(self, dims, keep_dims, out, name="dims"), keep_dims, dtype, out)


@operator("ReduceNansum", "reduce_nansum", _WITHOUT_DOUBLE, other_dtypes={"out": _WITHOUT_DOUBLE}, scratch=True)
def reduce_nansum(self: Input, dim: Ints, keep_dim: bool, dtype: DataType, out: Output) -> Compute:
    require(can_cast(self.dtype, out.dtype), f"{self} cannot be cast to {out}, which is {spelled(out.dtype)}")
    return _fold(np.nansum, self, reduce_into(self, dim, keep_dim, out), keep_dim, dtype, out)


@operator("Prod", "prod", NUMBERS, other_dtypes={"out": NUMBERS}, scratch=True)
def product(self: Input, dtype: DataType, out: Output) -> Compute:
    return _fold(np.prod, self, reduce_into(self, None, False, out), False, dtype, out)


@operator("ProdDim", "prod", NUMBERS, other_dtypes={"out": NUMBERS}, scratch=True)
def product_along(self: Input, dim: int, keep_dim: bool, dtype: DataType, out: Output) -> Compute:
    return _fold(np.prod, self, reduce_into(self, (dim,), keep_dim, out), keep_dim, dtype, out)


def _mean(self: Input, axes: Shape, keep: bool, dtype: DataType, out: Output) -> Compute:
    count = math.prod(self.shape[axis] for axis in axes)
    return lambda: out.set(np.sum(self.to(dtype), axes, keepdims=keep) / count)


@operator("Mean", "mean", _AVERAGED, other_dtypes={"out": _AVERAGED}, scratch=True)
def mean(self: Input, dim: Ints, keep_dim: bool, dtype: DataType, out: Output) -> Compute:
    fits = dtype in _AVERAGED and can_cast(self.dtype, dtype)
    require(fits, f"`dtype` is {spelled(dtype)}, in which {self} of {spelled(self.dtype)} cannot be averaged")
    out.expect(out.shape, cast_from=dtype)
    return _mean(self, reduce_into(self, dim, keep_dim, out), keep_dim, dtype, out)


@operator("MeanV2", "mean", _AVERAGED, scratch=True)
def mean_v2(self: Input, dim: Ints, keep_dim: bool, noop_with_empty_axes: bool, out: Output) -> Compute:
    out.require_dtype(self.dtype)
    return _mean(self, reduce_into(self, dim, keep_dim, out, noop=noop_with_empty_axes), keep_dim, self.dtype, out)


@operator("ReduceLogSum", "reduce_log_sum", FLOATS - {DataType.BF16}, scratch=True)
def log_sum(data: Input, axes: Ints, keep_dims: bool, noop_with_empty_axes: bool, reduce: Output) -> Compute:
    reduce.require_dtype(data.dtype)
    over = reduce_into(data, axes, keep_dims, reduce, name="axes", noop=noop_with_empty_axes)
    if noop_with_empty_axes and not axes:
        return lambda: reduce.set(data.array)
    return lambda: reduce.set(np.log(np.sum(data.values, over, keepdims=keep_dims)))


@operator("LogSumExp", "logsumexp", _WITHOUT_DOUBLE, other_dtypes={"out": FLOATS}, scratch=True)
def log_sum_exp(self: Input, dim: Ints, keep_dim: bool, out: Output) -> Compute:
    axes = reduce_into(self, dim, keep_dim, out)

    def compute() -> None:
        values = self.to(DataType.FLOAT)
        peak = np.nan_to_num(np.max(values, axes, keepdims=True, initial=-np.inf), posinf=0, neginf=0)
        out.set(np.reshape(np.log(np.sum(np.exp(values - peak), axes, keepdims=True)) + peak, out.shape))

    return compute


def _declare_truth(name: str, function: Callable[..., Array]) -> None:
    @operator(name, name.lower(), REALS | BOOLEAN, other_dtypes={"out": {DataType.BOOL, DataType.UINT8}}, scratch=True)
    def truth(self: Input, dim: Ints, keepdim: bool, out: Output) -> Compute:
        axes = reduce_into(self, dim, keepdim, out)
        return lambda: out.set(function(self.values, axes, keepdims=keepdim))


_declare_truth("All", np.all)
_declare_truth("Any", np.any)
