"""A mixture of experts sorts copies of its tokens by their experts, and afterwards adds up each token's results."""

import math

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families import quantization
from foothill.operators.families.layer_checks import chosen, present, require_alike, store
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, Ints, operator

_INT32 = frozenset({DataType.INT32})
_TOKENS = FLOATS | {DataType.INT8}
_UNQUANTIZED, _DYNAMIC = -1, 1
_ENDS, _COUNTS, _EXPERTS_AND_COUNTS = range(3)
_MAX_EXPERTS = 10240


def by_expert(experts: Input) -> Array:
    return np.argsort(experts.array.ravel(), kind="stable")


def gathered(rows: Array, positions: Array) -> Array:
    """The position -1 gives zeros."""
    result = np.zeros((*positions.shape, *rows.shape[1:]), rows.dtype)
    result[positions >= 0] = rows[positions[positions >= 0]]
    return result


def scattered(values: Array, positions: Array, length: int, *, rest: int = 0) -> Array:
    """A value for the position -1 is dropped."""
    result = np.full((length, *values.shape[1:]), rest, values.dtype)
    result[positions[positions >= 0]] = values[positions >= 0]
    return result


@operator(
    "MoeInitRouting",
    "moe_init_routing",
    FLOATS,
    other_dtypes={"rowIdx": _INT32, "expertIdx": _INT32},
    moves=["x"],
    scratch=True,
    generated=True,
)
def route(
    x: Input,
    row_idx: Input,
    expert_idx: Input,
    active_num: int,
    expanded_x_out: Output,
    expanded_row_idx_out: Output,
    expanded_expert_idx_out: Output,
) -> Compute:
    x.require_rank(2)
    expert_idx.require_shape((x.shape[0], *expert_idx.shape[-1:]))
    require_alike(expert_idx, row_idx)
    require(active_num >= 0, f"`activeNum` is {active_num}, but must not be negative")
    (tokens, k), copies = expert_idx.shape, expert_idx.size
    expanded_x_out.expect((min(active_num, tokens) * k, x.shape[1]), x.dtype)
    expanded_row_idx_out.expect([copies], DataType.INT32)
    expanded_expert_idx_out.expect([copies], DataType.INT32)

    def compute() -> None:
        order = by_expert(expert_idx)
        rows = row_idx.indices(copies).ravel()[order]
        expanded_x_out.set(x.array[rows[: expanded_x_out.shape[0]] % max(tokens, 1)])
        expanded_row_idx_out.set(scattered(np.arange(copies), rows, copies))
        expanded_expert_idx_out.set(expert_idx.array.ravel()[order])

    return compute


