"""Reductions of a matrix's rows or columns, and ReduceXorSum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import BINARY, REALS, TEMPLATE, TMP, UNARY
from foothill.engine.routines.figures import of_rank, require_type_size
from foothill.engine.routines.records import U32, Choice, Record
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import Array
from foothill.formulas.integers import saturated
from foothill.rounding import pieces, round_up

kernel.declared_in(
    "reduce/sum reduce/sum_utils reduce/kernel_operator_sum_intf reduce/mean reduce/mean_utils "
    "reduce/kernel_operator_mean_intf reduce/reduce reduce/reduce_common reduce/reduce_xor_sum"
)
host.declared_in(
    "reduce/sum_tiling reduce/sum_tiling_intf reduce/mean_tiling reduce/mean_tiling_intf reduce/reduce_tiling "
    "reduce/reduce_xor_sum_tiling"
)


def _sums(rows: Array) -> Array:
    """As on a card, a binary tree of additions, each rounded to the rows' type."""
    level = np.zeros((len(rows), 1 << (rows.shape[1] - 1).bit_length()), rows.dtype)
    level[:, : rows.shape[1]] = rows
    while level.shape[1] > 1:
        level = level[:, ::2] + level[:, 1::2]
    return level[:, 0]


def _means(rows: Array) -> Array:
    return np.asarray(_sums(rows) * np.array(1 / rows.shape[1], rows.dtype))


class SumParams(Record):
    outter: U32 = 1
    inner: U32 = 0
    n: U32 = 0


class MeanParams(Record):
    outter: U32 = 1
    inner: U32 = 0
    n: U32 = 0


def _rows_of(dst: Tensor, src: Tensor, params: SumParams | MeanParams) -> Array:
    src.require(*REALS)
    require_range("n", params.n, 1)
    if params.outter > 1:
        require_range("inner", params.inner, params.n)
        require_multiple("inner", params.inner, src.block)
    dst.keep_apart(src, may_coincide=True)
    return src.read(params.outter, params.n, strides=(params.inner, 1))


def _partial_sums(n: int, type_size: int) -> int:
    """One for each repeat of a row."""
    return pieces(n * type_size, REPEAT_BYTES)


@host(f"void GetSumMaxMinTmpSize(uint32_t n, uint32_t type_size, bool reuse, {LIMITS})")
def sum_sizes(n: int, type_size: int) -> tuple[int, int]:
    require_range("n", n, 1)
    require_type_size(type_size, 2, 4)
    size = round_up(_partial_sums(n, type_size) * type_size, BLOCK_BYTES)
    return size, size


@kernel(
    "template <typename T, int32_t axis = -1, bool reuse = false, bool basic_block = false> "
    f"void Sum({UNARY}, {TMP}, const SumParams& params)",
    optional=["tmp"],
)
def row_sums(dst: Tensor, src: Tensor, tmp: Tensor, params: SumParams) -> None:
    rows = _rows_of(dst, src, params)
    dst.write(_sums(rows))
    if (partial := _partial_sums(params.n, rows.itemsize)) > 1:
        tmp.borrow(partial * rows.itemsize)


