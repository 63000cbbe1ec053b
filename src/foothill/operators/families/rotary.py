"""Rotary position embedding."""

import numpy as np

from foothill.operators.datatype import FLOATS
from foothill.operators.descriptors import Array
from foothill.operators.inference import require_broadcasts_to
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_HALF, _INTERLEAVE, _QUARTER, _INTERLEAVE_HALF = range(4)
_MAX_WIDTH = 1024


def _pairs(width: int, mode: int) -> tuple[Array, Array]:
    """Where along the last axis the first and the second element of each rotated pair are."""
    positions = np.arange(width)
    distance = {_INTERLEAVE: 1, _QUARTER: width // 4}.get(mode, width // 2)
    is_second = positions // max(distance, 1) % 2 == 1
    return positions[~is_second], positions[is_second]


def _turned(values: Array, mode: int) -> Array:
    """Each pair, rotated by a quarter turn."""
    first, second = _pairs(values.shape[-1], mode)
    turned = np.empty_like(values)
    turned[..., first], turned[..., second] = -values[..., second], values[..., first]
    return turned


def _order(width: int, mode: int) -> Array:
    """The last mode first moves the even elements to the front."""
    return np.concatenate(_pairs(width, _INTERLEAVE)) if mode == _INTERLEAVE_HALF else np.arange(width)


def _check(x: Input, cos: Input, sin: Input, mode: int) -> None:
    require(_HALF <= mode <= _INTERLEAVE_HALF, f"`mode` is {mode}, but must be from 0 to 3")
    for each in x, cos, sin:
        each.require_dtype(x.dtype)
        each.require_rank(4)
    width, step = x.shape[-1], 4 if mode == _QUARTER else 2
    message = f"the last axis of {x} has {width} elements, but must have a multiple of {step} up to {_MAX_WIDTH}"
    require(width % step == 0 and width <= _MAX_WIDTH, message)
    cos.require_shape((*cos.shape[:-1], width))
    require_broadcasts_to(cos, x.shape)
    sin.require_shape(cos.shape)


@operator("RotaryPositionEmbedding", "rotary_position_embedding", FLOATS)
def rotary_position_embedding(x: Input, cos: Input, sin: Input, mode: int, out: Output) -> Compute:
    _check(x, cos, sin, mode)
    out.expect(x.shape, x.dtype)

    def compute() -> None:
        values = x.values[..., _order(x.shape[-1], mode)]
        out.set(values * cos.values + _turned(values, mode) * sin.values)

    return compute


@operator("RotaryPositionEmbeddingGrad", "rotary_position_embedding_grad", FLOATS, generated=True)
def rotary_position_embedding_grad(
    dy: Input,
    cos: Input,
    sin: Input,
    x_optional: Input | None,
    mode: int,
    dx_out: Output,
    dcos_out: Output,
    dsin_out: Output,
) -> Compute:
    _check(dy, cos, sin, mode)
    dx_out.expect(dy.shape, dy.dtype)
    if x_optional is not None:
        x_optional.require_dtype(dy.dtype)
        x_optional.require_shape(dy.shape)
        dcos_out.expect(cos.shape, dy.dtype)
        dsin_out.expect(cos.shape, dy.dtype)
    else:
        dcos_out.leave_alone()
        dsin_out.leave_alone()
    shared = tuple(axis for axis, length in enumerate(cos.shape) if length == 1)

    def compute() -> None:
        gradient, order = dy.values, _order(dy.shape[-1], mode)
        dx = gradient * cos.values - _turned(gradient * sin.values, mode)
        if x_optional is not None:
            values = x_optional.values[..., order]
            dcos_out.set((gradient * values).sum(shared, keepdims=True))
            dsin_out.set((gradient * _turned(values, mode)).sum(shared, keepdims=True))
        dx_out.set(dx[..., np.argsort(order)])

    return compute
