"""Normalization over the last axes: LayerNorm and its fusions."""

import math
from typing import Any

from foothill.errors import unsupported
from foothill.formulas import moments
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.channels import affine
from foothill.operators.families.layer_checks import masked, require_alike, require_size, store
from foothill.operators.inference import reduced
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Bools, Compute, Int32, Ints, operator


class Rows:
    """A tensor, seen as rows of some shape that are each normalized."""

    def __init__(self, x: Input, shape: Shape, name: str) -> None:
        self.outer = tuple(range(x.rank - len(shape)))
        self.axes = tuple(range(len(self.outer), x.rank))
        fits = shape and x.shape[len(self.outer) :] == shape
        require(fits, f"{name} gives the shape {list(shape)}, which is not the end of {x} {list(x.shape)}")
        self.shape = shape
        self.statistics_shape = reduced(x.shape, self.axes, keep=True)
        self._dtype = x.dtype

    def require_parameters(self, *parameters: Operand | None) -> None:
        for parameter in filter(None, parameters):
            parameter.require_dtype(*dict.fromkeys((self._dtype, DataType.FLOAT)))
            parameter.require_shape(self.shape)

    def require_statistics(self, *statistics: Operand | None) -> None:
        require_size(math.prod(self.statistics_shape), *statistics)
        for statistic in filter(None, statistics):
            statistic.require_dtype(*sorted(FLOATS))

    def statistic(self, operand: Input) -> Array:
        return operand.values.reshape(self.statistics_shape)

    def gradients(self, dy: Input, x: Array, mean: Input, rstd: Input, weight: Input | None) -> tuple[Any, Any, Any]:
        """Of LayerNorm's input, weight and bias."""
        g, scale = dy.values, self.statistic(rstd)
        standard = (x - self.statistic(mean)) * scale
        dx = moments.through_standardizing(affine(g, weight, None, self.shape), standard, scale, self.axes)
        return dx, (g * standard).sum(self.outer), g.sum(self.outer)


@operator("LayerNorm", "layer_norm", FLOATS, scratch=True)
@operator("FastLayerNorm", "layer_norm", FLOATS, scratch=True)
def layer_norm(
    input: Input,
    normalized_shape: Ints,
    weight_optional: Input | None,
    bias_optional: Input | None,
    eps: float,
    out: Output,
    mean_out_optional: Output | None,
    rstd_out_optional: Output | None,
) -> Compute:
    rows = Rows(input, normalized_shape, "`normalizedShape`")
    rows.require_parameters(weight_optional, bias_optional)
    if weight_optional:
        require_alike(weight_optional, bias_optional)
    rows.require_statistics(mean_out_optional, rstd_out_optional)
    out.expect(input.shape, cast_from=input.dtype)

    def compute() -> None:
        standard, mean, rstd = moments.standardize(input.values, rows.axes, eps)
        y = affine(standard, weight_optional, bias_optional, rows.shape)
        store((out, y), (mean_out_optional, mean), (rstd_out_optional, rstd))

    return compute


@operator("LayerNormWithImplMode", "layer_norm", FLOATS, scratch=True)
def layer_norm_with_mode(
    input: Input,
    normalized_shape: Ints,
    weight_optional: Input | None,
    bias_optional: Input | None,
    eps: float,
    out: Output,
    mean_out_optional: Output | None,
    rstd_out_optional: Output | None,
    impl_mode: Int32,
) -> Compute:
    """The modes 1 and 2 permit less precision, which a program cannot rely on losing."""
    require(impl_mode in (0, 1, 2), f"`implMode` is {impl_mode}, but must be 0, 1 or 2")
    if impl_mode == 2:
        for each in filter(None, (input, weight_optional, bias_optional)):
            each.require_dtype(DataType.FLOAT16)
    return layer_norm(
        input, normalized_shape, weight_optional, bias_optional, eps, out, mean_out_optional, rstd_out_optional
    )


@operator("LayerNormBackward", "layer_norm_backward", FLOATS, scratch=True)
def layer_norm_backward(
    grad_out: Input,
    input: Input,
    normalized_shape: Ints,
    mean: Input,
    rstd: Input,
    weight_optional: Input | None,
    bias_optional: Input | None,
    output_mask: Bools,
    grad_input_out: Output | None,
    grad_weight_out: Output | None,
    grad_bias_out: Output | None,
) -> Compute:
    to_input, to_weight, to_bias = masked(
        output_mask, gradInputOut=grad_input_out, gradWeightOut=grad_weight_out, gradBiasOut=grad_bias_out
    )
    rows = Rows(input, normalized_shape, "`normalizedShape`")
    rows.require_parameters(weight_optional, bias_optional, to_weight, to_bias)
    rows.require_statistics(mean, rstd)
    require_alike(input, grad_out)
    if to_input:
        to_input.expect(input.shape, cast_from=input.dtype)
    if bias_optional:
        bias_optional.leave_alone()

    def compute() -> None:
        dx, dweight, dbias = rows.gradients(grad_out, input.values, mean, rstd, weight_optional)
        store((to_input, dx), (to_weight, dweight), (to_bias, dbias))

    return compute


