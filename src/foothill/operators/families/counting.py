"""Histograms, searches in sorted rows, and distinct elements."""

import math

import numpy as np

from foothill.operators.datatype import (
    BOOLEAN,
    COMPLEXES,
    DOUBLE,
    EVERYTHING,
    FLOATS,
    INDICES,
    INTEGERS,
    REALS,
    DataType,
)
from foothill.operators.descriptors import Array
from foothill.operators.families.reducing import expect_shape, lanes
from foothill.operators.families.spreads import real_number
from foothill.operators.inference import promoted
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import Compute, operator

_BINNED = INTEGERS | FLOATS - {DataType.BF16}
_SEARCHED = _BINNED | DOUBLE
_SORTER = {"sorter": {DataType.INT64}}
_DISTINCT = EVERYTHING - COMPLEXES
_NO_DIM = 1000  # how a caller says that the tensor is to be flattened


@operator(
    "Bincount",
    "bincount",
    INTEGERS,
    other_dtypes={"weights": _SEARCHED | BOOLEAN, "out": INDICES | DOUBLE | {DataType.FLOAT}},
    scratch=True,
)
def count_values(self: Input, weights: Input | None, minlength: int, out: Output) -> Compute:
    self.require_rank(1)
    out.require_rank(1)
    require(0 <= minlength <= out.size, f"`minlength` is {minlength}, but must be from 0 to the {out.size} of {out}")
    if weights:
        weights.require_shape(self.shape)
    return lambda: out.set(np.bincount(self.indices(out.size), weights.values if weights else None, out.size))


@operator("Histc", "histc", _BINNED, other_dtypes={"out": _BINNED}, scratch=True)
def histogram(self: Input, bins: int, min: Number, max: Number, out: Output) -> Compute:
    """Equal limits stand for those of the data."""
    limits = real_number(min), real_number(max)
    usable = limits[0] == limits[1] or -math.inf < limits[0] < limits[1] < math.inf
    require(usable, f"{min} is {limits[0]} and {max} is {limits[1]}, but they must be finite and in order")
    require(bins > 0, f"`bins` is {bins}, but must be positive")
    out.expect((bins,))

    def compute() -> None:
        values, (low, high) = self.to(DataType.DOUBLE).ravel(), limits
        values = values[np.isfinite(values)]
        if low == high and values.size:
            low, high = values.min(), values.max()
        if low == high:
            low, high = low - 1, high + 1
        places = (values[(low <= values) & (values <= high)] - low) * bins / (high - low)
        out.set(np.bincount(places.astype(np.int64).clip(0, bins - 1), minlength=bins))

    return compute


def _require_search(sequence: Input, sorter: Input | None, int32: bool, out: Output) -> None:
    require(sequence.rank, f"{sequence} must have at least one axis")
    if sorter:
        sorter.require_shape(sequence.shape)
    out.require_dtype(DataType.INT32 if int32 else DataType.INT64)


def _search(sequence: Input, sorter: Input | None, dtype: DataType, values: Array, right: bool) -> Array:
    rows, places = sequence.to(dtype), np.empty(values.shape, np.int64)
    if sorter:
        rows = np.take_along_axis(rows, sorter.indices(rows.shape[-1]), -1)
    for at in np.ndindex(rows.shape[:-1]):
        places[at] = np.searchsorted(rows[at], values[at], "right" if right else "left")
    return places


@operator("SearchSorted", "searchsorted", _SEARCHED, other_dtypes=_SORTER)
def search(
    sorted_sequence: Input, self: Input, out_int32: bool, right: bool, sorter: Input | None, out: Output
) -> Compute:
    _require_search(sorted_sequence, sorter, out_int32, out)
    if sorted_sequence.rank > 1:
        self.require_rank(sorted_sequence.rank)
        self.require_shape((*sorted_sequence.shape[:-1], self.shape[-1]))
    out.expect(self.shape)
    dtype = promoted(sorted_sequence, self)
    return lambda: out.set(_search(sorted_sequence, sorter, dtype, np.asarray(self.to(dtype)), right))


