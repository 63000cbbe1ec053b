"""Rotary position embedding."""

import numpy as np

from foothill.operators.datatype import FLOATS, INDICES, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import chosen, require_alike
from foothill.operators.inference import require_broadcasts_to
from foothill.operators.operands import InOut, Input, Output, require
from foothill.operators.operator import Compute, Ints, operator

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


def _embedded(x: Array, cos: Array, sin: Array, mode: int) -> Array:
    values = x[..., _order(x.shape[-1], mode)]
    embedded: Array = values * cos + _turned(values, mode) * sin
    return embedded


def _check(x: Input, cos: Input, sin: Input, mode: int) -> None:
    require(_HALF <= mode <= _INTERLEAVE_HALF, f"`mode` is {mode}, but must be from 0 to 3")
    for each in x, cos, sin:
        each.require_dtype(x.dtype)
        each.require_rank(3, 4)
    width, step = x.shape[-1], 4 if mode == _QUARTER else 2
    message = f"the last axis of {x} has {width} elements, but must have a multiple of {step} up to {_MAX_WIDTH}"
    require(width % step == 0 and width <= _MAX_WIDTH, message)
    cos.require_shape((*cos.shape[:-1], width))
    cos.require_rank(x.rank)
    require_broadcasts_to(cos, x.shape)
    sin.require_shape(cos.shape)


@operator("RotaryPositionEmbedding", "rotary_position_embedding", FLOATS)
def rotary_position_embedding(x: Input, cos: Input, sin: Input, mode: int, out: Output) -> Compute:
    _check(x, cos, sin, mode)
    out.expect(x.shape, x.dtype)
    return lambda: out.set(_embedded(x.values, cos.values, sin.values, mode))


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


@operator("InterleaveRope", "interleave_rope", FLOATS - {DataType.FLOAT})
def interleave_rope(x: Input, cos: Input, sin: Input, out: Output) -> Compute:
    return rotary_position_embedding(x, cos, sin, _INTERLEAVE_HALF, out)


@operator("ApplyRotaryPosEmbV2", "apply_rotary_pos_emb_v2", FLOATS)
def rotate_in_place_v2(
    query_ref: InOut, key_ref: InOut, cos: Input, sin: Input, layout: int, rotary_mode: str
) -> Compute:
    mode = chosen("rotaryMode", rotary_mode, {"half": _HALF, "interleave": _INTERLEAVE, "quarter": _QUARTER})
    axes = chosen("layout", layout, {1: "BSND", 2: "SBND", 3: "BNSD", 4: "TND"})
    cos.require_rank(len(axes))
    require(cos.shape[axes.index("N")] == 1, f"{cos} must have one head as {axes}, but has the shape {list(cos.shape)}")
    query, key = (rotary_position_embedding(each, cos, sin, mode, each) for each in (query_ref, key_ref))
    return lambda: (query(), key())


@operator("ApplyRotaryPosEmb", "apply_rotary_pos_emb", FLOATS)
def rotate_in_place(query_ref: InOut, key_ref: InOut, cos: Input, sin: Input, layout: int) -> Compute:
    return rotate_in_place_v2(query_ref, key_ref, cos, sin, layout, "half")


def _rows_of_positions(positions: Input, sections: Ints, pairs: int, interleaved: bool) -> Array:
    """Which row of `positions` turns each pair. A picture's tokens have a row for each of time, height and width."""
    if not any(sections):
        positions.require_rank(1)
        return np.zeros(pairs, int)
    positions.require_shape((len(sections), positions.shape[-1]))
    require(min(sections) >= 0 and sum(sections) == pairs, f"`mropeSection` must add up to the cache's {pairs} pairs")
    if not interleaved:
        return np.repeat(np.arange(len(sections)), sections)
    turn, rows = np.divmod(np.arange(pairs), len(sections))
    return np.where(turn < np.take(sections, rows), rows, 0)


@operator("RopeWithSinCosCacheV2", "rope_with_sin_cos_cache_v2", FLOATS, other_dtypes={"positions": INDICES})
def rotate_by_cache_v2(
    positions: Input,
    query_in: Input,
    key_in: Input,
    cos_sin_cache: Input,
    mrope_section: Ints | None,
    head_size: int,
    is_neox_style: bool,
    cache_mode: int,
    query_out: Output,
    key_out: Output,
) -> Compute:
    positions.require_rank(1, 2)
    cos_sin_cache.require_rank(2)
    (length, width), tokens = cos_sin_cache.shape, positions.shape[-1]
    message = f"the rows of {cos_sin_cache} have {width} elements, but must have an even number up to `headSize`"
    require(0 < width <= head_size and width % 2 == 0, message)
    interleaved = chosen("cacheMode", cache_mode, {0: False, 1: True})
    rows = np.tile(_rows_of_positions(positions, mrope_section or (), width // 2, interleaved), 2)
    for x, out in (query_in, query_out), (key_in, key_out):
        x.require_dtype(cos_sin_cache.dtype)
        fits = x.rank == 2 and x.shape[0] == tokens and x.shape[1] % head_size == 0
        require(fits, f"{x} has the shape {list(x.shape)}, but must have whole heads for each of {tokens} tokens")
        require_alike(x, out)

    def compute() -> None:
        angles = cos_sin_cache.array[np.atleast_2d(positions.indices(length))[rows].T, np.arange(width)]
        halves = np.split(angles[:, None].astype(np.float32), 2, -1)
        cos, sin = (np.tile(each, 2) if is_neox_style else each.repeat(2, -1) for each in halves)
        for x, out in (query_in, query_out), (key_in, key_out):
            heads = x.array.astype(np.float32).reshape(tokens, x.shape[1] // head_size, head_size)
            heads[..., :width] = _embedded(heads[..., :width], cos, sin, _HALF if is_neox_style else _INTERLEAVE)
            out.set(heads.reshape(x.shape))

    return compute


@operator("RopeWithSinCosCache", "rope_with_sin_cos_cache", FLOATS, other_dtypes={"positions": INDICES})
def rotate_by_cache(
    positions: Input,
    query_in: Input,
    key_in: Input,
    cos_sin_cache: Input,
    mrope_section: Ints | None,
    head_size: int,
    is_neox_style: bool,
    query_out: Output,
    key_out: Output,
) -> Compute:
    return rotate_by_cache_v2(
        positions, query_in, key_in, cos_sin_cache, mrope_section, head_size, is_neox_style, 0, query_out, key_out
    )
