"""Watches the host's own accesses: to pinned memory that a stream still uses, and to device memory.

The client protects the pages that an unsynchronized task covers. On a fault we check the exact byte.
"""

from __future__ import annotations

import mmap
import re
from collections import OrderedDict
from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from foothill import address_space
from foothill.checks.clocks import Timeline
from foothill.checks.extent import Extent
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.rounding import pieces
from foothill.runtime.access import Access
from foothill.runtime.debugging import Debugging
from foothill.runtime.memory import Allocation
from foothill.runtime.order import host_race
from foothill.runtime.stream import Job, Stream

if TYPE_CHECKING:
    from foothill.runtime.process import Process
    from foothill.runtime.thread import Thread

_PAGE = mmap.PAGESIZE
_PROTECTIONS = (mmap.PROT_READ | mmap.PROT_WRITE, mmap.PROT_READ, 0)  # by level: free, being read, being written
_AT_LEAST = [bytes(max(level, each) for each in range(256)) for level in range(3)]
_STEP_BUDGET = 20_000  # harmless faults that are stepped over, before a page is let go at its first
_RUNS = re.compile(rb"\0+|\x01+|\x02+")


class Verdict(IntEnum):
    """What the client's handler does next. sdk/client/faults.cpp has the same values."""

    CRASH = 0
    RETRY = 1
    STEP = 2  # over one instruction with the page open; the bits above give its protection afterwards


class _Guard(NamedTuple):
    access: Access
    job: Job


