"""What the card takes from a client's environment, at the client's first call."""

from foothill.errors import UsageError
from foothill.findings import suppressions
from foothill.runtime.devices import VISIBLE_VARIABLE
from foothill.runtime.environment import client_path, getenv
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
            if self._process.reporter.suppressions is None:
                self._process.reporter.suppressions = self._own_suppressions(thread)
            self._done = True

    def _own_suppressions(self, thread: Thread) -> tuple[suppressions.Entry, ...]:
        """Programs that share a card under set_env.sh each bring their own."""
        name = getenv(thread, suppressions.VARIABLE)
        try:
            return suppressions.load(client_path(thread, name), name) if name else ()
        except UsageError as error:
            self._process.reporter.say(f"foothill: nothing is suppressed: {error}")
            return ()
