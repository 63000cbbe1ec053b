"""The types and shapes of results."""

import functools
import itertools

from foothill.operators.datatype import Category, DataType, promote, spelled
from foothill.operators.operands import Number, Operand, Shape, invalid, require


def promoted(*operands: Operand | Number) -> DataType:
    """The common type of tensors. A scalar among them counts as one."""

    def combine(so_far: DataType, operand: Operand | Number) -> DataType:
        if (common := promote(so_far, operand.dtype)) is None:
            raise invalid(f"{operand} is {spelled(operand.dtype)}, which has no common type with {spelled(so_far)}")
        return common

    return functools.reduce(combine, operands, operands[0].dtype)


def floating(dtype: DataType) -> DataType:
    """The type in which a function such as sine takes `dtype`."""
    return dtype if dtype.category >= Category.FLOAT else DataType.FLOAT


def broadcast(*operands: Operand) -> Shape:
    if (shape := common_shape(*[operand.view.shape for operand in operands])) is None:
        parts = " and ".join(f"{operand} {list(operand.shape)}" for operand in operands)
        raise invalid(f"the shapes of {parts} do not broadcast")
    return shape


@functools.lru_cache(maxsize=1024)
def common_shape(*shapes: Shape) -> Shape | None:
    axes = [set(lengths) - {1} for lengths in itertools.zip_longest(*map(reversed, shapes), fillvalue=1)]
    fits = all(len(lengths) <= 1 for lengths in axes)
    return tuple(min(lengths, default=1) for lengths in reversed(axes)) if fits else None


def require_broadcasts_to(operand: Operand, shape: Shape) -> None:
    pairs = zip(reversed(operand.shape), reversed(shape), strict=False)
    fits = operand.rank <= len(shape) and all(length in (1, wanted) for length, wanted in pairs)
    require(fits, f"{operand} has the shape {list(operand.shape)}, which does not broadcast to {list(shape)}")


def reduced(shape: Shape, axes: Shape, keep: bool) -> Shape:
    return tuple(1 if axis in axes else length for axis, length in enumerate(shape) if keep or axis not in axes)
