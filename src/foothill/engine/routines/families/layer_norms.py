"""LayerNorm that gives variances, DeepNorm and RmsNorm: all over the last axis of [B, S, H]."""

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
    BASIC_ROWS,
    MAX_BASIC_WIDTH,
    is_basic,
)
from foothill.engine.routines.records import F32, U32, Tiling
from foothill.engine.routines.refusals import require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape
from foothill.engine.routines.tensors import Tensor
from foothill.formulas import Array, moments

_ORIGINAL = "const TensorShape& original"
_PLAN = f"{SHAPE}, uint32_t room, uint32_t type_size, bool reuse, LayerNormTiling& tiling"
_MAX_REPEATS = 255
_MAX_DEEP_WIDTH = 2040

for _name in "layernorm", "deepnorm", "rmsnorm":
    kernel.declared_in(f"normalization/{_name} normalization/kernel_operator_{_name}_intf")
    host.declared_in(" ".join(f"normalization/{_name}_tiling{end}" for end in ("", "_intf", "data")))


class LayerNormTiling(Tiling):
    bLength: U32 = 0
    sLength: U32 = 0
    hLength: U32 = 0
    originalHLength: U32 = 0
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
    lastDimValueBack: F32 = 0.0


class DeepNormTiling(LayerNormTiling):
    pass


class RmsNormTiling(Tiling):
    bLength: U32 = 0
    sLength: U32 = 0
    hLength: U32 = 0
    originalHLength: U32 = 0
    reciprocalOfHLength: F32 = 0.0
    mainBshLength: U32 = 0
    mainBsLength: U32 = 0
    mainBsLengthAlign: U32 = 0
    loopRound: U32 = 0
    inputTailPos: U32 = 0
    tailBshLength: U32 = 0
    tailBsLength: U32 = 0


def _dimensions(b: int, s: int, h: int, original_h: int) -> dict[str, int]:
    return {"bLength": b, "sLength": s, "hLength": h, "originalHLength": original_h}


def _pads(shape: Shape, original: Shape, type_size: int) -> bool:
    """Whether the shape is the original one with aligned rows."""
    if len(shape) != 3 or len(original) != 3:
        return False
    return shape[:2] == original[:2] and 0 < original[2] <= shape[2] == padded(shape[2], type_size)


