"""Attention for inference: prompts and single tokens, over a key-value cache that may be paged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families import attention
from foothill.operators.families.attention import Mask, PerScore, Sequences, Sparse, given
from foothill.operators.operands import BadData, Input, Output, invalid, require
from foothill.operators.operator import Ints

_HALVES = FLOATS - {DataType.FLOAT}
_MAX_WIDTH = 512
# Of the query and, after the underscore, of the result.
_LAYOUTS = "BSH BSND BNSD TND BNSD_BSND BSH_NBSD BSND_NBSD BNSD_NBSD TND_NTD NTD_TND".split()


def _lengths(name: str, wanted: Ints | None, room: Sequence[int]) -> list[int]:
    """How many tokens of each sequence count. One length stands for all."""
    if not wanted:
        return list(room)
    lengths = list(wanted * len(room) if len(wanted) == 1 else wanted[: len(room)])
    require(len(lengths) == len(room), f"`{name}` has {len(wanted)} lengths for {len(room)} sequences")
    for length, most in zip(lengths, room, strict=True):
        require(0 <= length <= most, f"`{name}` holds {length} for a sequence that has room for {most} tokens")
    return lengths


@dataclass
class _Attention:
    """The fields are the parameters of the latest version. Making one is the first phase, and calling it computes."""

    query: Input
    key: list[Input]
    value: list[Input]
    pse_shift: Input | None
    atten_mask: Input | None
    actual_seq_lengths: Ints | None
    actual_seq_lengths_kv: Ints | None
    deq_scale1: Input | None
    quant_scale1: Input | None
    deq_scale2: Input | None
    quant_scale2: Input | None
    quant_offset2: Input | None
    antiquant_scale: Input | None
    antiquant_offset: Input | None
    block_table: Input | None
    query_padding_size: Input | None
    kv_padding_size: Input | None
    key_antiquant_scale: Input | None
    key_antiquant_offset: Input | None
    value_antiquant_scale: Input | None
    value_antiquant_offset: Input | None
    key_shared_prefix: Input | None
    value_shared_prefix: Input | None
    actual_shared_prefix_len: Ints | None
    query_rope: Input | None
    key_rope: Input | None
    key_rope_antiquant_scale: Input | None
    dequant_scale_query: Input | None
    learnable_sink: Input | None
    num_heads: int
    scale_value: float
    pre_tokens: int
    next_tokens: int
    input_layout: str
    num_key_value_heads: int
    sparse_mode: int
    inner_precise: int
    block_size: int
    antiquant_mode: int
    softmax_lse_flag: bool
    key_antiquant_mode: int
    value_antiquant_mode: int
    query_quant_mode: int
    attention_out: Output
    softmax_lse: Output | None

    def __post_init__(self) -> None:
        self._check_attributes()
        layout, _, out_layout = self.input_layout.partition("_")
        self._packed = "T" in layout
        ends = self.actual_seq_lengths or ()
        require(ends or not self._packed, f"`actualSeqLengths` is needed with the layout {layout}")
        self._queries = queries = Sequences(self.query, layout, self.num_heads, ends)
        require(queries.width <= _MAX_WIDTH, f"the heads of `query` have more than {_MAX_WIDTH} elements")
        self._decodes = not self._packed and max(queries.lengths, default=0) == 1
        counted = None if self._packed or self._decodes else self.actual_seq_lengths
        self._query_lengths = _lengths("actualSeqLengths", counted, queries.lengths)
        self._plan_cache(layout)
        self._plan_rope(layout, ends)
        self._plan_scores()
        self._results = Sequences(self.attention_out, out_layout or layout, self.num_heads, ends)
        self._results.require_like(queries, self._values[0].width)
        self._logs = None
        if self.softmax_lse_flag:
            if self.softmax_lse is None:
                raise invalid("`softmaxLse` is NULL, although `softmaxLseFlag` is set")
            self.softmax_lse.require_dtype(DataType.FLOAT)
            self._logs = Sequences(self.softmax_lse, "TND" if self._packed else "BNSD", self.num_heads, ends)
            fits = (self._logs.lengths, self._logs.width) == (queries.lengths, 1)
            require(fits, "`softmaxLse` must have one element for each head of each token of `query`")
        else:
            attention.leave_alone(self.softmax_lse)

    def _check_attributes(self) -> None:
        attention.refuse_given(*(getattr(self, name) for name in _NOT_BUILT))
        if self.input_layout not in _LAYOUTS:
            raise invalid(f"`inputLayout` is {self.input_layout!r}", f"use one of {', '.join(_LAYOUTS)}")
        heads, groups = self.num_heads, self.num_key_value_heads or self.num_heads
        message = f"`numHeads` is {heads}, but must be a positive multiple of `numKeyValueHeads`, which is {groups}"
        require(heads > 0 and groups > 0 and heads % groups == 0, message)
        require(0 <= self.inner_precise <= 3, f"`innerPrecise` is {self.inner_precise}, but must be from 0 to 3")
        require(0 < len(self.key) == len(self.value), "`key` and `value` must have as many tensors, and at least one")
        for each in self.query, *self.key, *self.value:
            require(each.dtype in _HALVES, f"{each} is quantized, but has no scale")

    def _cached(self, tensor: Input, layout: str) -> Sequences:
        """A paged cache is read as one sequence for each block."""
        if given(self.block_table):
            if tensor.rank == 5:
                raise unsupported("a paged cache in the NZ layout")
            layout = "BSH" if tensor.rank == 3 else "BNSD"
        tensor.require_dtype(self.query.dtype)
        return Sequences(tensor, layout, self.num_key_value_heads or self.num_heads, self.actual_seq_lengths_kv or ())

    def _plan_cache(self, layout: str) -> None:
        batch, wanted, table = len(self._query_lengths), self.actual_seq_lengths_kv, given(self.block_table)
        require(wanted or not (self._packed or table), "`actualSeqLengthsKv` is needed with packed or paged keys")
        self._keys, self._values = ([self._cached(each, layout) for each in part] for part in (self.key, self.value))
        for keys, values in zip(self._keys, self._values, strict=True):
            keys.require_like(values, self._queries.width)
            values.require_like(keys, self._values[0].width)
        room = [length for each in self._keys for length in each.lengths]
        if table:
            table.require_rank(2)
            message = f"`blockSize` is {self.block_size}, but `key` must be one tensor of blocks of that many tokens"
            require(self.block_size > 0 and len(self.key) == 1 and set(room) == {self.block_size}, message)
            room = [table.shape[1] * self.block_size] * table.shape[0]
        require(len(room) == batch, f"{table or '`key`'} has {len(room)} sequences, and `query` has {batch}")
        self._key_lengths = _lengths("actualSeqLengthsKv", None if self._packed and not table else wanted, room)

    def _plan_rope(self, layout: str, ends: Ints) -> None:
        """Queries and keys may have a second part, which counts as the end of each head."""
        self._ropes = None
        query_rope, key_rope = given(self.query_rope), given(self.key_rope)
        require(bool(query_rope) == bool(key_rope), "`queryRope` and `keyRope` must be given together")
        if query_rope and key_rope:
            self._ropes = queries, keys = (
                Sequences(query_rope, layout, self.num_heads, ends),
                self._cached(key_rope, layout),
            )
            require(len(self.key) == 1, "with `keyRope`, `key` must be one tensor")
            queries.require_like(self._queries)
            keys.require_like(self._keys[0], queries.width)

    def _plan_scores(self) -> None:
        queries, keys = (max(each, default=0) for each in (self._query_lengths, self._key_lengths))
        scores = len(self._query_lengths), self.num_heads, queries, keys
        mask, window = given(self.atten_mask), (self.pre_tokens, self.next_tokens)
        if self._decodes and not self._ropes:  # a card ignores the mode for single tokens
            self._mask = Mask(mask, Sparse.ALL_MASK, window, scores, two_axes="BK")
        else:
            mode = self.sparse_mode
            require(0 <= mode <= Sparse.BAND, f"`sparseMode` is {mode}, but must be from 0 to 4")
            require(mask or mode == Sparse.DEFAULT, f"`attenMask` is needed when `sparseMode` is {mode}")
            self._mask = Mask(mask, mode, window, scores)
        self._shift = None
        if shift := given(self.pse_shift):
            shift.require_dtype(self.query.dtype)
            shift.require_rank(4)
            self._shift = PerScore(shift, "BNQK", scores)
        if sink := given(self.learnable_sink):
            sink.require_shape([self.num_heads])

    def _gather(self, parts: list[Sequences]) -> Iterator[Array]:
        """The tokens of each sequence that count."""
        table = given(self.block_table)
        stored = parts[0].split() if table else [sequence for each in parts for sequence in each.split()]
        for sequence, length in enumerate(self._key_lengths):
            if table:
                blocks = table.array[sequence, : -(-length // self.block_size)]
                if (wild := blocks[(blocks < 0) | (blocks >= len(stored))]).size:
                    raise BadData(f"{table} holds {wild[0]} in row {sequence}, and the cache has {len(stored)} blocks")
                tokens = (
                    stored[blocks].swapaxes(0, 1).reshape(parts[0].heads, len(blocks) * self.block_size, parts[0].width)
                )
            else:
                tokens = stored[sequence]
            yield tokens[:, :length].astype(np.float32)

    def __call__(self) -> None:
        queries, keys = self._queries.split(), self._gather(self._keys)
        if self._ropes:
            queries = [np.concatenate(pair, -1) for pair in zip(queries, self._ropes[0].split(), strict=True)]
            keys = (np.concatenate(pair, -1) for pair in zip(keys, self._gather([self._ropes[1]]), strict=True))
        # The log-sum-exp of a query that sees no key is +inf: a guess.
        result, logs = self._results.zeros(), self._logs.zeros() + np.inf if self._logs else None
        results = self._results.split(result)
        for sequence, (key, value) in enumerate(zip(keys, self._gather(self._values), strict=True)):
            for rows in attention.steps(self.num_heads, self._query_lengths[sequence], key.shape[1]):
                weights, peak, total = self._weigh(sequence, rows, queries[sequence][:, rows], key)
                results[sequence][:, rows] = attention.normalized(attention.product(weights, value), total)
                if self._logs:
                    self._logs.split(logs)[sequence][:, rows] = np.where(total == 0, np.inf, peak + np.log(total))
        self.attention_out.set(result)
        if self._logs and self.softmax_lse:
            self.softmax_lse.set(logs)

    def _weigh(self, sequence: int, rows: slice, query: Array, key: Array) -> tuple[Array, Array, Array]:
        """The terms of the softmax, the score that they are relative to, and their sum."""
        scores = attention.product(query.astype(np.float32), key.swapaxes(1, 2)) * np.float32(self.scale_value)
        if self._shift:
            scores += self._shift.part(sequence, rows, key.shape[1]).astype(np.float32)
        self._mask.apply(scores, sequence, rows, self._query_lengths[sequence])
        sink = given(self.learnable_sink)
        sunk = sink.values[:, None, None] if sink else np.float32(-np.inf)  # the score of a key without a value
        peak = np.maximum(attention.peak_of(scores), sunk)
        weights = np.exp(scores - peak)
        return weights, peak, weights.sum(-1, keepdims=True) + np.exp(sunk - peak)


# Quantization, left padding and shared prefixes.
_NOT_BUILT = [
    name
    for name, kind in _Attention.__annotations__.items()
    if kind == Input | None and any(word in name for word in ("quant", "deq", "padding", "prefix"))
]
_DTYPES = {
    **dict.fromkeys(_NOT_BUILT, EVERYTHING),
    **dict.fromkeys(("query", "key", "value"), _HALVES | {DataType.INT8, DataType.INT4, DataType.INT32}),
    "atten_mask": frozenset({DataType.BOOL, DataType.INT8, DataType.UINT8}),
    "block_table": frozenset({DataType.INT32}),
}
_SINCE_V4 = {"dequant_scale_query": None, "learnable_sink": None, "query_quant_mode": 0}
_SINCE_V3 = _SINCE_V4 | dict.fromkeys(("query_rope", "key_rope", "key_rope_antiquant_scale"))
_SINCE_V2 = _SINCE_V3 | {
    "actual_shared_prefix_len": None,
    **{f"{part}_antiquant_mode": 0 for part in ("key", "value")},
    **{
        f"{part}_{what}": None
        for part in ("key", "value")
        for what in ("antiquant_scale", "antiquant_offset", "shared_prefix")
    },
}
for _version, _lacks in {"": _SINCE_V2, "V2": _SINCE_V3, "V3": _SINCE_V4, "V4": {}}.items():
    attention.declare_version(
        f"FusedInferAttentionScore{_version}",
        f"fused_infer_attention_score_{_version.lower()}".rstrip("_"),
        _Attention,
        _lacks,
        _HALVES,
        _DTYPES,
        moves=["key", "value"],  # a cache is rarely full, so its never-written tokens matter only if they are seen
    )
