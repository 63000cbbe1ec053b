"""Matrix products."""

from collections.abc import Callable

import numpy as np

from foothill.operators.datatype import BOOLEAN, FLOATS, REALS, Category, DataType, widened
from foothill.operators.descriptors import FORMAT_NZ, Array
from foothill.operators.families.cube import CubeMath
from foothill.operators.families.layouts import matrices
from foothill.operators.inference import common_shape, promoted, require_broadcasts_to
from foothill.operators.operands import Input, Number, Output, Shape, cast, invalid, require
from foothill.operators.operator import Compute, Float32, Int8, operator

_OUT = {"out": FLOATS}


def common_batch(first: Input, second: Input) -> Shape:
    """The axes before the last two, broadcast."""
    if (batch := common_shape(first.shape[:-2], second.shape[:-2])) is None:
        both = f"{first} {list(first.shape)} and {second} {list(second.shape)}"
        raise invalid(f"the batches of {both} do not broadcast")
    return batch


def _product_shape(left: Input, right: Input) -> Shape:
    """As in NumPy, a vector counts as one row on the left, and as one column on the right."""
    if left.shape[-1] != (depth := right.shape[-min(2, right.rank)]):
        both = f"{left} {list(left.shape)} and {right} {list(right.shape)}"
        raise invalid(f"{both} cannot be multiplied: {left.shape[-1]} columns meet {depth} rows")
    return (*common_batch(left, right), *left.shape[-2:-1], *right.shape[1:][-1:])


def cube_product(left: Input, right: Input, cube_math_type: int) -> Callable[[], Array]:
    """As the cube computes it: it may round the factors, and it accumulates in float32."""
    dtype, chip = promoted(left, right), left.chip
    dot = left.rank == right.rank == 1  # which is not the cube's work
    mode = CubeMath.KEEP_DTYPE if dot else CubeMath.effective(cube_math_type, dtype, chip)
    accumulator = widened(dtype) if dtype.category is Category.FLOAT else DataType.INT64
    read_left, read_right = matrices(left), matrices(right)

    def factor(values: Array) -> Array:
        return mode.round(cast(values, accumulator), chip)

    def compute() -> Array:
        product = np.asarray(factor(read_left()) @ factor(read_right()))
        return factor(product) if mode is CubeMath.USE_FP16 else product  # then the result is float16 too

    return compute


def _declare_product(name: str, header: str, ranks: Shape, *, tiled: bool = False) -> None:
    @operator(name, header, FLOATS, other_dtypes=_OUT, scratch=True)
    def multiply(self: Input, mat2: Input, out: Output, cube_math_type: Int8) -> Compute:
        self.require_rank(*ranks)
        mat2.require_rank(*ranks)
        require(not tiled or mat2.view.format == FORMAT_NZ, f"{mat2} must be in ACL_FORMAT_FRACTAL_NZ")
        shape = _product_shape(self, mat2)
        if shape or out.size != 1:
            out.expect(shape)
        product = cube_product(self, mat2, cube_math_type)
        return lambda: out.set(product())


_declare_product("Matmul", "matmul", (1, 2, 3, 4, 5, 6))
_declare_product("Mm", "mm", (2,))
_declare_product("BatchMatMul", "batch_matmul", (3,))
_declare_product("MatmulWeightNz", "matmul", (2,), tiled=True)
_declare_product("BatchMatMulWeightNz", "batch_matmul", (3,), tiled=True)


@operator("Mv", "mv", FLOATS, scratch=True)
def matrix_by_vector(self: Input, vec: Input, out: Output, cube_math_type: Int8) -> Compute:
    self.require_rank(2)
    vec.require_rank(1)
    vec.require_dtype(self.dtype)
    out.expect(_product_shape(self, vec), self.dtype)
    product = cube_product(self, vec, cube_math_type)
    return lambda: out.set(product())


def _added(
    addend: Input, beta: Array, product: Callable[[], Array], alpha: Array, shape: Shape, out: Output
) -> Compute:
    """With a `beta` of 0, not even NaN in the addend counts."""
    require_broadcasts_to(addend, shape)
    out.expect(shape)
    return lambda: out.set(alpha * product() + (beta * addend.values if beta else 0))


def _declare_sum(name: str, rank: int, *, over_batch: bool = False) -> None:
    def add_product(
        self: Input, left: Input, right: Input, beta: Number, alpha: Number, out: Output, mode: int
    ) -> Compute:
        left.require_rank(rank)
        right.require_rank(rank)
        shape, each = _product_shape(left, right), cube_product(left, right, mode)
        product = (lambda: each().sum(0)) if over_batch else each
        return _added(self, beta.to(DataType.FLOAT), product, alpha.to(DataType.FLOAT), shape[over_batch:], out)

    def of_matrices(
        self: Input, mat1: Input, mat2: Input, beta: Number, alpha: Number, out: Output, cube_math_type: Int8
    ) -> Compute:
        return add_product(self, mat1, mat2, beta, alpha, out, cube_math_type)

    def of_batches(
        self: Input, batch1: Input, batch2: Input, beta: Number, alpha: Number, out: Output, cube_math_type: Int8
    ) -> Compute:
        return add_product(self, batch1, batch2, beta, alpha, out, cube_math_type)

    declare = operator(name, name.lower(), FLOATS, other_dtypes=_OUT, in_place=True, scratch=True)
    declare(of_matrices if rank == 2 else of_batches)


_declare_sum("Addmm", 2)
_declare_sum("Baddbmm", 3)
_declare_sum("Addbmm", 3, over_batch=True)


@operator("Addmv", "addmv", REALS | BOOLEAN, other_dtypes={"out": REALS}, scratch=True)
def add_matrix_by_vector(
    self: Input, mat: Input, vec: Input, alpha: Number, beta: Number, out: Output, cube_math_type: Int8
) -> Compute:
    mat.require_rank(2)
    vec.require_rank(1)
    dtype, shape = promoted(self, mat, vec, out), _product_shape(mat, vec)
    return _added(self, beta.to(dtype), cube_product(mat, vec, cube_math_type), alpha.to(dtype), shape, out)


@operator("Gemm", "gemm", FLOATS, other_dtypes=_OUT, scratch=True)
def general_product(
    _a: Input,
    _b: Input,
    _c: Input,
    alpha: Float32,
    beta: Float32,
    trans_a: int,
    trans_b: int,
    out: Output,
    cube_math_type: Int8,
) -> Compute:
    for factor, transposed in (_a, trans_a), (_b, trans_b):
        factor.require_rank(2)
        if transposed:
            factor.view = factor.view.changed(shape=factor.shape[::-1], strides=factor.view.strides[::-1])
    shape = _product_shape(_a, _b)
    return _added(_c, np.array(beta, "f4"), cube_product(_a, _b, cube_math_type), np.array(alpha, "f4"), shape, out)
