"""Images resized by interpolation. A scale that is not positive is taken from the lengths."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from foothill.operators.datatype import DOUBLE, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import require_channels_first
from foothill.operators.families.resampling import Taps, cubic, resample
from foothill.operators.operands import Input, Operand, Output, require
from foothill.operators.operator import Compute, DataTypes, Float32, Ints, operator

_Method = Callable[[int, int, float], Taps]  # of the lengths before and after, and the scale
_PIXELS = FLOATS | DOUBLE | {DataType.UINT8}


def _step(length: int, count: int, scale: float) -> np.float32:
    """Coordinates are float32, which decides on which side of a pixel's edge they fall."""
    return np.float32(1 / scale) if scale > 0 else np.float32(length) / np.float32(count)


def _nearest(length: int, count: int, scale: float, *, centre: float = 0) -> Taps:
    coordinates = (np.arange(count, dtype=np.float32) + centre) * _step(length, count, scale)
    return Taps(length, np.fmin(coordinates, length - 1).astype(np.int64)[:, None], np.ones((count, 1)))


_nearest_centre = partial(_nearest, centre=0.5)


def _coordinates(length: int, count: int, scale: float, align_corners: bool) -> Any:
    if align_corners:
        return np.arange(count) * ((length - 1) / max(1, count - 1))
    return (np.arange(count) + 0.5) * (1 / scale if scale > 0 else length / count) - 0.5


def _linear(align_corners: bool, length: int, count: int, scale: float) -> Taps:
    return _around(_coordinates(length, count, scale, align_corners), length, 1, lambda distance: 1 - distance)


def _linear_by_lengths(align_corners: bool, length: int, count: int, scale: float) -> Taps:
    """On Atlas A2 the first version of the bilinear gradient takes scales, but does not use them."""
    return _linear(align_corners, length, count, 0)


def _cubic(align_corners: bool, length: int, count: int, scale: float) -> Taps:
    return _around(_coordinates(length, count, scale, align_corners), length, 2, cubic)


def _around(coordinates: Array, length: int, radius: int, weigh: Callable[[Any], Any]) -> Taps:
    """Beyond the edges, the outermost pixels repeat."""
    centres = coordinates.clip(-radius, length + radius)[:, None]
    places = np.floor(centres).astype(np.int64) + np.arange(1 - radius, radius + 1)
    return Taps(length, places.clip(0, length - 1), weigh(np.abs(places - centres)))


def _antialiased(
    radius: int, weigh: Callable[[Any], Any], align_corners: bool, length: int, count: int, scale: float
) -> Taps:
    """The kernel widens as the image shrinks. It ends at the edges, and what is left of it adds up to 1."""
    step = (length - 1) / (count - 1 or np.inf) if align_corners else float(_step(length, count, scale))
    step = min(step, 2.0**31)
    stretch, centres = max(step, 1), (np.arange(count)[:, None] + 0.5) * step - 0.5
    firsts = np.ceil(centres - radius * stretch).clip(0, length).astype(np.int64)
    places = firsts + np.arange(min(length, int(2 * radius * stretch) + 1))
    distances = np.abs(places - centres) / stretch
    weights = np.where((distances < radius) & (places < length), weigh(distances), 0)
    return Taps(length, places.clip(0, length - 1), np.nan_to_num(weights / weights.sum(1, keepdims=True)))


_smooth_linear = partial(_antialiased, 1, lambda distance: 1 - distance)
_smooth_cubic = partial(_antialiased, 2, partial(cubic, a=-0.5))


def _taps(method: _Method, source: Operand, size: Ints, scales: Sequence[float], result: Operand) -> Callable[[], Any]:
    source.require_rank(2 + len(scales))
    require_channels_first(source)
    require(len(size) == len(scales) and min(size) > 0, f"`outputSize` is {list(size)}, for {len(scales)} axes")
    require(min(source.shape[2:]) > 0, f"{source} has the shape {list(source.shape)}, which has no pixels")
    result.require_dtype(source.dtype)
    result.require_shape((*source.shape[:2], *size))
    return lambda: map(method, source.shape[2:], size, scales)


