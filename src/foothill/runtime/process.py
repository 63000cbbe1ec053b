"""A client process, as the runtime sees it."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from foothill import system
from foothill.errors import AclError
from foothill.findings.finding import Finding
from foothill.findings.reporter import Reporter
from foothill.findings.site import Site
from foothill.runtime.client import HostMemory, Services
from foothill.runtime.collector import Collector, Collectors
from foothill.runtime.devices import VisibleDevices
from foothill.runtime.guards import PinnedGuards
from foothill.runtime.holdings import Holdings
from foothill.runtime.lane import Lane, Task
from foothill.runtime.machine import Machine
from foothill.runtime.memory import Allocation
from foothill.runtime.order import Order
from foothill.runtime.parts import Extensible
from foothill.runtime.resource import Handles
from foothill.runtime.stream import Stream


class Process(Extensible):
    _ids = itertools.count(1)

    def __init__(self, machine: Machine, pid: int, host: HostMemory, services: Services, reporter: Reporter) -> None:
        self.id = next(self._ids)  # unlike the pid, never used again
        self.machine = machine
        self.pid = pid
        self.lineage = system.lineage(pid)
        self.host = host
        self.services = services
        self.reporter = reporter
        self.handles = Handles()
        self.memory = Holdings(machine, self.id)
        self.devices = VisibleDevices(self)
        self.init_count = 0
        self.init_config: bytes | None = None
        self.finalized = False
        self.gone = False
        self.invoked: list[int] = []  # its functions that are running at our request
        self.retired: set[int] = set()  # and those that can no longer run
        self.may_have_overflowed = False  # something has computed on a stream that checks for it
        self.on_fault: list[Callable[[Stream, Task, AclError], None]] = []  # called before a sync can return it
        self.on_close: list[Callable[[], None]] = []  # for what the process shares with others
        self.lane = Lane(self, machine.part(Order).host)  # for what the host does itself
        self.pinned_guards = PinnedGuards(self)
        self.memory.on_free.append(self._check_free)

    @property
    def audience(self) -> Collector | Reporter:
        """Who gets its findings. Processes may share one."""
        return self.machine.part(Collectors).of(self) or self.reporter

    def report(self, finding: Finding) -> None:
        finding = self.reporter.judged(finding)
        (self.reporter if finding.suppression else self.audience).report(finding)

    def _check_free(self, allocation: Allocation, site: Site) -> None:
        for finding in () if self.gone else self.lane.order.freed_in_use(allocation, site):
            self.report(finding)

    def close(self) -> None:
        """Drops the process's work and frees what it held."""
        self.gone = True
        streams = self.handles.live(Stream)
        for stream in streams:
            stream.lane.interrupt()
        self.machine.scheduler.wake()
        self.machine.scheduler.wait_until(lambda: all(stream.idle for stream in streams))
        for stream in streams:  # another process may go on with what these wrote
            self.lane.timeline.acquire(stream.lane.timeline.now())
        for release in self.on_close:
            release()
        self.memory.free_all(Site())
