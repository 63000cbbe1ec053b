"""Linear attention by the gated delta rule."""

import numpy as np

from foothill.operators.datatype import DataType
from foothill.operators.operands import BadData, InOut, Input, Output, require
from foothill.operators.operator import Compute, Float32, operator


def _sequences(lengths: Input, accepted: Input | None, tokens: int) -> list[tuple[range, int]]:
    """The tokens of each sequence, and the one whose slot holds the state that it starts from."""
    counts = lengths.array.astype(np.int64)
    if (counts < 0).any() or counts.sum() != tokens:
        raise BadData(f"{lengths} holds {counts.tolist()}, which are not lengths that add up to {tokens} tokens")
    skipped = np.zeros_like(counts) if accepted is None else accepted.array - 1
    if accepted is not None and ((counts > 0) & ((skipped < 0) | (skipped >= counts))).any():
        raise BadData(f"{accepted} holds {accepted.array.tolist()} for sequences of {counts.tolist()} tokens")
    starts = counts.cumsum() - counts
    return [
        (range(start, start + count), start + skip)
        for start, count, skip in zip(starts, counts, skipped, strict=True)
        if count
    ]


@operator(
    "RecurrentGatedDeltaRule",
    "recurrent_gated_delta_rule",
    [DataType.BF16],
    other_dtypes={
        "stateRef": [DataType.BF16, DataType.FLOAT],
        **dict.fromkeys(("actualSeqLengths", "ssmStateIndices", "numAcceptedTokens"), (DataType.INT32,)),
        **dict.fromkeys(("g", "gk"), (DataType.FLOAT,)),
    },
    moves=["stateRef"],  # a pool of slots, of which most may never have been written
)
def recurrent_gated_delta_rule(
    query: Input,
    key: Input,
    value: Input,
    beta: Input,
    state_ref: InOut,
    actual_seq_lengths: Input,
    ssm_state_indices: Input,
    g: Input | None,
    gk: Input | None,
    num_accepted_tokens: Input | None,
    scale_value: Float32,
    out: Output,
) -> Compute:
    for operand, rank in (query, 3), (value, 3), (state_ref, 4), (actual_seq_lengths, 1):
        operand.require_rank(rank)
    (tokens, key_heads, key_width), (_, heads, width) = query.shape, value.shape
    require(key_heads and heads % key_heads == 0, f"the {key_heads} heads of `query` do not divide those of `value`")
    for each, shape in (
        (key, query.shape),
        (value, (tokens, heads, width)),
        (beta, (tokens, heads)),
        (state_ref, (state_ref.shape[0], heads, width, key_width)),
        (ssm_state_indices, (tokens,)),
        (g, (tokens, heads)),
        (gk, (tokens, heads, key_width)),
        (num_accepted_tokens, actual_seq_lengths.shape),
    ):
        if each is not None:
            each.require_shape(shape)
    out.expect(value.shape, value.dtype)

    def compute() -> None:
        slots = ssm_state_indices.indices(state_ref.shape[0])
        queries, keys = (each.values.repeat(heads // key_heads, 1)[..., None] for each in (query, key))
        values, rates = value.values[..., None], beta.values[..., None, None]
        decays = np.exp((g.values[..., None] if g else np.zeros((tokens, 1, 1), np.float32)) + (gk.values if gk else 0))
        for sequence, first in _sequences(actual_seq_lengths, num_accepted_tokens, tokens):
            state = state_ref.array[slots[first]].astype(np.float32)
            for token in sequence:
                state *= decays[token, :, None]
                state += rates[token] * (values[token] - state @ keys[token]) * keys[token].swapaxes(1, 2)
                out.array[token] = (state @ queries[token])[..., 0] * scale_value
                state_ref.array[slots[token]] = state

    return compute
