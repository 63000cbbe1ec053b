"""Rows of an embedding table, reduced in bags or kept within a norm."""

import numpy as np

from foothill.chips import ARCH_950
from foothill.operators.datatype import FLOATS, INDICES, INTEGERS
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import require_size, store
from foothill.operators.families.spreads import vector_norm
from foothill.operators.operands import BadData, InOut, Input, Output, require
from foothill.operators.operator import Compute, operator

_SUM, _MEAN = 0, 1  # any other mode is the maximum
_BAG_DTYPES = dict.fromkeys(("indices", "offsets", "offset2bag", "bagSize", "maxIndices"), INTEGERS)


def _bag_of_each(offsets: Input, bags: int, count: int) -> Array:
    """On a card the first bag begins with the first index and the last ends with the last, whatever `offsets` says."""
    edges = np.array([0, *offsets.array.ravel()[1:bags].tolist(), count])
    if (np.diff(edges) < 0).any():
        raise BadData(f"{offsets} must ascend from 0 to at most {count}, which is the number of indices")
    return np.arange(len(edges) - 1).repeat(np.diff(edges))


def _reduce(function: np.ufunc, rows: Array, sizes: Array) -> Array:
    """An empty bag gives 0."""
    result = np.zeros((len(sizes), rows.shape[1]), rows.dtype)
    result[sizes > 0] = function.reduceat(rows, (sizes.cumsum() - sizes)[sizes > 0])
    return result


@operator("EmbeddingBag", "embedding_bag", FLOATS, other_dtypes=_BAG_DTYPES, scratch=True)
def embedding_bag(
    weight: Input,
    indices: Input,
    offsets: Input,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Input | None,
    include_last_offset: bool,
    padding_idx: int,
    output: Output,
    offset2bag: Output,
    bag_size: Output,
    max_indices: Output,
) -> Compute:
    """`scaleGradByFreq` and `sparse` concern only the gradient."""
    weight.require_rank(2)
    indices.require_rank(0, 1)
    offsets.require_rank(0, 1)
    bags, on_950 = offsets.size - include_last_offset, weight.chip.arch == ARCH_950
    require(bags >= 0, f"{offsets} is empty, although `includeLastOffset` is true")
    output.expect((bags, weight.shape[1]), weight.dtype)
    if per_sample_weights:
        require(mode == _SUM, f"{per_sample_weights} must be NULL unless `mode` is 0")
        per_sample_weights.require_dtype(weight.dtype)
    require_size(indices.size, per_sample_weights, offset2bag if offset2bag.size else None)
    require_size(offsets.size if on_950 else bags, bag_size)
    if mode not in (_SUM, _MEAN):
        max_indices.require_shape(output.shape)
    elif on_950:
        max_indices.leave_alone()
    else:
        require_size(bags, max_indices)

    def compute() -> None:
        owners = _bag_of_each(offsets, bags, indices.size)
        chosen = indices.indices(weight.shape[0]).ravel()
        kept = (chosen != padding_idx) & (bags > 0)
        rows, sizes = weight.array[chosen[kept]].astype(np.float32), np.bincount(owners[kept], minlength=bags)
        reported = sizes * (mode != _SUM)
        store((bag_size, np.pad(reported, (0, bag_size.size - bags))), (offset2bag, owners[: offset2bag.size]))
        if mode in (_SUM, _MEAN):
            scaled = rows * per_sample_weights.values.reshape(-1, 1)[kept] if per_sample_weights else rows
            output.set(_reduce(np.add, scaled, sizes) / reported.clip(1)[:, None])
            store((None if on_950 else max_indices, reported))
            return
        greatest = _reduce(np.maximum, rows, sizes)
        places = np.where(rows < greatest[owners[kept]], len(rows), np.arange(len(rows))[:, None])
        output.set(greatest)
        max_indices.set(np.append(chosen[kept], 0)[_reduce(np.minimum, places, sizes)] * (sizes > 0)[:, None])

    return compute


@operator("EmbeddingRenorm", "embedding_renorm", FLOATS, other_dtypes={"indices": INDICES}, scratch=True)
def embedding_renorm(self_ref: InOut, indices: Input, max_norm: float, norm_type: float) -> Compute:
    self_ref.require_rank(2)

    def compute() -> None:
        chosen = np.unique(indices.indices(self_ref.shape[0], negative=True))
        rows = self_ref.array[chosen].astype(np.float32)
        norms = vector_norm(rows, norm_type, (1,), keep=True)
        self_ref.array[chosen] = rows * np.where(norms > max_norm, max_norm / (norms + 1e-7), 1)

    return compute
