"""A thread of a client, as the runtime sees it."""

from __future__ import annotations

from collections.abc import Callable

from foothill.checks.clocks import Moment
from foothill.errors import AclError
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime import deadlock, leaks
from foothill.runtime.capture import Mode
from foothill.runtime.client import Invoker
from foothill.runtime.context import Context, DeviceUse
from foothill.runtime.lane import Abandoned, Lane, Task
from foothill.runtime.parts import Extensible
from foothill.runtime.process import Process
from foothill.runtime.resource import R
from foothill.runtime.stream import Stream
from foothill.status import Status

EXIT_GRACE_SECONDS = 5.0  # how long a normal exit waits for work that was never synchronized
_PATROL_SECONDS = 0.5
_PATROLS_BEFORE_DEADLOCK = 2
_PATROLS_BEFORE_NOTE = 10


class Thread(Extensible):
    """The state that CANN keeps for each thread of a client, and the call that the thread is making."""

    def __init__(self, process: Process, id: int, invoker: Invoker) -> None:
        self.process = process
        self.id = id  # the system's
        self.last_task_id = 0
        self.callbacks = 0  # of streams, that it is running
        self._invoker = invoker
        self.site = Site()
        self.capture_mode = Mode.GLOBAL
        self.last_status = 0
        self.messages: list[str] = []
        self.output: list[bytes] = []  # kernels' prints, for the client to write when this call returns
        self._chosen_context: Context | None = None
        self._chosen_device: DeviceUse | None = None

    @property
    def context(self) -> Context:
        context = self._chosen_context
        if context is None or context.destroyed_at:
            context = self._chosen_device.default_context if self._chosen_device else None
        context = context or self.process.devices.implicit_context(self)
        if context is None:
            raise AclError(
                Status.RT_CONTEXT_NULL,
                "this thread has no current context",
                help="call aclrtSetDevice or aclrtSetCurrentContext first; each thread needs its own call",
            )
        return context

    def choose_context(self, context: Context) -> None:
        self._chosen_context = context

    def choose_device(self, use: DeviceUse) -> None:
        self._chosen_device, self._chosen_context = use, None

    def stream(self, stream: Stream | None) -> Stream:
        """The stream that a call names, which must be of the current context. None is its default stream."""
        context = self.context
        if stream is not None and stream.context is not context:
            raise AclError(
                Status.RT_STREAM_CONTEXT,
                "the stream belongs to another context than this thread's current one",
                related=[Label.at(stream.created_at, f"created on device {stream.context.use.device_id}")],
                help="make the stream's context current first, with aclrtSetDevice or aclrtSetCurrentContext",
            )
        return stream or context.default_stream

    def find(self, handle: int, kind: type[R], name: str) -> R:
        return self.process.handles.find(handle, kind, name)

    def invoke(self, function: int, *arguments: int) -> int:
        """Calls a function of the client on this thread, with up to six words. Others run meanwhile."""
        if function in self.process.retired:
            return 0
        site = self.site
        self.process.invoked.append(function)
        result = self._invoker(function, arguments)
        self.process.invoked.remove(function)
        self.site = site
        return result

    def place(self, data: bytes) -> int:
        """Copies bytes to the client's heap. Invoking `services.free` gives them back."""
        address = self.invoke(self.process.services.calloc, 1, len(data) + 1)
        self.process.host.write(address, data)
        return address

    def perform(self, task: Task) -> None:
        """Does a task at once, outside any stream."""
        with self.process.machine.scheduler.turn(task.allocations):
            self.process.lane.perform(task)

    def follow(self, moment: Moment) -> None:
        """The host has learned that `moment` has passed."""
        self.process.lane.timeline.acquire(moment)
        self.process.pinned_guards.relax(self)

    def wait_until(
        self, condition: Callable[[], object], timeout: float | None = None, *, for_streams: bool = True
    ) -> bool:
        """An endless wait `for_streams` looks for a deadlock whenever the card has come to a standstill."""
        process, scheduler = self.process, self.process.machine.scheduler
        watching, standstills = timeout is None and for_streams, 0
        while not scheduler.wait_until(lambda: process.gone or condition(), _PATROL_SECONDS if watching else timeout):
            if not watching:
                return False
            standstills = standstills + 1 if scheduler.stalled else 0
            if standstills >= _PATROLS_BEFORE_DEADLOCK:
                deadlock.break_cycles(process, self.site)
            if standstills == _PATROLS_BEFORE_NOTE:
                deadlock.note_long_wait(process, self.site)
        if process.gone:
            raise Abandoned
        return True

    def wait_for(self, lane: Lane, condition: Callable[[], object], timeout: float | None) -> bool:
        """A wait that only `lane` can end, and that may so be part of a deadlock."""
        if timeout is None:
            lane.order.blocked_hosts[self] = lane, condition
        try:
            return self.wait_until(condition, timeout)
        finally:
            lane.order.blocked_hosts.pop(self, None)

    def exit(self) -> None:
        """Lets submitted work finish before the process does, so that its prints and findings are not lost."""
        scheduler = self.process.machine.scheduler
        streams = self.process.handles.live(Stream)
        self.wait_until(lambda: scheduler.stalled or all(each.idle for each in streams), EXIT_GRACE_SECONDS)
        for stream in streams:
            stream.hand_over_output(self)
        if self.process.machine.report_leaks:
            for finding in leaks.find(self.process):
                self.process.report(finding)
