"""What the operators that move elements share: shapes and subscripts along one axis, and partial updates."""

from typing import Any

import numpy as np

from foothill.operators.datatype import BOOLEAN, COMPLEXES, EVERYTHING, FLOATS, INDICES, NUMBERS, DataType, widened
from foothill.operators.descriptors import Array
from foothill.operators.operands import Input, Operand, Output, Shape, cast, require

Key = tuple[Any, ...]  # a NumPy subscript

# The types of most operators that have no fallback on the AI CPU.
CORE_TYPES = FLOATS | INDICES | BOOLEAN | {DataType.INT8, DataType.UINT8}
NON_COMPLEX = NUMBERS - COMPLEXES
ANY_INDEX = {"index": EVERYTHING}  # an empty one may be of any type, so `require_within` checks the others


def with_axis(shape: Shape, axis: int, *lengths: int) -> Shape:
    """The shape with one axis replaced by any number of others."""
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def along(axis: int, subscript: Any) -> Key:
    return (*[slice(None)] * axis, subscript)


def require_within(index: Input, tensor: Operand, free_axis: int | None = None) -> None:
    """Each element of `index` has a counterpart in `tensor`, except along one axis. An empty one always fits."""
    if index.size:
        index.require_dtype(*sorted(INDICES))
    inner, outer = index.shape or (1,), tensor.shape or (1,)
    fits = len(inner) == len(outer) and all(at == free_axis or inner[at] <= outer[at] for at in range(len(inner)))
    message = f"{index} has the shape {list(index.shape)}, which does not fit into {tensor} {list(tensor.shape)}"
    require(fits or not index.size, message)


def element_key(tensor: Operand, axis: int, index: Input, *, negative: bool = False) -> Key:
    """Each element of `index` names the one of `tensor` at its own position, but with its value along `axis`."""
    positions = np.atleast_1d(index.indices((tensor.shape or (1,))[axis], negative=negative))
    key: list[Array] = list(np.indices(positions.shape, sparse=True))
    key[axis] = positions
    return tuple(key)


def update(source: Input, out: Output, key: Key, values: Array, combine: np.ufunc | None = None) -> None:
    """Stores `source`, with `values` in place of the elements at `key` or combined with them.

    A tensor of rank 0 counts as having one axis.
    """
    if combine is None:
        values = cast(values, out.dtype).copy()  # they may lie in `out`
        out.set(source.array)  # costs nothing in place
        np.atleast_1d(out.array)[key] = values
    else:
        result = np.array(source.values, ndmin=1)
        combine.at(result, key, cast(values, widened(out.dtype)))
        out.set(result.reshape(out.shape))
