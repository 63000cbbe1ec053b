"""Watches the host's own accesses: to pinned memory that a stream still uses, and to device memory.

The client protects the pages that an unsynchronized task covers. On a fault we check the exact byte.
"""

from __future__ import annotations

import mmap
import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING

from foothill import address_space
from foothill.checks.extent import Extent
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.access import Access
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
_Key = tuple[Stream, Extent, bool]  # the last is whether the stream writes


class Verdict(IntEnum):
    """What the client's handler does next. sdk/client/faults.cpp has the same values."""

    CRASH = 0
    RETRY = 1
    STEP = 2  # over one instruction with the page open; the bits above give its protection afterwards


@dataclass(eq=False)
class _Watch:
    """The guards of one allocation, and the level of protection of each of its pages."""

    levels: bytearray
    guards: dict[_Key, tuple[Access, Job]] = field(default_factory=dict)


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
                watch = self._watches.setdefault(allocation, _Watch(bytearray(-(-allocation.capacity // _PAGE))))
                watch.guards[stream, access.extent, access.writes] = access, job
                self._protect(thread, allocation, _raised(watch.levels, allocation, [access]))

    def relax_if_stale(self, thread: Thread) -> None:
        """At the end of each call: a free, or another process's wait, may have ended a guard."""
        if self._watches and self._relaxed_at != (self._process.lane.timeline.now().time, self._frees):
            self.relax(thread)

    def relax(self, thread: Thread) -> None:
        """Lets go of what the host has waited for, or freed."""
        self._relaxed_at = self._process.lane.timeline.now().time, self._frees
        for allocation, watch in list(self._watches.items()):
            over = [key for key, guard in watch.guards.items() if allocation.freed_at or self._is_over(*guard)]
            if over:
                self._drop(thread, allocation, over)

    def on_fault(self, thread: Thread, address: int, writes: bool) -> int:
        allocation = self._process.machine.memory.near(address)
        if address not in address_space.PINNED:
            self._process.report(_device_access(thread, allocation, address, writes))
            return Verdict.CRASH
        self.relax(thread)
        watch = self._watches.get(allocation) if allocation else None
        if allocation and watch:
            byte = Extent(address, 1)
            hits = [key for key in watch.guards if (writes or key[2]) and key[1].overlaps(byte)]
            if hits:
                self._judge(
                    thread, Access(thread.site, byte, writes, allocation), {key: watch.guards[key] for key in hits}
                )
                return Verdict.RETRY
            self._steps += 1
            page = (address - allocation.address) // _PAGE
            if watch.levels[page] and self._steps <= _STEP_BUDGET:
                return Verdict.STEP | _PROTECTIONS[watch.levels[page]] << 2
            watch.levels[page] = 0
        thread.invoke(self._process.services.protect, address // _PAGE * _PAGE, _PAGE, _PROTECTIONS[0])
        return Verdict.RETRY

    def _judge(self, thread: Thread, touch: Access, hits: dict[_Key, tuple[Access, Job]]) -> None:
        """A task that is still held back may be waiting for this very touch, as for a host function's."""
        assert touch.allocation
        with self._process.machine.scheduler.turn([touch.allocation]):  # the earlier access takes effect first
            for access, job in hits.values():
                if job.task.passed(access) or job.finished:
                    self._process.report(host_race(touch, access))
            self._process.lane.order.note_touch(touch)
            self._drop(thread, touch.allocation, list(hits))

    def _is_over(self, access: Access, job: Job) -> bool:
        moment = job.task.passed(access) or job.finished
        return moment is not None and self._process.lane.timeline.follows(moment)

    def _drop(self, thread: Thread, allocation: Allocation, keys: list[_Key]) -> None:
        if watch := self._watches.get(allocation):
            for key in keys:
                watch.guards.pop(key, None)
            accesses = [access for access, _ in watch.guards.values()]
            self._protect(thread, allocation, _raised(bytearray(len(watch.levels)), allocation, accesses))

    def _protect(self, thread: Thread, allocation: Allocation, levels: bytearray) -> None:
        watch = self._watches[allocation]
        changed = (int.from_bytes(watch.levels) ^ int.from_bytes(levels)).to_bytes(len(levels))
        watch.levels = levels
        if not watch.guards:
            del self._watches[allocation]
        for span in re.finditer(rb"[^\0]+", changed):
            for run in re.compile(rb"\0+|\x01+|\x02+").finditer(levels, *span.span()):
                start, size = allocation.address + run.start() * _PAGE, len(run[0]) * _PAGE
                thread.invoke(self._process.services.protect, start, size, _PROTECTIONS[run[0][0]])


def _raised(levels: bytearray, allocation: Allocation, accesses: list[Access]) -> bytearray:
    levels = levels.copy()
    for access in accesses:
        extent = access.extent.shifted(-allocation.address)
        pages = slice(max(0, extent.start) // _PAGE, -(-extent.end // _PAGE))
        levels[pages] = levels[pages].translate(_AT_LEAST[1 + access.writes])
    return levels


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
