"""Activations that map each element by itself."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.errors import unsupported
from foothill.formulas import curves
from foothill.operators.datatype import BOOLEAN, COMPLEXES, DOUBLE, FLOATS, INTEGERS, NUMBERS, REALS, DataType
from foothill.operators.families.layer_checks import chosen, require_alike, store
from foothill.operators.families.seeds import Seed, seeded
from foothill.operators.inference import broadcast, floating, promoted
from foothill.operators.operands import Input, Number, Output, Shape, require
from foothill.operators.operator import Compute, DataTypes, operator

_D = DataType
Formula = Callable[..., Any]


def _map(x: Input, out: Output, formula: Formula, *numbers: Number) -> Compute:
    out.expect(x.shape, cast_from=x.dtype)
    return lambda: out.set(formula(x.values, *(number.to(x.dtype) for number in numbers)))


def _declare(name: str, header: str, dtypes: DataTypes, formula: Formula, *, in_place: bool, casts: bool) -> None:
    @operator(name, header, dtypes, other_dtypes={"out": dtypes}, in_place=in_place)
    def activate(self: Input, out: Output) -> Compute:
        if not casts:
            out.require_dtype(self.dtype)
        return _map(self, out, formula)


def _hardsigmoid(x: Any) -> Any:
    return np.clip(x / 6 + 0.5, 0, 1)


def _selu(x: Any) -> Any:
    return curves.elu(x, curves.SELU_ALPHA, curves.SELU_SCALE, 1)


def _log_sigmoid(x: Any) -> Any:
    return -curves.softplus(-x)


# That Hardsigmoid and Selu truncate their results for integers is a guess.
for _name, _header, _dtypes, _formula, _in_place, _casts in (
    ("Relu", "relu", FLOATS | INTEGERS - {_D.INT16}, lambda x: np.maximum(x, 0), True, False),
    ("Gelu", "gelu", FLOATS, curves.TANH_GELU.value, False, False),  # unlike PyTorch's default
    ("FastGelu", "fast_gelu", FLOATS, curves.FAST_GELU.value, False, False),
    ("Silu", "silu", FLOATS, curves.SILU.value, False, False),
    ("Mish", "mish", FLOATS, curves.MISH.value, True, False),
    ("LogSigmoid", "logsigmoid", FLOATS, _log_sigmoid, False, False),
    ("Hardsigmoid", "hardsigmoid", FLOATS | {_D.INT32}, _hardsigmoid, True, True),
    ("Hardswish", "hardswish", FLOATS, lambda x: x * _hardsigmoid(x), True, True),
    ("Selu", "selu", FLOATS | {_D.INT8, _D.INT32}, _selu, True, True),
):
    _declare(_name, _header, _dtypes, _formula, in_place=_in_place, casts=_casts)


def _squash(x: Input, out: Output, formula: Formula) -> Compute:
    dtype = floating(x.dtype)
    out.expect(x.shape, cast_from=dtype)
    return lambda: out.set(formula(x.to(dtype)))


@operator("Sigmoid", "sigmoid", NUMBERS, other_dtypes={"out": FLOATS | DOUBLE | COMPLEXES}, in_place=True)
def sigmoid(self: Input, out: Output) -> Compute:
    return _squash(self, out, curves.sigmoid)


@operator("Tanh", "tanh", FLOATS | INTEGERS | BOOLEAN, other_dtypes={"out": FLOATS}, in_place=True)
def tanh(self: Input, out: Output) -> Compute:
    return _squash(self, out, np.tanh)


@operator("LogSigmoidForward", "logsigmoid", FLOATS)
def log_sigmoid_forward(self: Input, out: Output, buffer: Output | None) -> Compute:
    out.require_dtype(self.dtype)
    if buffer:
        buffer.leave_alone()
    return _map(self, out, _log_sigmoid)


@operator("SquaredRelu", "squared_relu", FLOATS, generated=True)
def squared_relu(self: Input, out: Output) -> Compute:
    out.require_dtype(self.dtype)
    return _map(self, out, lambda x: np.maximum(x, 0) ** 2)


@operator("GeluV2", "gelu_v2", FLOATS)
def gelu(x: Input, approximate: int, y: Output) -> Compute:
    y.require_dtype(x.dtype)
    return _map(x, y, chosen("approximate", approximate, curves.GELUS_BY_NUMBER).value)


def swish_curve(beta: Number | None) -> curves.Curve:
    return curves.swish(float(beta.to(_D.FLOAT))) if beta else curves.SILU


@operator("Swish", "swish", FLOATS)
def swish(self: Input, beta_optional: Number | None, out: Output) -> Compute:
    out.require_dtype(self.dtype)
    return _map(self, out, swish_curve(beta_optional).value)


@operator("LeakyRelu", "leaky_relu", FLOATS | DOUBLE, in_place=True)
def leaky_relu(self: Input, negative_slope: Number, out: Output) -> Compute:
    return _map(self, out, lambda x, slope: np.where(x > 0, x, x * slope), negative_slope)


@operator("Elu", "elu", FLOATS | DOUBLE, in_place=True)
def elu(self: Input, alpha: Number, scale: Number, input_scale: Number, out: Output) -> Compute:
    return _map(self, out, curves.elu, alpha, scale, input_scale)


@operator("Celu", "celu", FLOATS, in_place=True)
def celu(self: Input, alpha: Number, out: Output) -> Compute:
    require(alpha.value != 0, f"{alpha} is 0, and the input is divided by it")
    return _map(self, out, lambda x, alpha: curves.elu(x, alpha, 1, 1 / alpha), alpha)


@operator("Softplus", "softplus", FLOATS)
def softplus(self: Input, beta: Number, threshold: Number, out: Output) -> Compute:
    def formula(x: Any, beta: Any, threshold: Any) -> Any:
        return np.where(x * beta > threshold, x, curves.softplus(x * beta) / beta)

    return _map(self, out, formula, beta, threshold)


@operator("Threshold", "threshold", FLOATS | INTEGERS, in_place=True)
def threshold(self: Input, threshold: Number, value: Number, out: Output) -> Compute:
    return _map(self, out, lambda x, limit, value: np.where(x <= limit, value, x), threshold, value)


@operator("Hardtanh", "hardtanh", REALS, in_place=True)
def hardtanh(self: Input, clip_value_min: Number, clip_value_max: Number, out: Output) -> Compute:
    out.require_dtype(self.dtype)
    ordered = not clip_value_min.to(_D.DOUBLE) > clip_value_max.to(_D.DOUBLE)
    require(ordered, f"{clip_value_min} is greater than {clip_value_max}")
    return _map(self, out, np.clip, clip_value_min, clip_value_max)


def _shrink(x: Any, limit: Any, bias: Any) -> Any:
    return np.where(np.abs(x) <= limit, 0, x - np.sign(x) * bias)


@operator("Hardshrink", "hardshrink", FLOATS)
def hardshrink(self: Input, lambd: Number, out: Output) -> Compute:
    return _map(self, out, lambda x, limit: np.where(np.abs(x) <= limit, 0, x), lambd)


@operator("Softshrink", "softshrink", FLOATS)
def softshrink(self: Input, lambd: Number, out: Output) -> Compute:
    return shrink(self, lambd, lambd, out)


@operator("Shrink", "shrink", FLOATS - {_D.BF16})
def shrink(self: Input, lambd: Number, bias: Number, out: Output) -> Compute:
    require(lambd.to(_D.FLOAT) >= 0, f"{lambd} is {lambd.value}, but must not be negative")
    return _map(self, out, _shrink, lambd, bias)


def slopes_shape(x: Input, weight: Input) -> Shape:
    """In which PReLU's one slope, or its slope for each channel, broadcasts to `x`."""
    channels = x.shape[1] if x.rank > 1 else 1
    require(weight.size in (1, channels), f"{weight} has {weight.size} elements, and {x} has {channels} channels")
    return tuple(weight.size if axis == 1 else 1 for axis in range(x.rank))


