"""Streams: queues of tasks that run in order, while the host goes on."""

from __future__ import annotations

import heapq
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntFlag
from functools import partial
from typing import TYPE_CHECKING

from foothill.checks.clocks import Moment, Timeline
from foothill.errors import AclError, internal_error
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.lane import Abandoned, Lane, Task
from foothill.runtime.recording import Recording
from foothill.runtime.resource import Resource
from foothill.runtime.scheduler import Ticket
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.capture import Capture
    from foothill.runtime.context import Context
    from foothill.runtime.graph import Branch
    from foothill.runtime.task_group import Update
    from foothill.runtime.thread import Thread

MAX_STREAMS = 1984
_QUEUE_DEPTH = 2048  # a host that gets further ahead waits, as on a card


class StreamFlag(IntFlag):
    FAST_LAUNCH = 0x1
    FAST_SYNC = 0x2
    PERSISTENT = 0x4
    HUGE = 0x8
    CPU_SCHEDULE = 0x10
    DEVICE_USE_ONLY = 0x20


@dataclass(eq=False)
class Job:
    """A task in a stream's queue."""

    task: Task
    ticket: Ticket
    submitted: Moment
    finished: Moment | None = None
    dropped: bool = False


class Stream(Resource):
    noun = "stream"

    def __init__(self, context: Context, site: Site, flags: int = 0, priority: int = 0) -> None:
        if not context.use.free_stream_ids:
            raise AclError(Status.RT_NO_STREAM_RESOURCE, f"a device has at most {MAX_STREAMS} streams")
        super().__init__(context.process.handles, site)
        self.context = context
        self.id: int = heapq.heappop(context.use.free_stream_ids)
        self.flags = StreamFlag(flags)
        self.only_records = bool(self.flags & (StreamFlag.PERSISTENT | StreamFlag.DEVICE_USE_ONLY))
        self.priority = priority
        self.stops_on_failure = False
        self.tag = 0
        self.caches_op_info = False
        self.capture: Capture | None = None
        self.update: Update | None = None
        self.recorded: list[Task] = []  # of a stream that only records, for a graph to run
        self.branch: Branch | None = None  # which it is of the graph that it is bound to
        timelines = context.process.machine.part(Recording).timelines
        self.lane: Lane = (
            timelines.lane(self, self._queued) if timelines else Lane(context.process, Timeline(), self._queued)
        )
        self.lane.stream_id = self.id
        self._scheduler = self.lane.scheduler
        self._task_ids = itertools.count()
        self._queue: deque[Job] = deque()
        self._last: Job | None = None
        self._fault: AclError | None = None
        self._stopped = False
        context.streams[self] = None

    @property
    def idle(self) -> bool:
        return not self._queue

    def _queued(self) -> Iterator[Task]:
        return (job.task for job in self._queue)

    def submit(self, thread: Thread, task: Task) -> None:
        task.id = thread.last_task_id = next(self._task_ids)
        task.thread_id = thread.id
        if self.capture:
            self.capture.add(self, task)
        elif self.update:
            self.update.add(task)
        elif self.only_records:
            self.recorded.append(task)
        else:
            self.enqueue(thread, task)

    def enqueue(self, thread: Thread, task: Task) -> None:
        if len(self._queue) >= _QUEUE_DEPTH:
            thread.wait_until(lambda: len(self._queue) < _QUEUE_DEPTH // 2 or self._scheduler.stalled)
        order = self.lane.order
        job = self._last = Job(task, self._scheduler.claim(task.allocations), order.host.now(), dropped=self._stopped)
        order.pending[job] = job.submitted.time
        self._queue.append(job)
        self.lane.expect(task)
        if len(self._queue) == 1:
            (self._scheduler.defer if task.brief else self._scheduler.spawn)(self._work)
        thread.process.pinned_guards.add(thread, self, job)

    def query(self, thread: Thread) -> bool:
        """Whether all tasks are done. A yes orders the host after them, as a wait would."""
        self.refuse_if_capturing()
        if idle := self.idle:
            self.drain(thread)
        return idle

    def synchronize(self, thread: Thread, timeout: float | None = None) -> None:
        self.refuse_if_capturing()
        if self._stopped:
            raise AclError(Status.RT_INTERNAL_ERROR, "the stream was stopped", rule=None)
        if self.only_records:
            return
        awaited = self._last if self._queue else None
        self.drain(thread, timeout)
        if fault := self.take_fault():
            raise fault
        if awaited and awaited.dropped:
            raise AclError(Status.RT_STREAM_ABORT, "the stream was aborted", rule=None)

    def drain(self, thread: Thread, timeout: float | None = None) -> None:
        """Waits for the tasks submitted so far."""
        if job := self._last:
            if not thread.wait_for(self.lane, lambda: job.finished, timeout):
                raise AclError(Status.RT_STREAM_SYNC_TIMEOUT, "the stream did not finish in time", rule=None)
            assert job.finished
            thread.follow(job.finished)
        self.hand_over_output(thread)

    def abort(self, thread: Thread, *, for_good: bool = False) -> None:
        """Ends the running task and drops the queued ones."""
        self._stopped |= for_good
        self.drop_all()
        self.drain(thread)

    def drop_all(self) -> None:
        for job in self._queue:
            job.dropped = True
        self.lane.dropping = bool(self._queue)
        self.lane.interrupt()
        self._scheduler.wake()

    def hand_over_output(self, thread: Thread) -> None:
        thread.output += self.lane.output
        self.lane.output.clear()

    def take_fault(self) -> AclError | None:
        """The first fault since the last one was taken, unless one has halted the context."""
        fault, self._fault = self.context.halted_by or self._fault, None
        return fault and AclError(fault.status, fault.message, rule=None)

    def refuse_if_capturing(self) -> None:
        if self.capture:
            raise self.capture.refusal(Status.RT_STREAM_CAPTURED, "the stream is being captured")

    def close(self, thread: Thread) -> None:
        self.drain(thread)
        self.discard(thread.site)

    def discard(self, site: Site) -> None:
        if self in self.context.streams:
            del self.context.streams[self]
            heapq.heappush(self.context.use.free_stream_ids, self.id)
        self.destroy(site)

    def _work(self, borrowed: bool = False) -> None:
        """A `borrowed` thread has a client to serve, so it does one task at most, and only if that need not wait."""
        if not borrowed:
            while self._queue:
                self._finish(self._attempt(self._queue[0]))
            return
        job = self._queue[0]
        if job.task.ready() and self._scheduler.is_next(job.ticket):
            if fault := self._attempt(job):  # its observers may wait for the client
                self._scheduler.spawn(partial(self._go_on_after, fault))
                return
            self._finish(None)
        if self._queue:
            self._scheduler.spawn(self._work)

    def _go_on_after(self, fault: AclError) -> None:
        self._finish(fault)
        self._work()

    def _attempt(self, job: Job) -> AclError | None:
        lane, task = self.lane, job.task
        lane.dropping = job.dropped or self.context.halted_by is not None
        lane.timeline.acquire(job.submitted)
        try:
            lane.await_ready(task)
            if not self._scheduler.is_next(job.ticket):
                self._scheduler.await_turn(job.ticket)
                lane.await_ready(task)  # another stream may have taken its signal meanwhile
            lane.perform(task)
        except Abandoned:
            task.skip()
        except Exception as error:
            task.skip()
            return error if isinstance(error, AclError) else internal_error(error)
        return None

    def _finish(self, fault: AclError | None) -> None:
        lane, job = self.lane, self._queue[0]
        if fault:
            self._fail(job.task, fault)
        job.finished = lane.timeline.step()
        if self.context.halted_by:  # the events that would order its work are dropped, which is no race
            lane.order.host.acquire(job.finished)
        self._scheduler.release(job.ticket)
        del lane.order.pending[job]
        self._queue.popleft()
        self._scheduler.wake()

    def _fail(self, task: Task, error: AclError) -> None:
        process = self.context.process
        if error.rule:
            process.report(Finding(error.rule, error.message, Label.at(task.site), error.related, help=error.help))
        for observer in process.on_fault:
            observer(self, task, error)
        fault = AclError(error.status, error.message, rule=None)  # without the frames that the first one holds
        self._fault = self._fault or fault
        if self.stops_on_failure:
            self.context.halted_by = self.context.halted_by or fault
