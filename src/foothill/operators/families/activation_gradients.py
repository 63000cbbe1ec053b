"""The gradients of activations. A formula takes the incoming gradient, then the forward input or result."""

from typing import Any

import numpy as np

from foothill.formulas import curves
from foothill.operators.datatype import COMPLEXES, DOUBLE, FLOATS, NUMBERS, DataType
from foothill.operators.families.activations import Formula, slopes_shape, swish_curve
from foothill.operators.families.layer_checks import chosen, require_alike, require_size, store
from foothill.operators.inference import broadcast, promoted, require_broadcasts_to
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import Compute, operator

_D = DataType


def _chain(gradient: Input, x: Input, out: Output, formula: Formula, *numbers: Number) -> Compute:
    dtype = promoted(gradient, x)
    out.expect(broadcast(gradient, x), cast_from=dtype)
    return lambda: out.set(formula(gradient.to(dtype), x.to(dtype), *(number.to(dtype) for number in numbers)))


def _along(curve: curves.Curve) -> Formula:
    return lambda gradient, x: gradient * curve.slope(x)


def _declare(name: str, header: str, formula: Formula, *, broadcasts: bool) -> None:
    @operator(name, header, FLOATS)
    def backward(grad_output: Input, self: Input, grad_input: Output) -> Compute:
        if not broadcasts:
            require_alike(self, grad_output, grad_input)
        return _chain(grad_output, self, grad_input, formula)


def _hardswish(inside: np.ufunc) -> Formula:
    """The two versions differ at -3 and 3."""
    return lambda gradient, x: np.where(inside(np.abs(x), 3), gradient * (x / 3 + 0.5), np.where(x < 0, 0, gradient))


for _name, _header, _formula, _broadcasts in (
    ("GeluBackward", "gelu_backward", _along(curves.TANH_GELU), True),
    ("FastGeluBackward", "fast_gelu_backward", _along(curves.FAST_GELU), False),
    ("SiluBackward", "silu_backward", _along(curves.SILU), True),
    ("MishBackward", "mish_backward", _along(curves.MISH), True),
    ("HardsigmoidBackward", "hardsigmoid_backward", lambda g, x: np.where(np.abs(x) < 3, g / 6, 0), True),
    ("HardswishBackward", "hardswish_backward", _hardswish(np.less_equal), False),
    ("HardswishBackwardV2", "hardswish_backward_v2", _hardswish(np.less), False),
):
    _declare(_name, _header, _formula, broadcasts=_broadcasts)


@operator("GeluBackwardV2", "gelu_backward_v2", FLOATS)
def gelu_backward(grad_output: Input, self: Input, approximate: str, grad_input: Output) -> Compute:
    return _chain(grad_output, self, grad_input, _along(chosen("approximate", approximate, curves.GELUS_BY_NAME)))


@operator("SwishBackward", "swish_backward", FLOATS)
def swish_backward(grad_output: Input, self: Input, beta_optional: Number | None, grad_input: Output) -> Compute:
    require_alike(self, grad_output, grad_input)
    return _chain(grad_output, self, grad_input, _along(swish_curve(beta_optional)))


@operator("SigmoidBackward", "sigmoid_backward", FLOATS | DOUBLE | COMPLEXES)
def sigmoid_backward(grad_output: Input, output: Input, grad_input: Output) -> Compute:
    return _chain(grad_output, output, grad_input, lambda g, y: g * np.conj(y * (1 - y)))


@operator("TanhBackward", "tanh_backward", FLOATS | DOUBLE)
def tanh_backward(grad_output: Input, output: Input, grad_input: Output) -> Compute:
    output.require_dtype(grad_output.dtype)
    grad_input.require_dtype(grad_output.dtype)
    return _chain(grad_output, output, grad_input, lambda g, y: g * (1 - y * y))


@operator("LogSigmoidBackward", "logsigmoid_backward", FLOATS)
def log_sigmoid_backward(grad_output: Input, self: Input, buffer: Input | None, grad_input: Output) -> Compute:
    require_alike(self, grad_output, grad_input)
    if buffer:
        buffer.leave_alone()
    return _chain(grad_output, self, grad_input, lambda g, x: g * curves.sigmoid(-x))


@operator("ThresholdBackward", "threshold_backward", FLOATS | {_D.INT8, _D.UINT8, _D.INT32})
def threshold_backward(grad_output: Input, self: Input, threshold: Number, out: Output) -> Compute:
    grad_output.require_dtype(self.dtype)
    out.require_dtype(self.dtype)
    return _chain(grad_output, self, out, lambda g, x, limit: np.where(x <= limit, 0, g), threshold)


