"""Functions of numbers that NumPy lacks, or defines differently."""

from typing import Any

import numpy as np

from foothill.formulas import Array


def sign(values: Array) -> Any:
    """As in PyTorch, that of NaN is 0."""
    return np.sign(values) if values.dtype.kind == "c" else np.subtract(values > 0, values < 0, dtype=np.int8)


def fraction(values: Array) -> Any:
    return values - (np.trunc(values) if values.dtype.kind == "f" else values)


def power(base: Any, exponent: Any) -> Any:
    if (dtype := np.result_type(base, exponent)).kind != "i":
        if dtype.kind == "f" and np.ndim(exponent) == 0 and exponent in (2, 3):  # as PyTorch does, and far faster
            base = np.asarray(base, dtype)
            return base * base if exponent == 2 else base * base * base
        return np.power(base, exponent)
    # NumPy refuses negative powers of integers. As in PyTorch, all but those of 1 and -1 truncate to 0.
    negative = exponent < 0
    powers = np.power(base, np.where(negative, exponent & 1, exponent))
    return np.where(negative & (np.abs(base) != 1), 0, powers)
