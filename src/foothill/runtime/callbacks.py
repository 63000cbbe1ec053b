"""Tasks that call a function of the client: on a thread that subscribed for that, or on the service thread."""

from collections import deque
from dataclasses import dataclass

from foothill.checks.clocks import Moment
from foothill.errors import AclError
from foothill.runtime.lane import Lane, Task
from foothill.runtime.process import Process
from foothill.runtime.service import ServiceThread
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


@dataclass(eq=False)
class _Call:
    function: int
    argument: int
    after: Moment
    done: bool = False

    def __call__(self, thread: Thread) -> None:
        thread.follow(self.after)  # the function may read what the stream has downloaded
        thread.callbacks += 1
        thread.invoke(self.function, self.argument)
        thread.callbacks -= 1
        self.done = True


class Subscriptions:
    """Which thread takes each stream's callbacks. A thread is named by its pthread_t."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._threads: dict[Stream, int] = {}
        self._inboxes: dict[int, deque[_Call]] = {}

    def subscribe(self, thread_id: int, stream: Stream) -> None:
        self._threads = {each: thread for each, thread in self._threads.items() if not each.destroyed_at}
        if self._threads.setdefault(stream, thread_id) != thread_id:
            help = "unsubscribe that thread first"
            raise AclError(Status.RT_STREAM_SUBSCRIBE, "another thread is subscribed to the stream", help=help)
        self._inboxes.setdefault(thread_id, deque())

    def unsubscribe(self, thread_id: int, stream: Stream) -> None:
        if thread_id not in self._threads.values():
            raise AclError(Status.RT_THREAD_SUBSCRIBE, "that thread is not subscribed to any stream")
        if self._threads.get(stream) != thread_id:
            raise AclError(Status.RT_STREAM_SUBSCRIBE, "that thread is not subscribed to this stream")
        del self._threads[stream]

    def inbox(self, stream: Stream) -> deque[_Call] | None:
        return self._inboxes[self._threads[stream]] if stream in self._threads else None

    def process_one(self, thread: Thread, timeout: float | None) -> None:
        """Both refusals are normal answers to a thread that polls in a loop."""
        thread_id = thread.invoke(self._process.services.pthread_self)
        inbox = self._inboxes.get(thread_id)
        if inbox is None or not (inbox or thread_id in self._threads.values()):
            raise AclError(Status.RT_THREAD_SUBSCRIBE, "this thread is not subscribed to any stream", rule=None)
        if not thread.wait_until(lambda: inbox, timeout, for_streams=False):
            raise AclError(Status.RT_REPORT_TIMEOUT, "no callback came in time", rule=None)
        inbox.popleft()(thread)
        self._process.machine.scheduler.wake()


class Reports(Subscriptions):
    """A part of a process, for aclrtLaunchCallback."""


class HostFunctions(Subscriptions):
    """A part of a process, for aclrtLaunchHostFunc."""


class Callback(Task):
    def __init__(
        self, thread: Thread, function: int, argument: int, inbox: deque[_Call] | None, *, blocks: bool
    ) -> None:
        """Without an `inbox`, the service thread makes the call."""
        super().__init__(thread.site)
        if inbox is None:
            thread.process.part(ServiceThread).start(thread)
        self._function = function
        self._argument = argument
        self._inbox = inbox
        self._blocks = blocks

    def run(self, lane: Lane) -> None:
        call = _Call(self._function, self._argument, lane.timeline.now())
        if self._inbox is None:
            lane.process.part(ServiceThread).run(call)
        else:
            self._inbox.append(call)
            lane.scheduler.wake()
        if self._blocks:
            lane.await_condition(lambda: call.done)
            lane.timeline.acquire(lane.order.host.now())
