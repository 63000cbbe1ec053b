"""The card's side of its workers. Each running kernel has one, so that streams overlap."""

import contextlib
import json
import pickle
import signal
import socket
import struct
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import IO, NamedTuple, cast

from foothill import cache, system
from foothill.chips import Chip
from foothill.engine.hardware import Memory
from foothill.engine.problem import Problem, fold
from foothill.engine.worker import Job, Report
from foothill.lingering import Lingerer

MAX_WORKERS = 16
_ALL_WELL = b'{"problems":[],"stopped":[],"crashed":0}'
_RANGE = struct.Struct("2Q")


@dataclass
class Layout:
    """What kernels reach, or the changes to that."""

    # Size, capacity, owner and whether it is writable, by address. A capacity of 0 removes one.
    allocations: dict[int, tuple[int, int, int, bool]] = field(default_factory=dict)
    aliases: dict[tuple[int, int], int] = field(default_factory=dict)  # the source by address and size, oldest first


class Outcome(NamedTuple):
    problems: Sequence[Problem] = ()
    output: bytes = b""
    read: Sequence[tuple[int, int]] = ()  # ranges of global memory
    written: Sequence[tuple[int, int]] = ()
    polled: Sequence[tuple[int, int]] = ()
    log: bytes = b""
    stopped: Sequence[tuple[int, int, int]] = ()  # is it a cube core, its number, its pc
    failure: str = ""  # why the worker could not run the kernel to an end


class Worker(ABC):
    _outlives_crashes = False  # the kernel may have damaged the engine

    def __init__(self, jobs: IO[bytes], reports: BufferedReader, layout: Layout) -> None:
        self.changes = Layout(dict(layout.allocations), dict(layout.aliases))  # that the worker has yet to hear of
        self.usable = True
        self._jobs = jobs
        self._reports = reports
        self._lingerer = Lingerer(reports.fileno())

    def prepare(self, job: Job) -> bytes:
        message = pickle.dumps((self.changes.allocations, self.changes.aliases, tuple(job)))  # classes are slow to send
        self.changes.allocations.clear()
        self.changes.aliases.clear()
        return message

    def run(self, message: bytes, stops_at: Callable[[Problem], bool]) -> Outcome:
        """Blocks until the kernel ends. It touches no shared state. Only a worker under gdb asks where it stops."""
        try:
            self._send(message)
            self._lingerer.linger()
            while self._reports.peek(1).startswith(b"["):
                problems = fold(json.loads(self._reports.readline().decode(errors="replace")))
                self._send(bytes([stops_at(problems[-1])]))
            report = Report(*pickle.load(self._reports))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.kill()
            return Outcome(failure=f"the process that ran it ended ({self._cause_of_end()})")
        if not report.summary:
            return Outcome(failure=f"its image cannot be loaded: {report.output.decode(errors='replace')}")
        ranges = (_pairs(report.read), _pairs(report.written), _pairs(report.polled))
        if report.summary == _ALL_WELL:
            return Outcome((), report.output, *ranges, report.log)
        summary = json.loads(report.summary.decode(errors="replace"))
        self.usable &= self._outlives_crashes or not summary["crashed"]
        return Outcome(fold(summary["problems"]), report.output, *ranges, report.log, summary["stopped"])

    def _send(self, message: bytes) -> None:
        self._jobs.write(message)
        self._jobs.flush()

    @abstractmethod
    def kill(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _cause_of_end(self) -> str: ...


class _Child(Worker):
    def __init__(self, arguments: list[str], memory_fd: int, layout: Layout) -> None:
        command = system.python_command("foothill.engine.worker") + arguments
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[memory_fd])
        assert self._process.stdin
        super().__init__(self._process.stdin, cast(BufferedReader, self._process.stdout), layout)

    def kill(self) -> None:
        self.usable = False
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._process:
            pass

    def _cause_of_end(self) -> str:
        status = self._process.wait()
        return str(signal.strsignal(-status)) if status < 0 else f"status {status}"


class _Debugged(Worker):
    """gdb's child, which ends when its connection does."""

    _outlives_crashes = True  # since only gdb can start another

    def __init__(self, connection: socket.socket, layout: Layout) -> None:
        self._connection = connection
        super().__init__(connection.makefile("wb"), connection.makefile("rb"), layout)

    def kill(self) -> None:
        self.usable = False
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.kill()
        for each in self._jobs, self._reports, self._connection:
            with contextlib.suppress(OSError):
                each.close()

    def _cause_of_end(self) -> str:
        return "in gdb"


def install(image: bytes, scratch: Path) -> Path:
    """Puts an image where the workers can load it, and its debug information can be read."""
    path = scratch / f"{cache.digest(image)}.so"
    if not path.exists():
        path.write_bytes(image)
    return path


def _pairs(data: bytes) -> list[tuple[int, int]]:
    return list(_RANGE.iter_unpack(data))


class WorkerPool:
    def __init__(self, chip: Chip, library: Path, memory_fd: int, scratch: Path) -> None:
        sizes = [str(chip.local_kib.get(memory.name, 0) * 1024) for memory in Memory if memory is not Memory.MAX]
        self._library = str(library)
        self._figures = [*sizes, str(chip.reserved_ub_kib * 1024), str(chip.arch)]
        self._memory_fd = memory_fd
        self._scratch = scratch
        self._layout = Layout()
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []

    @property
    def available(self) -> bool:
        debugged = (isinstance(each, _Debugged) and each.usable for each in self._workers)
        return bool(self._idle) or (len(self._workers) < MAX_WORKERS and not any(debugged))

    @property
    def aliases(self) -> list[tuple[int, int, int]]:
        """The address, size and source of each, oldest first."""
        return [(*place, source) for place, source in self._layout.aliases.items()]

    def take(self) -> Worker:
        if self._idle:
            return self._idle.pop()
        arguments = [self._library, str(self._memory_fd), *self._figures]
        self._workers.append(_Child(arguments, self._memory_fd, self._layout))
        return self._workers[-1]

    def give_back(self, worker: Worker) -> None:
        if worker.usable:
            self._idle.append(worker)
        else:
            self._workers.remove(worker)
            worker.close()

    def adopt(self, connection: socket.socket) -> None:
        """From now on, all kernels take turns on the worker at the other end, which gdb has started."""
        socket.send_fds(connection, [json.dumps([self._library, *self._figures]).encode()], [self._memory_fd])
        self.close()
        self._workers = [each for each in self._workers if each not in self._idle]
        self._idle = [_Debugged(connection, self._layout)]
        self._workers += self._idle

    def install(self, image: bytes) -> Path:
        return install(image, self._scratch)

    def mapped(self, address: int, size: int, capacity: int, owner: int, writable: bool) -> None:
        for layout in self._layouts():
            layout.allocations[address] = size, capacity, owner, writable

    def unmapped(self, address: int) -> None:
        self.mapped(address, 0, 0, 0, False)
        del self._layout.allocations[address]

    def aliased(self, address: int, size: int, source: int) -> None:
        for layout in self._layouts():
            layout.aliases.pop((address, size), None)  # ranges may overlap, so the newest must come last
            layout.aliases[address, size] = source
        if source == address:
            del self._layout.aliases[address, size]

    def _layouts(self) -> list[Layout]:
        return [self._layout, *(worker.changes for worker in self._workers)]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        for worker in self._idle:
            worker.close()
