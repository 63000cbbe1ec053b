"""LayerNorm of [A, R] that gives rstd, and Normalize, which is its second half."""

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import REALS, TMP
from foothill.engine.routines.families.norm_passes import Passes, leading, padded, store_statistics
from foothill.engine.routines.families.reductions import ReducePattern
from foothill.engine.routines.records import F32, I32, U32, Record, Tiling
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape
from foothill.engine.routines.tensors import Tensor
from foothill.formulas import Array, moments

_TEMPLATE = "typename U, typename T, bool reuse = false"
_SOURCES = "LocalTensor<T> src, LocalTensor<U> gamma, LocalTensor<U> beta"
_FLAGS = "bool reuse, bool with_rstd, bool only_output"

kernel.declared_in("normalization/normalize normalization/normalize_utils normalization/layernorm_utils")
host.declared_in("normalization/normalize_tiling")


class NormalizeConfig(Record):
    reducePattern: ReducePattern = ReducePattern.AR
    aLength: I32 = -1
    isNoBeta: bool = False
    isNoGamma: bool = False
    isOnlyOutput: bool = False


class LayerNormConfig(Record):
    isNoBeta: bool = False
    isNoGamma: bool = False
    isOnlyOutput: bool = False
    isOutputRstd: bool = True


class NormalizePara(Record):
    aLength: U32 = 0
    rLength: U32 = 0
    rLengthWithPadding: U32 = 0


class LayerNormPara(NormalizePara):
    pass


class LayerNormSeparateTiling(Tiling):
    aLength: U32 = 0
    rLength: U32 = 0
    halfAddRepeatTimes: U32 = 0
    rHeadLength: U32 = 0
    k2Rec: F32 = 0.0
    k2RRec: F32 = 0.0
    inputXSize: U32 = 0
    meanVarSize: U32 = 0
    numberOfTmpBuf: U32 = 0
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
    arCurLength: U32 = 0
    aCurLength: U32 = 0
    rValueBack: F32 = 0.0


kernel.define("""\
constexpr LayerNormConfig GetLayerNormNormalConfig() { return {}; }
constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma) {
  return {ReducePattern::AR, -1, isNoBeta, isNoGamma};
}
constexpr LayerNormConfig LNCFG_NORM{};
constexpr NormalizeConfig NLCFG_NORM{}, NLCFG_NOBETA = GetNormalizeConfig(true, false),
    NLCFG_NOGAMMA = GetNormalizeConfig(false, true), NLCFG_NOOPT = GetNormalizeConfig(true, true);""")


def _require_all_outputs(only_output: bool, with_rstd: bool = True) -> None:
    if only_output or not with_rstd:
        raise refusal("on this chip rstd is always an output", "leave isOnlyOutput off, and rstd on")


def _least_floats(rows: int, width: int, weight_size: int) -> int:
    """Two copies of a row, and gamma and beta if they must be converted."""
    return max(padded(rows), (4 if weight_size == 2 else 2) * width)


@host(f"void GetNormalizeMaxMinTmpSize({SHAPE}, uint32_t weight_size, uint32_t type_size, {_FLAGS}, {LIMITS})")
def normalize_limits(
    shape: Shape, weight_size: int, type_size: int, with_rstd: bool, only_output: bool
) -> tuple[int, int]:
    _require_all_outputs(only_output, with_rstd)
    rows, length = leading(shape, 2, type_size)
    width = padded(length, type_size)
    return 8 * width * (padded(rows) + 1), 4 * _least_floats(rows, width, weight_size)


@host(f"void GetLayerNormMaxMinTmpSize({SHAPE}, uint32_t type_size, {_FLAGS}, {LIMITS})", key="GetLayerNormRstdSizes")
def layer_limits(shape: Shape, type_size: int, with_rstd: bool, only_output: bool) -> tuple[int, int]:
    most, least = normalize_limits(shape, type_size, type_size, with_rstd, only_output)
    return most + 4 * padded(shape[0]), least + 4 * padded(shape[0])


@host(
    f"void GetLayerNormNDTilingInfo({SHAPE}, uint32_t room, uint32_t type_size, bool reuse, bool with_rstd, "
    "LayerNormSeparateTiling& tiling)",
    key="GetLayerNormRstdTiling",
)
def layer_plan(shape: Shape, room: int, type_size: int) -> LayerNormSeparateTiling:
    rows, length = leading(shape, 2, type_size)
    passes = Passes(rows, padded(length, type_size), 2, padded(rows))
    step = passes.step(room)
    own = {"aLength": rows, "rLength": length, "aCurLength": step, "arCurLength": step * passes.width}
    unused = {"varianceTmpTensorPos": 0, "thirdTmpStartPos": 0}
    return passes.tiling(LayerNormSeparateTiling, room, step, rValueBack=1 / length, **own, **unused)


