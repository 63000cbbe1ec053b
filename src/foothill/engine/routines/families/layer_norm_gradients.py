"""LayerNormGrad, and LayerNormGradBeta, which continues it for gamma and beta."""

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TEMPLATE, TMP
from foothill.engine.routines.families.norm_passes import Passes, leading, padded, read_rows
from foothill.engine.routines.families.row_limits import (
    require_room,
)
from foothill.engine.routines.records import U32, Tiling
from foothill.engine.routines.refusals import refusal, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape
from foothill.engine.routines.tensors import Tensor
from foothill.formulas import moments

_PLAN = f"{SHAPE}, uint32_t room, uint32_t type_size, bool reuse"

kernel.declared_in(
    "normalization/layernormgrad normalization/layernormgradbeta normalization/layernormgrad_utils "
    "normalization/kernel_operator_layernormgrad_intf normalization/kernel_operator_layernormgradbeta_intf"
)
for _name in "layernorm_grad", "layernorm_grad_beta":
    host.declared_in(" ".join(f"normalization/{_name}_tiling{end}" for end in ("", "_intf", "data")))
kernel.define("struct LayerNormGradShapeInfo {\n  DataFormat dataFormat = DataFormat::ND;\n};")


class LayerNormGradTiling(Tiling):
    """The last two fields hold the bits of floats."""

    stackBufferSize: U32 = 0
    bLength: U32 = 0
    sLength: U32 = 0
    hLength: U32 = 0
    originalHLength: U32 = 0
    oneCalSize: U32 = 0
    nohCalSize: U32 = 0
    loopNum: U32 = 0
    tailSize: U32 = 0
    nohTailSize: U32 = 0
    tmpTensorBSHPos: U32 = 0
    tmpTensorBSHSize: U32 = 0
    pdVarTensorPos: U32 = 0
    pdVarTensorSize: U32 = 0
    pdMeanTensorPos: U32 = 0
    pdMeanTensorSize: U32 = 0
    x1TensorPos: U32 = 0
    x1TensorSize: U32 = 0
    x2TensorPos: U32 = 0
    x2TensorSize: U32 = 0
    x3TensorPos: U32 = 0
    x3TensorSize: U32 = 0
    tmpTensorPos: U32 = 0
    tmpTensorSize: U32 = 0
    tmpTensor1Pos: U32 = 0
    tmpTensor1Size: U32 = 0
    tmpTensor2Pos: U32 = 0
    tmpTensor2Size: U32 = 0
    lastDimValueBack: U32 = 0
    lastDimValueBackMulTwo: U32 = 0


class LayerNormGradBetaTiling(Tiling):
    stackBufferSize: U32 = 0
    bLength: U32 = 0
    sLength: U32 = 0
    hLength: U32 = 0
    originalHLength: U32 = 0
    bshLength: U32 = 0
    bsLength: U32 = 0
    oneCalSize: U32 = 0
    numberOfTmpBuf: U32 = 0
    loopRound: U32 = 0
    inputTailSize: U32 = 0
    inputTailPos: U32 = 0
    bsTailSize: U32 = 0
    bshCurLength: U32 = 0
    bsCurLength: U32 = 0
    gammaTempTensorPos: U32 = 0
    betaTempTensorPos: U32 = 0
    inputDyTmpTensorPos: U32 = 0
    resForGammaTmpTensorPos: U32 = 0
    reserved: U32 = 0


def _slots(type_size: int, reuse: bool) -> list[str]:
    """The copies of a pass, in their order in the temporary buffer."""
    sources = [] if reuse and type_size == 4 else ["x1Tensor", "x2Tensor"]
    converted = ["tmpTensor", "tmpTensor1", "tmpTensor2"] if type_size == 2 else []
    return ["tmpTensorBSH", "pdVarTensor", "pdMeanTensor", *sources, "x3Tensor", *converted]


