"""Advice at source lines. Each is given only where the schedule shows time to be won."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foothill.chips import Chip
from foothill.engine.hardware import HARD_EVENTS, Memory, Pipe
from foothill.engine.log import Log
from foothill.findings.location import Location
from foothill.profiling.costs import Costs
from foothill.profiling.estimate import Advice, Call
from foothill.profiling.scheduling import Times

_IN_A_LOOP = 4  # times in one block
_WORTH_IT = 0.15  # the share of the time that a change may win
_TINY_BYTES, _MANY_COPIES = 512, 16
_LONG_MICROSECONDS = 10  # a shorter kernel would lose on the start of more cores what it wins
_BARRIERS_EXAMINED = 3  # of one line


@dataclass(frozen=True)
class Case:
    """A launch as it was scheduled. Its times are in cycles."""

    log: Log
    costs: Costs
    times: Times
    calls: Sequence[Call]
    chip: Chip
    blocks: int
    launched_at: Location
    length: float
    memory_cycles: float

    def first_block(self, core: int) -> NDArray[np.intp]:
        """The instructions of a core's first block."""
        own, blocks = self.times.core == core, self.log.entries["block"]
        return np.flatnonzero(own & np.isin(blocks, blocks[own][:1]))

    def by_call(self, indices: NDArray[np.intp]) -> Iterator[tuple[Call, NDArray[np.intp]]]:
        calls = self.log.entries["call"][indices]
        return ((self.calls[number], indices[calls == number]) for number in np.unique(calls))


def advise(case: Case) -> tuple[Advice, ...]:
    found = list(_idle_cores(case))
    kinds = [core.on_cube for core in case.log.cores]
    for core in map(kinds.index, dict.fromkeys(kinds)):
        block, room = case.first_block(core), _room_for_overlap(case, core)
        if room >= _WORTH_IT:
            found += [*_single_buffers(case, block, room), *_full_barriers(case, block, room)]
        found += _tiny_copies(case, block)
    return tuple(dict.fromkeys(found))


def _room_for_overlap(case: Case, core: int) -> float:
    """The share of a core's time that it would save if its busiest pipe, or else the memory, never stood still."""
    own = case.times.core == core
    if not own.any():
        return 0
    busy = np.bincount(case.log.entries["pipe"][own], (case.times.end - case.times.start)[own])
    return float(1 - max(busy.max(), case.costs.issue[own].sum(), case.memory_cycles) / case.times.done[own].max())


def _single_buffers(case: Case, block: NDArray[np.intp], room: float) -> Iterator[Advice]:
    entries = case.log.entries
    for call, loads in case.by_call(block[entries["source"][block] == Memory.GM]):
        awaited = case.times.waited_for[loads]
        pipes = entries["pipe"][awaited[awaited >= 0]]
        if len(loads) >= _IN_A_LOOP and len(pipes) >= len(loads) // 3 and np.ptp(entries["local_address"][loads]) == 0:
            if call.name.startswith(("Iterate", "GetTensorC")):
                fix = "raise depthA1 and depthB1 in the tiling, so that L1 holds two steps"
            else:
                fix = "give its queue two buffers, as in InitBuffer(queue, 2, bytes), or take turns with two tensors"
            other = Pipe(int(np.bincount(pipes).argmax())).name
            problem = f"{call.name} has one buffer, and waits each time until {other} is done with it"
            yield Advice("single-buffering", f"{problem}; {fix}. {_gain(room)}", call.location)


