"""What each instruction costs by itself, in cycles, before it waits for any other."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foothill.chips.rates import Rates
from foothill.engine.hardware import REPEAT_BYTES, Memory, Pipe
from foothill.engine.log import Log

Cycles = NDArray[np.float64]

_LINE_BYTES = 512  # of L2


class Costs(NamedTuple):
    issue: Cycles  # of the scalar unit, since the instruction before it
    busy: Cycles  # of its own pipe, if L2 has its bytes and is free
    latency: Cycles  # from then until others may use its result
    traffic_bytes: NDArray[np.int64]  # between the core and L2


def numbers(*arrays: NDArray[Any]) -> list[Any]:
    """The same memory, for a loop: the items are Python's own numbers, and several times as fast."""
    return [np.ascontiguousarray(array).data for array in arrays]


def route_name(source: int, destination: int) -> str:
    return f"{Memory(source).name}>{Memory(destination).name}"


def costs_of(log: Log, rates: Rates) -> Costs:
    entries = log.entries
    pipe, reads, writes = entries["pipe"], entries["source"] == Memory.GM, entries["destination"] == Memory.GM
    traffic = (entries["bytes"].astype(np.int64) + _LINE_BYTES * entries["straddlers"].astype(np.int64)) * (
        reads | writes
    )
    busy = np.select(
        [pipe == Pipe.S, pipe == Pipe.V, pipe == Pipe.M],
        [entries["scalar_accesses"] * rates.scalar_access_cycles, _vector(log, rates), _product(entries, rates)],
        _copy(entries, traffic, rates),
    )
    latency = np.select([traffic == 0, reads], [0, rates.read_latency_cycles], rates.write_latency_cycles)
    return Costs(
        entries["scalar_steps"] * float(rates.scalar_step_cycles), busy.astype(float), latency.astype(float), traffic
    )


def _vector(log: Log, rates: Rates) -> Cycles:
    entries, names = log.entries, [origin.name.removesuffix("_sync") for origin, _ in log.calls]
    per_repeat = np.array([rates.cycles_per_repeat.get(name, 1) for name in names])[entries["call"]]
    per_cycle = np.array([rates.elements_per_cycle.get(name, np.inf) for name in names])[entries["call"]]
    repeats = np.where(entries["rounds"], entries["rounds"], np.ceil(entries["bytes"] / REPEAT_BYTES))
    lanes = 8 * REPEAT_BYTES / np.where(entries["lane_bits"], entries["lane_bits"], 32)
    passes = np.where(entries["is_high_level"], rates.high_level_passes, 1)
    cycles: Cycles = passes * (rates.vector_start_cycles + repeats * np.maximum(per_repeat, lanes / per_cycle))
    return cycles


def _product(entries: NDArray[Any], rates: Rates) -> Cycles:
    cycles: Cycles = entries["rounds"] * np.where(entries["lane_bits"] == 32, rates.float_fractal_cycles, 1.0)
    return cycles + rates.cube_start_cycles


def _copy(entries: NDArray[Any], traffic: NDArray[np.int64], rates: Rates) -> Cycles:
    speeds = rates.bytes_per_cycle
    by_route = np.array([[speeds.get(route_name(one, other), speeds["other"]) for other in Memory] for one in Memory])
    moving = np.maximum(entries["bytes"], traffic) / by_route[entries["source"], entries["destination"]]
    cycles: Cycles = np.maximum(moving, entries["pieces"] * rates.piece_cycles * (traffic > 0))
    return np.where(traffic > 0, np.maximum(cycles, rates.copy_start_cycles), cycles + rates.copy_start_cycles)
