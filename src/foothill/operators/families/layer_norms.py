"""Normalization over the last axes: LayerNorm and RmsNorm."""

import math
from typing import Any

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families import moments
from foothill.operators.families.layer_checks import masked, present, require_alike, require_size, store
from foothill.operators.inference import reduced
from foothill.operators.operands import InOut, Input, Operand, Output, Shape, cast, require
from foothill.operators.operator import Bools, Compute, Int32, Ints, operator


class _Rows:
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
        dx = moments.through_standardizing(moments.affine(g, weight, None, self.shape), standard, scale, self.axes)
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
    rows = _Rows(input, normalized_shape, "`normalizedShape`")
    rows.require_parameters(weight_optional, bias_optional)
    if weight_optional:
        require_alike(weight_optional, bias_optional)
    rows.require_statistics(mean_out_optional, rstd_out_optional)
    out.expect(input.shape, cast_from=input.dtype)

    def compute() -> None:
        standard, mean, rstd = moments.standardize(input.values, rows.axes, eps)
        y = moments.affine(standard, weight_optional, bias_optional, rows.shape)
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
    rows = _Rows(input, normalized_shape, "`normalizedShape`")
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
    rows = _Rows(x1, gamma.shape, str(gamma))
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
        y = moments.affine(standard, gamma, beta, rows.shape)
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
    rows = _Rows(dy, gamma.shape, str(gamma))
    rows.require_parameters(gamma, dgamma_out, dbeta_out)
    rows.require_statistics(mean, rstd)

    def compute() -> None:
        dx, dgamma, dbeta = rows.gradients(dy, x1.values + x2.values, mean, rstd, gamma)
        store((dx_out, dx + dsum_optional.values if dsum_optional else dx), (dgamma_out, dgamma), (dbeta_out, dbeta))

    return compute


def _rms_rows(x: Input, gamma: Input, epsilon: float, rstd: Operand | None) -> _Rows:
    rows = _Rows(x, gamma.shape, str(gamma))
    rows.require_parameters(gamma)
    require(epsilon >= 0, f"`epsilon` is {epsilon}, but must not be negative")
    if rstd:
        rstd.require_dtype(DataType.FLOAT)
        rows.require_statistics(rstd)
    return rows


def _rstd(x: Array, rows: _Rows, epsilon: float) -> Any:
    return moments.reciprocal_root(np.square(x).mean(rows.axes, keepdims=True), epsilon)


def _declare_rms_norm(name: str, header: str, added_to_gamma: int) -> None:
    @operator(name, header, FLOATS, generated=True)
    def rms_norm(x: Input, gamma: Input, epsilon: float, y_out: Output, rstd_out: Output) -> Compute:
        rows = _rms_rows(x, gamma, epsilon, rstd_out)
        require_alike(x, y_out)

        def compute() -> None:
            values = x.values
            rstd = _rstd(values, rows, epsilon)
            store((y_out, values * rstd * (gamma.values + added_to_gamma)), (rstd_out, rstd))

        return compute


_declare_rms_norm("RmsNorm", "rms_norm", 0)
_declare_rms_norm("GemmaRmsNorm", "gemma_rms_norm", 1)


@operator("AddRmsNorm", "add_rms_norm", FLOATS)
def add_rms_norm(
    x1: Input, x2: Input, gamma: Input, epsilon: float, y_out: Output, rstd_out: Output | None, x_out: Output | None
) -> Compute:
    require_alike(x1, x2, y_out, x_out)
    gamma.require_dtype(x1.dtype)
    if rstd_out:
        present("xOut", x_out, "`rstdOut` is not")
        rows = _rms_rows(x1, gamma, epsilon, rstd_out)
    else:  # the form for inference, whose `gamma` is a matrix of one row
        x1.require_dtype(DataType.FLOAT16, DataType.BF16)
        rows = _Rows(x1, (gamma.size,), str(gamma))

    def compute() -> None:
        x = cast(x1.values + x2.values, x1.dtype).astype(np.float32, copy=False)
        rstd = _rstd(x, rows, epsilon)
        store((y_out, moments.affine(x * rstd, gamma, None, rows.shape)), (rstd_out, rstd), (x_out, x))

    return compute


@operator("InplaceAddRmsNorm", "inplace_add_rms_norm", FLOATS, generated=True)
def add_rms_norm_in_place(x1_ref: InOut, x2_ref: InOut, gamma: Input, epsilon: float, rstd_out: Output) -> Compute:
    return add_rms_norm(x1_ref, x2_ref, gamma, epsilon, x1_ref, rstd_out, x2_ref)


@operator("RmsNormGrad", "rms_norm_grad", FLOATS, scratch=True, generated=True)
def rms_norm_grad(dy: Input, x: Input, rstd: Input, gamma: Input, dx_out: Output, dgamma_out: Output) -> Compute:
    rows = _rms_rows(x, gamma, 0, rstd)
    require_alike(x, dy, dx_out)
    dgamma_out.expect(gamma.shape, DataType.FLOAT)

    def compute() -> None:
        g, scale = dy.values, rows.statistic(rstd)
        scaled, weighted = x.values * scale, g * gamma.values
        store(
            (dgamma_out, (g * scaled).sum(rows.outer)),
            (dx_out, scale * (weighted - scaled * (weighted * scaled).mean(rows.axes, keepdims=True))),
        )

    return compute
