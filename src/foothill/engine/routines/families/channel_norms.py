"""GroupNorm and BatchNorm."""

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TEMPLATE, TMP
from foothill.engine.routines.families.norm_passes import (
    AFFINE,
    STATISTICS,
    Passes,
    borrow_copies,
    leading,
    padded,
    read_rows,
    store_statistics,
)
from foothill.engine.routines.families.row_limits import (
    BASIC_COLUMNS,
    is_basic,
    require_room,
)
from foothill.engine.routines.records import F32, U32, Tiling
from foothill.engine.routines.refusals import require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import moments
from foothill.rounding import round_up

_BATCH_SHAPES = f"{SHAPE}, const TensorShape& original"

kernel.declared_in("normalization/groupnorm normalization/batchnorm normalization/kernel_operator_batchnorm_intf")
host.declared_in(
    "normalization/groupnorm_tiling normalization/groupnorm_tilingdata "
    "normalization/batchnorm_tiling normalization/batchnorm_tiling_intf normalization/batchnorm_tilingdata"
)


class GroupNormTiling(Tiling):
    n: U32 = 0
    c: U32 = 0
    hw: U32 = 0
    g: U32 = 0
    d: U32 = 0
    hwAlignSize: U32 = 0
    dhwAlignSize: U32 = 0
    inputXSize: U32 = 0
    meanVarSize: U32 = 0
    numberOfTmpBuf: U32 = 0
    meanTmpTensorPos: U32 = 0
    meanTmpTensorSize: U32 = 0
    varianceTmpTensorPos: U32 = 0
    varianceTmpTensorSize: U32 = 0
    tmpBufSize: U32 = 0
    oneTmpSize: U32 = 0
    firstTmpStartPos: U32 = 0
    secondTmpStartPos: U32 = 0
    thirdTmpStartPos: U32 = 0
    loopRound: U32 = 0
    inputRoundSize: U32 = 0
    inputTailSize: U32 = 0
    inputTailPos: U32 = 0
    meanVarRoundSize: U32 = 0
    meanVarTailSize: U32 = 0
    meanVarTailPos: U32 = 0
    bshCurLength: U32 = 0
    bsCurLength: U32 = 0
    factor: F32 = 0.0
    smallShape: bool = False


class BatchNormTiling(Tiling):
    originalBLength: U32 = 0
    meanVarSize: U32 = 0
    meanTmpTensorPos: U32 = 0
    varianceTmpTensorPos: U32 = 0
    tmpBufSize: U32 = 0
    oneTmpSize: U32 = 0
    firstTmpStartPos: U32 = 0
    secondTmpStartPos: U32 = 0
    thirdTmpStartPos: U32 = 0
    loopRound: U32 = 0
    inputTailSize: U32 = 0
    inputTailPos: U32 = 0
    meanVarTailSize: U32 = 0
    meanVarTailPos: U32 = 0
    bshCurLength: U32 = 0
    shCurLength: U32 = 0
    firstDimValueBack: F32 = 0.0
    castHalfRepStride: U32 = 0
    shCurLengthBlockNum: U32 = 0
    castHalfOutRepStride: U32 = 0


