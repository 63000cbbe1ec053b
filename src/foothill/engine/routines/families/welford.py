"""Welford's running mean and variance, for a row that comes in pieces.

Each lane keeps its mean, and its `squares`: the sum of its squared distances from that.
"""

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import REALS, TMP
from foothill.engine.routines.families.norm_passes import leading
from foothill.engine.routines.records import F32, U32, Record
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape
from foothill.engine.routines.tensors import Tensor
from foothill.formulas import Array
from foothill.rounding import pieces

_LANES = REPEAT_BYTES // 4
_FINALIZE_LEAST = 4 * REPEAT_BYTES

kernel.declared_in(
    "normalization/welfordfinalize normalization/welfordfinalize_utils "
    "normalization/kernel_operator_welfordfinalize_intf"
)
host.declared_in("normalization/welfordfinalize_tiling normalization/welfordfinalize_tiling_intf")


class WelfordUpdateConfig(Record, constructor=True):
    isInplace: bool = False


class WelfordUpdateParam(Record):
    rnLength: U32 = 0
    abLength: U32 = 0
    abComputeLength: U32 = 0
    nRec: F32 = 0.0


class WelfordFinalizePara(Record):
    rnLength: U32 = 0
    abLength: U32 = 0
    headCount: U32 = 0
    headCountLength: U32 = 0
    tailCount: U32 = 0
    tailCountLength: U32 = 0
    abRec: F32 = 0.0
    rRec: F32 = 0.0


kernel.define("constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;")


@host(
    f"void GetWelfordUpdateMaxMinTmpSize({SHAPE}, uint32_t type_size, uint32_t statistic_size, bool reuse, "
    f"bool in_place, {LIMITS})"
)
def update_limits(shape: Shape, type_size: int, reuse: bool) -> tuple[int, int]:
    rows, length = leading(shape, 2, type_size)
    least = (3 if type_size == 2 else 1 if reuse else 2) * REPEAT_BYTES
    return pieces(rows * length, _LANES) * least, least


@kernel(
    "template <typename T, typename U, bool reuse = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG> "
    "void WelfordUpdate(LocalTensor<U> means, LocalTensor<U> squares, LocalTensor<U> old_means, "
    f"LocalTensor<U> old_squares, LocalTensor<T> src, {TMP}, const WelfordUpdateParam& para)",
    optional=["tmp"],
)
def update(
    means: Tensor,
    squares: Tensor,
    old_means: Tensor,
    old_squares: Tensor,
    src: Tensor,
    tmp: Tensor,
    para: WelfordUpdateParam,
    reuse: bool,
    config: WelfordUpdateConfig,
) -> None:
    src.require(*REALS)
    means.require("float")
    require_range("rnLength", para.rnLength, 1, 1)
    require_multiple("abLength", para.abLength, src.block)
    require_range("abComputeLength", para.abComputeLength, 1, para.abLength)
    count, kept = para.abComputeLength, para.abLength if config.isInplace else para.abComputeLength
    x, mean, square = src.reals(count), old_means.read(kept).copy(), old_squares.read(kept).copy()
    distance = x - mean[:count]
    mean[:count] += distance * para.nRec
    square[:count] += distance * (x - mean[:count])
    means.write(mean)
    squares.write(square)

    # The documentation forbids working in place, but the vendor's kernels do. Only reusing the source spoils that.
    reused = reuse and src.type == "float"
    means.keep_apart(old_means, may_coincide=not reused)
    squares.keep_apart(old_squares, may_coincide=True)
    means.keep_apart(squares, old_squares, src)
    most, least = update_limits((1, count), src.dtype.itemsize, reuse)
    tmp.borrow(least, most)
    if reused:
        src.undefine(count)


@host(f"void GetWelfordFinalizeMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def finalize_limits(shape: Shape) -> tuple[int, int]:
    (length,) = leading(shape, 1, 4)
    require_range("the shape's rank", len(shape), 1, 1)
    require_multiple("abLength", length, 8)
    return max(2 * REPEAT_BYTES + 8 * length, _FINALIZE_LEAST), _FINALIZE_LEAST


@kernel(
    "template <bool reuse = false> void WelfordFinalize(LocalTensor<float> mean, LocalTensor<float> variance, "
    f"LocalTensor<float> means, LocalTensor<float> squares, LocalTensor<int32_t> counts, {TMP}, "
    "const WelfordFinalizePara& para)",
    optional=["counts", "tmp"],
)
def finalize(
    mean: Tensor,
    variance: Tensor,
    means: Tensor,
    squares: Tensor,
    counts: Tensor | None,
    tmp: Tensor,
    para: WelfordFinalizePara,
) -> None:
    """Each result fills a block up with zeros."""
    most, least = finalize_limits((para.abLength,))
    lanes = means.read(para.abLength)
    weights = counts.reals(para.abLength) if counts else _counts(para)
    even = not counts and not para.tailCountLength
    centre = lanes.sum() * para.abRec if even else (lanes * weights).sum() * para.rRec
    spread = (squares.read(para.abLength) + weights * np.square(lanes - centre)).sum() * para.rRec
    for result, value in (mean, centre), (variance, spread):
        result.write([value, *[0] * (result.block - 1)])
    mean.keep_apart(variance, means, squares, counts)
    variance.keep_apart(means, squares, counts)
    tmp.borrow(least, most)


def _counts(para: WelfordFinalizePara) -> Array:
    """How many elements each lane has seen."""
    lengths = para.headCountLength, para.tailCountLength
    require_range("headCountLength + tailCountLength", sum(lengths), para.abLength, para.abLength)
    if not para.tailCountLength:
        return np.full(para.abLength, para.rnLength, np.float32)
    if not para.tailCount:
        raise refusal("tailCount is 0, but tailCountLength is not", "pass the counts as a tensor")
    return np.repeat(np.array([para.headCount, para.tailCount], np.float32), lengths)
