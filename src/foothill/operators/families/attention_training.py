"""Attention for training, with dropout, and its gradients."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families import attention
from foothill.operators.families.attention import Mask, PerScore, Sequences, Sparse, given
from foothill.operators.operands import Input, Operand, Output, invalid, require
from foothill.operators.operator import Ints

_LAYOUTS = ("BSH", "SBH", "BSND", "BNSD")
_MAX_WIDTH = 768
_COPIES = 8  # a row's maximum and sum each fill a block of 32 bytes
_SCALE_THEN_SHIFT, _SHIFT_THEN_SCALE = 0, 1


class _Scores:
    """What both directions do with the parameters that they share."""

    query: Input
    key: Input
    value: Input
    pse_shift: Input | None
    drop_mask: Input | None
    padding_mask: Input | None
    atten_mask: Input | None
    prefix: Ints | None
    q_start_idx: Ints | None
    kv_start_idx: Ints | None
    scale_value: float
    keep_prob: float
    pre_tokens: int
    next_tokens: int
    head_num: int
    input_layout: str
    sparse_mode: int
    pse_type: int

    def _plan(self) -> None:
        self._check_attributes()
        layout = self.input_layout
        self._queries = Sequences(self.query, layout, self.head_num)
        width = self._queries.width
        require(0 < width <= _MAX_WIDTH, f"the heads of `query` have {width} elements, but may have 1 to {_MAX_WIDTH}")
        self.key.require_dtype(self.query.dtype)
        self.key.require_rank(len(layout))
        groups = self.key.shape[-1] // width if "H" in layout else self.key.shape[layout.index("N")]
        require(groups and self.head_num % groups == 0, f"the {groups} heads of `key` do not divide `headNum`")
        self._keys, self._values = (Sequences(each, layout, groups) for each in (self.key, self.value))
        self._keys.require_like(self._values, width)
        require(self._values.width <= width, "the heads of `value` are wider than those of `key`")
        batch, queries, keys = (
            each.shape[layout.index(axis)] for each, axis in zip((self.query, self.query, self.key), "BSS", strict=True)
        )
        require(len(self._keys.lengths) == batch, "`query` and `key` differ in their batch")
        self._shape = batch, self.head_num, queries, keys
        self._plan_masks()

    def _check_attributes(self) -> None:
        attention.refuse_given(self.padding_mask)
        if self.input_layout not in _LAYOUTS:
            raise invalid(f"`inputLayout` is {self.input_layout!r}", f"use one of {', '.join(_LAYOUTS)}")
        require(self.head_num > 0, f"`headNum` is {self.head_num}, but must be positive")
        require(0 < self.keep_prob <= 1, f"`keepProb` is {self.keep_prob}, but must be above 0 and at most 1")
        require(0 <= self.sparse_mode <= max(Sparse), f"`sparseMode` is {self.sparse_mode}, but must be from 0 to 6")
        require(0 <= self.pse_type <= 3, f"`pseType` is {self.pse_type}, but must be from 0 to 3")
        if self.pse_type > _SHIFT_THEN_SCALE or any(self.q_start_idx or ()) or any(self.kv_start_idx or ()):
            raise unsupported("attention that generates its own position bias")

    def _plan_masks(self) -> None:
        batch, _, queries, _ = self._shape
        prefixes = self.prefix or ()
        if self.sparse_mode >= Sparse.PREFIX:
            require(len(prefixes) == batch, f"`prefix` has {len(prefixes)} lengths for {batch} sequences")
        window = self.pre_tokens, self.next_tokens
        self._mask = Mask(given(self.atten_mask), self.sparse_mode, window, self._shape, prefixes)
        self._shift = None
        if shift := given(self.pse_shift):
            shift.require_dtype(self.query.dtype)
            shift.require_rank(4)
            if shift.shape[2] == 1024 < queries:
                raise unsupported(f"a compressed {shift}")
            self._shift = PerScore(shift, "BNQK", self._shape)
        if bits := given(self.drop_mask):
            count = math.prod(self._shape)
            require(bits.size * 8 >= count, f"{bits} has {bits.size * 8} bits for {count} scores")

    def _like_result(self, operand: Operand) -> Sequences:
        sequences = Sequences(operand, self.input_layout, self.head_num)
        sequences.require_like(self._queries, self._values.width)
        return sequences

    def _check_statistics(self, *operands: Operand) -> None:
        for each in operands:
            each.require_dtype(DataType.FLOAT)
            each.require_shape((*self._shape[:3], _COPIES))

    def _steps(self, query: Array, key: Array) -> Iterator[tuple[int, slice, Array, Array | float]]:
        """For some rows of a sequence at a time: their masked scores, and what dropout multiplies their weights by."""
        batch, heads, queries, keys = self._shape
        kept = None
        if (bits := given(self.drop_mask)) and self.keep_prob < 1:
            kept = np.unpackbits(bits.array, count=math.prod(self._shape), bitorder="little").reshape(self._shape)
        for sequence in range(batch):
            for rows in attention.steps(heads, queries, keys):
                scores = attention.product(query[sequence, :, rows], key[sequence].swapaxes(1, 2)) * self.scale_value
                if self._shift:
                    factor = self.scale_value if self.pse_type == _SHIFT_THEN_SCALE else 1
                    scores += self._shift.part(sequence, rows, keys).astype(np.float32) * factor
                self._mask.apply(scores, sequence, rows, queries)
                yield (
                    sequence,
                    rows,
                    scores,
                    1.0 if kept is None else kept[sequence, :, rows] / np.float32(self.keep_prob),
                )

    def _inputs(self) -> list[Array]:
        return [each.split().astype(np.float32) for each in (self._queries, self._keys, self._values)]


@dataclass
class _Forward(_Scores):
    """The fields are the parameters of the latest version. Making one is the first phase, and calling it computes."""

    query: Input
    key: Input
    value: Input
    pse_shift: Input | None
    drop_mask: Input | None
    padding_mask: Input | None
    atten_mask: Input | None
    prefix: Ints | None
    q_start_idx: Ints | None
    kv_start_idx: Ints | None
    scale_value: float
    keep_prob: float
    pre_tokens: int
    next_tokens: int
    head_num: int
    input_layout: str
    inner_precise: int
    sparse_mode: int
    pse_type: int
    softmax_max_out: Output
    softmax_sum_out: Output
    softmax_out_out: Output | None  # reserved
    attention_out_out: Output

    def __post_init__(self) -> None:
        self._plan()
        self._check_statistics(self.softmax_max_out, self.softmax_sum_out)
        self._results = self._like_result(self.attention_out_out)
        attention.leave_alone(self.softmax_out_out)

    def __call__(self) -> None:
        query, key, value = self._inputs()
        result = self._results.zeros()
        for sequence, rows, scores, dropout in self._steps(query, key):
            peak = attention.peak_of(scores)
            weights = np.exp(scores - peak)
            total = weights.sum(-1, keepdims=True)
            attended = attention.product(weights * dropout, value[sequence])
            self._results.split(result)[sequence, :, rows] = attention.normalized(attended, total)
            self.softmax_max_out.array[sequence, :, rows] = peak
            self.softmax_sum_out.array[sequence, :, rows] = total
        self.attention_out_out.set(result)


@dataclass
class _Backward(_Scores):
    query: Input
    key: Input
    value: Input
    dy: Input
    pse_shift: Input | None
    drop_mask: Input | None
    padding_mask: Input | None
    atten_mask: Input | None
    softmax_max: Input
    softmax_sum: Input
    softmax_in: Input | None  # reserved
    attention_in: Input
    prefix: Ints | None
    q_start_idx: Ints | None
    kv_start_idx: Ints | None
    scale_value: float
    keep_prob: float
    pre_tokens: int
    next_tokens: int
    head_num: int
    input_layout: str
    inner_precise: int
    sparse_mode: int
    pse_type: int
    dq_out: Output
    dk_out: Output
    dv_out: Output
    dpse_out: Output | None  # reserved

    def __post_init__(self) -> None:
        attention.leave_alone(self.softmax_in, self.dpse_out)
        self._plan()
        self._check_statistics(self.softmax_max, self.softmax_sum)
        self._gradients, self._results = self._like_result(self.dy), self._like_result(self.attention_in)
        for out, source in (self.dq_out, self.query), (self.dk_out, self.key), (self.dv_out, self.value):
            out.expect(source.shape, source.dtype)

    def __call__(self) -> None:
        query, key, value = self._inputs()
        gradient, result = (each.split().astype(np.float32) for each in (self._gradients, self._results))
        layouts = self._queries, self._keys, self._values
        outputs = [each.zeros() for each in layouts]
        dq, dk, dv = (each.split(output) for each, output in zip(layouts, outputs, strict=True))

        def over_queries(first: Array, second: Array) -> Array:
            first, second = (attention.by_group(each, self._keys.heads) for each in (first, second))
            summed: Array = first.swapaxes(1, 2) @ second
            return summed

        for sequence, rows, scores, dropout in self._steps(query, key):
            at = sequence, slice(None), rows
            # The caller's statistics count, not these scores' own: in ring attention they cover more keys.
            peak, total = (each.array[at][..., :1] for each in (self.softmax_max, self.softmax_sum))
            weights = attention.normalized(np.exp(scores - peak), total)
            dweights = attention.product(gradient[at], value[sequence].swapaxes(1, 2)) * dropout
            dscores = weights * (dweights - (gradient[at] * result[at]).sum(-1, keepdims=True)) * self.scale_value
            dq[at] = attention.product(dscores, key[sequence])
            dk[sequence] += over_queries(dscores, query[at])
            dv[sequence] += over_queries(weights * dropout, gradient[at])
        for out, output in zip((self.dq_out, self.dk_out, self.dv_out), outputs, strict=True):
            out.set(output)


_DTYPES = {
    "drop_mask": frozenset({DataType.UINT8}),
    "padding_mask": EVERYTHING,
    "atten_mask": frozenset({DataType.BOOL, DataType.UINT8}),
}
_SINCE_V2 = {"q_start_idx": None, "kv_start_idx": None, "pse_type": _SHIFT_THEN_SCALE}
for _version, _lacks in {"": _SINCE_V2, "V2": {}}.items():
    for _name, _header, _plan in ("Score", "score", _Forward), ("ScoreGrad", "score_grad", _Backward):
        attention.declare_version(
            f"FlashAttention{_name}{_version}", f"flash_attention_{_header}", _plan, _lacks, FLOATS, _DTYPES
        )
