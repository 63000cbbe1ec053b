"""How the weights and biases of a layer line up with its input."""

from typing import Any

from foothill.operators.descriptors import Array
from foothill.operators.operands import Input, Operand, Shape


def affine(x: Array, weight: Input | None, bias: Input | None, shape: Shape) -> Any:
    """`shape` lines the parameters up with `x`."""
    scaled = x * weight.values.reshape(shape) if weight else x
    return scaled + bias.values.reshape(shape) if bias else scaled


def per_channel(x: Operand) -> Shape:
    """In which a vector broadcasts along the channels of `x`."""
    return x.shape[1], *[1] * (x.rank - 2)


def all_but_channels(x: Operand) -> Shape:
    return 0, *range(2, x.rank)
