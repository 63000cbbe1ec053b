"""GroupNorm, followed by a swish of any steepness."""

import math
from typing import Any

from foothill.formulas import curves, moments
from foothill.operators.datatype import FLOATS
from foothill.operators.families.channels import affine, all_but_channels, per_channel
from foothill.operators.families.layer_checks import masked, require_alike, require_channels_first, require_size, store
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Compute, operator


def _grouped(x: Input, groups: int, data_format: str | None, *statistics: Operand) -> Shape:
    require((data_format or "NCHW") == "NCHW", f"`dataFormatOptional` is {data_format!r}, but must be 'NCHW'")
    require_channels_first(x)
    require(groups > 0 and x.shape[1] % groups == 0, f"`numGroups` is {groups}, and {x} has {x.shape[1]} channels")
    require_size(x.shape[0] * groups, *statistics)
    return x.shape[0], groups, math.prod(x.shape[1:]) // groups


def _affine(standard: Any, x: Input, gamma: Input, beta: Input | None) -> Any:
    return affine(standard.reshape(x.shape), gamma, beta, per_channel(x))


@operator("GroupNormSwish", "group_norm_swish", FLOATS, generated=True)
def group_norm_swish(
    x: Input,
    gamma: Input,
    beta: Input,
    num_groups: int,
    data_format_optional: str | None,
    eps: float,
    activate_swish: bool,
    swish_scale: float,
    y_out: Output,
    mean_out: Output,
    rstd_out: Output,
) -> Compute:
    grouped = _grouped(x, num_groups, data_format_optional, mean_out, rstd_out)
    require_size(x.shape[1], gamma, beta)
    require_alike(x, y_out)

    def compute() -> None:
        standard, mean, rstd = moments.standardize(x.values.reshape(grouped), (2,), eps)
        y = _affine(standard, x, gamma, beta)
        store((y_out, curves.swish(swish_scale).value(y) if activate_swish else y), (mean_out, mean), (rstd_out, rstd))

    return compute


@operator("GroupNormSwishGrad", "group_norm_swish_grad", FLOATS, scratch=True, generated=True)
def group_norm_swish_grad(
    dy: Input,
    mean: Input,
    rstd: Input,
    x: Input,
    gamma: Input,
    beta: Input,
    num_groups: int,
    data_format_optional: str | None,
    swish_scale: float,
    dgamma_is_require: bool,
    dbeta_is_require: bool,
    dx_out: Output,
    dgamma_out: Output,
    dbeta_out: Output,
) -> Compute:
    to_gamma, to_beta = masked((dgamma_is_require, dbeta_is_require), dgammaOut=dgamma_out, dbetaOut=dbeta_out)
    grouped, others = _grouped(x, num_groups, data_format_optional, mean, rstd), all_but_channels(x)
    require_size(x.shape[1], gamma, beta, to_gamma, to_beta)
    require_alike(x, dy, dx_out)

    def compute() -> None:
        center, scale = (each.values.reshape(*grouped[:2], 1) for each in (mean, rstd))
        standard = (x.values.reshape(grouped) - center) * scale
        g = dy.values * curves.swish(swish_scale).slope(_affine(standard, x, gamma, beta))
        dx = moments.through_standardizing(_affine(g, x, gamma, None).reshape(grouped), standard, scale, (2,))
        store((dx_out, dx), (to_gamma, (g * standard.reshape(x.shape)).sum(others)), (to_beta, g.sum(others)))

    return compute