class _Watch:
    """The guards of one allocation, and the level of protection of each of its pages."""

    def __init__(self, allocation: Allocation) -> None:
        self.allocation = allocation
        self.levels = bytearray(pieces(allocation.capacity, _PAGE))
        self._guards: dict[Stream, OrderedDict[tuple[Extent, bool], _Guard]] = {}  # the oldest first

    def __iter__(self) -> Iterator[_Guard]:
        return (guard for guards in self._guards.values() for guard in guards.values())

    def __bool__(self) -> bool:
        return bool(self._guards)

    def add(self, thread: Thread, stream: Stream, guard: _Guard) -> None:
        """It replaces an earlier guard of the stream on the same bytes."""
        guards, key = self._guards.setdefault(stream, OrderedDict()), (guard.access.extent, guard.access.writes)
        guards[key] = guard
        guards.move_to_end(key)
        pages = self._pages(guard)
        self._protect(thread, pages.start, self.levels[pages].translate(_AT_LEAST[1 + guard.access.writes]))

    def over(self, host: Timeline) -> Iterator[_Guard]:
        """Those that the host has waited for. Only within one job, a graph's, can they end out of order."""
        for guards in self._guards.values():
            last = None
            for guard in guards.values():
                if last not in (None, guard.job):
                    break
                moment = guard.job.task.passed(guard.access) or guard.job.finished
                if moment and host.follows(moment):
                    yield guard
                else:
                    last = guard.job

    def drop(self, thread: Thread, dropped: list[_Guard]) -> None:
        for stream, guards in list(self._guards.items()):
            for guard in dropped:
                if guards.get(key := (guard.access.extent, guard.access.writes)) is guard:
                    del guards[key]
            if not guards:
                del self._guards[stream]
        spans = list(map(self._pages, dropped))
        first, end = min(span.start for span in spans), max(span.stop for span in spans)
        levels = bytearray(end - first)
        for guard in self:
            pages = self._pages(guard)
            part = slice(max(0, pages.start - first), max(0, pages.stop - first))
            levels[part] = levels[part].translate(_AT_LEAST[1 + guard.access.writes])
        self._protect(thread, first, levels)

    def _pages(self, guard: _Guard) -> slice:
        extent, base = guard.access.extent, self.allocation.address
        return slice(max(0, extent.start - base) // _PAGE, min(len(self.levels), -((base - extent.end) // _PAGE)))

    def _protect(self, thread: Thread, first: int, levels: bytearray) -> None:
        pages = slice(first, first + len(levels))
        if self.levels[pages] != levels:
            self.levels[pages] = levels
            for run in _RUNS.finditer(levels):
                start, size = self.allocation.address + (first + run.start()) * _PAGE, len(run[0]) * _PAGE
                thread.invoke(thread.process.services.protect, start, size, _PROTECTIONS[run[0][0]])


class PinnedGuards:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._watches: dict[Allocation, _Watch] = {}
        self._steps = 0
        self._frees = 0
        self._relaxed_at = 0, 0
        process.memory.on_free.append(self._count_free)

    def _count_free(self, allocation: Allocation, site: Site) -> None:
        self._frees += allocation in self._watches

    def add(self, thread: Thread, stream: Stream, job: Job) -> None:
        if not any(allocation.address in address_space.PINNED for allocation in job.task.allocations):
            return
        for access in [access for part in job.task.parts() if not part.signals for access in part.accesses]:
            allocation = access.allocation
            if allocation and allocation.address in address_space.PINNED and not allocation.freed_at:
                if allocation not in self._watches:
                    self._watches[allocation] = _Watch(allocation)
                self._watches[allocation].add(thread, stream, _Guard(access, job))

    def relax_if_stale(self, thread: Thread) -> None:
        """At the end of each call: a free, or another process's wait, may have ended a guard."""
        if self._watches and self._relaxed_at != (self._process.lane.timeline.now().time, self._frees):
            self.relax(thread)

    def relax(self, thread: Thread) -> None:
        """Lets go of what the host has waited for, or freed."""
        host = self._process.lane.timeline
        self._relaxed_at = host.now().time, self._frees
        for allocation, watch in list(self._watches.items()):
            self._drop(thread, watch, list(watch if allocation.freed_at else watch.over(host)))

    def on_fault(self, thread: Thread, address: int, writes: bool) -> int:
        allocation = self._process.machine.memory.near(address)
        if address not in address_space.PINNED:
            self._process.report(_device_access(thread, allocation, address, writes))
            return Verdict.CRASH
        self.relax(thread)
        if allocation and (watch := self._watches.get(allocation)):
            byte = Extent(address, 1)
            if hits := [each for each in watch if (writes or each.access.writes) and each.access.extent.overlaps(byte)]:
                self._judge(thread, Access(thread.site, byte, writes, allocation), watch, hits)
                return Verdict.RETRY
            self._steps += 1
            page = (address - allocation.address) // _PAGE
            can_step = not self._process.machine.part(Debugging).under_gdb  # which would take the trap for its own
            if watch.levels[page] and self._steps <= _STEP_BUDGET and can_step:
                return Verdict.STEP | _PROTECTIONS[watch.levels[page]] << 2
            watch.levels[page] = 0
        thread.invoke(self._process.services.protect, address // _PAGE * _PAGE, _PAGE, _PROTECTIONS[0])
        return Verdict.RETRY

    def _judge(self, thread: Thread, touch: Access, watch: _Watch, hits: list[_Guard]) -> None:
        """A task that is still held back may be waiting for this very touch, as for a host function's."""
        # The earlier access takes effect first. A callback cannot wait for that, since it may hold the stream.
        with self._process.machine.scheduler.turn([] if thread.callbacks else [watch.allocation]):
            for access, job in hits:
                if (job.task.passed(access) or job.finished) and not self._process.gone:
                    self._process.report(host_race(touch, access))
            self._process.lane.order.note_touch(touch)
            self._drop(thread, watch, hits)

    def _drop(self, thread: Thread, watch: _Watch, guards: list[_Guard]) -> None:
        if guards:
            watch.drop(thread, guards)
            if not watch and self._watches.get(watch.allocation) is watch:
                del self._watches[watch.allocation]


def _device_access(thread: Thread, allocation: Allocation | None, address: int, writes: bool) -> Finding:
    verb = "writes" if writes else "reads"
    if address not in address_space.DEVICE:
        help = "handles are opaque: pass them only to the functions that take them"
        return Finding(rules.INVALID_HANDLE, f"the host {verb} through a handle", Label.at(thread.site), help=help)
    related = (Label.at(allocation.allocated_at, "allocated on the device here"),) if allocation else ()
    help = "copy the data with aclrtMemcpy, or allocate it with aclrtMallocHost"
    return Finding(
        rules.HOST_DEVICE_ACCESS, f"the host {verb} device memory", Label.at(thread.site), related, help=help
    )
