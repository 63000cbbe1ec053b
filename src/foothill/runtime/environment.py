"""A client's environment, as it is now: a program may have changed it since it started."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foothill.runtime.thread import Thread

_PAGE_BYTES = 4096


@contextlib.contextmanager
def lent(thread: Thread, data: bytes) -> Iterator[int]:
    """The address of a terminated copy on the client's heap, for the length of the block."""
    address = thread.place(data)
    try:
        yield address
    finally:
        thread.invoke(thread.process.services.free, address)


def getenv(thread: Thread, name: str) -> str | None:
    with lent(thread, name.encode()) as placed:
        address = thread.invoke(thread.process.services.getenv, placed)
    return read_text(thread, address) if address else None


def read_text(thread: Thread, address: int) -> str:
    data = b""
    while 0 not in data:  # page by page, since the next one may not exist
        at = address + len(data)
        data += thread.process.host.read(at, _PAGE_BYTES - at % _PAGE_BYTES)
    return os.fsdecode(data.partition(b"\0")[0])


def client_path(thread: Thread, name: str) -> Path:
    """The file that the client means by a name, which may be relative to its own directory."""
    return Path(f"/proc/{thread.process.pid}/cwd", name)
