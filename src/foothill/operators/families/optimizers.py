"""One step of an optimizer, in place."""

from dataclasses import dataclass

import numpy as np

from foothill.errors import AclError
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.elementwise import require_alike
from foothill.operators.families.foreach import require_lists_alike
from foothill.operators.operands import InOut, Input, require
from foothill.operators.operator import Compute, Float32, operator
from foothill.status import Status

_STEPS = {DataType.FLOAT, DataType.INT64}


@dataclass(frozen=True)
class _Adam:
    lr: float
    beta1: float
    beta2: float
    weight_decay: float
    eps: float
    maximize: bool = False
    decoupled: bool = True  # whether the weight decay is apart from the gradient

    def corrections(self, step: float) -> tuple[float, float]:
        return float(1 - np.float64(self.beta1) ** step), float(1 - np.float64(self.beta2) ** step)

    def update(
        self, var: InOut, m: InOut, v: InOut, grad: Array, corrections: tuple[float, float], peak: Input | None = None
    ) -> Array:
        """With AMSGrad if there is a `peak`. Gives the new `var`."""
        grad = -grad if self.maximize else grad
        grad = grad if self.decoupled else grad + self.weight_decay * var.values
        first = self.beta1 * m.values + (1 - self.beta1) * grad
        second = self.beta2 * v.values + (1 - self.beta2) * grad * grad
        largest = second if peak is None else np.maximum(peak.values, second)
        direction = first / corrections[0] / (np.sqrt(largest / corrections[1]) + self.eps)
        updated: Array = var.values * (1 - self.lr * self.weight_decay * self.decoupled) - self.lr * direction
        for tensor, values in (var, updated), (m, first), (v, second), (peak, largest):
            if isinstance(tensor, InOut):
                tensor.set(values)
        return updated


def _number(tensor: Input) -> float:
    return float(tensor.values.item())


def _require_numbers(*tensors: Input | None) -> None:
    for tensor in filter(None, tensors):
        require(tensor.size == 1, f"{tensor} has {tensor.size} elements, but must have one")


def _keep_first(*steps: Input) -> None:
    """These are documented to have one element, but a card takes more and reads only the first."""
    for step in steps:
        require(step.size, f"{step} is empty")
        step.view = step.view.changed(shape=(), strides=())


def _require_shapes(var: Input, *others: Input | None) -> None:
    for other in filter(None, others):
        other.require_shape(var.shape)


def _peak(amsgrad: bool, tensor: Input | None, name: str) -> Input | None:
    if amsgrad and tensor is None:
        raise AclError(Status.NN_PARAM_NULLPTR, f"`{name}` is NULL, although `amsgrad` is true")
    if tensor and not amsgrad:
        tensor.leave_alone()
    return tensor if amsgrad else None


@operator("ApplyAdam", "apply_adam", FLOATS, generated=True)
def plain_adam(
    var_ref: InOut,
    m: InOut,
    v: InOut,
    beta1_power: Input,
    beta2_power: Input,
    lr: Input,
    beta1: Input,
    beta2: Input,
    epsilon: Input,
    grad: Input,
    use_locking: bool,
    use_nesterov: bool,
) -> Compute:
    """TensorFlow's form, with an uncorrected epsilon. `m` and `v` change, although documented as inputs."""
    numbers = beta1_power, beta2_power, lr, beta1, beta2, epsilon
    require_alike(var_ref, m, v, grad)
    _require_shapes(var_ref, m, v, grad)
    _require_numbers(*numbers)

    def compute() -> None:
        power1, power2, rate, decay1, decay2, eps = (each.values.reshape(()) for each in numbers)
        first = decay1 * m.values + (1 - decay1) * grad.values
        second = decay2 * v.values + (1 - decay2) * grad.values**2
        ahead = decay1 * first + (1 - decay1) * grad.values if use_nesterov else first
        var_ref.set(var_ref.values - rate * np.sqrt(1 - power2) / (1 - power1) * ahead / (np.sqrt(second) + eps))
        m.set(first)
        v.set(second)

    return compute


