"""Losses over the scores of classes, which lie along the second axis."""

from typing import Any

import numpy as np

from foothill.errors import unsupported
from foothill.formulas.softmax import log_probabilities
from foothill.operators.datatype import FLOATS, INDICES, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import chosen, require_alike, require_size, store
from foothill.operators.families.losses import Reduction
from foothill.operators.inference import broadcast
from foothill.operators.operands import Input, Operand, Output, require
from foothill.operators.operator import Compute, operator

_LIKELIHOOD_DTYPES = {"target": INDICES | {DataType.UINT8}}
_ENTROPY_DTYPES = {"target": INDICES, "weightOptional": {DataType.FLOAT}}


class _Likelihood:
    """The negative, weighted score of each sample's right class. Arrays by sample keep an axis for the class."""

    def __init__(self, scores: Input, target: Input, weight: Input | None, reduction: Reduction, ignored: int) -> None:
        self._target, self._weight, self._reduction, self._ignored = target, weight, reduction, ignored
        self._axis, self._scores_shape = min(1, scores.rank - 1), scores.shape
        self._classes = scores.shape[self._axis]
        self._shape = (*scores.shape[: self._axis], 1, *scores.shape[self._axis + 1 :])
        require(self._classes, f"{scores} has the shape {list(scores.shape)}, which has no classes")
        self._require_per_sample(target)
        require_size(self._classes, weight)

    def require_loss(self, operand: Operand) -> None:
        if self._reduction is Reduction.NONE:
            self._require_per_sample(operand)
        else:
            require_size(1, operand)

    def total_weight(self) -> Any:
        return self._labels()[2].sum()

    def forward(self, scores: Array, smoothing: float = 0) -> Any:
        """`smoothing` is the share of each label that is spread over all classes."""
        classes, counted, weights = self._labels()
        losses = -weights * np.take_along_axis(scores, classes, self._axis)
        if smoothing:
            losses = (1 - smoothing) * losses - smoothing * (scores * self._weights()).mean(-1, keepdims=True)
        losses = np.where(counted, losses, 0)
        if self._reduction is Reduction.NONE:
            return losses
        return losses.sum() / (weights.sum() if self._reduction is Reduction.MEAN else 1)

    def backward(self, gradient: Array, total_weight: Input | None = None) -> Array:
        classes, counted, weights = self._labels()
        g = gradient.reshape(self._shape if self._reduction is Reduction.NONE else ())
        if self._reduction is Reduction.MEAN:
            g = g / (total_weight.values.reshape(()) if total_weight else weights.sum())
        result = np.zeros(self._scores_shape, np.float32)
        np.put_along_axis(result, classes, np.where(counted, -weights * g, 0), self._axis)
        return result

    def _weights(self) -> Array:
        return self._weight.values.ravel() if self._weight else np.ones(self._classes, np.float32)

    def _labels(self) -> tuple[Any, Any, Any]:
        """The classes, whether each counts, and their weights."""
        classes = self._target.indices(self._classes, ignored=self._ignored).reshape(self._shape)
        counted = classes != self._ignored
        classes = np.where(counted, classes, 0)
        return classes, counted, np.where(counted, self._weights()[classes], 0)

    def _require_per_sample(self, operand: Operand) -> None:
        if self._axis:
            operand.require_shape((self._shape[0], *self._shape[2:]))
        else:
            require_size(1, operand)


def _declare_likelihood(name: str, header: str, *ranks: int) -> None:
    @operator(name, header, FLOATS, other_dtypes=_LIKELIHOOD_DTYPES, scratch=True)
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
        weight.require_dtype(self.dtype)
        loss = _Likelihood(self, target, weight, Reduction.of(reduction), ignore_index)
        loss.require_loss(out)
        require_size(1, total_weight_out)
        for each in out, total_weight_out:
            each.expect(each.shape, cast_from=self.dtype)
        return lambda: store((out, loss.forward(self.values)), (total_weight_out, loss.total_weight()))

    @operator(f"{name}Backward", f"{header}_backward", FLOATS, other_dtypes=_LIKELIHOOD_DTYPES, scratch=True)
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
        for each in grad_output, weight, total_weight:
            each.require_dtype(self.dtype)
        loss = _Likelihood(self, target, weight, Reduction.of(reduction), ignore_index)
        loss.require_loss(grad_output)
        require_size(1, total_weight)
        out.expect(self.shape, cast_from=self.dtype)
        self.leave_alone()
        total_weight.is_read = reduction == Reduction.MEAN
        return lambda: out.set(loss.backward(grad_output.values, total_weight))