def _pick(method: _Method, x: Input, size: Ints, scales: Sequence[float], out: Output) -> Compute:
    taps = _taps(method, x, size, scales, out)
    return lambda: out.set(x.array[(..., *np.ix_(*(each.places[:, 0] for each in taps())))])


def _blend(method: _Method, x: Input, size: Ints, scales: Sequence[float], out: Output) -> Compute:
    taps = _taps(method, x, size, scales, out)
    return lambda: out.set(resample(x.values, taps()))


def _spread(method: _Method, gradient: Input, size: Ints, shape: Ints, scales: Sequence[float], out: Output) -> Compute:
    require(out.shape == shape, f"{out} has the shape {list(out.shape)}, but `inputSize` is {list(shape)}")
    taps = _taps(method, out, size, scales, gradient)
    return lambda: out.set(resample(gradient.values, taps(), backward=True))


@operator("UpsampleNearest1d", "upsample_nearest_1d", _PIXELS, moves=["self"], scratch=True)
def nearest_1d(self: Input, output_size: Ints, out: Output) -> Compute:
    return _pick(_nearest, self, output_size, [0], out)


@operator("UpsampleNearest1dV2", "upsample_nearest_1d_v2", _PIXELS, moves=["self"], scratch=True)
def nearest_1d_scaled(self: Input, output_size: Ints, scale_l: Float32, out: Output) -> Compute:
    return _pick(_nearest, self, output_size, [scale_l], out)


@operator("UpsampleNearest2d", "upsample_nearest_2d", _PIXELS, moves=["self"], scratch=True)
def nearest_2d(self: Input, output_size: Ints, out: Output) -> Compute:
    return _pick(_nearest, self, output_size, [0, 0], out)


@operator("UpsampleNearest2dV2", "upsample_nearest_2d_v2", _PIXELS, moves=["self"], scratch=True)
def nearest_2d_scaled(self: Input, output_size: Ints, scales_h: Float32, scales_w: Float32, out: Output) -> Compute:
    return _pick(_nearest, self, output_size, [scales_h, scales_w], out)


@operator("UpsampleNearestExact1d", "upsample_nearest_exact1d", _PIXELS - DOUBLE, moves=["self"], scratch=True)
def nearest_exact_1d(self: Input, output_size: Ints, scales: float, out: Output) -> Compute:
    return _pick(_nearest_centre, self, output_size, [scales], out)


@operator("UpsampleNearestExact2d", "upsample_nearest_exact2d", _PIXELS - DOUBLE, moves=["self"], scratch=True)
def nearest_exact_2d(self: Input, output_size: Ints, scales_h: float, scales_w: float, out: Output) -> Compute:
    return _pick(_nearest_centre, self, output_size, [scales_h, scales_w], out)


def _declare_nearest_3d(name: str, header: str, dtypes: DataTypes, method: _Method) -> None:
    @operator(name, header, dtypes, moves=["self"], scratch=True)
    def forward(
        self: Input, output_size: Ints, scales_d: float, scales_h: float, scales_w: float, out: Output
    ) -> Compute:
        return _pick(method, self, output_size, [scales_d, scales_h, scales_w], out)


_declare_nearest_3d("UpsampleNearest3d", "upsample_nearest_3d", _PIXELS, _nearest)
_declare_nearest_3d("UpsampleNearestExact3d", "upsample_nearest_exact3d", FLOATS, _nearest_centre)


def _declare_nearest_gradients(name: str, header: str, odd_rank_dtypes: DataTypes, method: _Method) -> None:
    @operator(f"{name}1dBackward", f"{header}1d_backward", odd_rank_dtypes, scratch=True)
    def backward_1d(grad_out: Input, output_size: Ints, input_size: Ints, scales: float, out: Output) -> Compute:
        return _spread(method, grad_out, output_size, input_size, [scales], out)

    @operator(f"{name}2dBackward", f"{header}2d_backward", FLOATS, scratch=True)
    def backward_2d(
        grad_out: Input, output_size: Ints, input_size: Ints, scales_h: float, scales_w: float, grad_input: Output
    ) -> Compute:
        return _spread(method, grad_out, output_size, input_size, [scales_h, scales_w], grad_input)

    @operator(f"{name}3dBackward", f"{header}3d_backward", odd_rank_dtypes, scratch=True)
    def backward_3d(
        grad_out: Input,
        output_size: Ints,
        input_size: Ints,
        scales_d: float,
        scales_h: float,
        scales_w: float,
        grad_input: Output,
    ) -> Compute:
        return _spread(method, grad_out, output_size, input_size, [scales_d, scales_h, scales_w], grad_input)