@operator("ApplyAdamW", "apply_adam_w", FLOATS)
def adam_w(
    var_ref: InOut,
    m_ref: InOut,
    v_ref: InOut,
    beta1_power: Input,
    beta2_power: Input,
    lr: Input,
    weight_decay: Input,
    beta1: Input,
    beta2: Input,
    eps: Input,
    grad: Input,
    max_grad_norm_optional: Input | None,
    amsgrad: bool,
    maximize: bool,
) -> Compute:
    """The powers are those of the step before, and the maximum is only read."""
    settings = lr, beta1, beta2, weight_decay, eps
    peak = _peak(amsgrad, max_grad_norm_optional, "maxGradNormOptional")
    require_alike(var_ref, m_ref, v_ref, beta1_power, beta2_power, *settings, grad, peak)
    _require_shapes(var_ref, m_ref, v_ref, grad, peak)
    _require_numbers(beta1_power, beta2_power, *settings)

    def compute() -> None:
        adam = _Adam(_number(lr), _number(beta1), _number(beta2), _number(weight_decay), _number(eps), maximize)
        corrections = 1 - _number(beta1_power) * adam.beta1, 1 - _number(beta2_power) * adam.beta2
        adam.update(var_ref, m_ref, v_ref, grad.values, corrections, peak)

    return compute


@operator("ApplyAdamWV2", "apply_adam_w_v2", FLOATS, other_dtypes={"step": _STEPS})
def adam_w_v2(
    var_ref: InOut,
    m_ref: InOut,
    v_ref: InOut,
    max_grad_norm_optional_ref: InOut | None,
    grad: Input,
    step: Input,
    lr: Float32,
    beta1: Float32,
    beta2: Float32,
    weight_decay: Float32,
    eps: Float32,
    amsgrad: bool,
    maximize: bool,
) -> Compute:
    """`step` counts the steps before this one."""
    peak = _peak(amsgrad, max_grad_norm_optional_ref, "maxGradNormOptionalRef")
    _require_shapes(var_ref, m_ref, v_ref, max_grad_norm_optional_ref, grad)
    _require_numbers(step)
    adam = _Adam(lr, beta1, beta2, weight_decay, eps, maximize)
    return lambda: adam.update(var_ref, m_ref, v_ref, grad.values, adam.corrections(_number(step) + 1), peak)


def _declare_fused_adam(name: str, header: str, *, decoupled: bool) -> None:
    @operator(
        name,
        header,
        FLOATS,
        other_dtypes={
            "stateSteps": _STEPS,
            "gradScaleOptional": {DataType.FLOAT},
            "foundInfOptional": {DataType.FLOAT},
        },
    )
    def fused_adam(
        params_ref: list[InOut],
        grads: list[Input],
        exp_avgs_ref: list[InOut],
        exp_avg_sqs_ref: list[InOut],
        max_exp_avg_sqs_ref: list[InOut] | None,
        state_steps: list[Input],
        grad_scale_optional: Input | None,
        found_inf_optional: Input | None,
        lr: float,
        beta1: float,
        beta2: float,
        weight_decay: float,
        eps: float,
        amsgrad: bool,
        maximize: bool,
    ) -> Compute:
        """Each of `stateSteps` counts the steps before this one."""
        count, given = len(params_ref), max_exp_avg_sqs_ref or []
        moments = {"expAvgsRef": exp_avgs_ref, "expAvgSqsRef": exp_avg_sqs_ref}
        moments |= {"maxExpAvgSqsRef": given} if amsgrad or given else {}
        require_lists_alike({"paramsRef": params_ref, "grads": grads, **moments})
        require(len(state_steps) == count, f"`stateSteps` has {len(state_steps)} tensors, and `paramsRef` has {count}")
        _keep_first(*state_steps)
        _require_numbers(grad_scale_optional, found_inf_optional)
        peaks = [_peak(amsgrad, each, "maxExpAvgSqsRef") for each in given] or [None] * count
        adam = _Adam(lr, beta1, beta2, weight_decay, eps, maximize, decoupled)

        def compute() -> None:
            if found_inf_optional and _number(found_inf_optional) == 1:
                return
            scale = _number(grad_scale_optional) if grad_scale_optional else 1
            for at, (var, m, v) in enumerate(zip(params_ref, exp_avgs_ref, exp_avg_sqs_ref, strict=True)):
                corrections = adam.corrections(_number(state_steps[at]) + 1)
                adam.update(var, m, v, grads[at].values / scale, corrections, peaks[at])

        return compute


