"""Sorting, and picking by rank. Every sort here is stable, and NaN is the largest value."""

import numpy as np

from foothill.formulas.orders import sorted_order
from foothill.operators.datatype import BOOLEAN, DOUBLE, FLOATS, INTEGERS, REALS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.reducing import lanes, reduce_into, require_elements
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_SORTED = FLOATS | INTEGERS


def _store(values: Array, places: Array, axis: int, values_out: Output, indices_out: Output) -> None:
    values_out.set(np.take_along_axis(values, places, axis).reshape(values_out.shape))
    indices_out.set(places.reshape(indices_out.shape))


def _length(self: Input, dim: int) -> int:
    return (self.shape or (1,))[self.axis(dim)]


@operator("Sort", "sort", _SORTED | BOOLEAN, other_dtypes={"valuesOut": _SORTED | BOOLEAN | DOUBLE}, scratch=True)
def sort(self: Input, stable: bool, dim: int, descending: bool, values_out: Output, indices_out: Output) -> Compute:
    axis = self.axis(dim)
    values_out.expect(self.shape)
    indices_out.expect(self.shape, DataType.INT64)

    def compute() -> None:
        values = lanes(self)
        _store(values, sorted_order(values, axis, descending), axis, values_out, indices_out)

    return compute


@operator("Argsort", "argsort", _SORTED, scratch=True)
def argsort(self: Input, dim: int, descending: bool, out: Output) -> Compute:
    axis = self.axis(dim)
    out.expect(self.shape, DataType.INT64)
    return lambda: out.set(sorted_order(lanes(self), axis, descending))


@operator("Topk", "topk", REALS, scratch=True)
def top(self: Input, k: int, dim: int, largest: bool, sorted: bool, values_out: Output, indices_out: Output) -> Compute:
    axis, length = self.axis(dim), _length(self, dim)
    require(0 <= k <= length, f"`k` is {k}, but must be from 0 to {length}")
    shape = tuple(k if each == axis else extent for each, extent in enumerate(self.shape))
    require(self.rank or k, f"`k` is 0, but {self} has no axis that could be empty")
    values_out.expect(shape, self.dtype)
    indices_out.expect(shape, DataType.INT64)

    def compute() -> None:
        values = lanes(self)
        _store(values, sorted_order(values, axis, largest).take(np.arange(k), axis), axis, values_out, indices_out)

    return compute


@operator("TopkV2", "topk", REALS, scratch=True)
def top_v2(
    self: Input,
    k: int,
    dim: int,
    largest: bool,
    sorted: bool,
    sort_policy: int,
    values_out: Output,
    indices_out: Output,
) -> Compute:
    """`sortPolicy` 1 asks that equal values keep their order, as they always do here."""
    require(sort_policy in (0, 1), f"`sortPolicy` is {sort_policy}, but must be 0 or 1")
    return top(self, k, dim, largest, sorted, values_out, indices_out)


def _pick_one(self: Input, dim: int, keep: bool, values_out: Output, indices_out: Output) -> int:
    values_out.require_dtype(self.dtype)
    indices_out.require_dtype(DataType.INT64)
    require_elements(self, reduce_into(self, (dim,), keep, values_out, indices_out))
    return self.axis(dim)


@operator("Kthvalue", "kthvalue", _SORTED, scratch=True)
def kth_value(self: Input, k: int, dim: int, keepdim: bool, values_out: Output, indices_out: Output) -> Compute:
    axis, length = _pick_one(self, dim, keepdim, values_out, indices_out), _length(self, dim)
    require(1 <= k <= length, f"`k` is {k}, but must be from 1 to {length}")

    def compute() -> None:
        values = lanes(self)
        _store(values, sorted_order(values, axis).take([k - 1], axis), axis, values_out, indices_out)

    return compute


def _median_places(values: Array, axis: int, skip_nan: bool) -> Array:
    """Of the lower middle element. Unless it is skipped, the first NaN is the median."""
    numbers = np.sum(~np.isnan(values), axis, keepdims=True)
    ranks = np.maximum(numbers - 1, 0) // 2
    if not skip_nan:
        ranks = np.where(numbers < values.shape[axis], numbers, ranks)
    return np.take_along_axis(sorted_order(values, axis), ranks, axis)


def _declare_median(name: str, skip_nan: bool) -> None:
    @operator(name, "median", _SORTED, scratch=True)
    def overall(self: Input, out: Output) -> Compute:
        out.require_dtype(self.dtype)
        reduce_into(self, None, False, out)

        def compute() -> None:
            values = self.values.ravel()
            out.set(values[_median_places(values, 0, skip_nan)] if values.size else np.nan)

        return compute

    @operator(f"{name}Dim", "median", _SORTED, scratch=True)
    def along(self: Input, dim: int, keep_dim: bool, values_out: Output, indices_out: Output) -> Compute:
        axis = _pick_one(self, dim, keep_dim, values_out, indices_out)

        def compute() -> None:
            values = lanes(self)
            _store(values, _median_places(values, axis, skip_nan), axis, values_out, indices_out)

        return compute


_declare_median("Median", skip_nan=False)
_declare_median("NanMedian", skip_nan=True)
