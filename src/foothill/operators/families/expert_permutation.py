"""The routing of a mixture of experts in training, with its gradients. Tokens past a limit may be dropped."""

import numpy as np

from foothill.operators.datatype import FLOATS, INDICES, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.expert_routing import by_expert, gathered, scattered
from foothill.operators.families.layer_checks import present, require_alike, require_size
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, Ints, operator

_DTYPES = {"sortedIndices": [DataType.INT32]}


def _kept(sorted_indices: Input, rows: int) -> Array:
    """Copies past the last row were dropped."""
    positions = sorted_indices.indices(max(rows, sorted_indices.size))
    return np.where(positions < rows, positions, -1)


def _refuse_padding(padded_mode: bool) -> None:
    require(not padded_mode, "`paddedMode` is reserved, and must be false")


@operator(
    "MoeTokenPermute",
    "moe_token_permute",
    FLOATS | {DataType.INT8},
    other_dtypes={"indices": INDICES},
    moves=["tokens"],
    scratch=True,
)
def permute(
    tokens: Input,
    indices: Input,
    num_out_tokens: int,
    padded_mode: bool,
    permute_tokens_out: Output,
    sorted_indices_out: Output,
) -> Compute:
    _refuse_padding(padded_mode)
    tokens.require_rank(2)
    indices.require_shape((tokens.shape[0], *indices.shape[1:2]))
    kept = len(range(indices.size)[: num_out_tokens or None])
    permute_tokens_out.expect((kept, tokens.shape[1]), tokens.dtype)
    sorted_indices_out.expect([indices.size], DataType.INT32)

    def compute() -> None:
        order = by_expert(indices)
        permute_tokens_out.set(tokens.array[np.unravel_index(order[:kept], indices.shape)[0]])
        sorted_indices_out.set(np.argsort(order))

    return compute


def _choices(sorted_indices: Input, probs: Input | None) -> tuple[int, int]:
    """The number of tokens, and of experts for each."""
    sorted_indices.require_rank(1)
    if not probs:
        return sorted_indices.size, 1
    probs.require_rank(2)
    require_size(sorted_indices.size, probs)
    return probs.shape[0], probs.shape[1]


@operator("MoeTokenPermuteGrad", "moe_token_permute_grad", FLOATS, other_dtypes=_DTYPES)
def permute_grad(
    permuted_output_grad: Input, sorted_indices: Input, num_topk: int, padded_mode: bool, out: Output
) -> Compute:
    _refuse_padding(padded_mode)
    permuted_output_grad.require_rank(2)
    sorted_indices.require_rank(1)
    (rows, width), copies = permuted_output_grad.shape, sorted_indices.size
    require(num_topk > 0 and copies % num_topk == 0, f"`numTopk` is {num_topk}, and there are {copies} indices")
    out.expect((copies // num_topk, width), permuted_output_grad.dtype)
    return lambda: out.set(
        gathered(permuted_output_grad.values, _kept(sorted_indices, rows).reshape(-1, num_topk)).sum(1)
    )


@operator("MoeTokenUnpermute", "moe_token_unpermute", FLOATS, other_dtypes=_DTYPES)
def unpermute(
    permuted_tokens: Input,
    sorted_indices: Input,
    probs_optional: Input | None,
    padded_mode: bool,
    restore_shape_optional: Ints | None,  # only for padding
    out: Output,
) -> Compute:
    _refuse_padding(padded_mode)
    permuted_tokens.require_rank(2)
    (rows, width), shape = permuted_tokens.shape, _choices(sorted_indices, probs_optional)
    out.expect((shape[0], width), permuted_tokens.dtype)

    def compute() -> None:
        weights = probs_optional.values if probs_optional else np.ones(shape, np.float32)
        # A row without weight is skipped: that of another device's expert holds anything, also NaN.
        positions = np.where(weights == 0, -1, _kept(sorted_indices, rows).reshape(shape))
        out.set((gathered(permuted_tokens.values, positions) * weights[..., None]).sum(1))

    return compute


@operator("MoeTokenUnpermuteGrad", "moe_token_unpermute_grad", FLOATS, other_dtypes=_DTYPES)
def unpermute_grad(
    permute_tokens: Input | None,
    unpermuted_tokens_grad: Input,
    sorted_indices: Input,
    probs_optional: Input | None,
    padded_mode: bool,
    restore_shape_optional: Ints | None,
    permuted_tokens_grad_out: Output,
    probs_grad_out: Output | None,
) -> Compute:
    gradient, out, probs = unpermuted_tokens_grad, permuted_tokens_grad_out, probs_optional
    _refuse_padding(padded_mode)
    out.require_rank(2)
    out.require_dtype(gradient.dtype)
    (rows, width), (tokens, k) = out.shape, _choices(sorted_indices, probs)
    gradient.require_shape((tokens, width))
    if probs:
        require_alike(out, present("permuteTokens", permute_tokens, f"{probs} is not"))
        require_alike(probs, present("probsGradOut", probs_grad_out, f"{probs} is not"))
    else:
        for each in filter(None, (permute_tokens, probs_grad_out)):
            each.leave_alone()

    def compute() -> None:
        positions, copies = _kept(sorted_indices, rows), gradient.values[:, None]
        if probs and permute_tokens and probs_grad_out:
            probs_grad_out.set((gathered(permute_tokens.values, positions.reshape(tokens, k)) * copies).sum(-1))
            copies = copies * probs.values[..., None]
        out.set(scattered(copies.reshape(tokens * k, width), positions, rows))

    return compute
