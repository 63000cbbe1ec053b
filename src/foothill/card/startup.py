"""What the card takes from a client's environment, at the client's first call."""

from foothill.runtime.devices import VISIBLE_VARIABLE
from foothill.runtime.environment import getenv
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread


class Startup:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._done = False

    def read_environment(self, thread: Thread) -> None:
        """Threads that come at the same time each read it, so that none goes on without it."""
        if not self._done:
            self._process.devices.restrict(getenv(thread, VISIBLE_VARIABLE))
            self._done = True
