"""The tilings of the softmax family, and the sizes of its temporary buffers.

A card takes some rows in each pass, and its temporary buffer holds so many floats for each of them.
"""

from typing import NamedTuple

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.families.row_limits import (
    BASIC_COLUMNS,
    BASIC_ROWS,
    MAX_BASIC_WIDTH,
    is_basic,
    require_real_size,
    require_room,
)
from foothill.engine.routines.records import U32, Record, Tiling
from foothill.engine.routines.refusals import require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES

_BASIC_ELEMENTS_LIMIT = 256 * BASIC_COLUMNS

host.declared_in(
    "activation/softmax_tiling activation/softmax_tiling_intf activation/softmax_tilingdata "
    "activation/logsoftmax_tiling activation/logsoftmax_tiling_intf activation/logsoftmax_tilingdata"
)


class SoftMaxTiling(Tiling):
    srcM: U32 = 0
    srcK: U32 = 0
    srcSize: U32 = 0
    outMaxM: U32 = 0
    outMaxK: U32 = 0
    outMaxSize: U32 = 0
    splitM: U32 = 0
    splitK: U32 = 0
    splitSize: U32 = 0
    reduceM: U32 = 0
    reduceK: U32 = 0
    reduceSize: U32 = 0
    rangeM: U32 = 0
    tailM: U32 = 0
    tailSplitSize: U32 = 0
    tailReduceSize: U32 = 0


class LogSoftMaxTiling(SoftMaxTiling):
    pass


class SoftMaxShapeInfo(Record):
    srcM: U32 = 0
    srcK: U32 = 0
    oriSrcM: U32 = 0
    oriSrcK: U32 = 0


