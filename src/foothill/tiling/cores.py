"""How a product is split between cores.

Kernels are written against the vendor's planner, and many rely on its habits without saying so. So among the valid
splits, this prefers those that it would: see `_rank`.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from foothill.rounding import pieces, round_up
from foothill.tiling.request import FRACTAL, WIDE_ROW, Axes, CubeFormat, Matrix, Request, ScheduleType, impossible

_MAX_CORES = 256  # more than any chip has, and few enough for a quick search
_USUAL_M, _USUAL_N, _USUAL_K_BYTES = 128, 256, 128  # the base block that the vendor recommends


class Split(NamedTuple):
    cores: int
    single: Axes[int]


def split(request: Request) -> Split:
    if any(request.single):  # the user lays out the pieces, and may give a core several
        single = (given or whole for given, whole in zip(request.single, request.shape, strict=True))
        return Split(request.cores, Axes(*single))
    if request.schedule is ScheduleType.N_BUFFER_33 and request.cores > 1:
        return _three_by_three(request)
    cuts = [_cuts(request, axis) for axis in range(3)]
    best = max(_grids(cuts, min(request.cores, _MAX_CORES)), key=lambda grid: _rank(request, grid), default=None)
    if best is None:
        least = " x ".join(str(min(each)) for each in cuts)
        raise impossible(
            f"SetSingleRange's maximum needs {least} cores along M, N and K, and SetDim gives {request.cores}",
            "raise the maximum, or the number of cores",
        )
    return Split(math.prod(best), Axes(*(each[count] for each, count in zip(cuts, best, strict=True))))


def _cuts(request: Request, axis: int) -> dict[int, int]:
    """The size of a piece, for each number of pieces that an axis can have."""
    size, name = request.shape[axis], "MNK"[axis]
    fractal = request.k_unit if name == "K" else FRACTAL
    unit = math.lcm(_units(request)[axis], request.single_alignment[axis] or 1)
    least, most = min(request.least_single[axis] or 1, size), request.most_single[axis] or size
    limit = min(request.cores, _MAX_CORES) if name != "K" or request.split_k else 1
    cuts: dict[int, int] = {}
    for count in range(1, limit + 1):
        piece = min(max(round_up(pieces(round_up(size, fractal), count), unit), round_up(least, unit)), size)
        if least <= piece <= most:
            cuts[pieces(size, piece)] = piece
    if not cuts:
        raise impossible(
            f"{name} = {size} has no split into at most {limit} piece{'s' * (limit > 1)} of {least} to {most} elements"
            + f", in multiples of {unit}" * (unit > 1),
            "widen SetSingleRange" + (", or call EnableMultiCoreSplitK" if limit == 1 and name == "K" else ""),
        )
    return cuts


def _units(request: Request) -> Axes[int]:
    """Where the formats allow a cut."""

    def unit(matrix: Matrix) -> int:
        if matrix.format is CubeFormat.NZ:
            return matrix.outer_unit
        return 1 if matrix.along_k else pieces(8, matrix.bits)

    c = request.c
    m = FRACTAL if c.format is CubeFormat.NZ else 1
    n = {CubeFormat.NZ: max(FRACTAL, c.c0), CubeFormat.ND_ALIGN: c.c0}.get(c.format, 1)
    return Axes(max(m, unit(request.a)), max(n, unit(request.b)), request.k_unit)


def _grids(cuts: list[dict[int, int]], cores: int) -> Iterator[Axes[int]]:
    for m in cuts[0]:
        for n in (n for n in cuts[1] if m * n <= cores):
            yield from (Axes(m, n, k) for k in cuts[2] if m * n * k <= cores)


def _rank(request: Request, grid: Axes[int]) -> tuple[int, ...]:
    """Higher is better."""
    whole = Axes(*map(pieces, request.shape, (FRACTAL, FRACTAL, request.a.c0)))  # in fractals, like `piece`
    piece = Axes(*map(pieces, whole, grid))
    cores = math.prod(grid)
    holds_base = all(
        count == 1 or size // count >= (base or 0)
        for size, count, base in zip(request.shape[:2], grid[:2], request.base[:2], strict=True)
    )
    if whole.m * whole.n <= request.cores and max(whole.m, whole.n) * whole.k <= 128:  # too small to be worth sharing
        return holds_base, -grid.m * grid.n, -abs(grid.k - (2 if whole.k > 32 else 1))

    evenly = all(pieces(size, part) == count for size, part, count in zip(whole, piece, grid, strict=True))
    natural = evenly and _is_natural(whole, grid, min(request.cores, _MAX_CORES))
    rows = [axis for axis, matrix in enumerate((request.a, request.b)) if not matrix.along_k]
    wide = WIDE_ROW // FRACTAL
    keeps_rows = cores > 1 and all(piece[axis] >= wide or whole[axis] < wide for axis in rows)
    if any(whole[axis] < wide for axis in rows):  # rows are short anyway
        return holds_base, natural, keeps_rows, grid.n, grid.m, grid.k
    return holds_base, natural, keeps_rows, -_blocks(piece), cores, -(piece.m + piece.n) * piece.k, -grid.n


def _is_natural(whole: Axes[int], grid: Axes[int], cores: int) -> bool:
    """Each count is a power of two, or divides its axis or the cores, or makes the pieces about square."""
    square = math.sqrt(whole.m / whole.n * cores)
    m, n = math.ceil(square), math.ceil(cores / square)
    squares = ((m, cores // n), (n, cores // m), ())
    shares = [each for each in range(1, cores + 1) if cores % each == 0 or each.bit_count() == 1]
    return all(
        size % count == 0 or any(count == pieces(size, pieces(size, each)) for each in (*shares, *near) if each)
        for size, count, near in zip(whole, grid, squares, strict=True)
    )


def _blocks(piece: Axes[int]) -> int:
    """About how many base blocks a core computes. All is in fractals: L0C has 128, and half of L0A or L0B has 64."""
    m = min(piece.m, 128 // min(piece.n, 16), 64)
    n = min(piece.n, 128 // m, 64)
    return pieces(piece.m, m) * pieces(piece.n, n) * pieces(piece.k, 64 // max(m, n))


def _three_by_three(request: Request) -> Split:
    """NBuffer33 keeps a core's A in L1, as up to 3 by 3 base blocks. If cores are few, each takes several pieces."""
    shape = request.shape
    m = pieces(shape.m, 3 * (request.base.m or _USUAL_M))
    k = pieces(shape.k, 3 * _USUAL_K_BYTES * 8 // request.a.bits) if request.split_k else 1
    n = max(min(shape.n // (request.base.n or _USUAL_N), request.cores // (m * k)), 1)
    units = Axes(FRACTAL, request.b.outer_unit, request.k_unit)
    single = Axes(
        *(
            min(round_up(pieces(size, count), unit), size)
            for size, count, unit in zip(shape, (m, n, k), units, strict=True)
        )
    )
    return Split(min(math.prod(map(pieces, shape, single)), request.cores), single)
