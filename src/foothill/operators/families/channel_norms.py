"""Normalization by channels: GroupNorm and BatchNorm."""

import math
from typing import Any

import numpy as np

from foothill.chips import ARCH_950
from foothill.formulas import curves, moments
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.channels import affine, all_but_channels, per_channel
from foothill.operators.families.layer_checks import (
    masked,
    present,
    require_alike,
    require_channels_first,
    require_size,
    store,
)
from foothill.operators.operands import InOut, Input, Operand, Output, Shape, require
from foothill.operators.operator import Bools, Compute, operator


def require_per_channel(x: Input, *vectors: Operand | None) -> None:
    require_channels_first(x)
    for vector in filter(None, vectors):
        vector.require_shape(x.shape[1:2])
        vector.require_dtype(*sorted(FLOATS))


def _grouped(x: Input, group: int) -> Shape:
    """The shape in which each group of channels is a row."""
    require_channels_first(x)
    require(group > 0 and x.shape[1] % group == 0, f"`group` is {group}, and {x} has {x.shape[1]} channels")
    return x.shape[0], group, math.prod(x.shape[1:]) // group


def _require_lengths(x: Input, *lengths: int) -> None:
    actual = [*x.shape[:2], math.prod(x.shape[2:])]
    require(list(lengths) == actual, f"`N`, `C` and `HxW` are {list(lengths)}, but {x} has {actual}")


@operator("GroupNormSiluV2", "group_norm_silu", FLOATS, scratch=True)
def group_norm_silu_v2(
    self: Input,
    gamma: Input | None,
    beta: Input | None,
    group: int,
    eps: float,
    activate_silu: bool,
    out: Output,
    mean_out: Output,
    rstd_out: Output,
) -> Compute:
    grouped = _grouped(self, group)
    require(eps > 0, f"`eps` is {eps}, but must be positive")
    require_alike(self, out)
    require_size(self.shape[1], gamma, beta)
    mean_out.require_shape(grouped[:2])
    require_alike(mean_out, rstd_out)

    def compute() -> None:
        standard, mean, rstd = moments.standardize(self.values.reshape(grouped), (2,), eps)
        y = affine(standard.reshape(self.shape), gamma, beta, per_channel(self))
        store((out, curves.SILU.value(y) if activate_silu else y), (mean_out, mean), (rstd_out, rstd))

    return compute


@operator("GroupNormSilu", "group_norm_silu", FLOATS, scratch=True)
def group_norm_silu(
    self: Input,
    gamma: Input | None,
    beta: Input | None,
    group: int,
    eps: float,
    out: Output,
    mean_out: Output,
    rstd_out: Output,
) -> Compute:
    return group_norm_silu_v2(self, gamma, beta, group, eps, True, out, mean_out, rstd_out)


@operator("GroupNorm", "group_norm", FLOATS, scratch=True)
def group_norm(
    self: Input,
    gamma: Input | None,
    beta: Input | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: float,
    out: Output,
    mean_out: Output,
    rstd_out: Output,
) -> Compute:
    _require_lengths(self, N, C, HxW)
    for each in filter(None, (gamma, beta, mean_out)):
        each.require_dtype(self.dtype)
    return group_norm_silu_v2(self, gamma, beta, group, eps, False, out, mean_out, rstd_out)


@operator("GroupNormBackward", "group_norm_backward", FLOATS, scratch=True)
def group_norm_backward(
    grad_out: Input,
    input: Input,
    mean: Input,
    rstd: Input,
    gamma: Input | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    output_mask: Bools,
    grad_input: Output | None,
    grad_gamma_out: Output | None,
    grad_beta_out: Output | None,
) -> Compute:
    to_input, to_gamma, to_beta = masked(
        output_mask, gradInput=grad_input, gradGammaOut=grad_gamma_out, gradBetaOut=grad_beta_out
    )
    _require_lengths(input, N, C, HxW)
    grouped, others = _grouped(input, group), all_but_channels(input)
    require_alike(input, grad_out, to_input)
    require_size(N * group, mean, rstd)
    require_size(C, gamma, to_gamma, to_beta)

    def compute() -> None:
        g, scale = grad_out.values, rstd.values.reshape(N, group, 1)
        standard = (input.values.reshape(grouped) - mean.values.reshape(N, group, 1)) * scale
        weighted = affine(g, gamma, None, per_channel(input)).reshape(grouped)
        store(
            (to_beta, g.sum(others)),
            (to_gamma, (g * standard.reshape(g.shape)).sum(others)),
            (to_input, moments.through_standardizing(weighted, standard, scale, (2,))),
        )

    return compute


def _saves_variance(x: Input) -> bool:
    """Before the 950, that is what `saveInvstd` holds, in spite of its name."""
    return x.chip.arch != ARCH_950