class Cost(NamedTuple):
    """What one row takes of the temporary buffer, in floats."""

    copies: int  # of the row
    statistics: int  # each has as many lanes as 32 bytes of the call's sums
    extra: int = 64

    def bytes(self, width: int, statistic_size: int) -> int:
        return 4 * (self.copies * width + self.statistics * BLOCK_BYTES // statistic_size + self.extra)


PLAIN = Cost(1, 1)
FLASH_UPDATE = Cost(2, 4, 0)
FLASH_V3 = Cost(2, 5)


def gradient_cost(type_size: int, front: bool) -> Cost:
    return Cost(3, 2) if type_size == 2 else Cost(1, 1 if front else 2)


def direct_cost(type_size: int) -> Cost:
    """Floats are computed in the destination, where halves need a copy."""
    return Cost(int(type_size == 2), 1)


def flash_v2_cost(type_size: int, basic: bool, nz: bool = False) -> Cost:
    if nz:
        return Cost(1, 0, 48)
    return Cost(1, 2) if type_size == 2 and not basic else direct_cost(type_size)


def _matrix(shape: Shape, *type_sizes: int) -> tuple[int, int]:
    for size in type_sizes:
        require_real_size(size)
    require_range("the number of elements", elements_of(shape), 1)
    return elements_of(shape) // shape[-1], shape[-1]


def _rounded(step: int, rows: int, unit: int = BASIC_ROWS) -> int:
    """The rows of a pass, if there is room for `step`."""
    return step // unit * unit if unit < step < rows else min(step, rows)


def _for_basic_blocks(step: int, rows: int, width: int) -> int:
    """Leaves no tail, and at most 255 repeats in a pass."""
    if step <= BASIC_ROWS or not is_basic(rows, width):
        return step
    step = next(each for each in range(step - step % BASIC_ROWS, 0, -BASIC_ROWS) if rows % each == 0)
    while step * width >= _BASIC_ELEMENTS_LIMIT:
        step //= 2
    return step


def _tiling(rows: int, width: int, statistic_size: int, step: int) -> SoftMaxTiling:
    lanes = BLOCK_BYTES // statistic_size
    passes, tail = divmod(rows, step) if step else (0, 0)
    matrices = (rows, width), (rows, lanes), (step, width), (step, lanes)
    sizes = [number for m, k in matrices for number in (m, k, m * k)]
    return SoftMaxTiling(*(*sizes, passes, tail, tail * width, tail * lanes))


def _declare(name: str, tiling: str, flag: str = "") -> None:
    """The functions of the older forms. One has a `flag` that changes its cost."""

    def row_bytes(width: int, type_size: int, update: bool | None, front: bool | None) -> int:
        cost = FLASH_UPDATE if update else PLAIN if front is None else gradient_cost(type_size, front)
        return cost.bytes(width, type_size)

    parameters = f"{SHAPE}, uint32_t type_size, {f'bool {flag}, ' if flag else ''}bool reuse"

    @host(f"uint32_t Get{name}MinTmpSize({parameters})")
    def least(shape: Shape, type_size: int, update: bool | None, front: bool | None) -> int:
        return row_bytes(_matrix(shape, type_size)[1], type_size, update, front)

    @host(f"uint32_t Get{name}MaxTmpSize({parameters})")
    def most(shape: Shape, type_size: int, update: bool | None, front: bool | None) -> int:
        rows, width = _matrix(shape, type_size)
        return rows * row_bytes(width, type_size, update, front)

    last = f", bool {flag} = false" if flag else ""

    @host(f"void {name}TilingFunc({SHAPE}, uint32_t type_size, uint32_t room, {tiling}& tiling{last})")
    def plan(shape: Shape, type_size: int, room: int, update: bool | None, front: bool | None) -> SoftMaxTiling:
        rows, width = _matrix(shape, type_size)
        step = _rounded(room // row_bytes(width, type_size, update, front), rows)
        return _tiling(rows, width, type_size, _for_basic_blocks(step, rows, width))


_declare("SoftMax", "SoftMaxTiling")
_declare("LogSoftMax", "LogSoftMaxTiling")
_declare("SoftMaxFlash", "SoftMaxTiling", "update")
_declare("SoftMaxGrad", "SoftMaxTiling", "front")


@host("bool IsBasicBlockInSoftMax(SoftMaxTiling& tiling, uint32_t type_size = 2)")
def is_basic_block(tiling: SoftMaxTiling, type_size: int) -> tuple[bool, SoftMaxTiling]:
    fits = type_size > 0 and 256 // type_size <= tiling.srcK <= MAX_BASIC_WIDTH
    return fits and tiling.srcK % BASIC_COLUMNS == 0 and tiling.tailM == 0, tiling


_SIZES = "uint32_t type_size, uint32_t statistic_size"
_V2_FLAGS = "bool update, bool basic = false, bool unspread = false"


def _v2_row_bytes(width: int, type_size: int, statistic_size: int, basic: bool) -> int:
    """As the host counts them."""
    return flash_v2_cost(type_size, basic).bytes(width, statistic_size) + 256 * (basic and width == 1024)


def _v2_tiling(rows: int, width: int, type_size: int, statistic_size: int, step: int, unspread: bool) -> SoftMaxTiling:
    """Statistics that are `unspread` have one lane, so each pass must fill whole blocks of them."""
    unit = BLOCK_BYTES // type_size if unspread else BASIC_ROWS
    return _tiling(rows, width, statistic_size, _rounded(step, rows, unit))


@host(f"uint32_t GetSoftMaxFlashV2MinTmpSize({SHAPE}, {_SIZES}, {_V2_FLAGS})")
def v2_least(shape: Shape, type_size: int, statistic_size: int, basic: bool, unspread: bool) -> int:
    rows, width = _matrix(shape, type_size, statistic_size)
    basic &= width % BASIC_COLUMNS == 0
    step = min(BLOCK_BYTES // type_size, rows) if unspread else BASIC_ROWS if basic else 1
    return step * _v2_row_bytes(width, type_size, statistic_size, basic)


@host(f"uint32_t GetSoftMaxFlashV2MaxTmpSize({SHAPE}, {_SIZES}, {_V2_FLAGS})")
def v2_most(shape: Shape, type_size: int, statistic_size: int, basic: bool) -> int:
    rows, width = _matrix(shape, type_size, statistic_size)
    basic &= is_basic(rows, width)
    while basic and rows * width >= _BASIC_ELEMENTS_LIMIT:
        rows //= 2
    return rows * _v2_row_bytes(width, type_size, statistic_size, basic)


@host(f"void SoftMaxFlashV2TilingFunc({SHAPE}, {_SIZES}, uint32_t room, SoftMaxTiling& tiling, {_V2_FLAGS})")
def v2_plan(shape: Shape, type_size: int, statistic_size: int, room: int, basic: bool, unspread: bool) -> SoftMaxTiling:
    rows, width = _matrix(shape, type_size, statistic_size)
    basic &= is_basic(rows, width)
    step = min(room // _v2_row_bytes(width, type_size, statistic_size, basic), rows)
    step = _for_basic_blocks(step, rows, width) if basic else step
    return _v2_tiling(rows, width, type_size, statistic_size, step, unspread)


_KERNEL_FLAGS = "bool update = false, bool basic = false, bool nz = false, bool unspread = false"


@kernel(
    f"SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t m, uint32_t k, {_SIZES}, uint32_t floats, {_KERNEL_FLAGS})"
)
def v2_plan_in_floats(
    m: int, k: int, type_size: int, statistic_size: int, floats: int, basic: bool, nz: bool, unspread: bool
) -> SoftMaxTiling:
    """Undocumented, but the vendor's attention kernels call it."""
    _matrix((m, k), type_size, statistic_size)
    basic &= is_basic(m, k) and not nz
    row_bytes = flash_v2_cost(type_size, basic, nz).bytes(k, statistic_size)
    require_room(4 * floats, row_bytes)
    step = min(4 * floats // row_bytes, m)
    return _v2_tiling(m, k, type_size, statistic_size, _for_basic_blocks(step, m, k) if basic else step, unspread)


@kernel(
    f"SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& info, {_SIZES}, uint32_t room, {_KERNEL_FLAGS})"
)
def v2_plan_in_kernel(
    info: SoftMaxShapeInfo, type_size: int, statistic_size: int, room: int, basic: bool, nz: bool, unspread: bool
) -> SoftMaxTiling:
    return v2_plan_in_floats(info.srcM, info.srcK, type_size, statistic_size, room // 4, basic, nz, unspread)


@host(f"void GetSoftMaxFlashV3MaxMinTmpSize({SHAPE}, {_SIZES}, {LIMITS}, bool update, bool basic = false)")
def v3_limits(shape: Shape, type_size: int, statistic_size: int) -> tuple[int, int]:
    require_range("the type's size", type_size, 2, 2)
    rows, width = _matrix(shape, statistic_size)
    least = FLASH_V3.bytes(width, statistic_size)
    return rows * least, least


@host(
    f"void SoftMaxFlashV3TilingFunc({SHAPE}, {_SIZES}, uint32_t room, SoftMaxTiling& tiling, "
    "bool update, bool basic = false)"
)
def v3_plan(shape: Shape, type_size: int, statistic_size: int, room: int) -> SoftMaxTiling:
    _, row_bytes = v3_limits(shape, type_size, statistic_size)
    rows, width = _matrix(shape)
    return _tiling(rows, width, statistic_size, _rounded(room // row_bytes, rows))
