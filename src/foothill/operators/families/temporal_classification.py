"""The CTC loss. A path visits states, which are a target's labels with a blank before, between and after them.

All probabilities are logarithms. Arrays have the axes time, sample and state.
"""

from typing import Any

import numpy as np

from foothill.chips import ARCH_950
from foothill.operators.datatype import BOOLEAN, DOUBLE, FLOATS, INDICES, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import require_alike, require_size, store
from foothill.operators.operands import BadData, Input, Output, require
from foothill.operators.operator import Compute, Ints, operator

_STATE_BLOCK = 8  # before the 950, the states in `logAlpha` are padded to a multiple of it
_LABELS = INDICES | BOOLEAN | {DataType.FLOAT, DataType.FLOAT16}


class _Lattice:
    def __init__(self, scores: Input, targets: Input, input_lengths: Ints, target_lengths: Ints, blank: int) -> None:
        scores.require_rank(2, 3)
        targets.require_rank(1, 2)
        require(scores.size, f"{scores} is empty")
        self.steps, self.batch, self.classes = scores.shape[0], (*scores.shape[1:-1], 1)[0], scores.shape[-1]
        require(0 <= blank < self.classes, f"`blank` is {blank}, and {scores} has {self.classes} classes")
        _require_lengths("inputLengths", input_lengths, self.batch, self.steps)
        _require_lengths("targetLengths", target_lengths, self.batch, targets.shape[-1])
        targets.require_shape((self.batch, targets.shape[1]) if targets.rank == 2 else (sum(target_lengths),))
        self.states = 2 * max(target_lengths) + 1
        self._scores, self._targets, self._blank = scores, targets, blank
        self._durations, self._lengths = np.array(input_lengths), np.array(target_lengths)

    def scores(self) -> Array:
        return self._scores.values.reshape(self.steps, self.batch, self.classes)

    def running(self) -> Any:
        return (np.arange(self.steps)[:, None] < self._durations)[..., None]

    def labels(self) -> Array:
        """The class of each state."""
        longest, given = self.states // 2, self._targets.array.astype(np.int64)
        used = np.arange(longest) < self._lengths[:, None]
        given = given[:, :longest][used] if given.ndim == 2 else given
        if (wild := given[(given < 0) | (given >= self.classes)]).size:
            raise BadData(f"{self._targets} holds the label {wild[0]}, and there are {self.classes} classes")
        labels = np.full((self.batch, self.states), self._blank)
        labels[:, 1::2][used] = given
        return labels

    def emissions(self) -> Array:
        exists = self.running() & (np.arange(self.states) <= 2 * self._lengths[:, None])
        return np.where(exists, np.take_along_axis(self.scores(), self.labels()[None], 2), -np.inf)

    def alpha(self) -> Array:
        """The probability of all beginnings that end in each state."""
        starts = np.where(np.arange(self.states) < 2, 0, -np.inf)
        return _walk(self.emissions(), self.labels(), starts, np.zeros_like(self._durations))

    def beta(self) -> Array:
        """The probability of all endings that begin in each state."""
        emissions, labels = self.emissions()[::-1, :, ::-1], self.labels()[:, ::-1]
        return _walk(emissions, labels, self._ends()[:, ::-1], self.steps - self._durations)[::-1, :, ::-1]

    def loss(self, alpha: Array) -> Array:
        last = alpha[self._durations - 1, np.arange(self.batch)]
        return np.where((self._durations == 0) & (self._lengths == 0), 0, -np.logaddexp.reduce(last + self._ends(), 1))

    def _ends(self) -> Array:
        to_go = 2 * self._lengths[:, None] - np.arange(self.states)
        return np.where((to_go == 0) | (to_go == 1), 0, -np.inf)


def _require_lengths(name: str, lengths: Ints, batch: int, most: int) -> None:
    require(len(lengths) == batch, f"`{name}` has {len(lengths)} items, but the batch has {batch}")
    require(min(lengths) >= 0 and max(lengths) <= most, f"`{name}` is {list(lengths)}, but must be from 0 to {most}")


