"""Attention for inference: prompts and single tokens, over a key-value cache that may be paged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families import attention
from foothill.operators.families.attention import Mask, PerScore, Sequences, Sparse, given
from foothill.operators.families.layer_checks import require_alike, store
from foothill.operators.families.versions import declare_version
from foothill.operators.operands import BadData, Input, Output, invalid, require
from foothill.operators.operator import Compute, Ints, operator
from foothill.rounding import pieces

_HALVES = FLOATS - {DataType.FLOAT}
_MAX_WIDTH = 512
_FAR = 2**31 - 1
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


@dataclass(kw_only=True)
class _Attention:
    """The fields are the parameters of the latest version. Making one is the first phase, and calling it computes."""

    query: Input
    key: list[Input]
    value: list[Input]
    pse_shift: Input | None = None
    atten_mask: Input | None = None
    actual_seq_lengths: Ints | None = None
    actual_seq_lengths_kv: Ints | None = None
    deq_scale1: Input | None = None
    quant_scale1: Input | None = None
    deq_scale2: Input | None = None
    quant_scale2: Input | None = None
    quant_offset2: Input | None = None
    antiquant_scale: Input | None = None
    antiquant_offset: Input | None = None
    block_table: Input | None = None
    query_padding_size: Input | None = None
    kv_padding_size: Input | None = None
    key_antiquant_scale: Input | None = None
    key_antiquant_offset: Input | None = None
    value_antiquant_scale: Input | None = None
    value_antiquant_offset: Input | None = None
    key_shared_prefix: Input | None = None
    value_shared_prefix: Input | None = None
    actual_shared_prefix_len: Ints | None = None
    query_rope: Input | None = None
    key_rope: Input | None = None
    key_rope_antiquant_scale: Input | None = None
    dequant_scale_query: Input | None = None
    learnable_sink: Input | None = None
    q_start_idx: Ints | None = None
    kv_start_idx: Ints | None = None
    num_heads: int
    scale_value: float
    pre_tokens: int = _FAR
    next_tokens: int = _FAR
    input_layout: str
    num_key_value_heads: int
    sparse_mode: int = 0
    inner_precise: int
    block_size: int = 0
    antiquant_mode: int = 0
    softmax_lse_flag: bool = False
    key_antiquant_mode: int = 0
    value_antiquant_mode: int = 0
    query_quant_mode: int = 0
    pse_type: int = 0
    attention_out: Output
    softmax_lse: Output | None = None

    _PROMPTS: ClassVar = False  # it treats even a single token as a prompt

    def __post_init__(self) -> None:
        self._check_attributes()
        layout, _, out_layout = self.input_layout.partition("_")
        self._packed = "T" in layout
        ends = self.actual_seq_lengths or ()
        require(ends or not self._packed, f"`actualSeqLengths` is needed with the layout {layout}")
        self._queries = queries = Sequences(self.query, layout, self.num_heads, ends)
        require(queries.width <= _MAX_WIDTH, f"the heads of `query` have more than {_MAX_WIDTH} elements")
        self._decodes = not (self._packed or self._PROMPTS) and max(queries.lengths, default=0) == 1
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
        if self.pse_type or any(self.q_start_idx or ()) or any(self.kv_start_idx or ()):
            raise unsupported("attention that generates its own position bias")
        keys, values = self._caches()
        require(0 < len(keys) == len(values), "`key` and `value` must have as many tensors, and at least one")
        for each in self.query, *keys, *values:
            require(each.dtype in _HALVES, f"{each} is quantized, but has no scale")

    def _caches(self) -> tuple[list[Input], list[Input]]:
        return self.key, self.value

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
        self._keys, self._values = ([self._cached(each, layout) for each in part] for part in self._caches())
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
                blocks = table.array[sequence, : pieces(length, self.block_size)]
                if (wild := blocks[(blocks < 0) | (blocks >= len(stored))]).size:
                    raise BadData(f"{table} holds {wild[0]} in row {sequence}, and the cache has {len(stored)} blocks")
                tokens = (
                    stored[blocks].swapaxes(0, 1).reshape(parts[0].heads, len(blocks) * self.block_size, parts[0].width)
                )
            else:
                tokens = stored[sequence]
            yield tokens[:, :length].astype(np.float32)

    def __call__(self) -> None:
        queries = attention.joined([self._queries, self._ropes[0]] if self._ropes else [self._queries])
        keys = self._gather(self._keys)
        if self._ropes:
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
        scores = attention.product(query, key.swapaxes(1, 2)) * np.float32(self.scale_value)
        if self._shift:
            scores += self._shift.part(sequence, rows, key.shape[1]).astype(np.float32)
        self._mask.apply(scores, sequence, rows, self._query_lengths[sequence])
        return attention.softmax_terms(scores, self.learnable_sink)


class _Tokens(_Attention):
    def __post_init__(self) -> None:
        super().__post_init__()
        require(self._decodes, "`query` must have one token for each sequence")


@dataclass(kw_only=True)
class _Prompts(_Attention):
    key: Input  # type: ignore[assignment]
    value: Input  # type: ignore[assignment]
    _PROMPTS: ClassVar = True

    def _caches(self) -> tuple[list[Input], list[Input]]:
        return [self.key], [self.value]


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
    "learnable_sink": FLOATS,
}
_CACHES = "key", "value"  # rarely full, so their never-written tokens matter only if they are seen
# The parameters that came with each version.
_ADDED = {
    "V5": "q_start_idx kv_start_idx pse_type",
    "V4": "dequant_scale_query learnable_sink query_quant_mode",
    "V3": "query_rope key_rope key_rope_antiquant_scale",
    "V2": """key_antiquant_scale key_antiquant_offset key_antiquant_mode key_shared_prefix value_antiquant_scale
        value_antiquant_offset value_antiquant_mode value_shared_prefix actual_shared_prefix_len""",
    "": "",
}
_parameters = [each.name for each in fields(_Attention)]
for _version, _added in _ADDED.items():
    _name, _header = f"FusedInferAttentionScore{_version}", f"fused_infer_attention_score_{_version.lower()}".strip("_")
    declare_version(_name, _header, _Attention, " ".join(_parameters), _HALVES, _DTYPES, _CACHES)
    _parameters = [each for each in _parameters if each not in _added.split()]

_SCALES = "deq_scale1 quant_scale1 deq_scale2 quant_scale2 quant_offset2"
declare_version(
    "IncreFlashAttentionV4",
    "incre_flash_attention_v4",
    _Tokens,
    f"""query key value pse_shift atten_mask actual_seq_lengths_kv {_SCALES} antiquant_scale antiquant_offset
    block_table kv_padding_size num_heads scale_value input_layout num_key_value_heads block_size inner_precise
    attention_out""",
    _HALVES,
    _DTYPES,
    _CACHES,
)
declare_version(
    "PromptFlashAttentionV3",
    "prompt_flash_attention_v3",
    _Prompts,
    f"""query key value pse_shift atten_mask actual_seq_lengths actual_seq_lengths_kv {_SCALES} num_heads scale_value
    pre_tokens next_tokens input_layout num_key_value_heads sparse_mode inner_precise attention_out""",
    _HALVES,
    _DTYPES,
    _CACHES,
)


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
