"""The thread that a client lends to the card, on which host functions and exception callbacks run."""

from collections import deque
from collections.abc import Callable

from foothill.errors import AclError
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status


class ServiceThread:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._started = False
        self._errands: deque[Callable[[Thread], object]] = deque()

    def start(self, thread: Thread) -> None:
        """Must precede `run`, while the client is making some call."""
        if not self._started:
            self._started = True
            if not thread.invoke(self._process.services.start_thread):
                self._started = False
                raise AclError(Status.RT_RESOURCE_ALLOC_FAIL, "the process cannot start another thread")

    def run(self, errand: Callable[[Thread], object]) -> None:
        """Has the service thread do an errand, which may `invoke`, and waits for that or for the client's end."""
        scheduler = self._process.machine.scheduler
        self._errands.append(errand)
        scheduler.wake()
        scheduler.wait_until(lambda: self._process.gone or errand not in self._errands, busy=True)

    def serve(self, thread: Thread) -> None:
        while thread.wait_until(lambda: self._errands, for_streams=False):
            errand = self._errands[0]
            try:
                errand(thread)
            finally:
                self._errands.popleft()
                self._process.machine.scheduler.wake()
