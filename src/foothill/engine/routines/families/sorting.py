"""TopK, and the sizes of the temporary buffers of the basic API's Concat and Sort."""

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import REALS, TMP
from foothill.engine.routines.figures import require_2201, require_type_size
from foothill.engine.routines.records import I32, U16, U32, Choice, Record, Tiling
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, PLATFORM, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas.orders import sorted_order
from foothill.rounding import round_up

kernel.declared_in(
    "sort/topk sort/topk_utils sort/kernel_operator_topk_intf sort/sort sort/sort_utils sort/topk_utils_constants"
)
host.declared_in("sort/topk_tiling sort/topk_tiling_intf sort/topk_tilingdata sort/sort_tiling_intf")

_RUN = 32  # the elements that one repeat sorts
_PAIR_BYTES = 8  # of a value with its index
_PATTERN_BYTES = 64  # of the bit patterns that pick the first k of a run
_MAX_INNER = 4096


class TopKMode(Choice):
    TOPK_NORMAL = 0
    TOPK_NSMALL = 1


class TopKInfo(Record):
    outter: I32 = 1
    inner: I32 = 0
    n: I32 = 0


class TopkTiling(Tiling):
    tmpLocalSize: I32 = 0
    allDataSize: I32 = 0
    innerDataSize: I32 = 0
    sortRepeat: U32 = 0
    mrgSortRepeat: I32 = 0
    kAlignFourBytes: I32 = 0
    kAlignTwoBytes: I32 = 0
    maskOffset: I32 = 0
    maskVreducev2FourBytes: I32 = 0
    maskVreducev2TwoBytes: I32 = 0
    mrgSortSrc1offset: I32 = 0
    mrgSortSrc2offset: I32 = 0
    mrgSortSrc3offset: I32 = 0
    mrgSortTwoQueueSrc1Offset: I32 = 0
    mrgFourQueueTailPara1: I32 = 0
    mrgFourQueueTailPara2: I32 = 0
    srcIndexOffset: I32 = 0
    copyUbToUbBlockCount: U32 = 0
    topkMrgSrc1MaskSizeOffset: I32 = 0
    topkNSmallSrcIndexOffset: I32 = 0
    vreduceValMask0: U32 = 0
    vreduceValMask1: U32 = 0
    vreduceIdxMask0: U32 = 0
    vreduceIdxMask1: U32 = 0
    vreducehalfValMask0: U16 = 0
    vreducehalfValMask1: U16 = 0
    vreducehalfValMask2: U16 = 0
    vreducehalfValMask3: U16 = 0
    vreducehalfValMask4: U16 = 0
    vreducehalfValMask5: U16 = 0
    vreducehalfValMask6: U16 = 0
    vreducehalfValMask7: U16 = 0


def _require_shape(inner: int, outter: int, mode: TopKMode) -> None:
    require_range("inner", inner, _RUN, _RUN if mode is TopKMode.TOPK_NSMALL else 2**32 - 1)
    require_multiple("inner", inner, _RUN)
    require_range("outter", outter, 1)


def _need(inner: int, outter: int, type_size: int, indexed: bool, mode: TopKMode, largest: bool) -> int:
    """The normal mode merges one row between two buffers. The other sorts all rows at once, negated for the least."""
    index_bytes = 0 if indexed else 4
    if mode is TopKMode.TOPK_NORMAL:
        return inner * (2 * _PAIR_BYTES + index_bytes)
    return inner * outter * (_PAIR_BYTES + index_bytes + (0 if largest else type_size)) + _PATTERN_BYTES


@host(
    f"bool GetTopKMaxMinTmpSize({PLATFORM}, int32_t inner, int32_t outter, bool reuse, bool indexed, TopKMode mode, "
    f"bool largest, uint32_t type_size, {LIMITS})"
)
def top_sizes(
    arch: int, inner: int, outter: int, indexed: bool, mode: TopKMode, largest: bool
) -> tuple[bool, int, int]:
    require_2201(arch)
    _require_shape(inner, outter, mode)
    size = _need(inner, outter, 4, indexed, mode, largest)
    return True, size, size


