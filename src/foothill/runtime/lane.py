"""Tasks, and the lanes that perform them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.findings.finding import Finding
from foothill.findings.rules import Level
from foothill.findings.site import Site
from foothill.runtime.access import Access, judge
from foothill.runtime.memory import Allocation
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.process import Process


class Abandoned(Exception):
    """The client is gone, and with it the point of going on."""


class Task:
    """One piece of work with a snapshot of its arguments. A graph runs the same task many times."""

    fault_status = Status.RT_SYS_DMA  # what a card answers if one of the accesses is refused

    def __init__(self, site: Site, accesses: Iterable[Access] = ()) -> None:
        self.site = site
        self.id = 0  # within its stream, and the thread that submitted it; a stream sets both
        self.thread_id = 0
        self.accesses = tuple(accesses)
        self.allocations: set[Allocation] = {each.allocation for each in self.accesses if each.allocation}

    def ready(self) -> bool:
        """False while the task waits for another."""
        return True

    def judge(self, access: Access) -> Finding | None:
        return judge(access)

    def run(self, lane: Lane) -> None:
        """Does the work. A fault raises AclError, after its finding has been reported."""

    def skip(self) -> None:
        """Called in place of `run` when the task is dropped."""


class Lane:
    """Performs tasks one after another, for a stream or for the host, and shows them to the checks."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.scheduler = process.machine.scheduler
        self.output: list[bytes] = []
        self.in_graph = False
        self.on_interrupt: Callable[[], None] | None = None  # set by a task that can take long

    def await_condition(self, condition: Callable[[], object]) -> None:
        self.scheduler.wait_until(lambda: self.process.gone or condition())
        if self.process.gone:
            raise Abandoned

    def perform(self, task: Task) -> None:
        for access in task.accesses:
            if finding := task.judge(access):
                self.process.report(finding)
                if finding.level is Level.ERROR:
                    raise AclError(task.fault_status, finding.title, rule=None)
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
        if access.writes and access.allocation:
            access.allocation.last_eager_write = None if self.in_graph else access.site

    def interrupt(self) -> None:
        if self.on_interrupt:
            self.on_interrupt()
