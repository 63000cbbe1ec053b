"""Activation functions and their slopes, on arrays."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from foothill.formulas import Array

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805
_CUBIC = 0.044715
_STEEPNESS = math.sqrt(8 / math.pi)


class Curve(NamedTuple):
    value: Callable[[Array], Any]
    slope: Callable[[Array], Any]


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def softplus(x: Array) -> Any:
    return np.logaddexp(x, 0)


def elu(x: Array, alpha: Any, scale: Any, input_scale: Any) -> Any:
    return scale * np.where(x > 0, x, alpha * np.expm1(x * input_scale))


def swish(beta: float) -> Curve:
    def slope(x: Array) -> Any:
        gate = sigmoid(beta * x)
        return gate * (1 + beta * x * (1 - gate))

    return Curve(lambda x: x * sigmoid(beta * x), slope)


def _normal_distribution(x: Array) -> Any:
    from scipy.special import ndtr

    return ndtr(x)


def _nearly_normal_distribution(x: Array) -> Any:
    return sigmoid(_STEEPNESS * x * (1 + _CUBIC * x * x))


def _tanh_gelu_slope(x: Array) -> Any:
    gate = _nearly_normal_distribution(x)
    return gate + gate * (1 - gate) * x * _STEEPNESS * (1 + 3 * _CUBIC * x * x)


def _mish_slope(x: Array) -> Any:
    gate = np.tanh(softplus(x))
    return gate + x * sigmoid(x) * (1 - gate * gate)


SIGMOID = Curve(sigmoid, lambda x: sigmoid(x) * sigmoid(-x))
SILU = swish(1)
FAST_GELU = swish(1.702)
MISH = Curve(lambda x: x * np.tanh(softplus(x)), _mish_slope)
TANH_GELU = Curve(lambda x: x * _nearly_normal_distribution(x), _tanh_gelu_slope)
EXACT_GELU = Curve(
    lambda x: x * _normal_distribution(x),
    lambda x: _normal_distribution(x) + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi),
)
# By the attribute `approximate`, which is a number for some operators and a word for others.
GELUS_BY_NUMBER = {0: EXACT_GELU, 1: TANH_GELU}
GELUS_BY_NAME = {"none": EXACT_GELU, "tanh": TANH_GELU}
