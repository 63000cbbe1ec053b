"""Attention for training, with dropout, and its gradients. attention_versions.py declares the entry points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import Array
from foothill.operators.families import attention
from foothill.operators.families.attention import Mask, PerScore, Sequences, Sparse, given
from foothill.operators.families.layer_checks import chosen, present, require_size
from foothill.operators.families.seeds import Seed
from foothill.operators.operands import Input, Operand, Output, invalid, require
from foothill.operators.operator import Ints

_LAYOUTS = ("BSH", "SBH", "BSND", "BNSD", "TND")
_MAX_WIDTH = 768
_COPIES = 8  # a row's maximum and sum each fill a block of 32 bytes
_COMPRESSED_SHIFT_ROWS = 1024
_UNSEEDED = 1 << 64  # no offset: only the versions that take one draw a dropout mask themselves
_SCALE_THEN_SHIFT, _SHIFT_THEN_SCALE = 0, 1


@dataclass(kw_only=True)
class _Scores:
    """The fields are the parameters of all versions. Making one is the first phase, and calling it computes."""

    query: Input
    key: Input
    value: Input
    query_rope: Input | None = None
    key_rope: Input | None = None
    pse_shift: Input | None
    drop_mask: Input | None
    padding_mask: Input | None
    atten_mask: Input | None
    sink: Input | None = None
    d_scale_q: Input | None = None
    d_scale_k: Input | None = None
    d_scale_v: Input | None = None
    prefix: Ints | None
    actual_seq_q_len: Ints | None = None
    actual_seq_kv_len: Ints | None = None
    q_start_idx: Ints | None = None
    kv_start_idx: Ints | None = None
    scale_value: float
    keep_prob: float
    pre_tokens: int
    next_tokens: int
    head_num: int
    input_layout: str
    softmax_layout: str | None = None
    inner_precise: int
    sparse_mode: int
    pse_type: int = _SHIFT_THEN_SCALE
    out_dtype: int = 0  # only counts for quantized inputs
    seed: int = 0
    offset: int = _UNSEEDED

    def __post_init__(self) -> None:
        self._check_attributes()
        layout, self._packed = self.input_layout, "T" in self.input_layout
        ends = self.actual_seq_q_len and self.actual_seq_kv_len
        require(ends or not self._packed, f"`actualSeqQLen` and `actualSeqKvLen` are needed with the layout {layout}")
        queries = self._by_query(self.query)
        width = queries.width
        require(0 < width <= _MAX_WIDTH, f"the heads of `query` have {width} elements, but may have 1 to {_MAX_WIDTH}")
        self.key.require_dtype(self.query.dtype)
        self.key.require_rank(len(layout))
        groups = self.key.shape[-1] // width if "H" in layout else self.key.shape[layout.index("N")]
        require(groups and self.head_num % groups == 0, f"the {groups} heads of `key` do not divide `headNum`")
        keys, self._values = self._by_key(self.key, groups), self._by_key(self.value, groups)
        keys.require_like(self._values, width)
        require(self._values.width <= width, "the heads of `value` are wider than those of `key`")
        require(len(keys.lengths) == len(queries.lengths), "`query` and `key` differ in their batch")
        self._shapes = [(self.head_num, *each) for each in zip(queries.lengths, keys.lengths, strict=True)]
        self._queries, self._keys = [queries], [keys]
        query_rope, key_rope = given(self.query_rope), given(self.key_rope)
        require(bool(query_rope) == bool(key_rope), "`queryRope` and `keyRope` must be given together")
        if query_rope and key_rope:
            self._queries.append(self._by_query(query_rope))
            self._keys.append(self._by_key(key_rope, groups))
            self._queries[1].require_like(queries)
            self._keys[1].require_like(keys, self._queries[1].width)
        scores = len(self._shapes), self.head_num, max(queries.lengths, default=0), max(keys.lengths, default=0)
        self._plan_masks(scores)
        self._plan_shift(scores)

    def _check_attributes(self) -> None:
        attention.refuse_given(self.padding_mask, self.d_scale_q, self.d_scale_k, self.d_scale_v)
        if self.input_layout not in _LAYOUTS:
            raise invalid(f"`inputLayout` is {self.input_layout!r}", f"use one of {', '.join(_LAYOUTS)}")
        self._like_input = chosen("softmaxLayout", self.softmax_layout or "", {"": False, "same_as_input": True})
        require(self.head_num > 0, f"`headNum` is {self.head_num}, but must be positive")
        require(0 < self.keep_prob <= 1, f"`keepProb` is {self.keep_prob}, but must be above 0 and at most 1")
        last = max(Sparse) if "T" in self.input_layout else Sparse.PREFIX_COMPRESSED
        require(0 <= self.sparse_mode <= last, f"`sparseMode` is {self.sparse_mode}, but must be from 0 to {last}")
        require(0 <= self.pse_type <= 3, f"`pseType` is {self.pse_type}, but must be from 0 to 3")
        if self.pse_type > _SHIFT_THEN_SCALE or any(self.q_start_idx or ()) or any(self.kv_start_idx or ()):
            raise unsupported("attention that generates its own position bias")
        if sink := given(self.sink):
            sink.require_shape([self.head_num])

    def _by_query(self, operand: Operand) -> Sequences:
        return Sequences(operand, self.input_layout, self.head_num, self.actual_seq_q_len or ())

    def _by_key(self, operand: Operand, groups: int) -> Sequences:
        return Sequences(operand, self.input_layout, groups, self.actual_seq_kv_len or ())

    def _plan_masks(self, scores: tuple[int, int, int, int]) -> None:
        batch, mode, prefixes = scores[0], self.sparse_mode, self.prefix or ()
        if mode in (Sparse.PREFIX, Sparse.PREFIX_COMPRESSED):
            require(len(prefixes) >= batch, f"`prefix` has {len(prefixes)} lengths for {batch} sequences")
        filled = [sequence for sequence, (_, queries, _) in enumerate(self._shapes) if queries] or [0]
        cut = filled[0 if mode == Sparse.BAND_THEN_LEFT_UP_CAUSAL else -1]
        self._mask = Mask(given(self.atten_mask), mode, (self.pre_tokens, self.next_tokens), scores, prefixes, cut=cut)
        if bits := given(self.drop_mask):
            count = sum(map(math.prod, self._shapes))
            require(bits.size * 8 >= count, f"{bits} has {bits.size * 8} bits for {count} scores")

    def _plan_shift(self, scores: tuple[int, int, int, int]) -> None:
        """That of packed sequences is packed too. It has a row for each query, or one for all of a sequence."""
        if not (shift := given(self.pse_shift)):
            return
        shift.require_dtype(self.query.dtype)
        if shift.shape[2:3] == (_COMPRESSED_SHIFT_ROWS,) and (self._packed or shift.shape[2] < scores[2]):
            raise unsupported(f"a compressed {shift}")
        if not self._packed:
            shift.require_rank(4)
            PerScore(shift, "BNQK", scores)
            return
        shared = [(heads, 1, keys) for heads, _, keys in self._shapes]
        self._shift_shapes = shared if shift.size == sum(map(math.prod, shared)) else self._shapes
        shift.require_shape([sum(map(math.prod, self._shift_shapes))])

    def _like_result(self, operand: Operand) -> Sequences:
        sequences = self._by_query(operand)
        sequences.require_like(self._queries[0], self._values.width)
        return sequences

    def _check_statistics(self, *operands: Operand) -> None:
        for each in operands:
            each.require_dtype(DataType.FLOAT)
            if self._packed:
                require_size(math.prod(self.query.shape[:2]) * _COPIES, each)
            else:
                batch, queries = (self.query.shape[self.input_layout.index(axis)] for axis in "BS")
                each.require_shape((batch, self.head_num, queries, _COPIES))

    def _statistics(self, array: Array) -> list[Array]:
        """Of each sequence. They lie head after head, whatever the tensor's shape says, unless the caller asks."""
        if self._packed and self._like_input:
            parts = attention.end_to_end(array, [(queries, heads, _COPIES) for heads, queries, _ in self._shapes])
            return [each.swapaxes(0, 1) for each in parts]
        return attention.end_to_end(array, [(heads, queries, _COPIES) for heads, queries, _ in self._shapes])

    def _shifts(self) -> list[Array]:
        """For each sequence, as large as its scores."""
        if not (shift := given(self.pse_shift)):
            return []
        values = shift.values * np.float32(self.scale_value if self.pse_type == _SHIFT_THEN_SCALE else 1)
        parts = attention.end_to_end(values, self._shift_shapes) if self._packed else list(values)
        return [
            np.broadcast_to(parts[sequence % len(parts)][:, :queries, :keys], (heads, queries, keys))
            for sequence, (heads, queries, keys) in enumerate(self._shapes)
        ]

    def _kept(self) -> list[Array]:
        """For each sequence, which weights survive the dropout."""
        count, bits = sum(map(math.prod, self._shapes)), given(self.drop_mask)
        if self.keep_prob < 1 and bits:
            return attention.end_to_end(np.unpackbits(bits.array, count=count, bitorder="little"), self._shapes)
        if self.keep_prob < 1 and self.offset != _UNSEEDED:
            generator = Seed(self.seed, self.offset).generator()
            return [generator.random(shape, np.float32) < self.keep_prob for shape in self._shapes]
        return []

    def _steps(self, query: list[Array], key: list[Array]) -> Iterator[tuple[int, slice, Array, Array | float]]:
        """For some rows of a sequence at a time: their masked scores, and what dropout multiplies their weights by."""
        shifts, kept = self._shifts(), self._kept()
        for sequence, (heads, queries, keys) in enumerate(self._shapes):
            for rows in attention.steps(heads, queries, keys):
                scores = attention.product(query[sequence][:, rows], key[sequence].swapaxes(1, 2)) * self.scale_value
                if shifts:
                    scores += shifts[sequence][:, rows]
                self._mask.apply(scores, sequence, rows, queries)
                yield sequence, rows, scores, kept[sequence][:, rows] / np.float32(self.keep_prob) if kept else 1.0

    def _inputs(self) -> list[list[Array]]:
        return [attention.joined(each) for each in (self._queries, self._keys, [self._values])]