@operator("SearchSorteds", "searchsorted", _SEARCHED, other_dtypes=_SORTER)
def search_scalar(
    sorted_sequence: Input, self: Number, out_int32: bool, right: bool, sorter: Input | None, out: Output
) -> Compute:
    sorted_sequence.require_rank(1)
    _require_search(sorted_sequence, sorter, out_int32, out)
    real_number(self)
    expect_shape(out, ())
    dtype = promoted(sorted_sequence, self)
    return lambda: out.set(_search(sorted_sequence, sorter, dtype, self.to(dtype), right))


def _distinct(
    self: Input, axis: int | None, sort: bool, values_out: Output, inverse_out: Output | None, counts_out: Output | None
) -> Compute:
    """Merges runs of equal slices along `axis`, or of equal elements. The room for them is checked once it is known."""
    values_out.expect_room(0, self.dtype)
    if counts_out:
        counts_out.expect_room(0, counts_out.dtype)
    shape = self.shape if axis is None else self.shape[axis : axis + 1] or (1,)
    if inverse_out and axis is not None and inverse_out.shape != shape:
        inverse_out.expect_room(shape[0], inverse_out.dtype)
    elif inverse_out:
        inverse_out.expect(shape)

    def compute() -> None:
        slices = self.values.ravel() if axis is None else np.moveaxis(lanes(self), axis, 0)
        rows = slices.reshape(len(slices), math.prod(slices.shape[1:]))
        order = np.lexsort(rows.T[::-1]) if sort and rows.size else np.arange(len(rows))
        starts = np.ones(len(rows), bool)
        starts[1:] = (rows[order[1:]] != rows[order[:-1]]).any(1)
        inverse = np.empty_like(order)
        inverse[order] = np.cumsum(starts) - 1
        values_out.set(np.moveaxis(slices[order[starts]], 0, axis or 0))
        if inverse_out:
            inverse_out.set(inverse.reshape(shape))
        if counts_out:
            counts_out.set(np.bincount(inverse))

    return compute


def _if_asked(out: Output, asked: bool) -> Output | None:
    if not asked:
        out.leave_alone()
    return out if asked else None


_INVERSE = {"inverseOut": {DataType.INT64}}
_INVERSE_AND_COUNTS = _INVERSE | {"countsOut": {DataType.INT64}}


@operator("Unique", "unique", _DISTINCT, other_dtypes=_INVERSE, scratch=True)
def unique(self: Input, sorted: bool, return_inverse: bool, value_out: Output, inverse_out: Output) -> Compute:
    """Without `sorted` any order is right, here and in the other variants."""
    return _distinct(self, None, True, value_out, _if_asked(inverse_out, return_inverse), None)


@operator("Unique2", "unique2", _DISTINCT, other_dtypes=_INVERSE_AND_COUNTS, scratch=True)
def unique_with_counts(
    self: Input,
    sorted: bool,
    return_inverse: bool,
    return_counts: bool,
    value_out: Output,
    inverse_out: Output,
    counts_out: Output,
) -> Compute:
    inverse = _if_asked(inverse_out, return_inverse or return_counts)
    return _distinct(self, None, True, value_out, inverse, _if_asked(counts_out, return_counts))


@operator("UniqueDim", "unique_dim", _DISTINCT, other_dtypes=_INVERSE_AND_COUNTS, scratch=True)
def unique_slices(
    self: Input,
    sorted: bool,
    return_inverse: bool,
    dim: int,
    value_out: Output,
    inverse_out: Output,
    counts_out: Output,
) -> Compute:
    return _distinct(self, self.axis(dim), True, value_out, _if_asked(inverse_out, return_inverse), counts_out)


@operator(
    "UniqueConsecutive",
    "unique_consecutive",
    EVERYTHING,
    other_dtypes={"inverseOut": INDICES, "countsOut": INDICES},
    scratch=True,
)
def unique_runs(
    self: Input,
    return_inverse: bool,
    return_counts: bool,
    dim: int,
    value_out: Output,
    inverse_out: Output,
    counts_out: Output,
) -> Compute:
    axis = None if dim == _NO_DIM else self.axis(dim)
    inverse, counts = _if_asked(inverse_out, return_inverse), _if_asked(counts_out, return_counts)
    return _distinct(self, axis, False, value_out, inverse, counts)


@operator("Bucketize", "bucketize", REALS - DOUBLE)
def bucketize(self: Input, boundaries: Input, out_int32: bool, right: bool, out: Output) -> Compute:
    boundaries.require_rank(1)
    return search(boundaries, self, out_int32, right, None, out)