@operator("AddLayerNorm", "add_layer_norm", FLOATS, generated=True)
def add_layer_norm(
    x1: Input,
    x2: Input,
    gamma: Input,
    beta: Input,
    bias_optional: Input | None,
    epsilon: float,
    additional_output: bool,
    y_out: Output,
    mean_out: Output,
    rstd_out: Output,
    x_out: Output,
) -> Compute:
    if x1.dtype is not x2.dtype:
        raise unsupported(f"{x1} and {x2} of different types")
    rows = Rows(x1, gamma.shape, str(gamma))
    rows.require_parameters(gamma, beta)
    rows.require_statistics(mean_out, rstd_out)
    require_alike(x1, x2, y_out, x_out if additional_output else None)
    if bias_optional and bias_optional.shape != x1.shape:
        rows.require_parameters(bias_optional)
    if not additional_output:
        x_out.leave_alone()

    def compute() -> None:
        x = x1.values + x2.values + (bias_optional.values if bias_optional else 0)
        standard, mean, rstd = moments.standardize(x, rows.axes, epsilon)
        y = affine(standard, gamma, beta, rows.shape)
        store((y_out, y), (mean_out, mean), (rstd_out, rstd), (x_out if additional_output else None, x))

    return compute


@operator("AddLayerNormGrad", "add_layer_norm_grad", FLOATS, scratch=True, generated=True)
def add_layer_norm_grad(
    dy: Input,
    x1: Input,
    x2: Input,
    rstd: Input,
    mean: Input,
    gamma: Input,
    dsum_optional: Input | None,
    dx_out: Output,
    dgamma_out: Output,
    dbeta_out: Output,
) -> Compute:
    require_alike(dy, x1, x2, dsum_optional, dx_out)
    rows = Rows(dy, gamma.shape, str(gamma))
    rows.require_parameters(gamma, dgamma_out, dbeta_out)
    rows.require_statistics(mean, rstd)

    def compute() -> None:
        dx, dgamma, dbeta = rows.gradients(dy, x1.values + x2.values, mean, rstd, gamma)
        store((dx_out, dx + dsum_optional.values if dsum_optional else dx), (dgamma_out, dgamma), (dbeta_out, dbeta))

    return compute


@operator("DeepNorm", "deep_norm", FLOATS, generated=True)
def deep_norm(
    x: Input,
    gx: Input,
    beta: Input,
    gamma: Input,
    alpha: float,
    epsilon: float,
    mean_out: Output,
    rstd_out: Output,
    y_out: Output,
) -> Compute:
    require_alike(x, gx, y_out)
    rows = Rows(x, gamma.shape, str(gamma))
    rows.require_parameters(gamma, beta)
    rows.require_statistics(mean_out, rstd_out)

    def compute() -> None:
        standard, mean, rstd = moments.standardize(alpha * x.values + gx.values, rows.axes, epsilon)
        store((y_out, affine(standard, gamma, beta, rows.shape)), (mean_out, mean), (rstd_out, rstd))

    return compute


@operator("DeepNormGrad", "deep_norm_grad", FLOATS, scratch=True, generated=True)
def deep_norm_grad(
    dy: Input,
    x: Input,
    gx: Input,
    gamma: Input,
    mean: Input,
    rstd: Input,
    alpha: float,
    dx_out: Output,
    dgx_out: Output,
    dbeta_out: Output,
    dgamma_out: Output,
) -> Compute:
    require_alike(dy, x, gx, dx_out, dgx_out)
    rows = Rows(dy, gamma.shape, str(gamma))
    rows.require_parameters(gamma, dgamma_out, dbeta_out)
    rows.require_statistics(mean, rstd)

    def compute() -> None:
        dgx, dgamma, dbeta = rows.gradients(dy, alpha * x.values + gx.values, mean, rstd, gamma)
        store((dx_out, alpha * dgx), (dgx_out, dgx), (dgamma_out, dgamma), (dbeta_out, dbeta))

    return compute