@host(f"void GetMeanMaxMinTmpSize(uint32_t n, uint32_t type_size, uint32_t sum_size, bool reuse, {LIMITS})")
def mean_sizes(n: int, type_size: int, sum_size: int) -> tuple[int, int]:
    """The vendor's figure allows only one byte for each partial sum."""
    require_range("n", n, 1)
    require_type_size(type_size, 2, 4)
    require_type_size(sum_size, *sorted({type_size, 4}))
    widened = 4 * round_up(n, BLOCK_BYTES // type_size) if sum_size > type_size else 0
    size = round_up(_partial_sums(n, sum_size), BLOCK_BYTES) + widened
    return size, size


@host("void GetMeanTmpBufferFactorSize(uint32_t type_size, uint32_t& copies, uint32_t& extra)")
def mean_factors() -> tuple[int, int]:
    return 1, 0


@kernel(
    "template <typename T, typename A = T, bool reuse = false, bool basic_block = false, int32_t axis = -1> "
    f"void Mean({UNARY}, {TMP}, const MeanParams& params)",
    optional=["tmp"],
    extra={"sum_size": "sizeof(A)"},
)
def row_means(dst: Tensor, src: Tensor, tmp: Tensor, params: MeanParams, sum_size: int) -> None:
    rows = _rows_of(dst, src, params)
    figure, _ = mean_sizes(params.n, rows.itemsize, sum_size)
    dst.write(_means(rows.astype(f"f{sum_size}")))
    widens, partial = sum_size > rows.itemsize, _partial_sums(params.n, sum_size)
    if widens or partial > 1:
        used = 4 * params.inner * widens + partial * sum_size
        tmp.borrow(min(used, figure), used)


@host(f"void GetReduceXorSumMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def xor_sum_sizes(shape: Shape, type_size: int, reuse: bool) -> tuple[int, int]:
    require_type_size(type_size, 2)
    size = (3 - reuse) * max(2 * elements_of(shape), REPEAT_BYTES)
    return size, size


@kernel(f"{TEMPLATE} void ReduceXorSum({BINARY}, {TMP}, uint32_t count)", optional=["tmp"])
def xor_sum(dst: Tensor, src0: Tensor, src1: Tensor, tmp: Tensor, count: int, reuse: bool) -> None:
    src0.require("int16_t")
    require_range("the count", count, 1)
    dst.write(saturated(_sums((src0.read(1, count) ^ src1.read(1, count)).astype(np.float32)), np.int16))
    dst.keep_apart(src0, src1)
    tmp.borrow((3 - reuse) * 2 * count)
    if reuse:
        src1.undefine(count)


class ReducePattern(Choice):
    """A letter for each axis: R if it is reduced, and A if not."""

    AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA = range(10)
    RAR, RARA, RARAR, RARARA, RARARAR, RARARARA = range(10, 16)


kernel.define(
    "namespace Pattern::Reduce {\n"
    + "".join(
        f"struct {name} {{ static constexpr ReducePattern value = ReducePattern::{name}; }};\n"
        for name in ReducePattern.__members__
    )
    + "}"
)


def _folded(count: int) -> int:
    """How many are left when a card has first folded them onto a power of two."""
    return 1 << max((count - 1).bit_length() - 1, 0)


# These give the temporary bytes that it takes to reduce each row, of whose `columns` a first fold leaves `kept`.
def _for_sums(rows: int, columns: int, kept: int, type_size: int, reuse: bool) -> int:
    return 0 if reuse or columns * type_size <= REPEAT_BYTES else rows * kept * type_size


def _for_products(rows: int, columns: int, kept: int, type_size: int, reuse: bool) -> int:
    return REPEAT_BYTES + (0 if reuse else max(kept * type_size, BLOCK_BYTES) + rows * BLOCK_BYTES)


def _for_extrema(rows: int, columns: int, kept: int, type_size: int, reuse: bool) -> int:
    if type_size == 1:  # they are compared as halves
        return 2 * round_up(columns, BLOCK_BYTES) + rows * BLOCK_BYTES
    if reuse or columns * type_size <= BLOCK_BYTES:
        return 0
    return rows * (BLOCK_BYTES if columns * type_size < REPEAT_BYTES else REPEAT_BYTES)


class _Reduction(NamedTuple):
    of_rows: Callable[[Array], Array]
    types: tuple[str, ...]
    need_of_rows: Callable[[int, int, int, int, bool], int]

    def need(self, pattern: ReducePattern, shape: Shape, kept: int, type_size: int, reuse: bool) -> int:
        if pattern not in (ReducePattern.AR, ReducePattern.RA):
            raise refusal(f"the pattern is {pattern.name}", "use AR or RA")
        rows, columns = shape
        if pattern is ReducePattern.AR:
            return self.need_of_rows(rows, columns, kept, type_size, reuse)
        return 0 if reuse else _folded(rows) * round_up(columns * type_size, BLOCK_BYTES)


def _declare(name: str, reduction: _Reduction) -> None:
    @host(
        f"void Get{name}MaxMinTmpSize({SHAPE}, TensorDataType type, ReducePattern pattern, bool padded, bool reuse, "
        f"{LIMITS})",
        extra={"type_size": "ge::GetSizeByDataType(type)"},
    )
    def sizes(shape: Shape, type_size: int, pattern: ReducePattern, reuse: bool) -> tuple[int, int]:
        rows, columns = of_rank(shape, 2)
        require_type_size(type_size, 1, 2, 4, 8)
        # For a single row, the vendor's figure does not count on halving a power of two.
        size = reduction.need(pattern, shape, _folded(columns + (rows == 1)), type_size, reuse)
        return size, size

    @kernel(
        "template <class T, class Axes, bool reuse = false> "
        f"void {name}({UNARY}, {TMP}, const uint32_t shape[2], bool padded)",
        optional=["tmp"],
        extra={"pattern": "Axes::value"},
    )
    def reduce(dst: Tensor, src: Tensor, tmp: Tensor, shape: Shape, pattern: ReducePattern, reuse: bool) -> None:
        """Rows start on blocks, whatever the call says of their padding."""
        src.require(*reduction.types)
        rows, columns = of_rank(shape, 2)
        strides = src.padded(columns), 1
        with_reuse, without = (
            reduction.need(pattern, shape, _folded(columns), src.dtype.itemsize, each) for each in (True, False)
        )
        matrix = src.read(rows, columns, strides=strides)
        dst.write(reduction.of_rows(matrix if pattern is ReducePattern.AR else matrix.T))
        dst.keep_apart(src)
        if pattern is ReducePattern.AR or rows > 1:
            tmp.borrow(with_reuse if reuse else without)
            if reuse and with_reuse != without:
                src.undefine(rows, columns, strides=strides)


def _maxima(rows: Array) -> Array:
    return np.asarray(rows.max(1))


def _minima(rows: Array) -> Array:
    return np.asarray(rows.min(1))


_declare("ReduceSum", _Reduction(_sums, ("float",), _for_sums))
_declare("ReduceMean", _Reduction(_means, ("float",), _for_sums))
_declare("ReduceProd", _Reduction(lambda rows: rows.prod(1, np.float64), ("float",), _for_products))
_declare("ReduceMax", _Reduction(_maxima, REALS, _for_extrema))
_declare("ReduceMin", _Reduction(_minima, REALS, _for_extrema))
_declare("ReduceAny", _Reduction(_maxima, ("uint8_t", "float"), _for_extrema))
_declare("ReduceAll", _Reduction(_minima, ("uint8_t", "float"), _for_extrema))
