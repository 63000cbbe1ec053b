"""From floats to integers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.formulas import Array


def saturated(values: Array, dtype: Any, rounding: Callable[[Array], Any] = np.rint) -> Array:
    """To an integer type, or the nearer end of its range. NaN becomes 0."""
    limits = np.iinfo(dtype)
    wide = values.astype(np.float64) if limits.bits > 16 else values  # float32 cannot hold such limits
    result: Array = rounding(np.nan_to_num(wide)).clip(limits.min, limits.max).astype(limits.dtype)
    return result
