"""From a request to a plan: the split between cores, the base block, and what waits in L1."""

import functools
from typing import NamedTuple

from foothill.rounding import pieces
from foothill.tiling import blocks, cores, staging
from foothill.tiling.cube_tiling import CubeTiling
from foothill.tiling.request import SUM_BYTES, Axes, Request, TPosition, impossible

_ONE_SCALE_BLOCK_EACH = 0x01010101  # of mxTypePara: scales are fetched at the pace of their operands


class Plan(NamedTuple):
    tiling: CubeTiling  # without the fields that only repeat the request
    fits_l1_halves: bool  # whether each half of L1 can hold one buffer of each operand


@functools.lru_cache(maxsize=256)
def plan(request: Request) -> Plan:
    used_cores, single = cores.split(request)
    _check_batches(request, single)
    base = blocks.base_block(request, single)
    size = blocks.footprint(request, base)
    a, b = staging.stages(request, Axes(*map(pieces, single, base)), size)
    copies_in_l0a, copies_in_l0b = blocks.l0_copies(request, base)
    tiling = CubeTiling(
        usedCoreNum=used_cores,
        singleCoreM=single.m,
        singleCoreN=single.n,
        singleCoreK=single.k,
        baseM=base.m,
        baseN=base.n,
        baseK=base.k,
        depthA1=a.depth,
        depthB1=b.depth,
        stepM=a.step,
        stepN=b.step,
        stepKa=a.step_k,
        stepKb=b.step_k,
        isBias=int(request.bias is not None),
        iterateOrder=int(request.n_first),
        shareL1Size=staging.used_bytes(request, a, b, size),
        shareL0CSize=base.m * base.n * SUM_BYTES,
        batchM=1,
        batchN=1,
        singleBatchM=1,
        singleBatchN=1,
        dbL0A=copies_in_l0a,
        dbL0B=copies_in_l0b,
        dbL0C=1,
        mxTypePara=_ONE_SCALE_BLOCK_EACH * request.scaled,
    )
    inputs = [each for each in (request.a, request.b, request.bias) if each]
    from_gm = request.scales_in_gm and all(each.position is TPosition.GM for each in inputs)
    half = staging.used_bytes(request, a._replace(copies=1), b._replace(copies=1), size)
    return Plan(tiling, request.multi_load and from_gm and 2 * half <= request.space.l1)


def _check_batches(request: Request, single: Axes[int]) -> None:
    elements = (single.m + single.n) * single.k + (single.n if request.bias else 0)
    if (needed := request.batches_in_l1 * elements * request.a.bits // 8) > request.space.l1:
        raise impossible(
            f"{request.batches_in_l1} batches need {needed} bytes of L1 at once, and there are {request.space.l1}",
            "pass fewer to SetBatchNum, or use the NORMAL layout with SetBatchInfoForNormal",
        )
