"""What the operators that reduce axes share."""

import math

from foothill.operators.datatype import DataType, spelled
from foothill.operators.descriptors import Array
from foothill.operators.inference import reduced
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Ints


def reduce_into(
    source: Input, dims: Ints | None, keep: bool, *outs: Output, name: str = "dim", noop: bool = False
) -> Shape:
    """Checks the outputs' shapes, and gives the axes for NumPy. No `dims` means all axes, or with `noop` none."""
    axes = source.axes(dims, name) if dims else () if noop else tuple(range(source.rank))
    for out in outs:
        expect_shape(out, reduced(source.shape, axes, keep))
    return axes if source.rank else ()


def expect_shape(out: Output, shape: Shape) -> None:
    """A single number may be stored in a tensor of any rank."""
    if not out.size == math.prod(shape) == 1:
        out.expect(shape)


def require_elements(source: Input, axes: Shape) -> None:
    """For reductions without an identity, such as the maximum."""
    empty = [axis for axis in axes if not source.shape[axis]]
    require(not empty, f"{source} has the shape {list(source.shape)}, so there is nothing to choose from along {empty}")


def require_named_type(out: Output, dtype: DataType) -> None:
    require(out.dtype == dtype, f"{out} is {spelled(out.dtype)}, but `dtype` is {spelled(dtype)}")


def lanes(source: Input) -> Array:
    """Its values, with the one axis that a tensor of rank 0 counts as having."""
    return source.values.reshape(source.shape or (1,))
