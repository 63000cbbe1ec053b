"""The worker process: it loads the native engine and runs one launch at a time.

Kernels are users' native code. Running them here keeps a wild one from damaging the card.
"""

import ctypes
import os
import pickle
import resource
import select
import struct
import sys
import threading
from collections.abc import Sequence
from io import BufferedReader
from typing import BinaryIO, NamedTuple

from foothill import address_space, system
from foothill.lingering import Lingerer

_MAX_THREADS = 16


class Job(NamedTuple):
    cube_image: bytes | None  # a path
    vector_image: bytes | None
    signature: bytes
    shape: bytes  # a Shape of native/core/core.h
    arguments: bytes
    owner: int
    block_count: int
    groups: int  # how many blocks the chip runs at a time
    automatic_sync: bool
    tiling_key: int
    cube_cores: int  # for each block
    vector_cores: int
    limit_microseconds: int  # or 0
    records: bool  # the instructions, for the cost model
    serial: bool  # all cores take turns on one native thread


class Report(NamedTuple):
    summary: bytes  # JSON; empty if the job could not start, and then `output` says why
    output: bytes
    read: bytes  # pairs of 64-bit addresses
    written: bytes
    polled: bytes  # read as volatile
    log: bytes  # see log.py


_OUTCOME = struct.Struct(f"{2 * len(Report._fields)}Q")  # the address and the size of each


def main() -> None:
    library, memory_fd, *figures = sys.argv[1:]
    jobs, reports = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(ctypes.CDLL(library), int(memory_fd), figures, jobs, reports, min(_MAX_THREADS, len(os.sched_getaffinity(0))))


def serve(
    engine: ctypes.CDLL, memory_fd: int, figures: Sequence[str], jobs: BufferedReader, reports: BinaryIO, threads: int
) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=_end_with_card, args=[jobs.fileno()], daemon=True).start()
    system.map_shared(address_space.SHARED.start, len(address_space.SHARED), memory_fd)

    word = ctypes.c_uint64
    engine.foothill_configure.argtypes = [ctypes.c_void_p, word, word]
    engine.foothill_set_allocation.argtypes = [word] * 5
    engine.foothill_launch.argtypes = [ctypes.c_char_p] * 5 + [word] * 11
    engine.foothill_launch.restype = word
    interpret = ctypes.CFUNCTYPE(word, word)(_interpret)
    engine.foothill_interpret_with(interpret)
    chip = (word * len(figures))(*map(int, figures))
    engine.foothill_configure(chip, address_space.MEMORY.start, address_space.WRITTEN_BITS.start)

    lingerer = Lingerer(jobs.fileno())
    while jobs.peek(1):
        allocations, aliases, job = pickle.load(jobs)
        for (address, size), source in aliases.items():
            address_space.alias(address, size, source, memory_fd)
        for address, allocation in allocations.items():
            engine.foothill_set_allocation(address, *allocation)
        job = Job(*job)
        words = len(job.arguments), *job[5:-1], 1 if job.serial else threads
        outcome = _OUTCOME.unpack(system.view(engine.foothill_launch(*job[:5], *words), _OUTCOME.size))
        parts = zip(outcome[::2], outcome[1::2], strict=True)
        pickle.dump([bytes(system.view(address, size)) if size else b"" for address, size in parts], reports)
        reports.flush()
        lingerer.linger()


def _interpret(request: int) -> int:
    from foothill.engine.routines import bridge  # with NumPy, which most kernels never need

    return bridge.interpret(request)


def _end_with_card(jobs_fd: int) -> None:
    """The main thread may be inside a kernel that never returns."""
    hang_up = select.poll()
    hang_up.register(jobs_fd, 0)
    hang_up.poll()
    os._exit(0)
