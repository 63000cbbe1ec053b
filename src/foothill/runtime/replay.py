"""One run of a graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foothill.checks.clocks import Moment
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.site import Site
from foothill.runtime.access import Access
from foothill.runtime.event import Record
from foothill.runtime.lane import Abandoned, Lane, Task
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.graph import Branch, Graph


class Launch(Task):
    def __init__(self, site: Site, graph: Graph) -> None:
        super().__init__(site)
        self.aborted = False
        self.moments: dict[Access, Moment] = {}  # of its accesses to pinned memory
        self._lane: Lane | None = None
        self.graph = graph
        self.stand_ins: dict[Task, Task] = {}
        for task in graph.tasks():
            self.allocations |= task.allocations
            if (stand_in := task.for_launch()) is not task:
                self.stand_ins[task] = stand_in

    def parts(self) -> Iterator[Task]:
        return (self.stand_ins.get(task, task) for task in self.graph.tasks())

    def passed(self, access: Access) -> Moment | None:
        return self.moments.get(access)

    def abort(self) -> None:
        self.aborted = True
        if self._lane:
            self._lane.dropping = True
            self._lane.interrupt()

    def ready(self) -> bool:
        return next(iter(self.graph.launches)) is self  # a graph runs once at a time

    def run(self, lane: Lane) -> None:
        self._lane = lane
        lane.dropping |= self.aborted
        try:
            Replay(self.graph, self, lane).run()
        except Abandoned:
            if self.aborted:
                raise AclError(Status.RT_MODEL_ABORT_NORMAL, "the graph was aborted", rule=None) from None
            raise
        except AclError as error:
            error.status = Status.RT_MODEL_EXECUTE
            raise
        finally:
            self.skip()

    def skip(self) -> None:
        self.graph.launches.pop(self, None)
        for stand_in in self.stand_ins.values():
            stand_in.skip()


class Replay:
    """Runs the branches one task at a time, each on a timeline of its own, so that forks can be seen to race."""

    def __init__(self, graph: Graph, launch: Launch, lane: Lane) -> None:
        self.launch = launch
        self.ended = not graph.built  # a built graph must reach its end task
        self._graph = graph
        self._lane = lane
        self._cursors: dict[Branch, int] = {}  # the next task of each branch that is active
        self._again: set[Branch] = set()
        self.current: Branch | None = None

    def run(self) -> None:
        lane, branches = self._lane, self._graph.branches
        outer, timeline = lane.replay, lane.timeline
        for branch in branches:
            for task in branch.tasks if len(branches) > 1 else ():
                if isinstance(task, Record):
                    task.mark.reached_ns = task.mark.moment = None
            if branch.starts_at_launch:
                self.activate(branch)
        lane.replay = self
        try:
            while self._step():
                lane.breathe()
        finally:
            lane.replay, lane.timeline = outer, timeline
            for branch in branches:
                timeline.acquire(branch.timeline.now())
            for branch in branches:  # whoever waits for one of them has waited for the whole run
                branch.timeline.acquire(timeline.now())
        if not self.ended:
            message = "the graph never ends: its active streams finish without reaching aclmdlRIEndTask"
            help = "activate the stream that holds the end task, on every path"
            raise AclError(Status.RT_MODEL_EXECUTE, message, rule=rules.DEADLOCK, help=help)

    def activate(self, branch: Branch, position: int = 0) -> None:
        """Starts a branch, after all that the current one has done."""
        branch.timeline.acquire(self._lane.timeline.now())
        if branch in self._cursors:
            self._again.add(branch)
        else:
            self._cursors[branch] = position

    def stop_current(self) -> None:
        assert self.current
        del self._cursors[self.current]

    def _step(self) -> bool:
        heads = {}
        for branch, position in list(self._cursors.items()):
            if position >= len(branch.tasks) and branch in self._again:
                self._again.remove(branch)
                position = self._cursors[branch] = 0
            if position < len(branch.tasks):
                task = branch.tasks[position]
                heads[self.launch.stand_ins.get(task, task)] = branch
            else:
                del self._cursors[branch]
        if not heads or (self._graph.built and self.ended and not any(task.ready() for task in heads)):
            return False
        task = self._lane.await_any(list(heads))
        self.current = branch = heads[task]
        self._cursors[branch] = self._cursors.pop(branch) + 1  # to the back, so that each branch gets its turn
        self._lane.timeline = branch.timeline
        self._lane.perform(task)
        return True
