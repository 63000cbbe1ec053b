"""The two products of a feed-forward layer as one operator, with or without experts."""

import math

import numpy as np

from foothill.errors import unsupported
from foothill.formulas import curves
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.grouped_matmul import RELU, spans
from foothill.operators.families.layer_checks import chosen
from foothill.operators.families.versions import declare_version
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, Ints

_GATED = {"geglu": curves.TANH_GELU, "swiglu": curves.SILU, "reglu": RELU}
_ACTIVATIONS = {"gelu": curves.TANH_GELU, "fastgelu": curves.FAST_GELU, "silu": curves.SILU, "relu": RELU, **_GATED}


def _feed_forward(
    *,
    x: Input,
    weight1: Input,
    weight2: Input,
    expert_tokens: Ints | None,
    bias1: Input | None,
    bias2: Input | None,
    scale: Input | None,
    offset: Input | None,
    deq_scale1: Input | None,
    deq_scale2: Input | None,
    antiquant_scale1: Input | None,
    antiquant_scale2: Input | None,
    antiquant_offset1: Input | None,
    antiquant_offset2: Input | None,
    activation: str,
    inner_precise: int,
    tokens_index_flag: bool = False,
    y: Output,
) -> Compute:
    scales = scale, deq_scale1, deq_scale2, antiquant_scale1, antiquant_scale2
    if any((*scales, offset, antiquant_offset1, antiquant_offset2)) or weight1.dtype not in FLOATS:
        raise unsupported("a quantized feed-forward layer")
    curve, gated = chosen("activation", activation.lower(), _ACTIVATIONS), activation.lower() in _GATED
    require(inner_precise in (0, 1), f"`innerPrecise` is {inner_precise}, but must be 0 or 1")
    x.require_rank(*range(2, 9))
    rows, experts = math.prod(x.shape[:-1]), (len(expert_tokens),) if expert_tokens else ()
    counts = np.diff(expert_tokens, prepend=0).tolist() if expert_tokens and tokens_index_flag else expert_tokens
    counts = counts or [rows]
    require(min(counts) >= 0 and sum(counts) == rows, f"`expertTokens` must share out the {rows} rows of {x}")
    weight2.require_rank(len(experts) + 2)
    hidden, columns = weight2.shape[-2:]
    for weight, bias, shape in (weight1, bias1, (x.shape[-1], hidden << gated)), (weight2, bias2, (hidden, columns)):
        weight.require_dtype(x.dtype)
        weight.require_shape((*experts, *shape))
        if bias:
            bias.require_shape((*experts, shape[1]))
    y.expect((*x.shape[:-1], columns), x.dtype)

    def layer(values: Array, weight: Input, bias: Input | None, expert: int) -> Array:
        at = expert if experts else ...
        product: Array = values @ weight.array[at].astype(np.float32)
        return product + bias.values[at] if bias else product

    def compute() -> None:
        tokens, result = x.values.reshape(rows, x.shape[-1]), np.zeros((rows, columns), np.float32)
        for expert, span in enumerate(spans(counts)):
            inner = layer(tokens[span], weight1, bias1, expert)
            # Unlike in aclnnSwiGlu, the second half is the gate.
            activated = inner[:, :hidden] * curve.value(inner[:, hidden:]) if gated else curve.value(inner)
            result[span] = layer(activated, weight2, bias2, expert)
        y.set(result.reshape(y.shape))

    return compute


_QUANTIZATION = (
    "scale offset deq_scale1 deq_scale2 antiquant_scale1 antiquant_scale2 antiquant_offset1 antiquant_offset2"
)
_HALVES = FLOATS - {DataType.FLOAT}
_DTYPES = {
    **dict.fromkeys(_QUANTIZATION.split(), EVERYTHING),
    **dict.fromkeys(("x", "weight1", "weight2"), _HALVES | {DataType.INT8}),
    **dict.fromkeys(("bias1", "bias2"), FLOATS | {DataType.INT32}),
}
_PARAMETERS = f"x weight1 weight2 expert_tokens bias1 bias2 {_QUANTIZATION} activation inner_precise"
declare_version("FFN", "ffn", _feed_forward, f"{_PARAMETERS} y", _HALVES, _DTYPES)
declare_version("FFNV2", "ffn_v2", _feed_forward, f"{_PARAMETERS} tokens_index_flag y", _HALVES, _DTYPES)