@host(f"void GetLayerNormMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def layer_limits(shape: Shape, type_size: int, reuse: bool) -> tuple[int, int]:
    b, s, h = leading(shape, 3, type_size)
    return Passes.of(b * s, h, type_size, reuse).limits()


@host(f"void GetLayerNormNDTilingInfo({_PLAN})", f"void GetLayerNormNDTillingInfo({_PLAN})")
def layer_plan(shape: Shape, room: int, type_size: int, reuse: bool) -> LayerNormTiling:
    b, s, h, original_h = leading(shape, 4, type_size)
    passes = Passes.of(b * s, h, type_size, reuse)
    own = _dimensions(b, s, h, original_h)
    return passes.tiling(LayerNormTiling, room, passes.step(room), lastDimValueBack=1 / original_h, **own)


def _read(src: Tensor, tiling: LayerNormTiling, basic: bool = False) -> Array:
    covered = tiling.loopRound * tiling.inputRoundSize + tiling.inputTailSize
    return read_rows(src, tiling.bLength * tiling.sLength, tiling.hLength, covered, basic)


@kernel(
    f"{TEMPLATE} void LayerNorm({STATISTICS}, {AFFINE}, {TMP}, T epsilon, const LayerNormTiling& tiling)",
    "template <typename T, bool reuse = false, bool basic = false> "
    f"void DeepNorm({STATISTICS}, LocalTensor<T> sublayer, LocalTensor<T> beta, LocalTensor<T> gamma, {TMP}, "
    "T alpha, T epsilon, const DeepNormTiling& tiling)",
    optional=["tmp"],
)
def layer_norm(
    dst: Tensor,
    means: Tensor,
    variances: Tensor,
    src: Tensor,
    sublayer: Tensor | None,
    gamma: Tensor,
    beta: Tensor,
    tmp: Tensor,
    epsilon: float,
    tiling: LayerNormTiling,
    reuse: bool,
    alpha: float = 1,
    basic: bool = False,
) -> None:
    """DeepNorm gives variances too, although its documentation calls them rstd.

    It leaves the padding out of its sums. LayerNorm does not, so that even zeros there add to the variance.
    """
    x, valid = _read(src, tiling, basic), tiling.hLength
    if sublayer:
        require_range("hLength", tiling.hLength, 1, _MAX_DEEP_WIDTH)
        require_range("originalHLength", tiling.originalHLength, tiling.hLength if basic else 1, tiling.hLength)
        x, valid = alpha * x + sublayer.reals(*x.shape), tiling.originalHLength
    mean, variance = moments.mean_and_variance(x[:, :valid], (1,), tiling.lastDimValueBack)
    standard = (x - mean) * moments.reciprocal_root(variance, epsilon)
    dst.write(standard * gamma.reals(tiling.hLength) + beta.reals(tiling.hLength))
    store_statistics(dst, (means, mean), (variances, variance))
    dst.keep_apart(src, may_coincide=reuse or not sublayer)
    dst.keep_apart(gamma, beta)
    borrow_copies(tmp, tiling.firstTmpStartPos, tiling.oneTmpSize, src, x.size, reuse)


@host(f"bool GetDeepNormMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, bool basic, {LIMITS})")
def deep_limits(shape: Shape, type_size: int, reuse: bool, basic: bool, most: int, least: int) -> tuple[bool, int, int]:
    b, s, h = leading(shape, 3, type_size)
    return (False, most, least) if basic and not is_basic(b * s, h) else (True, *layer_limits(shape, type_size, reuse))


@host(
    f"bool GetDeepNormTilingInfo({SHAPE}, {_ORIGINAL}, uint32_t room, uint32_t type_size, bool reuse, bool basic, "
    "DeepNormTiling& tiling)"
)
def deep_plan(
    shape: Shape, original: Shape, room: int, type_size: int, reuse: bool, basic: bool, tiling: DeepNormTiling
) -> tuple[bool, DeepNormTiling]:
    b, s, h = leading(shape, 3, type_size)
    passes = Passes.of(b * s, h, type_size, reuse)
    fits = _pads(shape, original, type_size) and h <= _MAX_DEEP_WIDTH and room >= passes.limits()[1]
    if not fits or (basic and not (is_basic(b * s, h) and original == shape)):
        return False, tiling
    step, own = _whole_blocks(passes.step(room), basic), _dimensions(b, s, h, original[2])
    return True, passes.tiling(DeepNormTiling, room, step, lastDimValueBack=1 / original[2], **own)


def _whole_blocks(step: int, basic: bool) -> int:
    return step - step % BASIC_ROWS if basic and step > BASIC_ROWS else step


@host(f"bool GetRmsNormMaxMinTmpSize({SHAPE}, uint32_t type_size, {LIMITS}, bool basic = false)")
def rms_limits(shape: Shape, type_size: int, most: int, least: int, basic: bool) -> tuple[bool, int, int]:
    b, s, h = leading(shape, 3, type_size)
    if basic and not (is_basic(b * s, h) and h <= MAX_BASIC_WIDTH):
        return False, most, least
    row = h * 4 // type_size
    return True, 4 * (b * s * row + padded(b * s, type_size)), 4 * (row + padded(1))


@host(
    f"bool GetRmsNormTilingInfo({SHAPE}, {_ORIGINAL}, uint32_t room, uint32_t type_size, RmsNormTiling& tiling, "
    "bool basic = false)"
)
def rms_plan(
    shape: Shape, original: Shape, room: int, type_size: int, tiling: RmsNormTiling, basic: bool
) -> tuple[bool, RmsNormTiling]:
    possible, _, least = rms_limits(shape, type_size, 0, 0, basic)
    if not possible or room < least or not _pads(shape, original, type_size):
        return False, tiling
    b, s, h = shape
    row = h * 4 // type_size
    step = room // 4 // (row + 1)
    step = min(step - (step * row + padded(step) > room // 4), b * s)
    step = _whole_blocks(step, True) if basic else min(step, _MAX_REPEATS)
    passes, tail = divmod(b * s, step)
    return True, RmsNormTiling(
        b, s, h, original[2], 1 / original[2], step * h, step, padded(step), passes, passes * step * h, tail * h, tail
    )


@kernel(
    "template <typename T, bool basic = false> void RmsNorm(LocalTensor<T> dst, LocalTensor<T> src, "
    f"LocalTensor<T> gamma, {TMP}, T epsilon, const RmsNormTiling& tiling)",
    optional=["tmp"],
)
def rms_norm(
    dst: Tensor, src: Tensor, gamma: Tensor, tmp: Tensor, epsilon: float, tiling: RmsNormTiling, basic: bool
) -> None:
    covered = tiling.loopRound * tiling.mainBshLength + tiling.tailBshLength
    x = read_rows(src, tiling.bLength * tiling.sLength, tiling.hLength, covered, basic)
    require_range("originalHLength", tiling.originalHLength, 1, tiling.hLength)
    counted = x if basic else x[:, : tiling.originalHLength]
    scale = moments.reciprocal_rms(counted, (1,), epsilon, tiling.reciprocalOfHLength)
    dst.write(x * scale * gamma.reals(tiling.hLength))
    dst.keep_apart(src, may_coincide=True)
    dst.keep_apart(gamma)
    tmp.borrow(4 * (tiling.mainBsLengthAlign + tiling.mainBshLength * 4 // src.dtype.itemsize))
