"""Pools, which take the mean or the greatest element of each window."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import DOUBLE, FLOATS, INDICES, DataType
from foothill.operators.descriptors import Array, row_major_strides
from foothill.operators.families.layer_checks import require_alike, require_channels_first, store
from foothill.operators.families.resampling import Taps, resample
from foothill.operators.families.windows import Slide, counts, per_axis, require_cube_math_type
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Compute, Int8, Ints, operator

_D = DataType
_Tensor = TypeVar("_Tensor", Input, Output)


class _Spans(NamedTuple):
    """The windows along one axis. They may reach into the padding, at places below 0 or from `length` on."""

    length: int
    starts: Array
    stops: Array

    def places(self) -> tuple[Array, Array]:
        """A row for each window, filled up with its last place; and which of the places are no such filling."""
        starts, stops = self.starts.clip(min=0)[:, None], self.stops.clip(max=self.length)[:, None]
        places = starts + np.arange((stops - starts).max(initial=1))
        return np.minimum(places, stops - 1), places < stops


class _Pool(NamedTuple):
    source: Input
    lengths: Shape  # of the pooled axes, in the result
    spans: Callable[[], list[_Spans]]  # made only after the result's shape has been checked

    @property
    def shape(self) -> Shape:
        return *self.source.shape[: -len(self.lengths)], *self.lengths

    def require_result(self, operand: Operand) -> None:
        operand.require_dtype(self.source.dtype)
        operand.require_shape(self.shape)


def _pooled_lengths(x: Input, rank: int) -> Shape:
    x.require_rank(rank + 1, rank + 2)
    require_channels_first(x)
    require(min(x.shape[-rank:]) > 0, f"{x} has the shape {list(x.shape)}, which leaves nothing to pool")
    return x.shape[-rank:]


def _over(x: Input, slides: list[Slide]) -> _Pool:
    def spans(slide: Slide) -> _Spans:
        starts = np.arange(slide.count) * slide.stride - slide.before
        return _Spans(slide.length, starts, np.minimum(starts + slide.kernel, slide.length + slide.after))

    return _Pool(x, counts(slides), lambda: list(map(spans, slides)))


def _sliding(x: Input, rank: int, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, dilation: Ints = ()) -> _Pool:
    kernel = per_axis("kernelSize", kernel, rank)
    stride, padding = per_axis("stride", stride, rank, default=kernel), per_axis("padding", padding, rank, least=0)
    require(set(dilation) <= {1}, f"`dilation` is {list(dilation)}, but may only be 1")
    fits = all(2 * pad <= size for pad, size in zip(padding, kernel, strict=True))
    require(fits, f"`padding` is {list(padding)}, which is more than half of `kernelSize` {list(kernel)}")
    axes = zip(_pooled_lengths(x, rank), kernel, stride, padding, padding, strict=True)
    return _over(x, [Slide(*each, ceil=ceil) for each in axes])


def _adaptive(x: Input, rank: int, lengths: Ints) -> _Pool:
    def spans(length: int, count: int) -> _Spans:
        edges = np.arange(count + 1) * length
        return _Spans(length, edges[:-1] // count, -(-edges[1:] // count))

    sources, lengths = _pooled_lengths(x, rank), per_axis("outputSize", lengths, rank, least=0)
    return _Pool(x, lengths, lambda: list(map(spans, sources, lengths)))


def _average(
    pool: _Pool, out: Output, gradient: Input | None = None, *, with_padding: bool = False, divisor: int = 0
) -> Compute:
    """With `gradient`, it runs backward."""

    def taps(spans: _Spans) -> Taps:
        places, real = spans.places()
        sizes = spans.stops - spans.starts if with_padding else real.sum(1)
        return Taps(spans.length, places, real if divisor else real / sizes[:, None])

    def compute() -> None:
        x = (gradient or pool.source).values
        out.set(resample(x, map(taps, pool.spans()), backward=bool(gradient)) / (divisor or 1))

    pool.require_result(gradient or out)
    if gradient:
        require_alike(pool.source, out)
        pool.source.leave_alone()
    return compute


def _maximum(pool: _Pool, out: Output, indices: Callable[[], Output] | None = None) -> Compute:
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


def _indexed_maximum(pool: _Pool, out: Output, indices: Output) -> Compute:
    indices.require_shape(pool.shape)
    return _maximum(pool, out, lambda: indices)


def _unpool(pool: _Pool, gradient: Input, indices: Callable[[int], Array], out: Output) -> Compute:
    """`indices` is given their bound."""
    pool.require_result(gradient)
    require_alike(pool.source, out)
    pool.source.leave_alone()
    outer, plane = out.shape[: -len(pool.lengths)], math.prod(out.shape[-len(pool.lengths) :])

    def compute() -> None:
        firsts = np.arange(math.prod(outer)).reshape(*outer, *[1] * len(pool.lengths)) * plane
        store((out, np.bincount((firsts + indices(plane)).ravel(), gradient.values.ravel(), out.size)))

    return compute


@operator("AvgPool2d", "avgpool2d", FLOATS, scratch=True)
def average_pool_2d(
    self: Input,
    kernel_size: Ints,
    strides: Ints,
    paddings: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int,
    cube_math_type: Int8,
    out: Output,
) -> Compute:
    require_cube_math_type(cube_math_type)
    pool = _sliding(self, 2, kernel_size, strides, paddings, ceil_mode)
    return _average(pool, out, with_padding=count_include_pad, divisor=divisor_override)


@operator("AvgPool2dBackward", "avgpool2d_backward", FLOATS, scratch=True)
def average_pool_2d_backward(
    grad_output: Input,
    self: Input,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int,
    cube_math_type: Int8,
    grad_input: Output,
) -> Compute:
    require_cube_math_type(cube_math_type)
    pool = _sliding(self, 2, kernel_size, stride, padding, ceil_mode)
    return _average(pool, grad_input, grad_output, with_padding=count_include_pad, divisor=divisor_override)


@operator("AvgPool3d", "avgpool3d", FLOATS, scratch=True)
def average_pool_3d(
    self: Input,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int,
    out: Output,
) -> Compute:
    pool = _sliding(self, 3, kernel_size, stride, padding, ceil_mode)
    return _average(pool, out, with_padding=count_include_pad, divisor=divisor_override)


@operator("AvgPool3dBackward", "avgpool3d_backward", FLOATS, scratch=True)
def average_pool_3d_backward(
    grad_output: Input,
    self: Input,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int,
    output: Output,
) -> Compute:
    pool = _sliding(self, 3, kernel_size, stride, padding, ceil_mode)
    return _average(pool, output, grad_output, with_padding=count_include_pad, divisor=divisor_override)


def _declare_adaptive(rank: int, maximum_dtypes: frozenset[DataType], index_dtype: DataType) -> None:
    def pool_of(x: Input, gradient: Input) -> _Pool:
        gradient.require_rank(x.rank)
        return _adaptive(x, rank, gradient.shape[-rank:])

    @operator(f"AdaptiveAvgPool{rank}d", f"adaptive_avg_pool{rank}d", FLOATS, scratch=True)
    def average(self: Input, output_size: Ints, out: Output) -> Compute:
        return _average(_adaptive(self, rank, output_size), out)

    @operator(f"AdaptiveAvgPool{rank}dBackward", f"adaptive_avg_pool{rank}d_backward", FLOATS, scratch=True)
    def average_backward(grad_output: Input, self: Input, out: Output) -> Compute:
        return _average(pool_of(self, grad_output), out, grad_output)

    @operator(f"AdaptiveMaxPool{rank}d", f"adaptive_max_pool{rank}d", maximum_dtypes, scratch=True)
    def maximum(self: Input, output_size: Ints, output_out: Output, indices_out: Output) -> Compute:
        indices_out.require_dtype(index_dtype)
        return _indexed_maximum(_adaptive(self, rank, output_size), output_out, indices_out)

    @operator(f"AdaptiveMaxPool{rank}dBackward", f"adaptive_max_pool{rank}d_backward", FLOATS, **_INDEXED)
    def maximum_backward(grad_output: Input, self: Input, indices: Input, grad_input: Output) -> Compute:
        indices.require_shape(grad_output.shape)
        return _unpool(pool_of(self, grad_output), grad_output, indices.indices, grad_input)


def _declare_indexed(name: str, header: str, rank: int) -> None:
    @operator(name, header, FLOATS, **_INDEXED)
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
        return _indexed_maximum(_sliding(self, rank, kernel_size, stride, padding, ceil_mode, dilation), out, indices)

    @operator(f"{name}Backward", f"{header}_backward", FLOATS, **_INDEXED)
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
        pool = _sliding(self, rank, kernel_size, stride, padding, ceil_mode, dilation)
        return _unpool(pool, grad_output, indices.indices, grad_input)


_INDEXED: dict[str, Any] = {"other_dtypes": {"indices": INDICES}, "scratch": True}
_declare_adaptive(2, FLOATS | DOUBLE, _D.INT64)
_declare_adaptive(3, FLOATS, _D.INT32)
_declare_indexed("MaxPool2dWithIndices", "max_pool2d_with_indices", 2)
_declare_indexed("MaxPool3dWithArgmax", "max_pool3d_with_argmax", 3)


def _require_mask(mask: Operand, pool: _Pool, kernel: Ints) -> bool:
    """Whether the mask has room for the indices. A window of one element has no such room, and needs none."""
    window = math.prod(per_axis("kernelSize", kernel, 2))
    mask.require_shape((*pool.shape[:-2], window, (-(-math.prod(pool.lengths) // 16) + 1) * 32))
    require(mask.view.is_contiguous or not mask.size, f"{mask} must be contiguous")
    return window > 1


def _indices_in(mask: _Tensor, shape: Shape) -> _Tensor:
    """On Atlas A2 the mask is only a buffer, which begins with the indices as int32."""
    view = mask.view.changed(dtype=_D.INT32, shape=shape, strides=row_major_strides(shape))
    return type(mask)(mask.name, view.changed(address=mask.view.first, offset=0))


@operator("MaxPool2dWithMask", "max_pool2d_with_indices", FLOATS, other_dtypes={"indices": {_D.INT8}}, scratch=True)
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
    pool = _sliding(self, 2, kernel_size, stride, padding, ceil_mode, dilation)
    has_room = _require_mask(indices, pool, kernel_size)
    return _maximum(pool, out, (lambda: _indices_in(indices, pool.shape)) if has_room else None)


@operator(
    "MaxPool2dWithMaskBackward",
    "max_pool2d_with_indices_backward",
    FLOATS,
    other_dtypes={"indices": {_D.INT8}},
    scratch=True,
)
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
    pool = _sliding(self, 2, kernel_size, stride, padding, ceil_mode, dilation)
    if _require_mask(indices, pool, kernel_size):
        return _unpool(pool, grad_output, lambda bound: _indices_in(indices, pool.shape).indices(bound), grad_input)
    return _average(pool, grad_input, grad_output)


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
    axes = zip(_pooled_lengths(self, 2), kernel, strides, pads[:2], pads[2:], strict=True)
    slides = [Slide(*each, ceil=bool(ceil_mode)) for each in axes]
    for slide in slides:
        require(slide.before + slide.after <= slide.kernel, f"`pads` {list(pads)} exceed `kernelShape` {list(kernel)}")
        if slide.kernel in (slide.before, slide.after):
            raise unsupported("`pads` that fill a whole window")
    return _maximum(_over(self, slides), out)


def _declare_global(name: str, header: str, dtypes: frozenset[DataType], reduce: Callable[..., Any]) -> None:
    @operator(name, header, dtypes, scratch=True)
    def pool(self: Input, out: Output) -> Compute:
        self.require_rank(*range(4, 9))
        require(min(self.shape[2:]) > 0, f"{self} has the shape {list(self.shape)}, which leaves nothing to pool")
        out.expect((*self.shape[:2], *[1] * (self.rank - 2)), self.dtype)
        return lambda: out.set(reduce(self.values, tuple(range(2, self.rank)), keepdims=True))


_declare_global("GlobalAveragePool", "global_average_pool", FLOATS | DOUBLE, np.mean)
_declare_global("GlobalMaxPool", "global_max_pool", FLOATS - {_D.BF16} | DOUBLE, np.max)
