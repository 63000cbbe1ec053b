"""What the card takes from a client's environment, at the client's first call."""

from functools import partial

from foothill.card import settings_file
from foothill.card.settings import Choices
from foothill.errors import UsageError
from foothill.findings.policy import Policy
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
            if self._process.reporter.policy is None:
                self._process.reporter.policy = self._own_policy(thread)
            self._done = True

    def _own_policy(self, thread: Thread) -> Policy:
        """Programs that share a card under set_env.sh each bring their own."""
        try:
            choices = Choices(partial(getenv, thread), settings_file.find(client_path(thread, ".")))
            return choices.policy(locate=partial(client_path, thread))
        except UsageError as error:
            self._process.reporter.say(f"foothill: nothing is suppressed: {error}")
            return Policy()
