"""Which base blocks wait in L1."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from foothill.rounding import pieces
from foothill.tiling.blocks import SMALLER, Footprint
from foothill.tiling.request import Axes, Request, ScheduleType, TPosition, impossible


class Stage(NamedTuple):
    """One operand in L1: `copies` buffers, each of `step` by `step_k` blocks."""

    step: int
    step_k: int
    copies: int

    @property
    def depth(self) -> int:
        return self.step * self.step_k * self.copies


def stages(request: Request, blocks: Axes[int], size: Footprint) -> tuple[Stage, Stage]:
    """Of A and B, for a core that has this many base blocks."""
    needs = {pair: used_bytes(request, *pair, size) for pair in _pairs(request, blocks)}
    if (least := min(needs.values())) > request.space.l1:
        raise impossible(
            f"{request.schedule.name} needs {least} bytes of L1, and there are {request.space.l1}", SMALLER
        )

    def rank(pair: tuple[Stage, Stage]) -> tuple[int, ...]:
        a, b = pair
        keeps_a, keeps_b = a.depth >= blocks.m * blocks.k, b.depth >= blocks.n * blocks.k
        loads_of_a = 1 if keeps_a or (request.n_first and a.step_k == blocks.k) else blocks.n
        loads_of_b = 1 if keeps_b or (not request.n_first and b.step_k == blocks.k) else blocks.m
        traffic = size.a * blocks.m * loads_of_a + size.b * blocks.n * loads_of_b
        overlaps = (keeps_a or a.copies == 2) + (keeps_b or b.copies == 2)
        # An operand in TSCM is not Matmul's to allocate, but it takes its share of L1 all the same.
        total = a.depth * size.a + b.depth * size.b + size.columns
        return total <= request.space.l1, -traffic, overlaps, total, a.step_k

    return max((pair for pair, needed in needs.items() if needed <= request.space.l1), key=rank)


def used_bytes(request: Request, a: Stage, b: Stage, size: Footprint) -> int:
    operands = (request.a, a.depth * size.a), (request.b, b.depth * size.b)
    return size.columns + sum(needed for matrix, needed in operands if matrix.position is not TPosition.TSCM)


def _pairs(request: Request, blocks: Axes[int]) -> Iterator[tuple[Stage, Stage]]:
    in_twos = request.schedule is ScheduleType.OUTER_PRODUCT and request.multi_load
    of_a = _options(blocks.m, blocks.k, least_step=1 + (in_twos and request.n_first))
    of_b = _options(blocks.n, blocks.k, least_step=1 + (in_twos and not request.n_first))
    if request.schedule is ScheduleType.N_BUFFER_33:
        of_a, of_b = of_a[:1], [each for each in of_b if each.step_k == blocks.k]
    for a, b in itertools.product(of_a, of_b):
        fewer, more = sorted((pieces(blocks.k, a.step_k), pieces(blocks.k, b.step_k)))
        if more % fewer == 0:  # MDL nests the two loops over K
            yield a, b


def _options(count: int, k: int, least_step: int) -> list[Stage]:
    """The whole operand first, then all of K, then parts of K."""
    options = [Stage(max(count, least_step), k, 1), Stage(least_step, k, 1)]
    options += [Stage(least_step, k, 2)] * (count > least_step)
    return options + [Stage(1, 1 << power, copies) for power in range((k - 1).bit_length()) for copies in (2, 1)]
