"""How time and memory follow the size of a program, and what a card costs when it waits."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.growth.probe import cost_of
from benchmarks.measuring import Goal, Row, duration, figure, slower

_ABOUT_TENFOLD = Goal(12)
_ELEMENTS_IN_UNIT = 8 * 4096  # of the load "elements"
_MIB = 1 << 20
_BUSY_LOOP = (sys.executable, "-c", "while True: pass")
_LOADS = {  # the noun and the smaller count
    "elements": ("elements", 128),
    "launches": ("launches", 2000),
    "nodes": ("graph nodes", 2000),
    "allocations": ("live allocations", 2000),
    "streams": ("streams", 190),
}


def growth() -> Iterator[Row]:
    for load, (noun, count) in _LOADS.items():
        small, large = (min(cost_of(load, size) for _ in range(2)) for size in (count, 10 * count))
        amount = count * (_ELEMENTS_IN_UNIT if load == "elements" else 1)
        work, peer = f"{10 * amount:,} {noun}", f"{amount:,}"
        yield slower(f"{work}: time", large.seconds, peer, small.seconds, _ABOUT_TENFOLD.bound)
        yield _memory(f"{work}: memory", large.memory_bytes, peer, small.memory_bytes, _ABOUT_TENFOLD)
        if load == "elements":
            yield _memory(f"{work}: memory", large.memory_bytes, "their data", 10 * amount * 3 * 4, Goal(1.3))


def endurance() -> Iterator[Row]:
    for load, noun in ("launches", "launches"), ("passes", "passes of a WHILE node"):
        small, large = cost_of(load, 100_000), cost_of(load, 1_000_000)
        work = f"A million {noun}, in {duration(large.seconds)}: memory"
        yield _memory(work, large.memory_bytes, "100,000", small.memory_bytes, Goal(1.2))


def waiting() -> Iterator[Row]:
    count, idle_seconds, available = 5000, 5, sorted(os.sched_getaffinity(0))
    free = cost_of("waits", count, idle_seconds=idle_seconds)
    work, used = f"An idle card, in CPU seconds of {idle_seconds}", free.idle_cpu_seconds
    yield Row(work, f"{used:.2f} s", "", used, Goal(0))
    alone = cost_of("waits", count, cpus=available[:1]).seconds / count
    work, peer = "A launch and a wait for it", "confined to one CPU"
    yield slower(work, free.seconds / count, peer, alone, None)
    with contextlib.ExitStack() as stack:
        for cpu in available[1:]:
            hog = stack.enter_context(subprocess.Popen(["taskset", "--cpu-list", str(cpu), *_BUSY_LOOP]))
            stack.callback(hog.kill)
        crowded = cost_of("waits", count).seconds / count
    yield slower("The same while other programs use all CPUs but one", crowded, peer, alone, 1.3)


def _memory(work: str, ours: int, peer: str, theirs: int, goal: Goal) -> Row:
    """Below a mebibyte, a difference is the allocator's noise."""
    ratio = max(ours, _MIB) / max(theirs, _MIB)
    return Row(work, f"{figure(ours / _MIB)} MiB", f"{peer}: {figure(theirs / _MIB)} MiB", ratio, goal)
