"""The card process's own start and end."""

import contextlib
import gc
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
from foothill.cache import entries
from foothill.card.process import JOURNAL_NAME, RECORDS_NAME, SETTINGS_NAME, WORKER_SOCKET_NAME
from foothill.card.server import Server
from foothill.card.settings import Settings
from foothill.errors import UsageError
from foothill.findings.reporter import Reporter
from foothill.runtime.debugging import Debugging
from foothill.runtime.machine import Machine
from foothill.runtime.recording import Recording
from foothill.sdk.tree import Sdk

_FIRST_CLIENT_SECONDS = 10
_OBJECTS_PER_COLLECTION = 20_000  # few of the card's are in cycles


def main() -> int:
    directory, listener = Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # one for each client thread
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.setswitchinterval(0.0005)  # a call should not wait long behind a busy stream
    sdk = Sdk(Path(sys.argv[4]))
    entries.hold(sdk.root)  # for the programs on this card
    try:
        settings = Settings.resolve(os.environ)
        machine = Machine(settings.chip, settings.devices, sdk.engine, directory)
        machine.report_leaks = settings.leaks
    except UsageError as error:
        print(f"foothill: {error}", file=sys.stderr)
        return 1
    if sys.argv[3] == "shared":
        _serve_shared(machine, listener, directory)
    return _serve_supervised(machine, listener, directory)


def _serve_supervised(machine: Machine, listener: socket.socket, directory: Path) -> NoReturn:
    reporter = Reporter(2, directory / JOURNAL_NAME)
    settings: Settings = pickle.loads((directory / SETTINGS_NAME).read_bytes())
    reporter.policy = settings.policy
    debugging = machine.part(Debugging)
    debugging.limit_seconds, debugging.under_gdb = settings.timeout_seconds, settings.under_gdb
    if settings.records:
        from foothill.profiling.journal import Journal

        recording = machine.part(Recording)
        recording.journal = Journal(directory / RECORDS_NAME)
        if settings.keeps_timelines:
            from foothill.runtime.timelines import Timelines

            recording.timelines = Timelines(recording.journal)
    if settings.under_gdb:
        threading.Thread(target=_adopt_workers, args=[machine, reporter, directory], daemon=True).start()
    elif settings.expects_kernels:
        machine.workers.give_back(machine.workers.take())
    server = Server(machine, reporter, on_idle=None)
    threading.Thread(target=server.accept_for_ever, args=[listener], daemon=True).start()
    told_to_stop = sys.stdin.buffer.read(1)
    with machine.scheduler.lock:
        reporter.close()
        machine.workers.close()
        if not told_to_stop:  # the supervisor was killed, and cannot clean up
            shutil.rmtree(directory, ignore_errors=True)
        os._exit(0)


def _adopt_workers(machine: Machine, reporter: Reporter, directory: Path) -> NoReturn:
    """gdb starts one for each run of the program."""
    with socket.create_server(str(directory / WORKER_SOCKET_NAME), family=socket.AF_UNIX) as listener:
        while True:
            connection, _ = listener.accept()
            with machine.scheduler.lock, contextlib.suppress(OSError):
                machine.workers.adopt(connection)
                reporter.start_over()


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
