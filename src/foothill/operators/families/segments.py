"""Sums over segments and groups, as state-space models and mixtures of experts use them."""

import numpy as np

from foothill.operators.datatype import FLOATS, INDICES, DataType
from foothill.operators.families.layouts import matrices
from foothill.operators.families.spreads import real_number
from foothill.operators.operands import BadData, Input, Number, Output, require
from foothill.operators.operator import Compute, operator

_GROUPS = {"groupIdxOptional": INDICES}
_SINKHORN_TOLERANCE, _SINKHORN_EPSILON = 1e-4, 1e-8
_SINKHORN_ROUNDS = 1000  # a limit of ours, for a tolerance that float32 cannot reach


@operator("ExpSegsum", "segsum", FLOATS)
def segment_sums(self: Input, out: Output) -> Compute:
    """out[i, j] = exp(self[j + 1] + ... + self[i]), and 0 above the diagonal."""
    self.require_rank(3, 4)
    out.expect((*self.shape, self.shape[-1]), self.dtype)
    return lambda: out.set(np.tril(np.exp(np.tril(np.broadcast_to(self.values[..., None], out.shape), -1).cumsum(-2))))


@operator("ExpSegsumBackward", "exp_segsum_backward", FLOATS)
def segment_sums_backward(grad_output: Input, grad_self: Input, grad_input: Output) -> Compute:
    """`gradSelf` is the forward result."""
    grad_output.require_rank(4, 5)
    grad_output.require_shape((*grad_output.shape[:-1], grad_output.shape[-2]))
    grad_self.require_shape(grad_output.shape)
    grad_self.require_dtype(grad_output.dtype)
    grad_input.expect(grad_output.shape[:-1], grad_output.dtype)

    def compute() -> None:
        later = np.flip(np.flip(grad_output.values * grad_self.values, -2).cumsum(-2), -2)
        grad_input.set(np.tril(later, -1).sum(-1))

    return compute


@operator("GroupedBiasAddGradV2", "grouped_bias_add_grad", FLOATS, other_dtypes=_GROUPS, scratch=True)
def group_sums_v2(grad_y: Input, group_idx_optional: Input | None, group_idx_type: int, out: Output) -> Compute:
    groups = group_idx_optional
    require(group_idx_type in (0, 1), f"`groupIdxType` is {group_idx_type}, but must be 0 (ends) or 1 (sizes)")
    grad_y.require_rank(2 if groups else 3)
    if groups is None:
        out.expect(grad_y.shape[::2], grad_y.dtype)
        return lambda: out.set(grad_y.values.sum(1))
    groups.require_rank(1)
    out.expect((groups.size, grad_y.shape[1]), grad_y.dtype)

    def compute() -> None:
        rows, ends = grad_y.values, groups.indices(grad_y.shape[0] + 1)
        ends = ends.cumsum() if group_idx_type else ends
        if ends[-1] > len(rows) or (np.diff(ends) < 0).any():
            raise BadData(f"the groups of {groups} are out of order, or pass the {len(rows)} rows of {grad_y}")
        out.set([group.sum(0) for group in np.split(rows, ends)[:-1]])

    return compute


@operator("GroupedBiasAddGrad", "grouped_bias_add_grad", FLOATS, other_dtypes=_GROUPS, scratch=True)
def group_sums(grad_y: Input, group_idx_optional: Input | None, out: Output) -> Compute:
    return group_sums_v2(grad_y, group_idx_optional, 0, out)


@operator("Sinkhorn", "sinkhorn", FLOATS, scratch=True)
def sinkhorn(cost: Input, tol: Number | None, p: Output) -> Compute:
    """Scales the rows and columns of exp(cost) in turn, until each has its even share of a total of 1."""
    cost.require_rank(2)
    p.expect(cost.shape, cost.dtype)
    tolerance, (rows, columns) = real_number(tol) if tol else _SINKHORN_TOLERANCE, cost.shape

    def compute() -> None:
        kernel = np.exp(cost.values)
        across = np.ones_like(kernel[0])
        for _ in range(_SINKHORN_ROUNDS):
            down = 1 / (rows * (kernel @ across + _SINKHORN_EPSILON))
            before, across = across, 1 / (columns * (down @ kernel + _SINKHORN_EPSILON))
            if not np.mean(np.abs(before - across)) > tolerance:
                break
        p.set(down[:, None] * kernel * across)

    return compute


@operator(
    "AddLora", "add_lora", {DataType.FLOAT16}, other_dtypes={"indices": {DataType.INT32}}, scratch=True, generated=True
)
def add_lora(
    y: Input,
    x: Input,
    weight_b: Input,
    indices: Input,
    weight_a_optional: Input | None,
    layer_idx: int,
    scale: float,
    y_offset: int,
    y_slice_size: int,
    out: Output,
) -> Compute:
    """Each row goes through the adapter that its index picks, or through none if that is negative."""
    for operand, rank in (y, 2), (x, 2), (weight_b, 4):
        operand.require_rank(rank)
    (rows, width), (adapters, layers, outputs, inner) = y.shape, weight_b.shape
    x.require_shape((rows, x.shape[1] if weight_a_optional else inner))
    indices.require_shape((rows,))
    if weight_a_optional:
        weight_a_optional.require_shape((adapters, layers, inner, x.shape[1]))
    require(0 <= layer_idx < layers, f"`layerIdx` is {layer_idx}, but {weight_b} has {layers} layers")
    require(y_slice_size == outputs, f"`ySliceSize` is {y_slice_size}, but {weight_b} gives {outputs} columns")
    require(0 <= y_offset <= width - outputs, f"`yOffset` is {y_offset}, and the slice must lie within {y}")
    out.expect(y.shape, y.dtype)
    stages = [matrices(each) for each in (weight_a_optional, weight_b) if each]

    def compute() -> None:
        result, inputs, picks, weights = y.values, x.values, indices.array, [read() for read in stages]
        if picks.max() >= adapters:
            raise BadData(f"{indices} holds the index {picks.max()}, and {weight_b} has {adapters} adapters")
        for adapter in np.unique(picks[picks >= 0]):
            update = inputs[picks == adapter]
            for each in weights:
                update = update @ each[adapter, layer_idx].astype(np.float32).T
            result[picks == adapter, y_offset : y_offset + outputs] += scale * update
        out.set(result)

    return compute
