"""What an AI CPU kernel did. sdk/image/cpu_support.cpp writes it, in memory that outlives the kernel's process."""

import ctypes
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from foothill import address_space, system
from foothill.checks.extent import Extent


class Kind(IntEnum):
    READ = 0
    WRITE = 1
    POLL = 2


class Touch(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint64) for name in ("start", "end", "code", "kind"))

    @property
    def extent(self) -> Extent:
        return Extent(self.start, self.end - self.start)


class Record(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("memory_start", "memory_end", "touch_count", "printed")),
        ("frames", ctypes.c_uint64 * 16),
        ("assertion", ctypes.c_char * 256),
        ("fatal", Touch),
        ("touches", Touch * 4096),
        ("output", ctypes.c_char * (1 << 20)),
    )

    @property
    def accesses(self) -> list[Touch]:
        return [each for each in (*self.touches[: self.touch_count], self.fatal) if each.end]


def mapped(fd: int) -> Record:
    return Record.from_buffer(mmap.mmap(fd, ctypes.sizeof(Record)))


@contextmanager
def new_record() -> Iterator[tuple[Record, int]]:
    """With the file that a worker needs to map it."""
    fd = system.memory_file("foothill-cpu-record")
    try:
        os.ftruncate(fd, ctypes.sizeof(Record))
        record = mapped(fd)
        record.memory_start, record.memory_end = address_space.MEMORY.start, address_space.MEMORY.stop
        yield record, fd
    finally:
        os.close(fd)