@host(f"void GetLayerNormGradMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def gradient_limits(shape: Shape, type_size: int, reuse: bool) -> tuple[int, int]:
    """The vendor's figures, which can be less than its own tiling takes: that has whole blocks of rows in a pass."""
    b, s, h = leading(shape, 3, type_size)
    row = len(_slots(type_size, reuse)) * h * type_size
    return max(b * s, h) * row, min(b * s, h) * row


@host(f"void GetLayerNormGradNDTilingInfo({_PLAN}, LayerNormGradTiling& tiling)")
def gradient_plan(shape: Shape, room: int, type_size: int, reuse: bool) -> LayerNormGradTiling:
    b, s, h, original_h = leading(shape, 4, type_size)
    slots = _slots(type_size, reuse)
    require_room(room, 4 * len(slots) * h)
    step = padded(room // (4 * len(slots) * h), type_size)
    passes, tail = divmod(b * s, step)
    tiling = LayerNormGradTiling(room, b, s, h, original_h, step * h, step, passes, tail * h, tail)
    vars(tiling).update({f"{name}Pos": at * step * h for at, name in enumerate(slots)})
    vars(tiling).update({f"{name}Size": step * h for name in _slots(2, False)})
    shares = np.array([1, 2], np.float32) / np.float32(original_h)
    tiling.lastDimValueBack, tiling.lastDimValueBackMulTwo = shares.view(np.uint32).tolist()
    return tiling


@kernel(
    f"{TEMPLATE} void LayerNormGrad(LocalTensor<T> dx, LocalTensor<T> standardized, LocalTensor<T> dy, "
    f"LocalTensor<T> src, LocalTensor<T> variances, LocalTensor<T> means, LocalTensor<T> gamma, {TMP}, T epsilon, "
    "const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& info = {})",
    optional=["tmp"],
    extra={"is_nd": "info.dataFormat == DataFormat::ND"},
)
def gradient(
    dx: Tensor,
    standardized: Tensor,
    dy: Tensor,
    src: Tensor,
    variances: Tensor,
    means: Tensor,
    gamma: Tensor,
    tmp: Tensor,
    epsilon: float,
    tiling: LayerNormGradTiling,
    is_nd: bool,
    reuse: bool,
) -> None:
    if not is_nd:
        raise refusal("the format in `info` is not ND", "convert the tensors to ND")
    rows, width = tiling.bLength * tiling.sLength, tiling.hLength
    x = read_rows(src, rows, width, tiling.loopNum * tiling.oneCalSize + tiling.tailSize)
    share = float(np.uint32(tiling.lastDimValueBack).view(np.float32))
    rstd = moments.reciprocal_root(variances.reals(rows, 1), epsilon)
    standard, weighted = (x - means.reals(rows, 1)) * rstd, dy.reals(rows, width) * gamma.reals(width)
    # The documented formula has this further term, which vanishes if the means are those of these whole rows.
    through_mean = rstd * moments.average(weighted * standard, (1,), share) * moments.average(standard, (1,), share)
    dx.write(moments.through_standardizing(weighted, standard, rstd, (1,), share) + through_mean)
    standardized.write(standard)
    dx.keep_apart(standardized)
    for result in dx, standardized:
        result.keep_apart(dy, src, may_coincide=True)

    last = getattr(tiling, f"{_slots(src.dtype.itemsize, reuse)[-1]}Pos")
    tmp.borrow(4 * (last + min(tiling.oneCalSize, x.size)))
    if reuse and src.type == "float":
        src.undefine(x.size)
        dy.undefine(x.size)


@host(f"void GetLayerNormGradBetaMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def weight_limits(shape: Shape, type_size: int) -> tuple[int, int]:
    b, s, h = leading(shape, 3, type_size)
    row = 4 * h * (4 if type_size == 2 else 2)
    return b * s * row, row


@host(f"void GetLayerNormGradBetaNDTilingInfo({_PLAN}, LayerNormGradBetaTiling& tiling)")
def weight_plan(shape: Shape, room: int, type_size: int) -> LayerNormGradBetaTiling:
    b, s, h, original_h = leading(shape, 4, type_size)
    require_room(room, weight_limits(shape, type_size)[1])
    passes = Passes(b * s, h, 2, 2 * h) if type_size == 2 else Passes(b * s, h, 1, 0)
    step = passes.step(room)
    own = {"stackBufferSize": room // 4, "bLength": b, "sLength": s, "hLength": h, "originalHLength": original_h}
    own |= {"bshLength": b * s * h, "bsLength": b * s, "oneCalSize": step * h, "bsTailSize": b * s % step}
    if type_size == 2:
        own |= {"betaTempTensorPos": h, "inputDyTmpTensorPos": 2 * h, "resForGammaTmpTensorPos": (2 + step) * h}
    return passes.tiling(LayerNormGradBetaTiling, room, step, **own)


@kernel(
    f"{TEMPLATE} void LayerNormGradBeta(LocalTensor<T> dgamma, LocalTensor<T> dbeta, LocalTensor<T> standardized, "
    f"LocalTensor<T> dy, {TMP}, const LayerNormGradBetaTiling& tiling)",
    optional=["tmp"],
)
def weight_gradients(
    dgamma: Tensor,
    dbeta: Tensor,
    standardized: Tensor,
    dy: Tensor,
    tmp: Tensor,
    tiling: LayerNormGradBetaTiling,
    reuse: bool,
) -> None:
    covered = tiling.loopRound * tiling.oneCalSize + tiling.inputTailSize
    g = read_rows(dy, tiling.bLength * tiling.sLength, tiling.hLength, covered)
    require_range("originalHLength", tiling.originalHLength, 1, tiling.hLength)
    dgamma.write((g * standardized.reals(*g.shape)).sum(0)[: tiling.originalHLength])
    dbeta.write(g.sum(0)[: tiling.originalHLength])
    dgamma.keep_apart(dbeta)
    if reuse and dy.type == "float":  # the documentation names the other source
        standardized.undefine(min(tiling.oneCalSize, g.size))
    else:
        tmp.borrow(4 * (tiling.resForGammaTmpTensorPos + tiling.oneCalSize))
