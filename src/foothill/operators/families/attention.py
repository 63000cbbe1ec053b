"""What the attention operators share. They compute one sequence at a time, on arrays of [heads, tokens, width]."""

import itertools
import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np

from foothill.errors import unsupported
from foothill.operators.descriptors import Array
from foothill.operators.operands import Input, Operand, Shape, require
from foothill.operators.operator import Ints

_SCORES_PER_STEP = 1 << 24
_COMPRESSED = 2048  # the side of the triangle that stands for a causal mask of any size

Given = TypeVar("Given", bound=Operand)


def given(operand: Given | None) -> Given | None:
    """Frameworks pass an empty tensor for an optional one that they lack."""
    return operand if operand is not None and operand.size else None


class Sequences:
    """A tensor's shape, read by a layout such as BSND: Batch, Sequence, Number of heads, and the width D of a head.

    H stands for ND as one axis. T stands for all sequences end to end, and `ends` then says where each one ends.
    """

    def __init__(self, operand: Operand, layout: str, heads: int, ends: Ints = ()) -> None:
        operand.require_rank(len(layout))
        sizes = dict(zip(layout, operand.shape, strict=True))
        if "H" in sizes:
            require(sizes["H"] % heads == 0, f"the last axis of {operand} does not divide into {heads} heads")
            sizes |= {"N": heads, "D": sizes["H"] // heads}
        require(sizes["N"] == heads, f"{operand} has {sizes['N']} heads as {layout}, but must have {heads}")
        self.operand, self.heads, self.width = operand, heads, sizes["D"]
        self._axes = layout.replace("H", "ND")
        self._shape = [sizes[axis] for axis in self._axes]
        self._ends = ends = tuple(np.trim_zeros(list(ends), "b") or ends)  # zeros pad a list of fixed length
        if "T" in sizes:
            self.lengths = [end - start for start, end in itertools.pairwise((0, *ends))]
            message = f"the sequences end at {list(ends)}, but must do so in order, within the tokens of {operand}"
            require(ends and min(self.lengths) >= 0 and ends[-1] <= sizes["T"], message)
        else:
            self.lengths = [sizes["S"]] * sizes["B"]

    def require_like(self, other: "Sequences", width: int | None = None) -> None:
        """It has the same type and tokens, and heads of `width`."""
        self.operand.require_dtype(other.operand.dtype)
        require(self.lengths == other.lengths, f"{self.operand} and {other.operand} differ in their batch or tokens")
        message = f"the heads of {self.operand} have {self.width} elements, but must have {width}"
        require(width in (None, self.width), message)

    def split(self, array: Array | None = None) -> Any:
        """A view for each sequence, of the tensor or of an array of its shape."""
        array = (self.operand.array if array is None else array).reshape(self._shape)
        if "T" not in self._axes:
            return array.transpose([self._axes.index(axis) for axis in "BNSD"])
        return np.split(array.transpose([self._axes.index(axis) for axis in "NTD"]), self._ends, axis=1)[:-1]

    def zeros(self) -> Array:
        return np.zeros(self.operand.shape, np.float32)


def joined(parts: Sequence[Sequences]) -> list[Array]:
    """Each sequence in float32. Queries and keys may have a second part, which counts as the end of each head."""
    return [np.concatenate(each, -1, dtype=np.float32) for each in zip(*(part.split() for part in parts), strict=True)]


def end_to_end(array: Array, shapes: Sequence[Shape]) -> list[Array]:
    """Views of a dense array that holds one of each shape after the other."""
    parts = np.split(array.reshape(-1), list(itertools.accumulate(map(math.prod, shapes))))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]


class Sparse(IntEnum):
    DEFAULT = 0
    ALL_MASK = 1
    LEFT_UP_CAUSAL = 2
    RIGHT_DOWN_CAUSAL = 3
    BAND = 4
    PREFIX = 5
    PREFIX_COMPRESSED = 6
    # A device's share of packed sequences: the last or the first one was cut, and is a band.
    RIGHT_DOWN_CAUSAL_THEN_BAND = 7
    BAND_THEN_LEFT_UP_CAUSAL = 8


_UNCUT = {
    Sparse.RIGHT_DOWN_CAUSAL_THEN_BAND: Sparse.RIGHT_DOWN_CAUSAL,
    Sparse.BAND_THEN_LEFT_UP_CAUSAL: Sparse.LEFT_UP_CAUSAL,
}


