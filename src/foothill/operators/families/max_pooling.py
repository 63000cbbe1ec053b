"""Pools that take the greatest element of each window."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import DOUBLE, FLOATS, INDICES, DataType
from foothill.operators.descriptors import Array, row_major_strides
from foothill.operators.families.average_pooling import average
from foothill.operators.families.layer_checks import require_alike, store
from foothill.operators.families.pools import Pool, adaptive, adaptive_to, over, pooled_lengths, sliding, whole
from foothill.operators.families.windows import Slide, per_axis
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Compute, Ints, operator
from foothill.rounding import pieces

_D = DataType
_Tensor = TypeVar("_Tensor", Input, Output)
_INDEXED = {"indices": INDICES}
_MASKED = {"indices": {_D.INT8}}


def _maximum(pool: Pool, out: Output, indices: Callable[[], Output] | None = None) -> Compute:
    """An index counts through all pooled axes. The last is pooled first, so that the first of equals wins."""

    def compute() -> None:
        x, plane = pool.source.values, pool.source.shape[-len(pool.lengths) :]
        where: Any = np.broadcast_to(np.arange(math.prod(plane)).reshape(plane), x.shape)
        for axis, spans in zip(reversed(range(x.ndim)), reversed(pool.spans()), strict=False):
            places, _ = spans.places()
            best = x.take(places, axis).argmax(axis + 1)
            winners = places[:, 0].reshape(-1, *[1] * (x.ndim - axis - 1)) + best
            x, where = np.take_along_axis(x, winners, axis), np.take_along_axis(where, winners, axis)
        store((out, x), (indices() if indices else None, where))

    pool.require_result(out)
    return compute


def _indexed_maximum(pool: Pool, out: Output, indices: Output) -> Compute:
    indices.require_shape(pool.shape)
    return _maximum(pool, out, lambda: indices)


def _unpool(pool: Pool, gradient: Input, indices: Callable[[int], Array], out: Output) -> Compute:
    """`indices` is given their bound."""
    pool.require_result(gradient)
    require_alike(pool.source, out)
    pool.source.leave_alone()
    outer, plane = out.shape[: -len(pool.lengths)], math.prod(out.shape[-len(pool.lengths) :])

    def compute() -> None:
        firsts = np.arange(math.prod(outer)).reshape(*outer, *[1] * len(pool.lengths)) * plane
        store((out, np.bincount((firsts + indices(plane)).ravel(), gradient.values.ravel(), out.size)))

    return compute


def _declare_adaptive(rank: int, dtypes: frozenset[DataType], index_dtype: DataType) -> None:
    name, header = f"AdaptiveMaxPool{rank}d", f"adaptive_max_pool{rank}d"

    @operator(name, header, dtypes, scratch=True)
    def forward(self: Input, output_size: Ints, output_out: Output, indices_out: Output) -> Compute:
        indices_out.require_dtype(index_dtype)
        return _indexed_maximum(adaptive(self, rank, output_size), output_out, indices_out)

    @operator(f"{name}Backward", f"{header}_backward", FLOATS, other_dtypes=_INDEXED, scratch=True)
    def backward(grad_output: Input, self: Input, indices: Input, grad_input: Output) -> Compute:
        indices.require_shape(grad_output.shape)
        return _unpool(adaptive_to(self, rank, grad_output), grad_output, indices.indices, grad_input)


def _declare_indexed(name: str, header: str, rank: int) -> None:
    @operator(name, header, FLOATS, other_dtypes=_INDEXED, scratch=True)
    def forward(
        self: Input,
        kernel_size: Ints,
        stride: Ints,
        padding: Ints,
        dilation: Ints,
        ceil_mode: bool,
        out: Output,
        indices: Output,
    ) -> Compute:
        return _indexed_maximum(sliding(self, rank, kernel_size, stride, padding, ceil_mode, dilation), out, indices)

    @operator(f"{name}Backward", f"{header}_backward", FLOATS, other_dtypes=_INDEXED, scratch=True)
    def backward(
        grad_output: Input,
        self: Input,
        indices: Input,
        kernel_size: Ints,
        stride: Ints,
        padding: Ints,
        dilation: Ints,
        ceil_mode: bool,
        grad_input: Output,
    ) -> Compute:
        indices.require_shape(grad_output.shape)
        pool = sliding(self, rank, kernel_size, stride, padding, ceil_mode, dilation)
        return _unpool(pool, grad_output, indices.indices, grad_input)


_declare_adaptive(2, FLOATS | DOUBLE, _D.INT64)
_declare_adaptive(3, FLOATS, _D.INT32)
_declare_indexed("MaxPool2dWithIndices", "max_pool2d_with_indices", 2)
_declare_indexed("MaxPool3dWithArgmax", "max_pool3d_with_argmax", 3)


def _require_mask(mask: Operand, pool: Pool, kernel: Ints) -> bool:
    """Whether the mask has room for the indices. A window of one element has no such room, and needs none."""
    window = math.prod(per_axis("kernelSize", kernel, 2))
    mask.require_shape((*pool.shape[:-2], window, (pieces(math.prod(pool.lengths), 16) + 1) * 32))
    require(mask.view.is_contiguous or not mask.size, f"{mask} must be contiguous")
    return window > 1


def _indices_in(mask: _Tensor, shape: Shape) -> _Tensor:
    """On Atlas A2 the mask is only a buffer, which begins with the indices as int32."""
    view = mask.view.changed(dtype=_D.INT32, shape=shape, strides=row_major_strides(shape))
    return type(mask)(mask.name, view.changed(address=mask.view.first, offset=0))


@operator("MaxPool2dWithMask", "max_pool2d_with_indices", FLOATS, other_dtypes=_MASKED, scratch=True)
def max_pool_with_mask(
    self: Input,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
    out: Output,
    indices: Output,
) -> Compute:
    pool = sliding(self, 2, kernel_size, stride, padding, ceil_mode, dilation)
    has_room = _require_mask(indices, pool, kernel_size)
    return _maximum(pool, out, (lambda: _indices_in(indices, pool.shape)) if has_room else None)


@operator("MaxPool2dWithMaskBackward", "max_pool2d_with_indices_backward", FLOATS, other_dtypes=_MASKED, scratch=True)
def max_pool_with_mask_backward(
    grad_output: Input,
    self: Input,
    indices: Input,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
    grad_input: Output,
) -> Compute:
    pool = sliding(self, 2, kernel_size, stride, padding, ceil_mode, dilation)
    if _require_mask(indices, pool, kernel_size):
        return _unpool(pool, grad_output, lambda bound: _indices_in(indices, pool.shape).indices(bound), grad_input)
    return average(pool, grad_input, grad_output)


@operator("MaxPool", "max_pool", FLOATS - {_D.BF16}, scratch=True)
def max_pool(
    self: Input,
    kernel_shape: Ints,
    strides: Ints,
    auto_pad: int,
    pads: Ints,
    dilations: Ints,
    ceil_mode: int,
    out: Output,
) -> Compute:
    require(auto_pad == 0, f"`autoPad` is {auto_pad}, but may only be 0")
    require(set(dilations) <= {1}, f"`dilations` is {list(dilations)}, but may only be 1")
    kernel, strides = per_axis("kernelShape", kernel_shape, 2), per_axis("strides", strides, 2, default=(1,))
    pads = per_axis("pads", pads * 2 if len(pads) == 2 else pads, 4, least=0, default=(0,))  # top, left, bottom, right
    axes = zip(pooled_lengths(self, 2), kernel, strides, pads[:2], pads[2:], strict=True)
    slides = [Slide(*each, ceil=bool(ceil_mode)) for each in axes]
    for slide in slides:
        require(slide.before + slide.after <= slide.kernel, f"`pads` {list(pads)} exceed `kernelShape` {list(kernel)}")
        if slide.kernel in (slide.before, slide.after):
            raise unsupported("`pads` that fill a whole window")
    return _maximum(over(self, slides), out)


@operator("GlobalMaxPool", "global_max_pool", FLOATS - {_D.BF16} | DOUBLE, scratch=True)
def global_max_pool(self: Input, out: Output) -> Compute:
    return _maximum(whole(self), out)
