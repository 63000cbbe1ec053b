"""CumSum."""

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import REALS, TMP
from foothill.engine.routines.records import U32, Choice, Record
from foothill.engine.routines.refusals import require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import Tensor
from foothill.rounding import pieces

_TRANSPOSED_ROWS = 16  # at a time

kernel.declared_in("math/cumsum math/cumsum_utils")
host.declared_in("math/cumsum_tiling math/cumsum_tiling_intf")


class CumSumAlgorithm(Choice):
    CUMSUM_ALGORITHM_LINEBYLINE = 0
    CUMSUM_ALGORITHM_SKLANSKY = 1


class CumSumConfig(Record):
    isLastAxis: bool = True
    isReuseSource: bool = False
    outputLastRow: bool = False
    algorithm: CumSumAlgorithm = CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE


class CumSumInfo(Record):
    outter: U32 = 0
    inner: U32 = 0


kernel.define("constexpr CumSumConfig defaultCumSumConfig = {true, false, true};")


@host(f"void GetCumSumMaxMinTmpSize({SHAPE}, uint32_t type_size, bool last_axis, bool reuse, {LIMITS})")
def sizes(shape: Shape, type_size: int, last_axis: bool) -> tuple[int, int]:
    require_range("the shape's rank", len(shape), 2, 2)
    count, (rows, columns) = elements_of(shape), shape
    if not last_axis:
        return (4 * count, 4 * count) if type_size == 2 else (0, 0)
    least = _TRANSPOSED_ROWS * columns * (6 if type_size == 2 else 2 * type_size)
    return pieces(rows, _TRANSPOSED_ROWS) * least, least


@kernel(
    "template <typename T, const CumSumConfig& config = defaultCumSumConfig> "
    f"void CumSum(LocalTensor<T> dst, LocalTensor<T> last_row, LocalTensor<T> src, {TMP}, const CumSumInfo& info)",
    optional=["tmp"],
)
def cumulative_sum(
    dst: Tensor, last_row: Tensor, src: Tensor, tmp: Tensor, info: CumSumInfo, config: CumSumConfig
) -> None:
    src.require(*REALS)
    require_range("outter", info.outter, 1)
    require_range("inner", info.inner, 1)
    require_multiple("inner", info.inner, src.block)
    sums = np.cumsum(src.reals(info.outter, info.inner), axis=int(config.isLastAxis))
    dst.write(sums)
    if config.outputLastRow:
        last_row.write(sums[-1])
    most, least = sizes(sums.shape, src.dtype.itemsize, config.isLastAxis)
    tmp.borrow(least, most)