@operator("Prelu", "prelu", FLOATS)
def prelu(self: Input, weight: Input, out: Output) -> Compute:
    shape = slopes_shape(self, weight)
    out.expect(self.shape, cast_from=promoted(self, weight))

    def compute() -> None:
        x = self.values
        out.set(np.where(x > 0, x, x * weight.values.reshape(shape)))

    return compute


@operator("AddRelu", "add_relu", FLOATS | INTEGERS, in_place=True)
def add_relu(self: Input, other: Input, alpha: Number, out: Output) -> Compute:
    dtype = promoted(self, other)
    alpha.require_fits(dtype)
    out.expect(broadcast(self, other), cast_from=dtype)
    return lambda: out.set(np.maximum(self.to(dtype) + alpha.to(dtype) * other.to(dtype), 0))


@operator("Logit", "logit", FLOATS, generated=True)
def logit(input: Input, eps: float, out: Output) -> Compute:
    def formula(x: Any) -> Any:
        p = x if eps < 0 else np.where(x < eps, eps, np.minimum(x, 1 - eps))
        return np.log(p / (1 - p))

    out.require_dtype(input.dtype)
    return _map(input, out, formula)


@seeded("RReluWithNoise", "rrelu_with_noise", FLOATS, in_place=True, scratch=True)
def randomized_relu(
    self: Input, noise: Output, lower: Number, upper: Number, training: bool, seed: Seed, out: Output
) -> Compute:
    """In training, `noise` gets the slope of each element."""
    require_alike(self, out)
    noise.require_dtype(self.dtype)
    require(noise.size >= self.size, f"{noise} has {noise.size} elements, and {self} has {self.size}")
    if not training:
        noise.leave_alone()
    elif noise.size > self.size:
        raise unsupported(f"a {noise} that is larger than {self}")
    low, high = lower.to(DataType.FLOAT), upper.to(DataType.FLOAT)

    def compute() -> None:
        share = seed.generator().random(self.shape) if training else 0.5
        slopes = np.where(self.values < 0, low + (high - low) * share, 1)
        store((noise if training else None, slopes), (out, self.values * slopes))

    return compute
