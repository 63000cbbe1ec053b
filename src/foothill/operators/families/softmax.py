"""Softmax, its logarithm, and their gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.formulas.softmax import log_probabilities, probabilities, through_softmax
from foothill.operators.datatype import DOUBLE, FLOATS
from foothill.operators.families.layer_checks import require_alike
from foothill.operators.operands import Input, Output
from foothill.operators.operator import Compute, operator


def _along(dim: int, formula: Callable[..., Any], out: Output, first: Input, *others: Input) -> Compute:
    axis = first.axis(dim)
    require_alike(first, *others)
    out.expect(first.shape, cast_from=first.dtype)
    return lambda: out.set(formula(*(np.atleast_1d(each.values) for each in (first, *others)), axis).reshape(out.shape))


@operator("Softmax", "softmax", FLOATS | DOUBLE)
def softmax(self: Input, dim: int, out: Output) -> Compute:
    return _along(dim, probabilities, out, self)


@operator("LogSoftmax", "logsoftmax", FLOATS | DOUBLE)
def log_softmax(self: Input, dim: int, out: Output) -> Compute:
    return _along(dim, log_probabilities, out, self)


@operator("SoftmaxBackward", "softmax_backward", FLOATS)
def softmax_backward(grad_output: Input, output: Input, dim: int, out: Output) -> Compute:
    return _along(dim, through_softmax, out, grad_output, output)


@operator("LogSoftmaxBackward", "logsoftmax_backward", FLOATS)
def log_softmax_backward(grad_output: Input, output: Input, dim: int, out: Output) -> Compute:
    return _along(dim, lambda g, y, axis: g - np.exp(y) * g.sum(axis, keepdims=True), out, grad_output, output)
