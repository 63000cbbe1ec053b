"""Operators that PyTorch calls and that have no family."""

import math
import time

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import BOOLEAN, DOUBLE, FLOATS, INDICES, REALS, DataType
from foothill.operators.families.counting import search
from foothill.operators.families.layer_checks import require_alike, require_size, store
from foothill.operators.families.losses import Reduction
from foothill.operators.families.seeds import Seed, seeded
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import OPERATORS, Compute, Ints, operator

_HERTZ = 1.65e9  # of Ascend 950, the only chip for which the vendor has aclnnSleep
_LONGEST_SLEEP_SECONDS = 18 * 60  # then a card's task times out


@operator("Bucketize", "bucketize", REALS - DOUBLE)
def bucketize(self: Input, boundaries: Input, out_int32: bool, right: bool, out: Output) -> Compute:
    boundaries.require_rank(1)
    return search(boundaries, self, out_int32, right, None, out)


@operator("LessScalar", "le_scalar", REALS | BOOLEAN)
def at_most(self: Input, other: Number, out: Output) -> Compute:
    """The vendor has no such operator. torch-npu asks for it to compute `other >= self`, so it is true for equals."""
    return OPERATORS["LeScalar"].plan(self, other, out)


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


@operator("TransformBiasRescaleQkv", "transform_bias_rescale_qkv", FLOATS, generated=True)
def split_heads(qkv: Input, qkv_bias: Input, num_heads: int, q_out: Output, k_out: Output, v_out: Output) -> Compute:
    qkv.require_rank(3)
    batch, length, width = qkv.shape
    require(num_heads > 0 and width % (3 * num_heads) == 0, f"`numHeads` is {num_heads}, for {qkv} {list(qkv.shape)}")
    qkv_bias.require_shape((width,))
    qkv_bias.require_dtype(qkv.dtype)
    depth = width // (3 * num_heads)
    q_out.expect((batch, num_heads, length, depth), qkv.dtype)
    require_alike(q_out, k_out, v_out)

    def compute() -> None:
        q, k, v = (qkv.values + qkv_bias.values).reshape(batch, length, 3, num_heads, depth).transpose(2, 0, 3, 1, 4)
        store((q_out, q / math.sqrt(depth)), (k_out, k), (v_out, v))

    return compute


@operator("Sleep", "sleep", (), generated=True)
def sleep(cycles: Ints) -> Compute:
    """Keeps its stream busy."""
    require(len(cycles) == 1 and cycles[0] > 0, f"`cycles` is {list(cycles)}, but must be one positive number")
    seconds = cycles[0] / _HERTZ
    require(seconds <= _LONGEST_SLEEP_SECONDS, f"`cycles` is {cycles[0]}, which is longer than a task may run")
    return lambda: time.sleep(seconds)
