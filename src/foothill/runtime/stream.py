"""Streams: queues of tasks that run in order, while the host goes on."""

from __future__ import annotations

import itertools
from collections import deque
from typing import TYPE_CHECKING

from foothill.errors import AclError, internal_error
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.lane import Abandoned, Lane, Task
from foothill.runtime.resource import Resource
from foothill.runtime.scheduler import Ticket
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.capture import Capture
    from foothill.runtime.context import Context
    from foothill.runtime.thread import Thread

MAX_STREAMS = 1984
_QUEUE_DEPTH = 2048  # a host that gets further ahead waits, as on a card


class Stream(Resource):
    noun = "stream"
    _ids = itertools.count()

    def __init__(self, context: Context, site: Site) -> None:
        if sum(len(each.streams) for each in context.use.contexts) >= MAX_STREAMS:
            raise AclError(Status.RT_NO_STREAM_RESOURCE, f"a device has at most {MAX_STREAMS} streams")
        super().__init__(context.process.handles, site)
        self.context = context
        self.id = next(self._ids)
        self._task_ids = itertools.count()
        self.capture: Capture | None = None
        self.lane = Lane(context.process)
        self._scheduler = self.lane.scheduler
        self._queue: deque[tuple[Task, Ticket]] = deque()
        self._finished = 0
        self._fault: AclError | None = None
        context.streams[self] = None

    @property
    def idle(self) -> bool:
        return not self._queue

    def submit(self, thread: Thread, task: Task) -> None:
        task.id = thread.last_task_id = next(self._task_ids)
        task.thread_id = thread.id
        if self.capture:
            self.capture.add(self, task)
            return
        if len(self._queue) >= _QUEUE_DEPTH:
            thread.wait_until(lambda: len(self._queue) < _QUEUE_DEPTH // 2 or self._scheduler.stalled)
        self._queue.append((task, self._scheduler.claim(task.allocations)))
        if len(self._queue) == 1:
            self._scheduler.spawn(self._work)

    def synchronize(self, thread: Thread, timeout: float | None = None) -> None:
        self.refuse_if_capturing()
        self.drain(thread, timeout)
        if fault := self.take_fault():
            raise fault

    def drain(self, thread: Thread, timeout: float | None = None) -> None:
        """Waits for the tasks submitted so far."""
        target = self._finished + len(self._queue)
        if not thread.wait_until(lambda: self._finished >= target, timeout):
            raise AclError(Status.RT_STREAM_SYNC_TIMEOUT, "the stream did not finish in time", rule=None)
        self.hand_over_output(thread)

    def hand_over_output(self, thread: Thread) -> None:
        thread.output += self.lane.output
        self.lane.output.clear()

    def take_fault(self) -> AclError | None:
        """The first fault since the last one was taken."""
        fault, self._fault = self._fault, None
        return fault

    def refuse_if_capturing(self) -> None:
        if self.capture:
            raise self.capture.refusal(Status.RT_STREAM_CAPTURED, "the stream is being captured")

    def close(self, thread: Thread) -> None:
        self.drain(thread)
        self.context.streams.pop(self, None)
        self.destroy(thread.site)

    def _work(self) -> None:
        while self._queue:
            task, ticket = self._queue[0]
            try:
                self.lane.await_condition(task.ready)
                self._scheduler.await_turn(ticket)
                self.lane.perform(task)
            except Abandoned:
                task.skip()
            except Exception as error:
                self._fail(task, error if isinstance(error, AclError) else internal_error(error))
            self._scheduler.release(ticket)
            self._queue.popleft()
            self._finished += 1
            self._scheduler.wake()

    def _fail(self, task: Task, error: AclError) -> None:
        if error.rule:
            finding = Finding(error.rule, error.message, Label.at(task.site), error.related, help=error.help)
            self.context.process.report(finding)
        for observer in self.context.process.on_fault:
            observer(self, task, error)
        self._fault = self._fault or AclError(error.status, error.message, rule=None)
