"""Losses that compare each element with a target, and their gradients."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from foothill.formulas import curves
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.layer_checks import chosen, require_alike, require_size
from foothill.operators.inference import broadcast, promoted, require_broadcasts_to
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, DataTypes, Float32, operator

_Formula = Callable[..., Any]  # of the prediction, the target and any weights
_LEAST_LOGARITHM = -100
_LEAST_VARIANCE = 1e-12


class Reduction(IntEnum):
    NONE = 0
    MEAN = 1
    SUM = 2

    @classmethod
    def of(cls, reduction: int) -> "Reduction":
        return chosen("reduction", reduction, {each.value: each for each in cls})


def _arguments(x: Input, target: Input, weights: tuple[Input | None, ...]) -> Callable[[], list[Any]]:
    """A weight that is not passed is 1."""
    dtype = promoted(x, target)
    for weight in filter(None, weights):
        require_broadcasts_to(weight, broadcast(x, target))
    return lambda: [x.to(dtype), target.to(dtype), *(each.values if each else 1 for each in weights)]


def _loss(formula: _Formula, reduction: int, out: Output, x: Input, target: Input, *weights: Input | None) -> Compute:
    arguments, kind = _arguments(x, target, weights), Reduction.of(reduction)
    if kind is Reduction.NONE:
        out.expect(broadcast(x, target), cast_from=promoted(x, target))
        return lambda: out.set(formula(*arguments()))
    require_size(1, out)
    out.expect(out.shape, cast_from=promoted(x, target))
    return lambda: out.set((np.mean if kind is Reduction.MEAN else np.sum)(formula(*arguments())))


def _gradient(
    slope: _Formula, reduction: int, gradient: Input, out: Output, x: Input, target: Input, *weights: Input | None
) -> Compute:
    arguments, kind = _arguments(x, target, weights), Reduction.of(reduction)
    scalar = gradient.size == 1  # which callers pass in the rank 0 or 1
    shape = broadcast(x, target) if scalar else broadcast(gradient, x, target)
    out.expect(shape, cast_from=promoted(gradient, x, target))
    count = math.prod(shape) if kind is Reduction.MEAN else 1
    return lambda: out.set(gradient.values.reshape(() if scalar else gradient.shape) * slope(*arguments()) / count)


def _declare(name: str, header: str, dtypes: DataTypes, formula: _Formula, slope: _Formula) -> None:
    @operator(name, header, dtypes, scratch=True)
    def forward(self: Input, target: Input, reduction: int, out: Output) -> Compute:
        return _loss(formula, reduction, out, self, target)

    @operator(f"{name}Backward", f"{header}_backward", FLOATS)
    def backward(grad_output: Input, self: Input, target: Input, reduction: int, out: Output) -> Compute:
        return _gradient(slope, reduction, grad_output, out, self, target)


_declare("MseLoss", "mse_loss", FLOATS, lambda x, t: np.square(x - t), lambda x, t: 2 * (x - t))
_declare("L1Loss", "l1_loss", FLOATS | {DataType.INT64}, lambda x, t: np.abs(x - t), lambda x, t: np.sign(x - t))
_declare(
    "SoftMarginLoss",
    "soft_margin_loss",
    FLOATS,
    lambda x, t: curves.softplus(-t * x),
    lambda x, t: -t * curves.sigmoid(-t * x),
)


@operator("MseLossOut", "mse_loss_out", FLOATS, scratch=True)
def mse_loss_out(self: Input, target: Input, reduction: int, out: Output) -> Compute:
    return _loss(lambda x, t: np.square(x - t), reduction, out, self, target)


@operator("SmoothL1Loss", "smooth_l1_loss", FLOATS, scratch=True)
def smooth_l1_loss(self: Input, target: Input, reduction: int, beta: Float32, result: Output) -> Compute:
    def formula(x: Any, t: Any) -> Any:
        distance = np.abs(x - t)
        return np.where(distance < beta, distance * distance / (2 * beta), distance - beta / 2)

    require(beta >= 0, f"`beta` is {beta}, but must not be negative")
    return _loss(formula, reduction, result, self, target)


@operator("SmoothL1LossBackward", "smooth_l1_loss_backward", FLOATS)
def smooth_l1_loss_backward(
    grad_out: Input, self: Input, target: Input, reduction: int, beta: Float32, grad_input: Output
) -> Compute:
    def slope(x: Any, t: Any) -> Any:
        return np.where(np.abs(x - t) < beta, (x - t) / beta, np.sign(x - t))

    require(beta >= 0, f"`beta` is {beta}, but must not be negative")
    return _gradient(slope, reduction, grad_out, grad_input, self, target)


@operator("BinaryCrossEntropy", "binary_cross_entropy", FLOATS, scratch=True)
def binary_cross_entropy(self: Input, target: Input, weight: Input | None, reduction: int, out: Output) -> Compute:
    def formula(x: Any, t: Any, w: Any) -> Any:
        yes, no = np.maximum(np.log(x), _LEAST_LOGARITHM), np.maximum(np.log1p(-x), _LEAST_LOGARITHM)
        return w * ((t - 1) * no - t * yes)

    require_alike(self, target)
    for each in filter(None, (weight, out)):
        each.require_dtype(self.dtype)
    return _loss(formula, reduction, out, self, target, weight)


@operator("BinaryCrossEntropyBackward", "binary_cross_entropy_backward", FLOATS)
def binary_cross_entropy_backward(
    grad_output: Input, self: Input, target: Input, weight_optional: Input | None, reduction: int, out: Output
) -> Compute:
    def slope(x: Any, t: Any, w: Any) -> Any:
        return w * (x - t) / np.maximum(x * (1 - x), _LEAST_VARIANCE)

    return _gradient(slope, reduction, grad_output, out, self, target, weight_optional)


@operator("BinaryCrossEntropyWithLogits", "binary_cross_entropy_with_logits", FLOATS, scratch=True)
def binary_cross_entropy_with_logits(
    self: Input,
    target: Input,
    weight_optional: Input | None,
    pos_weight_optional: Input | None,
    reduction: int,
    out: Output,
) -> Compute:
    def formula(x: Any, t: Any, w: Any, positive: Any) -> Any:
        return w * (positive * t * curves.softplus(-x) + (1 - t) * curves.softplus(x))

    target.require_shape(self.shape)
    out.require_dtype(target.dtype)
    return _loss(formula, reduction, out, self, target, weight_optional, pos_weight_optional)


def _declare_logits_gradient(name: str, header: str, slope: _Formula) -> None:
    @operator(f"BinaryCrossEntropyWithLogits{name}", f"binary_cross_entropy_with_logits_{header}", FLOATS)
    def backward(
        grad_output: Input,
        self: Input,
        target: Input,
        weight_optional: Input | None,
        pos_weight_optional: Input | None,
        reduction: int,
        out: Output,
    ) -> Compute:
        target.require_shape(self.shape)
        return _gradient(slope, reduction, grad_output, out, self, target, weight_optional, pos_weight_optional)


_declare_logits_gradient(
    "Backward", "backward", lambda x, t, w, p: w * ((1 - t) * curves.sigmoid(x) - p * t * curves.sigmoid(-x))
)
_declare_logits_gradient(
    "TargetBackward", "target_backward", lambda x, t, w, p: w * (p * curves.softplus(-x) - curves.softplus(x))
)


def _per_sample(formula: _Formula, reduction: int, x: Input) -> tuple[_Formula, int]:
    """The divergence has a fourth reduction: the sum, divided by the batch size."""
    if reduction != 3:
        return formula, reduction
    return lambda *arguments: formula(*arguments) / (x.shape or (1,))[0], Reduction.SUM


@operator("KlDiv", "kl_div", FLOATS, scratch=True)
def kl_divergence(self: Input, target: Input, reduction: int, log_target: bool, out: Output) -> Compute:
    def formula(x: Any, t: Any) -> Any:
        return np.exp(t) * (t - x) if log_target else np.where(t == 0, 0, t * np.log(t)) - t * x

    return _loss(*_per_sample(formula, reduction, self), out, self, target)


@operator("KlDivBackward", "kl_div_backward", FLOATS)
def kl_divergence_backward(
    grad_output: Input, self: Input, target: Input, reduction: int, log_target: bool, out: Output
) -> Compute:
    def slope(x: Any, t: Any) -> Any:
        return -np.exp(t) if log_target else -t

    return _gradient(*_per_sample(slope, reduction, self), grad_output, out, self, target)


@operator("KlDivTargetBackward", "kl_div_target_backward", FLOATS)
def kl_divergence_target_backward(
    grad_output: Input, self: Input, target: Input, reduction: int, log_target: bool, grad_target: Output
) -> Compute:
    def slope(x: Any, t: Any) -> Any:
        return np.exp(t) * (t + 1 - x) if log_target else np.where(t == 0, 0, np.log(t) + 1 - x)

    require_alike(target, grad_target)
    return _gradient(*_per_sample(slope, reduction, self), grad_output, grad_target, self, target)
