"""Places each instruction on its pipe: after the one before it, after its issue, and after all that it waits for."""

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foothill.engine.hardware import Pipe
from foothill.engine.log import Log
from foothill.profiling.costs import Costs, Cycles, numbers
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


class _Waits(NamedTuple):
    """The scalar unit issues in order, so each instruction follows that unit's latest entry, which is its gate."""

    gate: NDArray[Any]
    issue: Cycles  # from the gate until its issue
    bounds: NDArray[Any]  # of its part of `earlier`
    earlier: NDArray[Any]


def schedule(log: Log, costs: Costs, memory: MemorySystem) -> Times:
    """Each pipe runs ahead until it must wait, or needs the shared memory. That serves the earliest first."""
    count = len(log.entries)
    core = np.repeat(np.arange(len(log.cores), dtype=np.uint16), [each.entries for each in log.cores])
    times = Times(core, np.zeros(count), np.zeros(count), np.full(count, _NOT_YET), np.full(count, _NONE, np.int32))
    tracks = core.astype(np.int32) * len(Pipe) + log.entries["pipe"]
    firsts, successors = _chains(tracks)
    gates, issue, bounds, earlier = numbers(*_waits(log, costs, core))
    _, start, end, done, waited_for = numbers(*times)
    _, busy, latency, traffic = numbers(*costs)
    following, track = numbers(successors, tracks)

    heads = [(index, 0.0) for index in firsts]  # the next instruction of a pipe, and when that is free
    blocked: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)  # by what they wait for
    copies: list[tuple[float, int]] = []
    while heads or copies:
        if heads:
            index, begins = head = heads.pop()
            gate, others = gates[index], earlier[bounds[index] : bounds[index + 1]]
            missing = gate if gate != _NONE and done[gate] == _NOT_YET else _NONE
            begins = max(begins, issue[index] + (0 if gate == _NONE else done[gate]))
            for other in others:
                if done[other] == _NOT_YET:
                    missing = other
                elif done[other] > begins:
                    begins, waited_for[index] = done[other], other if track[other] != track[index] else _NONE
            if missing != _NONE:
                waited_for[index] = _NONE
                blocked[missing].append(head)
                continue
            if traffic[index]:
                heapq.heappush(copies, (begins, index))
                continue
            ends = begins + busy[index]
        else:
            begins, index = heapq.heappop(copies)
            ends = memory.end_of(index, begins, busy[index])
        start[index], end[index], done[index] = begins, ends, ends + latency[index]
        if index in blocked:
            heads += blocked.pop(index)
        if following[index] != _NONE:
            heads.append((following[index], ends))
    return times


def _chains(tracks: NDArray[Any]) -> tuple[list[int], NDArray[np.int64]]:
    """The first instruction of each track, and for each instruction the next of its track."""
    order = np.argsort(tracks, kind="stable")
    is_last = np.diff(tracks[order], append=_NONE) != 0
    successors = np.empty(len(order), np.int64)
    successors[order] = np.where(is_last, _NONE, np.roll(order, -1))
    return order[np.roll(is_last, 1)].tolist(), successors


def _waits(log: Log, costs: Costs, core: NDArray[np.uint16]) -> _Waits:
    scalar = np.where(log.entries["pipe"] == Pipe.S, np.arange(len(core)), _NONE)
    gate, first = np.maximum.accumulate(np.concatenate([[_NONE], scalar]))[:-1], np.searchsorted(core, core)
    issued = np.concatenate([[0], np.cumsum(costs.issue)])
    issue = issued[1:] - issued[np.maximum(gate + 1, first)]
    waits = log.waits[np.argsort(log.waits["later"], kind="stable")]
    bounds = np.searchsorted(waits["later"], np.arange(len(core) + 1))
    return _Waits(np.where(gate < first, _NONE, gate), issue, bounds, waits["earlier"])
