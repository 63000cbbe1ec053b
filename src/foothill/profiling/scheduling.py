"""Places each instruction on its pipe: after the one before it, after its issue, and after all that it waits for."""

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foothill.engine.hardware import Pipe
from foothill.engine.log import Log
from foothill.profiling.costs import Costs, Cycles
from foothill.profiling.memory_system import MemorySystem

_NONE = -1
_NOT_YET = -1.0


class Times(NamedTuple):
    """In cycles from the cores' start. A pipe is busy until `end`, and the result may be used from `done` on."""

    core: NDArray[np.uint16]
    start: Cycles
    end: Cycles
    done: Cycles
    waited_for: NDArray[np.int32]


def schedule(log: Log, costs: Costs, memory: MemorySystem) -> Times:
    count = len(log.entries)
    core = np.repeat(np.arange(len(log.cores), dtype=np.uint16), [each.entries for each in log.cores])
    times = Times(core, np.zeros(count), np.zeros(count), np.full(count, _NOT_YET), np.full(count, _NONE, np.int32))
    track = core.astype(np.int32) * len(Pipe) + log.entries["pipe"]
    _place(times, track, *_waits(log, costs, core), costs, memory)
    return times


def _waits(log: Log, costs: Costs, core: NDArray[np.uint16]) -> tuple[NDArray[Any], ...]:
    """For each instruction, the range of its waits. For each wait, the earlier instruction.

    The scalar unit issues in order, so an instruction's first wait is for that unit's latest entry. The last array has
    the cycles from there to its issue.
    """
    index = np.arange(len(core))
    scalar = np.where(log.entries["pipe"] == Pipe.S, index, _NONE)
    first = np.searchsorted(core, core)
    gate = np.maximum.accumulate(np.concatenate([[_NONE], scalar]))[:-1]
    issued = np.concatenate([[0], np.cumsum(costs.issue)])
    delay = issued[1:] - issued[np.maximum(gate + 1, first)]
    gate[gate < first] = _NONE

    later = np.concatenate([index, log.waits["later"]])
    order = np.argsort(later, kind="stable")
    earlier = np.concatenate([gate, log.waits["earlier"]])[order]
    return np.searchsorted(later[order], np.arange(len(core) + 1)), earlier, delay


def _place(
    times: Times,
    track: NDArray[np.int32],
    bounds: NDArray[Any],
    earlier: NDArray[Any],
    delay: Cycles,
    costs: Costs,
    memory: MemorySystem,
) -> None:
    """Each pipe runs ahead until it must wait, or needs the shared memory. That serves the earliest first."""
    order = np.argsort(track, kind="stable")
    last_of_track = np.diff(track[order], append=_NONE) != 0
    successors = np.empty(len(order), np.int64)
    successors[order] = np.where(last_of_track, _NONE, np.roll(order, -1))
    # Items of a memoryview are plain numbers, and several times as fast as those of an array.
    following, bound, awaited, issue, busy, latency, traffic, start, end, done, waited_for, tracks = (
        each.data for each in (successors, bounds, earlier, delay, *costs[1:], *times[1:], track)
    )
    heads = [(index, 0.0) for index in order[np.roll(last_of_track, 1)].tolist()]  # and when their pipes are free
    blocked: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    copies: list[tuple[float, int]] = []

    def finish(index: int, begins: float, ends: float) -> None:
        start[index], end[index], done[index] = begins, ends, ends + latency[index]
        if index in blocked:
            heads.extend(blocked.pop(index))
        if following[index] != _NONE:
            heads.append((following[index], ends))

    while heads or copies:
        if not heads:
            begins, index = heapq.heappop(copies)
            finish(index, begins, memory.end_of(index, begins, busy[index]))
            continue
        index, begins = head = heads.pop()
        gate, *others = awaited[bound[index] : bound[index + 1]]
        if gate != _NONE and done[gate] == _NOT_YET:
            blocked[gate].append(head)
            continue
        begins = max(begins, issue[index] + (0 if gate == _NONE else done[gate]))
        for other in others:
            if done[other] == _NOT_YET:
                blocked[other].append(head)
                break
            if done[other] > begins:
                begins, waited_for[index] = done[other], other if tracks[other] != tracks[index] else _NONE
        else:
            if traffic[index]:
                heapq.heappush(copies, (begins, index))
            else:
                finish(index, begins, begins + busy[index])
