"""Tasks, and the lanes that perform them."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from foothill import address_space
from foothill.checks.clocks import Moment, Timeline
from foothill.errors import AclError
from foothill.findings.finding import Finding
from foothill.findings.rules import Level
from foothill.findings.site import Site
from foothill.runtime.access import Access, judge
from foothill.runtime.memory import Allocation
from foothill.runtime.order import Order
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.process import Process
    from foothill.runtime.replay import Replay

_STEPS_PER_PAUSE = 64
_serials = itertools.count()


class Abandoned(Exception):
    """The work is no longer wanted: its client is gone, or its stream was aborted."""


class Task:
    """One piece of work with a snapshot of its arguments. A graph runs the same task many times."""

    fault_status = Status.RT_SYS_DMA  # what a card answers if one of the accesses is refused
    computes = False  # it is a kernel or an operator
    brief = False  # once it is ready, it ends in a moment and waits for nothing
    signals = False  # its writes are flags: a read that sees one follows it, and does not race it
    timeout: float | None = None  # in seconds, for `ready`
    # What the task waits for, and what it brings about, as far as a deadlock is concerned.
    awaits: Hashable = None
    provides: Hashable = None

    def __init__(self, site: Site, accesses: Iterable[Access] = ()) -> None:
        self.site = site
        self.serial = next(_serials)
        self.id = 0  # within its stream, and the thread that submitted it; a stream sets both
        self.thread_id = 0
        self.accesses = tuple(accesses)
        self.allocations: set[Allocation] = {each.allocation for each in self.accesses if each.allocation}

    @property
    def title(self) -> str:
        """What a trace calls it."""
        return self.site.callee

    def parts(self) -> Iterable[Task]:
        """The tasks that this one may perform: itself, or those of a graph."""
        return (self,)

    def passed(self, access: Access) -> Moment | None:
        """When an access of one of the parts took place, if that may be known before the task's end."""
        return None

    def for_launch(self) -> Task:
        """What one launch of a graph runs in place of this task."""
        return self

    def ready(self) -> bool:
        """False while the task waits for another."""
        return True

    def needs(self) -> Iterable[Hashable]:
        """All that it still waits for: what other tasks provide, and host threads that have yet to make a call."""
        return (self.awaits,)

    def judge(self, access: Access) -> Finding | None:
        return judge(access)

    def run(self, lane: Lane) -> None:
        """Does the work. A fault raises AclError, after its finding has been reported."""

    def skip(self) -> None:
        """Called when the task is dropped, so that nothing waits for it in vain."""


class Lane:
    """Performs tasks one after another, for a stream or for the host, and shows them to the checks."""

    def __init__(self, process: Process, timeline: Timeline, queued: Callable[[], Iterable[Task]] = tuple) -> None:
        self.process = process
        self.scheduler = process.machine.scheduler
        self.order = process.machine.part(Order)
        self.timeline = timeline  # a graph swaps it for those of its branches
        self.queued = queued  # the tasks that have not finished
        self.stream_id = 0
        self.output: list[bytes] = []
        self.replay: Replay | None = None  # the innermost graph that is running
        self.on_interrupt: Callable[[], None] | None = None  # set by a task that can take long
        self.checks_overflow = False
        self.dropping = False
        self.deadlocked = False
        self._task: Task | None = None
        self._steps = 0

    @property
    def cancelled(self) -> bool:
        return self.dropping or self.process.gone

    def expect(self, task: Task) -> None:
        """Tells a lane that is being recorded of a task's submission."""

    def await_condition(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        met = self.scheduler.wait_until(lambda: self.cancelled or condition(), timeout)
        if self.cancelled:
            raise Abandoned
        return met

    def await_ready(self, task: Task) -> None:
        if self.cancelled or not task.ready():
            self.await_any([task])

    def await_any(self, tasks: Sequence[Task]) -> Task:
        """The first of the tasks that is ready."""
        if self.cancelled:
            raise Abandoned
        if not any(task.ready() for task in tasks):
            timeout = min((task.timeout for task in tasks if task.timeout), default=None)
            self.order.blocked[self] = tasks
            try:
                self.await_condition(lambda: self.deadlocked or any(task.ready() for task in tasks), timeout)
            finally:
                del self.order.blocked[self]
                self.deadlocked = False
        for task in tasks:
            if task.ready():
                return task
        raise AclError(Status.RT_WAIT_TIMEOUT, f"{tasks[0].site.callee} waited in vain", rule=None)

    def perform(self, task: Task) -> None:
        for access in task.accesses:
            if finding := task.judge(access):
                self.process.report(finding)
                if finding.level is Level.ERROR:
                    raise AclError(task.fault_status, finding.title, rule=None)
        self._task = task
        self.process.may_have_overflowed |= task.computes and self.checks_overflow
        self.timeline.step()
        for access in task.accesses:
            self.observe(access)
        mirrors = [allocation.mirror for allocation in task.allocations if allocation.mirror]
        for mirror in mirrors:
            mirror.before_task()
        try:
            task.run(self)
        finally:
            for mirror in mirrors:
                mirror.after_task()

    def observe(self, access: Access) -> None:
        """Notes an access that takes place."""
        replay = self.replay
        if access.writes and access.allocation:
            access.allocation.last_eager_write = None if replay else access.site
        signals = self._task is not None and self._task.signals
        if replay and access.extent.start in address_space.PINNED:
            replay.launch.moments[access] = self.timeline.now()
        for piece in access.pieces():
            for finding in self.order.access(self.timeline, piece, signals, replay.launch.site if replay else None):
                self.process.report(finding)

    def breathe(self) -> None:
        """For loops: lets other streams see what happened, and the host end the loop."""
        self.scheduler.wake()
        self._steps += 1
        if self._steps % _STEPS_PER_PAUSE == 0:
            with self.scheduler.unlocked():
                time.sleep(0)
        if self.cancelled:
            raise Abandoned

    def interrupt(self) -> None:
        if self.on_interrupt:
            self.on_interrupt()
