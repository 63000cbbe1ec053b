"""The steps around a model that generates: storing tokens in a paged cache, and narrowing the choice of the next."""

import math

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS, INDICES, INTEGERS, DataType
from foothill.operators.families.expert_gating import softmax
from foothill.operators.families.layer_checks import chosen, require_alike
from foothill.operators.operands import BadData, InOut, Input, Output, require
from foothill.operators.operator import Compute, Ints, operator


@operator(
    "ScatterPaKvCache",
    "scatter_pa_kv_cache",
    FLOATS | INTEGERS - {DataType.INT64},
    other_dtypes=dict.fromkeys(
        ("slotMapping", "compressLensOptional", "compressSeqOffsetOptional", "seqLensOptional"), INDICES
    ),
    moves=["key", "keyCacheRef", "value", "valueCacheRef"],
)
def store_in_pages(
    key: Input,
    key_cache_ref: InOut,
    slot_mapping: Input,
    value: Input,
    value_cache_ref: InOut,
    compress_lens_optional: Input | None,
    compress_seq_offset_optional: Input | None,
    seq_lens_optional: Input | None,
    cache_mode_optional: str | None,
    scatter_mode_optional: str | None,
    strides_optional: Ints | None,  # these two count only in another scatter mode
    offsets_optional: Ints | None,
) -> Compute:
    """A block holds token after token, or in the mode PA_NZ a slice of all its tokens after the other."""
    compresses = compress_lens_optional or compress_seq_offset_optional or seq_lens_optional or key.rank == 4
    if compresses or (scatter_mode_optional or "None") != "None":
        raise unsupported("compressing tokens into a paged cache, or a `scatterModeOptional`")
    token_axis = chosen("cacheModeOptional", cache_mode_optional or "Norm", {"Norm": 1, "PA_NZ": 2})
    slot_mapping.require_rank(1)
    key_cache_ref.require_rank(4)
    blocks, block_size = key_cache_ref.shape[0], key_cache_ref.shape[token_axis]
    pairs = [(key, key_cache_ref), (value, value_cache_ref)][: 2 if value.size or value_cache_ref.size else 1]
    for tokens, cache in pairs:
        tokens.require_shape((slot_mapping.size, *tokens.shape[-2:]))
        cache.require_dtype(tokens.dtype)
        width = math.prod(tokens.shape[1:])
        fits = cache.rank == 4 and (cache.shape[0], cache.shape[token_axis]) == (blocks, block_size)
        message = f"{cache} {list(cache.shape)} must have {blocks} blocks of {block_size} tokens like those of {tokens}"
        require(fits and cache.shape[3 - token_axis] * cache.shape[3] == width, message)

    def compute() -> None:
        slots = slot_mapping.array
        stored = slots >= 0  # the others pad the batch
        if (wild := slots[slots >= blocks * block_size]).size:
            raise BadData(f"{slot_mapping} holds {wild[0]}, and the cache has {blocks * block_size} slots")
        for tokens, cache in pairs:
            pages = cache.array.swapaxes(1, token_axis)
            pages[np.divmod(slots[stored], block_size)] = tokens.array.reshape(len(slots), *pages.shape[2:])[stored]

    return compute


@operator("ApplyTopKTopP", "apply_top_k_top_p", FLOATS, other_dtypes={"k": [DataType.INT32]}, scratch=True)
def keep_likeliest(logits: Input, p: Input | None, k: Input | None, out: Output) -> Compute:
    logits.require_rank(2)
    require_alike(logits, out)
    require(p or k, "`p` and `k` are both NULL")
    for each in filter(None, (p, k)):
        each.require_shape(logits.shape[:1])
    if p:
        p.require_dtype(logits.dtype)
    words = logits.shape[1]

    def compute() -> None:
        order = np.argsort(logits.values, kind="stable")
        ascending = np.take_along_axis(logits.values, order, -1)
        if k and words:
            least = np.where((k.array > 0) & (k.array < words), words - k.array, 0)
            ascending[ascending < np.take_along_axis(ascending, least[:, None], -1)] = -np.inf
        if p:  # the likeliest word always stays
            ascending[:, :-1][softmax(ascending).cumsum(-1)[:, :-1] <= 1 - p.values[:, None]] = -np.inf
        np.put_along_axis(out.array, order, ascending, -1)

    return compute
