"""Linear maps that treat each of the last axes by itself, as averaging and interpolation do.

Each is a sparse matrix for each axis, so that an infinity reaches only its neighbours. Its gradient is the transpose.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from foothill.operators.descriptors import Array

SHARPNESS = -0.75  # of the cubic kernel


class Taps(NamedTuple):
    """Along one axis: a row for each element of the result, with the places that it reads and their weights."""

    length: int  # of the source
    places: Array
    weights: Array


def cubic(d: Any, a: float = SHARPNESS) -> Any:
    """The weight of a pixel at a distance of at most 2."""
    return np.where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))


def resample(x: Array, taps_by_axis: Iterable[Taps], *, backward: bool = False) -> Any:
    from scipy.sparse import csr_array

    for axis, (length, places, weights) in enumerate(reversed(list(taps_by_axis)), 1):
        rows, columns = np.nonzero(weights)
        entries = weights[rows, columns].astype(x.dtype), (rows, places[rows, columns])
        matrix = csr_array(entries, shape=(len(places), length))
        moved = np.moveaxis(x, -axis, 0)
        product = (matrix.T if backward else matrix) @ moved.reshape(len(moved), math.prod(moved.shape[1:]))
        x = np.moveaxis(product.reshape(len(product), *moved.shape[1:]), 0, -axis)
    return x
