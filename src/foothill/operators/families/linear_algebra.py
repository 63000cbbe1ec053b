"""Decompositions of matrices, and what follows from them. Leading axes are a batch."""

from collections.abc import Callable

import numpy as np

from foothill.operators.datatype import COMPLEXES, DOUBLE, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.products import common_batch
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, operator

_LAPACK = DOUBLE | COMPLEXES | {DataType.FLOAT}
_QR_REDUCED, _QR_COMPLETE, _QR_ONLY_R = range(3)


def _split(matrix: Input, *, square: bool = False) -> tuple[Shape, int, int]:
    require(matrix.rank >= 2, f"{matrix} has {matrix.rank} axes, but must have at least 2")
    rows, columns = matrix.shape[-2:]
    require(not square or rows == columns, f"{matrix} holds matrices of {rows} by {columns}, which must be square")
    return matrix.shape[:-2], rows, columns


def _or_nan(function: Callable[[Array], Array], matrices: Array) -> Array:
    """A matrix that has no result gives NaN, and leaves the rest of its batch alone. What a card gives is a guess."""
    try:
        return function(matrices)
    except np.linalg.LinAlgError:
        if matrices.ndim == 2:
            return np.full_like(matrices, np.nan)
        return np.stack([_or_nan(function, each) for each in matrices])


@operator("TriangularSolve", "triangular_solve", _LAPACK, scratch=True)
def triangular_solve(
    self: Input, _a: Input, upper: bool, transpose: bool, unitriangular: bool, x_out: Output, m_out: Output
) -> Compute:
    (_, rows, columns), (_, order, _) = _split(self), _split(_a, square=True)
    _a.require_dtype(self.dtype)
    require(rows == order, f"{self} has {rows} rows, but {_a} has {order}")
    batch = common_batch(self, _a)
    x_out.expect((*batch, order, columns), self.dtype)
    m_out.expect((*batch, order, order), self.dtype)

    def compute() -> None:
        from scipy.linalg import get_blas_funcs

        matrices, sides = np.broadcast_to(_a.array, m_out.shape), np.broadcast_to(self.array, x_out.shape)
        solve, solutions = get_blas_funcs("trsm", [sides]), np.empty(x_out.shape, sides.dtype)
        for at in np.ndindex(batch) if x_out.size else ():
            solutions[at] = solve(1, matrices[at], sides[at], lower=not upper, trans_a=transpose, diag=unitriangular)
        m_out.set(matrices)
        x_out.set(solutions)

    return compute


@operator("Inverse", "inverse", FLOATS - {DataType.BF16}, scratch=True)
def inverse(self: Input, out: Output) -> Compute:
    _split(self, square=True)
    out.expect(self.shape, self.dtype)
    return lambda: out.set(_or_nan(np.linalg.inv, self.values))


@operator("LinalgCholesky", "linalg_cholesky", FLOATS - {DataType.FLOAT16}, scratch=True)
def cholesky(self: Input, upper: bool, out: Output) -> Compute:
    _split(self, square=True)
    out.expect(self.shape, self.dtype)
    if upper:
        return lambda: out.set(_or_nan(np.linalg.cholesky, self.values.swapaxes(-1, -2)).swapaxes(-1, -2))
    return lambda: out.set(_or_nan(np.linalg.cholesky, self.values))


@operator("Slogdet", "slogdet", _LAPACK, other_dtypes={"signOut": _LAPACK, "logOut": _LAPACK}, scratch=True)
def signed_log_determinant(self: Input, sign_out: Output, log_out: Output) -> Compute:
    batch, _, _ = _split(self, square=True)
    sign_out.expect(batch, cast_from=self.dtype)
    log_out.expect(batch, cast_from=self.dtype)

    def compute() -> None:
        sign, log = np.linalg.slogdet(self.values)
        sign_out.set(sign)
        log_out.set(log)

    return compute


@operator("Logdet", "logdet", _LAPACK, other_dtypes={"out": _LAPACK}, scratch=True)
def log_determinant(self: Input, out: Output) -> Compute:
    out.expect(_split(self, square=True)[0], cast_from=self.dtype)

    def compute() -> None:
        sign, log = np.linalg.slogdet(self.values)
        out.set(np.log(sign) + log)

    return compute


@operator("LinalgQr", "linalg_qr", _LAPACK | {DataType.FLOAT16}, scratch=True)
def qr(self: Input, mode: int, _q: Output, _r: Output) -> Compute:
    batch, rows, columns = _split(self)
    require(_QR_REDUCED <= mode <= _QR_ONLY_R, f"`mode` is {mode}, but must be 0 (reduced), 1 (complete) or 2 (only R)")
    inner = rows if mode == _QR_COMPLETE else min(rows, columns)
    if mode == _QR_ONLY_R:
        require(not _q.size, f"{_q} must be empty if `mode` is 2")
    else:
        _q.expect((*batch, rows, inner), cast_from=self.dtype)
    _r.expect((*batch, inner, columns), cast_from=self.dtype)

    def compute() -> None:
        orthogonal, triangular = np.linalg.qr(self.values, "complete" if mode == _QR_COMPLETE else "reduced")
        if mode != _QR_ONLY_R:
            _q.set(orthogonal)
        _r.set(triangular)

    return compute


@operator("Qr", "qr", _LAPACK | {DataType.FLOAT16}, scratch=True)
def qr_by_flag(self: Input, some: bool, _q: Output, _r: Output) -> Compute:
    return qr(self, _QR_REDUCED if some else _QR_COMPLETE, _q, _r)


@operator("Svd", "svd", _LAPACK, scratch=True)
def singular_values(
    input: Input, full_matrices: bool, compute_u_v: bool, sigma: Output, u: Output, v: Output
) -> Compute:
    batch, rows, columns = _split(input)
    inner = min(rows, columns)
    sigma.expect((*batch, inner), input.dtype)
    for vectors, length in (u, rows), (v, columns):
        if compute_u_v:
            vectors.expect((*batch, length, length if full_matrices else inner), input.dtype)
        else:
            vectors.leave_alone()

    def compute() -> None:
        finite = np.asarray(np.isfinite(input.values).all((-1, -2), keepdims=True))  # LAPACK gives up on the rest
        left, values, right = np.linalg.svd(np.where(finite, input.values, 0), full_matrices)
        sigma.set(np.where(finite[..., 0], values, np.nan))
        if compute_u_v:
            u.set(np.where(finite, left, np.nan))
            v.set(np.where(finite, right.conj().swapaxes(-1, -2), np.nan))

    return compute