@operator("HardtanhBackward", "hardtanh_backward", FLOATS)
def hardtanh_backward(grad_output: Input, self: Input, min: Number, max: Number, out: Output) -> Compute:
    require_alike(self, grad_output)
    return _chain(grad_output, self, out, lambda g, x, low, high: np.where((x <= low) | (x >= high), 0, g), min, max)


@operator("LeakyReluBackward", "leaky_relu_backward", FLOATS | DOUBLE)
def leaky_relu_backward(
    grad_output: Input, self: Input, negative_slope: Number, self_is_result: bool, out: Output
) -> Compute:
    message = f"{negative_slope} is negative, so with `selfIsResult` the sign of the input is unknown"
    require(not (self_is_result and negative_slope.to(_D.DOUBLE) < 0), message)
    return _chain(grad_output, self, out, lambda g, x, slope: np.where(x > 0, g, g * slope), negative_slope)


def _elu_from_input(g: Any, x: Any, alpha: Any, scale: Any, input_scale: Any) -> Any:
    return g * np.where(x > 0, scale, input_scale * alpha * scale * np.exp(x * input_scale))


def _elu_from_result(g: Any, y: Any, alpha: Any, scale: Any, input_scale: Any) -> Any:
    return g * np.where(y > 0, scale, input_scale * (y + alpha * scale))


@operator("EluBackward", "elu_backward", FLOATS)
def elu_backward(
    grad_output: Input,
    alpha: Number,
    scale: Number,
    input_scale: Number,
    is_result: bool,
    self_or_result: Input,
    grad_input: Output,
) -> Compute:
    require_alike(grad_output, self_or_result)
    message = f"{alpha} is negative, so with `isResult` the sign of the input is unknown"
    require(not (is_result and alpha.to(_D.DOUBLE) < 0), message)
    formula = _elu_from_result if is_result else _elu_from_input
    return _chain(grad_output, self_or_result, grad_input, formula, alpha, scale, input_scale)


@operator("SeluBackward", "selu_backward", FLOATS | {_D.INT8, _D.INT32})
def selu_backward(grad_output: Input, result: Input, grad_input: Output) -> Compute:
    require_alike(grad_output, result, grad_input)
    constants = curves.SELU_ALPHA, curves.SELU_SCALE, 1
    return _chain(grad_output, result, grad_input, lambda g, y: _elu_from_result(g, y, *constants))


@operator("SoftplusBackward", "softplus_backward", FLOATS | DOUBLE, other_dtypes={"self": NUMBERS - COMPLEXES})
def softplus_backward(grad_output: Input, self: Input, beta: Number, threshold: Number, grad_input: Output) -> Compute:
    def formula(g: Any, x: Any, beta: Any, threshold: Any) -> Any:
        return np.where(x * beta > threshold, g, g * curves.sigmoid(x * beta))

    grad_output.require_shape(self.shape)
    return _chain(grad_output, self, grad_input, formula, beta, threshold)


@operator("HardshrinkBackward", "hardshrink_backward", FLOATS)
@operator("SoftshrinkBackward", "softshrink_backward", FLOATS)
def shrink_backward(grad_output: Input, self: Input, lambd: Number, grad_input: Output) -> Compute:
    return _chain(grad_output, self, grad_input, lambda g, x, limit: np.where(np.abs(x) <= limit, 0, g), lambd)


@operator("PreluBackward", "prelu_backward", FLOATS, scratch=True)
def prelu_backward(grad_output: Input, self: Input, weight: Input, grad_input: Output, grad_weight: Output) -> Compute:
    for each in grad_output, weight, grad_weight:
        each.require_dtype(self.dtype)
    require_alike(self, grad_input)
    require_broadcasts_to(grad_output, self.shape)
    require_size(weight.size, grad_weight)
    shape = slopes_shape(self, weight)
    shared = tuple(axis for axis, length in enumerate(shape) if length == 1)

    def compute() -> None:
        g, x = grad_output.values, self.values
        store(
            (grad_input, np.where(x > 0, g, g * weight.values.reshape(shape))),
            (grad_weight, np.where(x > 0, 0, g * x).sum(shared)),
        )

    return compute


@operator("LogitGrad", "logit_grad", FLOATS, generated=True)
def logit_grad(x: Input, dy: Input, eps: float, out: Output) -> Compute:
    require_alike(x, dy, out)
    margin, outside = (0, np.nan) if eps < 0 else (eps, 0)
    return _chain(dy, x, out, lambda g, p: np.where((p < margin) | (p > 1 - margin), outside, g / (p * (1 - p))))
