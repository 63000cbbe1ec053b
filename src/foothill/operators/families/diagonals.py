"""Diagonals and triangles of matrices."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foothill.operators.datatype import COMPLEXES, EVERYTHING, NUMBERS, Category, DataType, spelled
from foothill.operators.descriptors import numpy_type
from foothill.operators.operands import InOut, Input, Number, Output, require
from foothill.operators.operator import Compute, operator

_DIAGONAL_TYPES = NUMBERS - {DataType.COMPLEX128}


def _declare_triangle(name: str, keeps: np.ufunc) -> None:
    @operator(name, name.lower(), EVERYTHING - COMPLEXES, in_place=True, moves=["self"])
    def triangle(self: Input, diagonal: int, out: Output) -> Compute:
        _require_matrices(self)
        out.expect(self.shape, self.dtype)
        rows, columns = self.shape[-2:]

        def compute() -> None:
            """Far faster than `np.triu`, and torch-npu makes a mask of 2,048 by 2,048 for each layer's attention."""
            bits = np.dtype(f"u{self.array.itemsize}")
            by_diagonal = keeps(np.arange(1 - rows, columns), max(-rows, min(diagonal, columns))).astype(bits)
            np.multiply(self.array.view(bits), sliding_window_view(by_diagonal, columns)[::-1], out.array.view(bits))

        return compute


_declare_triangle("Tril", np.less_equal)
_declare_triangle("Triu", np.greater_equal)


@operator("DiagFlat", "diag_flat", _DIAGONAL_TYPES, moves=["self"])
def spread_diagonal(self: Input, diagonal: int, out: Output) -> Compute:
    out.expect([self.size + abs(diagonal)] * 2, self.dtype)
    return lambda: out.set(np.diagflat(self.array, diagonal))


@operator("Diag", "diag", _DIAGONAL_TYPES, moves=["self"])
def diag(self: Input, diagonal: int, out: Output) -> Compute:
    """Makes a matrix of a vector, and a vector of a matrix."""
    self.require_rank(1, 2)
    if self.rank == 1:
        return spread_diagonal(self, diagonal, out)
    rows, columns = self.shape
    length = min(rows + min(diagonal, 0), columns - max(diagonal, 0))
    require(length >= 0, f"`diagonal` is {diagonal}, which lies outside the {rows} x {columns} matrix {self}")
    out.expect((length,), self.dtype)
    return lambda: out.set(self.array.diagonal(diagonal))


@operator("InplaceFillDiagonal", "fill_diagonal", NUMBERS - COMPLEXES, moves=["selfRef"])
def fill_diagonal(self_ref: InOut, fill_value: Number, wrap: bool) -> Compute:
    _require_matrices(self_ref)
    message = f"{self_ref} has the shape {list(self_ref.shape)}, but more than 2 axes must all be equally long"
    require(self_ref.rank == 2 or len(set(self_ref.shape)) == 1, message)
    message = f"{fill_value} is {fill_value.value}, which {spelled(self_ref.dtype)} cannot hold"
    require(fill_value.dtype not in COMPLEXES and not _overflows(fill_value.value, self_ref.dtype), message)
    return lambda: np.fill_diagonal(self_ref.array, fill_value.to(self_ref.dtype), wrap)


def _overflows(value: float, dtype: DataType) -> bool:
    if dtype.category is Category.INTEGER:
        limits = np.iinfo(numpy_type(dtype))
        return not (limits.min or -limits.max) <= value <= limits.max  # an unsigned type lets negatives wrap around
    return bool(np.isfinite(float(value)) and np.isinf(np.float64(value).astype(numpy_type(dtype))))


def _require_matrices(tensor: Input) -> None:
    require(tensor.rank >= 2, f"{tensor} has {tensor.rank} axes, but must have at least 2")