def _groups(shape: Shape, type_size: int, reuse: bool, groups: int) -> Passes:
    """Each group is a row, in which each channel's plane is padded."""
    n, c, h, w = leading(shape, 4, type_size)
    require_range("the number of groups", groups, 1, c)
    require_multiple("the number of channels", c, groups)
    return Passes.of(n * groups, c // groups * padded(h * w, type_size), type_size, reuse)


@host(f"void GetGroupNormMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, uint32_t groups, {LIMITS})")
def group_limits(shape: Shape, type_size: int, reuse: bool, groups: int) -> tuple[int, int]:
    return _groups(shape, type_size, reuse, groups).limits()


@host(
    f"void GetGroupNormNDTilingInfo({SHAPE}, uint32_t room, uint32_t type_size, bool reuse, uint32_t groups, "
    "GroupNormTiling& tiling)"
)
def group_plan(shape: Shape, room: int, type_size: int, reuse: bool, groups: int) -> GroupNormTiling:
    passes, (n, c, h, w) = _groups(shape, type_size, reuse, groups), shape[:4]
    room, depth, width = room - room % BLOCK_BYTES, c // groups, passes.width
    step = passes.step(room)
    # A small group is summed in at most 8 equal repeats, and a pass has at most 255 repeats.
    repeats = next((count for count in range(1, 9) if width % (8 * count) == 0 and width <= 64 * count), 0)
    small = width // depth <= 64 and repeats > 0
    if small:
        step = min(step, 255 // repeats // 8 * 8)
    if type_size == 2:  # gamma and beta are each converted into one of the copies
        require_room(room, 4 * (passes.statistics + passes.copies * round_up(c, width)))
    own = {"n": n, "c": c, "hw": h * w, "g": groups, "d": depth, "hwAlignSize": width // depth, "dhwAlignSize": width}
    return passes.tiling(GroupNormTiling, room, step, factor=1 / (depth * h * w), smallShape=small, **own)


@kernel(
    f"{TEMPLATE} void GroupNorm({STATISTICS}, {AFFINE}, {TMP}, T epsilon, const GroupNormTiling& tiling)",
    optional=["tmp"],
)
def group_norm(
    dst: Tensor,
    means: Tensor,
    variances: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    tmp: Tensor,
    epsilon: float,
    tiling: GroupNormTiling,
    reuse: bool,
) -> None:
    """The padding of the planes counts in the means, so it must hold zeros. In the result it does."""
    covered = tiling.loopRound * tiling.inputRoundSize + tiling.inputTailSize
    x = read_rows(src, tiling.n * tiling.g * tiling.d, tiling.hwAlignSize, covered)
    require_range("hw", tiling.hw, 1, tiling.hwAlignSize)
    x = x.reshape(tiling.n, tiling.g, tiling.d, -1)
    mean = moments.average(x, (2, 3), tiling.factor)
    centred = x[..., : tiling.hw] - mean
    variance = moments.average(np.square(centred), (2, 3), tiling.factor)
    scale, shift = (each.reals(tiling.g, tiling.d, 1) for each in (gamma, beta))
    y = np.zeros_like(x)
    y[..., : tiling.hw] = centred * moments.reciprocal_root(variance, epsilon) * scale + shift
    dst.write(y)
    store_statistics(dst, (means, mean), (variances, variance))
    dst.keep_apart(src, may_coincide=src.type == "half")
    dst.keep_apart(gamma, beta)
    borrow_copies(tmp, tiling.firstTmpStartPos, tiling.oneTmpSize, src, x.size, reuse)


def _batch(shape: Shape, original: Shape, type_size: int, basic: bool) -> tuple[Passes, int]:
    """The columns of [B, S x H] are its rows. A pass has a multiple of so many."""
    (_, s, h), (b, _, _) = leading(shape, 3, type_size), leading(original, 3, type_size)
    return Passes.of(s * h, b, type_size, False), BASIC_COLUMNS if basic else BLOCK_BYTES // type_size


@host(f"bool GetBatchNormMaxMinTmpSize({_BATCH_SHAPES}, uint32_t type_size, bool reuse, {LIMITS}, bool basic = false)")
def batch_limits(
    shape: Shape, original: Shape, type_size: int, most: int, least: int, basic: bool
) -> tuple[bool, int, int]:
    passes, unit = _batch(shape, original, type_size, basic)
    if basic and not is_basic(passes.width, passes.rows):
        return False, most, least
    return True, passes.limits()[0], 4 * (passes.copies * passes.width * unit + 2 * padded(passes.rows))


@host(
    f"bool GetBatchNormNDTilingInfo({_BATCH_SHAPES}, uint32_t room, uint32_t type_size, bool reuse, "
    "BatchNormTiling& tiling, bool basic = false)"
)
def batch_plan(
    shape: Shape, original: Shape, room: int, type_size: int, tiling: BatchNormTiling, basic: bool
) -> tuple[bool, BatchNormTiling]:
    passes, unit = _batch(shape, original, type_size, basic)
    possible, _, least = batch_limits(shape, original, type_size, 0, 0, basic)
    if not possible or room < least or passes.rows % unit:
        return False, tiling
    step = passes.step(room) // unit * unit
    own = {"originalBLength": passes.width, "shCurLength": step, "inputTailPos": passes.rows - passes.rows % step}
    own |= {"castHalfRepStride": 4, "shCurLengthBlockNum": step // 8, "castHalfOutRepStride": passes.rows // 16}
    return True, passes.tiling(BatchNormTiling, room, step, firstDimValueBack=1 / passes.width, **own)


@kernel(
    "template <typename T, bool reuse = false, bool basic = false> "
    f"void BatchNorm({STATISTICS}, {AFFINE}, {TMP}, T epsilon, const BatchNormTiling& tiling)",
    optional=["tmp"],
)
def batch_norm(
    dst: Tensor,
    means: Tensor,
    variances: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    tmp: Tensor,
    epsilon: float,
    tiling: BatchNormTiling,
    basic: bool,
) -> None:
    """Unlike in PyTorch, gamma and beta have an element for each sample."""
    samples = tiling.originalBLength
    covered = tiling.loopRound * tiling.shCurLength * samples + tiling.inputTailSize
    x = read_rows(src, samples, tiling.meanVarSize, covered, basic)
    mean, variance = moments.mean_and_variance(x, (0,), tiling.firstDimValueBack)
    standard = (x - mean) * moments.reciprocal_root(variance, epsilon)
    dst.write(standard * gamma.reals(samples, 1) + beta.reals(samples, 1))
    store_statistics(dst, (means, mean), (variances, variance))
    dst.keep_apart(src, may_coincide=True)
    dst.keep_apart(gamma, beta)
    borrow_copies(tmp, tiling.firstTmpStartPos, tiling.oneTmpSize, src, x.size, False)
