"""Softmax, its logarithm and its gradient. Only the elements that are `counted` enter a maximum or a sum."""

from typing import Any

import numpy as np

from foothill.formulas import Array


def exponentials(x: Array, axis: int, counted: Any = ...) -> tuple[Any, Any, Any]:
    """Of the distances from the maxima, so that none overflows; with their sums, and those maxima."""
    maxima = x[counted].max(axis, keepdims=True, initial=-np.inf)
    powers = np.exp(x - maxima)
    return powers, powers[counted].sum(axis, keepdims=True), maxima


def probabilities(x: Array, axis: int) -> Any:
    powers, sums, _ = exponentials(x, axis)
    return powers / sums


def log_probabilities(x: Array, axis: int) -> Any:
    _, sums, maxima = exponentials(x, axis)
    return x - maxima - np.log(sums)


def through_softmax(gradient: Array, y: Array, axis: int, counted: Any = ...) -> Any:
    """The gradient of the input, from that of the result `y`."""
    return y * (gradient - (gradient * y)[counted].sum(axis, keepdims=True))
