"""Graphs: tasks that were captured, or recorded on persistent streams, to be launched as one."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from foothill.checks.clocks import Timeline
from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.runtime.lane import Task
from foothill.runtime.replay import Launch
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream, StreamFlag
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.capture import Capture
    from foothill.runtime.context import Context
    from foothill.runtime.thread import Thread

_DESTROY_WAIT_SECONDS = 10.0


@dataclass(eq=False)
class Branch:
    """The tasks of one of a graph's streams."""

    graph: Graph
    stream: Stream
    tasks: list[Task]
    starts_at_launch: bool = True
    timeline: Timeline = field(default_factory=Timeline)


class Graph(Resource):
    noun = "graph"
    _ids = itertools.count()

    def __init__(self, context: Context, site: Site, parent: Graph | None = None, *, built: bool = False) -> None:
        """A `built` graph is put together from persistent streams, and any other by a capture."""
        super().__init__(context.process.handles, site)
        self.id = next(self._ids)
        self.name = ""
        self.context = context
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.built = built
        self.building = built
        self.capture: Capture | None = None
        self.branches: list[Branch] = []
        self.bodies: list[Graph] = []
        self.launches: dict[Launch, None] = {}  # unfinished ones, oldest first
        self.on_launch: list[Callable[[Thread], None]] = []
        self.on_destroy: list[Callable[[Site], None]] = []
        self.farewells: dict[int, int] = {}  # functions of the client to call at the end, with their arguments
        (parent.bodies.append if parent else context.graphs.setdefault)(self)

    @property
    def is_ready(self) -> bool:
        return self.capture is not None and not self.capture.open and not self.capture.invalidated

    def family(self) -> Iterator[Graph]:
        """This graph and the bodies within it, at any depth."""
        yield self
        for body in self.bodies:
            yield from body.family()

    def tasks(self) -> Iterator[Task]:
        """Those of the bodies too."""
        return (part for branch in self.branches for task in branch.tasks for part in task.parts())

    def bind(self, stream: Stream, *, starts_at_launch: bool) -> None:
        stream.refuse_if_capturing()
        if not self.built:
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "a captured graph takes no further streams")
        if not stream.flags & StreamFlag.PERSISTENT:
            help = "create it with aclrtCreateStreamWithConfig and ACL_STREAM_PERSISTENT"
            raise AclError(Status.RT_PARAM_INVALID, "the stream is not persistent", help=help)
        if stream.branch:
            raise AclError(Status.RT_STREAM_MODEL, "the stream is already bound to a graph")
        stream.branch = Branch(self, stream, stream.recorded, starts_at_launch)
        self.branches.append(stream.branch)

    def branch_of(self, stream: Stream) -> Branch:
        if stream.branch is None or stream.branch.graph is not self:
            help = "bind it with aclmdlRIBindStream"
            raise AclError(Status.RT_STREAM_MODEL, "the stream is not bound to the graph", help=help)
        return stream.branch

    def unbind(self, stream: Stream) -> None:
        self.branches.remove(self.branch_of(stream))
        stream.branch = None

    def launch(self, thread: Thread, stream: Stream) -> None:
        stream.refuse_if_capturing()
        if stream.only_records:
            raise AclError(Status.RT_PARAM_INVALID, "a persistent stream cannot launch a graph")
        self.require_finished_root("launched")
        if self.building:
            raise AclError(Status.RT_MODEL_EXECUTE, "the graph is still being built", help="call aclmdlRIBuildEnd")
        for graph in self.family():
            for prepare in graph.on_launch:
                prepare(thread)
        launch = Launch(thread.site, self)
        self.launches[launch] = None
        stream.submit(thread, launch)

    def close(self, thread: Thread) -> None:
        self.require_finished_root("destroyed")
        if not thread.wait_until(lambda: not self.launches, _DESTROY_WAIT_SECONDS):
            help = "synchronize the stream that runs it first"
            raise AclError(Status.RT_MODEL_RUNNING, "the graph is still running", help=help)
        for branch in self.branches:
            thread.follow(branch.timeline.now())
        for function, argument in list(self.farewells.items()):
            thread.invoke(function, argument)
        self.destroy(thread.site)

    def destroy(self, site: Site) -> None:
        if self.destroyed_at:
            return
        super().destroy(site)
        self.context.graphs.pop(self, None)
        for branch in self.branches:
            if branch.stream.branch is branch:
                branch.stream.branch = None
        for body in self.bodies:
            if body.capture:
                body.capture.abandon(site)
            body.destroy(site)
        for release in self.on_destroy:
            release(site)

    def require_finished_root(self, verb: str) -> None:
        if self.parent is not None:
            message = f"the body of a conditional cannot be {verb} by itself"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="pass the outermost graph")
        if self.capture and self.capture.open:
            raise self.capture.refusal(Status.RT_MODEL_CAPTURED, "the graph is still being captured")
