"""Conditional nodes: IF, WHILE and SWITCH, and the device integers that steer them."""

import sys
from collections.abc import Iterator
from enum import IntEnum

from foothill import system
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.access import Access
from foothill.runtime.graph import Graph
from foothill.runtime.lane import Lane, Task
from foothill.runtime.replay import Replay
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

MAX_DEPTH = 64  # of conditionals within conditionals; a limit of ours
MAX_CASES = 65536  # likewise
_CELL_BYTES = 8


class Condition(Resource):
    """A device integer that steers one conditional node."""

    noun = "condition handle"

    def __init__(self, thread: Thread, graph: Graph, default: int | None) -> None:
        """A `default` is written over the value at each launch of the outermost graph."""
        if graph.capture is None or not graph.capture.open:
            help = "create the handle between aclmdlRICaptureBegin and aclmdlRICaptureEnd"
            raise AclError(Status.RT_PARAM_INVALID, "the graph is not being captured", help=help)
        process = thread.process
        self.cell = process.memory.allocate(graph.context.device, _CELL_BYTES, _CELL_BYTES, thread.site)
        super().__init__(process.handles, thread.site)
        self.graph = graph
        self.default = default
        self.used = False
        self.extent = Extent(self.cell.address, _CELL_BYTES)
        self._bytes = system.view(self.cell.address, _CELL_BYTES)
        process.machine.memory.written.mark(self.extent)
        graph.on_launch.append(self.assign_default)
        graph.on_destroy.append(self._release)

    @property
    def value(self) -> int:
        return int.from_bytes(self._bytes, sys.byteorder)

    def assign_default(self, thread: Thread) -> None:
        """The card does this with a blocking copy at the time of the launch call, not in stream order."""
        if self.default is None:
            return
        with thread.process.machine.scheduler.turn([self.cell]):
            if self.cell.last_eager_write is not None:
                thread.process.report(self._overwritten(self.cell.last_eager_write, thread.site))
            self.cell.last_eager_write = None
            self._bytes[:] = self.default.to_bytes(_CELL_BYTES, sys.byteorder)

    def _release(self, site: Site) -> None:
        self.destroy(site)
        self.graph.context.process.memory.free(self.cell, site)

    def _overwritten(self, write: Site, launch: Site) -> Finding:
        return Finding(
            rules.CONDITION_OVERWRITTEN,
            "the graph never sees this condition value: its launch writes the default over it",
            Label.at(write, f"sets the condition to {self.value}"),
            (
                Label.at(self.created_at, "created with ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT"),
                Label.at(launch, f"sets it to the default, {self.default}"),
            ),
        )


class Branching(IntEnum):
    IF = 0
    WHILE = 1
    SWITCH = 2


_BODY_COUNTS = {Branching.IF: range(1, 3), Branching.WHILE: range(1, 2), Branching.SWITCH: range(1, MAX_CASES + 1)}


class Conditional(Task):
    def __init__(self, site: Site, graph: Graph, condition: Condition, kind: Branching, body_count: int) -> None:
        counts = _BODY_COUNTS[kind]
        for broken, message in (
            (condition.used, "the condition handle already steers another node"),
            (condition.graph is not graph, "the condition handle belongs to another graph"),
            (body_count not in counts, f"{kind.name} takes {counts[0]} to {counts[-1]} bodies, not {body_count}"),
            (graph.depth >= MAX_DEPTH, f"Foothill nests conditionals at most {MAX_DEPTH} deep"),
        ):
            if broken:
                raise AclError(Status.RT_PARAM_INVALID, message)
        super().__init__(site, [Access(site, condition.extent, False, condition.cell)])
        condition.used = True
        self.bodies = [Graph(graph.context, site, graph) for _ in range(body_count)]
        self._condition = condition
        self.kind = kind

    def parts(self) -> Iterator[Task]:
        yield self
        for body in self.bodies:
            yield from body.tasks()

    def run(self, lane: Lane) -> None:
        assert lane.replay
        launch, value = lane.replay.launch, self._condition.value
        if self.kind is not Branching.WHILE:
            index = value if self.kind is Branching.SWITCH else int(value == 0)
            if index < len(self.bodies):
                Replay(self.bodies[index], launch, lane).run()
            return
        while self._condition.value:
            Replay(self.bodies[0], launch, lane).run()
            lane.breathe()
            lane.observe(self.accesses[0])