class PerScore:
    """A tensor with an element for each score. It may be shared along leading axes, and padded along the last two."""

    def __init__(self, operand: Input, axes: str, scores: tuple[int, int, int, int]) -> None:
        """`axes` says which of Batch, Number of heads, Queries and Keys it has, and `scores` are the sizes of all."""
        sizes = dict(zip(axes, operand.shape, strict=True))
        self._operand, self._shape = operand, [sizes.get(axis, 1) for axis in "BNQK"]
        batch, heads, queries, keys = self._shape
        fits = batch in (1, scores[0]) and heads in (1, scores[1]) and not 1 < queries < scores[2] and keys >= scores[3]
        require(fits, f"{operand} has the shape {list(operand.shape)}, which does not cover scores of {list(scores)}")

    def part(self, sequence: int, rows: slice, keys: int) -> Array:
        array = self._operand.array.reshape(self._shape)
        return array[sequence % len(array), :, rows if array.shape[2] > 1 else slice(1), :keys]


class Mask:
    """Which keys each query does not see. Without a tensor it sees all, whatever the mode."""

    def __init__(
        self,
        tensor: Input | None,
        mode: int,
        window: tuple[int, int],
        scores: tuple[int, int, int, int],
        prefixes: Ints = (),
        two_axes: str = "QK",
        cut: int = 0,
    ) -> None:
        """`window` is how many keys before and after its own a query sees, in the default and band modes.

        `cut` is the sequence that is a band in the last two modes.
        """
        self._mode = Sparse.ALL_MASK if tensor is None else Sparse(mode)
        self._window, self._prefixes, self._cut = window, prefixes, cut
        self._explicit = None
        if tensor is None:
            return
        tensor.require_rank(2, 3, 4)
        if mode in (Sparse.DEFAULT, Sparse.ALL_MASK, Sparse.PREFIX):
            self._explicit = PerScore(tensor, (two_axes, "BQK", "BNQK")[tensor.rank - 2], scores)
        else:
            rows = _COMPRESSED * 3 // 2 if mode == Sparse.PREFIX_COMPRESSED else _COMPRESSED
            tensor.require_shape((1, 1, rows, _COMPRESSED)[-tensor.rank :])

    def apply(self, scores: Array, sequence: int, rows: slice, queries: int) -> None:
        keys = scores.shape[-1]
        if self._explicit is not None:
            np.copyto(scores, -np.inf, where=self._explicit.part(sequence, rows, keys) != 0)
        mode = self._mode
        if mode in _UNCUT:
            mode = Sparse.BAND if sequence == self._cut else _UNCUT[mode]
        if mode in (Sparse.ALL_MASK, Sparse.PREFIX):
            return
        ahead = np.arange(keys) - np.arange(queries)[rows, None]
        if mode not in (Sparse.DEFAULT, Sparse.LEFT_UP_CAUSAL):
            ahead -= keys - queries  # the last query lines up with the last key
        before, after = self._window if mode in (Sparse.DEFAULT, Sparse.BAND) else (keys + queries, 0)
        hidden = (-ahead > before) | (ahead > after)
        if mode is Sparse.PREFIX_COMPRESSED:
            hidden &= np.arange(keys) >= self._prefixes[sequence]
        np.copyto(scores, -np.inf, where=hidden)


def refuse_given(*operands: Operand | None) -> None:
    for operand in filter(given, operands):
        raise unsupported(f"attention with {operand}")


def leave_alone(*operands: Operand | None) -> None:
    for operand in filter(None, operands):
        operand.leave_alone()


def sunk(sink: Input | None) -> Any:
    """For each head, the score of a further key that has no value."""
    return sink.values[:, None, None] if sink and sink.size else np.float32(-np.inf)


def softmax_terms(scores: Array, sink: Input | None) -> tuple[Array, Array, Array]:
    """The terms, the score that they are relative to, and their sum. That score is finite even if no key is seen."""
    peak = np.maximum(scores.max(-1, keepdims=True, initial=np.finfo(np.float32).min), sunk(sink))
    weights = np.exp(scores - peak)
    return weights, peak, weights.sum(-1, keepdims=True) + np.exp(sunk(sink) - peak)


def steps(heads: int, queries: int, keys: int) -> Iterator[slice]:
    """The queries in parts, so that the scores of a long sequence never exist all at once."""
    step = max(1, _SCORES_PER_STEP // max(1, heads * keys))
    return (slice(start, min(start + step, queries)) for start in range(0, queries, step))


def by_group(array: Array, groups: int) -> Array:
    """Stacks the rows of the query heads that share a key head."""
    heads, rows, width = array.shape
    return array.reshape(groups, heads // groups * rows, width)


def product(first: Array, second: Array) -> Array:
    """Multiplies each head of `first` by the head of `second` that its group shares."""
    result: Array = by_group(first, len(second)) @ second
    return result.reshape(*first.shape[:2], second.shape[2])


def normalized(values: Array, total: Array) -> Array:
    """A query that sees no key gets zeros."""
    result: Array = values / np.where(total == 0, 1, total)
    return result
