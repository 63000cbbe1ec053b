"""Losses over the scores of classes, which lie along the second axis."""

from typing import Any

import numpy as np

from foothill.operators.datatype import FLOATS, INDICES, DataType
from foothill.operators.families.layer_checks import require_size, store
from foothill.operators.families.losses import Reduction
from foothill.operators.families.softmax import log_probabilities
from foothill.operators.inference import broadcast
from foothill.operators.operands import Input, Operand, Output, require
from foothill.operators.operator import Compute, operator

_TARGETS = {"target": INDICES | {DataType.UINT8}}


class _Labels:
    """The right class of each sample."""

    def __init__(self, scores: Input, target: Input, weight: Input, ignored: int) -> None:
        self.axis = min(1, scores.rank - 1)
        self._target, self._weight, self._ignored = target, weight, ignored
        self._classes = scores.shape[self.axis]
        self._shape = (*scores.shape[: self.axis], 1, *scores.shape[self.axis + 1 :])
        require(self._classes, f"{scores} has the shape {list(scores.shape)}, which has no classes")
        self.require_per_sample(target)
        weight.require_dtype(scores.dtype)
        require_size(self._classes, weight)

    def require_per_sample(self, operand: Operand) -> None:
        if self.axis:
            operand.require_shape((self._shape[0], *self._shape[2:]))
        else:
            require_size(1, operand)

    def load(self) -> tuple[Any, Any, Any]:
        """The classes, whether each counts, and their weights. All keep the axis of classes."""
        classes = self._target.indices(self._classes, ignored=self._ignored).reshape(self._shape)
        counted = classes != self._ignored
        classes = np.where(counted, classes, 0)
        return classes, counted, np.where(counted, self._weight.values.ravel()[classes], 0)


def _declare_likelihood(name: str, header: str, *ranks: int) -> None:
    @operator(name, header, FLOATS, other_dtypes=_TARGETS, scratch=True)
    def forward(
        self: Input,
        target: Input,
        weight: Input,
        reduction: int,
        ignore_index: int,
        out: Output,
        total_weight_out: Output,
    ) -> Compute:
        self.require_rank(*ranks)
        labels, kind = _Labels(self, target, weight, ignore_index), Reduction.of(reduction)
        if kind is Reduction.NONE:
            labels.require_per_sample(out)
        else:
            require_size(1, out)
        require_size(1, total_weight_out)
        for each in out, total_weight_out:
            each.expect(each.shape, cast_from=self.dtype)

        def compute() -> None:
            classes, counted, weights = labels.load()
            losses = np.where(counted, -weights * np.take_along_axis(self.values, classes, labels.axis), 0)
            if kind is not Reduction.NONE:
                losses = losses.sum() / (weights.sum() if kind is Reduction.MEAN else 1)
            store((out, losses), (total_weight_out, weights.sum()))

        return compute

    @operator(f"{name}Backward", f"{header}_backward", FLOATS, other_dtypes=_TARGETS, scratch=True)
    def backward(
        grad_output: Input,
        self: Input,
        target: Input,
        weight: Input,
        reduction: int,
        ignore_index: int,
        total_weight: Input,
        out: Output,
    ) -> Compute:
        self.require_rank(*ranks)
        labels, kind = _Labels(self, target, weight, ignore_index), Reduction.of(reduction)
        if kind is Reduction.NONE:
            labels.require_per_sample(grad_output)
        else:
            require_size(1, grad_output)
        require_size(1, total_weight)
        for each in grad_output, total_weight:
            each.require_dtype(self.dtype)
        out.expect(self.shape, cast_from=self.dtype)
        self.leave_alone()
        total_weight.is_read = kind is Reduction.MEAN

        def compute() -> None:
            classes, counted, weights = labels.load()
            g = grad_output.values.reshape(classes.shape if kind is Reduction.NONE else ())
            if kind is Reduction.MEAN:
                g = g / total_weight.values.reshape(())
            gradient = np.zeros(out.shape, np.float32)
            np.put_along_axis(gradient, classes, np.where(counted, -weights * g, 0), labels.axis)
            out.set(gradient)

        return compute


_declare_likelihood("NLLLoss", "nll_loss", 1, 2)
_declare_likelihood("NLLLoss2d", "nll_loss2d", 4)


@operator("SoftmaxCrossEntropyWithLogits", "softmax_cross_entropy_with_logits", FLOATS, scratch=True)
def softmax_cross_entropy(features: Input, labels: Input, loss: Output, backprop: Output) -> Compute:
    features.require_rank(2)
    labels.require_rank(2)
    shape = broadcast(features, labels)
    backprop.expect(shape, features.dtype)
    loss.require_dtype(features.dtype)
    require_size(shape[0], loss)

    def compute() -> None:
        logarithms, wanted = log_probabilities(np.broadcast_to(features.values, shape), 1), labels.values
        store((loss, -(wanted * logarithms).sum(1)), (backprop, np.exp(logarithms) - wanted))

    return compute
