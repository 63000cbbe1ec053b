"""Convolutions, as matrix products. A transposed one is the gradient of an ordinary one, and the other way round."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS
from foothill.operators.descriptors import Array
from foothill.operators.families.channels import affine, all_but_channels, per_channel
from foothill.operators.families.cube import CubeMath
from foothill.operators.families.layer_checks import masked, require_channels_first, require_size, store
from foothill.operators.families.weight_layouts import FORMAT_Z, from_filter_tiles
from foothill.operators.families.windows import Slide, counts, per_axis
from foothill.operators.inference import promoted
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Bools, Compute, Int8, Int32, Ints, operator

_MAX_PADDING_ELEMENTS = 1 << 28


class _Filter:
    """An ordinary convolution, from a tensor of `source` shape to one of `target` shape. Each method omits one."""

    def __init__(self, batch: int, weight: Shape, groups: int, slides: list[Slide], lengths: Shape) -> None:
        self.source = (batch, weight[1] * groups, *(each.length for each in slides))
        self.target = (batch, weight[0], *lengths)
        self._weight, self._slides = weight, slides
        self._padded = (*self.source[:2], *(each.before + each.length + each.after for each in slides))
        self._inside: Any = (..., *(slice(each.before, each.before + each.length) for each in slides))
        rows, depth, positions = weight[0] // groups, math.prod(weight[1:]), math.prod(lengths)
        self._weight_matrices = (groups, rows, depth)
        self._column_matrices = (batch, groups, depth, positions)
        self._target_matrices = (batch, groups, rows, positions)
        if math.prod(self._padded) - math.prod(self.source) > _MAX_PADDING_ELEMENTS:
            raise unsupported(f"`padding` that makes a tensor of the shape {list(self._padded)}")

    def to_target(self, source: Array, weight: Array) -> Any:
        return (weight.reshape(self._weight_matrices) @ self._columns(source)).reshape(self.target)

    def to_weight(self, source: Array, target: Array) -> Any:
        return (target.reshape(self._target_matrices) @ self._columns(source).mT).sum(0).reshape(self._weight)

    def to_source(self, target: Array, weight: Array) -> Any:
        columns = weight.reshape(self._weight_matrices).mT @ target.reshape(self._target_matrices)
        columns = columns.reshape(*self.source[:2], *self._weight[2:], *self.target[2:])
        padded = np.zeros(self._padded, columns.dtype)
        windows = self._windows(padded)
        for tap in np.ndindex(self._weight[2:]):  # the windows overlap, but the elements of one tap do not
            windows[(slice(None), slice(None), *tap)] += columns[(slice(None), slice(None), *tap)]
        return padded[self._inside]

    def _columns(self, source: Array) -> Array:
        padded = np.zeros(self._padded, source.dtype)
        padded[self._inside] = source
        return self._windows(padded).reshape(self._column_matrices)

    def _windows(self, padded: Array) -> Array:
        """A view by sample, channel, place in the kernel and place in the target."""
        slides, axes = self._slides, tuple(range(2, padded.ndim))
        starts = tuple(length - each.reach + 1 for length, each in zip(padded.shape[2:], slides, strict=True))
        taps = (slice(None, None, each.dilation) for each in slides)
        places = (slice(0, n * each.stride, each.stride) for n, each in zip(self.target[2:], slides, strict=True))
        return sliding_window_view(padded, starts, axes, writeable=True)[(..., *taps, *places)]  # type: ignore


def _rounding(cube_math_type: int, *factors: Input) -> Callable[[Array], Array]:
    chip = factors[0].chip
    return partial(CubeMath.effective(cube_math_type, promoted(*factors), chip).round, chip=chip)


def _reader(weight: Input, transposed: bool, groups: int) -> Callable[[], Array]:
    return from_filter_tiles(weight, transposed, groups) if weight.view.format == FORMAT_Z else lambda: weight.values


def _padding(padding: Ints, rank: int) -> list[tuple[int, int]]:
    """Before and after each axis."""
    if len(padding) == 2 * rank:
        both = per_axis("padding", padding, 2 * rank, least=0)
        return list(zip(both[::2], both[1::2], strict=True))
    return [(each, each) for each in per_axis("padding", padding, rank, least=0)]


def _filter(
    x: Input, weight: Input, stride: Ints, padding: Ints, dilation: Ints, output_padding: Ints | None, groups: int
) -> _Filter:
    """With `output_padding` the convolution is transposed, and `x` is the filter's target."""
    x.require_rank(3, 4, 5)
    weight.require_rank(x.rank)
    require_channels_first(x)
    require_channels_first(weight)
    rank, kernel = x.rank - 2, weight.shape[2:]
    require(min(kernel) > 0, f"{weight} has the shape {list(weight.shape)}, whose kernel is empty")
    require(groups > 0 and weight.shape[0] % groups == 0, f"`groups` is {groups}, for {weight} {list(weight.shape)}")
    channels = weight.shape[1] * groups if output_padding is None else weight.shape[0]
    require(x.shape[1] == channels, f"{x} has {x.shape[1]} channels, but {weight} and `groups` call for {channels}")
    stride, dilation = per_axis("stride", stride, rank), per_axis("dilation", dilation, rank)
    axes = zip(x.shape[2:], kernel, stride, _padding(padding, rank), dilation, strict=True)
    slides = [Slide(length, taps, step, *pads, gap) for length, taps, step, pads, gap in axes]
    if output_padding is None:
        return _Filter(x.shape[0], weight.shape, groups, slides, counts(slides))
    extras = per_axis("outputPadding", output_padding, rank, least=0, default=(0,))
    return _Filter(x.shape[0], weight.shape, groups, list(map(_reversed, slides, extras)), x.shape[2:])


