"""Graphs: captured tasks, conditional nodes, and their replay."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

from foothill import system
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.access import Access
from foothill.runtime.lane import Lane, Task
from foothill.runtime.memory import Allocation
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.capture import Capture
    from foothill.runtime.context import Context
    from foothill.runtime.thread import Thread

MAX_DEPTH = 64  # of conditionals within conditionals; a limit of ours
MAX_CASES = 65536  # likewise
_CELL_BYTES = 8
_DESTROY_WAIT_SECONDS = 10.0
_PASSES_PER_PAUSE = 64


class Graph(Resource):
    noun = "graph"

    def __init__(self, context: Context, site: Site, parent: Graph | None = None) -> None:
        super().__init__(context.process.handles, site)
        self.context = context
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.capture: Capture | None = None
        self.tasks: list[Task] = []  # in the order of capture, which respects every wait among them
        self.conditions: list[Condition] = []
        self.bodies: list[Graph] = []
        self.launches: dict[Launch, None] = {}  # unfinished ones, oldest first
        self._allocations: set[Allocation] = set()
        (parent.bodies.append if parent else context.graphs.setdefault)(self)

    @property
    def is_ready(self) -> bool:
        return self.capture is not None and not self.capture.open and not self.capture.invalidated

    def add(self, task: Task) -> None:
        self.tasks.append(task)
        self._allocations |= task.allocations

    def family(self) -> Iterator[Graph]:
        """This graph and the bodies within it, at any depth."""
        yield self
        for body in self.bodies:
            yield from body.family()

    def launch(self, thread: Thread, stream: Stream) -> None:
        stream.refuse_if_capturing()
        self._require_finished_root("launched")
        launch = Launch(thread.site, self)
        for graph in self.family():
            launch.allocations |= graph._allocations
            for condition in graph.conditions:
                condition.assign_default(thread)
        self.launches[launch] = None
        stream.submit(thread, launch)

    def replay(self, lane: Lane) -> None:
        for task in self.tasks:
            lane.await_condition(task.ready)
            lane.perform(task)

    def close(self, thread: Thread) -> None:
        self._require_finished_root("destroyed")
        if not thread.wait_until(lambda: not self.launches, _DESTROY_WAIT_SECONDS):
            help = "synchronize the stream that runs it first"
            raise AclError(Status.RT_MODEL_RUNNING, "the graph is still running", help=help)
        self.destroy(thread.site)

    def destroy(self, site: Site) -> None:
        super().destroy(site)
        self.context.graphs.pop(self, None)
        for body in self.bodies:
            if body.capture:
                body.capture.abandon(site)
            body.destroy(site)
        for condition in self.conditions:
            condition.destroy(site)
            self.context.process.memory.free(condition.cell, site)

    def _require_finished_root(self, verb: str) -> None:
        if self.parent is not None:
            message = f"the body of a conditional cannot be {verb} by itself"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="pass the outermost graph")
        if self.capture and self.capture.open:
            raise self.capture.refusal(Status.RT_MODEL_CAPTURED, "the graph is still being captured")


class Launch(Task):
    def __init__(self, site: Site, graph: Graph) -> None:
        super().__init__(site)
        self._graph = graph

    def ready(self) -> bool:
        return next(iter(self._graph.launches)) is self  # a graph runs once at a time

    def run(self, lane: Lane) -> None:
        lane.in_graph = True
        try:
            self._graph.replay(lane)
        except AclError as error:
            error.status = Status.RT_MODEL_EXECUTE
            raise
        finally:
            lane.in_graph = False
            self.skip()

    def skip(self) -> None:
        self._graph.launches.pop(self, None)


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
        graph.conditions.append(self)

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
        self._kind = kind

    def run(self, lane: Lane) -> None:
        if self._kind is Branching.WHILE:
            self._loop(lane)
            return
        value = self._condition.value
        index = value if self._kind is Branching.SWITCH else int(value == 0)
        if index < len(self.bodies):
            self.bodies[index].replay(lane)

    def _loop(self, lane: Lane) -> None:
        passes = 0
        while self._condition.value:
            self.bodies[0].replay(lane)
            passes += 1
            if passes % _PASSES_PER_PAUSE == 0:  # the host may want to end the loop, or have died
                with lane.scheduler.unlocked():
                    time.sleep(0)
                lane.await_condition(self.ready)