@dataclass(kw_only=True)
class Forward(_Scores):
    softmax_max_out: Output
    softmax_sum_out: Output
    softmax_out_out: Output | None  # reserved
    attention_out_out: Output

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_statistics(self.softmax_max_out, self.softmax_sum_out)
        self._results = self._like_result(self.attention_out_out)
        attention.leave_alone(self.softmax_out_out)

    def __call__(self) -> None:
        query, key, value = self._inputs()
        outputs = self.attention_out_out, self.softmax_max_out, self.softmax_sum_out
        arrays = [np.zeros(each.shape, np.float32) for each in outputs]
        results, peaks, totals = self._results.split(arrays[0]), *map(self._statistics, arrays[1:])
        for sequence, rows, scores, dropout in self._steps(query, key):
            weights, peak, total = attention.softmax_terms(scores, self.sink)
            attended = attention.product(weights * dropout, value[sequence])
            results[sequence][:, rows] = attention.normalized(attended, total)
            peaks[sequence][:, rows], totals[sequence][:, rows] = peak, total
        for output, array in zip(outputs, arrays, strict=True):
            output.set(array)


@dataclass(kw_only=True)
class Backward(_Scores):
    dy: Input
    softmax_max: Input
    softmax_sum: Input
    softmax_in: Input | None  # reserved
    attention_in: Input
    d_scale_dy: Input | None = None
    d_scale_o: Input | None = None
    dq_out: Output
    dk_out: Output
    dv_out: Output
    dq_rope_out: Output | None = None
    dk_rope_out: Output | None = None
    dpse_out: Output | None  # reserved
    dsink_out: Output | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        attention.refuse_given(self.d_scale_dy, self.d_scale_o)
        attention.leave_alone(self.softmax_in, self.dpse_out)
        self._check_statistics(self.softmax_max, self.softmax_sum)
        self._gradients, self._results = self._like_result(self.dy), self._like_result(self.attention_in)
        for out, source in (self.dq_out, self.query), (self.dk_out, self.key), (self.dv_out, self.value):
            out.expect(source.shape, source.dtype)
        _expect_gradient("dqRopeOut", self.dq_rope_out, given(self.query_rope))
        _expect_gradient("dkRopeOut", self.dk_rope_out, given(self.key_rope))
        _expect_gradient("dsinkOut", self.dsink_out, given(self.sink))

    def __call__(self) -> None:
        query, key, value = inputs = self._inputs()
        dq, dk, dv = ([np.zeros_like(each) for each in sequences] for sequences in inputs)
        dsink = np.zeros(self.head_num, np.float32)
        gradients, results = attention.joined([self._gradients]), attention.joined([self._results])
        # The caller's statistics count, not these scores' own: in ring attention they cover more keys.
        peaks, totals = self._statistics(self.softmax_max.array), self._statistics(self.softmax_sum.array)
        for sequence, rows, scores, dropout in self._steps(query, key):
            gradient, peak, total = (each[sequence][:, rows] for each in (gradients, peaks, totals))
            peak, total = peak[..., :1], total[..., :1]
            weights = attention.normalized(np.exp(scores - peak), total)
            dweights = attention.product(gradient, value[sequence].swapaxes(1, 2)) * dropout
            mean = (gradient * results[sequence][:, rows]).sum(-1, keepdims=True)
            dscores = weights * (dweights - mean) * self.scale_value
            dq[sequence][:, rows] = attention.product(dscores, key[sequence])
            dk[sequence] += self._over_queries(dscores, query[sequence][:, rows])
            dv[sequence] += self._over_queries(weights * dropout, gradient)
            dsink -= (attention.normalized(np.exp(attention.sunk(self.sink) - peak), total) * mean).sum((1, 2))
        _store(dq, self._queries, self.dq_out, self.dq_rope_out)
        _store(dk, self._keys, self.dk_out, self.dk_rope_out)
        _store(dv, [self._values], self.dv_out)
        if self.dsink_out and given(self.sink):
            self.dsink_out.set(dsink)

    def _over_queries(self, first: Array, second: Array) -> Array:
        first, second = (attention.by_group(each, self._values.heads) for each in (first, second))
        summed: Array = first.swapaxes(1, 2) @ second
        return summed


def _expect_gradient(name: str, out: Output | None, source: Input | None) -> None:
    if source:
        present(name, out, f"{source} is not").expect(source.shape, source.dtype)
    else:
        attention.leave_alone(out)


def _store(sequences: list[Array], parts: list[Sequences], *outputs: Output | None) -> None:
    """Undoes `attention.joined`."""
    start = 0
    for part, output in zip(parts, filter(None, outputs), strict=False):
        array = part.zeros()
        for target, values in zip(part.split(array), sequences, strict=True):
            target[...] = values[..., start : start + part.width]
        output.set(array)
        start += part.width