@host(
    f"bool TopKTilingFunc({PLATFORM}, int32_t inner, int32_t outter, int32_t k, uint32_t type_size, bool indexed, "
    "TopKMode mode, bool largest, TopkTiling& tiling)"
)
def top_tiling(
    arch: int, inner: int, outter: int, k: int, type_size: int, indexed: bool, mode: TopKMode, largest: bool
) -> tuple[bool, TopkTiling]:
    """Sizes and offsets count elements."""
    require_2201(arch)
    require_type_size(type_size, 2, 4)
    _require_shape(inner, outter, mode)
    require_range("k", k, 1, inner)
    pair = _PAIR_BYTES // type_size
    tiling = TopkTiling(_need(inner, outter, type_size, indexed, mode, largest) // type_size, inner * outter)
    tiling.kAlignFourBytes = round_up(k, 8)
    if mode is TopKMode.TOPK_NORMAL:
        tiling.innerDataSize, tiling.copyUbToUbBlockCount = inner * pair, inner * _PAIR_BYTES // BLOCK_BYTES
        tiling.sortRepeat, tiling.mrgSortRepeat = inner // _RUN, inner // 4
        tiling.kAlignTwoBytes, tiling.maskOffset = round_up(k, 16), outter * round_up(k, BLOCK_BYTES // type_size)
        tiling.maskVreducev2FourBytes, tiling.maskVreducev2TwoBytes = 2 * k, 4 * k
        tiling.mrgSortSrc1offset, tiling.mrgSortSrc2offset, tiling.mrgSortSrc3offset = pair, 2 * pair, 3 * pair
        tiling.mrgSortTwoQueueSrc1Offset = pair
        tiling.mrgFourQueueTailPara1, tiling.mrgFourQueueTailPara2 = 2 * inner, pair // 2
        tiling.srcIndexOffset = 0 if indexed else 2 * inner * pair
        return True, tiling
    tiling.innerDataSize, tiling.maskOffset = inner * outter * pair, outter * k
    tiling.topkMrgSrc1MaskSizeOffset = patterns = inner * outter * (pair + (not largest))
    tiling.topkNSmallSrcIndexOffset = 0 if indexed else patterns + _PATTERN_BYTES // type_size
    values = sum(1 << pair * place for place in range(k))
    tiling.vreduceIdxMask1, tiling.vreduceIdxMask0 = divmod(sum(2 << 2 * place for place in range(k)), 2**32)
    if type_size == 4:
        tiling.vreduceValMask1, tiling.vreduceValMask0 = divmod(values, 2**32)
    else:
        for word in range(8):
            setattr(tiling, f"vreducehalfValMask{word}", values >> 16 * word & 0xFFFF)
    return True, tiling


def _require_tiling(tiling: TopkTiling, info: TopKInfo, k: int, indexed: bool, mode: TopKMode) -> None:
    if mode is TopKMode.TOPK_NORMAL:
        fits = tiling.sortRepeat * _RUN >= info.inner and tiling.maskVreducev2FourBytes >= 2 * k
        fits &= indexed or tiling.srcIndexOffset > 0
    else:
        fits = tiling.vreduceIdxMask0.bit_count() + tiling.vreduceIdxMask1.bit_count() == k
        fits &= tiling.allDataSize >= info.inner * info.outter and (indexed or tiling.topkNSmallSrcIndexOffset > 0)
    if not fits:
        raise refusal("`tiling` was not made for this call", "give TopKTilingFunc this shape, k, isInitIndex and mode")


@kernel(
    "template <typename T, bool indexed = false, bool finishes = false, bool reuse = false, "
    "TopKMode mode = TopKMode::TOPK_NORMAL> void TopK(LocalTensor<T> dst, LocalTensor<int32_t> dst_index, "
    f"LocalTensor<T> src, LocalTensor<int32_t> src_index, LocalTensor<bool> finished, {TMP}, int32_t k, "
    "const TopkTiling& tiling, const TopKInfo& info, bool largest = true)",
    optional=["tmp"],
)
def top(
    dst: Tensor,
    dst_index: Tensor,
    src: Tensor,
    src_index: Tensor,
    finished: Tensor,
    tmp: Tensor,
    k: int,
    tiling: TopkTiling,
    info: TopKInfo,
    largest: bool,
    indexed: bool,
    finishes: bool,
    mode: TopKMode,
) -> None:
    """The padding after n takes part. NaN comes first in both directions, and equal values keep their order."""
    src.require(*REALS)
    rows, inner, normal = info.outter, info.inner, mode is TopKMode.TOPK_NORMAL
    _require_shape(inner, rows, mode)
    require_range("inner", inner, _RUN, _MAX_INNER)
    require_range("k", k, 1, inner)
    if finishes and not normal:
        raise refusal("TOPK_NSMALL cannot mark rows as finished", "make isHasfinish false, or use TOPK_NORMAL")
    _require_tiling(tiling, info, k, indexed, mode)

    values = src.reals(rows, inner)
    places = indices = sorted_order(values if largest else -values, 1, descending=True)[:, :k]
    if indexed:
        indices = np.take_along_axis(src_index.read(rows, inner, strides=(0 if normal else inner, 1)), places, 1)
    if finishes:
        indices = np.where(finished.as_type("uint8_t").read(rows, 1), info.n, indices)
    index_stride = tiling.kAlignFourBytes if normal else k
    stride = tiling.kAlignTwoBytes if normal and src.type == "half" else index_stride
    dst.write(np.take_along_axis(values, places, 1), strides=(stride, 1))
    dst_index.write(indices, strides=(index_stride, 1))
    dst.keep_apart(src, may_coincide=True)
    dst_index.keep_apart(src_index, may_coincide=rows == 1 or not normal)
    dst.keep_apart(dst_index)
    tmp.borrow(_need(inner, rows, src.dtype.itemsize, indexed, mode, largest))


@host(f"uint32_t GetConcatTmpSize({PLATFORM}, uint32_t count, uint32_t type_size)")
def concat_size(arch: int, count: int, type_size: int) -> int:
    """Other architectures sort proposals of 8 elements."""
    require_type_size(type_size, 2, 4)
    return 0 if arch in (2201, 3003, 3510) else 8 * count * type_size


@host(f"uint32_t GetSortTmpSize({PLATFORM}, uint32_t count, uint32_t type_size)")
def sort_size(arch: int, count: int, type_size: int) -> int:
    return concat_size(arch, count, type_size) or count * _PAIR_BYTES


class SortType(Choice):
    RADIX_SORT = 0
    MERGE_SORT = 1


class SortConfig(Record):
    type: SortType = SortType.RADIX_SORT
    isDescend: bool = False
    hasSrcIndex: bool = False
    hasDstIndex: bool = False


@host(
    f"void GetSortMaxMinTmpSize({SHAPE}, TensorDataType value_type, TensorDataType index_type, bool reuse, "
    f"const SortConfig& config, {LIMITS})",
    extra={"value_size": "ge::GetSizeByDataType(value_type)", "index_size": "ge::GetSizeByDataType(index_type)"},
)
def configured_sort_sizes(
    shape: Shape, value_size: int, index_size: int, reuse: bool, config: SortConfig
) -> tuple[int, int]:
    """The figure of dav-3510, on any chip. On dav-2201 the vendor gives none, yet programs go on to use it."""
    require_type_size(value_size, 1, 2, 4, 8)
    count, makes_indices = elements_of(shape), config.hasDstIndex and not config.hasSrcIndex
    if config.type == SortType.MERGE_SORT:
        return count * _PAIR_BYTES, count * _PAIR_BYTES
    if value_size == 1:
        each = 7 - 2 * makes_indices
    else:
        each = 7 + 4 * makes_indices + (0 if reuse else value_size + index_size * config.hasSrcIndex)
    size = round_up(count, _RUN) * each + 512
    return size, size
