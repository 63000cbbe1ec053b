"""Variances and vector norms."""

import math

import numpy as np

from foothill.operators.datatype import FLOATS, Category, DataType, spelled
from foothill.operators.descriptors import Array
from foothill.operators.families.reducing import reduce_into, require_named_type
from foothill.operators.operands import Input, Number, Output, Shape, require
from foothill.operators.operator import Compute, Ints, operator

_OUT = {"out": FLOATS}


def _variance(
    self: Input, dim: Ints | None, correction: int, keep: bool, out: Output, mean_out: Output | None, *, root: bool
) -> Compute:
    axes = reduce_into(self, dim, keep, out, *filter(None, [mean_out]))
    count = math.prod(self.shape[axis] for axis in axes)

    def compute() -> None:
        values = self.values
        mean = np.sum(values, axes, keepdims=True) / count
        variance = np.sum(np.square(values - mean), axes, keepdims=keep) / float(max(0, count - correction))
        out.set(np.sqrt(variance) if root else variance)
        if mean_out:
            mean_out.set(np.reshape(mean, mean_out.shape))

    return compute


@operator("Var", "var", FLOATS, other_dtypes=_OUT, scratch=True)
def variance(self: Input, dim: Ints | None, unbiased: bool, keepdim: bool, out: Output) -> Compute:
    return _variance(self, dim, int(unbiased), keepdim, out, None, root=False)


@operator("VarCorrection", "var", FLOATS, other_dtypes=_OUT, scratch=True)
def corrected_variance(self: Input, dim: Ints | None, correction: int, keepdim: bool, out: Output) -> Compute:
    return _variance(self, dim, correction, keepdim, out, None, root=False)


@operator("Std", "std", FLOATS, other_dtypes=_OUT, scratch=True)
def deviation(self: Input, dim: Ints | None, correction: int, keepdim: bool, out: Output) -> Compute:
    return _variance(self, dim, correction, keepdim, out, None, root=True)


@operator("VarMean", "var_mean", FLOATS, other_dtypes={"varOut": FLOATS, "meanOut": FLOATS}, scratch=True)
def variance_and_mean(
    self: Input, dim: Ints | None, correction: int, keepdim: bool, var_out: Output, mean_out: Output
) -> Compute:
    return _variance(self, dim, correction, keepdim, var_out, mean_out, root=False)


@operator(
    "StdMeanCorrection", "std_mean_correction", FLOATS, other_dtypes={"stdOut": FLOATS, "meanOut": FLOATS}, scratch=True
)
def deviation_and_mean(
    self: Input, dim: Ints | None, correction: int, keepdim: bool, std_out: Output, mean_out: Output
) -> Compute:
    return _variance(self, dim, correction, keepdim, std_out, mean_out, root=True)


def vector_norm(values: Array, order: float, axes: Shape, keep: bool = False) -> Array:
    sizes = np.abs(values)
    if order == math.inf:
        norms = np.max(sizes, axes, keepdims=keep, initial=0)
    elif order == -math.inf:
        norms = np.min(sizes, axes, keepdims=keep, initial=math.inf)
    elif order == 0:
        norms = np.sum(sizes != 0, axes, values.dtype, keepdims=keep)
    else:
        norms = np.sum(sizes**order, axes, keepdims=keep) ** (1 / order)
    return np.asarray(norms)


def real_number(number: Number) -> float:
    require(number.dtype.category is not Category.COMPLEX, f"{number} is {spelled(number.dtype)}, but must be real")
    return float(number.value)


@operator("Norm", "norm", FLOATS, other_dtypes=_OUT, scratch=True)
def norm(self: Input, p_scalar: Number, dim: Ints, keepdim: bool, out: Output) -> Compute:
    order, axes = real_number(p_scalar), reduce_into(self, dim, keepdim, out)
    return lambda: out.set(vector_norm(self.values, order, axes, keepdim))


@operator("LinalgVectorNorm", "linalg_vector_norm", FLOATS, other_dtypes=_OUT, scratch=True)
def linalg_vector_norm(
    self: Input, ord: Number, dims: Ints | None, keep_dims: bool, dtype: DataType, out: Output
) -> Compute:
    require_named_type(out, dtype)
    require(dtype in (self.dtype, DataType.FLOAT), f"`dtype` is {spelled(dtype)}, which would narrow {self}")
    order, axes = real_number(ord), reduce_into(self, dims, keep_dims, out, name="dims")
    return lambda: out.set(vector_norm(self.values, order, axes, keep_dims))


@operator("Renorm", "renorm", FLOATS, in_place=True, scratch=True)
def renorm(self: Input, p: Number, dim: int, max_norm: Number, out: Output) -> Compute:
    order, limit, axis = real_number(p), real_number(max_norm), self.axis(dim)
    require(self.rank >= 2, f"{self} has {self.rank} axes, but must have at least 2")
    require(order >= 0, f"{p} is {order}, but must not be negative")
    require(limit >= 0, f"{max_norm} is {limit}, but must not be negative")
    out.expect(self.shape, self.dtype)
    others = tuple(each for each in range(self.rank) if each != axis)

    def compute() -> None:
        values = self.values
        norms = vector_norm(values, order, others, keep=True)
        out.set(values * np.where(norms > limit, limit / (norms + 1e-7), 1))

    return compute
