"""What streams wait for, other than a recording of an event: notifies, and values in memory."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from foothill import system
from foothill.checks.clocks import Moment, Timeline
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings.finding import Finding
from foothill.findings.rules import Level
from foothill.findings.site import Site
from foothill.runtime.access import Access, declare, judge_on_device
from foothill.runtime.lane import Lane, Task
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.thread import Thread

VALUE_BYTES = 8


class Signal:
    """A counter in the hardware. Whoever sees it follows all who changed it."""

    def __init__(self) -> None:
        self.value = 0
        self.moments: dict[Timeline, Moment] = {}

    def clear(self) -> None:
        self.value = 0
        self.moments.clear()


class Change(Task):
    def __init__(self, site: Site, signal: Signal, change: Callable[[int], int]) -> None:
        super().__init__(site)
        self.provides = self._signal = signal
        self._change = change

    def run(self, lane: Lane) -> None:
        self._signal.value = self._change(self._signal.value)
        self._signal.moments[lane.timeline] = lane.timeline.now()


class Clear(Task):
    def __init__(self, site: Site, signal: Signal) -> None:
        super().__init__(site)
        self._signal = signal

    def run(self, lane: Lane) -> None:
        self._signal.clear()


class AwaitSignal(Task):
    def __init__(
        self, site: Site, signal: Signal, test: Callable[[int], object], *, clears: bool, timeout: float | None
    ) -> None:
        super().__init__(site)
        self.awaits = self._signal = signal
        self.timeout = timeout
        self._test = test
        self._clears = clears

    def ready(self) -> bool:
        return bool(self._test(self._signal.value))

    def run(self, lane: Lane) -> None:
        for moment in self._signal.moments.values():
            lane.timeline.acquire(moment)
        if self._clears:
            self._signal.clear()


class Cell:
    """An integer in device memory that a task reads or writes by itself."""

    def __init__(self, thread: Thread, address: int, size: int, *, writes: bool = False) -> None:
        if address % size:
            raise AclError(Status.RT_PARAM_INVALID, f"{address:#x} is not aligned to {size} bytes")
        self.access = declare(thread.process, thread.site, Extent(address, size), writes=writes)
        if (finding := judge_on_device(self.access)) and finding.level is Level.ERROR:
            thread.process.report(finding)
            raise AclError(Status.RT_PARAM_INVALID, finding.title, rule=None)
        self.bytes = system.view(address, size)

    def read(self, *, signed: bool = False) -> int:
        return int.from_bytes(self.bytes, sys.byteorder, signed=signed)


class WriteValue(Task):
    signals = True

    def __init__(self, thread: Thread, address: int, value: int) -> None:
        self._cell = Cell(thread, address, VALUE_BYTES, writes=True)
        super().__init__(thread.site, [self._cell.access])
        self.provides = address
        self._value = value

    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def run(self, lane: Lane) -> None:
        self._cell.bytes[:] = self._value.to_bytes(VALUE_BYTES, sys.byteorder)
        lane.process.machine.memory.written.mark(self._cell.access.extent)


class AwaitValue(Task):
    """It declares no access: it must not keep the writer from its turn, and cannot race it."""

    def __init__(self, thread: Thread, address: int, test: Callable[[int], object]) -> None:
        super().__init__(thread.site)
        self._cell = Cell(thread, address, VALUE_BYTES)
        self.awaits = address
        self._test = test
        self._seen = False  # a value that comes and goes still releases the stream

    def ready(self) -> bool:
        self._seen = self._seen or bool(self._test(self._cell.read()))
        return self._seen

    def run(self, lane: Lane) -> None:
        self._seen = False
        lane.order.see_writes(lane.timeline, self._cell.access)
