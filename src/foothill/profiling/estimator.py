"""From the engine's log of a launch to its estimate."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from foothill import chips
from foothill.chips import Chip, rates
from foothill.engine import diagnoses
from foothill.engine.hardware import Memory, Pipe
from foothill.engine.log import Log
from foothill.findings import generated
from foothill.findings.location import Location
from foothill.findings.site import locate_all
from foothill.profiling import advice
from foothill.profiling.costs import Costs, Cycles, costs_of, route_name
from foothill.profiling.estimate import Buffer, Call, Estimate, Schedule
from foothill.profiling.memory_system import MemorySystem
from foothill.profiling.scheduling import Times, schedule


def estimate(
    log: Log,
    chip: Chip,
    kernel: str,
    blocks: int,
    launched_at: Location,
    image_of: Callable[[bool], str],
) -> Estimate:
    """`image_of` gives the kernel's image for cube cores, or for the others."""
    figures = rates.of(chip.arch, chip.name)
    costs = costs_of(log, figures)
    memory = MemorySystem(log, costs, chip, figures)
    times = schedule(log, costs, memory)
    places = locate_all([diagnoses.site_of(origin, on_cube, image_of) for origin, on_cube in log.calls])
    calls = tuple(
        Call(origin.name or "scalar access", generated.original(place))
        for (origin, _), place in zip(log.calls, places, strict=True)
    )
    start = figures.start_microseconds + figures.start_microseconds_per_core * len(log.cores)
    length = float(times.done.max(initial=0))
    microseconds = start + length / chip.megahertz
    busy = _busy_cycles(log, costs, times) / (microseconds * chip.megahertz)
    kinds = [_kind(core.on_cube, chip) for core in log.cores]
    case = advice.Case(log, costs, times, calls, chip, blocks, launched_at, length, memory.memory_cycles)
    return Estimate(
        kernel,
        blocks,
        microseconds,
        used_cores={kind: kinds.count(kind) for kind in kinds},
        busy=_busy_shares(log, busy),
        bounding_pipe=_pipe_name(log, *divmod(int(busy.argmax()), Pipe.ALL)) if busy.any() else "",
        moved_bytes=_moved_bytes(log),
        peak_bytes=_peak_bytes(log),
        buffers=tuple(_buffers(log, calls)),
        advice=advice.advise(case),
        caveats=tuple(_caveats(log, chip, figures.checked_on)),
        schedule=_schedule(log, times, kinds, calls, start, chip.megahertz),
    )


def _kind(on_cube: bool, chip: Chip) -> str:
    return "cube" if on_cube or not chips.ARCHITECTURES[chip.arch].split_cores else "vector"


def _busy_cycles(log: Log, costs: Costs, times: Times) -> Cycles:
    """By core and pipe."""
    tracks, count = times.core.astype(int) * Pipe.ALL + log.entries["pipe"], len(log.cores)
    busy = np.bincount(tracks, times.end - times.start, count * Pipe.ALL).astype(float).reshape(count, Pipe.ALL)
    busy[:, Pipe.S] += np.bincount(times.core, costs.issue, count)
    return busy


def _pipe_name(log: Log, core: int, pipe: int) -> str:
    mixed = log.cores[0].on_cube != log.cores[-1].on_cube
    return ("cube " if log.cores[core].on_cube else "vector ") * mixed + Pipe(pipe).name


def _busy_shares(log: Log, busy: Cycles) -> dict[str, float]:
    """As in the vendor's profiler, each is the mean of the cores of its kind."""
    kinds = [core.on_cube for core in log.cores]
    return {
        _pipe_name(log, kinds.index(kind), pipe): share
        for kind in dict.fromkeys(kinds)
        for pipe, share in enumerate(busy[np.equal(kinds, kind)].mean(0).tolist())
        if share
    }


def _moved_bytes(log: Log) -> dict[str, int]:
    copies = log.entries[~np.isin(log.entries["pipe"], (Pipe.S, Pipe.V, Pipe.M))]
    sums = np.bincount(copies["source"].astype(int) * len(Memory) + copies["destination"], copies["bytes"])
    routes = (divmod(route, len(Memory)) for route in np.flatnonzero(sums).tolist())
    return {
        route_name(*route): int(sums[route[0] * len(Memory) + route[1]]) for route in routes if Memory.MAX not in route
    }


def _peak_bytes(log: Log) -> dict[str, int]:
    peaks = np.max([core.reach for core in log.cores], axis=0).tolist()
    for buffer in log.buffers:
        peaks[buffer.memory] = max(peaks[buffer.memory], buffer.end)
    return {Memory(memory).name: peak for memory, peak in enumerate(peaks) if peak and memory != Memory.GM}


def _buffers(log: Log, calls: Sequence[Call]) -> Iterator[Buffer]:
    for buffer in sorted(log.buffers):
        name, location = calls[buffer.call]
        is_alone = name == "InitBuffer" and location.text.count(name) == 1  # calls on one line cannot be told apart
        given = location.arguments[0] if is_alone and location.arguments else ""
        yield Buffer(Memory(buffer.memory).name, buffer.start, buffer.end, buffer.name or given, location)


def _caveats(log: Log, chip: Chip, checked_on: Sequence[str]) -> Iterator[str]:
    if cut := [core for core in log.cores if core.cut_short]:
        yield f"only the first {cut[0].entries:,} instructions of a core were recorded, so the time is too short"
    if any(core.ran_threads for core in log.cores):
        yield "SIMT threads have no cost here, so the time is too short"
    if log.entries["is_high_level"].any():
        yield "the cost of high-level functions is only rough"
    if chip.name not in checked_on:
        yield f"the model was not compared with times from {chip.name}"


def _schedule(
    log: Log, times: Times, kinds: list[str], calls: tuple[Call, ...], start: float, megahertz: int
) -> Schedule:
    entries = log.entries
    return Schedule(
        tuple(f"{kind} {number - kinds.index(kind)}" for number, kind in enumerate(kinds)),
        calls,
        times.core,
        entries["pipe"].copy(),
        entries["call"].copy(),
        entries["block"].copy(),
        start + times.start / megahertz,
        start + times.end / megahertz,
        entries["bytes"].copy(),
        times.waited_for,
        tuple({tuple(entries["call"][list(race)]): race for race in reversed(log.races.tolist())}.values()),
    )
