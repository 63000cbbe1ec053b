"""A worker that gdb starts. It asks the card for what the others inherit from it."""

import contextlib
import ctypes
import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from foothill.engine import binary, pool, worker

_MAX_WELCOME_BYTES = 1 << 16
_PATIENCE_SECONDS = 60


def main() -> None:
    address, program = map(Path, sys.argv[1:])
    Path("/proc/self/comm").write_text("AI cores")  # how gdb names the thread
    card = _connect(address)
    welcome, (memory_fd,), _, _ = socket.recv_fds(card, _MAX_WELCOME_BYTES, 1)
    library, *chip = json.loads(welcome)
    _load_images(program, address.parent)
    engine = ctypes.CDLL(library)
    engine.foothill_debug(card.fileno())
    worker.serve(engine, memory_fd, chip, card.makefile("rb"), card.makefile("wb"), threads=1)


def _connect(address: Path) -> socket.socket:
    """The card may still be starting."""
    card, deadline = socket.socket(socket.AF_UNIX), time.monotonic() + _PATIENCE_SECONDS
    while card.connect_ex(str(address)):
        if time.monotonic() > deadline:
            sys.exit("foothill: the card does not answer")
        time.sleep(0.05)
    return card


def _load_images(program: Path, scratch: Path) -> None:
    """Ahead of their launches, so that gdb knows the kernels' lines and variables when breakpoints are set."""
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True, errors="surrogateescape").stdout
    for path in program, *map(Path, re.findall(r"=> (.+) \(0x", libraries)):
        with contextlib.suppress(binary.BadBinary, OSError):
            for each in binary.embedded_in(binary.read_file(path)):
                for image in each.images.values():
                    ctypes.CDLL(str(pool.install(image, scratch)))
