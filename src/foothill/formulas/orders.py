"""Sorting. It is stable in both directions, and NaN is the largest value."""

import numpy as np

from foothill.formulas import Array


def sorted_order(values: Array, axis: int, descending: bool = False) -> Array:
    if not descending:
        return np.argsort(values, axis, "stable")
    from_the_end = np.flip(np.argsort(np.flip(values, axis), axis, "stable"), axis)  # so that equals keep their order
    return np.asarray(values.shape[axis] - 1 - from_the_end)
