"""The base block: what one instruction of the cube multiplies, from L0A and L0B into L0C."""

import itertools
from typing import NamedTuple

from foothill.rounding import pieces, round_up
from foothill.tiling.request import FRACTAL, SUM_BYTES, WIDE_ROW, Axes, CubeFormat, Request, ScheduleType, impossible

_LARGEST = Axes(256, 256, 4096)  # that the planner chooses. Kernels size their buffers in UB by M and N.
_MX_GROUP = 32  # the elements along K that share a scale of one byte
SMALLER = "pass smaller sizes to SetFixSplit, or more room to SetBufferSpace"


class Footprint(NamedTuple):
    """Bytes in L1."""

    a: int  # of one block, with its scales
    b: int
    columns: int  # of the bias and the quantization factors for one block of C


def base_block(request: Request, single: Axes[int]) -> Axes[int]:
    choices = [_sizes(request, single, axis) for axis in range(3)]
    smallest = Axes(*(each[0] for each in choices))
    if reason := _overflow(request, smallest):
        fixed = any(request.base[:2])
        raise impossible(
            f"{'with these fixed sizes, ' * fixed}the smallest base block, {' x '.join(map(str, smallest))}, {reason}",
            SMALLER if request.schedule is ScheduleType.INNER_PRODUCT else _schedule_help(request),
        )
    blocks = (Axes(*sizes) for sizes in itertools.product(*choices))
    return max((each for each in blocks if not _overflow(request, each)), key=lambda each: _rank(request, single, each))


def l0_copies(request: Request, base: Axes[int]) -> tuple[int, int]:
    """Whether L0A and L0B hold one block or two."""
    a, b = request.a.block_bytes(base.m, base.k), request.b.block_bytes(base.n, base.k)
    return min(request.space.l0a // a, 2), min(request.space.l0b // b, 2)


def footprint(request: Request, base: Axes[int]) -> Footprint:
    scales = base.k // _MX_GROUP * request.scaled
    bias = request.bias.bits // 8 if request.bias else 0
    return Footprint(
        request.a.block_bytes(base.m, base.k) + base.m * scales,
        request.b.block_bytes(base.n, base.k) + base.n * scales,
        base.n * (bias + 8 * request.quant_vector),
    )


def _sizes(request: Request, single: Axes[int], axis: int) -> list[int]:
    """In ascending order: those that leave no tail, and powers of two."""
    fixed, most_blocks = request.base[axis], _most_blocks(request)[axis]
    if fixed and axis < 2:
        _check_fixed(request, axis, fixed, single[axis])
        return [fixed]
    c_unit = request.c.c0 if request.c.format is CubeFormat.NZ else 1
    unit = (request.a.outer_unit, max(request.b.outer_unit, c_unit), request.k_unit)[axis]
    whole = pieces(single[axis], unit)
    least = pieces(whole, most_blocks or whole)
    counts = range(least, min(whole, _LARGEST[axis] // unit) + 1)
    sizes = {unit * each for each in counts if whole % each == 0 or each.bit_count() == 1 or unit * each == fixed}
    return sorted({unit * least, *sizes})


def _check_fixed(request: Request, axis: int, fixed: int, single: int) -> None:
    name = "MN"[axis]
    most = round_up(single, max(FRACTAL, request.b.c0) if name == "N" else FRACTAL)
    if fixed > most and not (request.shape_left_open and request.cores > 1):  # where the vendor does not check
        raise impossible(
            f"base{name} is fixed at {fixed}, but a core has only {single} elements along {name}",
            f"pass at most {most} to SetFixSplit, or -1",
        )
    if (count := pieces(single, fixed)) > (_most_blocks(request)[axis] or count):
        raise impossible(f"base{name} is fixed at {fixed}, which gives a core {count} blocks", _schedule_help(request))


def _most_blocks(request: Request) -> Axes[int | None]:
    """How many blocks the schedule allows a core along each axis."""
    if request.schedule is ScheduleType.N_BUFFER_33:
        return Axes(3, None, 3)
    whole_k = request.schedule is ScheduleType.OUTER_PRODUCT and (request.multi_load or request.batched)
    return Axes(None, None, 1 if whole_k else None)


def _schedule_help(request: Request) -> str:
    if request.schedule is ScheduleType.N_BUFFER_33:
        return "N_BUFFER_33 gives a core at most 3 blocks along M and K; use more cores, with EnableMultiCoreSplitK"
    return "OUTER_PRODUCT keeps two blocks in L0C, and with MDL or batches all of K in one block; use INNER_PRODUCT"


def _overflow(request: Request, base: Axes[int]) -> str:
    """What a block does not fit, or nothing."""
    space = request.space
    sums = 2 if request.schedule is ScheduleType.OUTER_PRODUCT else 1
    for name, needed, room in (
        ("L0A", request.a.block_bytes(base.m, base.k), space.l0a),
        ("L0B", request.b.block_bytes(base.n, base.k), space.l0b),
        ("L0C", base.m * base.n * SUM_BYTES * sums, space.l0c),
        ("the bias table", base.n * SUM_BYTES, space.bias_table if request.bias else None),
        ("L1", sum(footprint(request, base)), space.l1),
    ):
        if room is not None and needed > room:
            return f"needs {needed} bytes of {name}, and there are {room}"
    return ""


def _rank(request: Request, single: Axes[int], base: Axes[int]) -> tuple[int, ...]:
    """Higher is better."""
    long_rows = single.n < WIDE_ROW or base.n >= WIDE_ROW * 16 // max(request.b.bits, 16)  # half as many of float
    m, n = pieces(single.m, base.m), pieces(single.n, base.n)
    loads = single.m * n + single.n * m
    double_buffered = l0_copies(request, base) == (2, 2)
    return double_buffered, long_rows, -loads, base.k == request.base.k, base.m * base.n * base.k, base.n
