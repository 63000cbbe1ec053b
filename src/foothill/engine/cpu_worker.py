"""The process that stands in for the AI CPUs of one library, and the card's end of it.

It lasts as long as the library, whose variables must outlive a launch. Launches and their blocks run side by side,
since they may wait for each other.
"""

import contextlib
import ctypes
import json
import operator
import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foothill import address_space, system
from foothill.engine import cpu_record


class CpuJob(NamedTuple):
    symbol: str
    arguments: int  # an address
    block_count: int
    at_a_time: int
    aliases: list[tuple[int, int, int]]  # all of the card's, as `WorkerPool` lists them


class CpuWorker:
    def __init__(self, library: Path, memory_fd: int) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [*system.python_command(__name__), str(library), str(memory_fd)]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), pass_fds=[memory_fd])

    @property
    def usable(self) -> bool:
        return self._process.poll() is None

    def run(self, job: CpuJob, record_fd: int) -> str:
        """Blocks until the kernel ends. Returns why it failed, or nothing. Each job has a socket of its own.

        Only a library that bisheng built writes to the record.
        """
        ours, theirs = socket.socketpair()
        with ours, contextlib.suppress(OSError, ValueError):
            with theirs:
                socket.send_fds(self._control, [b"job"], [theirs.fileno(), record_fd])
            ours.sendall(pickle.dumps(job))
            with ours.makefile("rb") as reply:
                return str(json.loads(reply.readline()))
        self.kill()
        status = self._process.wait()
        return f"the process that ran it ended ({signal.strsignal(-status) if status < 0 else f'status {status}'})"

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._control.close()


def main() -> None:
    library, memory_fd = sys.argv[1:]
    os.dup2(2, 1)  # on a card, what an AI CPU prints goes to a log
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    system.map_shared(address_space.SHARED.start, len(address_space.SHARED), int(memory_fd))
    control = socket.socket(fileno=0)
    aliases: list[tuple[int, int, int]] = []
    while True:
        _, files, _, _ = socket.recv_fds(control, 16, 2)
        if not files:
            os._exit(0)  # the card is gone, and a kernel may never return
        with os.fdopen(files[0], "rb", closefd=False) as request:
            job: CpuJob = pickle.load(request)
        if job.aliases != aliases:
            ended = [(address, size, address) for address, size, _ in set(aliases) - set(job.aliases)]
            for alias in *ended, *job.aliases:
                address_space.alias(*alias, int(memory_fd))
            aliases = job.aliases
        threading.Thread(target=_serve, args=(library, job, *files), daemon=True).start()


def _serve(library: str, job: CpuJob, reply_fd: int, record_fd: int) -> None:
    record, arguments = cpu_record.mapped(record_fd), ctypes.c_void_p(job.arguments)
    os.close(record_fd)
    try:
        loaded = ctypes.CDLL(library)
        block = partial(loaded[job.symbol], arguments)
        if hasattr(loaded, "foothill_run"):
            block = partial(loaded.foothill_run, loaded[job.symbol], arguments, ctypes.byref(record))
    except (OSError, AttributeError, ValueError) as error:
        failure = f"it cannot be loaded: {str(error).removeprefix(f'{library}: ')}"
    else:
        with ThreadPoolExecutor(job.at_a_time) as cores:
            results = list(cores.map(operator.call, [block] * job.block_count))
        failure = next((f"it returned {result}" for result in results if result), "")
        ctypes.CDLL(None).fflush(None)
    with os.fdopen(reply_fd, "w") as reply:
        print(json.dumps(failure), file=reply)
