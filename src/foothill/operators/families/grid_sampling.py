"""Images sampled at the points of a grid. A point's coordinates run from -1 to 1, and begin with the last axis."""

import itertools
import math
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from foothill.operators.datatype import DOUBLE, FLOATS
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import chosen, masked, require_alike, require_channels_first, store
from foothill.operators.families.resampling import SHARPNESS, cubic
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Bools, Compute, Ints, operator


class _Interpolation(IntEnum):
    LINEAR = 0
    NEAREST = 1
    CUBIC = 2


class _Padding(IntEnum):
    ZEROS = 0
    BORDER = 1
    REFLECTION = 2


class _Tap(NamedTuple):
    """One neighbour of each point, along one axis."""

    place: Array
    weight: Any
    slope: Any  # of the weight, by the point's coordinate


class _Sampler:
    """Its arrays have a row for each point of the whole batch, or for each pixel, and a column for each channel."""

    def __init__(self, rank: int, image: Input, grid: Input, interpolation: int, padding: int, aligned: bool) -> None:
        image.require_rank(rank + 2)
        grid.require_rank(rank + 2)
        require_channels_first(image)
        require(min(image.shape[2:]) > 0, f"{image} has the shape {list(image.shape)}, which has no pixels")
        grid.require_dtype(image.dtype)
        grid.require_shape((image.shape[0], *grid.shape[1:-1], rank))
        modes = {each.value: each for each in _Interpolation if rank == 2 or each is not _Interpolation.CUBIC}
        self._interpolation = chosen("interpolationMode", interpolation, modes)
        self._padding = chosen("paddingMode", padding, {each.value: each for each in _Padding})
        self._image, self._grid, self._aligned = image, grid, aligned
        self.shape = (*image.shape[:2], *grid.shape[1:-1])

    def forward(self) -> Any:
        pixels = _to_rows(self._image.values)
        terms = (_read(pixels, rows) * _weight(taps) for rows, taps in self._neighbours())
        return _from_rows(sum(terms), self.shape)

    def to_image(self, gradient: Array) -> Any:
        g, shape = _to_rows(gradient), self._image.shape
        pixels = np.zeros((shape[0] * math.prod(shape[2:]), shape[1]), g.dtype)
        for rows, taps in self._neighbours():
            np.add.at(pixels, rows[rows >= 0], (g * _weight(taps))[rows >= 0])
        return _from_rows(pixels, shape)

    def to_grid(self, gradient: Array) -> Array:
        g, pixels = _to_rows(gradient), _to_rows(self._image.values)
        result = np.zeros((len(g), self._grid.shape[-1]), g.dtype)
        for rows, taps in self._neighbours():
            pull = (_read(pixels, rows) * g).sum(1)
            for axis, tap in enumerate(taps):
                result[:, -1 - axis] += pull * tap.slope * _weight(taps[:axis] + taps[axis + 1 :])[:, 0]
        return result

    def _neighbours(self) -> Iterator[tuple[Array, tuple[_Tap, ...]]]:
        """For each corner around the points: the rows of its pixels, with -1 outside the image, and its taps."""
        batch, _, *lengths = self._image.shape
        points = self._grid.values.reshape(-1, len(lengths))
        samples = np.arange(batch).repeat(math.prod(self.shape[2:]))
        for taps in itertools.product(*map(self._taps, points.T[::-1], lengths)):
            rows, inside = samples, np.ones(len(samples), bool)
            for tap, length in zip(taps, lengths, strict=True):
                rows = rows * length + tap.place.astype(np.int64)
                inside = inside & (tap.place >= 0) & (tap.place < length)
            yield np.where(inside, rows, -1), taps

    def _taps(self, coordinate: Array, length: int) -> list[_Tap]:
        scale = (length - self._aligned) / 2
        x = (coordinate + 1) * scale - (0 if self._aligned else 0.5)
        if self._interpolation is _Interpolation.CUBIC:  # which pads each neighbour, and not the point
            places = [np.floor(x) + step for step in range(-1, 3)]
            return [_Tap(self._pad(at, length)[0], cubic(abs(x - at)), scale * _cubic_slope(x - at)) for at in places]
        x, slope = self._pad(x, length)
        if self._interpolation is _Interpolation.NEAREST:
            return [_Tap(np.rint(x), np.ones_like(x), 0)]
        left = np.floor(x)
        return [_Tap(left, left + 1 - x, -scale * slope), _Tap(left + 1, x - left, scale * slope)]

    def _pad(self, x: Array, length: int) -> tuple[Array, Any]:
        """Where a position is read, and the slope of that."""
        slope: Any = 1
        if self._padding is _Padding.ZEROS:
            return x, slope
        edge, span = (0, length - 1) if self._aligned else (-0.5, length)
        if self._padding is _Padding.REFLECTION and span:
            turns, rest = np.divmod(abs(x - edge), span)
            back = turns % 2 == 1
            x, slope = edge + np.where(back, span - rest, rest), np.where(back == (x < edge), 1, -1)
        return np.fmin(np.fmax(x, 0), length - 1), slope * ((x > 0) & (x < length - 1))


