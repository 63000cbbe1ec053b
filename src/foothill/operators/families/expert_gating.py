"""A mixture of experts chooses the experts of each token."""

import numpy as np

from foothill.formulas import curves
from foothill.operators.datatype import BOOLEAN, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import chosen, present, store
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_FINISHED = {"finishedOptional": BOOLEAN}


def softmax(scores: Array) -> Array:
    terms = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
    weights: Array = terms / terms.sum(-1, keepdims=True)
    return weights


def _best(scores: Array, count: int) -> Array:
    """Their positions along the last axis. Of equal scores, the first comes first."""
    return np.argsort(-scores, -1, kind="stable")[..., :count]


def _expect_choice(x: Input, k: int, most: int, weights: Output, experts: Output) -> None:
    require(0 < k <= most, f"`k` is {k}, but must be from 1 to {most}")
    weights.expect((*x.shape[:-1], k), x.dtype)
    experts.expect(weights.shape, DataType.INT32)


@operator("MoeGatingTopKSoftmaxV2", "moe_gating_top_k_softmax_v2", FLOATS, other_dtypes=_FINISHED, generated=True)
def choose_by_softmax_v2(
    x: Input,
    finished_optional: Input | None,
    k: int,
    renorm: int,
    output_softmax_result_flag: bool,
    y_out: Output,
    expert_idx_out: Output,
    softmax_result_out_optional: Output | None,
) -> Compute:
    x.require_rank(2, 3)
    _expect_choice(x, k, x.shape[-1], y_out, expert_idx_out)
    among_chosen = chosen("renorm", renorm, {0: False, 1: True})
    if finished_optional:
        finished_optional.require_shape(x.shape[:-1])
    all_weights = softmax_result_out_optional if output_softmax_result_flag and not among_chosen else None
    if all_weights:
        all_weights.expect(x.shape, DataType.FLOAT)
    elif softmax_result_out_optional:
        softmax_result_out_optional.leave_alone()

    def compute() -> None:
        scores = x.values if among_chosen else softmax(x.values)
        experts = _best(scores, k)
        weights = np.take_along_axis(scores, experts, -1)
        if finished_optional:  # such a token goes to the expert after the last
            experts[finished_optional.array] = x.shape[-1]
        store((y_out, softmax(weights) if among_chosen else weights), (expert_idx_out, experts), (all_weights, scores))

    return compute


@operator("MoeGatingTopKSoftmax", "moe_gating_top_k_softmax", FLOATS, other_dtypes=_FINISHED, generated=True)
def choose_by_softmax(
    x: Input, finished_optional: Input | None, k: int, y_out: Output, expert_idx_out: Output, row_idx_out: Output
) -> Compute:
    choose = choose_by_softmax_v2(x, finished_optional, k, 0, False, y_out, expert_idx_out, None)
    row_idx_out.expect(y_out.shape, DataType.INT32)

    def compute() -> None:
        choose()
        store((row_idx_out, np.arange(y_out.size).reshape(k, -1).T))

    return compute


@operator("MoeGatingTopK", "moe_gating_top_k", FLOATS, generated=True)
def choose_in_groups(
    x: Input,
    bias_optional: Input | None,
    k: int,
    k_group: int,
    group_count: int,
    group_select_mode: int,
    renorm: int,
    norm_type: int,
    out_flag: bool,
    routed_scaling_factor: float,
    eps: float,
    y_out: Output,
    expert_idx_out: Output,
    out_out: Output | None,
) -> Compute:
    """Only the experts of the best groups compete. The bias sways the choice, but not the weights."""
    x.require_rank(2)
    tokens, count = x.shape
    require(group_count > 0 and count % group_count == 0, f"`groupCount` is {group_count}, and {x} has {count} experts")
    require(0 < k_group <= group_count, f"`kGroup` is {k_group}, but must be from 1 to {group_count}")
    _expect_choice(x, k, count // group_count * k_group, y_out, expert_idx_out)
    leaders = chosen("groupSelectMode", group_select_mode, {0: 1, 1: 2})  # whose scores add up to their group's
    norm = chosen("normType", norm_type, {0: softmax, 1: curves.sigmoid})
    rescales = chosen("renorm", renorm, {0: False, 1: True}) or norm is curves.sigmoid
    if bias_optional:
        bias_optional.require_shape([count])
    if out_flag:
        present("outOut", out_out, "`outFlag` is set").expect(x.shape, DataType.FLOAT)
    elif out_out:
        out_out.leave_alone()

    def compute() -> None:
        normal = norm(x.values)
        scores = (normal + (bias_optional.values if bias_optional else 0)).reshape(
            tokens, group_count, count // group_count
        )
        ranking = _best(np.sort(scores)[..., -leaders:].sum(-1), group_count)
        scores[np.arange(tokens)[:, None], ranking[:, k_group:]] = -np.inf
        experts = _best(scores.reshape(x.shape), k)
        weights = np.take_along_axis(normal, experts, -1)
        if rescales:
            weights /= weights.sum(-1, keepdims=True) + eps
        store(
            (y_out, weights * routed_scaling_factor), (expert_idx_out, experts), (out_out if out_flag else None, normal)
        )

    return compute
