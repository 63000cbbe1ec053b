"""Starts and stops a card from outside. This module stays light, since `foothill run` waits for it."""

import contextlib
import os
import pickle
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from foothill import system
from foothill.cache import entries
from foothill.card.settings import Settings
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk

SOCKET_NAME = "socket"
JOURNAL_NAME = "findings"
RECORDS_NAME = "records"
SETTINGS_NAME = "settings"
WORKER_SOCKET_NAME = "worker"
_MAX_DIRECTORY_BYTES = 60  # a socket's path has at most 107
_STOP_SECONDS = 10
# After each product, NumPy's BLAS threads spin for 2^N cycles. Their own N of 28 would take a CPU from the program.
_DEFAULTS = {"OPENBLAS_THREAD_TIMEOUT": "16"}


def temporary_root() -> Path:
    root = Path(tempfile.gettempdir()).absolute()
    return root if len(os.fsencode(root)) <= _MAX_DIRECTORY_BYTES else Path("/tmp")


def start(directory: Path, sdk: Sdk, settings: Settings, *, shared: bool) -> subprocess.Popen[bytes]:
    """Starts a card that takes connections at once, and answers them when it is up.

    A `shared` card ends with its last client. Any other ends when its standard input is closed.
    """
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(directory / SOCKET_NAME))
        listener.listen(socket.SOMAXCONN)
        arguments = [str(directory), str(listener.fileno()), "shared" if shared else "supervised", str(sdk.root)]
        return subprocess.Popen(
            system.python_command("foothill.card.main") + arguments,
            stdin=subprocess.DEVNULL if shared else subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if shared else None,
            pass_fds=[listener.fileno()],
            env=_DEFAULTS | os.environ | settings.environment(),
            start_new_session=True,  # out of reach of the terminal's signals
        )


class Card:
    """A card that belongs to this process, and ends with it."""

    def __init__(self, directory: Path, sdk: Sdk, settings: Settings) -> None:
        self.directory = directory
        self.socket = directory / SOCKET_NAME
        self.journal = directory / JOURNAL_NAME
        self.records = directory / RECORDS_NAME
        (directory / SETTINGS_NAME).write_bytes(pickle.dumps(settings))
        self._process = start(directory, sdk, settings, shared=False)
        self.pid = self._process.pid

    def stop(self) -> bool:
        """Ends the card. False if it had died."""
        try:
            if self._process.returncode is None:
                self._process.communicate(b"stop", _STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        return self._process.wait() == 0


@contextlib.contextmanager
def running(sdk: Sdk, settings: Settings) -> Iterator[Card]:
    entries.hold(sdk.root)
    try:
        directory = Path(tempfile.mkdtemp(prefix="foothill-", dir=temporary_root()))
        card = Card(directory, sdk, settings)
    except OSError as error:
        raise UsageError(f"cannot start the card: {error}") from None
    owner = os.getpid()
    try:
        yield card
    finally:
        if os.getpid() == owner:  # and not a fork of it
            card.stop()
            shutil.rmtree(directory, ignore_errors=True)
