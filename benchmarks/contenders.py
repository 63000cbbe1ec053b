"""Work that leaves its result in an array, on the card or in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import foothill
from benchmarks.measuring import Contender

Values = NDArray[Any]


def random(*shape: int, dtype: str = "float32", seed: int = 0) -> Values:
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def on_card(
    card: foothill.Card, queue: Callable[[], object], out: foothill.Array, expected: Values, tolerance: float = 0
) -> Contender:
    """From the launch until the host has waited for it. A finding raises."""

    def run() -> None:
        queue()
        card.synchronize()

    return Contender(run, lambda: agree(out.numpy(), expected, tolerance), lambda: out.__setitem__(..., np.nan))


def in_numpy(run: Callable[[], object], out: Values, expected: Values, tolerance: float = 0) -> Contender:
    return Contender(run, lambda: agree(out, expected, tolerance), lambda: out.fill(np.nan))


def agree(values: Values, expected: Values, tolerance: float) -> bool:
    """The tolerance is a share of the largest value."""
    return bool(np.abs(values - expected).max() <= tolerance * np.abs(expected).max())
