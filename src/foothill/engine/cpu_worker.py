"""The process that stands in for the AI CPUs of one library, and the card's end of it.

It lasts as long as the library, whose variables must outlive a launch. Launches and their blocks run side by side,
since they may wait for each other.
"""

import contextlib
import ctypes
import json
import os
import resource
import signal
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from foothill import address_space, system

_REQUEST = struct.Struct("<QII")  # the arguments' address, the blocks, and how many run at a time; then the name
_MAX_REQUEST_BYTES = 1 << 17


class CpuWorker:
    def __init__(self, library: Path, memory_fd: int) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [*system.python_command(__name__), str(library), str(memory_fd)]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), pass_fds=[memory_fd])

    @property
    def usable(self) -> bool:
        return self._process.poll() is None

    def run(self, symbol: str, arguments: int, block_count: int, at_a_time: int) -> str:
        """Blocks until the kernel ends. Returns why it failed, or nothing."""
        ours, theirs = socket.socketpair()
        with ours, contextlib.suppress(OSError, ValueError):
            with theirs:
                request = _REQUEST.pack(arguments, block_count, at_a_time) + os.fsencode(symbol)
                socket.send_fds(self._control, [request], [theirs.fileno()])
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
    while True:
        request, replies, _, _ = socket.recv_fds(control, _MAX_REQUEST_BYTES, 1)
        if not request:
            os._exit(0)  # the card is gone, and a kernel may never return
        threading.Thread(target=_serve, args=(library, request, replies[0])).start()


def _serve(library: str, request: bytes, reply_fd: int) -> None:
    arguments, block_count, at_a_time = _REQUEST.unpack_from(request)
    try:
        kernel = ctypes.CDLL(library)[os.fsdecode(request[_REQUEST.size :])]
    except (OSError, AttributeError, UnicodeError) as error:
        failure = f"it cannot be loaded: {str(error).removeprefix(f'{library}: ')}"
    else:
        with ThreadPoolExecutor(at_a_time) as cores:
            results = list(cores.map(kernel, [ctypes.c_void_p(arguments)] * block_count))
        failure = next((f"it returned {result}" for result in results if result), "")
        ctypes.CDLL(None).fflush(None)
    with os.fdopen(reply_fd, "w") as reply:
        print(json.dumps(failure), file=reply)