def _reversed(slide: Slide, extra: int) -> Slide:
    """The slide that has as many windows as this one has elements."""
    require(extra < max(slide.stride, slide.dilation), "`outputPadding` must be less than `stride` or `dilation`")
    length = (slide.length - 1) * slide.stride + slide.reach + extra - slide.before - slide.after
    require(slide.length > 0 and length > 0, f"`input` and `padding` leave the result an axis of length {length}")
    return Slide(length, slide.kernel, slide.stride, slide.before, slide.after, slide.dilation)


@operator("Convolution", "convolution", FLOATS, scratch=True)
def convolution(
    input: Input,
    weight: Input,
    bias: Input | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints | None,
    groups: int,
    output: Output,
    cube_math_type: Int8,
) -> Compute:
    rounded = _rounding(cube_math_type, input, weight)
    conv = _filter(input, weight, stride, padding, dilation, (output_padding or ()) if transposed else None, groups)
    shape, apply = (conv.source, conv.to_source) if transposed else (conv.target, conv.to_target)
    output.expect(shape, cast_from=promoted(input, weight))
    require_size(shape[1], bias)
    read_weight = _reader(weight, transposed, groups)

    def compute() -> None:
        product = apply(rounded(input.values), rounded(read_weight()))
        output.set(affine(product, None, bias, per_channel(output)))

    return compute


@operator("ConvDepthwise2d", "convolution", FLOATS, scratch=True)
def depthwise_convolution(
    self: Input,
    weight: Input,
    kernel_size: Ints,
    bias: Input | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    out: Output,
    cube_math_type: Int8,
) -> Compute:
    self.require_rank(4)
    weight.require_shape((*weight.shape[:1], 1, *per_axis("kernelSize", kernel_size, 2)))
    return convolution(self, weight, bias, stride, padding, dilation, False, None, self.shape[1], out, cube_math_type)


@operator("ConvolutionBackward", "convolution_backward", FLOATS, scratch=True)
def convolution_backward(
    grad_output: Input,
    input: Input,
    weight: Input,
    bias_sizes: Ints | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints | None,
    groups: Int32,
    output_mask: Bools,
    cube_math_type: Int8,
    grad_input: Output | None,
    grad_weight: Output | None,
    grad_bias: Output | None,
) -> Compute:
    """`biasSizes` only repeats the shape of `gradBias`, and PyTorch passes [0] where there is no bias."""
    rounded = _rounding(cube_math_type, grad_output, input, weight)
    to_input, to_weight, to_bias = masked(output_mask, gradInput=grad_input, gradWeight=grad_weight, gradBias=grad_bias)
    conv = _filter(input, weight, stride, padding, dilation, (output_padding or ()) if transposed else None, groups)
    grad_output.require_shape(conv.source if transposed else conv.target)
    for output, shape in (to_input, input.shape), (to_weight, weight.shape), (to_bias, grad_output.shape[1:2]):
        if output:
            output.expect(shape, cast_from=promoted(grad_output, input, weight))
    input.is_read, weight.is_read = bool(to_weight), bool(to_input)
    read_weight = _reader(weight, transposed, groups)

    def compute() -> None:
        g = rounded(grad_output.values)
        store((to_bias, grad_output.values.sum(all_but_channels(grad_output))))
        if to_weight:
            x = rounded(input.values)
            to_weight.set(conv.to_weight(g, x) if transposed else conv.to_weight(x, g))
        if to_input:
            to_input.set((conv.to_target if transposed else conv.to_source)(g, rounded(read_weight())))

    return compute


def _from_time_major(weights: list[Operand], sequences: list[Operand]) -> None:
    """Gives them the views in which a convolution takes them."""
    for operands, order in (weights, (2, 1, 0)), (sequences, (1, 2, 0)):
        for each in operands:
            each.require_rank(3)
            shape, strides = (tuple(lengths[axis] for axis in order) for lengths in (each.shape, each.view.strides))
            each.view = each.view.changed(shape=shape, strides=strides)


@operator("ConvTbc", "convolution", FLOATS, scratch=True)
def time_major(self: Input, weight: Input, bias: Input, pad: int, output: Output, cube_math_type: Int8) -> Compute:
    """Sequences have the axes time, batch and channel; the weight has tap, input channel and output channel."""
    _from_time_major([weight], [self, output])
    return convolution(self, weight, bias, (1,), (pad,), (1,), False, None, 1, output, cube_math_type)


@operator("ConvTbcBackward", "convolution_backward", FLOATS, scratch=True)
def time_major_backward(
    self: Input,
    input: Input,
    weight: Input,
    bias: Input,
    pad: int,
    cube_math_type: Int8,
    grad_input: Output,
    grad_weight: Output,
    grad_bias: Output,
) -> Compute:
    _from_time_major([weight, grad_weight], [self, input, grad_input])
    bias.require_shape(weight.shape[:1])
    bias.leave_alone()
    attributes = (1,), (pad,), (1,), False, None, 1, (True, True, True), cube_math_type
    return convolution_backward(self, input, weight, None, *attributes, grad_input, grad_weight, grad_bias)