@operator(
    "MoeInitRoutingV3",
    "moe_init_routing_v3",
    _TOKENS,
    other_dtypes={"expertIdx": _INT32, "scaleOptional": [DataType.FLOAT], "offsetOptional": [DataType.FLOAT]},
    scratch=True,
)
def route_v3(
    x: Input,
    expert_idx: Input,
    scale_optional: Input | None,
    offset_optional: Input | None,
    active_num: int,
    expert_capacity: int,
    expert_num: int,
    drop_pad_mode: int,
    expert_tokens_num_type: int,
    expert_tokens_num_flag: bool,
    quant_mode: int,
    active_expert_range_optional: Ints | None,
    row_idx_type: int,
    expanded_x_out: Output,
    expanded_row_idx_out: Output,
    expert_tokens_count_or_cumsum_out: Output,
    expanded_scale_out: Output,
) -> Compute:
    """Only the experts in the active range get their tokens. With padding, each gets `expertCapacity` rows."""
    scale, counts_out = scale_optional, expert_tokens_count_or_cumsum_out
    x.require_rank(2)
    expert_idx.require_shape((x.shape[0], *expert_idx.shape[-1:]))
    require(0 < expert_num <= _MAX_EXPERTS, f"`expertNum` is {expert_num}, but must be from 1 to {_MAX_EXPERTS}")
    active = active_expert_range_optional or (0, expert_num)
    message = f"`activeExpertRangeOptional` is {list(active)}, but must be a start and an end within `expertNum`"
    require(len(active) == 2 and 0 <= active[0] < active[1] <= expert_num, message)
    first, count, copies = active[0], active[1] - active[0], expert_idx.size
    pads = chosen("dropPadMode", drop_pad_mode, {0: False, 1: True})
    lists_sources = chosen("rowIdxType", row_idx_type, {0: False, 1: True})
    require(not (pads and lists_sources), "`rowIdxType` must be 0 when `dropPadMode` is 1")
    rows = (expert_num, expert_capacity) if pads else (min(active_num, copies) if active_num > 0 else copies,)
    if quant_mode not in (_UNQUANTIZED, _DYNAMIC) or offset_optional:
        raise unsupported(f"routing with the `quantMode` {quant_mode}, or with an offset")
    quantizes, length = quant_mode == _DYNAMIC, math.prod(rows)
    expanded_x_out.expect((*rows, x.shape[1]), DataType.INT8 if quantizes else x.dtype)
    expanded_row_idx_out.expect([copies], DataType.INT32)
    if scale:  # it smooths before quantizing, or else belongs to a token that is quantized already
        scale.require_shape((1 if scale.size == x.shape[1] else count, x.shape[1]) if quantizes else x.shape[:1])
    if scale or quantizes:
        expanded_scale_out.expect([length], DataType.FLOAT)
    else:
        expanded_scale_out.leave_alone()
    if expert_tokens_num_flag:
        shapes = {_ENDS: [count], _COUNTS: [count], _EXPERTS_AND_COUNTS: [expert_num, 2]}
        counts_out.expect(chosen("expertTokensNumType", expert_tokens_num_type, shapes), DataType.INT64)
    else:
        counts_out.leave_alone()

    def compute() -> None:
        order = by_expert(expert_idx)
        experts = expert_idx.array.ravel()[order].astype(np.int64) - first
        order, experts = (each[(experts >= 0) & (experts < count)] for each in (order, experts))
        targets = np.arange(len(order))
        if pads:
            places = targets - np.searchsorted(experts, experts)
            targets = np.where(places < expert_capacity, (experts + first) * expert_capacity + places, -1)
        values, positions = (order, targets) if lists_sources else (targets, order)
        expanded_row_idx_out.set(scattered(values, positions, copies, rest=-1))
        targets, tokens = np.where(targets < length, targets, -1), order // max(expert_idx.shape[1], 1)
        expanded, scales = x.array[tokens], scale.array[tokens] if scale and not quantizes else None
        if quantizes:
            smoothing = scale.array[experts % scale.shape[0]] if scale else 1
            expanded, scales = quantization.by_rows(expanded.astype(np.float32) * smoothing)
        store((expanded_x_out, scattered(expanded, targets, length)))
        if scales is not None:
            store((expanded_scale_out, scattered(scales, targets, length)))
        if expert_tokens_num_flag:
            counts = np.bincount(experts, minlength=count)
            if expert_tokens_num_type == _EXPERTS_AND_COUNTS:
                busy = np.flatnonzero(counts)
                counts = scattered(np.stack([busy + first, counts[busy]], 1), np.arange(len(busy)), expert_num)
            counts_out.set(counts.cumsum() if expert_tokens_num_type == _ENDS and not pads else counts)

    return compute


@operator("MoeComputeExpertTokens", "moe_compute_expert_tokens", _INT32, scratch=True, generated=True)
def find_ends(sorted_experts: Input, num_experts: int, out: Output) -> Compute:
    sorted_experts.require_rank(1)
    out.expect([num_experts], DataType.INT32)
    return lambda: out.set(np.searchsorted(sorted_experts.array, np.arange(num_experts), "right"))


@operator(
    "MoeFinalizeRoutingV2",
    "moe_finalize_routing_v2",
    FLOATS,
    other_dtypes={"expandedRowIdx": _INT32, "expertIdxOptional": _INT32},
)
def combine(
    expanded_x: Input,
    expanded_row_idx: Input,
    x1_optional: Input | None,
    x2_optional: Input | None,
    bias_optional: Input | None,
    scales_optional: Input | None,
    expert_idx_optional: Input | None,
    drop_pad_mode: int,
    out: Output,
) -> Compute:
    """The odd modes have padding. In the last two the index lists token after token, else choice after choice."""
    bias, scales = bias_optional, scales_optional
    require(0 <= drop_pad_mode <= 3, f"`dropPadMode` is {drop_pad_mode}, but must be from 0 to 3")
    expanded_x.require_rank(2 + drop_pad_mode % 2)
    if scales:
        scales.require_rank(2)
    tokens, k = scales.shape if scales else (expanded_row_idx.size, 1)
    rows, width = math.prod(expanded_x.shape[:-1]), expanded_x.shape[-1]
    expanded_row_idx.require_shape([tokens * k])
    out.expect((tokens, width), expanded_x.dtype)
    require_alike(out, x1_optional, x2_optional)
    if bias:
        bias.require_shape((*bias.shape[:1], width))
        present("expertIdxOptional", expert_idx_optional, f"{bias} is not").require_shape((tokens, k))
    elif expert_idx_optional:
        expert_idx_optional.leave_alone()

    def compute() -> None:
        positions = expanded_row_idx.indices(rows, ignored=-1)
        positions = positions.reshape(tokens, k) if drop_pad_mode >= 2 else positions.reshape(k, tokens).T
        results = gathered(expanded_x.values.reshape(rows, width), positions)
        if bias and expert_idx_optional:
            results += bias.values[expert_idx_optional.indices(bias.shape[0])]
        skipped = sum(each.values for each in (x1_optional, x2_optional) if each)
        out.set(skipped + (results * scales.values[..., None] if scales else results).sum(1))

    return compute
