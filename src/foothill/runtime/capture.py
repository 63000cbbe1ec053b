"""Capture: recording the tasks of some streams into a graph, and what is forbidden meanwhile."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime.event import Record, Wait
from foothill.runtime.graph import Branch, Graph
from foothill.runtime.lane import Task
from foothill.runtime.recording import note_graph
from foothill.runtime.stream import Stream
from foothill.runtime.task_group import TaskGroup, require_kernel
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.thread import Thread


class Mode(IntEnum):
    GLOBAL = 0
    THREAD_LOCAL = 1
    RELAXED = 2


class Capture:
    def __init__(self, thread: Thread, origin: Stream, mode: Mode, body: Graph | None = None) -> None:
        """Begins to capture `origin`, into a new graph or into the body of a conditional."""
        if origin is origin.context.default_stream:
            message = "the default stream cannot be captured"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="capture a stream from aclrtCreateStream")
        if origin.only_records:
            raise AclError(Status.RT_INTERNAL_ERROR, "a persistent stream cannot be captured")
        if body is not None and body.capture is not None:
            raise body.capture.refusal(
                Status.RT_MODEL_CAPTURED, "the body was already captured", "capture each body exactly once"
            )
        origin.refuse_if_capturing()
        self.graph = body or Graph(origin.context, thread.site)
        self.origin = origin
        self.mode = mode
        self.thread = thread
        self.site = thread.site
        self.open: bool = True
        self.invalidated: bool = False
        self._spoiled_by = Status.RT_STREAM_CAPTURE_INVALIDATED  # as the end of a task group gives it
        self._tasks: dict[Stream, list[Task]] = {}
        self._added: set[Stream] = set()  # streams that fork and join without events
        self._groups: dict[Stream, TaskGroup] = {}  # that are open
        self.graph.capture = self
        self._enlist(origin)
        origin.context.captures.append(self)

    def add(self, stream: Stream, task: Task) -> None:
        if self.invalidated:
            raise AclError(Status.RT_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture", rule=None)
        if group := self._groups.get(stream):
            if not task.computes:
                self.invalidated, self._spoiled_by = True, Status.RT_TASK_TYPE_NOT_SUPPORT
            require_kernel(task)
            group.positions.append(len(self._tasks[stream]))
        self._tasks[stream].append(task)

    def begin_group(self, thread: Thread, stream: Stream) -> None:
        if stream in self._groups:
            raise self.refusal(Status.STREAM_TASK_GROUP_STATUS, "task groups do not nest", "end the open one first")
        (branch,) = (each for each in self.graph.branches if each.stream is stream)
        self._groups[stream] = TaskGroup(thread, branch)

    def end_group(self, stream: Stream) -> TaskGroup:
        if stream not in self._groups:
            raise self.refusal(Status.STREAM_TASK_GROUP_STATUS, "no task group is open", "begin one first")
        group = self._groups.pop(stream)
        if self.invalidated:
            raise AclError(self._spoiled_by, "an earlier error spoiled the task group", rule=None)
        return group

    def add_stream(self, thread: Thread, stream: Stream) -> None:
        """Captures another stream too. It starts with the graph, and is joined at the end."""
        if self.graph.parent or stream is stream.context.default_stream:
            message = "the default stream cannot be added to a graph, and no stream to the body of a conditional"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message)
        if not self.open:
            raise AclError(Status.RT_STREAM_NOT_CAPTURED, "the graph is no longer being captured")
        if stream.capture is not self:
            stream.refuse_if_capturing()
            self._enlist(stream)
            self._added.add(stream)

    def _enlist(self, stream: Stream) -> None:
        stream.capture = self
        if stream not in self._tasks:
            self._tasks[stream] = []
            self.graph.branches.append(Branch(self.graph, stream, self._tasks[stream]))

    def draw_in(self, stream: Stream) -> None:
        """Forks the capture onto a stream that waits for one of its events."""
        if stream is stream.context.default_stream:
            message = "the default stream cannot wait for a captured event"
            raise self.refusal(Status.RT_STREAM_CAPTURE_IMPLICIT, message, "use a stream from aclrtCreateStream")
        if stream.capture is not None and stream.capture is not self:
            self.invalidated = stream.capture.invalidated = True
            message = "the event was recorded in one capture, and the stream belongs to another"
            raise self.refusal(Status.STREAM_CAPTURE_CONFLICT, message, "keep each event within one capture")
        self._enlist(stream)

    def end(self, thread: Thread, stream: Stream) -> Graph:
        if stream is not self.origin:
            message = "this stream was forked into the capture, and did not begin it"
            raise self.refusal(Status.RT_STREAM_CAPTURE_UNMATCHED, message, "end it on the stream that began it")
        if error := self._flaw(thread):
            self.abandon(thread.site)
            raise error
        self._close()
        note_graph(self.graph)
        return self.graph

    def abandon(self, site: Site) -> None:
        self.invalidated = True
        self._close()
        if self.graph.parent is None:
            self.graph.destroy(site)

    def refusal(self, status: Status, message: str, help: str = "") -> AclError:
        return AclError(status, message, rule=rules.CAPTURE_UNSAFE, related=[self._beginning()], help=help)

    def _beginning(self) -> Label:
        return Label.at(self.site, f"the capture began here, in {self.mode.name} mode")

    def _close(self) -> None:
        if self.open:
            self.open = False
            self.origin.context.captures.remove(self)
            for stream in self._tasks:
                stream.capture = None

    def _flaw(self, thread: Thread) -> AclError | None:
        if thread is not self.thread and self.mode is not Mode.RELAXED:
            message = "another thread began this capture"
            help = "end it on that thread, or begin it in RELAXED mode"
            return self.refusal(Status.RT_STREAM_CAPTURE_WRONG_THREAD, message, help)
        if self.invalidated:
            return AclError(Status.RT_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture", rule=None)
        if self._groups:
            help = "call aclmdlRICaptureTaskGrpEnd first"
            return self.refusal(Status.STREAM_TASK_GROUP_STATUS, "a task group is still open", help)
        for body in self.graph.bodies:
            if not body.is_ready:
                return AclError(
                    Status.RT_SUB_ACLGRAPH_IS_CAPTURING,
                    "a body of a conditional node has not been captured to its end",
                    rule=rules.CAPTURE_UNJOINED,
                    related=[Label.at(body.created_at, "the node was added here")],
                    help="capture every body with aclmdlRICaptureToModelRIBegin and aclmdlRICaptureEnd first",
                )
        if loose := self._unjoined():
            related = [self._beginning(), Label.at(loose.site, "nothing joins the forked stream after this")]
            message = "a forked stream was not joined back"
            return AclError(Status.RT_STREAM_UNJOINED, message, rule=rules.CAPTURE_UNJOINED, related=related)
        return None

    def _unjoined(self) -> Task | None:
        """The last task of a fork that does not end in an awaited record. The origin must await one of those."""
        awaited = {
            stream: {task.mark for task in tasks if isinstance(task, Wait)} for stream, tasks in self._tasks.items()
        }
        by_anyone = set().union(*awaited.values())
        ends = [
            tasks[-1] for stream, tasks in self._tasks.items() if stream not in (self.origin, *self._added) and tasks
        ]
        for last in ends:
            if not (isinstance(last, Record) and last.mark in by_anyone):
                return last
        joined = any(isinstance(last, Record) and last.mark in awaited[self.origin] for last in ends)
        return None if joined or not ends else ends[-1]


def refuse_blocking_call(thread: Thread, status: Status) -> None:
    """Applies the capture modes to a copy or memset that the host would wait for."""
    if thread.capture_mode is Mode.RELAXED:
        return
    for capture in thread.context.captures:
        own = capture.thread is thread and capture.mode is not Mode.RELAXED
        if own or capture.mode is thread.capture_mode is Mode.GLOBAL:
            needed = "RELAXED" if own else "THREAD_LOCAL or RELAXED"
            raise capture.refusal(
                status,
                f"a capture is open, and this thread's mode is {thread.capture_mode.name}, not {needed}",
                "make the call outside the capture, or switch the thread to "
                "ACL_MODEL_RI_CAPTURE_MODE_RELAXED around it with aclmdlRICaptureThreadExchangeMode",
            )