def _cubic_slope(offset: Array) -> Any:
    a, d = SHARPNESS, abs(offset)
    return np.sign(offset) * np.where(d <= 1, (3 * (a + 2) * d - 2 * (a + 3)) * d, a * ((3 * d - 10) * d + 8))


def _weight(taps: tuple[_Tap, ...]) -> Any:
    return np.prod([tap.weight for tap in taps], 0)[:, None]


def _read(pixels: Array, rows: Array) -> Array:
    return np.where(rows[:, None] >= 0, pixels[rows], 0)


def _to_rows(images: Array) -> Array:
    return np.moveaxis(images, 1, -1).reshape(len(images) * math.prod(images.shape[2:]), images.shape[1])


def _from_rows(rows: Any, shape: Ints) -> Any:
    return np.moveaxis(rows.reshape(shape[0], *shape[2:], shape[1]), -1, 1)


def _declare(rank: int) -> None:
    @operator(f"GridSampler{rank}D", f"grid_sampler{rank}d", FLOATS | DOUBLE, scratch=True)
    def forward(
        input: Input, grid: Input, interpolation_mode: int, padding_mode: int, align_corners: bool, out: Output
    ) -> Compute:
        sampler = _Sampler(rank, input, grid, interpolation_mode, padding_mode, align_corners)
        out.expect(sampler.shape, input.dtype)
        return lambda: out.set(sampler.forward())

    @operator(f"GridSampler{rank}DBackward", f"grid_sampler{rank}d_backward", FLOATS | DOUBLE, scratch=True)
    def backward(
        grad_output: Input,
        input: Input,
        grid: Input,
        interpolation_mode: int,
        padding_mode: int,
        align_corners: bool,
        output_mask: Bools,
        input_grad: Output | None,
        grid_grad: Output | None,
    ) -> Compute:
        to_input, to_grid = masked(output_mask, inputGrad=input_grad, gridGrad=grid_grad)
        sampler = _Sampler(rank, input, grid, interpolation_mode, padding_mode, align_corners)
        grad_output.require_shape(sampler.shape)
        grad_output.require_dtype(input.dtype)
        require_alike(input, to_input)
        require_alike(grid, to_grid)

        def compute() -> None:
            for output, gradient in (to_input, sampler.to_image), (to_grid, sampler.to_grid):
                if output:
                    store((output, gradient(grad_output.values)))

        return compute


_declare(2)
_declare(3)


@operator("AffineGrid", "affine_grid", FLOATS, scratch=True)
def affine_grid(theta: Input, size: Ints, align_corners: bool, out: Output) -> Compute:
    require(len(size) in (4, 5), f"`size` has {len(size)} items, but must have 4 or 5")
    batch, _, *lengths = size
    theta.require_shape((batch, len(lengths), len(lengths) + 1))
    out.expect((batch, *lengths, len(lengths)), theta.dtype)

    def compute() -> None:
        centres = [(2 * np.arange(n) + 1 - n) / max(1, n - align_corners) for n in lengths]
        points = np.stack(np.broadcast_arrays(*np.ix_(*centres)[::-1], 1), -1).reshape(-1, len(lengths) + 1)
        store((out, points @ theta.values.mT))

    return compute