_declare_likelihood("NLLLoss", "nll_loss", 1, 2)
_declare_likelihood("NLLLoss2d", "nll_loss2d", 4)


def _cross_entropy(
    scores: Input, target: Input, weight: Input | None, reduction: str | None, ignored: int
) -> _Likelihood:
    scores.require_rank(2)
    kind = chosen("reductionOptional", reduction or "mean", {each.name.lower(): each for each in Reduction})
    return _Likelihood(scores, target, weight, kind, ignored)


@operator("CrossEntropyLoss", "cross_entropy_loss", FLOATS, other_dtypes=_ENTROPY_DTYPES, scratch=True, generated=True)
def cross_entropy(
    input: Input,
    target: Input,
    weight_optional: Input | None,
    reduction_optional: str | None,
    ignore_index: int,
    label_smoothing: float,
    lse_square_scale_for_zloss: float,
    return_zloss: bool,
    loss_out: Output,
    log_prob_out: Output,
    zloss_out: Output,
    lse_for_zloss_out: Output,
) -> Compute:
    if lse_square_scale_for_zloss or return_zloss:
        raise unsupported("the z-loss of aclnnCrossEntropyLoss, which the vendor has not built either")
    require(0 <= label_smoothing <= 1, f"`labelSmoothing` is {label_smoothing}, but must be from 0 to 1")
    loss = _cross_entropy(input, target, weight_optional, reduction_optional, ignore_index)
    loss.require_loss(loss_out)
    loss_out.require_dtype(input.dtype)
    require_alike(input, log_prob_out)
    zloss_out.leave_alone()
    lse_for_zloss_out.leave_alone()

    def compute() -> None:
        logarithms = log_probabilities(input.values, 1)
        store((loss_out, loss.forward(logarithms, label_smoothing)), (log_prob_out, logarithms))

    return compute


@operator(
    "CrossEntropyLossGrad",
    "cross_entropy_loss_grad",
    FLOATS,
    other_dtypes=_ENTROPY_DTYPES,
    scratch=True,
    generated=True,
)
def cross_entropy_grad(
    grad_loss: Input,
    log_prob: Input,
    target: Input,
    weight_optional: Input | None,
    grad_zloss_optional: Input | None,
    lse_for_zloss_optional: Input | None,
    reduction_optional: str | None,
    ignore_index: int,
    label_smoothing: float,
    lse_square_scale_for_zloss: float,
    out: Output,
) -> Compute:
    if label_smoothing or lse_square_scale_for_zloss:
        raise unsupported("a `labelSmoothing` or `lseSquareScaleForZloss` other than 0 in aclnnCrossEntropyLossGrad")
    loss = _cross_entropy(log_prob, target, weight_optional, reduction_optional, ignore_index)
    loss.require_loss(grad_loss)
    require_alike(log_prob, out)
    for each in filter(None, (grad_zloss_optional, lse_for_zloss_optional)):
        each.leave_alone()

    def compute() -> None:
        g = loss.backward(grad_loss.values)
        out.set(g - np.exp(log_prob.values) * g.sum(1, keepdims=True))

    return compute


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


@operator("MultilabelMarginLoss", "multilabel_margin_loss", FLOATS, other_dtypes={"target": INDICES}, scratch=True)
def multilabel_margin_loss(self: Input, target: Input, reduction: int, out: Output, is_target: Output) -> Compute:
    """A sample's labels end at the first -1."""
    kind, classes = Reduction.of(reduction), (1, *self.shape)[-1]
    self.require_rank(0, 1, 2)
    require(classes, f"{self} has the shape {list(self.shape)}, which has no classes")
    require_size(self.size, target, is_target)
    require_size(self.size // classes if kind is Reduction.NONE else 1, out)
    if self.rank == 2:
        target.require_shape(self.shape)
    for each in out, is_target:
        each.require_dtype(self.dtype)

    def compute() -> None:
        scores, labels = self.values.reshape(-1, classes), target.indices(classes, ignored=-1).reshape(-1, classes)
        samples, places = np.nonzero(np.logical_and.accumulate(labels >= 0, 1))
        right, marked = (samples, labels[samples, places]), np.zeros(scores.shape, bool)
        marked[right] = True
        margins = np.where(marked[samples], 0, np.maximum(0, 1 - scores[right][:, None] + scores[samples]))
        losses = np.bincount(samples, margins.sum(1), len(scores)) / classes
        total = losses.mean() if kind is Reduction.MEAN else losses.sum()
        store((out, losses if kind is Reduction.NONE else total), (is_target, marked))

    return compute