_declare_nearest_gradients("UpsampleNearest", "upsample_nearest_", FLOATS | DOUBLE, _nearest)
_declare_nearest_gradients("UpsampleNearestExact", "upsample_nearest_exact", FLOATS, _nearest_centre)


@operator("UpsampleLinear1d", "upsample_linear_1d", FLOATS, scratch=True)
def linear(self: Input, output_size: Ints, align_corners: bool, scale: float, out: Output) -> Compute:
    return _blend(partial(_linear, align_corners), self, output_size, [scale], out)


@operator("UpsampleLinear1dBackward", "upsample_linear_1d_backward", FLOATS, scratch=True)
def linear_backward(
    grad_out: Input, output_size: Ints, input_size: Ints, align_corners: bool, scales: float, out: Output
) -> Compute:
    return _spread(partial(_linear, align_corners), grad_out, output_size, input_size, [scales], out)


def _declare_2d(name: str, header: str, dtypes: DataTypes, method: Callable[..., Taps]) -> None:
    @operator(name, header, dtypes, scratch=True)
    def forward(
        self: Input, output_size: Ints, align_corners: bool, scales_h: float, scales_w: float, out: Output
    ) -> Compute:
        return _blend(partial(method, align_corners), self, output_size, [scales_h, scales_w], out)


def _declare_2d_backward(name: str, header: str, method: Callable[..., Taps]) -> None:
    @operator(name, header, FLOATS, scratch=True)
    def backward(
        grad_out: Input,
        output_size: Ints,
        input_size: Ints,
        align_corners: bool,
        scales_h: float,
        scales_w: float,
        out: Output,
    ) -> Compute:
        return _spread(partial(method, align_corners), grad_out, output_size, input_size, [scales_h, scales_w], out)


_declare_2d("UpsampleBilinear2d", "upsample_bilinear_2d", FLOATS | DOUBLE, _linear)
_declare_2d("UpsampleBicubic2d", "upsample_bicubic_2d", FLOATS, _cubic)
_declare_2d_backward("UpsampleBilinear2dBackward", "upsample_bilinear_2d_backward", _linear_by_lengths)
_declare_2d_backward("UpsampleBilinear2dBackwardV2", "upsample_bilinear_2d_backward_v2", _linear)
_declare_2d_backward("UpsampleBicubic2dBackward", "upsample_bicubic_2d_backward", _cubic)
_declare_2d("UpsampleBilinear2dAA", "upsample_bilinear2d_aa", FLOATS, _smooth_linear)
_declare_2d("UpsampleBicubic2dAA", "upsample_bicubic2d_aa", FLOATS, _smooth_cubic)
_declare_2d_backward("UpsampleBilinear2dAABackward", "upsample_bilinear2d_aa_backward", _smooth_linear)
_declare_2d_backward("UpsampleBicubic2dAAGrad", "upsample_bicubic2d_aa_grad", _smooth_cubic)


@operator("UpsampleTrilinear3d", "upsample_trilinear_3d", FLOATS | DOUBLE, scratch=True)
def trilinear(
    self: Input, output_size: Ints, align_corners: bool, scales_d: float, scales_h: float, scales_w: float, out: Output
) -> Compute:
    return _blend(partial(_linear, align_corners), self, output_size, [scales_d, scales_h, scales_w], out)


@operator("UpsampleTrilinear3dBackward", "upsample_trilinear_3d_backward", FLOATS | DOUBLE, scratch=True)
def trilinear_backward(
    grad_out: Input,
    output_size: Ints,
    input_size: Ints,
    align_corners: bool,
    scales_d: float,
    scales_h: float,
    scales_w: float,
    grad_input: Output,
) -> Compute:
    scales = scales_d, scales_h, scales_w
    return _spread(partial(_linear, align_corners), grad_out, output_size, input_size, scales, grad_input)