def _read(src: Tensor, gamma: Tensor, para: NormalizePara) -> Array:
    """Without the padding."""
    src.require(*REALS)
    gamma.require(*dict.fromkeys((src.type, "float")))
    require_range("aLength", para.aLength, 1)
    require_multiple("rLengthWithPadding", para.rLengthWithPadding, src.block)
    require_range("rLength", para.rLength, 1, para.rLengthWithPadding)
    return src.reals(para.aLength, para.rLengthWithPadding)[:, : para.rLength]


def _finish(
    dst: Tensor, standard: Array, gamma: Tensor, beta: Tensor, width: int, config: NormalizeConfig | LayerNormConfig
) -> None:
    """The padding of the result holds leftovers."""
    rows, length = standard.shape
    scaled = standard if config.isNoGamma else standard * gamma.reals(length)
    dst.write(scaled if config.isNoBeta else scaled + beta.reals(length), strides=(width, 1))
    dst.undefine(rows, width - length, strides=(width, 1), offset=length)
    dst.keep_apart(gamma, beta)


@kernel(
    f"template <{_TEMPLATE}, const NormalizeConfig& config = NLCFG_NORM> void Normalize(LocalTensor<T> dst, "
    f"LocalTensor<float> rstds, LocalTensor<float> means, LocalTensor<float> variances, {_SOURCES}, {TMP}, "
    "float epsilon, const NormalizePara& para)",
    optional=["tmp"],
)
def normalize(
    dst: Tensor,
    rstds: Tensor,
    means: Tensor,
    variances: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    tmp: Tensor,
    epsilon: float,
    para: NormalizePara,
    config: NormalizeConfig,
) -> None:
    _require_all_outputs(config.isOnlyOutput)
    if config.reducePattern != ReducePattern.AR:
        raise refusal("the configuration's reducePattern is not AR", "transpose the source")
    if config.aLength != -1:
        require_range("the configuration's aLength", config.aLength, para.aLength, para.aLength)
    x, rows, width = _read(src, gamma, para), para.aLength, para.rLengthWithPadding
    rstd = moments.reciprocal_root(variances.reals(rows, 1), epsilon)
    _finish(dst, (x - means.reals(rows, 1)) * rstd, gamma, beta, width, config)
    store_statistics(dst, (rstds, rstd))
    dst.keep_apart(src)
    least = 4 * _least_floats(rows, width, gamma.dtype.itemsize)
    tmp.borrow(least, min(rows, tmp.bytes // (8 * width)) * 8 * width)


@kernel(
    f"template <{_TEMPLATE}, const LayerNormConfig& config = LNCFG_NORM> void LayerNorm(LocalTensor<T> dst, "
    f"LocalTensor<float> means, LocalTensor<float> rstds, {_SOURCES}, float epsilon, {TMP}, "
    "const LayerNormPara& para, const LayerNormSeparateTiling& tiling)",
    optional=["tmp"],
    key="LayerNormRstd",
)
def layer_norm(
    dst: Tensor,
    means: Tensor,
    rstds: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float,
    tmp: Tensor,
    para: LayerNormPara,
    tiling: LayerNormSeparateTiling,
    config: LayerNormConfig,
) -> None:
    _require_all_outputs(config.isOnlyOutput, config.isOutputRstd)
    x, rows, width = _read(src, gamma, para), para.aLength, para.rLengthWithPadding
    covered = tiling.loopRound * tiling.inputRoundSize + tiling.inputTailSize
    if (covered, tiling.rLength) != (rows * width, para.rLength):
        planned = f"{covered // width} x {tiling.rLength}"
        message = f"`tiling` is for {planned} elements, but `para` has {rows} x {para.rLength}"
        raise refusal(message, "compute the tiling from this shape")
    standard, mean, rstd = moments.standardize(x, (1,), epsilon)
    _finish(dst, standard, gamma, beta, width, config)
    store_statistics(dst, (means, mean), (rstds, rstd))
    dst.keep_apart(src)
    # A card clears the source's padding, so as to sum whole rows.
    src.write(np.zeros((rows, width - para.rLength)), strides=(width, 1), offset=para.rLength)
    floats = max(2 * tiling.oneTmpSize, _least_floats(rows, width, gamma.dtype.itemsize))
    tmp.borrow(4 * (tiling.firstTmpStartPos + floats))
