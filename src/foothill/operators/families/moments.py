"""The arithmetic that all normalizations share. `rstd` is the reciprocal of the standard deviation."""

from typing import Any

import numpy as np

from foothill.operators.descriptors import Array
from foothill.operators.operands import Input, Operand, Shape


def mean_and_variance(x: Array, axes: Shape) -> tuple[Any, Any]:
    mean = x.mean(axes, keepdims=True)
    return mean, np.square(x - mean).mean(axes, keepdims=True)


def reciprocal_root(variance: Array, eps: float) -> Any:
    return 1 / np.sqrt(variance + eps)


def standardize(x: Array, axes: Shape, eps: float) -> tuple[Any, Any, Any]:
    """With the mean and the rstd that it took."""
    mean, variance = mean_and_variance(x, axes)
    rstd = reciprocal_root(variance, eps)
    return (x - mean) * rstd, mean, rstd


def affine(x: Array, weight: Input | None, bias: Input | None, shape: Shape) -> Any:
    """`shape` lines the parameters up with `x`."""
    scaled = x * weight.values.reshape(shape) if weight else x
    return scaled + bias.values.reshape(shape) if bias else scaled


def through_standardizing(gradient: Array, standard: Array, rstd: Array, axes: Shape) -> Any:
    """The gradient of the input, from that of its standardized form."""
    along_variance = standard * (gradient * standard).mean(axes, keepdims=True)
    return rstd * (gradient - gradient.mean(axes, keepdims=True) - along_variance)


def per_channel(x: Operand) -> Shape:
    """In which a vector broadcasts along the channels of `x`."""
    return x.shape[1], *[1] * (x.rank - 2)


def all_but_channels(x: Operand) -> Shape:
    return 0, *range(2, x.rank)