def _batch_statistics(x: Input) -> tuple[Any, Any]:
    mean, variance = moments.mean_and_variance(x.values, all_but_channels(x))
    return mean if x.size else np.zeros_like(mean), variance


def _stored_statistics(x: Input, mean: Input | None, variance: Input | None) -> tuple[Any, Any]:
    shape = per_channel(x)
    return mean.values.reshape(shape) if mean else 0, variance.values.reshape(shape) if variance else np.float32(1)


@operator("BatchNorm", "batch_norm", FLOATS, scratch=True)
def batch_norm(
    input: Input,
    weight: Input | None,
    bias: Input | None,
    running_mean: InOut | None,
    running_var: InOut | None,
    training: bool,
    momentum: float,
    eps: float,
    output: Output,
    save_mean: Output | None,
    save_invstd: Output | None,
) -> Compute:
    require_per_channel(input, weight, bias, running_mean, running_var)
    output.expect(input.shape, cast_from=input.dtype)
    if training:
        for name, each in ("saveMean", save_mean), ("saveInvstd", save_invstd):
            require_per_channel(input, present(name, each, "`training` is true"))
    else:
        for saved in filter(None, (save_mean, save_invstd)):
            saved.leave_alone()
    for running in filter(None, (running_mean, running_var)):
        running.is_written = training and input.size > 0

    def compute() -> None:
        mean, variance = _batch_statistics(input) if training else _stored_statistics(input, running_mean, running_var)
        rstd = moments.reciprocal_root(variance, eps)
        output.set(affine((input.values - mean) * rstd, weight, bias, per_channel(input)))
        if training:
            store((save_mean, mean), (save_invstd, variance if _saves_variance(input) else rstd))
            count = math.prod((input.shape[0], *input.shape[2:]))
            for running, latest in (running_mean, mean), (running_var, variance * count / (count - 1)):
                if running and running.is_written:
                    running.set((1 - momentum) * running.values + momentum * latest.ravel())

    return compute


@operator("BatchNormBackward", "batch_norm_backward", FLOATS, scratch=True)
def batch_norm_backward(
    grad_out: Input,
    input: Input,
    weight: Input | None,
    running_mean: Input | None,
    running_var: Input | None,
    save_mean: Input | None,
    save_invstd: Input | None,
    training: bool,
    eps: float,
    output_mask: Bools,
    grad_input: Output | None,
    grad_weight: Output | None,
    grad_bias: Output | None,
) -> Compute:
    to_input, to_weight, to_bias = masked(output_mask, gradInput=grad_input, gradWeight=grad_weight, gradBias=grad_bias)
    saved, running = (save_mean, save_invstd), (running_mean, running_var)
    statistics, unused = (saved, running) if training else (running, saved)
    require_per_channel(input, weight, *statistics, to_weight, to_bias)
    require_alike(input, grad_out, to_input)
    for each in filter(None, unused):
        each.leave_alone()

    def compute() -> None:
        g, axes = grad_out.values, all_but_channels(input)
        mean, spread = _stored_statistics(input, *statistics)
        rstd = spread if training and not _saves_variance(input) else moments.reciprocal_root(spread, eps)
        standard, weighted = (input.values - mean) * rstd, affine(g, weight, None, per_channel(input))
        store(
            (to_bias, g.sum(axes)),
            (to_weight, (g * standard).sum(axes)),
            (to_input, moments.through_standardizing(weighted, standard, rstd, axes) if training else weighted * rstd),
        )

    return compute


@operator("BatchNormStats", "batch_norm_stats", FLOATS - {DataType.BF16}, scratch=True)
def batch_norm_stats(input: Input, eps: float, mean: Output, invstd: Output) -> Compute:
    require_per_channel(input, mean, invstd)
    mean.require_dtype(DataType.FLOAT)
    invstd.require_dtype(DataType.FLOAT)

    def compute() -> None:
        centre, variance = _batch_statistics(input)
        store((mean, centre), (invstd, moments.reciprocal_root(variance, eps)))

    return compute


@operator("BatchNormElemt", "batch_norm_elemt", FLOATS, scratch=True)
def batch_norm_elementwise(
    input: Input, weight: Input | None, bias: Input | None, mean: Input, invstd: Input, eps: float, output: Output
) -> Compute:
    """`invstd` already includes `eps`."""
    require_per_channel(input, weight, bias, mean, invstd)
    output.expect(input.shape, cast_from=input.dtype)
    shape = per_channel(input)

    def compute() -> None:
        standard = (input.values - mean.values.reshape(shape)) * invstd.values.reshape(shape)
        output.set(affine(standard, weight, bias, shape))

    return compute