_declare_fused_adam("FusedAdam", "fused_adam", decoupled=False)
_declare_fused_adam("FusedAdamw", "fused_adamw", decoupled=True)


@operator("ApplyFusedEmaAdam", "apply_fused_ema_adam", FLOATS, other_dtypes={"step": {DataType.INT64}}, generated=True)
def ema_adam(
    grad: Input,
    var_ref: InOut,
    m_ref: InOut,
    v_ref: InOut,
    s_ref: InOut,
    step: Input,
    lr: float,
    ema_decay: float,
    beta1: float,
    beta2: float,
    eps: float,
    mode: int,
    bias_correction: bool,
    weight_decay: float,
) -> Compute:
    """Mode 0 is Adam and 1 is AdamW. `sRef` is a moving average of `varRef`, and `step` includes this one."""
    require_alike(grad, var_ref, m_ref, v_ref, s_ref)
    _require_shapes(grad, var_ref, m_ref, v_ref, s_ref)
    _keep_first(step)
    require(mode in (0, 1), f"`mode` is {mode}, but must be 0 or 1")
    adam = _Adam(lr, beta1, beta2, weight_decay * mode, eps)

    def compute() -> None:
        gradient = grad.values if mode else grad.values + weight_decay * var_ref.values
        corrections = adam.corrections(_number(step)) if bias_correction else (1, 1)
        updated = adam.update(var_ref, m_ref, v_ref, gradient, corrections)
        s_ref.set(ema_decay * s_ref.values + (1 - ema_decay) * updated)

    return compute


@operator("FusedSgd", "fused_sgd", FLOATS, other_dtypes={"gradScaleOptional": {DataType.FLOAT}})
def fused_sgd(
    params_ref: list[InOut],
    grads_ref: list[InOut],
    momentum_buffer_list_optional_ref: list[InOut] | None,
    grad_scale_optional: Input | None,
    weight_decay: Float32,
    momentum: Float32,
    lr: Float32,
    dampening: Float32,
    nesterov: bool,
    maximize: bool,
    is_first_step: bool,
) -> Compute:
    buffers = momentum_buffer_list_optional_ref or []
    optional = {"momentumBufferListOptionalRef": buffers} if buffers else {}
    require_lists_alike({"paramsRef": params_ref, "gradsRef": grads_ref, **optional})
    _require_numbers(grad_scale_optional)
    for name, value in {"weightDecay": weight_decay, "momentum": momentum, "lr": lr, "dampening": dampening}.items():
        require(value >= 0, f"`{name}` is {value}, but must not be negative")
    for buffer in buffers:
        buffer.is_read = not is_first_step  # PyTorch leaves it unwritten until then

    def compute() -> None:
        for at, (param, grad) in enumerate(zip(params_ref, grads_ref, strict=True)):
            direction = grad.values
            if grad_scale_optional:
                grad.set(direction := direction / _number(grad_scale_optional))
            direction = (-direction if maximize else direction) + weight_decay * param.values
            if buffers:
                velocity = direction if is_first_step else momentum * buffers[at].values + (1 - dampening) * direction
                buffers[at].set(velocity)
                direction = direction + momentum * velocity if nesterov else velocity
            param.set(param.values - lr * direction)

    return compute