def _full_barriers(case: Case, block: NDArray[np.intp], room: float) -> Iterator[Advice]:
    """A core that deals with others may need a barrier for their sake."""
    waits, entries = case.log.waits, case.log.entries
    if (case.times.core[waits["earlier"]] != case.times.core[waits["later"]]).any():
        return
    is_barrier = np.array([call.name == "PipeBarrier" for call in case.calls], bool)
    barriers = block[is_barrier[entries["call"][block]]]
    touches = case.log.touches[np.isin(case.log.touches["entry"], block)]
    for call, own in case.by_call(barriers):
        if len(own) < _IN_A_LOOP or not len(touches) or touches["entry"][-1] < own[_BARRIERS_EXAMINED]:
            continue
        others = np.setdiff1d(barriers, own)
        pairs = {pair for at in own[:_BARRIERS_EXAMINED] for pair in _shared_across(touches, at, others)}
        crossing = sorted(f"{one.name}_{other.name}" for one, other in pairs if one is not other)
        if not set(crossing) <= set(HARD_EVENTS):
            continue
        if crossing:
            fix = f"a TQue or a flag would do, for {' and '.join(crossing)}"
        elif pairs:
            fix = f"{' and '.join(sorted(f'PipeBarrier<PIPE_{pipe.name}>' for pipe, _ in pairs))} would do"
        else:
            fix = "nothing after it touches what came before it"
        text = f"PIPE_ALL stops every pipe, {len(own):,} times in a block; {fix}. {_gain(room)}"
        yield Advice("needless-barrier", text, call.location)


def _shared_across(touches: NDArray[Any], barrier: int, others: NDArray[np.intp]) -> set[tuple[Pipe, Pipe]]:
    """The pipes whose accesses conflict across a barrier, with none of the `others` between them."""
    stretch = touches[np.searchsorted(others, touches["entry"], "right") == np.searchsorted(others, barrier)]
    distinct = ["start", "end", "memory", "pipe", "writes"]
    before = np.unique(stretch[stretch["entry"] < barrier][distinct])[:, None]
    after = np.unique(stretch[stretch["entry"] >= barrier][distinct])
    meet = (before["memory"] == after["memory"]) & (before["start"] < after["end"]) & (after["start"] < before["end"])
    earlier, later = np.nonzero(meet & (before["writes"] | after["writes"] != 0))
    pairs = set(zip(before["pipe"][earlier, 0].tolist(), after["pipe"][later].tolist(), strict=True))
    return {(Pipe(one), Pipe(other)) for one, other in pairs if one or other}  # the scalar unit orders itself


def _tiny_copies(case: Case, block: NDArray[np.intp]) -> Iterator[Advice]:
    entries, times = case.log.entries, case.times
    for call, copies in case.by_call(block[case.costs.traffic_bytes[block] > 0]):
        size, length = entries["bytes"][copies].mean(), times.done[block].max() - times.start[block].min()
        under_way = np.diff(times.done[copies], prepend=0).clip(max=(times.done - times.start)[copies]).sum()
        if len(copies) >= _MANY_COPIES and size < _TINY_BYTES and under_way >= _WORTH_IT * length:
            problem = f"{call.name} moves {size:.0f} bytes at a time, {len(copies):,} times in a block"
            yield Advice("tiny-copies", f"{problem}; move several rows or a larger tile with one call", call.location)


def _idle_cores(case: Case) -> Iterator[Advice]:
    cubes = sum(core.on_cube for core in case.log.cores)
    kind, used, available = (
        ("cube", cubes, case.chip.cube_cores) if cubes else ("vector", len(case.log.cores), case.chip.vector_cores)
    )
    if case.length < _LONG_MICROSECONDS * case.chip.megahertz or case.memory_cycles > case.length / 2:
        return
    if used <= available / 2:
        text = f"the launch uses {used} of {available} {kind} cores; share the work out between more blocks"
        yield Advice("idle-cores", text, case.launched_at)
    elif case.blocks > available and case.blocks / (math.ceil(case.blocks / available) * available) < 1 - 2 * _WORTH_IT:
        idle = -case.blocks % available
        text = f"{idle} of {available} {kind} cores have no block in the last round; launch a multiple of {available}"
        yield Advice("idle-cores", text, case.launched_at)


def _gain(room: float) -> str:
    return f"Pipes that overlap may save up to {room:.0%}."
