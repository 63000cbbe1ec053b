"""Which base blocks wait in L1, and in which order a core walks through C."""

from collections.abc import Iterator
from typing import NamedTuple

from foothill.tiling.request import Axes, MatrixTraverse, Request, ScheduleType, TPosition, impossible, pieces


class Stage(NamedTuple):
    """One operand in L1: `copies` buffers, each of `step` by `step_k` blocks."""

    step: int
    step_k: int
    copies: int

    @property
    def depth(self) -> int:
        return self.step * self.step_k * self.copies


class Staging(NamedTuple):
    a: Stage
    b: Stage
    traverse: MatrixTraverse


def staging(request: Request, blocks: Axes[int], sizes: tuple[int, int, int]) -> Staging:
    """`blocks` counts a core's base blocks, and `sizes` are those of `l1_bytes`."""
    choices = list(_choices(request, blocks))
    fitting = [each for each in choices if used_bytes(request, each, sizes) <= request.space.l1]
    if not fitting:
        least = min(used_bytes(request, each, sizes) for each in choices)
        raise impossible(
            f"{request.schedule.name} needs {least} bytes of L1, and there are {request.space.l1}",
            "pass smaller sizes to SetFixSplit, or more room to SetBufferSpace",
        )

    def rank(choice: Staging) -> tuple[int, ...]:
        a, b, traverse = choice
        total = a.depth * sizes[0] + b.depth * sizes[1]
        loads = sizes[0] * blocks.m * _loads(a, blocks.m, blocks.n, blocks.k, traverse is MatrixTraverse.FIRSTN)
        loads += sizes[1] * blocks.n * _loads(b, blocks.n, blocks.m, blocks.k, traverse is MatrixTraverse.FIRSTM)
        overlapped = sum(
            each.copies == 2 or each.depth >= count * blocks.k for each, count in zip((a, b), blocks, strict=False)
        )
        # An operand in TSCM is not Matmul's to allocate, but it takes its share of L1 all the same.
        return total + sizes[2] <= request.space.l1, -loads, overlapped, total, a.step_k

    return max(fitting, key=rank)


def used_bytes(request: Request, choice: Staging, sizes: tuple[int, int, int]) -> int:
    a, b, columns = sizes
    a *= request.a.position is not TPosition.TSCM
    b *= request.b.position is not TPosition.TSCM
    return choice.a.depth * a + choice.b.depth * b + columns


def _loads(stage: Stage, own: int, other: int, k: int, stays: bool) -> int:
    """How often each block of an operand is fetched. It `stays` while the walk moves along the other's axis."""
    return 1 if stage.step_k == k and (stays or stage.step >= own) else other


def _choices(request: Request, blocks: Axes[int]) -> Iterator[Staging]:
    for traverse in [request.traverse] if request.traverse else [MatrixTraverse.FIRSTM, MatrixTraverse.FIRSTN]:
        paired = request.schedule is ScheduleType.OUTER_PRODUCT and request.multi_load
        of_a = _stages(blocks.m, blocks.k, paired and traverse is MatrixTraverse.FIRSTN)
        of_b = _stages(blocks.n, blocks.k, paired and traverse is MatrixTraverse.FIRSTM)
        if request.schedule is ScheduleType.N_BUFFER_33:
            of_a, of_b = of_a[:1], [each for each in of_b if each.step_k == blocks.k]
        for a in of_a:
            for b in of_b:
                fewer, more = sorted((pieces(blocks.k, a.step_k), pieces(blocks.k, b.step_k)))
                if more % fewer == 0:  # MDL nests the two loops over K
                    yield Staging(a, b, traverse)


def _stages(own: int, k: int, paired: bool) -> list[Stage]:
    """The whole operand first, then all of K, then parts of K. A `paired` one is used two blocks at a time."""
    least = 2 if paired else 1
    stages = [Stage(max(own, least), k, 1), Stage(least, k, 1)]
    stages += [Stage(least, k, 2)] * (own > least)
    parts = [1 << power for power in range((k - 1).bit_length())]
    return stages + [Stage(1, step_k, copies) for step_k in parts for copies in (2, 1)]
