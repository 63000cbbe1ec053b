"""Operators that lay out a tensor's sliding windows side by side, or add them back together."""

import math

import numpy as np

from foothill.operators.datatype import FLOATS
from foothill.operators.descriptors import Array
from foothill.operators.families.positions import along, with_axis
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, Ints, operator


class _Patches:
    """The windows of a convolution over an image. A border of one pixel stands for all the padding."""

    def __init__(self, image: Shape, kernel: Ints, dilation: Ints, padding: Ints, stride: Ints) -> None:
        limits = ("kernelSize", kernel, 1), ("dilation", dilation, 1), ("padding", padding, 0), ("stride", stride, 1)
        for name, pair, least in limits:
            message = f"`{name}` is {list(pair)}, but must be 2 numbers of at least {least}"
            require(len(pair) == 2 and min(pair) >= least, message)
        self._axes = list(zip(image, kernel, dilation, padding, stride, strict=True))
        self._counts = [(n + 2 * pad - gap * (taps - 1) - 1) // step + 1 for n, taps, gap, pad, step in self._axes]
        require(min(self._counts) > 0, f"`kernelSize` {list(kernel)} does not fit the padded image of {list(image)}")
        self.taps, self.count = math.prod(kernel), math.prod(self._counts)
        self.bordered = (image[0] + 2, image[1] + 2)

    def pixels(self) -> Array:
        """For each tap and then each window, its pixel in the flattened image with the border."""
        rows, columns = (
            (gap * np.arange(taps)[:, None] + step * np.arange(count) - pad).clip(-1, length) + 1
            for (length, taps, gap, pad, step), count in zip(self._axes, self._counts, strict=True)
        )
        return np.ravel(rows[:, None, :, None] * self.bordered[1] + columns[:, None, :])


@operator("Im2col", "im2col", FLOATS, moves=["self"])
def im2col(self: Input, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints, out: Output) -> Compute:
    self.require_rank(3, 4)
    require(all(self.shape[-3:]), f"{self} has the shape {list(self.shape)}, but only a batch may be empty")
    patches = _Patches(self.shape[-2:], kernel_size, dilation, padding, stride)
    out.expect((*self.shape[:-3], self.shape[-3] * patches.taps, patches.count), self.dtype)

    def compute() -> None:
        images = np.pad(self.array, [(0, 0)] * (self.rank - 2) + [(1, 1)] * 2).reshape(-1, math.prod(patches.bordered))
        out.set(images.take(patches.pixels(), axis=1).reshape(out.shape))

    return compute


@operator("Im2colBackward", "im2col_backward", FLOATS)
def col2im(
    grad_output: Input, input_size: Ints, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints, out: Output
) -> Compute:
    grad_output.require_rank(2, 3)
    message = f"`inputSize` is {list(input_size)}, but must be 2 positive numbers"
    require(len(input_size) == 2 and min(input_size) > 0, message)
    patches = _Patches(input_size, kernel_size, dilation, padding, stride)
    *batch, rows, _ = grad_output.shape
    require(rows % patches.taps == 0, f"{grad_output} has {rows} rows, but a channel has {patches.taps} of them")
    grad_output.require_shape((*batch, rows, patches.count))
    out.expect((*batch, rows // patches.taps, *input_size), grad_output.dtype)

    def compute() -> None:
        columns = grad_output.values.reshape(-1, patches.taps * patches.count)
        images = np.zeros((len(columns), math.prod(patches.bordered)), columns.dtype)
        np.add.at(images, along(1, patches.pixels()), columns)
        out.set(images.reshape(*out.shape[:-2], *patches.bordered)[..., 1:-1, 1:-1])

    return compute


@operator("UnfoldGrad", "unfold_grad", FLOATS)
def unfold_gradient(grad_out: Input, input_sizes: Ints, dim: int, size: int, step: int, grad_in: Output) -> Compute:
    """The vendor's page allows only the last two axes, but its code gives the others to the AI CPU."""
    require(input_sizes, "`inputSizes` is empty")
    grad_in.expect(input_sizes, grad_out.dtype)
    require(0 <= dim < grad_in.rank, f"`dim` is {dim}, but must be from 0 to {grad_in.rank - 1}")
    length = input_sizes[dim]
    require(0 < size <= length, f"`size` is {size}, but must be from 1 to {length}")
    require(step > 0, f"`step` is {step}, but must be positive")
    count = (length - size) // step + 1
    grad_out.require_shape((*with_axis(input_sizes, dim, count), size))

    def compute() -> None:
        result, positions = np.zeros(input_sizes, np.float32), step * np.arange(count)[:, None] + np.arange(size)
        np.add.at(result, along(dim, positions), np.moveaxis(grad_out.values, -1, dim + 1))
        grad_in.set(result)

    return compute