def _walk(emissions: Array, labels: Array, starts: Array, first_steps: Array) -> Array:
    """At each step a path stays, advances, or leaps over the blank between two different labels."""
    leaps = np.where(labels[:, 2:] != labels[:, :-2], 0, -np.inf)
    result, previous = np.empty(emissions.shape), np.full(labels.shape, -np.inf)
    for step, emitted in enumerate(emissions):
        reached = previous.copy()
        reached[:, 1:] = np.logaddexp(reached[:, 1:], previous[:, :-1])
        reached[:, 2:] = np.logaddexp(reached[:, 2:], previous[:, :-2] + leaps)
        previous = result[step] = np.where(first_steps[:, None] == step, starts, reached) + emitted
    return result


@operator("CtcLoss", "ctc_loss", FLOATS | DOUBLE, other_dtypes={"targets": _LABELS}, scratch=True)
def ctc_loss(
    log_probs: Input,
    targets: Input,
    input_lengths: Ints,
    target_lengths: Ints,
    blank: int,
    zero_infinity: bool,
    neg_log_likelihood_out: Output,
    log_alpha_out: Output,
) -> Compute:
    lattice = _Lattice(log_probs, targets, input_lengths, target_lengths, blank)
    padding = 0 if log_probs.chip.arch == ARCH_950 else -lattice.states % _STATE_BLOCK
    require_size(lattice.batch, neg_log_likelihood_out)
    neg_log_likelihood_out.require_dtype(log_probs.dtype)
    log_alpha_out.expect((lattice.batch, lattice.steps, lattice.states + padding), log_probs.dtype)

    def compute() -> None:
        alpha = lattice.alpha()
        loss = lattice.loss(alpha)
        store((neg_log_likelihood_out, np.where(zero_infinity & np.isinf(loss), 0, loss)))
        log_alpha_out.set(np.pad(alpha.swapaxes(0, 1), [(0, 0), (0, 0), (0, padding)], constant_values=-np.inf))

    return compute


@operator("CtcLossBackward", "ctc_loss_backward", FLOATS | DOUBLE, other_dtypes={"targets": INDICES}, scratch=True)
def ctc_loss_backward(
    grad_out: Input,
    log_probs: Input,
    targets: Input,
    input_lengths: Ints,
    target_lengths: Ints,
    neg_log_likelihood: Input,
    log_alpha: Input,
    blank: int,
    zero_infinity: bool,
    out: Output,
) -> Compute:
    """As in PyTorch, it is the gradient of the scores from before a log-softmax."""
    lattice = _Lattice(log_probs, targets, input_lengths, target_lengths, blank)
    require_size(lattice.batch, grad_out, neg_log_likelihood)
    log_alpha.require_rank(3)
    log_alpha.require_shape((lattice.batch, lattice.steps, max(lattice.states, log_alpha.shape[2])))
    require_alike(log_probs, out)
    for each in grad_out, neg_log_likelihood, log_alpha:
        each.require_dtype(log_probs.dtype)

    def compute() -> None:
        alpha, emissions = log_alpha.values.swapaxes(0, 1)[..., : lattice.states], lattice.emissions()
        visits = np.exp(alpha + lattice.beta() - emissions + neg_log_likelihood.values.reshape(-1, 1))
        gradient = np.exp(lattice.scores(), dtype=float)
        where = (*np.ogrid[: lattice.steps, : lattice.batch, :1][:2], lattice.labels())
        np.subtract.at(gradient, where, np.where(emissions == -np.inf, 0, visits))
        impossible = np.isinf(lattice.loss(alpha))[:, None]
        gradient = np.where(impossible, 0 if zero_infinity else np.nan, gradient * grad_out.values.reshape(-1, 1))
        store((out, np.where(lattice.running(), gradient, 0)))

    return compute
