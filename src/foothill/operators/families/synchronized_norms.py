"""The steps of a BatchNorm whose batch is spread over devices, between which a framework gathers their sums."""

from typing import Any

import numpy as np

from foothill.formulas import moments
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.channel_norms import require_per_channel
from foothill.operators.families.channels import affine, all_but_channels, per_channel
from foothill.operators.families.layer_checks import masked, require_alike, require_channels_first, require_size, store
from foothill.operators.operands import InOut, Input, Output
from foothill.operators.operator import Compute, Float32, operator

_COUNTS = FLOATS | {DataType.INT32}


def _require_by_device(counts: Input, *by_device: Input) -> None:
    """Each has a row for each device."""
    by_device[0].require_rank(2)
    require_alike(*by_device)
    counts.require_shape(by_device[0].shape[:1])


def _follow(mean: InOut | None, variance: InOut | None, momentum: float, latest: tuple[Any, Any], count: Any) -> None:
    for running, value in (mean, latest[0]), (variance, latest[1] * count / (count - 1)):
        if running:
            store((running, (1 - momentum) * running.values.ravel() + momentum * value))


@operator("BatchNormReduce", "batch_norm_reduce", FLOATS, scratch=True)
def sums(x: Input, sum: Output, square_sum: Output) -> Compute:
    require_channels_first(x)
    sum.expect(x.shape[1:2], DataType.FLOAT)
    require_alike(sum, square_sum)
    axes = all_but_channels(x)
    return lambda: store((sum, x.values.sum(axes)), (square_sum, np.square(x.values).sum(axes)))


@operator(
    "SyncBatchNormGatherStats",
    "sync_batch_norm_gather_stats",
    FLOATS,
    other_dtypes={"sampleCount": _COUNTS},
    scratch=True,
)
def gather_sums(
    total_sum: Input,
    total_square_sum: Input,
    sample_count: Input,
    mean: InOut,
    variance: InOut,
    momentum: Float32,
    eps: Float32,
    batch_mean: Output,
    batch_invstd: Output,
) -> Compute:
    _require_by_device(sample_count, total_sum, total_square_sum)
    require_per_channel(total_sum, mean, variance, batch_mean, batch_invstd)

    def compute() -> None:
        count = sample_count.to(DataType.FLOAT).sum()
        centre = total_sum.values.sum(0) / count
        spread = total_square_sum.values.sum(0) / count - centre**2
        store((batch_mean, centre), (batch_invstd, moments.reciprocal_root(spread, eps)))
        _follow(mean, variance, momentum, (centre, spread), count)

    return compute


@operator("BatchNormGatherStatsWithCounts", "batch_norm_gather_stats_with_counts", FLOATS, scratch=True)
def gather_moments(
    input: Input,
    mean: Input,
    invstd: Input,
    running_mean: InOut | None,
    running_var: InOut | None,
    momentum: float,
    eps: float,
    counts: Input,
    mean_all: Output,
    invstd_all: Output,
) -> Compute:
    require_per_channel(input, mean_all, invstd_all)
    _require_by_device(counts, mean, invstd)
    mean.require_shape((counts.size, input.shape[1]))
    require_size(input.shape[1], running_mean, running_var)
    input.leave_alone()

    def compute() -> None:
        count = counts.values.sum()
        centre = counts.values @ mean.values / count
        spread = counts.values @ (invstd.values**-2 - eps + (mean.values - centre) ** 2) / count
        store((mean_all, centre), (invstd_all, moments.reciprocal_root(spread, eps)))
        _follow(running_mean, running_var, momentum, (centre, spread), count)

    return compute


@operator("BatchNormReduceBackward", "batch_norm_backward_reduce", FLOATS, scratch=True)
def gradient_sums(
    grad_out: Input,
    input: Input,
    mean: Input,
    invstd: Input,
    weight: Input | None,
    input_g: bool,
    weight_g: bool,
    bias_g: bool,
    sum_dy: Output | None,
    sum_dy_xmu: Output | None,
    grad_weight: Output | None,
    grad_bias: Output | None,
) -> Compute:
    wanted = input_g, input_g, weight_g, bias_g
    outputs = masked(wanted, sumDy=sum_dy, sumDyXmu=sum_dy_xmu, gradWeight=grad_weight, gradBias=grad_bias)
    require_per_channel(input, mean, invstd, weight, *outputs)
    require_alike(input, grad_out)
    if weight:
        weight.leave_alone()

    def compute() -> None:
        g, axes = grad_out.values, all_but_channels(input)
        plain, centred = g.sum(axes), (g * (input.values - mean.values.reshape(per_channel(input)))).sum(axes)
        store(*zip(outputs, (plain, centred, centred * invstd.values, plain), strict=True))

    return compute


@operator("BatchNormElemtBackward", "batch_norm_elemt_backward", FLOATS, other_dtypes={"counter": _COUNTS})
def input_gradient(
    grad_out: Input,
    input: Input,
    mean: Input,
    invstd: Input,
    weight: Input | None,
    sum_dy: Input,
    sum_dy_xmu: Input,
    counter: Input,
    grad_input: Output,
) -> Compute:
    require_per_channel(input, mean, invstd, weight, sum_dy, sum_dy_xmu)
    grad_out.require_shape(input.shape)
    grad_input.expect(input.shape, cast_from=input.dtype)
    shape = per_channel(input)

    def compute() -> None:
        centre, rstd, plain, centred = (each.values.reshape(shape) for each in (mean, invstd, sum_dy, sum_dy_xmu))
        shared = (plain + (input.values - centre) * rstd**2 * centred) / counter.to(DataType.FLOAT).sum()
        grad_input.set(affine((grad_out.values - shared) * rstd, weight, None, shape))

    return compute
