"""Pools that take the mean of each window."""

from foothill.operators.datatype import DOUBLE, FLOATS
from foothill.operators.families.layer_checks import require_alike
from foothill.operators.families.pools import Pool, Spans, adaptive, adaptive_to, sliding, whole
from foothill.operators.families.resampling import Taps, resample
from foothill.operators.families.windows import require_cube_math_type
from foothill.operators.operands import Input, Output
from foothill.operators.operator import Compute, Int8, Ints, operator


def average(
    pool: Pool, out: Output, gradient: Input | None = None, *, with_padding: bool = False, divisor: int = 0
) -> Compute:
    """With `gradient`, it runs backward."""

    def taps(spans: Spans) -> Taps:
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
    pool = sliding(self, 2, kernel_size, strides, paddings, ceil_mode)
    return average(pool, out, with_padding=count_include_pad, divisor=divisor_override)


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
    pool = sliding(self, 2, kernel_size, stride, padding, ceil_mode)
    return average(pool, grad_input, grad_output, with_padding=count_include_pad, divisor=divisor_override)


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
    pool = sliding(self, 3, kernel_size, stride, padding, ceil_mode)
    return average(pool, out, with_padding=count_include_pad, divisor=divisor_override)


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
    pool = sliding(self, 3, kernel_size, stride, padding, ceil_mode)
    return average(pool, output, grad_output, with_padding=count_include_pad, divisor=divisor_override)


def _declare_adaptive(rank: int) -> None:
    @operator(f"AdaptiveAvgPool{rank}d", f"adaptive_avg_pool{rank}d", FLOATS, scratch=True)
    def forward(self: Input, output_size: Ints, out: Output) -> Compute:
        return average(adaptive(self, rank, output_size), out)

    @operator(f"AdaptiveAvgPool{rank}dBackward", f"adaptive_avg_pool{rank}d_backward", FLOATS, scratch=True)
    def backward(grad_output: Input, self: Input, out: Output) -> Compute:
        return average(adaptive_to(self, rank, grad_output), out, grad_output)


_declare_adaptive(2)
_declare_adaptive(3)


@operator("GlobalAveragePool", "global_average_pool", FLOATS | DOUBLE, scratch=True)
def global_average_pool(self: Input, out: Output) -> Compute:
    return average(whole(self), out)
