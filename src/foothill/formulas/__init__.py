"""Arithmetic on NumPy arrays, which aclnn's operators and Ascend C's high-level functions share."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


def special(name: str) -> Callable[..., Any]:
    """A function of scipy.special, which is slow to load."""

    def function(*arrays: Array) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*arrays)

    return function
