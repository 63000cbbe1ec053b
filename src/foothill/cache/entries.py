"""What counts as an entry of the cache, and how its users keep it from being removed.

Each entry has one byte in a lock file, which its users share and its remover needs alone. So one descriptor holds
any number of entries, and a hold ends with its process, however that ends.
"""

import contextlib
import fcntl
import functools
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

TREES = "sdk"
# The user may have pointed the cache at a directory with other things in it, so nothing else is ever removed.
AREAS = {
    TREES: "SDK trees",
    "objects": "Objects for SDK trees",
    "programs": "Programs and kernel binaries",
    "sources": "Sources from Python",
    "run-time": "Sources from aclrtc",
    "pyasc": "Sources from pyasc",
}
STAGING_PREFIX = ".staging-"
_NAME = re.compile(r"[0-9a-f]{16}(\.asc)?")
_LOCK_NAME = ".in-use"


def is_entry(path: Path) -> bool:
    return path.parent.name in AREAS and bool(_NAME.fullmatch(path.name))


def hold(entry: Path) -> None:
    """Notes a use of `entry`, which need not exist yet, and keeps it for as long as this process lives."""
    if is_entry(entry):
        with contextlib.suppress(OSError):  # nothing is removed from a cache that is read-only or has no locks
            _lock(_own_locks(entry.parent.parent), entry, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK)
            os.utime(entry)


@contextlib.contextmanager
def alone_with(entry: Path) -> Iterator[None]:
    """Makes new users wait. Raises BlockingIOError if any process holds `entry`, this one included."""
    descriptor = _open_locks(entry.parent.parent)
    try:
        _lock(descriptor, entry, fcntl.F_OFD_SETLK, fcntl.F_WRLCK)
        yield
    finally:
        os.close(descriptor)


def lock_file(entry: Path) -> Path:
    """That of whoever builds `entry`."""
    return entry.with_name(f"{entry.name}.lock")


def _open_locks(root: Path) -> int:
    return os.open(root / _LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o666)


_own_locks = functools.cache(_open_locks)


def _lock(descriptor: int, entry: Path, command: int, kind: int) -> None:
    offset = int(entry.name[:15], 16)
    fcntl.fcntl(descriptor, command, struct.pack("hhqqi4x", kind, os.SEEK_SET, offset, 1, 0))  # struct flock
