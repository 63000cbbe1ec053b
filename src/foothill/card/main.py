"""The card process's own start and end."""

import contextlib
import os
import pickle
import resource
import shutil
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

from foothill import cache
from foothill.card.process import JOURNAL_NAME, SUPPRESSIONS_NAME
from foothill.card.server import Server
from foothill.card.settings import Settings
from foothill.errors import UsageError
from foothill.findings.reporter import Reporter
from foothill.runtime.machine import Machine
from foothill.sdk.tree import Sdk

_FIRST_CLIENT_SECONDS = 10


def main() -> int:
    directory, listener = Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # one for each client thread
    sys.setswitchinterval(0.0005)  # a call should not wait long behind a busy stream
    try:
        settings = Settings.resolve(os.environ)
        machine = Machine(settings.chip, settings.devices, Sdk(Path(sys.argv[4])).engine, directory)
        machine.report_leaks = settings.leaks
    except UsageError as error:
        print(f"foothill: {error}", file=sys.stderr)
        return 1
    if sys.argv[3] == "shared":
        _serve_shared(machine, listener, directory)
    return _serve_supervised(machine, listener, directory)


def _serve_supervised(machine: Machine, listener: socket.socket, directory: Path) -> NoReturn:
    reporter = Reporter(2, directory / JOURNAL_NAME)
    reporter.suppressions = pickle.loads((directory / SUPPRESSIONS_NAME).read_bytes())
    server = Server(machine, reporter, on_idle=None)
    threading.Thread(target=server.accept_for_ever, args=[listener], daemon=True).start()
    told_to_stop = sys.stdin.buffer.read()
    with machine.scheduler.lock:
        reporter.close()
        machine.workers.close()
        if not told_to_stop:  # the supervisor was killed, and cannot clean up
            shutil.rmtree(directory, ignore_errors=True)
        os._exit(0)


def _serve_shared(machine: Machine, listener: socket.socket, directory: Path) -> NoReturn:
    def end() -> NoReturn:
        with cache.locked(directory):  # a client that connects just now is refused, and starts another card
            machine.workers.close()
            shutil.rmtree(directory, ignore_errors=True)
            os._exit(0)

    server = Server(machine, None, on_idle=end)
    threading.Thread(target=server.accept_for_ever, args=[listener], daemon=True).start()
    time.sleep(_FIRST_CLIENT_SECONDS)
    with machine.scheduler.lock:
        if server.idle:
            end()
    while True:
        signal.pause()
