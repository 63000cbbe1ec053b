"""The arithmetic that all normalizations share. `rstd` is the reciprocal of the standard deviation.

A `share` is the weight of each element in an average, where padding keeps that from being one over their number.
"""

from typing import Any

import numpy as np

from foothill.formulas import Array

Axes = tuple[int, ...]


def average(x: Array, axes: Axes, share: float | None = None) -> Any:
    return x.mean(axes, keepdims=True) if share is None else x.sum(axes, keepdims=True) * share


def mean_and_variance(x: Array, axes: Axes, share: float | None = None) -> tuple[Any, Any]:
    mean = average(x, axes, share)
    return mean, average(np.square(x - mean), axes, share)


def reciprocal_root(variance: Array, eps: float) -> Any:
    return 1 / np.sqrt(variance + eps)


def reciprocal_rms(x: Array, axes: Axes, eps: float, share: float | None = None) -> Any:
    return reciprocal_root(average(np.square(x), axes, share), eps)


def standardize(x: Array, axes: Axes, eps: float) -> tuple[Any, Any, Any]:
    """With the mean and the rstd that it took."""
    mean, variance = mean_and_variance(x, axes)
    rstd = reciprocal_root(variance, eps)
    return (x - mean) * rstd, mean, rstd


def through_standardizing(gradient: Array, standard: Array, rstd: Array, axes: Axes, share: float | None = None) -> Any:
    """The gradient of the input, from that of its standardized form."""
    along_variance = standard * average(gradient * standard, axes, share)
    return rstd * (gradient - average(gradient, axes, share) - along_variance)
